package act

import (
	"context"
	"fmt"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/worker/observe"
	"odin-computerd/internal/worker/target"
)

// holdMargin is the part of a lease that is kept for releasing in good order.
const holdMargin = 100 * time.Millisecond

// validate makes every check that can be made before the first step is sent.
func validate(b *batch) (err error) {
	if b.ctx.Err() != nil {
		return context.Cause(b.ctx)
	}
	if b.view, err = b.observer.Recall(b.request.ObservationID); err != nil {
		return err
	}
	learnAnimations(b)
	if b.start, err = b.desktop.Scene(); err != nil {
		return err
	}
	b.scene = b.start
	if err := b.observer.CheckLook(b.request.Look, b.view); err != nil {
		return fault.From(err).About("look")
	}
	if err := checkExpect(b); err != nil {
		return fault.From(err).About("expect")
	}
	if expect := b.request.Expect; expect != nil && expect.Element != "" {
		if err := checkReadable(b, expect.Element); err != nil {
			return fault.From(err).About("expect")
		}
	}
	if expect := b.request.Expect; expect != nil && expect.Type == action.DialogAppeared {
		noteInnerDialogs(b)
	}
	if b.request.OnlyWaits() {
		if !action.AllWait(b.request.Steps) {
			b.inner.now = readInnerFocus(b)
			b.inner.start = b.inner.now
		}
		return nil
	}
	if err := checkStart(b); err != nil {
		return err
	}
	if _, err := b.send(guardian.Request{Op: guardian.Watch}); err != nil {
		return err
	}
	held := b.sender.Held()
	for i, step := range b.request.Steps {
		if held, err = checkStep(b, step, held); err != nil {
			return fault.From(err).About(fmt.Sprintf("steps[%d] (%s)", i, step.Op))
		}
	}
	return checkPixels(b)
}

// checkStart lets an act begin by expecting a dialog, which may have come since its observation.
func checkStart(b *batch) error {
	first := slices.IndexFunc(b.request.Steps, func(step action.Step) bool { return step.Op != action.Wait })
	if step := b.request.Steps[first]; step.ExpectsDialog() && !step.Gone {
		b.inner.start = b.view.InnerFocus(b.ctx)
		b.inner.now = b.inner.start
		return nil
	}
	if err := checkScene(b); err != nil {
		return err
	}
	return beginInnerWatch(b)
}

func checkScene(b *batch) error {
	blocker := b.policy.Blocker(b.start, b.view.Monitor)
	if b.start.Blocker != "" && blocker != nil {
		return blocker
	}
	if change := target.Change(b.view.Scene, b.start); change != "" {
		return fault.New(fault.StaleObservation, "since that observation, %s", change)
	}
	if target.PopupsDiffer(b.view.Scene, b.start) {
		return fault.New(fault.TargetChanged, "a menu has opened or closed since that observation")
	}
	// Focusing another window is the cure for every remaining blocker.
	first := slices.IndexFunc(b.request.Steps, func(step action.Step) bool { return !step.Op.OnlyWaits() })
	if blocker != nil && b.request.Steps[first].Op != action.Focus && b.request.Steps[first].Window == "" {
		return blocker
	}
	return nil
}

// checkStep validates one step, given what would be down by then, and returns
// what would be down after it.
func checkStep(b *batch, step action.Step, held []desktop.Input) ([]desktop.Input, error) {
	if err := checkPlaces(b, step.Path(), step.Region); err != nil {
		return nil, err
	}
	if err := checkNames(b, step.Window, step.Element); err != nil {
		return nil, err
	}
	if step.Op == action.Focus && step.Window != "" && b.desktop.Activator == nil {
		return nil, fault.New(fault.Unsupported, "this compositor lets no program switch windows").
			WithRemedy("Give the focus step x and y inside the window, in place of window.")
	}
	if step.Op == action.SetWindow {
		if err := checkArranging(b, step); err != nil {
			return nil, err
		}
	}
	if longest := max(0, b.setup.MaxHold-holdMargin); step.HoldMS != nil && milliseconds(step.HoldMS) > longest {
		return nil, fault.New(fault.InvalidArgument, "hold_ms is past this desktop's limit of %d", longest.Milliseconds())
	}
	if step.Op == action.ReplaceRegion || step.Op == action.ChooseFile || step.Op == action.Type && step.Via != action.ViaAccessibility {
		if hasKey(held) {
			return nil, heldKeyError()
		}
		if err := checkEntered(b, step); err != nil {
			return nil, err
		}
	}
	if step.Op == action.Drag || step.Op == action.Move && step.X != nil && slices.ContainsFunc(held, isButton) {
		if err := checkDrop(b, step.Path()[len(step.Path())-1]); err != nil {
			return nil, err
		}
	}
	if err := checkEdit(b, step); err != nil {
		return nil, err
	}
	return checkInputs(b, step, held)
}

