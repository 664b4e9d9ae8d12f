package rest

import (
	"cmp"
	"context"
	"encoding/json"
	"io"
	"net"
	"net/http"
	"net/url"
	"reflect"
	"strings"
	"time"

	"github.com/coder/websocket"

	"odin-computerd/internal/api/httpjson"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/workbench"
)

const (
	// browserHost is all that Chromium asks of a request's Host. The connection is made without it.
	browserHost     = "localhost"
	browserTimeout  = 15 * time.Second
	maxBrowserReply = 4 << 20
)

// devToolsTarget is an entry of Chromium's /json, or its /json/version.
type devToolsTarget map[string]any

type browserStatus struct {
	Active bool          `json:"active" doc:"The chat has a desktop on which Chromium runs"`
	Pages  []browserPage `json:"pages"`
}

type browserPage struct {
	ID    string `json:"id"`
	Type  string `json:"type"`
	Title string `json:"title"`
	URL   string `json:"url"`
}

// devToolsHandlers pass on no header in either direction, and no body as it came, since a sandbox's program may be what answers.
type devToolsHandlers struct{ Options }

func (h devToolsHandlers) routes() []route {
	const base = "/browser/{chat}"
	routes := []route{
		{path: base + "/status", summary: "Whether Chromium runs", reply: reflect.TypeFor[browserStatus](), handle: handler(h.status)},
		{path: base + "/json", summary: "The DevTools targets of the desktop's Chromium", handle: h.with(h.list)},
		{path: base + "/json/list", summary: "The same as /json", handle: h.with(h.list)},
		{path: base + "/json/version", summary: "Chromium's version, and the address of its DevTools", handle: h.with(h.version)},
		{path: base + "/json/version/", id: "browser_version_slash", summary: "The same, as Playwright asks for it",
			handle: h.with(h.version)},
		{path: base + "/devtools/{name}", summary: "The DevTools protocol, over a WebSocket", nestedName: true, handle: h.with(h.socket)},
	}
	for i := range routes {
		routes[i].method = "GET"
		routes[i].description = "Needs the workspace scope. Any pause of the session closes it."
	}
	return routes
}

func (h devToolsHandlers) open(r *http.Request, onlyAsks bool) (*workbench.DevTools, error) {
	return h.Daemon.Workbench.OpenDevTools(r.Context(), callerInPath(r), onlyAsks)
}

func (h devToolsHandlers) with(handle func(http.ResponseWriter, *http.Request, *workbench.DevTools) error) http.HandlerFunc {
	return handler(func(w http.ResponseWriter, r *http.Request) error {
		tools, err := h.open(r, false)
		if err != nil {
			return err
		}
		defer tools.Close()
		return handle(w, r, tools)
	})
}

