package store

import (
	"database/sql"
	"time"

	"odin-computerd/internal/action"
)

// Action is an act about to be sent.
type Action struct {
	SessionID     string
	Names         []string // its own ID first, then those of its steps
	Fingerprint   []byte   // only its keyed hash is stored
	Outline       []action.Step
	PictureBefore string
	Receipt       action.Receipt // what holds if it is never finished
}

// Earlier is an action that has one of the names asked for.
type Earlier struct {
	Receipt   action.Receipt
	SameSteps bool
}

// FindAction returns the stored action that shares a name with this one, or nil.
func (s *Store) FindAction(wanted Action) (*Earlier, error) {
	found, err := first(collect(s.db, func(rows *sql.Rows) (earlier Earlier, err error) {
		err = rows.Scan(asJSON{&earlier.Receipt}, &earlier.SameSteps)
		return earlier, err
	}, `SELECT receipt, steps_hash = ? FROM json_each(?) AS wanted
		CROSS JOIN action_names AS known ON known.session_id = ? AND known.name = wanted.value
		JOIN actions ON actions.session_id = known.session_id AND actions.id = known.action_id
		ORDER BY wanted.key LIMIT 1`, s.key.sign("steps", string(wanted.Fingerprint)), asJSON{wanted.Names}, wanted.SessionID))
	return found, explain(s.dir, err)
}

// BeginAction is on disk when it returns. It fails if one of the names is taken.
func (s *Store) BeginAction(begun Action) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("INSERT INTO actions (session_id, id, steps_hash, outline, picture_before, receipt, started_at) VALUES (?,?,?,?,?,?,?)",
			begun.SessionID, begun.Names[0], s.key.sign("steps", string(begun.Fingerprint)), asJSON{begun.Outline},
			begun.PictureBefore, asJSON{begun.Receipt}, time.Now().UnixMilli())
		if err == nil {
			_, err = tx.Exec("INSERT INTO action_names SELECT ?, value, ? FROM json_each(?)", begun.SessionID, begun.Names[0], asJSON{begun.Names})
		}
		return err
	})
}

// FinishAction stores the receipt. A refusal frees the action's names instead.
func (s *Store) FinishAction(sessionID string, receipt action.Receipt, pictureAfter string, entries ...Entry) error {
	return s.write(func(tx *sql.Tx) (err error) {
		if receipt.Status == action.Refused {
			_, err = tx.Exec("DELETE FROM actions WHERE session_id = ? AND id = ?", sessionID, receipt.ActionID)
		} else {
			_, err = tx.Exec("UPDATE actions SET receipt = ?, picture_after = ?, finished_at = ? WHERE session_id = ? AND id = ?",
				asJSON{receipt}, pictureAfter, time.Now().UnixMilli(), sessionID, receipt.ActionID)
		}
		return err
	}, entries...)
}

// UnfinishedActions returns the IDs of a session's actions that never got their receipt.
func (s *Store) UnfinishedActions(sessionID string) ([]string, error) {
	ids, err := collect(s.db, scanText, "SELECT id FROM actions WHERE session_id = ? AND finished_at IS NULL", sessionID)
	return ids, explain(s.dir, err)
}

// SettleInput records, in each receipt whose release was unknown, that it is
// now proven. No receipt's status changes.
func (s *Store) SettleInput(sessionID string, basis action.Basis) error {
	return s.write(func(tx *sql.Tx) error {
		_, err := tx.Exec("UPDATE actions SET receipt = json_set(receipt, '$.input', ?, '$.release_basis', ?) WHERE session_id = ? AND receipt ->> 'input' = ?",
			action.Released, basis, sessionID, action.ReleaseUnknown)
		return err
	})
}
