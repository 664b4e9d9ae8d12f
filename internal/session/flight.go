package session

import (
	"context"
	"log/slog"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
)

const fileInterval = 250 * time.Millisecond

// flight is the one act or launch that a session has under way. It is stored
// before anything is sent, which is all that at-most-once rests on.
type flight struct {
	names      []string // empty if it uses up none
	generation int
	answered   chan struct{} // the worker has replied, or never will
	landed     chan struct{} // the receipt is stored
}

// board returns the earlier action of the same name, or else makes this one the
// session's flight, which takes the names if it sends anything. The check runs
// under mu, after the session's own.
func (m *Manager) board(ctx context.Context, s *session, wanted store.Action, sends bool, check func() error) (*flight, *store.Earlier, error) {
	for {
		f, earlier, twin, err := m.tryBoard(s, wanted, sends, check)
		if twin == nil {
			return f, earlier, err
		}
		select {
		case <-twin.landed:
		case <-ctx.Done():
			return nil, nil, fault.New(fault.SessionBusy, "the same action is still under way")
		}
	}
}

func (m *Manager) tryBoard(s *session, wanted store.Action, sends bool, check func() error) (f *flight, earlier *store.Earlier, twin *flight, err error) {
	s.admitting.Lock()
	defer s.admitting.Unlock()
	m.mu.Lock()
	current := s.flight
	m.mu.Unlock()
	if current != nil && slices.ContainsFunc(current.names, func(name string) bool { return slices.Contains(wanted.Names, name) }) {
		return nil, nil, current, nil
	}
	if len(wanted.Names) > 0 {
		if earlier, err = m.store.FindAction(wanted); earlier != nil || err != nil {
			return nil, earlier, nil, err
		}
	}
	if !sends {
		wanted.Names = nil
	}
	if f, err = m.claim(s, wanted.Names, check); err != nil || len(f.names) == 0 {
		return f, nil, nil, err
	}
	if err := m.store.BeginAction(wanted); err != nil {
		close(f.answered)
		m.clear(s, f)
		return nil, nil, nil, err
	}
	return f, nil, nil, nil
}

func (m *Manager) claim(s *session, names []string, check func() error) (*flight, error) {
	m.mu.Lock()
	defer m.mu.Unlock()
	if err := m.checkActive(s); err != nil {
		return nil, err
	}
	if s.flight != nil {
		return nil, fault.New(fault.SessionBusy, "another call is still using the desktop")
	}
	if err := check(); err != nil {
		return nil, err
	}
	s.flight = &flight{names: names, generation: s.Generation, answered: make(chan struct{}), landed: make(chan struct{})}
	go m.followFileDuring(s.flight)
	return s.flight, nil
}

// followFileDuring lets an edit that disables computer use overtake a long act.
// At other times the next call notices it.
func (m *Manager) followFileDuring(f *flight) {
	for {
		select {
		case <-f.answered:
			return
		case <-time.After(fileInterval):
			m.followFile()
		}
	}
}

// land stores the receipt and frees the session. If that fails, the stored
// receipt goes on saying unknown, which is safe.
func (m *Manager) land(s *session, f *flight, receipt action.Receipt, pictureAfter string, entry store.Entry) {
	defer m.clear(s, f)
	if len(f.names) == 0 {
		m.Audit(entry.Actor, entry.Event, s.ID, entry.Detail)
		return
	}
	entry.SessionID = s.ID
	defer m.announce(entry)
	if err := m.store.FinishAction(s.ID, receipt, pictureAfter, entry); err != nil {
		slog.Error("a receipt was not stored", "session", s.ID, "error", err)
	}
}

func (m *Manager) clear(s *session, f *flight) {
	m.mu.Lock()
	defer m.mu.Unlock()
	s.flight = nil
	close(f.landed)
}

func conflict() error {
	return fault.New(fault.ActionIDConflict, "that action_id was used for something else")
}
