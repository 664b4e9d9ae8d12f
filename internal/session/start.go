package session

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// StartRequest says how to start a session, if the chat has none.
type StartRequest struct {
	App, Open, Task string
	// Computer is empty for that of the chat's live session, or else the default one.
	Computer string
	// Wait is how long to wait for consent.
	Wait time.Duration

	oneOff bool
}

// startPlan is a start whose computer is chosen.
type startPlan struct {
	caller access.Caller
	on     *computer
	named  bool // the caller chose the computer
	task   string
	first  *wire.LaunchRequest
	appErr error
}

// Start returns the caller's live session, or a new one once it is up or awaits
// consent. With an error it returns the session too, if one was made.
func (r *Registry) Start(ctx context.Context, caller access.Caller, request StartRequest) (*Session, error) {
	if last := r.LiveOf(caller); last != nil {
		last.AwaitLink(ctx)
		awaitEnd(ctx, last)
	}
	on, err := r.Catalogue.choose(caller, request.Computer)
	if err != nil {
		return nil, err
	}
	wanted := startPlan{caller: caller, on: on, named: request.Computer != "", task: request.Task}
	if request.App != "" || request.Open != "" {
		apps, live := on.Apps(), r.LiveOf(caller)
		if live != nil && live.Settings().Name == on.Settings.Name {
			apps = cmp.Or(appsOf(live), apps)
		}
		wanted.first, wanted.appErr = planLaunch(on.Capabilities(), apps, request.App, request.Open, request.Open != "" && live != nil)
	}
	if wanted.first != nil {
		wanted.first.Folder = AgentFolder(caller.Agent)
	}
	if err := r.checkStoredHold(caller); err != nil {
		return nil, err
	}
	s, isNew, err := r.reserve(wanted)
	if errors.Is(err, errReplaced) {
		return r.Start(ctx, caller, request)
	}
	if err != nil {
		return nil, err
	}
	if isNew {
		s.lock().chatEnded = request.oneOff
		s.mu.Unlock()
		detail := fmt.Sprintf("%s chat %q", on.Settings.Environment, s.Chat)
		if on.Settings.Name != config.DefaultComputer {
			detail += " on " + on.Settings.Name
		}
		if err := allowStart(s, store.Entry{Actor: caller.Owner, Event: "session.requested", Detail: detail}); err != nil {
			return nil, err
		}
	}
	s.awaitConsent(ctx, request.Wait)
	if err := checkStarted(s); err != nil || isNew || wanted.first == nil {
		return s, err
	}
	return s, launchOnLive(ctx, s, caller.Agent, *wanted.first)
}

func checkStarted(s *Session) error {
	st := s.lock()
	defer s.mu.Unlock()
	if st.failure != nil {
		return st.failure
	}
	return s.check((*state).checkLive)
}

// Running returns the caller's session, also a paused one, and starts one if there is none.
func (r *Registry) Running(ctx context.Context, caller access.Caller) (*Session, error) {
	if s := r.LiveOf(caller); s != nil {
		err := s.lock().checkRunning()
		s.mu.Unlock()
		if err == nil && s.Admit(caller) == nil {
			return s, nil
		}
	}
	return r.Start(ctx, caller, StartRequest{})
}

// reserve decides whether the caller may have a session, and takes its place. An operator's word comes before a bad argument.
func (r *Registry) reserve(wanted startPlan) (s *Session, isNew bool, err error) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if err := r.CheckEnabled(); err != nil {
		return nil, false, err
	}
	own, live, err := r.scan(wanted.caller, wanted.on)
	switch {
	case err != nil:
		return nil, false, err
	case own != nil && own.Settings().Name != wanted.on.Settings.Name && wanted.named:
		return nil, false, fault.New(fault.SessionBusy, "this chat has a live session on the computer %q", own.Settings().Name).
			WithRemedy("Stop that session first, or use another chat.")
	case wanted.appErr != nil:
		return nil, false, wanted.appErr
	case own != nil:
		if err := own.Admit(wanted.caller); err != nil { // another call may have started it meanwhile
			return nil, false, err
		}
		return own, false, nil
	case !r.Catalogue.has(wanted.on):
		return nil, false, errReplaced
	}
	if err := wanted.on.checkRoom(wanted.task, live); err != nil {
		return nil, false, err
	}
	s, err = r.add(wanted)
	return s, true, err
}

// scan looks at each session once, so that none is missed as it ends. It returns the caller's live one and
// counts those that take the computer's room, or fails with what only an operator can lift. The caller holds mu.
func (r *Registry) scan(caller access.Caller, on *computer) (own *Session, live int, err error) {
	shared, target := on.Capabilities().Shared, on.Target()
	for _, s := range r.sessions {
		st := s.lock()
		now := st.State
		hold := st.checkHold()
		sameDesktop := shared && s.Capabilities.Shared && (s.Settings().Name == on.Settings.Name || isSameDesktop(st.Target, target))
		s.mu.Unlock()
		if now == action.Quarantined && sameDesktop {
			return nil, 0, fault.New(fault.SessionQuarantined, "an earlier session may have left input held on this desktop")
		}
		if now.Live() && (sameDesktop || s.computer.sharesRoomWith(on)) {
			live++
		}
		if !s.BelongsTo(caller) {
			continue
		}
		if hold != nil {
			err = hold
		}
		if now.Live() {
			own = s
		}
	}
	return own, live, err
}

func (c *computer) checkRoom(task string, live int) error {
	switch capabilities := c.Capabilities(); {
	case capabilities.NeedsTask && strings.TrimSpace(task) == "":
		return fault.New(fault.InvalidArgument, "start needs a task on this desktop").
			WithRemedy("Say in task, for the person who approves, what you will do.")
	case capabilities.Shared && live > 0:
		return fault.New(fault.SessionBusy, "another chat's session has this desktop").
			WithRemedy("Wait for it to end, or ask the operator to stop it.")
	case live >= c.Settings.MaxSessions:
		return fault.New(fault.SessionLimit, "all %d desktops are in use", live)
	}
	return nil
}

// add makes a session, whose goroutine waits for allowStart. The caller holds mu.
func (r *Registry) add(wanted startPlan) (*Session, error) {
	stored, err := r.Store.Get()
	if err != nil {
		return nil, err
	}
	on := wanted.on
	target := on.Target()
	target.Computer, target.Provider = on.Settings.Name, on.Settings.Provider
	record := store.Session{
		ID:          "s" + provider.RandomName(16),
		Owner:       wanted.caller.Owner,
		Chat:        wanted.caller.Chat,
		Environment: on.Settings.Environment,
		Target:      target,
		Task:        wanted.task,
		State:       action.Starting,
		Generation:  1,
		StartedAt:   time.Now().UTC(),
	}
	lifetime := on.Settings.SessionDeadline + provider.StartTimeout + provider.LaunchTimeout
	if on.Capabilities().Consent == provider.OperatorConsent {
		record.State = action.AwaitingConsent
		lifetime = min(on.Settings.SessionDeadline, provider.ConsentTimeout)
	}
	s := newSession(r, stored, record)
	s.mu.Lock() // not lock, since there is no deadline yet
	s.expireIn(lifetime)
	s.mu.Unlock()

	r.list(s)
	r.tasks.Go(func() { run(s, wanted.first) })
	return s, nil
}

// list makes a live session known. The caller holds mu.
func (r *Registry) list(s *Session) {
	r.sessions[s.ID] = s
	close(r.added)
	r.added = make(chan struct{})
}
