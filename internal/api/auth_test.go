package api_test

import (
	"context"
	"net"
	"net/http"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/internal/daemon/daemontest"
)

func TestScopesOwnersAndRevocation(t *testing.T) {
	c := serve(t, nil, nil)
	agent := c.as("agent", "session", "observe", "act")
	seen := agent.start()
	for _, command := range []string{"enabled", "pause", "stop", "resume", "renew", "approve", "deny", "recover", "reconcile"} {
		refused(t, agent.admin(command, keys{"session_id": seen.SessionID}), 403, "forbidden")
	}
	for _, command := range []string{"try", "panel-link", "workspaces/delete"} {
		refused(t, agent.admin(command, "not JSON"), 403, "forbidden")
	}
	own := "/sessions/" + seen.SessionID
	for _, path := range []string{
		"", "/config", "/tokens", "/doctor", "/events", "/workspaces", "/evidence/" + seen.ObservationID, own + "/actions", own + "/live",
		"/sessions", own, own + "/timeline", own + "/replay",
	} {
		refused(t, agent.get("/api/computer"+path), 403, "forbidden")
		refused(t, agent.get("/api/computer"+path+"?limit=many&no_such_key=1"), 403, "forbidden")
	}
	refused(t, agent.with("If-Match", "*").call("PUT", "/api/computer/config", keys{}), 403, "forbidden")

	admin := c.as("admin", "admin")
	refused(t, admin.session("start"), 403, "forbidden")
	refused(t, admin.tool("computer_act", typing(seen, "a")), 403, "forbidden")
	equal(t, "the admin's sessions", len(admin.get("/api/computer").Sessions), 1)
	refused(t, c.tool("computer_session", keys{"operation": "status", "session_id": seen.SessionID}), 404, "not_found")
	refused(t, c.with("X-Odin-Rights", "tools").admin("pause", nil), 403, "forbidden")

	blind := c.as("blind", "session", "act")
	started := blind.session("start")
	equal(t, "state", started.State, "active")
	equal(t, "the observation without the observe scope", started.Observation, nil)
	refused(t, blind.tool("computer_observe", nil), 403, "forbidden")

	c.revoke("agent")
	refused(t, agent.session("status"), 401, "unauthorized")
	equal(t, "audited", c.rig.Events("token.revoked"), []string{"agent [session observe act]"})
}

func TestUnattendedCallsNeedTheirScope(t *testing.T) {
	c := serve(t, keys{"require_chat_id": true}, nil)
	batch := c.as("batch", "session", "unattended")
	for _, origin := range []string{"agent", "loop", "Schedule"} {
		refused(t, c.with("X-Odin-Origin", origin).session("start"), 403, "foreground_only")
		equal(t, "state", batch.with("X-Odin-Origin", origin).session("start").State, "active")
	}
	refused(t, c.with("X-Odin-Origin", "cron").session("start"), 400, "invalid_argument")
	refused(t, c.with("X-Chat-Id", "").session("start"), 400, "invalid_argument")
	refused(t, c.with("X-Chat-Id", strings.Repeat("c", 300)).session("start"), 400, "invalid_argument")
	equal(t, "state", c.with("X-Chat-Id", "").with("X-OpenWebUI-Chat-Id", "b").session("start").State, "active")
}

func TestHostAndOriginAreChecked(t *testing.T) {
	c := serve(t, keys{"public_url": "https://desk.example/odin", "allowed_hosts": []string{"inner.example"}}, nil)
	for _, test := range []struct {
		header  string
		values  []string
		allowed bool
	}{
		{"Host", []string{"localhost:1", "[::1]:1", "DESK.example", "inner.example:80"}, true},
		{"Host", []string{"evil.example", "localhost.evil.example", "192.0.2.1"}, false},
		{"Origin", []string{c.url, "https://desk.example"}, true},
		{"Origin", []string{"http://desk.example", "http://127.0.0.1:1", "null", "https://evil.example"}, false},
	} {
		for _, value := range test.values {
			for _, path := range []string{"/api/tools/computer_observe", "/mcp", "/api/computer/stop"} {
				r := c.with(test.header, value).call("POST", path, nil)
				forbidden := r.Error != nil && r.Error.Code == "forbidden"
				equal(t, path+" allows "+value, !forbidden, test.allowed)
				equal(t, "Cache-Control", r.Header.Get("Cache-Control"), "no-store")
			}
		}
	}
}

