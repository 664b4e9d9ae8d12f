package act

import (
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

// This file navigates as a person does, in a browser that only accessibility describes.

// noLoadTimeout is how long a browser may show no sign of loading before the address counts as one that gives no page, like a download.
const noLoadTimeout = 2 * time.Second

func navigateByInput(b *batch, step action.Step) error {
	window, _ := b.start.Focused()
	before := b.desktop.BrowserWindow(b.ctx, window)
	switch {
	case before != nil && before.Dialog != nil:
		return unanswered(before.Dialog)
	case before == nil || before.AddressBar == nil:
		return fault.New(fault.Unsupported, "the focused window is not a browser that shows accessibility its address bar").
			WithRemedy("Launch or focus a browser. If this is one, click its address bar and type.")
	case hasKey(b.sender.Held()):
		return heldKeyError()
	}
	var err error
	switch step.To {
	case "":
		err = enterAddress(b, before.AddressBar, step.URL)
	case "reload":
		err = tapChord(b, "F5")
	default:
		button := slices.IndexFunc(before.History, func(option desktop.Option) bool { return option.Label == step.To })
		if button < 0 {
			return desktop.NoHistory(step.To)
		}
		err = clickNode(b, before.History[button].Node)
	}
	if err != nil {
		return err
	}
	// Going to a place in the same page loads nothing.
	if document, _, inPage := strings.Cut(step.URL, "#"); inPage && document == strings.Split(before.URL, "#")[0] {
		return nil
	}
	return awaitDocument(b, before, step.To == "back" || step.To == "forward", milliseconds(step.TimeoutMS))
}

// enterAddress presses Return only once the bar holds exactly the address.
func enterAddress(b *batch, bar desktop.Node, address string) error {
	if err := checkText(b, address); err != nil {
		return err
	}
	if err := typeOver(b, bar, address); err != nil {
		return err
	}
	// What the browser has completed is selected.
	if err := tapChord(b, "Delete"); err != nil {
		return err
	}
	exact, err := poll(b, readBackTimeout, func() (bool, error) { return bar.Holds(b.ctx, address) })
	switch {
	case err != nil:
		return err
	case !exact:
		return fault.New(fault.ReadBackMismatch, "the address bar does not hold the address that was typed")
	}
	return tapChord(b, "Return")
}

// awaitDocument waits until another page than the one before has come, or a question. The history may lead to
// another address of the same document, but Chromium also shows an address that it has yet to load.
func awaitDocument(b *batch, before *desktop.BrowserWindow, inHistory bool, timeout time.Duration) error {
	window, _ := b.start.Focused()
	var now *desktop.BrowserWindow
	changed := false
	lastSign := time.Now()
	ended, err := poll(b, timeout, func() (bool, error) {
		if now = b.desktop.BrowserWindow(b.ctx, window); now == nil || now.Dialog != nil {
			return now != nil, nil
		}
		if now.Loading || now.Document == "" {
			lastSign = time.Now()
			return false, nil
		}
		changed = now.Document != before.Document
		mayStay := now.TellsLoading || inHistory && now.URL != before.URL
		return changed && now.URL != "" || mayStay && time.Since(lastSign) > noLoadTimeout, nil
	})
	b.unsettle()
	switch {
	case err != nil:
		return err
	case !ended:
		return stillLoading()
	case now.Dialog != nil:
		b.leaving = before
		return stopAtDialog(b, now.Dialog)
	case changed && now.Failure != nil:
		return now.Failure
	}
	enterPage(b, func() bool {
		now = b.desktop.BrowserWindow(b.ctx, window)
		return now != nil && now.Dialog != nil
	})
	return nil
}
