package rest

import (
	"net/http"
	"reflect"

	"github.com/go-chi/chi/v5"

	"odin-computerd/internal/api/auth"
	"odin-computerd/internal/api/media"
	"odin-computerd/internal/operator"
	"odin-computerd/internal/panel"
	"odin-computerd/internal/session"
	"odin-computerd/internal/timeline"
)

// maxReplayPictureBytes keeps a replay small enough for a browser to open.
const maxReplayPictureBytes = 128 << 20

type replayQuery struct {
	Pictures *bool `json:"pictures,omitempty" doc:"False leaves them out"`
}

// timelineHandlers find any session, and give its timeline.
type timelineHandlers struct{ Options }

func (h timelineHandlers) routes() []route {
	return []route{
		{
			method:      "GET",
			path:        AdminPath + "/sessions",
			summary:     "Search all sessions, newest first",
			description: needsAdmin,
			request:     reflect.TypeFor[operator.SessionSearch](),
			reply:       reflect.TypeFor[operator.FoundSessions](),
			handle:      jsonHandler(h.search),
		},
		{
			method:      "GET",
			path:        AdminPath + "/sessions/{id}",
			id:          "computer_session_by_id",
			summary:     "One session, however old",
			description: needsAdmin,
			reply:       reflect.TypeFor[session.View](),
			handle:      jsonHandler(h.session),
		},
		{
			method:      "GET",
			path:        AdminPath + "/sessions/{id}/timeline",
			summary:     "A session's calls and events, newest first, and its exports",
			description: needsAdmin,
			request:     reflect.TypeFor[operator.TimelineQuery](),
			reply:       reflect.TypeFor[operator.Timeline](),
			handle:      jsonHandler(h.timeline),
		},
		{
			method:      "GET",
			path:        AdminPath + "/sessions/{id}/replay",
			summary:     "A session's timeline and pictures, as one HTML file that needs no network",
			description: needsAdmin,
			request:     reflect.TypeFor[replayQuery](),
			handle:      handler(h.replay),
		},
	}
}

func (h timelineHandlers) search(r *http.Request, _ []byte) (any, error) {
	var search operator.SessionSearch
	if err := decodeAdminQuery(r, &search); err != nil {
		return nil, err
	}
	return h.Daemon.Operator.FindSessions(auth.Caller(r.Context()), search)
}

func (h timelineHandlers) session(r *http.Request, _ []byte) (any, error) {
	return h.Daemon.Operator.Session(auth.Caller(r.Context()), chi.URLParam(r, "id"))
}

func (h timelineHandlers) timeline(r *http.Request, _ []byte) (any, error) {
	var query operator.TimelineQuery
	if err := decodeAdminQuery(r, &query); err != nil {
		return nil, err
	}
	return h.Daemon.Operator.ReadTimeline(auth.Caller(r.Context()), chi.URLParam(r, "id"), query)
}

func (h timelineHandlers) replay(w http.ResponseWriter, r *http.Request) error {
	var query replayQuery
	if err := decodeAdminQuery(r, &query); err != nil {
		return err
	}
	caller := auth.Caller(r.Context())
	replay, err := h.Daemon.Operator.Replay(caller, chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	setDownloadHeaders(w, media.Unknown, "odin-session-"+replay.Session.SessionID+".html")
	file := panel.BeginReplay(w, replay)
	room := int64(maxReplayPictureBytes)
	if query.Pictures != nil && !*query.Pictures {
		room = 0
	}
	for id := range timeline.KeptPictures(replay.Entries) { // newest first, since the end of a timeline matters most
		if room <= 0 || r.Context().Err() != nil {
			break
		}
		if picture, mediaType, err := h.Daemon.Operator.OpenPicture(caller, id); err == nil {
			room -= file.AddPicture(id, mediaType, picture)
			picture.Close()
		}
	}
	if file.Close() != nil {
		panic(http.ErrAbortHandler) // breaks the connection, so that part is not taken for the whole
	}
	return nil
}
