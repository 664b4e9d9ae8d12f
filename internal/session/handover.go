package session

import (
	"context"
	"strings"
	"time"
	"unicode/utf8"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
)

// A hand-over is the turn of the chat's person. It is apart from an operator's hold, which overrules it.
//
//	 HandOver            TakeOver               Answer
//	─────────► waiting ──────────► taken_over ────────► done, declined
//	              │                    ▲
//	              │     TakeOver ──────┘
//	              └──► done, declined, or withdrawn by the agent's Resume
//
// An operator's hand-back answers one that is waiting, and their Resume ends either.

const maxNoteLength = 500

// Answer is what the chat's person says as they hand back.
type Answer struct {
	Declined bool   `json:"declined,omitempty"`
	Note     string `json:"note,omitempty"`
}

// answered is the part of a hand-over's end that is never stored.
type answered struct {
	note string
	// unreadAt is the count of revocations at the answer, until the agent has been told. Then it is 0.
	unreadAt int
}

// HandOver pauses the session and asks the chat's person to take over. It returns once input is released.
// A repeat asks nothing anew while the request is open, or while the agent has yet to learn its answer.
func HandOver(s *Session, caller access.Caller, task string) error {
	task = strings.TrimSpace(task)
	switch {
	case task == "":
		return fault.New(fault.InvalidArgument, "hand_over needs a task").WithRemedy("Say in task what the user should do on the desktop.")
	case caller.IsUnattended():
		return fault.New(fault.ForegroundOnly, "no person takes part in an unattended call, so none can be asked").
			WithRemedy("Leave this part undone, and report what a person has to do.")
	case !s.Capabilities.TakeOver:
		return fault.New(fault.Unsupported, "a person's own desktop is not handed over").
			WithRemedy("Pause the session, ask the user in the chat to do it on their own screen, and resume once they say so.")
	}
	st := s.lock()
	wasOpen := st.HandOver.Open()
	changed, err := askPerson(s, st, task)
	s.mu.Unlock()
	if changed && !wasOpen { // a second halt would let go of what a person is holding
		s.halt()
	}
	if changed {
		s.saveChange(s.Owner, "session.hand_over", "")
	}
	return err
}

func askPerson(s *Session, st *state, task string) (changed bool, err error) {
	if err := s.check((*state).checkLive); err != nil {
		return false, err
	}
	current := &st.HandOver
	switch {
	case current.Task == task && (current.Open() || st.hasUnreadAnswer()):
		return false, nil
	case current.Open() && st.personsWork && current.Task != "": // what they are working on does not change under their hands
		return false, nil
	case current.Open():
		current.Task, current.StaysPaused = task, false
		return true, nil
	}
	if err := st.checkRunning(); err != nil {
		return false, err
	}
	if err := st.checkHold(); err != nil {
		return false, err
	}
	st.openHandOver(store.HandOver{Status: store.HandOverWaiting, Task: task})
	st.interrupt(pause)
	return true, nil
}

// AwaitHandBack waits that long for the person. It reports whether there is an answer that the agent did not have yet.
func AwaitHandBack(ctx context.Context, s *Session, wait time.Duration) (isNews bool) {
	waiting, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	waited := false
	s.await(waiting, func(st *state) bool {
		waited = waited || st.HandOver.Open()
		return !st.HandOver.Open() || st.ending
	})
	if waited {
		awaitEnd(ctx, s)
	}
	st := s.lock()
	defer s.mu.Unlock()
	if ctx.Err() != nil || st.HandOver.Open() { // a caller that has left learns nothing
		return false
	}
	isNews = waited || st.hasUnreadAnswer()
	st.answered.unreadAt = 0
	return isNews
}

// Answer hands the desktop back, whether this view has taken over, another one has, or none. A repeat does nothing.
func (v *Viewer) Answer(answer Answer) error {
	switch v.role {
	case roleReadOnly:
		return onlyShows()
	case roleOperator:
		v.HandBack()
		return nil
	}
	event := "person.hand_back"
	if answer.Declined {
		event = "person.decline"
	}
	given, err := v.answer(answer)
	if given {
		v.s.saveChange(v.actor, event, "")
	}
	if err != nil {
		return v.s.registry.Audit.Refused(v.actor, "hand_back", v.s.ID, err)
	}
	return nil
}

