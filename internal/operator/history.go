package operator

import (
	"cmp"
	"math"
	"os"

	"odin-computerd/internal/access"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/files"
	"odin-computerd/internal/session"
	"odin-computerd/internal/store"
)

const defaultPageSize = 50

// Page asks for part of a session's history.
type Page struct {
	Before int `json:"before,omitempty" minimum:"1" doc:"Only actions with a lower seq"`
	Limit  int `json:"limit,omitempty" minimum:"1" maximum:"200" doc:"Default 50"`
}

// History is what a session did, newest first.
type History struct {
	Actions []store.PastAction `json:"actions"`
	More    bool               `json:"more" doc:"There are older ones"`
	Exports []files.Export     `json:"exports"`
}

// History lists a session's actions and exports.
func (o *Service) History(caller access.Caller, id string, page Page) (History, error) {
	s, err := o.readableSession(caller, "actions", id)
	if err != nil {
		return History{}, err
	}
	stored, err := o.Store.Get()
	if err != nil {
		return History{}, err
	}
	limit := cmp.Or(page.Limit, defaultPageSize)
	actions, err := stored.Actions(s.ID, cmp.Or(int64(page.Before), math.MaxInt64), limit+1)
	return History{
		Actions: append([]store.PastAction{}, actions[:min(limit, len(actions))]...),
		More:    len(actions) > limit,
		Exports: append([]files.Export{}, o.Files.Exports(s.ID)...),
	}, err
}

// OpenPicture opens the stored picture of an observation, and names its media type.
func (o *Service) OpenPicture(caller access.Caller, observationID string) (*os.File, string, error) {
	if err := o.Authorise(caller, "evidence", access.GrantsNothing); err != nil {
		return nil, "", err
	}
	stored, err := o.Store.Get()
	if err != nil {
		return nil, "", fault.New(fault.NotFound, "no picture has been kept")
	}
	if s, err := o.Sessions.ByID(session.IDOfObservation(observationID)); err == nil && !caller.MayUse(s.Settings().Name) {
		return nil, "", caller.RequireComputer(s.Settings().Name)
	}
	return stored.OpenPicture(observationID)
}

// Listen gives each audited event from now until stop is called. The channel closes at a shutdown.
func (o *Service) Listen(caller access.Caller) (events <-chan store.Entry, stop func(), err error) {
	if err := o.Authorise(caller, "events", access.GrantsNothing); err != nil {
		return nil, nil, err
	}
	events, stop = o.Audit.Listen()
	return events, stop, nil
}

// EventFor leaves out the detail of what has happened on a computer that the caller may not use.
func (o *Service) EventFor(caller access.Caller, event store.Entry) store.Entry {
	if event.SessionID == "" {
		return event
	}
	if s, err := o.Sessions.ByID(event.SessionID); err == nil && !caller.MayUse(s.Settings().Name) {
		event.Detail = ""
	}
	return event
}
