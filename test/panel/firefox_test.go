package panel_test

import (
	"context"
	"encoding/json"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"
	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"odin-computerd/test/rig"
)

var allInFirefox = flag.Bool("firefox", false, "run all the main tests in Firefox, and not only three")

// TestInFirefox runs the main tests again. Browse knows them by this name.
func TestInFirefox(t *testing.T) {
	t.Parallel()
	tests := map[string]func(*testing.T){
		"sign-in":   TestSignInByToken,
		"take-over": TestTakeOverTypeAndHandBack,
		"report":    TestAReportHasNeitherANetworkNorOurOrigin,
	}
	if *allInFirefox {
		maps.Copy(tests, map[string]func(*testing.T){
			"consent":       TestApproveAndDeny,
			"live view":     TestTheLiveViewFollowsTheDesktop,
			"stop":          TestStopInMidAction,
			"keyboard":      TestByKeyboardAlone,
			"timeline":      TestTheTimelineIsTheWholeStory,
			"replay":        TestAReplayStepsThroughASessionAndDownloadsAsOneFile,
			"provisioning":  TestMistakesAreMarkedAtTheirFieldsUntilCorrected,
			"accessibility": TestThePanelsPagesAreAccessible,
			"hand-over":     TestThePersonAnswersAHandOver,
			"terminal":      TestTheTerminalsPage,
			"no events":     TestThePageReadsOnWithoutItsEventStream,
		})
	}
	for name, test := range tests {
		t.Run(name, test)
	}
}

// firefox is driven by WebDriver BiDi, one command at a time.
type firefox struct {
	t       *testing.T
	ctx     context.Context
	socket  *websocket.Conn
	replies chan bidiMessage
	lastID  int
	tab     string
}

type bidiMessage struct {
	ID             int
	Type           string
	Error, Message string
	Result         json.RawMessage
	Params         struct{ Type, Level, Text string }
}

// firefoxSettings leave it no way to anything but the loopback.
const firefoxSettings = `user_pref("network.proxy.type", 1);
user_pref("network.proxy.failover_direct", false);
user_pref("network.dns.disabled", true);
user_pref("dom.ipc.processPrelaunch.enabled", false);
user_pref("dom.events.testing.asyncClipboard", true);
`

func startFirefox(t *testing.T, complain func(text string, isException bool)) driver {
	profile := rig.TempDir(t)
	rig.Must(t, os.WriteFile(filepath.Join(profile, "user.js"), []byte(firefoxSettings), 0o600))
	ctx, cancel := context.WithTimeout(context.Background(), 5*time.Minute)
	process := exec.CommandContext(ctx, "firefox-esr", "--headless", "--no-remote", "--profile", profile, "--remote-debugging-port=0")
	process.Env = []string{"HOME=" + profile, "PATH=" + os.Getenv("PATH"), "LANG=C.UTF-8"}
	process.SysProcAttr = &syscall.SysProcAttr{Setpgid: true}
	process.Cancel = func() error { return syscall.Kill(-process.Process.Pid, syscall.SIGKILL) }
	t.Cleanup(cancel)
	rig.Must(t, process.Start())
	t.Cleanup(func() {
		cancel()
		_ = process.Wait()
	})

	var server struct {
		Port int `json:"ws_port"`
	}
	rig.Eventually(t, "Firefox listens", true, func() bool {
		data, _ := os.ReadFile(filepath.Join(profile, "WebDriverBiDiServer.json"))
		return json.Unmarshal(data, &server) == nil
	})
	socket, _, err := websocket.Dial(ctx, fmt.Sprintf("ws://127.0.0.1:%d/session", server.Port), nil)
	rig.Must(t, err)
	socket.SetReadLimit(-1)
	f := &firefox{t: t, ctx: ctx, socket: socket, replies: make(chan bidiMessage, 1)}
	go f.read(complain)
	f.send("session.new", obj{"capabilities": obj{}}, nil)
	f.send("session.subscribe", obj{"events": []string{"log.entryAdded"}}, nil)
	// In the first tab, the address bar has the focus.
	var tab struct{ Context string }
	f.send("browsingContext.create", obj{"type": "tab"}, &tab)
	f.tab = tab.Context
	f.send("browsingContext.activate", obj{"context": f.tab}, nil)
	return f
}

func (f *firefox) read(complain func(text string, isException bool)) {
	defer close(f.replies)
	for {
		var message bidiMessage
		if wsjson.Read(f.ctx, f.socket, &message) != nil {
			return
		}
		if message.Type != "event" {
			f.replies <- message
		} else if entry := message.Params; entry.Level == "error" && !isFailedCall(entry.Text) {
			complain(entry.Text, entry.Type == "javascript" && !strings.Contains(entry.Text, "Content-Security-Policy"))
		}
	}
}

// lostConnection is how Firefox logs an event stream or a WebSocket that is refused, as during a sign-out, or cut off.
var lostConnection = regexp.MustCompile(`^Firefox can’t establish a connection to |^The connection to \S+ was interrupted`)