func (v *Viewer) answer(answer Answer) (given bool, err error) {
	if utf8.RuneCountInString(answer.Note) > maxNoteLength {
		return false, fault.New(fault.InvalidArgument, "the note has over %d characters", maxNoteLength).
			WithRemedy("Shorten it, and say the rest in the chat.")
	}
	s := v.s
	st := s.lock()
	if err := v.checkAllowed(st); err != nil || !st.HandOver.Open() {
		s.mu.Unlock()
		return false, err
	}
	st.interrupt(pause)
	generation := st.Generation
	s.mu.Unlock()
	s.halt() // what they still hold is up before the agent goes on

	s.lock()
	defer s.mu.Unlock()
	if err := v.checkAllowed(st); err != nil || !st.HandOver.Open() {
		return false, err
	}
	if st.Generation != generation {
		return false, fault.New(fault.SessionBusy, "the desktop changed hands meanwhile").WithRemedy("Hand it back again.")
	}
	st.endPersonsWork()
	if !st.HandOver.StaysPaused {
		st.interrupt(resume)
	}
	status := store.HandOverDone
	if answer.Declined {
		status = store.HandOverDeclined
	}
	st.closeHandOver(status)
	st.answered.note = strings.TrimSpace(answer.Note)
	return true, nil
}

func (st *state) openHandOver(handOver store.HandOver) {
	st.HandOver = handOver
	st.answered = answered{}
}

// notePersonsTakeOver comes before its pause.
func (st *state) notePersonsTakeOver() {
	if !st.HandOver.Open() {
		st.openHandOver(store.HandOver{StaysPaused: st.State != action.Active})
	}
	st.HandOver.Status = store.HandOverTaken
}

// closeHandOver comes after the resume that goes with it, if any. It does nothing unless one is open.
func (st *state) closeHandOver(status store.HandOverStatus) {
	if !st.HandOver.Open() {
		return
	}
	st.HandOver.Status = status
	st.observations.noteStale = true
	if status != store.HandOverWithdrawn {
		st.answered.unreadAt = st.observations.revocations
	}
	st.notify()
}

// hasUnreadAnswer is false once the agent has gone on, by any input or pause.
func (st *state) hasUnreadAnswer() bool {
	return st.answered.unreadAt != 0 && st.answered.unreadAt == st.observations.revocations
}

// withPerson is the agent's refusal during a hand-over.
func withPerson(st *state) error {
	message := "the session is paused, and waits for the user to take over"
	if st.HandOver.Taken() {
		message = "the session is paused until the user, who has taken over, hands back"
	}
	return fault.New(fault.SessionPaused, "%s", message).
		WithRemedy("Wait for them with computer_session status and wait_s. Never send this input by another route, such as a shell.")
}

// HandOverView is a hand-over as replies show it.
type HandOverView struct {
	Status store.HandOverStatus `json:"status" enum:"waiting,taken_over,done,declined,withdrawn,resumed"`
	Task   string               `json:"task,omitempty" doc:"The agent's words. Absent if the person took over unasked."`
	Note   string               `json:"note,omitempty" doc:"The person's words, for the agent alone"`
	Next   string               `json:"next,omitempty" doc:"What the agent should do"`
}

var nextSteps = map[store.HandOverStatus]string{
	store.HandOverWaiting: "Still waiting. Tell the user what you need, and to take over on this chat's control page, " +
		"which their chat application links to (preview_url only shows); an operator can also answer in the panel. " +
		"Then call status with wait_s. resume withdraws the request. The session's time runs on.",
	store.HandOverTaken: "Still waiting: the user has taken over. Call status with wait_s. " +
		"If they say that they are done, tell them to choose Hand back on the control page.",
	store.HandOverDone:     "Check on the screen what was done before you go on.",
	store.HandOverDeclined: "The user declined. Do not ask for the same again, or try to get around it.",
	store.HandOverResumed:  "An operator resumed the session without an answer. Check on the screen what was done.",
}

// handOverOf is nil if there has been none, or if the session's end has cut it short.
func handOverOf(st *state) *HandOverView {
	if st.HandOver.IsZero() || st.ending && st.HandOver.Open() {
		return nil
	}
	return &HandOverView{Status: st.HandOver.Status, Task: st.HandOver.Task}
}
