package act

import (
	"cmp"
	"fmt"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/worker/target"
)

// After a scroll, an element is located until it has stayed in its place for locateInterval.
const (
	maxLocateTries = 8
	locateInterval = 100 * time.Millisecond
	locateTimeout  = 1500 * time.Millisecond
)

// maxHovers is how often the pointer follows an element that changes under it.
const maxHovers = 3

// checkReadable refuses a password before anything is sent, in the back end's own words.
func checkReadable(b *batch, id string) error {
	element, err := b.observer.Element(id, b.view)
	if err == nil && element.Password {
		_, err = element.Node.Holds(b.ctx, "")
	}
	return err
}

// locateForClick is locate, but on a page it brings the pointer there first: a card or a row may show buttons of its own under it.
func locateForClick(b *batch, node desktop.Node) (geom.Point, error) {
	at, err := locate(b, node)
	if err != nil || !node.OnWebPage() {
		return at, err
	}
	if err := stirPointer(b, at); err != nil {
		return at, err
	}
	focused, _ := b.start.Focused()
	for range maxHovers {
		hovered := at
		if err := b.move(hovered, b.guard()); err != nil {
			return at, err
		}
		if err := b.catchUp(false); err != nil {
			return at, err
		}
		if at, err = node.Locate(b.ctx, focused, windowCover(b)); err != nil {
			return at, err
		}
		if at == hovered {
			return at, checkHovered(b, node, at)
		}
	}
	return at, fault.New(fault.TargetCovered, "the element moves or is covered whenever the pointer reaches it")
}

// locate returns a point at which a press reaches the node. It scrolls to find one, unless that would spoil a later step's coordinates.
func locate(b *batch, node desktop.Node) (geom.Point, error) {
	focused, _ := b.start.Focused()
	at, err := node.Locate(b.ctx, focused, windowCover(b))
	if !isOutOfReach(err) || slices.ContainsFunc(b.later, func(step action.Step) bool { return len(step.Path()) > 0 }) {
		return at, err
	}
	if err := b.checkGuard(); err != nil {
		return at, err
	}
	if !node.Reveal(b.ctx) {
		if moved, wheelErr := wheelTo(b, node); !moved || wheelErr != nil {
			return at, cmp.Or(wheelErr, err)
		}
	}
	b.observer.Forget()
	b.unsettle()
	if err := b.catchUp(!desktop.IsPageNode(node)); err != nil {
		return at, err
	}
	if desktop.IsPageNode(node) {
		if at, err = node.Locate(b.ctx, focused, windowCover(b)); err == nil {
			return at, nil
		}
	}
	// A browser reports the new place some time after it has drawn it.
	began := time.Now()
	for previous, tries := at, 0; tries < maxLocateTries && (err == nil || time.Since(began) < locateTimeout); tries++ {
		if at, err = node.Locate(b.ctx, focused, windowCover(b)); err == nil && at == previous {
			break
		}
		previous = at
		if err := b.sleep(locateInterval); err != nil {
			return at, err
		}
	}
	return at, err
}

func isOutOfReach(err error) bool {
	return fault.Is(err, fault.TargetCovered) || fault.Is(err, fault.TargetChanged)
}

// windowCover lets a press through to the focused window and to its application's menus.
func windowCover(b *batch) desktop.CoverAt {
	focused, _ := b.start.Focused()
	return func(p geom.Point, inMenu bool) *desktop.Cover {
		surface, err := b.desktop.SurfaceAt(p)
		over, _ := b.scene.Find(surface)
		switch {
		case err != nil || !b.view.Monitor.Bounds.Contains(p):
			return &desktop.Cover{Name: "a place off this monitor"}
		case target.SameWindow(over, focused), inMenu && target.IsPopup(over) && over.PID == focused.PID:
			return nil
		case over.Managed() && over.ID != 0:
			return &desktop.Cover{Name: fmt.Sprintf("the window %d", over.ID), Area: over.Outer}
		}
		return &desktop.Cover{Name: "a menu, tooltip or bar", Area: over.Outer}
	}
}

func clickNode(b *batch, node desktop.Node) error {
	at, err := locate(b, node)
	if err != nil {
		return err
	}
	return tapAt(b, plainClick, at, 1)
}