// checkEntered looks at the text or path that a step enters with the keyboard.
func checkEntered(b *batch, step action.Step) error {
	switch {
	case step.Op == action.ChooseFile:
		return checkPath(step.File)
	case step.Via == action.ViaPaste:
		return checkPaste(b, *step.Text)
	}
	return checkText(b, *step.Text)
}

func hasKey(inputs []desktop.Input) bool {
	return slices.ContainsFunc(inputs, func(input desktop.Input) bool { return !input.Button })
}

func heldKeyError() error {
	return fault.New(fault.InvalidArgument, "a held key would change the text").WithRemedy("Release it first.")
}

// checkInputs compares what the step presses or releases with what is held, and returns what is held after it.
func checkInputs(b *batch, step action.Step, held []desktop.Input) ([]desktop.Input, error) {
	inputs, err := b.inputsOf(step)
	if err != nil || len(inputs.list) == 0 {
		return held, err
	}
	if err := checkJoinedKeys(b, held, inputs); err != nil {
		return nil, err
	}
	down := slices.Contains(held, inputs.list[len(inputs.list)-1])
	switch {
	case step.Op == action.Release && !down:
		return nil, fault.New(fault.InvalidArgument, "that is not held").
			WithRemedy("Release only what a press step holds. On an existing desktop both must be in one act.")
	case step.Op == action.Release:
		return without(held, inputs.list), nil
	case down:
		return nil, fault.New(fault.InvalidArgument, "that is held already").WithRemedy("Release it first.")
	case step.Op == action.Press:
		return slices.Concat(held, inputs.list), nil
	}
	return held, nil
}

// checkEdit finds out beforehand what would stop a step that replaces text halfway.
func checkEdit(b *batch, step action.Step) (err error) {
	switch step.Op {
	case action.ReplaceRegion:
		_, err = b.chord(selectAll.String())
	case action.Navigate:
		err = checkAddress(step.URL)
	case action.SetField:
		err = checkSetting(b, step)
	}
	return err
}

// checkJoinedKeys looks at the chord that a step's keys make with those that are held.
func checkJoinedKeys(b *batch, held []desktop.Input, more inputs) error {
	if len(held) == 0 {
		return nil
	}
	keys, err := b.keymap()
	if err != nil {
		return err
	}
	return checkLocks(b, keys, slices.Concat(held, without(more.list, held)))
}

func checkPlaces(b *batch, points []geom.Point, region *geom.Rect) error {
	picture := b.view.Mapping.Picture
	if b.view.Unseen && (region != nil || len(points) > 0) {
		return fault.New(fault.InvalidArgument, "that observation had no picture, so it grants no coordinates").
			WithRemedy("Give the target by name or element, or observe with a picture first.")
	}
	if region != nil {
		return observe.CheckArea("region", *region, picture)
	}
	for _, p := range points {
		if !picture.Rect().Contains(p) {
			return fault.New(fault.OutOfBounds, "%d,%d is off the %d×%d picture", p.X, p.Y, picture.Width, picture.Height)
		}
	}
	return nil
}

func checkNames(b *batch, window, element string) (err error) {
	if window != "" {
		_, err = b.view.Window(window)
	}
	if err == nil && element != "" {
		_, err = b.observer.Element(element, b.view)
	}
	return err
}
