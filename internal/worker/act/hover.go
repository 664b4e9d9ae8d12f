package act

import (
	"slices"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/worker/target"
)

// This file has what a page must see of the pointer before a click.

const (
	// hoverTimeout is for a motion to reach the page.
	hoverTimeout = time.Second
	// listReach is how far apart two options of a page's list may be, in pixels.
	listReach = 300
	// pageFrame is the time in which a browser joins all motions into one.
	pageFrame = 20 * time.Millisecond
)

// stirPointer moves the pointer by a pixel before it leaves for a target nearby. A list of completions that opens under a
// resting pointer, such as jQuery UI's, selects that option at the next motion, wherever the motion goes.
func stirPointer(b *batch, to geom.Point) error {
	from := b.scene.Pointer
	if from == to || !geom.Around(to, listReach).Contains(from) {
		return nil
	}
	stirred := geom.Point{X: from.X + 1, Y: from.Y}
	if windowCover(b)(stirred, false) != nil {
		return nil
	}
	if err := b.move(stirred, b.guard()); err != nil {
		return err
	}
	if err := b.drain(); err != nil {
		return err
	}
	return b.sleep(pageFrame)
}

// checkHovered refuses a click at a point where the pointer is, and the page does not see it.
func checkHovered(b *batch, node desktop.Node, at geom.Point) error {
	page, tells := node.(desktop.PageNode)
	// A page sees no motion beside a button that is down, or an open list.
	if !tells || slices.ContainsFunc(b.sender.Held(), isButton) || slices.ContainsFunc(b.scene.Stack, target.IsPopup) {
		return nil
	}
	hovered, err := poll(b, hoverTimeout, func() (bool, error) {
		if hovered, err := page.Hovered(b.ctx); hovered || err != nil {
			return hovered, err
		}
		// A pointer that was there before the page has sent it no motion.
		if err := b.move(geom.Point{X: at.X + 1, Y: at.Y}, b.guard()); err != nil {
			return false, err
		}
		return false, b.move(at, b.guard())
	})
	if err != nil || hovered {
		return err
	}
	return fault.New(fault.TargetCovered, "a click on the element would reach a list, bubble or bar of the browser's own").
		WithRemedy("Close that first. Escape closes most.")
}

// locateUncovered is locate, but has a page see the pointer at that point if it can tell.
func locateUncovered(b *batch, node desktop.Node) (geom.Point, error) {
	at, err := locate(b, node)
	if err != nil || !desktop.IsPageNode(node) {
		return at, err
	}
	if err := b.move(at, b.guard()); err != nil {
		return at, err
	}
	return at, checkHovered(b, node, at)
}
