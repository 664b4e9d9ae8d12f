package worker

import (
	"time"

	"odin-computerd/internal/desktop"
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
)

func (r *run) noteTyping() {
	if r.inDialog() {
		r.keyboard.typedAt = time.Now()
	}
}

func (r *run) inDialog() bool {
	focused, _ := r.start.Focused()
	return focused.Kind == desktop.Dialog
}

// letDialogCatchUp comes before whatever might confirm a dialog that was just typed into.
func (r *run) letDialogCatchUp() error {
	typedAt := r.keyboard.typedAt
	r.keyboard.typedAt = time.Time{}
	// The lag counts from when the application read the text, which may be seconds later.
	if !r.inDialog() || time.Since(typedAt) > 5*time.Second {
		return nil
	}
	if err := r.drain(); err != nil {
		return err
	}
	if err := r.sleep(dialogLag); err != nil {
		return err
	}
	r.waited = false
	return r.catchUp(true)
}

// letDialogAnswer follows a key that may have pressed a dialog's button. The
// screen is still until that acts, so settling alone would show the dialog as
// open, and further text would vanish with it. A failure shows at the next check.
func (r *run) letDialogAnswer() {
	if !r.inDialog() {
		return
	}
	for range buttonPresses {
		r.desktop.Settle(r.ctx)
		for deadline := time.Now().Add(buttonLag); time.Now().Before(deadline); {
			if now, err := r.desktop.Scene(); err != nil || departure(r.start, now) != "" || r.sleep(dialogInterval) != nil {
				return
			}
		}
	}
}
