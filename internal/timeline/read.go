package timeline

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"math"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
)

// pictureDelay is how long a picture may take to reach the disk.
const pictureDelay = 10 * time.Second

// Query asks for the newest entries that pass its bounds. Zero is no bound.
type Query struct {
	Before int64 // an entry's ID
	Since  int64 // a page's revision
	Limit  int
}

// Page is part of a session's timeline.
type Page struct {
	Entries  []Entry `json:"entries" doc:"Newest first"`
	More     bool    `json:"more" doc:"There are older ones"`
	Revision int64   `json:"revision" doc:"Give it as since, to get only what has changed and every call that still runs"`
	Trimmed  bool    `json:"trimmed" doc:"The oldest entries were removed, to keep within timeline_max_size"`
}

// Read returns entries of a session that the store has, with all that was published before the call.
func (r *Recorder) Read(sessionID string, query Query) (page Page, err error) {
	r.dbMu.Lock()
	defer r.dbMu.Unlock()
	if r.isClosed() {
		return page, fault.ShuttingDown()
	}
	r.flush()
	err = r.withDatabase(func(stored *store.Store) (err error) {
		if page.Trimmed, err = r.makeWhole(stored, sessionID); err != nil {
			return err
		}
		rows, err := column(r.db, selectEntries(query), sessionID, cmp.Or(query.Before, math.MaxInt64), query.Since, query.Limit+1)
		if err != nil {
			return err
		}
		page.More = len(rows) > query.Limit
		page.Revision = r.ids.next(time.Now())
		page.Entries = make([]Entry, min(len(rows), query.Limit))
		for i := range page.Entries {
			e := &page.Entries[i]
			if err := json.Unmarshal([]byte(rows[i]), e); err != nil {
				return err
			}
			r.checkPictures(stored, e)
			checkReceipt(stored, sessionID, e)
		}
		return nil
	})
	if fault.Is(err, fault.Internal) {
		err = fault.New(fault.StorageUnsafe, "the timeline cannot be read: %v", err).
			WithRemedy("Check that the store's disk has room. Its folder timeline can be deleted while no daemon runs.")
	}
	return page, err
}

// selectEntries spares a look for changes the reading of the whole timeline.
func selectEntries(query Query) string {
	from := "entries"
	if query.Since > 0 {
		from += " INDEXED BY entries_by_revision"
	}
	return "SELECT entry FROM " + from + " WHERE session_id = ? AND id < ? AND revision > ? ORDER BY id DESC LIMIT ?"
}

// makeWhole writes only at the first look at a timeline of an earlier run.
func (r *Recorder) makeWhole(stored *store.Store, sessionID string) (trimmed bool, err error) {
	ask := func() error {
		const query = "SELECT trimmed FROM stories WHERE session_id = ? AND run = ?"
		return r.db.QueryRow(query, sessionID, r.started.UnixMicro()).Scan(&trimmed)
	}
	if err := ask(); !errors.Is(err, sql.ErrNoRows) {
		return trimmed, err
	}
	err = transact(r.db, func(tx *sql.Tx) error {
		if err := r.catchUp(stored, tx, sessionID, time.Now()); err != nil {
			return err
		}
		if err := r.touch(tx, sessionID); err != nil {
			return err
		}
		return r.makeRoom(tx)
	})
	if err == nil {
		err = ask()
	}
	return trimmed, err
}

// checkPictures gives each picture the state that it has now.
func (r *Recorder) checkPictures(stored *store.Store, e *Entry) {
	for _, picture := range []*Picture{e.Before, e.After} {
		if picture == nil {
			continue
		}
		age := time.Since(*cmp.Or(e.EndedAt, &e.At))
		file, _, err := stored.OpenPicture(picture.ID)
		switch {
		case err == nil:
			file.Close()
			picture.State = Kept
		case picture.State == NotKept, age < min(pictureDelay, r.EvidenceTTL):
		case age+action.ObservationTTL+action.MaxActTime >= r.EvidenceTTL: // an act's first picture is older than the act
			picture.State = Expired
		default:
			picture.State = Removed
		}
	}
}

// checkReceipt brings an uncertain act up to date: its receipt outlives a crash, and its input may since be proven released.
func checkReceipt(stored *store.Store, sessionID string, e *Entry) {
	if e.Tool != actTool || e.Status != action.Unknown && e.Input != action.ReleaseUnknown {
		return
	}
	if earlier, _ := stored.FindAction(store.Query{SessionID: sessionID, Names: []string{e.ActionID}}); earlier != nil {
		e.Received(earlier.Receipt)
	}
}
