package worker

import (
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/guardian"
)

// hit returns the surface under p, if it is one that the caller saw there or
// that this batch has brought about.
func (r *run) hit(p geom.Point) (desktop.Placed, error) {
	surface, err := r.desktop.SurfaceAt(p)
	if err != nil {
		return desktop.Placed{}, err
	}
	window, known := r.scene.Find(surface)
	focused, _ := r.start.Focused()
	asSeen := (known || surface == 0) && sameCover(r.view.scene, r.scene, p, surface)
	ours := known && (r.sends > 0 && samePlace(window, focused) || isPopup(window) && r.ownsPopup(window))
	if !asSeen && !ours {
		return desktop.Placed{}, fault.New(fault.TargetChanged, "%s", desktop.HitChanged)
	}
	if known {
		if err := r.provenance(window); err != nil {
			return desktop.Placed{}, err
		}
		r.clicked = append(r.clicked, window.PID)
	}
	return desktop.Placed{Surface: surface, Outer: window.Outer}, nil
}

// checkDrop looks at where a button will come up. Once it is down, there is no way back.
func (r *run) checkDrop(onPicture geom.Point) error {
	p := r.view.mapping.ToArea(onPicture)
	surface, err := r.desktop.SurfaceAt(p)
	if over, _ := r.scene.Find(surface); err != nil || over.Kind == desktop.Tooltip || sameCover(r.view.scene, r.scene, p, surface) {
		return err
	}
	return fault.New(fault.TargetChanged, "another window is where the drag would end")
}

// approach readies a press at p. A tooltip that our own input raised there goes
// away when the pointer moves.
func (r *run) approach(p geom.Point) error {
	if err := r.letDialogCatchUp(); err != nil {
		return err
	}
	inTheWay := func(window desktop.Window) bool { return window.Kind == desktop.Tooltip && window.Outer.Contains(p) }
	if r.sends == 0 || !slices.ContainsFunc(appeared(r.view.scene, r.scene), inTheWay) {
		return nil
	}
	if err := r.move(p, r.guard()); err != nil {
		return err
	}
	return r.catchUp(true)
}

func (r *run) move(to geom.Point, guard *desktop.Guard) error {
	// With a button down the window may be following the pointer.
	if slices.ContainsFunc(r.sender.holding(), isButton) {
		guard = nil
	}
	_, err := r.send(guardian.Request{Op: guardian.Move, Guard: guard, To: &to})
	return err
}

func (r *run) tapAt(step action.Step, at geom.Point, repeat int) error {
	if err := r.approach(at); err != nil {
		return err
	}
	in, err := r.inputsOf(step)
	if err != nil {
		return err
	}
	return r.strike(guardian.Tap, in, &at, repeat)
}

func (r *run) click(step action.Step) error {
	if step.Element == "" {
		return r.tapAt(step, r.view.mapping.ToArea(step.Path()[0]), *step.Count)
	}
	at, err := r.locate(step.Element)
	if err != nil {
		return err
	}
	return r.tapAt(step, at, *step.Count)
}

func (r *run) leftClick(onPicture geom.Point) error {
	return r.tapAt(action.Step{Op: action.Click, Button: "left"}, r.view.mapping.ToArea(onPicture), 1)
}

func (r *run) scroll(step action.Step) error {
	return r.tapAt(step, r.view.mapping.ToArea(step.Path()[0]), *step.Amount)
}

// focus clicks the top listed window at a point, or asks the window manager for
// a window by name.
func (r *run) focus(step action.Step) error {
	if step.Window == "" {
		at := r.view.mapping.ToArea(step.Path()[0])
		listed := r.listed(r.view)
		top := slices.IndexFunc(listed, func(window desktop.Window) bool { return window.Outer.Contains(at) })
		if top < 0 {
			return fault.New(fault.InvalidArgument, "the observation lists no window at that point").WithRemedy("Use a point inside a listed window, or its id.")
		}
		if surface, err := r.desktop.SurfaceAt(at); err != nil || surface != listed[top].Surface {
			return fault.New(fault.TargetChanged, "%s", desktop.HitChanged)
		}
		return r.leftClick(step.Path()[0])
	}
	window, err := r.listedWindow(r.view, step.Window)
	if err != nil {
		return err
	}
	if !has(slices.Concat(r.scene.Stack, r.scene.Hidden), window) {
		return fault.New(fault.TargetChanged, "that window has closed")
	}
	if err := r.provenance(window); err != nil {
		return err
	}
	if err := r.lastLook(); err != nil {
		return err
	}
	r.sent()
	return r.desktop.Activator.Activate(window)
}

// lastLook has the guardian make its checks for a change that needs no input.
func (r *run) lastLook() error {
	_, err := r.send(guardian.Request{Op: guardian.Renew, Guard: r.guard()})
	return err
}
