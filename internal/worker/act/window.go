package act

import (
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/worker/target"
)

const arrangeTimeout = 5 * time.Second

func checkArranging(b *batch, step action.Step) error {
	if b.desktop.Arranger == nil || !b.desktop.Arranger.Offers(desktop.WindowState(step.State)) {
		return fault.New(fault.Unsupported, "this desktop lets no program make a window %s", step.State).
			WithRemedy("Use the buttons of its title bar, or the application's own menu.")
	}
	return nil
}

func setWindow(b *batch, step action.Step) (err error) {
	state := desktop.WindowState(step.State)
	window, _ := b.start.Focused()
	if step.Window != "" {
		if window, err = b.view.Window(step.Window); err != nil {
			return err
		}
	}
	if !exists(b.scene, window) {
		return fault.New(fault.TargetChanged, "that window has closed, or none has the focus")
	}
	if err := b.policy.Admit(window); err != nil {
		return err
	}
	if !b.desktop.Arranger.Allows(window, state) {
		return fault.New(fault.Unsupported, "that window cannot be %s", state).WithRemedy("Leave it as it is, or use its own buttons.")
	}
	if err := b.checkGuard(); err != nil {
		return err
	}
	b.noteSent()
	if err := b.desktop.Arranger.Arrange(window, state); err != nil {
		return err
	}
	reached, err := poll(b, arrangeTimeout, func() (bool, error) { return isArranged(b, window, state) })
	if err != nil {
		return err
	}
	if !reached {
		return fault.New(fault.WaitTimeout, "the window was asked, and is still not %s", state)
	}
	b.settle()
	b.ended = followArranging(b, window, state)
	return nil
}

func exists(scene desktop.Scene, window desktop.Window) bool {
	return target.Contains(scene.Stack, window) || target.Contains(scene.Hidden, window)
}

// isArranged takes a question about closing for the application's answer.
func isArranged(b *batch, window desktop.Window, state desktop.WindowState) (bool, error) {
	now, err := b.desktop.Scene()
	switch {
	case err != nil:
		return false, err
	case state != desktop.Closed:
		return b.desktop.Arranger.IsIn(window, state) && target.Contains(now.Stack, window) == (state != desktop.Minimized), nil
	case !exists(now, window) || target.WindowOpened(b.start, now):
		return true, nil
	}
	inside := b.desktop.Accessibility.InnerFocus(b.ctx, window).Dialog.ID
	return inside != "" && inside != b.inner.start.Dialog.ID, nil
}

// followArranging makes what the step has led to the batch's target, or says why no step may follow.
func followArranging(b *batch, window desktop.Window, state desktop.WindowState) error {
	next := slices.IndexFunc(b.later, func(step action.Step) bool { return step.Op != action.Wait })
	if next < 0 {
		return nil
	}
	var now desktop.Scene
	_, err := poll(b, refocusTimeout, func() (_ bool, err error) {
		now, err = b.desktop.Scene()
		_, focused := now.Focused()
		return focused || !slices.ContainsFunc(now.Stack, desktop.Window.Managed), err
	})
	isNew := func(shown desktop.Window) bool { return shown.Managed() && !exists(b.start, shown) }
	step := b.later[next]
	if err != nil || step.ExpectsDialog() {
		return err
	}
	if slices.ContainsFunc(now.Stack, isNew) || state == desktop.Closed && exists(now, window) {
		return fault.New(fault.TargetChanged, "a new window or a question has opened")
	}
	focused, _ := now.Focused()
	before, _ := b.start.Focused()
	switch {
	case step.Window != "":
		b.start, b.scene = now, now
		b.inner.start = readInnerFocus(b)
		return nil
	// On a person's desktop, bare keys do not follow the focus into whichever of their applications gets it.
	case !b.setup.Isolated && !step.Named() && focused.PID != window.PID && !wasSeenOrExpected(b, focused):
		return fault.New(fault.TargetChanged, "%s", desktop.FocusChanged)
	}
	inside := b.inner.start.Dialog
	err = adoptFocus(b)
	if target.SameWindow(focused, before) {
		b.inner.start.Dialog = inside
	}
	return err
}
