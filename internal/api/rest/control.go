package rest

import (
	"net/http"
	"reflect"
	"time"

	"odin-computerd/internal/api/httpjson"
)

const needsControl = "Needs the control scope, or the key of a control link to this chat."

type controlLinkReply struct {
	URL       string    `json:"url" doc:"For the chat's person alone. Never show it to the model."`
	ExpiresAt time.Time `json:"expires_at"`
}

// controlHandlers are for the chat's person.
type controlHandlers struct{ Options }

func (h controlHandlers) routes() []route {
	return append(h.uploadRoutes(), route{
		method:      "POST",
		path:        "/api/control-link/{chat}",
		summary:     "A link to the chat's page, with take-over, uploads and the terminal",
		description: "Needs the control scope.",
		reply:       reflect.TypeFor[controlLinkReply](),
		handle:      handler(h.link),
	})
}

func (h controlHandlers) link(w http.ResponseWriter, r *http.Request) error {
	link, err := h.Daemon.Files.ControlLinkFor(callerInPath(r))
	if err != nil {
		return err
	}
	httpjson.Respond(w, controlLinkReply{URL: link.ControlURL(), ExpiresAt: link.ExpiresAt})
	return nil
}
