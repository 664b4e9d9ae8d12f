package session

import (
	"context"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// Approve lets a waiting task have the desktop, and returns once it has it.
func (m *Manager) Approve(caller Caller, request Named) (View, error) {
	return m.operate(caller, "approve", request.SessionID, true, func(s *session) error {
		if s.throughPortal() {
			return fault.New(fault.InvalidArgument, "this desktop asks for consent in its own dialog").WithRemedy("Answer that dialog, on the desktop.")
		}
		err := m.decide(s, func() {
			s.setState(action.Starting)
			m.expireIn(s, startPatience+m.computer.SessionDeadline)
		})
		if err == nil {
			err = m.proceed(s, nil, store.Entry{Actor: caller.Owner, Event: "operator.approve"})
		}
		if err != nil {
			return err
		}
		m.awaitConsent(context.Background(), s, 0)
		m.mu.Lock()
		defer m.mu.Unlock()
		return s.failure
	})
}

// Deny ends a waiting task, which has seen nothing.
func (m *Manager) Deny(caller Caller, request Named) (View, error) {
	return m.operate(caller, "deny", request.SessionID, false, func(s *session) error {
		err := m.decide(s, func() { m.beginEnd(s, caller.Owner, reasonDenied) })
		if err == nil {
			m.awaitEnd(s)
			m.Audit(caller.Owner, "operator.deny", s.ID, "")
		}
		return err
	})
}

// decide applies a decision, under mu, to a session that waits for one.
func (m *Manager) decide(s *session, apply func()) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.checkLive(s); err != nil {
		return err
	}
	if s.State != action.AwaitingConsent {
		return fault.New(fault.InvalidArgument, "session %s is %s, and awaits no consent", s.ID, s.State).
			WithRemedy("Choose a waiting session from `odin-computerd status`; `odin-computerd stop` ends any other.")
	}
	apply()
	return nil
}

// throughPortal reports whether the desktop's own dialog takes the place of Approve.
func (s *session) throughPortal() bool { return s.Target.Backend == config.BackendPortal }

// leaveToPortal marks the session as waiting for the dialog that starting will
// raise. What would fail anyway fails first, and the person is not asked.
func (m *Manager) leaveToPortal(s *session, l *link) error {
	if _, err := setUp(s.over, l, wire.Examine, setupFor(m.computer, s.ID)); err != nil {
		return err
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if !s.ending() {
		m.expireIn(s, min(m.computer.SessionDeadline, consentPatience))
		s.setState(action.AwaitingConsent)
	}
	return nil
}