func clientOf(tools *workbench.DevTools) *http.Client {
	dial := func(context.Context, string, string) (net.Conn, error) { return tools.Dial() }
	return &http.Client{
		Transport:     &http.Transport{DialContext: dial, DisableKeepAlives: true, MaxResponseHeaderBytes: 64 << 10},
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// explainBrowser prefers the session's reason, and then the worker's.
func explainBrowser(tools *workbench.DevTools, err error) error {
	if err = wire.LostIfBroken(cmp.Or(context.Cause(tools.Context), err)); !fault.Is(err, fault.Internal) {
		return fault.From(err)
	}
	return fault.New(fault.AppUnresponsive, "the desktop's browser gave no usable answer").WithRemedy("Look at the desktop, and try again.")
}

func askBrowser(tools *workbench.DevTools, path string, into any) error {
	ctx, cancel := context.WithTimeout(tools.Context, browserTimeout)
	defer cancel()
	request, err := http.NewRequestWithContext(ctx, "GET", "http://"+browserHost+path, nil)
	if err != nil {
		return err
	}
	response, err := clientOf(tools).Do(request)
	if err == nil {
		defer response.Body.Close()
		err = json.NewDecoder(io.LimitReader(response.Body, maxBrowserReply)).Decode(into)
	}
	if err != nil || tools.Context.Err() != nil {
		return explainBrowser(tools, err)
	}
	return nil
}

func (h devToolsHandlers) status(w http.ResponseWriter, r *http.Request) error {
	var targets []browserPage
	tools, err := h.open(r, true)
	if err == nil {
		defer tools.Close()
		err = askBrowser(tools, "/json/list", &targets)
	}
	if err != nil && !fault.Is(err, fault.NotFound) {
		return err
	}
	status := browserStatus{Active: err == nil, Pages: []browserPage{}}
	for _, target := range targets {
		if target.Type == "page" {
			status.Pages = append(status.Pages, target)
		}
	}
	httpjson.Respond(w, status)
	return nil
}

func (h devToolsHandlers) list(w http.ResponseWriter, r *http.Request, tools *workbench.DevTools) error {
	targets := []devToolsTarget{}
	if err := askBrowser(tools, "/json/list", &targets); err != nil {
		return err
	}
	for _, target := range targets {
		h.readdress(r, target)
	}
	httpjson.Respond(w, targets)
	return nil
}

func (h devToolsHandlers) version(w http.ResponseWriter, r *http.Request, tools *workbench.DevTools) error {
	var version devToolsTarget
	if err := askBrowser(tools, "/json/version", &version); err != nil {
		return err
	}
	h.readdress(r, version)
	httpjson.Respond(w, version)
	return nil
}

// readdress points a target at this door, as the caller reaches it. A client sends its token to that address.
func (h devToolsHandlers) readdress(r *http.Request, target devToolsTarget) {
	const key = "webSocketDebuggerUrl"
	address, _ := target[key].(string)
	// Some clients ignore a key's case.
	for name := range target {
		if strings.EqualFold(name, key) || strings.HasPrefix(name, "devtoolsFrontendUrl") {
			delete(target, name)
		}
	}
	_, name, found := strings.Cut(address, "/devtools/")
	if !found || !isTargetName(name) {
		return
	}
	base := "ws://" + r.Host
	if public, _ := url.Parse(h.BaseURL); public != nil && strings.EqualFold(public.Host, r.Host) {
		base = "ws" + strings.TrimPrefix(h.BaseURL, "http")
	} else if r.TLS != nil {
		base = "wss://" + r.Host
	}
	target[key] = base + "/browser/" + url.PathEscape(pathParameter(r, "chat")) + "/devtools/" + name
}

func isTargetName(name string) bool {
	kind, id, _ := strings.Cut(name, "/")
	return (kind == "page" || kind == "browser") && strings.Trim(id, "0123456789abcdefABCDEF-") == ""
}

func (h devToolsHandlers) socket(w http.ResponseWriter, r *http.Request, tools *workbench.DevTools) error {
	name := pathParameter(r, "*")
	noTarget := fault.New(fault.NotFound, "the browser has no such target").WithRemedy("Take its address from /json or /json/version.")
	if !isTargetName(name) {
		return noTarget
	}
	if err := requireUpgrade(r); err != nil {
		return err
	}
	dialing, cancel := context.WithTimeout(tools.Context, browserTimeout)
	defer cancel()
	options := &websocket.DialOptions{HTTPClient: clientOf(tools)}
	browser, response, err := websocket.Dial(dialing, "ws://"+browserHost+"/devtools/"+name, options)
	if err != nil && response != nil {
		return noTarget
	}
	if err != nil {
		return explainBrowser(tools, err)
	}
	defer func() { _ = browser.CloseNow() }()
	const unlimited = -1 // no message is held whole
	browser.SetReadLimit(unlimited)
	client := acceptSocket(w, r, unlimited)
	if client == nil {
		return nil
	}
	tools.Record()
	checkRights := func() error {
		caller, err := h.Auth.Identify(r)
		if err == nil {
			caller.Chat = pathParameter(r, "chat")
			_, err = h.Daemon.Workbench.Admit(caller, config.ScopeWorkspace)
		}
		return err
	}
	serveSocket(tools.Context, client, checkRights,
		func(ctx context.Context) error { return copyMessages(ctx, browser, client) },
		func(ctx context.Context) error { return copyMessages(ctx, client, browser) })
	return nil
}

// copyMessages ends without an error, since neither side's leaving is one.
func copyMessages(ctx context.Context, to, from *websocket.Conn) error {
	for {
		kind, message, err := from.Reader(ctx)
		if err != nil {
			return nil
		}
		writer, err := to.Writer(ctx, kind)
		if err != nil {
			return nil
		}
		if _, err := io.Copy(writer, message); err != nil || writer.Close() != nil {
			return nil
		}
	}
}
