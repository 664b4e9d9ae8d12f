package act

import (
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/worker/target"
)

// This file waits out the timers in GTK's dialogs, which nothing on the screen gives away.

const (
	// dialogLag outlasts the 150 ms for which GTK's file chooser ignores Return after typing.
	dialogLag = 220 * time.Millisecond
	// buttonLag outlasts the 250 ms for which GTK shows a button pressed by a key before it acts.
	buttonLag = 270 * time.Millisecond
	// buttonPresses is two, as the file chooser presses its button again once it has checked the name.
	buttonPresses  = 2
	dialogInterval = 10 * time.Millisecond
	// completionLag is how long after its text has changed a field opens or closes its list of completions.
	completionLag = 100 * time.Millisecond
)

func (b *batch) noteTyping() {
	if b.inDialog() {
		b.keyboard.typedAt = time.Now()
	}
}

func (b *batch) inDialog() bool {
	focused, _ := b.start.Focused()
	return focused.Kind == desktop.Dialog
}

// waitBeforeConfirm comes before whatever might confirm a dialog that was just typed into.
func (b *batch) waitBeforeConfirm() error {
	typedAt := b.keyboard.typedAt
	b.keyboard.typedAt = time.Time{}
	// The lag counts from when the application read the text, which may be seconds later.
	if !b.inDialog() || time.Since(typedAt) > 5*time.Second {
		return nil
	}
	if err := b.drain(); err != nil {
		return err
	}
	if err := b.sleep(dialogLag); err != nil {
		return err
	}
	b.settleTried = false
	return b.catchUp(true)
}

// waitAfterConfirm follows a key that may have pressed a dialog's button. The
// screen is still until that acts, so settling alone would show the dialog as
// open, and further text would vanish with it. A failure shows at the next check.
func (b *batch) waitAfterConfirm() {
	if !b.inDialog() {
		return
	}
	for range buttonPresses {
		b.desktop.Settle(b.ctx)
		for deadline := time.Now().Add(buttonLag); time.Now().Before(deadline); {
			now, err := b.desktop.Scene()
			if err != nil || target.Change(b.start, now) != "" {
				return
			}
			if b.sleep(dialogInterval) != nil {
				return
			}
		}
	}
}

// awaitCompletions ends an act that has settled. A list that opened after its picture would have the next act refused.
func awaitCompletions(b *batch) {
	if mayListCompletions(b) && b.sleep(completionLag) == nil {
		b.settle()
	}
}

func mayListCompletions(b *batch) bool {
	now, err := b.desktop.Scene()
	focused, _ := now.Focused()
	if err != nil || focused.Kind != desktop.Dialog {
		return false
	}
	if b.inDialog() && slices.ContainsFunc(b.request.Steps, mayEditText) {
		return focusedToolkit(b).name == gtk
	}
	// A new file dialog may fill its own field in, once it has read its folder. Wayland has no roles to tell one by.
	isNew := !target.Contains(b.view.Scene.Stack, focused)
	return isNew && (b.desktop.Roles == nil || hasFileDialogRole(b, focused))
}

func mayEditText(step action.Step) bool {
	return slices.Contains([]action.Op{action.Type, action.Key, action.SetField, action.ReplaceRegion, action.ChooseFile}, step.Op)
}
