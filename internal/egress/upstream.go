package egress

import (
	"context"
	"crypto/tls"
	"errors"
	"io"
	"log/slog"
	"math"
	"net"
	"net/http"
	"net/http/httputil"
	"net/url"
	"os"
	"strings"
	"syscall"

	"golang.org/x/net/http/httpguts"

	"odin-computerd/internal/config"
)

const (
	// PlaceholderKey is for a program that insists on a key. It is never passed on.
	PlaceholderKey = "added-by-the-upstream"
	// SandboxHeader marks each request, so that a server that is a daemon like this one starts no sub-agent for it.
	SandboxHeader = "X-Odin-From-Sandbox"

	upstreamSuffix = ".upstream"
	maxSecretBytes = 16 << 10
)

// UpstreamURL is how a sandbox reaches the upstream with that label.
func UpstreamURL(label string) string { return "http://" + label + upstreamSuffix }

// Upstream is a configured one, as a session offers it.
type Upstream struct {
	config.Upstream
	// Name is what the audit trail and the log call it.
	Name string
}

// Upstreams are one session's.
type Upstreams interface {
	// Find returns the one that answers at LABEL.upstream.
	Find(label string) (Upstream, bool)
	Paused() bool
}

// upstreamLabel reports whether a host, with or without a port, is an upstream's.
func upstreamLabel(hostPort string) (label string, port uint16, is bool) {
	asked, ok := config.ParseDestination(hostPort)
	label, is = strings.CutSuffix(asked.Host, upstreamSuffix)
	return label, asked.Port, ok && is
}

// newUpstreamTransport dials any address, since the operator chose it.
func newUpstreamTransport() *http.Transport {
	return &http.Transport{
		DialContext:            (&net.Dialer{Timeout: dialTimeout}).DialContext,
		TLSHandshakeTimeout:    dialTimeout,
		ForceAttemptHTTP2:      true,
		DisableCompression:     true,
		MaxIdleConns:           16,
		IdleConnTimeout:        idleTimeout,
		MaxResponseHeaderBytes: 256 << 10,
	}
}

func (p *proxy) findUpstream(hostPort string) (Upstream, error) {
	label, port, _ := upstreamLabel(hostPort)
	if p.upstreams != nil && (port == 0 || port == 80) {
		if found, known := p.upstreams.Find(label); known {
			return found, nil
		}
	}
	return Upstream{}, p.auditor.deny("an upstream", UnknownUpstream)
}

func (p *proxy) admitToUpstream(r *http.Request, up Upstream) error {
	origin := r.Header.Get("Origin")
	switch {
	case p.upstreams.Paused():
		return p.auditor.deny(up.Name, SessionPaused)
	case strings.EqualFold(r.Method, http.MethodTrace), strings.EqualFold(r.Method, "TRACK"), r.Method == http.MethodConnect:
		return p.auditor.deny(up.Name, MethodNotAllowed)
	case climbs(r.URL.Path) || r.URL.Path != "" && r.URL.Path[0] != '/':
		return p.auditor.deny(up.Name, PathNotAllowed)
	case origin != "" && origin != "http://"+r.Host:
		return p.auditor.deny(up.Name, OriginNotAllowed)
	}
	p.auditor.record(eventAllowed, up.Name, math.MaxInt) // their names are few, and browsing must not crowd them out
	return nil
}

