package session

import (
	"context"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
)

// Approve lets a waiting task have the desktop, and returns once it has it.
func (m *Manager) Approve(caller Caller, request Named) (View, error) {
	return m.decide(caller, "approve", request.SessionID, true, func(s *session) {
		s.setState(action.Starting)
		m.expireIn(s, startPatience+m.computer.SessionDeadline)
		m.beginBringUp(s, nil)
	})
}

// Deny ends a waiting task, which has seen nothing.
func (m *Manager) Deny(caller Caller, request Named) (View, error) {
	return m.decide(caller, "deny", request.SessionID, false, func(s *session) { m.beginEnd(s, caller.Owner, reasonDenied) })
}

func (m *Manager) decide(caller Caller, command, id string, grants bool, apply func(*session)) (View, error) {
	return m.operate(caller, command, id, grants, func(s *session) error {
		m.mu.Lock()
		err := m.checkLive(s)
		if err == nil && s.State != action.AwaitingConsent {
			err = fault.New(fault.InvalidArgument, "session %s is %s, and awaits no consent", s.ID, s.State).
				WithRemedy("Choose a waiting session from `odin-computerd status`; `odin-computerd stop` ends any other.")
		}
		if err == nil {
			apply(s)
		}
		m.mu.Unlock()
		if err != nil {
			return err
		}
		m.Audit(caller.Owner, "operator."+command, s.ID, "")
		m.awaitConsent(context.Background(), s, 0)
		m.mu.Lock()
		defer m.mu.Unlock()
		return s.failure
	})
}
