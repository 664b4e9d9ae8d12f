package worker

import (
	"fmt"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/frame"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
)

// holdMargin is the part of a lease that is kept for releasing in good order.
const holdMargin = 100 * time.Millisecond

// prepare makes every check that can be made before the first step is sent.
func (r *run) prepare() (err error) {
	if r.view, err = r.sights.recall(r.request.ObservationID); err != nil {
		return err
	}
	if r.start, err = r.desktop.Scene(); err != nil {
		return err
	}
	r.scene = r.start
	if err := r.checkExpect(); err != nil {
		return fault.From(err).About("expect")
	}
	if expect := r.request.Expect; expect != nil && expect.Element != "" {
		if err := r.checkReadable(expect.Element); err != nil {
			return fault.From(err).About("expect")
		}
	}
	if r.request.OnlyWaits() {
		return nil
	}
	if err := r.checkScene(); err != nil {
		return err
	}
	if _, err := r.send(guardian.Request{Op: guardian.Watch}); err != nil {
		return err
	}
	held := r.sender.holding()
	for i, step := range r.request.Steps {
		if held, err = r.checkStep(step, held); err != nil {
			return fault.From(err).About(fmt.Sprintf("steps[%d] (%s)", i, step.Op))
		}
	}
	return r.checkPixels()
}

func (r *run) checkScene() error {
	blocker := r.blocker(r.start, r.view.monitor)
	if r.start.Blocker != "" && blocker != nil {
		return blocker
	}
	if change := departure(r.view.scene, r.start); change != "" {
		return fault.New(fault.StaleObservation, "since that observation, %s", change)
	}
	if popupsDiffer(r.view.scene, r.start) {
		return fault.New(fault.TargetChanged, "a menu has opened or closed since that observation")
	}
	// Focusing another window is the cure for every remaining blocker.
	first := slices.IndexFunc(r.request.Steps, func(step action.Step) bool { return step.Op != action.Wait })
	if blocker != nil && r.request.Steps[first].Op != action.Focus {
		return blocker
	}
	return nil
}

// checkStep validates one step, given what would be down by then, and returns
// what would be down after it.
func (r *run) checkStep(step action.Step, held []desktop.Input) ([]desktop.Input, error) {
	if err := r.checkPlaces(step.Path(), step.Region); err != nil {
		return nil, err
	}
	if err := r.checkNames(step.Window, step.Element); err != nil {
		return nil, err
	}
	if step.Op == action.Focus && step.Window != "" && r.desktop.Activator == nil {
		return nil, fault.New(fault.Unsupported, "this compositor lets no program switch windows").WithRemedy("Give the focus step x and y inside the window, in place of window.")
	}
	if longest := max(0, r.setup.MaxHold-holdMargin); step.HoldMS != nil && milliseconds(step.HoldMS) > longest {
		return nil, fault.New(fault.InvalidArgument, "hold_ms is past this desktop's limit of %d", longest.Milliseconds())
	}
	if step.Op == action.ReplaceRegion || step.Op == action.Type && step.Via != action.ViaAccessibility {
		if slices.ContainsFunc(held, func(input desktop.Input) bool { return !input.Button }) {
			return nil, fault.New(fault.InvalidArgument, "a held key would change the text").WithRemedy("Release it first.")
		}
		if err := r.checkText(*step.Text); err != nil {
			return nil, err
		}
	}
	if step.Op == action.Drag || step.Op == action.Move && slices.ContainsFunc(held, isButton) {
		if err := r.checkDrop(step.Path()[len(step.Path())-1]); err != nil {
			return nil, err
		}
	}
	if err := r.checkEdit(step); err != nil {
		return nil, err
	}
	inputs, err := r.inputsOf(step)
	if err != nil || len(inputs.list) == 0 {
		return held, err
	}
	if err := r.checkJoinedKeys(held, inputs); err != nil {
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
func (r *run) checkEdit(step action.Step) (err error) {
	switch step.Op {
	case action.ReplaceRegion:
		_, err = r.chord(selectAll.String())
	case action.SetField:
		err = r.checkReadable(step.Element)
	}
	return err
}

// checkJoinedKeys looks at the chord that a step's keys make with those that are held.
func (r *run) checkJoinedKeys(held []desktop.Input, more inputs) error {
	if len(held) == 0 {
		return nil
	}
	keys, err := r.keymap()
	if err != nil {
		return err
	}
	return r.checkLocks(keys, slices.Concat(held, without(more.list, held)))
}

func without(inputs, unwanted []desktop.Input) []desktop.Input {
	return slices.DeleteFunc(slices.Clone(inputs), func(input desktop.Input) bool { return slices.Contains(unwanted, input) })
}

func (r *run) checkPlaces(points []geom.Point, region *geom.Rect) error {
	picture := r.view.mapping.Picture
	if region != nil {
		return checkArea("region", *region, picture)
	}
	for _, p := range points {
		if !picture.Rect().Contains(p) {
			return fault.New(fault.OutOfBounds, "%d,%d is off the %d×%d picture", p.X, p.Y, picture.Width, picture.Height)
		}
	}
	return nil
}

func (r *run) checkNames(window, element string) (err error) {
	if window != "" {
		_, err = r.listedWindow(r.view, window)
	}
	if err == nil && element != "" {
		_, err = r.elements.find(element, r.view)
	}
	return err
}

func (r *run) checkPixels() error {
	first := slices.IndexFunc(r.request.Steps, func(step action.Step) bool { return len(step.Path()) > 0 })
	if first < 0 || r.request.IgnorePixels {
		return nil
	}
	now, err := r.sights.capture(r.view.monitor)
	if err != nil {
		return err
	}
	p := r.request.Steps[first].Path()[0]
	if frame.ChangedAround(r.view.frame, now, r.view.onMonitor(r.view.mapping.ToArea(p))) {
		changed := fault.New(fault.TargetChanged, "the pixels around %d,%d have changed since that observation", p.X, p.Y)
		return changed.WithRemedy("If the content there is meant to move, set ignore_pixels. %s", changed.Remedy)
	}
	return nil
}