// isFailedCall tells a failed call to the daemon, which Firefox logs as a script's error although the page handles it.
func isFailedCall(text string) bool {
	return lostConnection.MatchString(text) && daemonRoutes.MatchString(text)
}

func (f *firefox) call(method string, params obj, result any) error {
	f.lastID++
	if err := wsjson.Write(f.ctx, f.socket, obj{"id": f.lastID, "method": method, "params": params}); err != nil {
		return err
	}
	switch reply := <-f.replies; {
	case reply.Type != "success":
		return fmt.Errorf("%s: %s: %s", method, reply.Error, reply.Message)
	case result != nil:
		return json.Unmarshal(reply.Result, result)
	}
	return nil
}

func (f *firefox) send(method string, params obj, result any) {
	f.t.Helper()
	rig.Must(f.t, f.call(method, params, result))
}

func (f *firefox) visit(address string) {
	f.send("browsingContext.navigate", obj{"context": f.tab, "url": address, "wait": "complete"}, nil)
}

func (f *firefox) reload() {
	f.send("browsingContext.reload", obj{"context": f.tab, "wait": "complete"}, nil)
}

func (f *firefox) resize(width, height int) {
	f.send("browsingContext.setViewport", obj{"context": f.tab, "viewport": obj{"width": width, "height": height}}, nil)
}

// bidiValue is how the protocol writes a value of JavaScript. An object's members are pairs.
type bidiValue struct {
	Type  string
	Value json.RawMessage
}

func (v bidiValue) plain() any {
	switch v.Type {
	case "array":
		var items []bidiValue
		_ = json.Unmarshal(v.Value, &items)
		list := []any{}
		for _, item := range items {
			list = append(list, item.plain())
		}
		return list
	case "null", "undefined":
		return nil
	}
	return v.Value
}

func (f *firefox) run(expression string, asUser bool) (json.RawMessage, error) {
	var outcome struct {
		Result           bidiValue
		ExceptionDetails *struct{ Text string }
	}
	params := obj{"expression": expression, "target": obj{"context": f.tab}, "awaitPromise": true, "userActivation": asUser}
	if err := f.call("script.evaluate", params, &outcome); err != nil {
		return nil, err
	}
	if outcome.ExceptionDetails != nil {
		return nil, errors.New(outcome.ExceptionDetails.Text)
	}
	return json.Marshal(outcome.Result.plain())
}

func (f *firefox) perform(device string, actions ...obj) {
	f.t.Helper()
	f.send("input.performActions", obj{"context": f.tab, "actions": []obj{{"type": device, "id": device, "actions": actions}}}, nil)
}

func (f *firefox) clickAt(x, y float64) {
	f.perform("pointer", obj{"type": "pointerMove", "x": x, "y": y},
		obj{"type": "pointerDown", "button": 0}, obj{"type": "pointerUp", "button": 0})
}

// webDriverKeys has the code of each key that writes nothing.
var webDriverKeys = map[string]string{
	kb.Backspace: "\ue003", kb.Tab: "\ue004", kb.Enter: "\ue006", kb.Escape: "\ue00c", kb.End: "\ue010", kb.ArrowLeft: "\ue012",
	kb.ArrowUp: "\ue013", kb.ArrowRight: "\ue014", kb.ArrowDown: "\ue015", kb.Shift: "\ue008", kb.Control: "\ue009", kb.Alt: "\ue00a",
}

func (f *firefox) pressKey(key rune, modifiers []chromedp.Modifier) {
	var chord []string
	if slices.Contains(modifiers, kb.ModifierCtrl) {
		chord = append(chord, kb.Control)
	}
	if slices.Contains(modifiers, kb.ModifierAlt) {
		chord = append(chord, kb.Alt)
	}
	if known := kb.Keys[key]; known != nil && known.Shift || slices.Contains(modifiers, kb.ModifierShift) {
		chord = append(chord, kb.Shift)
	}
	var actions []obj
	for i, name := range append(chord, string(key)) {
		if code, special := webDriverKeys[name]; special {
			name = code
		}
		actions = slices.Insert(actions, i, obj{"type": "keyDown", "value": name}, obj{"type": "keyUp", "value": name})
	}
	f.perform("key", actions...)
}

// insertText types, since the protocol has no input method.
func (f *firefox) insertText(text string) {
	for _, key := range text {
		f.pressKey(key, nil)
	}
}

func (f *firefox) screenshot() []byte {
	var shot struct{ Data []byte }
	f.send("browsingContext.captureScreenshot", obj{"context": f.tab}, &shot)
	return shot.Data
}

func (f *firefox) openTab() (closeIt func()) {
	var other struct{ Context string }
	f.send("browsingContext.create", obj{"type": "tab"}, &other)
	return func() {
		f.send("browsingContext.close", obj{"context": other.Context}, nil)
		f.send("browsingContext.activate", obj{"context": f.tab}, nil)
	}
}

func (f *firefox) downloadInto(folder string) {
	f.send("browser.setDownloadBehavior", obj{"downloadBehavior": obj{"type": "allowed", "destinationFolder": folder}}, nil)
}
