package rig

import (
	"bytes"
	"io"
	"net/http"
)

// Buffered reads each body whole before a reverse proxy gets it. Otherwise net/http's server and
// the proxy race for the body, which now and then cuts a reply or leaves an aborted connection open.
func Buffered(proxy http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, err := io.ReadAll(r.Body)
		if err != nil {
			panic(http.ErrAbortHandler) // the sender has left
		}
		whole := r.Clone(r.Context())
		whole.Body = io.NopCloser(bytes.NewReader(body))
		proxy.ServeHTTP(w, whole)
	})
}
