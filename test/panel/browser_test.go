package panel_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/chromedp/chromedp"

	"odin-computerd/test/rig"
)

// driver is the one tab of a new browser.
type driver interface {
	visit(address string)
	reload()
	resize(width, height int)
	// run waits for a promise. Only a script that runs as the user may write the clipboard.
	run(expression string, asUser bool) (json.RawMessage, error)
	clickAt(x, y float64)
	pressKey(key rune, modifiers []chromedp.Modifier)
	insertText(text string)
	screenshot() (png []byte)
	openTab() (closeIt func())
	downloadInto(folder string)
}

// page reaches the daemon through a relay.
type page struct {
	driver
	t     *testing.T
	relay *relay
	// refusesOnPurpose is set by a test in which the browser must block something, which it then logs.
	refusesOnPurpose atomic.Bool
}

// browse returns a blank page. The test fails on any exception, broken security policy or console error.
func browse(t *testing.T, d *rig.Daemon) *page {
	t.Helper()
	p := &page{t: t, relay: newRelay(t, d.URL)}
	var complaints sync.Map
	t.Cleanup(func() {
		for complaint := range complaints.Range {
			t.Error("the console has", complaint)
		}
	})
	start := startChromium
	if strings.HasPrefix(t.Name(), "TestInFirefox/") {
		start = startFirefox
	}
	p.driver = start(t, func(text string, isException bool) {
		unanswered := p.relay.foundNoDaemon.Load() && strings.Contains(text, "ERR_EMPTY_RESPONSE")
		if isException || !unanswered && !p.refusesOnPurpose.Load() {
			complaints.Store(text, true)
		}
	})
	t.Cleanup(func() {
		if t.Failed() {
			text, _ := p.run("document.body.innerText", false)
			t.Logf("the page reads: %.1500s", text)
		}
	})
	p.resize(1440, 900)
	return p
}

// signedIn returns the panel, once it has the daemon's status.
func signedIn(t *testing.T, d *rig.Daemon) *page {
	t.Helper()
	p := browse(t, d)
	p.visit(strings.Replace(d.Admin("panel-link", nil).URL, d.URL, p.relay.URL, 1))
	p.await("the status is current", `document.querySelector("#lifecycle")?.textContent.endsWith("abled")`)
	return p
}

// script puts the arguments, as JSON, in the place of each %s.
func script(format string, arguments ...any) string {
	encoded := make([]any, len(arguments))
	for i, argument := range arguments {
		encoded[i], _ = json.Marshal(argument)
	}
	return fmt.Sprintf(format, encoded...)
}

func evaluate[T any](p *page, expression string) (value T) {
	p.t.Helper()
	result, err := p.run(expression, false)
	rig.Must(p.t, err)
	rig.Must(p.t, json.Unmarshal(result, &value))
	return value
}

// await outlasts a navigation, during which no expression has a value.
func (p *page) await(what, condition string) {
	p.t.Helper()
	rig.Eventually(p.t, what, true, func() bool {
		holds, _ := p.run("Boolean("+condition+")", false)
		return string(holds) == "true"
	})
}

// text is what can be read of the elements that match.
func (p *page) text(selector string) string {
	p.t.Helper()
	return evaluate[string](p,
		script(`[...document.querySelectorAll(%s)].filter((e) => e.checkVisibility()).map((e) => e.innerText).join("\n")`, selector))
}

func (p *page) awaitText(selector, part string) {
	p.t.Helper()
	rig.Eventually(p.t, "the text of "+selector, part, func() string {
		if text := p.text(selector); !strings.Contains(text, part) {
			return text
		}
		return part
	})
}

func (p *page) awaitHidden(selector string) {
	p.t.Helper()
	p.await(selector+" is hidden", script(`!document.querySelector(%s)?.checkVisibility()`, selector))
}

func (p *page) usable(selector string) bool {
	p.t.Helper()
	return evaluate[bool](p, script(`document.querySelector(%s).ariaDisabled !== "true"`, selector))
}
