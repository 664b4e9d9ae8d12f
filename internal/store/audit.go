package store

import (
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"log/slog"
	"os"
	"path/filepath"
	"time"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/private"
)

// headFile names the newest entry, outside the database, so that cutting
// entries off the end shows too.
const headFile = "audit.head"

// Entry is one line of the audit trail.
type Entry struct {
	Seq       int64     `json:"seq,omitempty"`
	At        time.Time `json:"at"`
	Actor     string    `json:"actor"`
	Event     string    `json:"event"`
	SessionID string    `json:"session_id,omitempty"`
	Detail    string    `json:"detail,omitempty"`
}

// link is a place in the chain.
type link struct {
	seq  int64
	hash string
}

func (key signer) next(previous link, e Entry) link {
	return link{e.Seq, key.sign("audit", previous.hash, e.Seq, e.At.UnixMilli(), e.Actor, e.Event, e.SessionID, e.Detail)}
}

// Audit adds entries to the trail. Their Seq and At are set here.
func (s *Store) Audit(entries ...Entry) error {
	return s.write(func(*sql.Tx) error { return nil }, entries...)
}

func (s *Store) chain(tx *sql.Tx, previous link, e Entry) (link, error) {
	e.Seq, e.At = previous.seq+1, time.Now()
	next := s.key.next(previous, e)
	_, err := tx.Exec("INSERT INTO audit VALUES (?,?,?,?,?,?,?)", e.Seq, asMillis{&e.At}, e.Actor, e.Event, e.SessionID, e.Detail, next.hash)
	return next, err
}

func readHead(dir string) (head link, err error) {
	data, err := os.ReadFile(filepath.Join(dir, headFile))
	if err == nil {
		_, err = fmt.Sscan(string(data), &head.seq, &head.hash)
	}
	return head, err
}

// loadHead goes on from the later of the two ends, so that new entries never cover a cut.
func (s *Store) loadHead() error {
	err := s.db.QueryRow("SELECT seq, hash FROM audit ORDER BY seq DESC LIMIT 1").Scan(&s.head.seq, &s.head.hash)
	if errors.Is(err, sql.ErrNoRows) {
		err = nil
	}
	if noted, headErr := readHead(s.dir); headErr == nil && noted.seq > s.head.seq {
		s.head = noted
	}
	return err
}

// moveHead overwrites in place and without a sync: after a crash the file may
// lag behind the database, which is no fault.
func (s *Store) moveHead(head link) {
	s.head = head
	file, err := os.OpenFile(filepath.Join(s.dir, headFile), os.O_WRONLY|os.O_CREATE, 0o600)
	if err == nil {
		_, err = fmt.Fprintf(file, "%20d %s\n", head.seq, head.hash)
		file.Close()
	}
	if err != nil {
		slog.Warn("the end of the audit trail was not noted", "error", err)
	}
}

// ReadAudit passes each entry to visit, oldest first, and stops with
// fault.AuditBroken at the first that does not follow from those before. It
// changes nothing, and works beside a running daemon.
func ReadAudit(dir string, visit func(Entry)) error {
	if _, err := os.Stat(filepath.Join(dir, databaseFile)); errors.Is(err, fs.ErrNotExist) {
		return fault.New(fault.NotFound, "there is no store in %s", dir).WithRemedy("Run this as the daemon's user, with its --config.")
	}
	if _, err := os.Stat(filepath.Join(dir, keyFile)); err != nil {
		return fault.New(fault.AuditBroken, "the store's key cannot be read: %v", err)
	}
	key, err := private.Secret(filepath.Join(dir, keyFile))
	if err != nil {
		return err
	}
	db, err := connect(dir, "mode=ro")
	if err != nil {
		return explain(dir, err)
	}
	defer db.Close()
	return explain(dir, signer(key).verify(dir, db, visit))
}

func (key signer) verify(dir string, db *sql.DB, visit func(Entry)) error {
	head, headErr := readHead(dir) // first, so that a running daemon can only add to it
	rows, err := db.Query("SELECT seq, at, actor, event, session_id, detail, hash FROM audit ORDER BY seq")
	if err != nil {
		return err
	}
	defer rows.Close()
	var previous link
	for rows.Next() {
		var e Entry
		var hash string
		if err := rows.Scan(&e.Seq, asMillis{&e.At}, &e.Actor, &e.Event, &e.SessionID, &e.Detail, &hash); err != nil || e.Seq != previous.seq+1 {
			return fault.New(fault.AuditBroken, "entry %d is missing or unreadable", previous.seq+1)
		}
		if previous = key.next(previous, e); previous.hash != hash || e.Seq == head.seq && hash != head.hash {
			return fault.New(fault.AuditBroken, "entry %d has been changed", e.Seq)
		}
		visit(e)
	}
	switch {
	case rows.Err() != nil:
		return rows.Err()
	case headErr != nil && previous.seq > 0:
		return fault.New(fault.AuditBroken, "%s cannot be read, so entries after %d may have been removed", headFile, previous.seq)
	case head.seq > previous.seq:
		return fault.New(fault.AuditBroken, "entries %d to %d have been removed", previous.seq+1, head.seq)
	}
	return nil
}
