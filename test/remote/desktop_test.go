//go:build lab

package remote_test

import (
	"cmp"
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"odin-computerd/test/rig"
)

func TestAnyDesktopGetsExactInputOnce(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	seen := d.Start("receiver")
	var clicks [][3]int
	for turn := range 6 {
		seen = d.Do(seen, seen.At(100+turn, 50, obj{"op": "click"}))
		clicks = append(clicks, [3]int{1, 100 + turn, 50})
		rig.Equal(t, "the pad in the click's picture", seen.PadColour(t), []string{"blue", "red"}[turn%2])
	}
	const text = "Plain <&> àÉ ß € привет 测试 💩"
	d.Do(seen, rig.Type(text))
	rig.Equal(t, "the repeat is a replay", d.Act(seen, rig.Type(text)).Replayed, true)
	stale := d.Act(seen, rig.Type("stale"))
	rig.Refused(t, stale, "stale_observation")
	rig.Refused(t, d.Act(stale.Observation, obj{"op": "click", "x": 5000, "y": 1}), "out_of_bounds")
	cropped := d.ActWith(d.Observe(), obj{"look": obj{"crop": obj{"x": 0, "y": 0, "width": 50, "height": 40}}}, rig.Wait(1))
	rig.Equal(t, "the crop's width", cropped.Observation.Picture(t).Bounds().Dx(), 50)

	received := d.Received()
	rig.Equal(t, "received", []any{received.Clicks(), received.Text("notes"), received.Held()}, []any{clicks, text, 0})
	stopped := d.Session("stop")
	rig.Equal(t, "the end", []any{stopped.State, stopped.Cleanup.Complete}, []any{"closed", true})
}

func TestAnySessionSaysWhereItRunsAndWhatIsInstalled(t *testing.T) {
	t.Parallel()
	keys := labComputer(t)
	d := serve(t, obj{"apps": obj{"absent": obj{"command": []string{"no-such-program"}}}})
	rig.Failed(t, d.Session("start", obj{"app": "absent"}), "app_unavailable")
	rig.Equal(t, "the failed start", d.Session("status").State == "quarantined", false)

	started := d.Session("start", obj{"app": "mousepad"})
	rig.Contains(t, started.Observation.Focused().Title, "Mousepad")
	apps := started.Capabilities.Apps
	rig.Equal(t, "offered", []bool{slices.Contains(apps, "mousepad"), slices.Contains(apps, "absent")}, []bool{true, false})
	rig.Equal(t, "the provider", field(t, started, "provider"), cmp.Or(keys["provider"], any("local")))
	if keys["image"] != nil {
		rig.Contains(t, fmt.Sprint(field(t, started, "image")), "sha256:")
		rig.Equal(t, "the image's programs", d.Bash("ls /usr/local/bin"), "guardian\nodin-computerd")
	}
	rig.Equal(t, "who it is", d.Bash("id -u; pwd; test -e "+d.Config+" || echo hidden"), "1000\n/workspace\nhidden")
}

// fetch prints a page through the proxy, or the status with which that refuses.
func fetch(url string) string {
	return `python3 -c 'import sys, urllib.request as u
try: print(u.urlopen(sys.argv[1]).read().decode())
except u.HTTPError as refusal: print(refusal.code)' ` + url
}

func helloServer(t *testing.T) (address string) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) { fmt.Fprint(w, "hello") }))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestAnyDesktopReachesOnlyTheListedHosts(t *testing.T) {
	t.Parallel()
	allowed, other := helloServer(t), helloServer(t)
	d := serve(t, obj{"network_allow": []string{allowed}})
	rig.Equal(t, "the listed host", d.Bash(fetch("http://"+allowed)), "hello")
	rig.Equal(t, "another", d.Bash(fetch("http://"+other)), "403")
	direct := "(: >/dev/tcp/" + strings.Replace(allowed, ":", "/", 1) + ") 2>/dev/null || echo closed"
	rig.Equal(t, "without the proxy", d.Bash(direct), "closed")
}

// awaitMessage reads a live view up to a message of that type, or up to a picture for "".
func awaitMessage(t *testing.T, socket *websocket.Conn, wanted string) {
	t.Helper()
	for {
		kind, data, err := socket.Read(t.Context())
		rig.Must(t, err)
		var message struct{ Type string }
		if (kind == websocket.MessageBinary || json.Unmarshal(data, &message) == nil) && message.Type == wanted {
			return
		}
	}
}

