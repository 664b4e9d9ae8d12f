package api

import (
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
)

// checkOrigin turns away what a web page could send: a name that an attacker
// has pointed at this address, or a request made from another site.
func (s *Server) checkOrigin(next http.Handler) http.Handler {
	web := s.config.Running().Web
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		w.Header().Set("X-Content-Type-Options", "nosniff")
		w.Header().Set("Cache-Control", "no-store")
		origin := r.Header.Get("Origin")
		switch {
		case !knownHost(web, r.Host):
			fail(w, r, fault.New(fault.Forbidden, "this daemon does not answer to the host %.100q", r.Host).
				WithRemedy("Use its own address, or add that name to web.allowed_hosts."))
		case origin != "" && !sameOrigin(web, origin, r):
			fail(w, r, fault.New(fault.Forbidden, "a page from %.100q may not call this daemon", origin).
				WithRemedy("Call it from a server rather than a browser, or set web.public_url to that origin."))
		default:
			next.ServeHTTP(w, r)
		}
	})
}

func knownHost(web config.Web, header string) bool {
	host := strings.TrimSuffix(strings.ToLower((&url.URL{Host: header}).Hostname()), ".")
	listening, _, _ := net.SplitHostPort(web.Listen)
	public, _ := url.Parse(web.PublicURL) // both were validated on loading
	// An address cannot be rebound, and which ones lead here is not ours to know.
	if address, err := netip.ParseAddr(host); err == nil && (address.IsLoopback() || BeyondLoopback(web)) {
		return true
	}
	return host != "" && (host == "localhost" || strings.EqualFold(host, listening) || strings.EqualFold(host, public.Hostname()) ||
		slices.Contains(web.AllowedHosts, host))
}

func sameOrigin(web config.Web, origin string, r *http.Request) bool {
	public, _ := url.Parse(web.PublicURL)
	scheme := "http://"
	if r.TLS != nil {
		scheme = "https://"
	}
	return strings.EqualFold(origin, scheme+r.Host) || public.Host != "" && strings.EqualFold(origin, public.Scheme+"://"+public.Host)
}

// BeyondLoopback reports whether other machines can reach the listener.
func BeyondLoopback(web config.Web) bool {
	host, _, _ := net.SplitHostPort(web.Listen)
	address, err := netip.ParseAddr(host)
	return !strings.EqualFold(host, "localhost") && (err != nil || !address.IsLoopback())
}

// BaseURL returns the start of the links that are given out.
func BaseURL(web config.Web) string {
	if web.PublicURL != "" {
		return web.PublicURL
	}
	host, port, _ := net.SplitHostPort(web.Listen)
	if address, err := netip.ParseAddr(host); host == "" || err == nil && address.IsUnspecified() {
		host = "localhost"
	}
	if web.TLSCert != "" {
		return "https://" + net.JoinHostPort(host, port)
	}
	return "http://" + net.JoinHostPort(host, port)
}
