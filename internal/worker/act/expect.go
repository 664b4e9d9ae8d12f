package act

import (
	"context"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/worker/target"
)

const expectInterval = 20 * time.Millisecond

func checkExpect(b *batch) error {
	expect := b.request.Expect
	if expect == nil {
		return nil
	}
	if _, focused := b.view.Scene.Focused(); expect.Type == action.WindowGone && expect.Window == "" && !focused {
		return fault.New(fault.InvalidArgument, "no window has the focus").WithRemedy("Give window, an id from the observation's windows.")
	}
	if expect.Type == action.PointerAt && b.start.PointerUntold {
		return fault.New(fault.Unsupported, "this compositor does not tell where the pointer is").
			WithRemedy("Leave out expect, or wait for region_changed.")
	}
	if err := checkPlaces(b, action.Step{X: expect.X, Y: expect.Y}.Path(), expect.Region); err != nil {
		return err
	}
	return checkNames(b, expect.Window, expect.Element)
}

// awaitExpected returns nil if there is no expectation, or if a pause, a stop
// or a cancellation came before it was decided.
func awaitExpected(b *batch) *action.ExpectResult {
	expect := b.request.Expect
	if expect == nil {
		return nil
	}
	deadline := time.Now().Add(milliseconds(expect.TimeoutMS))
	for !expectationHolds(b, expect) {
		if time.Now().After(deadline) || fault.Is(context.Cause(b.ctx), fault.TimeLimit) {
			return &action.ExpectResult{Type: expect.Type}
		}
		if b.sleep(expectInterval) != nil && !fault.Is(context.Cause(b.ctx), fault.TimeLimit) {
			return nil
		}
		b.settleTried = false
	}
	return &action.ExpectResult{Type: expect.Type, Satisfied: true}
}

// expectationHolds is false also when it cannot be found out.
func expectationHolds(b *batch, expect *action.Expect) bool {
	now, err := b.desktop.Scene()
	if err != nil {
		return false
	}
	switch expect.Type {
	case action.DialogAppeared:
		return dialogAppeared(b, now, expect.Title)
	case action.MenuAppeared:
		return slices.ContainsFunc(target.Appeared(b.view.Scene, now), func(window desktop.Window) bool {
			return target.IsPopup(window) && concernsAct(b, window, now)
		})
	case action.WindowGone:
		window, _ := b.view.Scene.Focused()
		if expect.Window != "" {
			window, _ = b.view.Window(expect.Window) // checked before the first step
		}
		return !exists(now, window)
	case action.PointerAt:
		return b.view.Mapping.ToPicture(now.Pointer) == geom.Point{X: *expect.X, Y: *expect.Y}
	case action.FieldTextEquals:
		element, _ := b.observer.Element(expect.Element, b.view) // checked before the first step
		equal, err := element.Node.Holds(b.ctx, *expect.Text)
		return equal && err == nil
	case action.RegionChanged:
		return regionChanged(b)
	}
	return false
}

func dialogAppeared(b *batch, now desktop.Scene, partOfTitle string) bool {
	fits := func(title string) bool { return strings.Contains(strings.ToLower(title), strings.ToLower(partOfTitle)) }
	ownWindow := slices.ContainsFunc(target.Appeared(b.view.Scene, now), func(window desktop.Window) bool {
		return window.Kind == desktop.Dialog && fits(window.Title) && concernsAct(b, window, now)
	})
	return ownWindow || slices.ContainsFunc(newInnerDialogs(b, now), func(dialog desktop.InnerDialog) bool { return fits(dialog.Title) })
}

// concernsAct keeps another program's window from verifying an act on a shared desktop.
func concernsAct(b *batch, window desktop.Window, now desktop.Scene) bool {
	focused, _ := b.view.Scene.Focused()
	return b.setup.Isolated || window.PID == focused.PID || window.Surface == now.Focus || slices.Contains(b.clicked, window.PID)
}
