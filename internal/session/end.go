package session

import (
	"context"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// receiptPatience is how long an interrupted act may take to send its receipt.
const receiptPatience = time.Second

// end ends the session, unless that is under way or done, and returns when it is.
func (m *Manager) end(s *session, actor, reason string) {
	m.mu.Lock()
	m.beginEnd(s, actor, reason)
	m.mu.Unlock()
	m.await(context.Background(), s, func() bool { return !s.State.Live() })
}

// awaitEnd also waits for the last act's receipt, since the store may be closed next.
func (m *Manager) awaitEnd(s *session) {
	m.await(context.Background(), s, func() bool { return !s.State.Live() })
	m.awaitFlight(s, func(f *flight) <-chan struct{} { return f.landed })
	m.awaitChores(s)
}

// beginEnd refuses all further work at once. The caller holds mu.
func (m *Manager) beginEnd(s *session, actor, reason string) {
	if s.ending() {
		return
	}
	s.EndReason = reason
	s.cancel()
	s.timer.Stop()
	s.revoke()
	bringing := s.bringing
	go func() {
		if bringing != nil {
			<-bringing
		}
		release, checks := m.dismantle(s, reason)
		if s.unmount != nil {
			s.unmount()
		}
		m.conclude(s, release, checks, actor, "session.ended", reason)
	}()
}

// dismantle ends the worker, and finds out what it has left behind.
func (m *Manager) dismantle(s *session, reason string) (wire.Release, []action.Check) {
	if s.link == nil {
		return neverHeld(), endChecks(s, true)
	}
	var stopped wire.Stopped
	var checks []action.Check
	grace := time.Duration(0)
	if s.Target.Server != "" {
		var err error
		if stopped, err = call(s.link, wire.Stop, haltPatience, wire.None{}); err == nil {
			m.awaitFlight(s, func(f *flight) <-chan struct{} { return f.answered })
			m.awaitChores(s)
			if !s.isolated() {
				grace = exitPatience
			} else if reason == reasonDeadline {
				m.exportAll(s)
			}
		}
	}
	release := stopped.Release
	if !s.isolated() && !release.Proven {
		// Recovery kills the worker too, and needs no wait for one that we cannot reach.
		s.link.process.Kill()
		release = m.proveRelease(s)
	}
	gone := s.link.close(grace)
	if !s.isolated() && gone && !release.Proven && !stopped.Release.Final {
		checks = append(checks, action.Unmeasured(action.ProcessesEnded, "the worker has ended, but nothing shows that its guardian has"))
	}
	if s.isolated() && gone {
		release = sandboxEnded()
	}
	return release, slices.Concat(checks, endChecks(s, gone), stopped.Checks)
}

// awaitFlight waits, bounded, until the act under way has reached a stage.
func (m *Manager) awaitFlight(s *session, stage func(*flight) <-chan struct{}) {
	m.mu.Lock()
	flight := s.flight
	m.mu.Unlock()
	if flight != nil {
		select {
		case <-stage(flight):
		case <-time.After(receiptPatience):
		}
	}
}

func neverHeld() wire.Release {
	return wire.Release{Proven: true, Basis: action.Acknowledged, Reason: "no input was ever possible"}
}

func sandboxEnded() wire.Release {
	return wire.Release{Proven: true, Basis: action.Measured, Reason: "the sandbox has ended, and its display server with it"}
}

// endChecks are the daemon's own findings, other than those on input.
func endChecks(s *session, gone bool) []action.Check {
	checks := []action.Check{action.Finding(action.ProcessesEnded, gone, "none of the session's processes is left", "the worker could not be ended")}
	if !s.isolated() {
		return append(checks, action.Unmeasured(action.NoActiveGrabs, "another client's grabs on a shared desktop cannot be told from ours"))
	}
	return append(checks,
		action.Finding(action.NoActiveGrabs, gone, "the display server has ended", "the display server is still running"),
		action.Unmeasured(action.ApplicationsPreserved, "a disposable desktop's applications end with it"))
}

// conclude records how the session stands, given the evidence on its input.
func (m *Manager) conclude(s *session, release wire.Release, checks []action.Check, actor, event, detail string) {
	state := action.Quarantined
	if release.Proven {
		state = action.Closed
		if err := m.store.SettleInput(s.ID, release.Basis); err != nil {
			slog.Error("proof of release was not added to the receipts", "session", s.ID, "error", err)
		}
	}
	cleanup := action.Certify(append([]action.Check{
		action.Finding(action.InputReleased, release.Proven, release.Reason, release.Reason),
		inflightCheck(release),
	}, checks...)...)
	m.mu.Lock()
	s.release, s.Cleanup = release, &cleanup
	m.mu.Unlock()
	_ = m.saveAs(s, state, store.Entry{Actor: actor, Event: event, Detail: fmt.Sprintf("%s: %s", detail, state)}) // logged, and the end stands
	if state == action.Quarantined && event != eventRecover {
		go m.keepReleasing(s)
	}
}

// inflightCheck rests on the guardian: proof is given only once no earlier one can still send.
func inflightCheck(release wire.Release) action.Check {
	if release.Proven {
		return action.Finding(action.NoInflightInput, true, "no guardian of this session can still send", "")
	}
	return action.Unmeasured(action.NoInflightInput, "without proof of release, input may still wait in the server's queue")
}
