package sway

import (
	"cmp"
	"slices"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/wayland"
)

// scratchpad is the made-up output that holds it.
const scratchpad = "__i3"

// node is what we use of one in get_tree's answer: the root, an output, a workspace, a container or a window.
type node struct {
	ID               uint64
	Name, Layout     string
	Rect             geom.Rect
	WindowRect       geom.Rect `json:"window_rect"`
	DecoRect         geom.Rect `json:"deco_rect"`
	Focused, Visible bool
	FullscreenMode   int `json:"fullscreen_mode"`
	Border           string
	BorderWidth      int `json:"current_border_width"`
	Nodes            []node
	FloatingNodes    []node `json:"floating_nodes"`

	Power            *bool
	CurrentWorkspace string `json:"current_workspace"`

	Shell      string
	PID        int
	AppID      string `json:"app_id"`
	Properties struct {
		Class        string
		TransientFor uint32 `json:"transient_for"`
		WindowType   string `json:"window_type"`
	} `json:"window_properties"`
}

// layer is a window's place in the stack, from the bottom.
type layer int

const (
	tiled layer = iota
	floating
	bars
	fullscreen
	overFullscreen
)

type placed struct {
	desktop.Window
	layer   layer
	visible bool
}

// reader gathers a tree's windows, each layer's from the bottom up.
type reader struct {
	windows []placed
	focus   desktop.Surface
	unshown uint64
}

// read returns the state that a tree shows, the outputs whose power is off, and the newest window that looks unshown, or 0.
func read(root node) (state wayland.State, asleep []string, unshown uint64) {
	var r reader
	for _, output := range root.Nodes {
		first := len(r.windows)
		for _, workspace := range output.Nodes {
			r.readWorkspace(workspace)
			if workspace.Name == output.CurrentWorkspace {
				r.addBars(output, workspace.Rect)
			}
		}
		if output.Name == scratchpad {
			continue
		}
		// One that is off keeps its place, which the pointer's coordinates depend on.
		state.Outputs = append(state.Outputs, wayland.Output{Name: output.Name, Logical: output.Rect})
		if output.Power != nil && !*output.Power {
			asleep = append(asleep, output.Name)
			if slices.ContainsFunc(r.windows[first:], func(w placed) bool { return w.Surface == r.focus }) {
				state.Blocker = fault.DisplayAsleep
			}
		}
	}
	if len(asleep) == len(state.Outputs) {
		state.Blocker = fault.DisplayAsleep
	}
	r.findDialogs()
	slices.SortStableFunc(r.windows, func(a, b placed) int { return cmp.Compare(a.layer, b.layer) })
	for _, w := range slices.Backward(r.windows) {
		if w.visible {
			state.Stack = append(state.Stack, w.Window)
		} else {
			state.Hidden = append(state.Hidden, w.Window)
		}
	}
	state.Focus = r.focus
	return state, asleep, r.unshown
}

func (r *reader) readWorkspace(workspace node) {
	first := len(r.windows)
	for _, child := range workspace.Nodes {
		r.readContainer(child, workspace.Layout, tiled)
	}
	for _, child := range workspace.FloatingNodes {
		r.readContainer(child, "", floating)
	}
	// All that sway shows with a fullscreen window is that window's dialogs, above it.
	if mine := r.windows[first:]; slices.ContainsFunc(mine, func(w placed) bool { return w.layer == fullscreen }) {
		for i := range mine {
			if mine[i].layer == floating && mine[i].visible {
				mine[i].layer = overFullscreen
			}
		}
	}
}

func (r *reader) readContainer(n node, parentLayout string, at layer) {
	if n.FullscreenMode != 0 {
		at = fullscreen
	}
	for _, child := range n.Nodes {
		r.readContainer(child, n.Layout, at)
	}
	if n.Shell == "" {
		return
	}
	w := desktop.Window{
		ID: n.ID, Surface: desktop.Surface(n.ID), Title: n.Name, Class: cmp.Or(n.AppID, n.Properties.Class), PID: max(n.PID, 0),
		Bounds: n.WindowRect.Moved(n.Rect.X, n.Rect.Y), Outer: n.Rect,
	}
	// A title bar lies above rect. In a row of tabs it may be any window's.
	if parentLayout != "tabbed" && parentLayout != "stacked" {
		w.Outer.Y = w.Outer.Y - n.DecoRect.Height
		w.Outer.Height = w.Outer.Height + n.DecoRect.Height
	}
	switch {
	case n.Shell != "xwayland":
		w.Buffer = w.Bounds
	case n.Properties.WindowType == "splash":
		w.Kind = desktop.Splash
	case n.Properties.WindowType == "dialog" || n.Properties.TransientFor != 0:
		w.Kind = desktop.Dialog
	}
	if n.Focused {
		r.focus = w.Surface
	}
	// The tree gives the border as it is on the screen, where a new window has none.
	if n.Visible && n.Border == "none" && n.BorderWidth == 0 {
		r.unshown = max(r.unshown, n.ID)
	}
	r.windows = append(r.windows, placed{w, at, n.Visible})
}

// findDialogs stands in for a Wayland window's parent, which sway does not tell.
// It floats every window that has one, and a parent is older than its dialog.
func (r *reader) findDialogs() {
	for i, w := range r.windows {
		isOlder := func(other placed) bool { return other.PID == w.PID && other.ID < w.ID }
		if (w.layer == floating || w.layer == overFullscreen) && !w.Buffer.Empty() && slices.ContainsFunc(r.windows, isOlder) {
			r.windows[i].Kind = desktop.Dialog
		}
	}
}

// addBars covers the edges that a workspace leaves free, since sway does not list its bars.
func (r *reader) addBars(output node, inner geom.Rect) {
	const barSurfaces = 1 << 40 // beyond any node's ID
	outer := output.Rect
	right, bottom := inner.X+inner.Width, inner.Y+inner.Height
	for side, edge := range []geom.Rect{
		{X: outer.X, Y: outer.Y, Width: outer.Width, Height: inner.Y - outer.Y},
		{X: outer.X, Y: bottom, Width: outer.Width, Height: outer.Y + outer.Height - bottom},
		{X: outer.X, Y: inner.Y, Width: inner.X - outer.X, Height: inner.Height},
		{X: right, Y: inner.Y, Width: outer.X + outer.Width - right, Height: inner.Height},
	} {
		if !edge.Empty() {
			id := barSurfaces + output.ID*4 + uint64(side)
			bar := desktop.Window{ID: id, Surface: desktop.Surface(id), Kind: desktop.Reserved, Bounds: edge, Outer: edge}
			r.windows = append(r.windows, placed{bar, bars, true})
		}
	}
}
