package operator

import (
	"cmp"
	"slices"
	"strconv"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/files"
	"odin-computerd/internal/session"
	"odin-computerd/internal/timeline"
)

const (
	replayFormat = 1
	// replayPage is how many entries are read at a time, while new ones wait to be written.
	replayPage = 500
)

// TimelineQuery asks for part of a session's timeline.
type TimelineQuery struct {
	Before string `json:"before,omitempty" maxLength:"20" doc:"Only entries with a lower id"`
	Since  string `json:"since,omitempty" maxLength:"20" doc:"An earlier reply's revision: only what has changed, and calls that still run"`
	Limit  int    `json:"limit,omitempty" minimum:"1" maximum:"500" doc:"Default 50"`
}

// Timeline is part of a session's timeline, and its exports.
type Timeline struct {
	timeline.Page
	Exports []files.Export `json:"exports"`
}

// Replay is a whole timeline, fit to leave the daemon: it has no link, since a link is a key.
type Replay struct {
	Format  int              `json:"format"`
	Version string           `json:"version"`
	MadeAt  time.Time        `json:"made_at"`
	Session ReplayedSession  `json:"session"`
	Trimmed bool             `json:"trimmed"`
	Entries []timeline.Entry `json:"entries"` // oldest first
}

// ReplayedSession is the session of a Replay.
type ReplayedSession struct {
	SessionID   string       `json:"session_id"`
	State       action.State `json:"state"`
	Environment string       `json:"environment"`
	Computer    string       `json:"computer"`
	Provider    string       `json:"provider"`
	Image       string       `json:"image,omitempty"`
	Owner       string       `json:"owner"`
	Chat        string       `json:"chat"`
	Task        string       `json:"task,omitempty"`
	StartedAt   time.Time    `json:"started_at"`
	EndReason   string       `json:"end_reason,omitempty"`
}

// readableSession finds a session whose timeline the caller may read.
func (o *Service) readableSession(caller access.Caller, command, id string) (*session.Session, error) {
	if err := o.Authorise(caller, command, access.GrantsNothing); err != nil {
		return nil, err
	}
	s, err := o.Sessions.ByID(id)
	if err != nil {
		return nil, err
	}
	return s, caller.RequireComputer(s.Settings().Name)
}

// cursor reads a number that is too large for an argument of type int.
func cursor(name, text string) (int64, error) {
	number, err := strconv.ParseInt(cmp.Or(text, "0"), 10, 64)
	if err != nil || number < 0 {
		return 0, fault.New(fault.InvalidArgument, "%s cannot be %q", name, text).WithRemedy("Give the number that an earlier reply had.")
	}
	return number, nil
}

// ReadTimeline lists a session's calls and events, newest first.
func (o *Service) ReadTimeline(caller access.Caller, id string, query TimelineQuery) (Timeline, error) {
	s, err := o.readableSession(caller, "timeline", id)
	before, beforeErr := cursor("before", query.Before)
	since, sinceErr := cursor("since", query.Since)
	if err := cmp.Or(err, beforeErr, sinceErr); err != nil {
		return Timeline{}, err
	}
	page, err := o.Timeline.Read(s.ID, timeline.Query{Before: before, Since: since, Limit: cmp.Or(query.Limit, defaultPageSize)})
	return Timeline{Page: page, Exports: append([]files.Export{}, o.Files.Exports(s.ID)...)}, err
}

// Replay returns a session's whole timeline so far.
func (o *Service) Replay(caller access.Caller, id string) (Replay, error) {
	s, err := o.readableSession(caller, "replay", id)
	if err != nil {
		return Replay{}, err
	}
	view := viewFor(caller, s)
	replay := Replay{Format: replayFormat, Version: o.Version, MadeAt: time.Now().UTC().Truncate(time.Second), Entries: []timeline.Entry{}}
	replay.Session = ReplayedSession{
		SessionID: view.SessionID, State: view.State, Environment: view.Environment,
		Computer: view.Computer, Provider: view.Provider, Image: view.Image,
		Owner: view.Owner, Chat: view.Chat, Task: view.Task, StartedAt: view.StartedAt, EndReason: view.EndReason,
	}
	for query := (timeline.Query{Limit: replayPage}); ; {
		page, err := o.Timeline.Read(s.ID, query)
		replay.Entries = append(replay.Entries, page.Entries...)
		replay.Trimmed = page.Trimmed
		if err != nil || !page.More {
			slices.Reverse(replay.Entries)
			return replay, err
		}
		query.Before = page.Entries[replayPage-1].ID
	}
}
