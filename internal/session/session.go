// Package session holds each grant of a desktop to a chat. Make one Registry
// with NewRegistry; it starts sessions and finds them again. A Session is what
// the tools use, and Session.Operator gives the commands of an operator.
//
// state.go has the diagram of a session's life, and lifecycle.go the goroutine
// that leads it from start to end.
//
// Locks are taken in this order, and no other: Session.recoverMu,
// Session.saveMu, the pool's, Registry.mu, Session.mu.
package session

import (
	"context"
	"sync"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
)

// Session is one grant of a desktop to one owner and chat. It is safe for concurrent use.
type Session struct {
	ID, Owner, Chat string
	Capabilities    provider.Capabilities

	registry *Registry
	computer *computer
	provider provider.Provider // the computer's
	store    *store.Store
	// ctx ends as soon as the session begins to end.
	ctx context.Context
	// unhurried ends when an operator or a shutdown waits for the end, which then saves no more files.
	unhurried context.Context
	// tasks are the goroutines that serve the desktop. They have ended before the session has.
	tasks sync.WaitGroup

	// seeded has the agents whose seed the workspace is known to have had.
	seeded sync.Map
	// lentUpstreams has an egress.Upstream for each label that LendMCPServer has given out.
	lentUpstreams sync.Map

	// recoverMu lets one attempt to prove release, or to rejoin, run at a time.
	recoverMu sync.Mutex
	// saveMu keeps an older state from overwriting a newer one in the store.
	saveMu  sync.Mutex
	unsaved []store.Entry // of the changes that the store lacks

	mu    sync.Mutex // take it with lock
	state state
}

func newSession(r *Registry, stored *store.Store, record store.Session) *Session {
	source := r.Catalogue.computerOf(record)
	ctx, cancel := context.WithCancel(context.Background())
	unhurried, hurry := context.WithCancel(context.Background())
	return &Session{
		ID:           record.ID,
		Owner:        record.Owner,
		Chat:         record.Chat,
		Capabilities: source.Capabilities(),
		registry:     r,
		computer:     source,
		provider:     source.Provider,
		store:        stored,
		ctx:          ctx,
		unhurried:    unhurried,
		state:        state{Session: record, changed: make(chan struct{}), cancel: cancel, hurry: hurry},
	}
}

// restore returns a session of the store's that has no worker in this run.
func restore(r *Registry, stored *store.Store, record store.Session) *Session {
	s := newSession(r, stored, record)
	s.state.restored = true
	s.state.ending = true
	s.state.cancel()
	return s
}

// lock returns the state, and notices a deadline that has passed: its timer does not count the time that the machine sleeps.
func (s *Session) lock() *state {
	s.mu.Lock()
	st := &s.state
	if !st.ending && time.Now().After(st.ExpiresAt) {
		st.beginEnd(audit.ByDaemon, st.expiryReason())
	}
	return st
}

