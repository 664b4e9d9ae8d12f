// Package egress is a sandbox's one way out: an HTTP proxy that admits the listed
// hosts, checks each address that it dials, and adds the secrets of upstreams.
// Give Serve one session's connections.
package egress

import (
	"context"
	"errors"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"net/http/httputil"
	"net/netip"
	"syscall"
	"time"

	"golang.org/x/net/netutil"

	"odin-computerd/internal/config"
	"odin-computerd/internal/wire"
)

const (
	dialTimeout = 15 * time.Second
	idleTimeout = time.Minute

	tunnelEstablished = "HTTP/1.1 200 Connection established\r\n\r\n"
)

// discardLog takes net/http's lines, which would quote URLs.
var discardLog = log.New(io.Discard, "", 0)

// Audit records one decision. It must not be given paths or headers, which may hold secrets.
type Audit func(event, detail string)

type proxy struct {
	policy   policy
	auditor  *auditor
	resolver *net.Resolver
	toSites  *http.Transport

	upstreams   Upstreams
	toUpstreams *http.Transport
}

// Serve answers until the listener is closed or ctx ends, and then ends every connection.
func Serve(ctx context.Context, listener net.Listener, allow []string, upstreams Upstreams, audit Audit) {
	p := &proxy{policy: newPolicy(allow), upstreams: upstreams, auditor: &auditor{audit: audit}}
	p.serve(ctx, listener)
}

func (p *proxy) serve(ctx context.Context, listener net.Listener) {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	p.toSites = &http.Transport{
		DialContext:            p.dial,
		DisableCompression:     true,
		MaxIdleConns:           16,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: 256 << 10,
	}
	defer p.toSites.CloseIdleConnections()
	p.toUpstreams = newUpstreamTransport()
	defer p.toUpstreams.CloseIdleConnections()
	// Twice the worker's own limit, so that only a broken worker ever waits here.
	_ = p.newServer(ctx, p).Serve(netutil.LimitListener(listener, 2*wire.MaxConnections)) // it ends with the session
}

// newServer returns one that closes when ctx ends.
func (p *proxy) newServer(ctx context.Context, handler http.Handler) *http.Server {
	server := &http.Server{
		Handler:           handler,
		BaseContext:       func(net.Listener) context.Context { return ctx },
		ReadHeaderTimeout: idleTimeout,
		IdleTimeout:       idleTimeout,
		MaxHeaderBytes:    64 << 10,
		ErrorLog:          discardLog,
	}
	context.AfterFunc(ctx, func() { server.Close() })
	return server
}

func (p *proxy) ServeHTTP(w http.ResponseWriter, r *http.Request) {
	_, _, isUpstream := upstreamLabel(r.URL.Host)
	switch {
	case isUpstream && r.Method == http.MethodConnect:
		p.tunnelToUpstream(w, r)
	case isUpstream && r.URL.Scheme == "http":
		p.serveUpstream(w, r, r.URL.Host)
	case r.Method == http.MethodConnect:
		p.tunnel(w, r)
	case r.URL.Scheme == "http":
		p.serveSite(w, r)
	default:
		refuse(w, p.auditor.deny("a request", BadRequest))
	}
}

func (p *proxy) serveSite(w http.ResponseWriter, r *http.Request) {
	forward := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { r.Out.URL.RawQuery = r.In.URL.RawQuery },
		// Otherwise the reply's header closes the request's body, which cuts both if that is still being read.
		ModifyResponse: func(*http.Response) error { return http.NewResponseController(w).EnableFullDuplex() },
		Transport:      p.toSites,
		FlushInterval:  -1,
		ErrorLog:       discardLog,
		ErrorHandler:   func(w http.ResponseWriter, _ *http.Request, err error) { refuse(w, err) },
	}
	forward.ServeHTTP(w, r)
}

// dial carries everything but the upstreams' requests. A host that is not listed is not even looked up.
func (p *proxy) dial(ctx context.Context, _, hostPort string) (net.Conn, error) {
	asked, ok := config.ParseDestination(hostPort)
	switch {
	case !ok || asked.Subdomains || asked.Port == 0:
		return nil, p.auditor.deny("a request", BadRequest)
	case !p.policy.lists(asked):
		return nil, p.auditor.deny(asked.String(), HostNotAllowed)
	}
	// Even a look-up tells a name's owner something, so it is recorded first.
	if err := p.auditor.allow(asked.String()); err != nil {
		return nil, err
	}
	dialer := net.Dialer{Timeout: dialTimeout, Resolver: p.resolver, Control: func(_, address string, _ syscall.RawConn) error {
		if to, err := netip.ParseAddrPort(address); err != nil || !p.policy.admits(asked, to) {
			return p.auditor.deny(asked.String()+" at "+address, AddressNotAllowed)
		}
		return nil
	}}
	return dialer.DialContext(ctx, "tcp", asked.String())
}

func (p *proxy) tunnel(w http.ResponseWriter, r *http.Request) {
	upstream, err := p.dial(r.Context(), "tcp", r.URL.Host)
	if err != nil {
		refuse(w, err)
		return
	}
	defer upstream.Close()
	defer context.AfterFunc(r.Context(), func() { upstream.Close() })()
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	// A client need not wait for our answer before it sends.
	if _, err := io.CopyN(upstream, buffered, int64(buffered.Reader.Buffered())); err != nil {
		return
	}
	if _, err := io.WriteString(client, tunnelEstablished); err == nil {
		wire.Relay(client, upstream)
	}
}

func refuse(w http.ResponseWriter, err error) {
	var denial Denial
	var lookup *net.DNSError
	switch {
	case errors.As(err, &denial):
		w.Header().Set("X-Deny-Reason", string(denial))
		status := http.StatusForbidden
		if denial == SessionPaused { // so that a client tries again
			status = http.StatusServiceUnavailable
		}
		http.Error(w, fmt.Sprintf("Denied (%s). %s", denial, explanations[denial]), status)
	case errors.As(err, &lookup): // its text names the host's resolver
		http.Error(w, "The host is allowed, but its name was not found.", http.StatusBadGateway)
	default:
		http.Error(w, "The host is allowed, but gave no usable answer.", http.StatusBadGateway)
	}
}
