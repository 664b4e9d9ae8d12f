package files_test

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/base64"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"odin-computerd/test/rig"
)

func queryOf(link string) string { return link[strings.Index(link, "?"):] }

// keyUntil spells a link's format 1 a second time, with the store's secret, to get one that has expired.
func keyUntil(d *rig.Daemon, owner, chat string, expires time.Time) string {
	secret, err := os.ReadFile(filepath.Join(d.Store, "receipt.key"))
	rig.Must(d.T, err)
	mac := hmac.New(sha256.New, []byte(strings.TrimSpace(string(secret))))
	for _, part := range []string{"chat link", owner, chat, "df", fmt.Sprint(expires.Unix())} {
		fmt.Fprintf(mac, "%d:%s", len(part), part)
	}
	return fmt.Sprintf("?key=1.%s.df.%d.%x", base64.RawURLEncoding.EncodeToString([]byte(owner)), expires.Unix(), mac.Sum(nil)[:16])
}

func readingRoutes(chat string) []string {
	return []string{
		"/files/" + chat + "/f", "/files/" + chat + "/archive", "/api/outputs/" + chat,
		"/api/uploads/" + chat + "/list", "/preview/" + chat, "/preview/" + chat + "/state",
	}
}

func TestALinkShowsOneChatForItsTime(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	ann := withToken(d, "ann", "session,observe,workspace")
	bash(ann, "echo hers >/workspace/exports/f")
	bash(ann.With("X-Chat-Id", "b"), "echo other >/workspace/exports/f")
	outputs := list(ann, "/api/outputs/a")
	key := queryOf(outputs.PreviewURL)
	rig.Equal(t, "by its link", string(fetch(ann, outputs.Files[0].URL).Raw), "hers\n")
	rig.Equal(t, "with a slash at the end", list(ann, "/api/outputs/a/").names(), []string{"f"})
	rig.Equal(t, "another owner's chat of that name", list(d.Client, "/api/outputs/a").names(), nil)
	rig.Failed(t, d.Call("GET", "/files/a/f", nil), "not_found")

	soon := keyUntil(d, "ann", "a", time.Now().Add(time.Hour))
	for i, route := range readingRoutes("a") {
		rig.Equal(t, route, fetch(ann, route+key).HTTP, 200)
		rig.Equal(t, route, fetch(ann, route+soon).HTTP, 200)
		rig.Failed(t, fetch(ann, route), "unauthorized")
		rig.Failed(t, fetch(ann, readingRoutes("b")[i]+key), "unauthorized")
		rig.Contains(t, fetch(ann, route+keyUntil(d, "ann", "a", time.Now().Add(-time.Second))).Error.Message, "expired")
	}
	rig.Failed(t, fetch(ann, "/files/a/f"+key[:len(key)-1]), "unauthorized")
	rig.Equal(t, "the link that a link is given", queryOf(list(ann.With("Authorization", ""), "/api/outputs/a"+soon).PreviewURL), soon)

	anyone := ann.With("Authorization", "")
	for _, route := range []string{
		"POST /api/uploads/a/f", "DELETE /api/uploads/a/f", "POST /api/tools/bash_tool",
		"POST /mcp", "GET /api/computer", "GET /system-prompt", "GET /mcp-info",
	} {
		method, path, _ := strings.Cut(route, " ")
		rig.Failed(t, anyone.Call(method, path+key, nil), "unauthorized")
	}
	rig.Failed(t, fetch(ann, "/preview/a/live"+queryOf(outputs.Files[0].URL)), "forbidden")
	if log := d.Log(); strings.Contains(log, key[len(key)-32:]) {
		t.Fatal("the log holds a key")
	}
	d.CLI("token", "revoke", "ann")
	rig.Contains(t, fetch(ann, outputs.Files[0].URL).Error.Message, "revoked")
}