// await returns once reached holds, or ctx ends.
func (s *Session) await(ctx context.Context, reached func(*state) bool) {
	for {
		st := s.lock()
		done := reached(st)
		changed := st.changed
		s.mu.Unlock()
		if done {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// check applies one of the state's checks. That computer use is off comes before any other cause. The caller holds mu.
func (s *Session) check(rule func(*state) error) error {
	if !s.registry.enabled.Load() {
		return fault.Disabled()
	}
	return rule(&s.state)
}

// expireIn sets the deadline. The caller holds mu.
func (s *Session) expireIn(lifetime time.Duration) {
	st := &s.state
	if st.ending {
		return
	}
	if st.deadline != nil {
		st.deadline.Stop()
	}
	expiry := time.Now().Add(lifetime).Round(0).UTC()
	st.ExpiresAt = expiry
	st.deadline = time.AfterFunc(lifetime, func() {
		s.lock()
		defer s.mu.Unlock()
		if st.ExpiresAt.Equal(expiry) {
			st.beginEnd(audit.ByDaemon, st.expiryReason())
		}
	})
}

// Context ends when the session begins to end.
func (s *Session) Context() context.Context { return s.ctx }

// BelongsTo reports whether this is a session of the caller's chat.
func (s *Session) BelongsTo(caller access.Caller) bool {
	return s.Owner == caller.Owner && s.Chat == caller.Chat
}

// Settings are those of the session's computer.
func (s *Session) Settings() *config.Computer { return &s.computer.Settings }

// Admit fails unless the caller may use the session's computer.
func (s *Session) Admit(caller access.Caller) error { return s.computer.admit(caller) }

// CheckActive says why the agent cannot use the desktop now.
func (s *Session) CheckActive() error {
	s.lock()
	defer s.mu.Unlock()
	return s.check((*state).checkActive)
}

// Close ends the session, unless that is under way or done. It returns once the
// desktop is destroyed, the session's goroutines have ended and the end is stored.
func (s *Session) Close(actor, reason string) {
	s.beginEnd(actor, reason)
	s.await(context.Background(), (*state).ended)
}

// Stop is the agent's own Close. During a take-over it returns at once, and takes effect at the hand-back.
func (s *Session) Stop() {
	endOwn(s, reasonStopped)
	st := s.lock()
	forNextRun := st.link.left || st.HandOver.Taken() && !st.ending
	s.mu.Unlock()
	if forNextRun {
		saveAhead(s)
	}
}

func endOwn(s *Session, reason string) {
	s.lock().endOwn(reason)
	s.mu.Unlock()
	awaitEnd(context.Background(), s)
}

func (s *Session) beginEnd(actor, reason string) {
	st := s.lock()
	defer s.mu.Unlock()
	st.beginEnd(actor, reason)
}

// awaitClosed also waits for the last calls' receipts, since the store may be closed next.
func (s *Session) awaitClosed() {
	s.await(context.Background(), (*state).ended)
	s.awaitCalls(func(st *state) bool { return st.claim == nil && st.commands == 0 })
}

// receiptTimeout is how long an interrupted call may take over its receipt.
const receiptTimeout = time.Second

// awaitCalls is await, for as long as an interrupted call may take.
func (s *Session) awaitCalls(reached func(*state) bool) {
	ctx, cancel := context.WithTimeout(context.Background(), receiptTimeout)
	defer cancel()
	s.await(ctx, reached)
}

// awaitConsent waits that long for a decision, and then for any start or end under way.
func (s *Session) awaitConsent(ctx context.Context, wait time.Duration) {
	deciding, cancel := context.WithTimeout(ctx, wait)
	defer cancel()
	s.await(ctx, (*state).steady) // a desktop's own dialog comes only once the worker has started
	s.await(deciding, func(st *state) bool { return st.State != action.AwaitingConsent })
	s.await(ctx, (*state).steady)
}

// AwaitStart waits that long for consent. It fails only to say why the session never came to be.
func (s *Session) AwaitStart(ctx context.Context, wait time.Duration) error {
	starting := s.lock().State == action.Starting
	s.mu.Unlock()
	if wait > 0 || !starting {
		s.awaitConsent(ctx, wait)
	}
	st := s.lock()
	defer s.mu.Unlock()
	if st.failure == nil && (st.EndReason == reasonDenied || st.EndReason == reasonUnanswered) {
		return s.check((*state).checkLive)
	}
	return st.failure
}

// Pause is the agent's own. It returns once input is released.
func (s *Session) Pause() error {
	st := s.lock()
	err := s.check((*state).checkRunning)
	if err == nil && st.controller != nil {
		err = st.checkHold() // the agent must not take the keyboard from an operator
	}
	if err == nil && st.HandOver.Open() {
		err = withPerson(st)
	}
	if err == nil {
		st.interrupt(pause)
	}
	s.mu.Unlock()
	if err != nil {
		return err
	}
	s.halt()
	s.saveChange(s.Owner, "session.paused", "")
	return nil
}

// Resume is the agent's own. It withdraws a hand-over that is waiting, and lifts no hold and no take-over.
func (s *Session) Resume() error {
	st := s.lock()
	err := st.checkHold()
	if err == nil || st.State == action.Quarantined && s.Capabilities.Shared {
		err = s.check((*state).checkRunning)
	}
	if err == nil && st.HandOver.Taken() {
		err = withPerson(st)
	}
	detail := ""
	if err == nil {
		if st.HandOver.Open() {
			detail = "the hand-over is withdrawn"
		}
		st.interrupt(resume)
		st.closeHandOver(store.HandOverWithdrawn)
	}
	s.mu.Unlock()
	if err == nil {
		s.saveChange(s.Owner, "session.resumed", detail)
	}
	return err
}