func TestTheSocketNeedsNoTokenButJudgesOneThatIsGiven(t *testing.T) {
	c := serve(t, nil, nil)
	path := filepath.Join(t.TempDir(), "s")
	listener, err := net.Listen("unix", path)
	must(t, err)
	defer listener.Close()
	go func() { _ = c.server.Serve(listener) }()
	transport := &http.Transport{
		DisableKeepAlives: true,
		DialContext:       func(context.Context, string, string) (net.Conn, error) { return net.Dial("unix", path) },
	}
	for header, status := range map[string]int{"": 200, "Bearer wrong": 401} {
		request, err := http.NewRequest("GET", "http://localhost/api/computer", nil)
		must(t, err)
		request.Header.Set("Authorization", header)
		response, err := transport.RoundTrip(request)
		must(t, err)
		response.Body.Close()
		equal(t, "status with "+header, response.StatusCode, status)
	}
}

// browser has no token, and sends the panel's own Origin.
func (c client) browser() client { return c.anonymous().with("Origin", c.url) }

func (c client) signIn(token string) reply {
	return c.browser().call("POST", "/api/panel/sign-in", keys{"token": token})
}

func (c client) withCookieOf(r reply) client {
	c.t.Helper()
	cookie, err := http.ParseSetCookie(r.Header.Get("Set-Cookie"))
	must(c.t, err)
	equal(c.t, "HttpOnly", cookie.HttpOnly, true)
	equal(c.t, "SameSite", cookie.SameSite, http.SameSiteStrictMode)
	return c.browser().with("Cookie", cookie.Name+"="+cookie.Value)
}

func TestACookieIsForThePanelAlone(t *testing.T) {
	c := serve(t, nil, nil)
	panel := c.withCookieOf(c.signIn(daemontest.Token))
	equal(t, "a read without Origin", panel.with("Origin", "").get("/api/computer").HTTP, 200)
	equal(t, "pause", panel.admin("pause", nil).HTTP, 200)
	refused(t, panel.session("start"), 403, "forbidden")
	for _, foreign := range []client{
		panel.with("Origin", ""),
		panel.with("Origin", "http://127.0.0.1:1"),
		panel.with("Sec-Fetch-Site", "same-site"),
	} {
		refused(t, foreign.admin("enabled", keys{"enabled": false}), 403, "forbidden")
	}
	equal(t, "enabled", panel.get("/api/computer").Enabled, true)
	panel.call("POST", "/api/panel/sign-out", nil)
	refused(t, panel.get("/api/computer"), 401, "unauthorized")
}

func TestACookieEndsWithItsToken(t *testing.T) {
	c := serve(t, nil, nil)
	refused(t, c.signIn(c.newToken("agent", "session")), 403, "forbidden")
	byToken := c.withCookieOf(c.signIn(c.newToken("night-shift", "admin")))
	byLink := c.withCookieOf(c.browser().get(byToken.admin("panel-link", nil).URL))
	equal(t, "audited", c.rig.Events("operator.sign_in"), []string{"by token", "by link"})
	c.revoke("night-shift")
	refused(t, byToken.get("/api/computer"), 401, "unauthorized")
	refused(t, byLink.get("/api/computer"), 401, "unauthorized")
}

func TestGuessingIsLimitedAndALinkWorksOnce(t *testing.T) {
	c := serve(t, nil, nil)
	for range 4 {
		refused(t, c.signIn("guess"), 401, "unauthorized")
	}
	refused(t, c.signIn(strings.Repeat("x", 9<<10)), 400, "invalid_argument")
	limited := c.signIn(daemontest.Token)
	refused(t, limited, 429, "rate_limited")
	equal(t, "Retry-After", limited.Header.Get("Retry-After"), "60")

	link := c.admin("panel-link", nil).URL
	equal(t, "status", c.withCookieOf(c.browser().get(link)).get("/api/computer").HTTP, 200)
	again := c.browser().get(link).Header
	equal(t, "the second visit's cookie", again.Get("Set-Cookie"), "")
	equal(t, "its destination", again.Get("Location"), "../../#link-expired")
}
