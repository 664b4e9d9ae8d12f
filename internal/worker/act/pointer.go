package act

import (
	"errors"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/worker/target"
)

// checkDrop looks at where a button will come up. Once it is down, there is no way back.
func checkDrop(b *batch, onPicture geom.Point) error {
	p := b.view.Mapping.ToArea(onPicture)
	surface, err := b.desktop.SurfaceAt(p)
	if err != nil {
		return err
	}
	over, _ := b.scene.Find(surface)
	if over.Kind == desktop.Tooltip || target.SameCover(b.view.Scene, b.scene, p, surface) {
		return nil
	}
	return fault.New(fault.TargetChanged, "another window is where the drag would end")
}

// preparePress readies a press at p. A tooltip that our own input raised there goes
// away when the pointer moves.
func preparePress(b *batch, p geom.Point) error {
	if err := b.waitBeforeConfirm(); err != nil {
		return err
	}
	inTheWay := func(window desktop.Window) bool { return window.Kind == desktop.Tooltip && window.Outer.Contains(p) }
	if b.sends == 0 || !slices.ContainsFunc(target.Appeared(b.view.Scene, b.scene), inTheWay) {
		return nil
	}
	if err := b.move(p, b.guard()); err != nil {
		return err
	}
	return b.catchUp(true)
}

func tapAt(b *batch, step action.Step, at geom.Point, repeat int) error {
	if err := preparePress(b, at); err != nil {
		return err
	}
	in, err := b.inputsOf(step)
	if err != nil {
		return err
	}
	if step.Op == action.Click {
		b.inner.clickedAt = at
		b.inner.byKeys = false
	}
	if step.HoldMS == nil || *step.HoldMS == 0 {
		return b.sendInputs(guardian.Tap, in, &at, repeat)
	}
	return clickSlowly(b, in, at, repeat, milliseconds(step.HoldMS))
}

// clickSlowly stays up between two clicks as long as it stays down, so that a program that polls sees each.
func clickSlowly(b *batch, in inputs, at geom.Point, count int, hold time.Duration) error {
	for n := range count {
		if n > 0 {
			if err := b.sleep(hold); err != nil {
				return err
			}
		}
		if err := b.whileHolding(in, &at, func() error { return b.sleep(hold) }); err != nil {
			return err
		}
	}
	return nil
}

func click(b *batch, step action.Step) error {
	if step.X != nil {
		return tapAt(b, step, b.view.Mapping.ToArea(step.Path()[0]), *step.Count)
	}
	node, at, err := locateTarget(b, step)
	switch {
	case errors.Is(err, desktop.ErrMenuUnplaced) && step.Button == "left" && *step.Count == 1 && step.Modifiers == nil:
		return chooseByArrows(b, node)
	case err != nil:
		return err
	}
	return tapAt(b, step, at, *step.Count)
}

var plainClick = action.Step{Op: action.Click, Button: "left"}

func leftClick(b *batch, onPicture geom.Point) error {
	step := plainClick
	step.X, step.Y = &onPicture.X, &onPicture.Y
	return tapAt(b, step, b.view.Mapping.ToArea(onPicture), 1)
}

func scroll(b *batch, step action.Step) error {
	at, err := pointOf(b, step)
	if err != nil {
		return err
	}
	return tapAt(b, step, at, *step.Amount)
}

// focus clicks the top listed window at a point, or asks the window manager for
// a window by name.
func focus(b *batch, step action.Step) error {
	if step.Window == "" && step.X == nil {
		at, err := pointOf(b, step)
		if err != nil {
			return err
		}
		return tapAt(b, plainClick, at, 1)
	}
	if step.Window == "" {
		at := b.view.Mapping.ToArea(step.Path()[0])
		listed := b.view.Windows
		top := slices.IndexFunc(listed, func(window desktop.Window) bool { return window.Outer.Contains(at) })
		if top < 0 {
			return fault.New(fault.InvalidArgument, "the observation lists no window at that point").
				WithRemedy("Use a point inside a listed window, or its id.")
		}
		if surface, err := b.desktop.SurfaceAt(at); err != nil || surface != listed[top].Surface {
			return fault.New(fault.TargetChanged, "%s", desktop.HitChanged)
		}
		return leftClick(b, step.Path()[0])
	}
	window, err := b.view.Window(step.Window)
	if err != nil {
		return err
	}
	if !exists(b.scene, window) {
		return fault.New(fault.TargetChanged, "that window has closed")
	}
	if err := b.policy.Admit(window); err != nil {
		return err
	}
	if err := b.checkGuard(); err != nil {
		return err
	}
	b.noteSent()
	return b.desktop.Activator.Activate(window)
}
