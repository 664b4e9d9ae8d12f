package atspi

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
)

// node implements desktop.Node. It never changes, and outlives a reconnection to the same bus.
type node struct {
	client *Client
	view   *view
	widget *widget
}

func (c *Client) bind(v *view, w *widget) *node { return &node{c, v, w} }

// verify returns the same node as it is now, or errChanged.
func (n *node) verify(ctx context.Context) (*node, error) {
	v, err := n.reopen(ctx)
	if err != nil {
		return nil, err
	}
	var then []*widget
	for w := n.widget; w != nil; w = w.above {
		then = append(then, w)
	}
	now, errs := make([]*widget, len(then)), make([]error, len(then))
	var group sync.WaitGroup
	for i, w := range then {
		group.Go(func() { now[i], errs[i] = v.readWidget(ctx, w.path) })
	}
	group.Wait()
	if err := cmp.Or(errs...); err != nil {
		return nil, err
	}
	for i, w := range slices.Backward(then) {
		if now[i] == nil || now[i].role != w.role || now[i].parent != w.parent || now[i].name != w.name && w.namedForGood(i == 0) {
			return nil, errChanged
		}
		now[i].popup, now[i].native, now[i].headerHeight, now[i].projection = w.popup, w.native, w.headerHeight, w.projection
		if w.above != nil {
			v.attach(now[i], now[i+1])
		}
	}
	return n.client.bind(v, now[0]), nil
}

// namedForGood reports whether another name makes it another thing. A title or
// a status line may change; a button's label or a row's content may not.
func (w *widget) namedForGood(target bool) bool {
	if w.role.isRow() {
		return true
	}
	return target && (w.role.isControl() || w.within(func(ancestor *widget) bool { return ancestor.role.isRow() }))
}

// reopen returns the view on the current connection, if its owner is still there.
func (n *node) reopen(ctx context.Context) (*view, error) {
	b, err := n.client.connect(ctx)
	switch {
	case errors.Is(ctx.Err(), context.Canceled):
		return nil, ctx.Err()
	case err != nil && ctx.Err() != nil:
		return nil, errNoAnswer
	case err != nil || b.id != n.view.bus.id:
		return nil, errChanged
	}
	var pid uint32
	if err := optional(b.requestPID(ctx, n.view.name).into(&pid)); err != nil {
		return nil, err
	}
	if int(pid) != n.view.pid {
		return nil, errChanged
	}
	v := *n.view
	v.bus = b
	return &v, nil
}

// Locate implements desktop.Node.
func (n *node) Locate(ctx context.Context, window desktop.Window) (geom.Rect, error) {
	ctx, cancel := context.WithTimeout(ctx, n.client.patience)
	defer cancel()
	now, err := n.verify(ctx)
	if err == nil {
		err = now.follow(ctx, window)
	}
	if err != nil {
		return geom.Rect{}, err
	}
	area := now.view.visible(now.widget)
	if area.Empty() {
		return area, errOutOfSight
	}
	return area, nil
}

// follow places a verified node anew, since its extents do not show that its window
// has another frame or scale, nor on Wayland that it has moved.
func (n *node) follow(ctx context.Context, window desktop.Window) error {
	var line []*widget
	for w := n.widget; w != nil; w = w.above {
		line = append(line, w)
	}
	slices.Reverse(line)
	n.view.top = line[0]
	fits, err := n.view.place(ctx, line[0], window)
	if err == nil && !fits {
		return errChanged
	}
	for i, w := range line[1:] {
		n.view.attach(w, line[i])
	}
	return err
}

// Holds implements desktop.Node.
func (n *node) Holds(ctx context.Context, text string) (bool, error) {
	ctx, cancel := context.WithTimeout(ctx, n.client.patience)
	defer cancel()
	now, err := n.verify(ctx)
	switch {
	case err != nil:
		return false, err
	case now.widget.role == passwordRole:
		return false, errPassword
	case !now.widget.has(textInterface):
		return false, errNoText
	}
	holds, err := now.holds(ctx, text)
	return holds, changedIfRefused(err)
}

func (n *node) holds(ctx context.Context, want string) (bool, error) {
	// In whatever unit the toolkit counts, a text has no more of them than bytes.
	text, count, err := n.view.readText(ctx, n.widget.path, int32(len(want)))
	return err == nil && int(count) <= len(want) && text == want, err
}

func changedIfRefused(err error) error {
	if errors.Is(err, errRefused) {
		return errChanged
	}
	return err
}