func TestScopes(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	viewer, admin := withToken(d, "viewer", "session,observe,act"), withToken(d, "boss", "admin")
	link := decode[listing](t, viewer.Session("start")).PreviewURL
	rig.Equal(t, "the page", fetch(viewer, link).HTTP, 200)
	for _, route := range readingRoutes("a")[:4] {
		rig.Failed(t, viewer.Call("GET", route, nil), "forbidden")
		rig.Failed(t, admin.Call("GET", route, nil), "forbidden")
		rig.Failed(t, fetch(viewer, route+queryOf(link)), "forbidden")
	}
	rig.Failed(t, upload(viewer, "a", "f", "x"), "forbidden")
	rig.Failed(t, viewer.Call("GET", "/api/computer/workspaces", nil), "forbidden")
	rig.Failed(t, viewer.Admin("workspaces/delete", obj{"workspace": "a"}), "forbidden")
	rig.Failed(t, withToken(d, "blind", "workspace").Call("GET", "/preview/a/live", nil), "forbidden")
	d.Admin("enabled", obj{"enabled": false})
	rig.Failed(t, upload(d.Client, "a", "f", "x"), "computer_disabled")
}

func TestOutputsOutlastADisposableSessionAndThenExpire(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, nil)
	upload(d.Client, "a", "in", "x")
	upload(d.Client, "recent", "in", "x")
	bash(d.Client, "cd /workspace; echo gone >note; echo first >exports/f; echo first >exports/g")
	outputs := list(d.Client, "/api/outputs/a")
	d.Session("stop")
	rig.Equal(t, "after the end", string(fetch(d.Client, outputs.Files[0].URL).Raw), "first\n")
	rig.Equal(t, "the next session's files",
		bash(d.Client, "find /workspace /mnt/user-data -type f; echo second >/workspace/exports/g"), "/mnt/user-data/uploads/in")
	d.Kill()
	d.Launch()
	rig.Equal(t, "after a crash", unzip(t, fetch(d.Client, outputs.ArchiveURL).Raw), map[string]string{"f": "first\n", "g": "second\n"})

	age(d, "a", 8*24*time.Hour)
	age(d, "recent", 6*24*time.Hour)
	d.Shutdown()
	d.Launch()
	rig.Failed(t, fetch(d.Client, outputs.Files[0].URL), "not_found")
	rig.Equal(t, "what is kept", chatsOf(d), []string{"recent"})
	rig.Eventually(t, "folders still to be removed", 0, func() int { return inTransit(d) })
}

// awaitMessage returns the next text message of that type.
func awaitMessage(t *testing.T, socket *websocket.Conn, kind string) *rig.Reply {
	t.Helper()
	for {
		format, data, err := socket.Read(t.Context())
		rig.Must(t, err)
		if format == websocket.MessageText && strings.Contains(string(data), `"type":"`+kind+`"`) {
			message, err := rig.ParseReply(data)
			rig.Must(t, err)
			return message
		}
	}
}

func dial(t *testing.T, c rig.Client, path string) *websocket.Conn {
	t.Helper()
	socket, _, err := websocket.Dial(t.Context(), c.URL+path, &websocket.DialOptions{HTTPHeader: c.Header})
	rig.Must(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1)
	return socket
}

func TestThePreviewsSocketOnlyShows(t *testing.T) {
	t.Parallel()
	d, seen := rig.Isolated(t, nil)
	anyone, live := d.With("Authorization", ""), "/preview/a/live"+queryOf(decode[listing](t, d.Session("status")).PreviewURL)
	guest := dial(t, anyone, live)
	for _, message := range []obj{{"type": "take_over"}, {"type": "input", "steps": []obj{rig.Type("x")}}} {
		rig.Must(t, wsjson.Write(t.Context(), guest, message))
		refusal := awaitMessage(t, guest, "error")
		rig.Equal(t, "the refusal", refusal.Code(), "forbidden")
	}
	rig.Equal(t, "the session", d.Session("status").State, "active")
	rig.Equal(t, "what was typed", d.Received().Text("notes"), "")

	for range 3 {
		dial(t, anyone, live)
	}
	rig.Failed(t, fetch(anyone, live), "session_limit")
	operator := dial(t, d.Client, "/api/computer/sessions/"+seen.SessionID+"/live")
	rig.Must(t, wsjson.Write(t.Context(), operator, obj{"type": "take_over"}))
	awaitMessage(t, operator, "control")
	ending := awaitMessage(t, guest, "error")
	rig.Equal(t, "why it ends", ending.Code(), "session_paused")
	if _, _, err := guest.Read(t.Context()); err == nil {
		t.Fatal("the preview went on during a take-over")
	}
	rig.Failed(t, fetch(anyone, live), "session_paused")
}
