//go:build lab

package remote_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/coder/websocket/wsjson"

	"odin-computerd/test/rig"
)

func TestAnyDesktopHasATerminal(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	d.Start("")
	first := d.Terminal("")
	first.Send("n=$((6*7)); echo set-$n\r")
	first.Await("set-42")
	_ = first.Socket.CloseNow()
	second := d.Terminal("")
	second.Send("echo still-$n\r")
	second.Await("still-42")
}

func TestBrowserIsReachedThroughTheDevToolsDoor(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	d.Start("chromium")
	var version struct{ WebSocketDebuggerURL string }
	rig.Must(t, json.Unmarshal(d.Call("GET", "/browser/a/json/version", nil).Raw, &version))
	socket, _ := d.Dial(version.WebSocketDebuggerURL[strings.Index(version.WebSocketDebuggerURL, "/browser/"):])
	rig.Must(t, wsjson.Write(t.Context(), socket, obj{"id": 1, "method": "Browser.getVersion"}))
	var answer struct{ Result struct{ Product string } }
	rig.Must(t, wsjson.Read(t.Context(), socket, &answer))
	rig.Contains(t, answer.Result.Product, "Chrome/")
	rig.Contains(t, d.Bash(fetch("http://localhost:9222/json/version")), answer.Result.Product)
	d.Session("pause")
	_, _, err := socket.Read(t.Context())
	rig.Equal(t, "a pause closes it", err != nil, true)
}
