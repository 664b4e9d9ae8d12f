package panel_test

import (
	"io"
	"log"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"odin-computerd/test/rig"
)

// treatment is what the network does to a request.
type treatment int

const (
	passes     treatment = iota
	hangs                // and never reaches the daemon
	refused              // by a gateway, and never reaches the daemon
	losesReply           // the daemon gets it, and then the connection breaks
	garbled              // the daemon gets it, and a gateway's error page comes back
)

// relay is the network between the browser and the daemon.
type relay struct {
	*httptest.Server
	daemon http.Handler
	// foundNoDaemon is set once the test has ended the daemon, after which even an icon gets no answer.
	foundNoDaemon atomic.Bool

	mu       sync.Mutex
	decide   func(*http.Request) treatment
	requests []string
	open     map[*http.Request]treatment
}

func newRelay(t *testing.T, daemonURL string) *relay {
	target, err := url.Parse(daemonURL)
	rig.Must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	r := &relay{daemon: rig.Buffered(proxy), open: map[*http.Request]treatment{}}
	proxy.Transport, proxy.ErrorLog = &http.Transport{DisableKeepAlives: true}, log.New(io.Discard, "", 0)
	proxy.ErrorHandler = func(_ http.ResponseWriter, request *http.Request, _ error) {
		if request.Context().Err() == nil {
			r.foundNoDaemon.Store(true)
		}
		panic(http.ErrAbortHandler)
	}
	r.Server = httptest.NewServer(r)
	t.Cleanup(r.Close)
	return r
}

func (r *relay) ServeHTTP(w http.ResponseWriter, request *http.Request) {
	r.mu.Lock()
	r.requests = append(r.requests, request.Method+" "+request.URL.Path)
	treatment := passes
	if r.decide != nil {
		treatment = r.decide(request)
	}
	r.open[request] = treatment
	r.mu.Unlock()
	defer func() {
		r.mu.Lock()
		defer r.mu.Unlock()
		delete(r.open, request)
	}()
	switch treatment {
	case passes:
		r.daemon.ServeHTTP(w, request)
	case hangs:
		_, _ = io.Copy(io.Discard, request.Body) // or the browser's leaving goes unnoticed
		<-request.Context().Done()
	case refused:
		http.Error(w, "<h1>Forbidden</h1>", http.StatusForbidden)
	case losesReply:
		r.daemon.ServeHTTP(httptest.NewRecorder(), request)
		panic(http.ErrAbortHandler)
	case garbled:
		r.daemon.ServeHTTP(httptest.NewRecorder(), request)
		http.Error(w, "<h1>Bad Gateway</h1>", http.StatusBadGateway)
	}
}

// set decides each later request's treatment. Nil lets all pass.
func (r *relay) set(decide func(*http.Request) treatment) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.decide = decide
}

// spoil gives that treatment to the requests whose method and path are these.
func (r *relay) spoil(line string, spoilt treatment) {
	r.set(func(request *http.Request) treatment {
		if request.Method+" "+request.URL.Path == line {
			return spoilt
		}
		return passes
	})
}

// count returns how many requests have come with that method and path.
func (r *relay) count(line string) (n int) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, request := range r.requests {
		if request == line {
			n++
		}
	}
	return n
}

// awaitOpen waits until that many requests of that treatment, with paths that end so, are under way.
func (r *relay) awaitOpen(t *testing.T, want int, of treatment, suffix string) {
	t.Helper()
	rig.Eventually(t, "open requests to …"+suffix, want, func() (n int) {
		r.mu.Lock()
		defer r.mu.Unlock()
		for request, treatment := range r.open {
			if treatment == of && strings.HasSuffix(request.URL.Path, suffix) {
				n++
			}
		}
		return n
	})
}

// awaitRefresh returns once the page has read the status, and begun to read it again.
func (r *relay) awaitRefresh(t *testing.T) {
	t.Helper()
	const status = "GET /api/computer"
	before := r.count(status)
	rig.Eventually(t, "the status is read twice more", true, func() bool { return r.count(status) >= before+2 })
}
