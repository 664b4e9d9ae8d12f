package timeline

import (
	"database/sql"
	"errors"
	"log/slog"
	"slices"
	"time"

	"odin-computerd/internal/store"
)

const (
	// sessionShare keeps one session to an eighth of the room, so that it cannot push out the timelines of all others.
	sessionShare = 8
	// A timeline that has been left alone for idleTime can be removed whole.
	idleTime   = time.Hour
	sweepBatch = 256
)

// touch marks a timeline as whole up to now, and keeps it within its share.
func (r *Recorder) touch(tx *sql.Tx, sessionID string) error {
	var bytes int64
	const update = "UPDATE stories SET through = ? WHERE session_id = ? RETURNING bytes"
	err := tx.QueryRow(update, time.Now().UnixMicro(), sessionID).Scan(&bytes)
	if share := r.MaxBytes / sessionShare; err == nil && bytes > share {
		return trim(tx, sessionID, bytes-share*9/10)
	}
	return err
}

// trim removes the oldest entries that together have at least that many bytes.
func trim(tx *sql.Tx, sessionID string, bytes int64) error {
	_, err := tx.Exec(`DELETE FROM entries WHERE rowid IN (
		SELECT rowid FROM (
			SELECT rowid, sum(length(CAST(entry AS BLOB))) OVER (ORDER BY id ROWS BETWEEN UNBOUNDED PRECEDING AND 1 PRECEDING) AS older
			FROM entries WHERE session_id = ?
		) WHERE ifnull(older, 0) < ?)`, sessionID, bytes)
	if err == nil {
		_, err = tx.Exec("UPDATE stories SET trimmed = true WHERE session_id = ?", sessionID)
	}
	return err
}

// makeRoom removes the timelines that have been idle longest, and failing those, the start of the largest.
func (r *Recorder) makeRoom(tx *sql.Tx) error {
	const inUse = "SELECT (page_count - freelist_count) * page_size FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
	for {
		var bytes int64
		if err := tx.QueryRow(inUse).Scan(&bytes); err != nil || bytes <= r.MaxBytes {
			return err
		}
		var sessionID string
		err := tx.QueryRow(`DELETE FROM stories
			WHERE session_id = (SELECT session_id FROM stories WHERE through < ? ORDER BY through LIMIT 1)
			RETURNING session_id`, time.Now().Add(-idleTime).UnixMicro()).Scan(&sessionID)
		if errors.Is(err, sql.ErrNoRows) {
			err = tx.QueryRow("SELECT session_id, bytes FROM stories ORDER BY bytes DESC LIMIT 1").Scan(&sessionID, &bytes)
			if err != nil || bytes == 0 {
				return err
			}
			err = trim(tx, sessionID, bytes/4+1)
		}
		if err != nil {
			return err
		}
	}
}

// Sweep removes the timelines of the sessions that the store no longer has.
func (r *Recorder) Sweep() {
	r.dbMu.Lock()
	defer r.dbMu.Unlock()
	if _, err := r.store.Get(); err != nil || r.isClosed() {
		return
	}
	r.flush()
	if err := r.withDatabase(r.sweep); err != nil {
		slog.Warn("old timelines were not removed", "error", err)
	}
}

func (r *Recorder) sweep(stored *store.Store) error {
	told, err := column(r.db, "SELECT session_id FROM stories")
	if err != nil {
		return err
	}
	for some := range slices.Chunk(told, sweepBatch) {
		gone, err := store.MissingSessions(stored, some)
		if err != nil {
			return err
		}
		for _, sessionID := range gone {
			if _, err := r.db.Exec("DELETE FROM stories WHERE session_id = ?", sessionID); err != nil {
				return err
			}
		}
	}
	return nil
}
