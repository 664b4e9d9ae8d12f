package worker

import (
	"strings"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/keymap"
)

var buttons = map[string]desktop.Button{
	"left": desktop.ButtonLeft, "right": desktop.ButtonRight, "middle": desktop.ButtonMiddle,
	"back": desktop.ButtonBack, "forward": desktop.ButtonForward,
}

var wheel = map[string]desktop.Button{
	"up": desktop.WheelUp, "down": desktop.WheelDown, "left": desktop.WheelLeft, "right": desktop.WheelRight,
}

// inputs is what a step presses, in order, and the locks that its keys assume.
type inputs struct {
	list  []desktop.Input
	locks *keymap.State
}

func inputsFor(stroke keymap.Stroke, keys *keymap.Map) inputs {
	in := inputs{locks: new(keys.State())}
	for _, code := range stroke {
		in.list = append(in.list, desktop.Input{Code: code})
	}
	return in
}

// inputsOf resolves a step's keys, modifiers and button on the devices as they are now.
func (r *run) inputsOf(step action.Step) (in inputs, err error) {
	if chord := step.Keys + strings.Join(step.Modifiers, "+"); chord != "" {
		if in, err = r.chord(chord); err != nil {
			return in, err
		}
	}
	button := buttons[step.Button]
	if step.Op == action.Scroll {
		button = wheel[step.Direction]
	}
	if button == 0 {
		return in, nil
	}
	input, err := r.desktop.ButtonInput(button)
	in.list = append(in.list, input)
	return in, err
}

// strike taps or presses the inputs, at a point of the desktop if one is given.
// A modifier that a press step holds already stays as it is.
func (r *run) strike(op guardian.Op, in inputs, at *geom.Point, repeat int) error {
	for retried := false; ; retried = true {
		guard := r.guard()
		guard.Locks = in.locks
		if at != nil {
			hit, err := r.hit(*at)
			if err != nil {
				return err
			}
			guard.Hit, guard.At = &hit, *at
		}
		objection, err := r.send(guardian.Request{Op: op, Guard: guard, To: at, Inputs: without(in.list, r.sender.holding()), Repeat: repeat})
		// The application's own popup, such as a list of completions, may have taken the keyboard.
		if retried || objection != desktop.FocusChanged && objection != desktop.KeyboardGrabbed {
			return err
		}
		if err := r.lookAgain(); err != nil {
			return err
		}
	}
}

func (r *run) press(step action.Step) error {
	in, err := r.inputsOf(step)
	if err != nil {
		return err
	}
	if step.Button == "" {
		return r.strike(guardian.Press, in, nil, 0)
	}
	if r.scene, err = r.desktop.Scene(); err != nil {
		return err
	}
	if !r.view.monitor.Bounds.Contains(r.scene.Pointer) {
		return fault.New(fault.OutOfBounds, "the pointer is not on %s", r.view.monitor.Name).WithRemedy("Put a move step before the press.")
	}
	return r.strike(guardian.Press, in, new(r.scene.Pointer), 0)
}

func (r *run) letGo(step action.Step) error {
	in, err := r.inputsOf(step)
	if err == nil {
		_, err = r.send(guardian.Request{Op: guardian.Release, Inputs: in.list})
	}
	return err
}

// whileHolding presses the inputs, does the work and releases them.
func (r *run) whileHolding(in inputs, at *geom.Point, work func() error) error {
	ours := without(in.list, r.sender.holding())
	if err := r.strike(guardian.Press, in, at, 0); err != nil {
		return err
	}
	// After a failure the act releases everything at once.
	if err := work(); err != nil {
		return err
	}
	_, err := r.send(guardian.Request{Op: guardian.Release, Inputs: ours})
	return err
}
