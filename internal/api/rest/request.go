package rest

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strconv"

	"github.com/go-chi/chi/v5"

	"odin-computerd/internal/access"
	"odin-computerd/internal/api/auth"
	"odin-computerd/internal/api/httpjson"
	"odin-computerd/internal/argument"
	"odin-computerd/internal/config"
)

// handler answers an error of handle's, which must then have written no body.
func handler(handle func(http.ResponseWriter, *http.Request) error) http.HandlerFunc {
	return func(w http.ResponseWriter, r *http.Request) {
		if err := handle(w, r); err != nil {
			httpjson.Fail(w, r, err)
		}
	}
}

// jsonHandler reads the body, and encodes what handle returns.
func jsonHandler(handle func(r *http.Request, body []byte) (any, error)) http.HandlerFunc {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		body, err := httpjson.ReadBody(w, r)
		if err != nil {
			return err
		}
		reply, err := handle(r, body)
		if err != nil {
			return err
		}
		httpjson.Respond(w, reply)
		return nil
	})
}

// decodeQuery reads a query by the same rules as a body.
func decodeQuery(r *http.Request, into any) error {
	fields := map[string]string{}
	for name, values := range r.URL.Query() {
		if values[0] != "" {
			fields[name] = values[0]
		}
	}
	data, _ := json.Marshal(fields) // strings cannot fail
	return argument.Decode(data, into)
}

func queryFlag(r *http.Request, name string) bool {
	set, _ := strconv.ParseBool(r.URL.Query().Get(name))
	return set
}

// pathParameter decodes exactly once: the router matches the escaped path only if the request has one.
func pathParameter(r *http.Request, name string) string {
	part := chi.URLParam(r, name)
	if r.URL.RawPath != "" {
		part, _ = url.PathUnescape(part) // the server has refused a bad escape
	}
	return part
}

// decodeAdminQuery passes over the mistakes of a caller without the right, who is then told only of that.
func decodeAdminQuery(r *http.Request, into any) error {
	if err := decodeQuery(r, into); err != nil && auth.Caller(r.Context()).Has(config.ScopeAdmin) {
		return err
	}
	return nil
}

// callerInPath is the caller, in the chat that the path names.
func callerInPath(r *http.Request) access.Caller {
	caller := auth.Caller(r.Context())
	caller.Chat = pathParameter(r, "chat")
	return caller
}
