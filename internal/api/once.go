package api

import (
	"bytes"
	"maps"
	"net/http"
	"slices"
	"strings"
	"sync"

	"odin-computerd/internal/config"
)

const (
	// A browser repeats a request at once, so few need remembering.
	maxRemembered = 64
	onceHeader    = "Idempotency-Key"
)

// commands answers a repeated admin request with the reply to the first. A
// browser sends any request again, unasked, when a connection that it had kept
// open breaks before the reply.
type commands struct {
	mu     sync.Mutex
	recent []*keptReply
}

type keptReply struct {
	key    [4]string
	filled sync.Once
	header http.Header
	status int
	body   bytes.Buffer
}

// keeping writes to a keptReply, and lets read deadlines through to the connection.
type keeping struct {
	connection http.ResponseWriter
	reply      *keptReply
	status     int
}

func (k *keeping) Header() http.Header            { return k.reply.header }
func (k *keeping) WriteHeader(status int)         { k.status = status }
func (k *keeping) Write(data []byte) (int, error) { return k.reply.body.Write(data) }
func (k *keeping) Unwrap() http.ResponseWriter    { return k.connection }

// fill leaves the reply an error if the handler panics.
func (reply *keptReply) fill(handler http.Handler, w http.ResponseWriter, r *http.Request) {
	writer := &keeping{w, reply, http.StatusOK}
	handler.ServeHTTP(writer, r)
	reply.status = writer.status
}

func (c *commands) replyTo(key [4]string) *keptReply {
	c.mu.Lock()
	defer c.mu.Unlock()
	if at := slices.IndexFunc(c.recent, func(reply *keptReply) bool { return reply.key == key }); at >= 0 {
		return c.recent[at]
	}
	reply := &keptReply{key: key, header: http.Header{}, status: http.StatusInternalServerError}
	c.recent = append(c.recent[max(0, len(c.recent)+1-maxRemembered):], reply)
	return reply
}

func (c *commands) once(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		caller, key := callerOf(r.Context()), r.Header.Get(onceHeader)
		if key == "" || r.Method != http.MethodPost && r.Method != http.MethodPut ||
			!strings.HasPrefix(r.URL.Path, AdminPath) || caller.Require(config.ScopeAdmin) != nil {
			next.ServeHTTP(w, r)
			return
		}
		reply := c.replyTo([4]string{caller.Owner, r.Method, r.URL.Path, key})
		// A repeat that comes while the first still runs waits here.
		reply.filled.Do(func() { reply.fill(next, w, r) })
		maps.Copy(w.Header(), reply.header)
		w.WriteHeader(reply.status)
		_, _ = w.Write(reply.body.Bytes()) // fails only if the caller has left
	})
}
