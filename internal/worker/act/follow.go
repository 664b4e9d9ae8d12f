package act

import (
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/worker/target"
)

// This file lets a batch follow the focus into the dialogs that its steps expect, and back out of them.

const (
	pollInterval = 20 * time.Millisecond
	// refocusTimeout is for the window manager to pass the focus on from a window that has closed.
	refocusTimeout = time.Second
)

// expectedDialogs are those that a step has expected, so that their closing is expected too.
type expectedDialogs struct {
	windows []desktop.Window
	inner   []string
}

// checkBetweenSteps fails if the target has changed in a way that no step expects.
func checkBetweenSteps(b *batch, thorough bool) error {
	next := slices.IndexFunc(b.later, func(step action.Step) bool { return step.Op != action.Wait })
	if b.later[next].ExpectsDialog() { // it waits for its own window, and sends nothing until then
		return nil
	}
	if thorough && !b.settleTried {
		b.settle()
	}
	if err := leaveClosedDialog(b); err != nil {
		return err
	}
	return b.catchUp(false)
}

// adoptFocus makes the window that has the keyboard now, and any dialog inside it, the batch's target.
func adoptFocus(b *batch) (err error) {
	if b.scene, err = b.desktop.Scene(); err != nil {
		return err
	}
	if b.scene.Layout != b.start.Layout {
		return fault.New(fault.TargetChanged, "%s", desktop.LayoutChanged)
	}
	if blocker := b.policy.Blocker(b.scene, b.view.Monitor); blocker != nil {
		return blocker
	}
	b.start = b.scene
	b.inner.now = readInnerFocus(b)
	b.inner.start = b.inner.now
	return nil
}

// enterDialog is adoptFocus for a dialog that the running step expects.
func enterDialog(b *batch) error {
	if err := adoptFocus(b); err != nil {
		return err
	}
	first, _ := b.view.Scene.Focused()
	if focused, _ := b.start.Focused(); focused.Kind == desktop.Dialog || !target.SameWindow(focused, first) {
		b.expected.windows = append(b.expected.windows, focused)
	}
	if id := b.inner.start.Dialog.ID; id != "" {
		b.expected.inner = append(b.expected.inner, id)
	}
	return nil
}

// leaveClosedDialog follows the focus back from an expected dialog that has closed, but only to a window that was there before.
func leaveClosedDialog(b *batch) error {
	dialog, _ := b.start.Focused()
	ownWindow := target.Contains(b.expected.windows, dialog)
	inside := slices.Contains(b.expected.inner, b.inner.start.Dialog.ID)
	if !ownWindow && !inside {
		return nil
	}
	var now desktop.Scene
	refocused, err := poll(b, refocusTimeout, func() (_ bool, err error) {
		now, err = b.desktop.Scene()
		_, focused := now.Focused()
		return focused, err
	})
	switch {
	case !refocused || target.WindowOpened(b.start, now):
		return err
	case ownWindow && !target.Contains(now.Stack, dialog):
		return returnFrom(b, dialog, now)
	case inside:
		if focus := readInnerFocus(b); focus.Dialog.ID == "" || slices.Contains(b.expected.inner, focus.Dialog.ID) {
			b.inner.start = focus
		}
	}
	return nil
}

// returnFrom does not follow the focus to another application than the dialog's own or the one that the act began in.
func returnFrom(b *batch, dialog desktop.Window, now desktop.Scene) error {
	if focused, _ := now.Focused(); focused.PID != dialog.PID && !wasSeenOrExpected(b, focused) {
		return nil
	}
	b.settle() // for the window that has got the keyboard back
	if now, err := b.desktop.Scene(); err != nil || target.WindowOpened(b.start, now) {
		return err
	}
	if err := adoptFocus(b); err != nil {
		return err
	}
	// Any dialog inside that window is new, unless the caller saw or expected it.
	if id := b.inner.start.Dialog.ID; id != b.view.InnerFocus(b.ctx).Dialog.ID && !slices.Contains(b.expected.inner, id) {
		b.inner.start.Dialog = desktop.InnerDialog{}
	}
	return nil
}

// wasSeenOrExpected reports whether the window is the one that the act's observation had in focus, or one that a step has expected.
func wasSeenOrExpected(b *batch, window desktop.Window) bool {
	first, _ := b.view.Scene.Focused()
	return target.SameWindow(window, first) || target.Contains(b.expected.windows, window)
}

// mayRead is false while the focused window is outside the grant, or the screen is locked.
func mayRead(b *batch, scene desktop.Scene) bool {
	return b.policy.Blocker(scene, b.view.Monitor) == nil
}

// poll asks at least once, and then until the answer is yes, an error comes or the time is up.
func poll(b *batch, timeout time.Duration, holds func() (bool, error)) (bool, error) {
	for deadline := time.Now().Add(timeout); ; {
		began := time.Now()
		if held, err := holds(); held || err != nil {
			return held && err == nil, err
		}
		if !time.Now().Before(deadline) {
			return false, nil
		}
		// A costly question leaves the application time to get on.
		if err := b.sleep(min(max(pollInterval, time.Since(began)/2), time.Until(deadline))); err != nil {
			return false, err
		}
		b.settleTried = false
	}
}
