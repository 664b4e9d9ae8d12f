package session

import (
	"context"
	"fmt"
	"log/slog"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

const (
	eventRecover = "operator.recover"
	// A recovery can itself be killed, or meet a worker that is still recovering.
	secondOpinionDelay = 200 * time.Millisecond
	// retryDelay does not grow, since a person's key may be down all the while.
	retryDelay = time.Second
)

// proveRelease runs a worker that does nothing but release what the session left held.
func (m *Manager) proveRelease(s *session) wire.Release {
	release := m.tryRelease(s)
	if !release.Proven {
		time.Sleep(secondOpinionDelay)
		release = m.tryRelease(s)
	}
	return release
}

func (m *Manager) tryRelease(s *session) wire.Release {
	target := s.Target
	if target.Server == "" {
		return neverHeld()
	}
	l, err := dial(context.Background(), m.options.Local(target.SudoUser), s.ID)
	var release wire.Release
	if err == nil {
		defer l.close(exitPatience)
		release, err = setUp(context.Background(), l, wire.Recover,
			wire.Setup{Session: s.ID, Address: target.Address, Guardian: m.computer.Guardian(), Server: target.Server, FreedByExit: target.FreedByExit})
	}
	if err != nil {
		return wire.Release{Reason: fmt.Sprintf("recovery could not run: %v", err)}
	}
	return release
}

// keepReleasing frees the person's keys as soon as the server allows. The
// quarantine stays until an operator has looked.
func (m *Manager) keepReleasing(s *session) {
	for !s.isolated() {
		select {
		case <-s.retrying.Done():
			return
		case <-time.After(retryDelay):
		}
		s.recovering.Lock()
		done := s.retrying.Err() != nil || m.tryRelease(s).Proven
		s.recovering.Unlock()
		if done {
			return
		}
	}
}

// recoverAtStart settles the sessions that the last run left unfinished.
func (m *Manager) recoverAtStart(left []store.Session) {
	var unsettled []*session
	m.mu.Lock()
	for _, record := range left {
		s := newSession(record)
		s.cancel()
		m.sessions[s.ID] = s
		if s.State.Live() {
			s.EndReason = reasonRestart
		}
		if s.State != action.Closed {
			unsettled = append(unsettled, s)
		}
	}
	m.mu.Unlock()
	each(unsettled, func(s *session) {
		release := sandboxEnded() // it dies with the daemon
		if !s.isolated() {
			release = m.proveRelease(s)
		}
		m.auditUnfinished(s)
		m.conclude(s, release, m.checksAfterRecovery(s, release), byDaemon, "session.recovered", s.EndReason)
	})
}

func (m *Manager) auditUnfinished(s *session) {
	if !s.State.Live() {
		return // an earlier start has
	}
	ids, err := m.store.UnfinishedActions(s.ID)
	if err != nil {
		slog.Error("unfinished actions were not audited", "session", s.ID, "error", err)
	}
	for _, id := range ids {
		m.Audit(s.Owner, "action", s.ID, describeAction(action.Receipt{ActionID: id, Status: action.Unknown, Input: action.ReleaseUnknown}))
	}
}

// checksAfterRecovery keeps the earlier findings. Proof of release includes
// that the session's worker and guardian were ended.
func (m *Manager) checksAfterRecovery(s *session, release wire.Release) []action.Check {
	var checks []action.Check
	if release.Proven {
		checks = endChecks(s, true)
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.Cleanup != nil {
		checks = append(checks, s.Cleanup.Checks...)
	}
	return checks
}

func (m *Manager) checkQuarantined(s *session) error {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.State != action.Quarantined {
		return fault.New(fault.InvalidArgument, "session %s is %s, not quarantined", s.ID, s.State).WithRemedy("Choose a quarantined session from `odin-computerd status`.")
	}
	return nil
}

// Recover tries again to prove a quarantined session's input released.
func (m *Manager) Recover(caller Caller, request Named) (View, error) {
	return m.operate(caller, "recover", request.SessionID, false, func(s *session) error {
		s.recovering.Lock()
		defer s.recovering.Unlock()
		m.mu.Lock()
		closed := s.State == action.Closed
		m.mu.Unlock()
		if closed {
			return nil // repeating it is harmless
		}
		if err := m.checkQuarantined(s); err != nil {
			return err
		}
		release := sandboxEnded()
		if !s.isolated() {
			release = m.proveRelease(s)
		} else if s.link != nil && !s.link.close(0) {
			release = wire.Release{Reason: "the sandbox could not be ended"}
		}
		m.conclude(s, release, m.checksAfterRecovery(s, release), caller.Owner, eventRecover, "tried")
		if !release.Proven {
			return fault.New(fault.SessionQuarantined, "release is still not proven: %s", release.Reason).
				WithRemedy("Mend that and recover again. Or press and release the keys and buttons by hand, and run `odin-computerd reconcile %s`.", s.ID)
		}
		s.stopRetrying()
		return nil
	})
}

// Acknowledgment is the sentence by which an operator vouches for a session's input.
func Acknowledgment(sessionID string) string { return "release unverified " + sessionID }

// Reconcile lifts a quarantine on an operator's word. The receipts and the
// cleanup certificate stay as uncertain as they were.
func (m *Manager) Reconcile(caller Caller, request Attested) (View, error) {
	return m.operate(caller, "reconcile", request.SessionID, true, func(s *session) error {
		// An attempt under way has the display's ledger, which the next session needs.
		s.recovering.Lock()
		defer s.recovering.Unlock()
		if err := m.checkQuarantined(s); err != nil {
			return err
		}
		if request.Acknowledgment != Acknowledgment(s.ID) {
			return fault.New(fault.InvalidArgument, "the acknowledgment is not the required sentence").
				WithRemedy("Check that no key or button is down on the desktop, then send %q.", Acknowledgment(s.ID))
		}
		s.stopRetrying()
		return m.saveAs(s, action.Closed, store.Entry{Actor: caller.Owner, Event: "operator.reconcile", Detail: "release attested, not proven"})
	})
}
