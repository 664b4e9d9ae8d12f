package session

import (
	"log/slog"
	"maps"
	"slices"
	"sync"
	"time"

	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

const (
	// noEvent is for a save that ends nothing.
	noEvent event = ""
	// saveRetryDelay is short, since a restart before the next try would forget an operator's Stop.
	saveRetryDelay = 200 * time.Millisecond
	// maxUnsaved bounds the audit entries that wait with a session. The log has them all.
	maxUnsaved = 64
)

// saveGrant is for a change that must not take effect unless it is stored.
func (s *Session) saveGrant(entry store.Entry) error {
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	entry.SessionID = s.ID
	err := writeRecord(s, noEvent, entry)
	if err == nil {
		s.registry.Audit.Announce(entry)
	}
	return err
}

// saveChange is for a change that stands whether or not it can be stored, such as a pause on a full disk.
func (s *Session) saveChange(actor, name, detail string) {
	saveOrRetry(s, store.Entry{Actor: actor, Event: name, Detail: detail}, noEvent)
}

// saveAhead stores an end or a pause before the desktop has been told, if the next run could take that desktop up.
// Telling it can take long, and a crash meanwhile must not undo the change.
func saveAhead(s *Session) {
	if s.Capabilities.ReconnectGrace == 0 {
		return
	}
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	_ = writeRecord(s, noEvent) // the save that follows is tried again, and reports a failure
}

// saveOrRetry keeps trying in the background if the store fails. An event
// that ends the session is stored before it applies, and applies in any case.
func saveOrRetry(s *Session, entry store.Entry, final event) {
	s.saveMu.Lock()
	defer s.saveMu.Unlock()
	entry.SessionID = s.ID
	s.unsaved = append(s.unsaved[max(0, len(s.unsaved)+1-maxUnsaved):], entry)
	if err := writeRecord(s, final); err != nil {
		slog.Error("a session's state was not stored, and will be tried again", "session", s.ID, "error", err)
		s.registry.unsaved.add(s)
	}
	s.registry.Audit.Announce(entry)
}

// writeRecord stores the session as it is now, with the entries that have waited. The caller holds saveMu.
func writeRecord(s *Session, final event, entries ...store.Entry) error {
	st := s.lock()
	record := st.Session
	if next, applies := st.after(final); applies {
		record.State = next
	}
	st.link.keepResumable(&record, st.ending)
	s.mu.Unlock()
	err := s.store.SaveSession(record, slices.Concat(s.unsaved, entries)...)
	if err == nil {
		s.unsaved = nil
		s.registry.unsaved.remove(s)
	}
	s.registry.afterSave(s, final, err == nil)
	return err
}

// unsavedSessions are those whose latest state the store lacks. It tries them again until close.
type unsavedSessions struct {
	closing <-chan struct{}
	task    sync.WaitGroup

	mu       sync.Mutex // no other lock is taken under it
	sessions map[*Session]struct{}
	retrying bool
	closed   bool
}

func (u *unsavedSessions) add(s *Session) {
	u.mu.Lock()
	defer u.mu.Unlock()
	if u.sessions == nil {
		u.sessions = map[*Session]struct{}{}
	}
	u.sessions[s] = struct{}{}
	if !u.retrying && !u.closed {
		u.retrying = true
		u.task.Go(u.retry)
	}
}

func (u *unsavedSessions) remove(s *Session) {
	u.mu.Lock()
	defer u.mu.Unlock()
	delete(u.sessions, s)
}

func (u *unsavedSessions) list() []*Session {
	u.mu.Lock()
	defer u.mu.Unlock()
	return slices.Collect(maps.Keys(u.sessions))
}

func (u *unsavedSessions) retry() {
	for again := true; again; {
		select {
		case <-u.closing:
			return
		case <-time.After(saveRetryDelay):
		}
		_ = u.saveAll() // logged when it first failed
		u.mu.Lock()
		again = len(u.sessions) > 0
		u.retrying = again
		u.mu.Unlock()
	}
}

// saveAll stops at the first failure, which the others would meet too.
func (u *unsavedSessions) saveAll() error {
	for _, s := range u.list() {
		s.saveMu.Lock()
		err := writeRecord(s, noEvent)
		s.saveMu.Unlock()
		if err != nil {
			return err
		}
	}
	return nil
}

// close makes the last try.
func (u *unsavedSessions) close() {
	u.mu.Lock()
	u.closed = true
	u.mu.Unlock()
	u.task.Wait()
	if err := u.saveAll(); err != nil {
		slog.Error("the latest state of some sessions is lost, with any pause or stop", "sessions", len(u.list()), "error", err)
	}
}

// Unsaved counts the sessions whose latest state a restart would forget.
func (r *Registry) Unsaved() int { return len(r.unsaved.list()) }

// settleReceipts adds a proof of release to the receipts that lacked one.
func settleReceipts(s *Session, proof wire.Release) {
	if err := s.store.SettleInput(s.ID, proof.Basis); err != nil {
		slog.Error("proof of release was not added to the receipts", "session", s.ID, "error", err)
	}
}
