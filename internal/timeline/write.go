package timeline

import (
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/store"
)

const (
	// whileRunning is the revision of a running call, which so counts as changed whenever anyone asks.
	whileRunning = math.MaxInt64
	// announceTime is the most that an event takes from the audit trail to the recorder.
	announceTime = 5 * time.Second
)

// write stores a batch. The caller holds dbMu, as for all in this file.
func (r *Recorder) write(stored *store.Store, batch map[slot]*Entry) error {
	earliest := map[string]time.Time{}
	for where, e := range batch {
		at := time.UnixMicro(where.id)
		if e != nil && e.Event == requestedEvent {
			at = time.Time{}
		}
		if before, known := earliest[where.sessionID]; !known || at.Before(before) {
			earliest[where.sessionID] = at
		}
	}
	return transact(r.db, func(tx *sql.Tx) error {
		for sessionID, at := range earliest {
			if err := r.catchUp(stored, tx, sessionID, at); err != nil {
				return err
			}
		}
		revision := r.ids.next(time.Now())
		for where, e := range batch {
			if err := put(tx, where, e, revision); err != nil {
				return err
			}
		}
		for sessionID := range earliest {
			if err := r.touch(tx, sessionID); err != nil {
				return err
			}
		}
		return r.makeRoom(tx)
	})
}

func put(tx *sql.Tx, where slot, e *Entry, revision int64) error {
	if e == nil {
		_, err := tx.Exec("DELETE FROM entries WHERE session_id = ? AND id = ?", where.sessionID, where.id)
		return err
	}
	if e.Status == Running {
		revision = whileRunning
	}
	data, _ := json.Marshal(e) // plain data
	_, err := tx.Exec("INSERT INTO entries VALUES (?,?,?,?) ON CONFLICT DO UPDATE SET revision = excluded.revision, entry = excluded.entry",
		where.sessionID, where.id, revision, string(data))
	return err
}

// catchUp makes a timeline whole up to this run. It ends the calls that an earlier run left running, and rebuilds what that run did not
// write: its last moments, or all of it. Nothing is rebuilt from next on, which is zero for a session that has only just begun.
func (r *Recorder) catchUp(stored *store.Store, tx *sql.Tx, sessionID string, next time.Time) error {
	var run, through int64
	until := r.started
	switch err := tx.QueryRow("SELECT run, through FROM stories WHERE session_id = ?", sessionID).Scan(&run, &through); {
	case errors.Is(err, sql.ErrNoRows):
		if lately := next.Add(-announceTime); lately.After(until) { // it was removed during this run
			until = lately
		}
	case err != nil || run == r.started.UnixMicro():
		return err
	}
	_, err := tx.Exec("INSERT INTO stories (session_id, run, through) VALUES (?,?,0) ON CONFLICT DO UPDATE SET run = excluded.run",
		sessionID, r.started.UnixMicro())
	if err != nil || next.IsZero() {
		return err
	}
	revision := r.ids.next(time.Now())
	_, err = tx.Exec("UPDATE entries SET revision = ?, entry = json_set(entry, '$.status', ?) WHERE session_id = ? AND revision = ?",
		revision, action.Unknown, sessionID, int64(whileRunning))
	if err != nil {
		return err
	}
	past, err := store.PastOf(stored, sessionID, time.UnixMicro(through), until)
	if err != nil {
		return err
	}
	for _, e := range r.rebuild(past) {
		if err := put(tx, slot{sessionID, e.ID}, &e, revision); err != nil {
			return err
		}
	}
	_, err = tx.Exec("UPDATE stories SET trimmed = trimmed OR ? WHERE session_id = ?", past.Partial, sessionID)
	return err
}
