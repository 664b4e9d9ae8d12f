package act

import (
	"context"
	"time"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/worker/target"
)

// catchUp waits for the application, and for the screen too if thorough is set.
// It fails if what was sent has brought up another window, or a dialog inside this one.
func (b *batch) catchUp(thorough bool) error {
	if thorough && !b.settleTried {
		b.settle()
	}
	if !b.settled {
		if err := b.drain(); err != nil {
			return err
		}
	}
	if err := b.refreshScene(); err != nil {
		return err
	}
	return checkInnerDialog(b)
}

// drain waits until the application has read its input, and for a window that it then opens.
func (b *batch) drain() error { return b.drainBy(b.desktop.Drain) }

func (b *batch) drainBy(drained func(context.Context) bool) error {
	if !drained(b.ctx) {
		if b.ctx.Err() != nil {
			return context.Cause(b.ctx)
		}
		return fault.New(fault.AppUnresponsive, "the application has stopped reading its input")
	}
	if b.desktop.Opening() {
		b.settle()
		return b.refreshScene()
	}
	return nil
}

// drainTwice follows a key, inside a step, that may have opened or closed a window.
func (b *batch) drainTwice() error {
	if err := b.drain(); err != nil {
		return err
	}
	// Again, for the window manager to act on what the application just asked of it.
	return b.drain()
}

func (b *batch) settle() {
	b.settled = b.desktop.Settle(b.ctx)
	b.settleTried = true
}

// refreshScene fails if the batch's target is no longer the one that it began with.
func (b *batch) refreshScene() (err error) {
	if b.scene, err = b.desktop.Scene(); err != nil {
		return err
	}
	if target.WindowOpened(b.start, b.scene) {
		return fault.New(fault.TargetChanged, "a new window has opened")
	}
	if change := target.Change(b.start, b.scene); change != "" {
		return fault.New(fault.TargetChanged, "%s", change)
	}
	if b.scene.Blocker != "" {
		if blocker := b.policy.Blocker(b.scene, b.view.Monitor); blocker != nil {
			return blocker
		}
	}
	return nil
}

// awaitIdle waits until the focused application has done what it put off, and
// reports false if it was still working at the timeout.
func (b *batch) awaitIdle(timeout time.Duration) bool {
	focused, _ := b.start.Focused()
	return proc.AwaitIdle(b.ctx, focused.PID, timeout, b.desktop.Flush)
}

func (b *batch) sleep(duration time.Duration) error {
	if !proc.Sleep(b.ctx, duration) {
		return context.Cause(b.ctx)
	}
	return nil
}

func milliseconds(count *int) time.Duration { return time.Duration(*count) * time.Millisecond }
