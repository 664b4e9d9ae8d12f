package worker

import (
	"context"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/keymap"
)

const (
	// holdWatchInterval is shorter than the time between two repeats of a key.
	holdWatchInterval = 15 * time.Millisecond
	// switcherPatience bounds the wait for a window switcher, during which a lease runs.
	switcherPatience = 500 * time.Millisecond
)

var (
	selectAll, _   = keymap.ParseChord("ctrl+a")
	altAndSuper, _ = keymap.ParseChord("alt+super")
)

// keyboard is what the worker remembers of its keys from act to act.
type keyboard struct {
	spare   []uint8 // the keycodes that we may bind, least recently used first
	bound   map[uint8]keymap.Keysym
	typedAt time.Time // of the last character, until a dialog has had time for it
}

// keymap reads the map anew: the person may switch layouts between two steps.
func (r *run) keymap() (*keymap.Map, error) {
	keys, err := r.desktop.Keymap()
	if err == nil && keys.Latched() && !r.setup.Isolated {
		return nil, fault.New(fault.HumanInputOverlap, "a sticky modifier is waiting for the person's next key")
	}
	return keys, err
}

// chord finds the keys for canonical names. An isolated desktop gets any that it lacks.
func (r *run) chord(names string) (inputs, error) {
	chord, err := keymap.ParseChord(names)
	if err != nil {
		return inputs{}, err
	}
	keys, err := r.keymap()
	if err != nil {
		return inputs{}, err
	}
	stroke, found := keys.Press(chord)
	if !found && r.desktop.Binder != nil {
		missing := slices.DeleteFunc(slices.Clone(chord), func(symbol keymap.Keysym) bool {
			_, has := keys.Press(keymap.Chord{symbol})
			return has
		})
		if keys, err = r.bind(keys, missing); err != nil {
			return inputs{}, err
		}
		stroke, found = keys.Press(chord)
	}
	if !found {
		return inputs{}, noSuchKey(keys)
	}
	in := inputsFor(stroke, keys)
	return in, r.checkLocks(keys, in.list)
}

func noSuchKey(keys *keymap.Map) error {
	refusal := fault.New(fault.UnknownKey, "the keyboard's layout has no such key")
	// GTK would ignore the key in the letter's place, and the next steps would rely on it.
	if _, latin := keys.Press(selectAll); !latin {
		return refusal.WithRemedy("Use a menu, or ask the user to add a Latin layout beside this one: shortcuts need it, but it need not be active.")
	}
	return refusal.WithRemedy("Use a menu or another shortcut instead.")
}

// checkLocks refuses inputs that, pressed in that order, would leave a trace on a person's keyboard.
func (r *run) checkLocks(keys *keymap.Map, pressed []desktop.Input) error {
	var stroke keymap.Stroke
	for _, input := range pressed {
		if !input.Button {
			stroke = append(stroke, input.Code)
		}
	}
	if r.setup.Isolated || !keys.ChangesLocks(stroke) {
		return nil
	}
	return fault.New(fault.Unsupported, "those keys would change the person's layout or lock keys, or act on the display server").
		WithRemedy("Leave the locks alone: a type step gets capitals and digits right whatever they are.")
}

// bind puts the symbols on spare keys, as many as there is room for, and returns the new map.
func (r *run) bind(keys *keymap.Map, symbols []keymap.Keysym) (*keymap.Map, error) {
	k := &r.keyboard
	if k.bound == nil {
		k.spare, k.bound = keys.Spare(), map[uint8]keymap.Keysym{}
	}
	// An application reads a key by the map that holds when it gets to it.
	drained := r.desktop.DrainForRebinding
	if len(k.bound)+len(symbols) <= len(k.spare) {
		drained = r.desktop.Drain // none that was used will change
	}
	if err := r.drainBy(drained); err != nil {
		return nil, err
	}
	held := r.sender.holding()
	free := slices.DeleteFunc(slices.Clone(k.spare), func(code uint8) bool { return slices.Contains(held, desktop.Input{Code: code}) })
	symbols = symbols[:min(len(symbols), len(free))]
	for _, symbol := range symbols {
		i := slices.IndexFunc(free, func(code uint8) bool { return k.bound[code] == symbol })
		if i < 0 {
			i = slices.IndexFunc(free, func(code uint8) bool { return !slices.Contains(symbols, k.bound[code]) })
			if err := r.desktop.Binder.Bind(free[i], symbol); err != nil {
				return nil, err
			}
			k.bound[free[i]] = symbol
		}
		k.spare = append(slices.DeleteFunc(k.spare, func(code uint8) bool { return code == free[i] }), free[i])
	}
	return r.keymap()
}

func (r *run) key(step action.Step, result *action.StepResult) error {
	if err := r.letDialogCatchUp(); err != nil {
		return err
	}
	for n := range *step.Repeat {
		if n > 0 {
			if err := r.afterCommand(); err != nil {
				return err
			}
		}
		// Resolved each time, since the key may be a lock.
		in, err := r.inputsOf(step)
		if err != nil {
			return err
		}
		if hold := milliseconds(step.HoldMS); hold > 0 {
			err = r.whileHolding(in, nil, func() error { return r.sleepHolding(hold) })
		} else {
			err = r.tapKeys(step.Keys, in)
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
func (r *run) tapKeys(names string, in inputs) error {
	chord, _ := keymap.ParseChord(names) // it was resolved just now
	oneKey := slices.IndexFunc(chord, func(key keymap.Keysym) bool { return !key.IsModifier() }) == len(chord)-1
	modifiers := inputs{without(in.list[:len(in.list)-1], r.sender.holding()), in.locks}
	maySwitch := oneKey && slices.ContainsFunc(chord, func(key keymap.Keysym) bool { return slices.Contains(altAndSuper, key) })
	if !maySwitch || len(modifiers.list) == 0 || r.setup.MaxHold < 3*switcherPatience {
		return r.strike(guardian.Tap, in, nil, 1)
	}
	letSwitcherCatchUp := func() {
		brief, cancel := context.WithTimeout(r.ctx, switcherPatience)
		defer cancel()
		r.desktop.Drain(brief)
	}
	return r.whileHolding(modifiers, nil, func() error {
		// The first key of another keyboard changes the map, and a window manager then drops its shortcuts for a moment.
		letSwitcherCatchUp()
		err := r.strike(guardian.Tap, in, nil, 1)
		if err == nil {
			letSwitcherCatchUp()
		}
		return err
	})
}

// sleepHolding ends early if the focus moves, since a held key repeats into whichever window has it.
func (r *run) sleepHolding(duration time.Duration) error {
	target, _ := r.start.Focused()
	end := time.Now().Add(duration)
	for time.Until(end) > holdWatchInterval {
		// With a button down, the focus may be following our own click.
		if held := r.sender.holding(); len(held) == 0 || slices.ContainsFunc(held, isButton) {
			break
		}
		scene, err := r.desktop.Scene()
		if err != nil {
			return err
		}
		if focused, _ := scene.Focused(); !sameWindow(focused, target) {
			return fault.New(fault.TargetChanged, "%s", desktop.FocusChanged)
		}
		if err := r.sleep(holdWatchInterval); err != nil {
			return err
		}
	}
	return r.sleep(time.Until(end))
}

// afterCommand follows a key, inside a step, that may have opened or closed a window.
func (r *run) afterCommand() error {
	if err := r.drain(); err != nil {
		return err
	}
	// Again, for the window manager to act on what the application just asked of it.
	return r.drain()
}