var dotEscapes = strings.NewReplacer("%2e", ".", "%2f", "/", "%5c", "/", "%3b", ";", "%25", "%", `\`, "/")

// climbs reports whether any server might take a segment for "..": some decode twice, take \ for /, or drop what follows a semicolon.
func climbs(path string) bool {
	const maxDecodings = 4
	path = strings.ToLower(path)
	for range maxDecodings {
		path = dotEscapes.Replace(path)
	}
	for segment := range strings.SplitSeq(path, "/") {
		name, _, _ := strings.Cut(segment, ";")
		name, _, _ = strings.Cut(name, "\x00")
		if strings.TrimSpace(name) == ".." {
			return true
		}
	}
	return dotEscapes.Replace(path) != path
}

func (p *proxy) serveUpstream(w http.ResponseWriter, r *http.Request, hostPort string) {
	up, err := p.findUpstream(hostPort)
	if err == nil {
		err = p.admitToUpstream(r, up)
	}
	if err != nil {
		refuse(w, err)
		return
	}
	secret, err := ReadSecret(up.Upstream)
	if err != nil {
		slog.Warn("an upstream's secret cannot be used", "upstream", up.Name, "error", err)
		http.Error(w, "This upstream's secret_file cannot be used. The daemon's log tells the operator why.", http.StatusBadGateway)
		return
	}
	base, _ := url.Parse(up.URL)                         // the configuration checked it
	_ = http.NewResponseController(w).EnableFullDuplex() // or a reply that begins early would cut the request's body
	label, _, _ := upstreamLabel(hostPort)
	forward := httputil.ReverseProxy{
		Rewrite: func(r *httputil.ProxyRequest) { rewrite(r, up, base, secret) },
		ModifyResponse: func(response *http.Response) error {
			relocate(response, base, UpstreamURL(label))
			maskResponse(response, secret)
			return nil
		},
		Transport:     p.toUpstreams,
		FlushInterval: -1,
		ErrorLog:      discardLog,
		ErrorHandler:  func(w http.ResponseWriter, _ *http.Request, err error) { failUpstream(w, err) },
	}
	forward.ServeHTTP(w, r)
}

func rewrite(r *httputil.ProxyRequest, up Upstream, base *url.URL, secret string) {
	r.SetURL(base)
	if path := r.In.URL.Path; base.Path != "" && (path == "" || path == "/") {
		r.Out.URL.Path, r.Out.URL.RawPath = base.Path, base.RawPath
	}
	r.Out.URL.RawQuery = r.In.URL.RawQuery
	header := r.Out.Header
	for name := range header {
		if strings.HasSuffix(header.Get(name), PlaceholderKey) {
			header.Del(name)
		}
	}
	// After an upgrade the sandbox could ask for any path, and a compressed reply could not be masked.
	for _, name := range []string{"Connection", "Upgrade"} {
		header.Del(name)
	}
	header.Set("Accept-Encoding", "identity")
	header.Set(SandboxHeader, "1")
	if up.Header != "" {
		header.Set(up.Header, up.Prefix+secret)
	}
}

// relocate keeps a redirect within the upstream usable. One that leads elsewhere is the client's to follow, with no secret.
func relocate(response *http.Response, base *url.URL, inside string) {
	target, err := response.Location()
	if err != nil {
		return
	}
	location := target.String()
	rest, within := strings.CutPrefix(location, strings.TrimSuffix(base.String(), "/"))
	if within && (rest == "" || rest[0] == '/' || rest[0] == '?') {
		location = inside + rest
	}
	response.Header.Set("Location", location)
}

// failUpstream quotes nothing, since an error may hold the URL or what the server sent.
func failUpstream(w http.ResponseWriter, err error) {
	var lookup *net.DNSError
	var certificate *tls.CertificateVerificationError
	cause := "gave no usable answer"
	switch {
	case errors.As(err, &lookup):
		cause = "has a name that was not found"
	case errors.As(err, &certificate):
		cause = "has a certificate that the daemon does not trust"
	}
	http.Error(w, "The upstream's server "+cause+".", http.StatusBadGateway)
}

// ReadSecret returns "" for an upstream that has none. No error quotes the file's content.
func ReadSecret(up config.Upstream) (string, error) {
	if up.SecretFile == "" {
		return "", nil
	}
	file, err := os.OpenFile(up.SecretFile, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a FIFO would wait
	if err != nil {
		return "", err
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, maxSecretBytes+1))
	if err != nil {
		return "", err
	}
	secret := strings.TrimSpace(strings.TrimPrefix(string(data), "\uFEFF"))
	if secret == "" || len(data) > maxSecretBytes || !httpguts.ValidHeaderFieldValue(secret) {
		return "", errors.New(up.SecretFile + " must hold the secret alone, as one line of at most 16 KiB")
	}
	return secret, nil
}

// tunnelToUpstream serves the requests inside a tunnel as it would any others, for clients that only tunnel.
func (p *proxy) tunnelToUpstream(w http.ResponseWriter, r *http.Request) {
	hostPort := r.URL.Host
	if _, err := p.findUpstream(hostPort); err != nil {
		refuse(w, err)
		return
	}
	client, buffered, err := http.NewResponseController(w).Hijack()
	if err != nil {
		return
	}
	defer client.Close()
	early := make([]byte, buffered.Reader.Buffered())
	_, _ = io.ReadFull(buffered, early) // from memory
	if _, err := io.WriteString(client, tunnelEstablished); err != nil {
		return
	}
	ctx, cancel := context.WithCancel(r.Context())
	defer cancel()
	inside := http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) { p.serveUpstream(w, r, hostPort) })
	_ = p.newServer(ctx, inside).Serve(newSoleListener(client, early)) // it ends with the connection
}
