package worker

import (
	"context"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/frame"
	"odin-computerd/internal/geom"
)

const expectInterval = 20 * time.Millisecond

func (r *run) checkExpect() error {
	expect := r.request.Expect
	if expect == nil {
		return nil
	}
	if _, focused := r.view.scene.Focused(); expect.Type == action.WindowGone && expect.Window == "" && !focused {
		return fault.New(fault.InvalidArgument, "no window has the focus").WithRemedy("Give window, an id from the observation's windows.")
	}
	if expect.Type == action.PointerAt && r.start.PointerUntold {
		return fault.New(fault.Unsupported, "this compositor does not tell where the pointer is").WithRemedy("Leave out expect, or wait for region_changed.")
	}
	if err := r.checkPlaces(action.Step{X: expect.X, Y: expect.Y}.Path(), expect.Region); err != nil {
		return err
	}
	return r.checkNames(expect.Window, expect.Element)
}

// awaitExpected returns nil if there is no expectation, or if a pause or stop
// came before it was decided.
func (r *run) awaitExpected() *action.ExpectResult {
	expect := r.request.Expect
	if expect == nil {
		return nil
	}
	deadline := time.Now().Add(milliseconds(expect.TimeoutMS))
	for !r.holds(expect) {
		if time.Now().After(deadline) || fault.Is(context.Cause(r.ctx), fault.TimeLimit) {
			return &action.ExpectResult{Type: expect.Type}
		}
		if r.sleep(expectInterval) != nil && !fault.Is(context.Cause(r.ctx), fault.TimeLimit) {
			return nil
		}
		r.waited = false
	}
	return &action.ExpectResult{Type: expect.Type, Satisfied: true}
}

// holds is false also when it cannot be found out.
func (r *run) holds(expect *action.Expect) bool {
	now, err := r.desktop.Scene()
	if err != nil {
		return false
	}
	switch expect.Type {
	case action.DialogAppeared:
		return slices.ContainsFunc(appeared(r.view.scene, now), func(window desktop.Window) bool {
			return window.Kind == desktop.Dialog && r.concerns(window, now) && strings.Contains(strings.ToLower(window.Title), strings.ToLower(expect.Title))
		})
	case action.MenuAppeared:
		return slices.ContainsFunc(appeared(r.view.scene, now), func(window desktop.Window) bool { return isPopup(window) && r.concerns(window, now) })
	case action.WindowGone:
		window, _ := r.view.scene.Focused()
		if expect.Window != "" {
			window, _ = r.listedWindow(r.view, expect.Window) // checked before the first step
		}
		return !has(slices.Concat(now.Stack, now.Hidden), window)
	case action.PointerAt:
		return r.view.mapping.ToPicture(now.Pointer) == geom.Point{X: *expect.X, Y: *expect.Y}
	case action.FieldTextEquals:
		element, _ := r.elements.find(expect.Element, r.view) // checked before the first step
		equal, err := element.Node.Holds(r.ctx, *expect.Text)
		return equal && err == nil
	case action.RegionChanged:
		area := r.view.mapping.Area
		if expect.Region != nil {
			area = r.view.mapping.RectToArea(*expect.Region)
		}
		after, err := r.sights.capture(r.view.monitor)
		return err == nil && frame.Changed(r.view.frame, after, r.view.areaOnMonitor(area))
	}
	return false
}

// concerns keeps another program's window from verifying an act on a shared desktop.
func (r *run) concerns(window desktop.Window, now desktop.Scene) bool {
	target, _ := r.view.scene.Focused()
	return r.setup.Isolated || window.PID == target.PID || window.Surface == now.Focus || slices.Contains(r.clicked, window.PID)
}
