package act

import (
	"context"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/keymap"
	"odin-computerd/internal/worker/target"
)

const (
	// holdWatchInterval is shorter than the time between two repeats of a key.
	holdWatchInterval = 15 * time.Millisecond
	// switcherTimeout bounds the wait for a window switcher, during which a lease runs.
	switcherTimeout = 500 * time.Millisecond
)

var (
	selectAll, _   = keymap.ParseChord("ctrl+a")
	altAndSuper, _ = keymap.ParseChord("alt+super")
)

func sendKeys(b *batch, step action.Step, result *action.StepResult) error {
	if err := b.waitBeforeConfirm(); err != nil {
		return err
	}
	if pressesButton(step.Keys) {
		if err := checkButtonFocus(b); err != nil {
			return err
		}
	}
	for n := range *step.Repeat {
		if n > 0 {
			if err := b.drainTwice(); err != nil {
				return err
			}
			if err := checkBeforeRepeat(b, step.Keys); err != nil {
				return err
			}
		}
		// Resolved each time, since the key may be a lock.
		in, err := b.inputsOf(step)
		if err != nil {
			return err
		}
		if hold := milliseconds(step.HoldMS); hold > 0 {
			err = b.whileHolding(in, nil, func() error { return sleepHolding(b, hold) })
		} else {
			err = tapKeys(b, step.Keys, in)
		}
		if err != nil {
			return err
		}
		if *step.Repeat > 1 {
			result.RepeatsSent = new(n + 1)
		}
	}
	return nil
}

// tapKeys keeps Alt or Super down until the window manager has seen the key. Its
// window switcher closes on their release, which it misses if that comes at once.
func tapKeys(b *batch, names string, in inputs) error {
	chord, _ := keymap.ParseChord(names) // it was resolved just now
	oneKey := slices.IndexFunc(chord, func(key keymap.Keysym) bool { return !key.IsModifier() }) == len(chord)-1
	modifiers := inputs{list: without(in.list[:len(in.list)-1], b.sender.Held()), locks: in.locks}
	maySwitch := oneKey && slices.ContainsFunc(chord, func(key keymap.Keysym) bool { return slices.Contains(altAndSuper, key) })
	if !maySwitch || len(modifiers.list) == 0 || b.setup.MaxHold < 3*switcherTimeout {
		return b.sendInputs(guardian.Tap, in, nil, 1)
	}
	letSwitcherCatchUp := func() {
		brief, cancel := context.WithTimeout(b.ctx, switcherTimeout)
		defer cancel()
		b.desktop.Drain(brief)
	}
	return b.whileHolding(modifiers, nil, func() error {
		// The first key of another keyboard changes the map, and a window manager then drops its shortcuts for a moment.
		letSwitcherCatchUp()
		err := b.sendInputs(guardian.Tap, in, nil, 1)
		if err == nil {
			letSwitcherCatchUp()
		}
		return err
	})
}

// sleepHolding ends early if the focus moves, since a held key repeats into whichever window has it.
func sleepHolding(b *batch, duration time.Duration) error {
	original, _ := b.start.Focused()
	end := time.Now().Add(duration)
	for time.Until(end) > holdWatchInterval {
		// With a button down, the focus may be following our own click.
		if held := b.sender.Held(); len(held) == 0 || slices.ContainsFunc(held, isButton) {
			break
		}
		scene, err := b.desktop.Scene()
		if err != nil {
			return err
		}
		if focused, _ := scene.Focused(); !target.SameWindow(focused, original) {
			return fault.New(fault.TargetChanged, "%s", desktop.FocusChanged)
		}
		if err := b.sleep(holdWatchInterval); err != nil {
			return err
		}
	}
	return b.sleep(time.Until(end))
}

func sendChord(b *batch, names string) error {
	in, err := b.chord(names)
	if err != nil {
		return err
	}
	return b.sendInputs(guardian.Tap, in, nil, 1)
}

// tapChord sends a shortcut inside a step, and waits until it has been read.
func tapChord(b *batch, names string) error {
	if err := sendChord(b, names); err != nil {
		return err
	}
	return b.drain()
}