func TestAnyDesktopCanBeWatchedAndTakenOver(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	seen := d.Start("receiver")
	d.Bash("sleep 1000 & echo $! >pid")
	options := &websocket.DialOptions{HTTPHeader: d.Header}
	socket, _, err := websocket.Dial(t.Context(), d.URL+"/api/computer/sessions/"+seen.SessionID+"/live", options)
	rig.Must(t, err)
	defer func() { _ = socket.CloseNow() }()
	socket.SetReadLimit(-1)
	awaitMessage(t, socket, "")

	rig.Must(t, wsjson.Write(t.Context(), socket, obj{"type": "take_over"}))
	awaitMessage(t, socket, "control")
	rig.Refused(t, d.Act(seen, rig.Type("agent")), "session_paused")
	rig.Must(t, wsjson.Write(t.Context(), socket, obj{"type": "input", "steps": []obj{rig.Type("person")}}))
	rig.Must(t, wsjson.Write(t.Context(), socket, obj{"type": "hand_back"}))
	d.AwaitState("active")
	rig.Eventually(t, "the text", "person", func() string { return d.Received().Text("notes") })
	rig.Contains(t, d.Bash("grep State /proc/$(<pid)/status"), "sleeping")
}

func controlQuery(d *rig.Daemon) string {
	_, query, _ := strings.Cut(d.Call("POST", "/api/control-link/a", nil).URL, "?")
	return query
}

// personsView opens a control link's live view. Its result sends a message, and waits for an answer of that type.
func personsView(t *testing.T, d *rig.Daemon, query string) (tell func(message obj, answer string)) {
	t.Helper()
	socket, _, err := websocket.Dial(t.Context(), d.URL+"/preview/a/live?"+query, nil)
	rig.Must(t, err)
	t.Cleanup(func() { _ = socket.CloseNow() })
	socket.SetReadLimit(-1)
	return func(message obj, answer string) {
		t.Helper()
		rig.Must(t, wsjson.Write(t.Context(), socket, message))
		awaitMessage(t, socket, answer)
	}
}

func TestAnyDesktopIsHandedOverToTheChatsPerson(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	d.Do(d.Start("receiver"), rig.Type("kept"), rig.Key("ctrl+a"), rig.Key("ctrl+x"))
	key := controlQuery(d)
	rig.Equal(t, "the state", d.Session("hand_over", obj{"task": "Sign in"}).State, "paused")
	visitor := d.With("Authorization", "")
	rig.Equal(t, "the upload's error", visitor.Call("POST", "/preview/a/uploads/given?"+key, []byte("file")).Code(), "")
	tell := personsView(t, d, key)
	tell(obj{"type": "take_over"}, "control")
	pasted := strings.Repeat("a line with é and \a\n", 5000)
	tell(obj{"type": "paste", "text": pasted}, "pasted")
	rig.Failed(t, d.Tool("computer_observe", obj{"clipboard": true}), "session_paused")
	tell(obj{"type": "hand_back", "note": "Done"}, "handed_back")

	answered := d.Session("status", obj{"wait_s": 30, "look": obj{"clipboard": true}})
	rig.Contains(t, answered.String(), `"state":"active"`, `"note":"Done"`)
	rig.Equal(t, "the clipboard", answered.Observation.Clipboard, "kept")
	rig.Equal(t, "the paste is whole", d.Received().Text("notes") == pasted, true)
	rig.Equal(t, "the upload", d.Bash("cat /mnt/user-data/uploads/given"), "file")
}

func TestAnyPauseOvertakesAnAct(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	seen := d.Start("receiver")
	replied := d.Begin(seen, nil, seen.At(50, 50, obj{"op": "move"}), obj{"op": "press", "button": "left"}, rig.Wait(20_000),
		rig.Type("late"))
	rig.Eventually(t, "held", 1, func() int { return d.Received().Held() })
	d.Admin("pause", nil)
	reply := <-replied
	rig.Equal(t, "the receipt", []any{reply.Status, reply.Code(), reply.Input}, []any{"interrupted", "session_paused", "released"})
	d.Admin("resume", obj{"session_id": seen.SessionID})
	rig.Eventually(t, "held", 0, func() int { return d.Received().Held() })
	rig.Equal(t, "the text", d.Received().Text("notes"), "")
}

func TestAnyWarmDesktopGetsItsChatsFilesAndSecrets(t *testing.T) {
	t.Parallel()
	dotenv := filepath.Join(t.TempDir(), ".env")
	rig.Must(t, os.WriteFile(dotenv, []byte("WORD=early\n"), 0o600))
	d := serve(t, obj{"warm_desktops": 1, "secrets": obj{"dotenv": dotenv}})
	rig.Eventually(t, "warm desktops", 1, func() int { return d.Call("GET", "/api/computer", nil).WarmDesktops })
	rig.Must(t, os.WriteFile(dotenv, []byte("WORD='late $1'\n"), 0o600))
	d.Start("")
	rig.Contains(t, d.Log(), "detail=warm")
	upload(d.Client, "in.txt", []byte("given"))
	d.Bash(`cp /mnt/user-data/uploads/in.txt exports/; echo -n "$WORD" >exports/word`)
	rig.Equal(t, "the outputs", []string{output(d.Client, "in.txt"), output(d.Client, "word")}, []string{"given", "late $1"})
	rig.Equal(t, "the log has the secret", strings.Contains(d.Log(), "late $1"), false)
}
