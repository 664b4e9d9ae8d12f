package session

import (
	"errors"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
)

// watch hears of each guardian that the worker loses, and of the worker's own end.
func (m *Manager) watch(s *session, l *link) {
	for known := 0; !s.ending(); {
		release, err := wire.AwaitLoss.Call(s.over, l.pipe, known)
		if err != nil || release.Losses <= known {
			m.end(s, byDaemon, reasonLost)
			return
		}
		m.heed(s, release)
		known = release.Losses
	}
}

// heed acts on a worker's evidence: a lost guardian pauses the session, and one
// that leaves no proof or no successor ends it.
func (m *Manager) heed(s *session, release wire.Release) {
	if !release.Proven || release.Final {
		m.end(s, byDaemon, reasonLost)
		return
	}
	m.mu.Lock()
	news := release.Losses > s.losses && !s.ending()
	if news {
		s.losses = release.Losses
		s.nextGeneration()
		if s.State == action.Active {
			s.setState(action.Paused)
		}
	}
	m.mu.Unlock()
	if news {
		m.note(s, byDaemon, "session.paused", string(fault.GuardianLost))
	}
}

func lostIfBroken(err error) error {
	if errors.Is(err, wire.ErrBroken) {
		return fault.New(fault.DesktopLost, "the session's worker died or stopped answering")
	}
	return err
}

// checkWorker ends a session whose worker gave no usable reply.
func (m *Manager) checkWorker(s *session, err error) error {
	if !errors.Is(err, wire.ErrBroken) {
		return err
	}
	s.link.pipe.Close() // so that the end does not wait for it again
	m.end(s, byDaemon, reasonLost)
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.EndReason != reasonLost {
		return m.checkLive(s)
	}
	return lostIfBroken(err)
}
