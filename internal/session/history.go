package session

import (
	"cmp"
	"math"
	"os"

	"odin-computerd/internal/store"
)

// Page asks for part of a session's history.
type Page struct {
	Before int `json:"before,omitempty" minimum:"1" doc:"Only actions with a lower seq"`
	Limit  int `json:"limit,omitempty" minimum:"1" maximum:"200" doc:"Default 50"`
}

// History is what a session did, newest first.
type History struct {
	Actions []store.PastAction `json:"actions"`
	More    bool               `json:"more" doc:"There are older ones"`
	Exports []Export           `json:"exports"`
}

// History lists a session's actions and exports.
func (m *Manager) History(caller Caller, id string, page Page) (History, error) {
	if err := m.Authorise(caller, "actions", false); err != nil {
		return History{}, err
	}
	s, err := m.byID(id)
	if err != nil {
		return History{}, err
	}
	limit := cmp.Or(page.Limit, 50)
	actions, err := m.store.Actions(s.ID, cmp.Or(int64(page.Before), math.MaxInt64), limit+1)
	return History{
		Actions: append([]store.PastAction{}, actions[:min(limit, len(actions))]...), More: len(actions) > limit,
		Exports: append([]Export{}, m.newestExports(s)...),
	}, err
}

// OpenPicture opens the stored picture of an observation, and names its media type.
func (m *Manager) OpenPicture(caller Caller, observationID string) (*os.File, string, error) {
	if err := m.Authorise(caller, "evidence", false); err != nil {
		return nil, "", err
	}
	opened := m.openedStore()
	if opened == nil {
		return nil, "", notFound()
	}
	return opened.OpenPicture(observationID)
}
