package panel_test

import (
	"context"
	"encoding/json"
	"os"
	"os/exec"
	"regexp"
	"testing"
	"time"

	"github.com/chromedp/cdproto/browser"
	"github.com/chromedp/cdproto/cdp"
	"github.com/chromedp/cdproto/input"
	"github.com/chromedp/cdproto/runtime"
	"github.com/chromedp/cdproto/target"
	"github.com/chromedp/chromedp"
	"github.com/chromedp/chromedp/kb"

	"odin-computerd/test/rig"
)

// chromium is driven by the DevTools protocol.
type chromium struct {
	t   *testing.T
	ctx context.Context
}

func chromiumOptions(t *testing.T) []chromedp.ExecAllocatorOption {
	path, err := exec.LookPath("chromium")
	rig.Must(t, err)
	options := []chromedp.ExecAllocatorOption{
		chromedp.ExecPath(path), chromedp.UserDataDir(rig.TempDir(t)), chromedp.StartTimeout(time.Minute),
		chromedp.Flag("no-sandbox", os.Geteuid() == 0), chromedp.Flag("password-store", "basic"),
	}
	for _, flag := range []string{
		"headless", "disable-gpu", "disable-quic", "no-first-run",
		"disable-background-networking", "disable-component-update", "disable-sync", "disable-dev-shm-usage",
	} {
		options = append(options, chromedp.Flag(flag, true))
	}
	return options
}

func startChromium(t *testing.T, complain func(text string, isException bool)) driver {
	limited, endLimit := context.WithTimeout(context.Background(), 5*time.Minute)
	allocator, endAllocator := chromedp.NewExecAllocator(limited, chromiumOptions(t)...)
	ctx, endTab := chromedp.NewContext(allocator)
	messages, ended := chromedp.Console(ctx), make(chan struct{})
	go func() {
		defer close(ended)
		for message, err := range messages {
			if err == nil && isComplaint(message) {
				complain(message.String()+" "+message.URL, message.IsException())
			}
		}
	}()
	t.Cleanup(func() {
		_ = chromedp.Cancel(ctx)
		endTab()
		endAllocator()
		endLimit()
		<-ended
	})
	return chromium{t, ctx}
}

var daemonRoutes = regexp.MustCompile(`/(api|preview|files|terminal)/`)

// isComplaint passes over failed calls to the daemon, which the browser logs although the page handles them.
func isComplaint(message chromedp.ConsoleMessage) bool {
	if message.Source == "network" && daemonRoutes.MatchString(message.URL+message.Text) {
		return false
	}
	return message.IsException() || message.Type == chromedp.ConsoleError || message.Type == chromedp.ConsoleWarning
}

// chromium is for what only its protocol can do.
func (p *page) chromium() chromium { return p.driver.(chromium) }

func send[Params, Result any](c chromium, command cdp.Command[Params, Result], params Params) {
	c.t.Helper()
	_, err := chromedp.Call(c.ctx, command, params)
	rig.Must(c.t, err)
}

func (c chromium) do(steps ...chromedp.Action[chromedp.Void]) {
	c.t.Helper()
	rig.Must(c.t, chromedp.Do(c.ctx, steps...))
}

func (c chromium) visit(address string) { c.do(chromedp.Navigate(address)) }
func (c chromium) reload()              { c.do(chromedp.Reload()) }
func (c chromium) resize(width, height int) {
	c.do(chromedp.EmulateViewport(int64(width), int64(height)))
}
func (c chromium) clickAt(x, y float64) { c.do(chromedp.MouseClickXY(x, y)) }

func (c chromium) run(expression string, asUser bool) (json.RawMessage, error) {
	return chromedp.Run(c.ctx, chromedp.Evaluate[json.RawMessage](expression, chromedp.EvalAwaitPromise,
		func(call *runtime.EvaluateParams) { call.UserGesture = &asUser }))
}

// pressKey is as a keyboard's: a press whose default is prevented makes no character.
func (c chromium) pressKey(key rune, modifiers []chromedp.Modifier) {
	events := kb.Encode(key)
	for _, event := range events {
		chromedp.KeyModifiers(modifiers...)(event)
	}
	down, up := events[0], events[len(events)-1]
	if len(events) == 3 && len(modifiers) == 0 {
		down.Text = events[1].Text
	}
	send(c, input.DispatchKeyEvent, *down)
	send(c, input.DispatchKeyEvent, *up)
}

func (c chromium) insertText(text string) {
	send(c, input.InsertText, input.InsertTextParams{Text: text})
}

func (c chromium) screenshot() []byte {
	shot, err := chromedp.Run(c.ctx, chromedp.CaptureScreenshot())
	rig.Must(c.t, err)
	return shot
}

func (c chromium) openTab() (closeIt func()) {
	other, err := chromedp.CallBrowser(c.ctx, target.CreateTarget, target.CreateTargetParams{URL: "about:blank"})
	rig.Must(c.t, err)
	return func() {
		_, err := chromedp.CallBrowser(c.ctx, target.CloseTarget, target.CloseTargetParams(other))
		rig.Must(c.t, err)
	}
}

func (c chromium) downloadInto(folder string) {
	_, err := chromedp.CallBrowser(c.ctx, browser.SetDownloadBehavior,
		browser.SetDownloadBehaviorParams{Behavior: browser.SetDownloadBehaviorBehaviorAllow, DownloadPath: folder})
	rig.Must(c.t, err)
}

func (p *page) becomePhone(width, height int64) {
	p.t.Helper()
	p.chromium().do(chromedp.EmulateViewport(width, height, chromedp.EmulateMobile, chromedp.EmulateTouch))
}

func (p *page) tapAt(x, y float64) {
	p.t.Helper()
	p.chromium().do(chromedp.TapXY(x, y))
}
