package rest

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"reflect"
	"time"

	"github.com/go-chi/chi/v5"

	"odin-computerd/internal/api/auth"
	"odin-computerd/internal/config"
	"odin-computerd/internal/operator"
)

type liveQuery struct {
	Source string `json:"source" maxLength:"128" doc:"A monitor; the default follows the focused window"`
}

// historyHandlers show an operator what sessions did, and what they are doing.
type historyHandlers struct{ Options }

func (h historyHandlers) routes() []route {
	return []route{
		{
			method:      "GET",
			path:        AdminPath + "/sessions/{id}/actions",
			summary:     "A session's actions, newest first, and its exports",
			description: needsAdmin,
			request:     reflect.TypeFor[operator.Page](),
			reply:       reflect.TypeFor[operator.History](),
			handle:      jsonHandler(h.actions),
		},
		{
			method:      "GET",
			path:        AdminPath + "/sessions/{id}/live",
			summary:     "A session's screen, over a WebSocket",
			description: needsAdmin,
			request:     reflect.TypeFor[liveQuery](),
			handle:      handler(h.live),
		},
		{
			method:      "GET",
			path:        AdminPath + "/evidence/{id}",
			summary:     "The stored picture of an observation",
			description: needsAdmin,
			handle:      handler(h.picture),
		},
		{
			method:      "GET",
			path:        AdminPath + "/events",
			summary:     "Each audited event as it happens, as server-sent events",
			description: needsAdmin,
			handle:      handler(h.events),
		},
	}
}

func (h historyHandlers) actions(r *http.Request, _ []byte) (any, error) {
	var page operator.Page
	if err := decodeAdminQuery(r, &page); err != nil {
		return nil, err
	}
	return h.Daemon.Operator.History(auth.Caller(r.Context()), chi.URLParam(r, "id"), page)
}

func (h historyHandlers) live(w http.ResponseWriter, r *http.Request) error {
	var query liveQuery
	if err := decodeAdminQuery(r, &query); err != nil {
		return err
	}
	viewer, err := h.Daemon.Operator.Watch(auth.Caller(r.Context()), chi.URLParam(r, "id"), query.Source)
	if err != nil {
		return err
	}
	serveLiveView(w, r, viewer, func() error {
		caller, err := h.Auth.Identify(r)
		return cmp.Or(err, caller.Require(config.ScopeAdmin), caller.RequireComputer(viewer.Computer()))
	})
	return nil
}

func (h historyHandlers) picture(w http.ResponseWriter, r *http.Request) error {
	file, mediaType, err := h.Daemon.Operator.OpenPicture(auth.Caller(r.Context()), chi.URLParam(r, "id"))
	if err != nil {
		return err
	}
	defer file.Close()
	w.Header().Set("Content-Type", mediaType)
	http.ServeContent(w, r, "", time.Time{}, file)
	return nil
}

func (h historyHandlers) events(w http.ResponseWriter, r *http.Request) error {
	events, stop, err := h.Daemon.Operator.Listen(auth.Caller(r.Context()))
	if err != nil {
		return err
	}
	defer stop()
	w.Header().Set("Content-Type", "text/event-stream")
	message := ": open\n\n"
	for h.Auth.CheckAdmin(r) == nil && sendEvent(w, message) {
		select {
		case <-r.Context().Done():
			return nil
		case <-time.After(keepAliveInterval):
			message = ": still here\n\n"
		case event, open := <-events:
			if !open {
				return nil
			}
			data, _ := json.Marshal(h.Daemon.Operator.EventFor(auth.Caller(r.Context()), event)) // plain data, and on one line
			message = fmt.Sprintf("data: %s\n\n", data)
		}
	}
	return nil
}

func sendEvent(w http.ResponseWriter, message string) (sent bool) {
	connection := http.NewResponseController(w)
	_ = connection.SetWriteDeadline(time.Now().Add(streamWriteTimeout)) // a closed connection fails the flush too
	fmt.Fprint(w, message)
	return connection.Flush() == nil
}
