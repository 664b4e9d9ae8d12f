package act

import (
	"cmp"
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/worker/outline"
	"odin-computerd/internal/worker/target"
)

// finding is one look for what a wait_for step awaits.
type finding struct {
	present bool
	// doubt says why the look may have missed it. It is then not known to be gone.
	doubt string
	shown string // what was there instead
}

func waitFor(b *batch, step action.Step) error {
	var last finding
	met, err := poll(b, milliseconds(step.TimeoutMS), func() (_ bool, err error) {
		if step.Title != "" {
			return awaitTitle(b, step, &last)
		}
		if err := recheck(b); err != nil {
			return false, err
		}
		last, err = lookFor(b, step)
		return last.present != step.Gone && (last.present || last.doubt == ""), err
	})
	if met || err != nil {
		return err
	}
	outcome := "did not come"
	if step.Gone {
		outcome = "did not go"
	}
	failure := fault.New(fault.WaitTimeout, "what wait_for names %s within %d ms", outcome, *step.TimeoutMS)
	if last.shown != "" {
		failure = failure.WithShown(last.shown)
	}
	return failure.WithRemedy("%s", cmp.Or(last.doubt, failure.Remedy))
}

func lookFor(b *batch, step action.Step) (finding, error) {
	if blocker := b.policy.Blocker(b.scene, b.view.Monitor); blocker != nil {
		return finding{doubt: blocker.Remedy}, nil
	}
	switch {
	case step.Named():
		match, reason, _ := matchNamed(b, step) // a window that cannot be read has a reason
		return finding{present: match.Found(), doubt: reason}, nil
	case step.Element != "":
		return lookForElement(b, step.Element)
	}
	source := focusedSource(b)
	content, reason := source.ReadQuickly(b.ctx)
	page := outline.PageIn(content)
	switch {
	case step.URL != "" && page == nil:
		return finding{doubt: cmp.Or(reason, "The focused window shows no web page.")}, nil
	case step.URL != "":
		// Accessibility keeps the address that the document came with, though the page may have changed it.
		if focused, _ := b.start.Focused(); !desktop.IsPageNode(page.Node) {
			if now := b.desktop.Page(b.ctx, focused); now != nil && now.URL != "" {
				page.URL = now.URL
			}
		}
		return finding{present: outline.HasAddress(page, step.URL), shown: page.URL}, nil
	case page != nil: // a tab's title or the address bar is not the page's text
		content = page
	case !outline.Contains(outline.Text(content), *step.Text):
		content, reason = source.Read(b.ctx, desktop.ReadOptions{All: true, EmptyCells: true})
	}
	return finding{present: outline.Contains(outline.Text(content), *step.Text), doubt: reason}, nil
}

func lookForElement(b *batch, id string) (finding, error) {
	element, err := listedElement(b, id)
	if err != nil {
		return finding{}, err
	}
	focused, _ := b.start.Focused()
	_, err = element.Node.Locate(b.ctx, focused, windowCover(b))
	if err != nil && !isOutOfReach(err) {
		return finding{doubt: err.Error()}, nil
	}
	return finding{present: !fault.Is(err, fault.TargetChanged)}, nil
}

// awaitTitle follows the focus to the window, or the dialog inside one, that has the title. It enters no other dialog.
func awaitTitle(b *batch, step action.Step, last *finding) (bool, error) {
	has := func(title string) bool { return outline.Contains(title, step.Title) }
	if focused, found, err := focusedTitles(b); err != nil || !found || slices.ContainsFunc(focused, has) == step.Gone {
		if len(focused) > 0 {
			last.shown = focused[0]
		}
		return false, err
	}
	// A window has its title and the focus before it has drawn or takes input.
	b.settle()
	focused, found, err := focusedTitles(b)
	switch {
	case err != nil || !found || slices.ContainsFunc(focused, has) == step.Gone:
		return false, err
	case step.Gone:
		return true, leaveTitle(b)
	}
	matched, _ := b.scene.Focused()
	inside := b.inner.now.Dialog.ID
	if err := enterDialog(b); err != nil {
		return false, err
	}
	if entered, _ := b.start.Focused(); !target.SameWindow(entered, matched) || b.inner.start.Dialog.ID != inside {
		return false, fault.New(fault.TargetChanged, "another window or dialog has opened over the one with that title")
	}
	return true, nil
}

// focusedTitles returns the title of the dialog inside the focused window, and the window's unless that dialog is new.
func focusedTitles(b *batch) (titles []string, found bool, err error) {
	if b.scene, err = b.desktop.Scene(); err != nil {
		return nil, false, err
	}
	window, found := b.scene.Focused()
	if !found || b.scene.Blocker != "" || window.Outer.Intersect(b.view.Monitor.Bounds).Empty() {
		return nil, false, nil
	}
	b.inner.now = readInnerFocus(b)
	inner := b.inner.now.Dialog
	if inner.ID == "" {
		return []string{window.Title}, true, nil
	}
	if inner.ID == b.inner.start.Dialog.ID {
		return []string{inner.Title, window.Title}, true, nil
	}
	return []string{inner.Title}, true, nil
}

// leaveTitle goes on in the window that is left when an awaited one has gone. A new window is not expected, and ends the batch later.
func leaveTitle(b *batch) error {
	if target.WindowOpened(b.start, b.scene) {
		return nil
	}
	left, _ := b.start.Focused()
	b.expected.windows = append(b.expected.windows, left)
	if id := b.inner.start.Dialog.ID; id != "" {
		b.expected.inner = append(b.expected.inner, id)
	}
	return leaveClosedDialog(b)
}
