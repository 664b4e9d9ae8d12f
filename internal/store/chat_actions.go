package store

import "database/sql"

// EarlierInChat is an action of one of a chat's sessions.
type EarlierInChat struct {
	Earlier
	SessionID string
}

// FindInChat is FindAction for one name, across every session that an owner's chat has had.
func (s *Store) FindInChat(owner, chat, name string, fingerprint []byte) (*EarlierInChat, error) {
	found, err := first(collect(s.db, func(rows *sql.Rows) (earlier EarlierInChat, err error) {
		err = rows.Scan(asJSON{&earlier.Receipt}, &earlier.SameSteps, &earlier.SessionID)
		return earlier, err
	}, `SELECT receipt, steps_hash = ? AS same, sessions.id FROM sessions
		CROSS JOIN action_names AS known ON known.session_id = sessions.id AND known.name = ?
		JOIN actions ON actions.session_id = known.session_id AND actions.id = known.action_id
		WHERE owner = ? AND chat = ? ORDER BY same DESC LIMIT 1`, s.key.sign("steps", string(fingerprint)), name, owner, chat))
	return found, explain(s.dir, err)
}
