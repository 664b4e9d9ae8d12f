package atspi

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/proc"
)

// knownFocus is the last answer of InnerFocus, which holds while its node keeps the keyboard.
type knownFocus struct {
	window desktop.Window
	view   *view
	parts  []reference // the window's children
	widget *widget     // nil if none was found
	focus  desktop.InnerFocus
}

// holds takes one round trip. A page of Chromium's keeps a focus of its own, so it
// also checks that the page is still in its place, and that the window has the same parts.
func (k *knownFocus) holds(ctx context.Context, window desktop.Window) bool {
	if k.widget == nil || k.window.Bounds != window.Bounds {
		return false
	}
	v := k.view
	if !v.isBrowser() {
		states, err := v.readStates(ctx, k.widget.path)
		return err == nil && states.any(focused) && !states.gone()
	}
	page := cmp.Or(k.widget.page(), k.widget)
	var parts []reference
	var parent reference
	partsReply := v.call(ctx, v.top.path, accessibleInterface+".GetChildren")
	parentReply := v.property(ctx, page.path, accessibleInterface, "Parent")
	states, err := v.readStates(ctx, k.widget.path)
	return cmp.Or(err, partsReply.into(&parts), parentReply.into(&parent)) == nil &&
		states.any(focused) && !states.gone() && slices.Equal(parts, k.parts) && parent == page.parent
}

// hasInnerDialogs is false for GTK 3 and Swing, whose dialogs are windows, and whose trees are slow to search.
func hasInnerDialogs(v *view) bool { return v.toolkit != gtk3 && v.toolkit != java }

// InnerFocus implements desktop.Accessibility.
func (c *Client) InnerFocus(ctx context.Context, window desktop.Window) desktop.InnerFocus {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	last := c.lastFocus.Load()
	if last != nil && last.window.ID == window.ID && last.window.PID == window.PID {
		if !hasInnerDialogs(last.view) {
			return desktop.InnerFocus{}
		}
		if last.holds(ctx, window) {
			return last.focus
		}
	}
	v, err := c.open(ctx, window)
	if err != nil {
		return desktop.InnerFocus{}
	}
	known := &knownFocus{window: window, view: v}
	if hasInnerDialogs(v) && v.call(ctx, v.top.path, accessibleInterface+".GetChildren").into(&known.parts) == nil {
		for _, path := range findFocused(ctx, v) {
			// A browser's own dialog comes after the page, and so wins over a dialog of the page's.
			if w, focus := describeFocus(ctx, v, path); w != nil && (known.focus.Dialog.ID == "" || focus.Dialog.ID != "") {
				known.widget = w
				known.focus = focus
			}
		}
		if prompt := findPrompt(ctx, v, known.parts); prompt != nil && !known.focus.Dialog.Bounds.Covers(prompt.area()) {
			known.focus = desktop.InnerFocus{ID: idOf(v, prompt), Dialog: innerDialog(v, prompt)}
		}
		known.focus.Late = v.toolkit == firefox && known.focus.ID != ""
	}
	c.lastFocus.Store(known)
	return known.focus
}

// InnerDialogs implements desktop.Accessibility.
func (c *Client) InnerDialogs(ctx context.Context, window desktop.Window) (dialogs []desktop.InnerDialog) {
	if dialog := c.InnerFocus(ctx, window).Dialog; dialog.ID != "" {
		dialogs = append(dialogs, dialog)
	}
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	v, err := c.open(ctx, window)
	if err != nil || !hasInnerDialogs(v) {
		return dialogs
	}
	widgets, _ := v.walkTree(ctx) // what was found in time is all that can be said
	for _, w := range widgets {
		if w != v.top && !v.visible(w).Empty() && isDialog(ctx, v, w) {
			dialogs = append(dialogs, innerDialog(v, w))
		}
	}
	return dialogs
}

// HasKeyboard implements desktop.Node.
func (n *node) HasKeyboard(ctx context.Context) bool {
	ctx, cancel := context.WithTimeout(ctx, n.client.timeout)
	defer cancel()
	now, err := n.verifyEvenHidden(ctx)
	if err != nil {
		return false
	}
	switch w := now.widget; {
	case w.states.any(focused):
	case w.role == "list box": // which passes the focus on to an option
		return len(searchFocused(ctx, now.view, w.path, 0)) > 0
	default:
		return w.inMenu() && w.states.any(selected) && w.role != "list item"
	}
	if now.view.toolkit != chromium || !now.widget.onWebPage() {
		return true
	}
	// The page's own focus stays where it was while the address bar has the keyboard.
	paths := findFocused(ctx, now.view)
	return len(paths) > 0 && !slices.ContainsFunc(paths, func(path dbus.ObjectPath) bool {
		other, _ := describeFocus(ctx, now.view, path)
		return other != nil && !other.onWebPage() && other.role != "document web"
	})
}

// findFocused returns the nodes that claim the keyboard, the outer ones first.
func findFocused(ctx context.Context, v *view) (paths []dbus.ObjectPath) {
	if !v.top.has(collectionInterface) || !v.isBrowser() {
		return searchFocused(ctx, v, v.top.path, 0)
	}
	if isSlowToSearch(v) {
		if paths = searchFocused(ctx, v, v.top.path, 0); paths != nil {
			return paths
		}
	}
	defer noteSearch(v, time.Now())
	// A page is searched inside its browser, since the focus may have been scrolled away.
	const matchAll, inTreeOrder, most = int32(1), uint32(1), int32(0)
	rule := matchRule{States: []int32{int32(focused), 0}, Attributes: map[string]string{}}
	rule.StatesMatch, rule.AttributesMatch, rule.RolesMatch, rule.InterfacesMatch = matchAll, matchAll, matchAll, matchAll
	var matches []reference
	_ = v.call(ctx, v.top.path, collectionInterface+".GetMatches", rule, inTreeOrder, most, true).into(&matches) // a failure finds none
	for _, match := range matches {
		paths = append(paths, match.Path)
	}
	return paths
}

// A browser searches all of a page. After one that took slowSearch, the part in sight is tried first for slowSpell.
const (
	slowSearch = 200 * time.Millisecond
	slowSpell  = 30 * time.Second
)

// slowWindow is the last one whose search was slow.
type slowWindow struct {
	id    string
	until time.Time
}

func isSlowToSearch(v *view) bool {
	slow := v.bus.slow.Load()
	return slow != nil && slow.id == idOf(v, v.top) && time.Now().Before(slow.until)
}

func noteSearch(v *view, began time.Time) {
	if time.Since(began) > slowSearch {
		v.bus.slow.Store(&slowWindow{idOf(v, v.top), time.Now().Add(slowSpell)})
	}
}

// matchRule is AT-SPI's description of the nodes to search for.
type matchRule struct {
	States          []int32
	StatesMatch     int32
	Attributes      map[string]string
	AttributesMatch int32
	Roles           []int32
	RolesMatch      int32
	Interfaces      []string
	InterfacesMatch int32
	Invert          bool
}

// searchFocused reads no more of each showing node than its states and its children.
func searchFocused(ctx context.Context, v *view, path dbus.ObjectPath, depth int) (paths []dbus.ObjectPath) {
	if depth == 0 {
		defer proc.AllowGarbage()()
	}
	var count int32
	countReply := v.property(ctx, path, accessibleInterface, "ChildCount")
	states, err := v.readStates(ctx, path)
	if err != nil || !states.shown() || depth > maxDepth {
		return nil
	}
	if states.any(focused) && depth > 0 {
		return []dbus.ObjectPath{path}
	}
	if countReply.into(&count) != nil || count == 0 || count > maxManagedChildren || states.any(managesDescendants) {
		return nil
	}
	children, _ := v.childrenOf(ctx, path, count, maxManagedChildren) // a node that has gone has none
	found := make([][]dbus.ObjectPath, len(children))
	var group sync.WaitGroup
	for i, child := range children {
		if child.Owner == v.name && !child.null() {
			group.Go(func() { found[i] = searchFocused(ctx, v, child.Path, depth+1) })
		}
	}
	group.Wait()
	return slices.Concat(found...)
}

// describeFocus climbs from a focused node to its window, and notes the nearest dialog on the way.
func describeFocus(ctx context.Context, v *view, path dbus.ObjectPath) (*widget, desktop.InnerFocus) {
	var lineage []*widget
	for path != v.top.path && len(lineage) < maxDepth {
		w, _ := v.readEvenHidden(ctx, path)
		if w == nil || w.parent.null() {
			break
		}
		lineage = slices.Insert(lineage, 0, w)
		path = w.parent.Path
	}
	if len(lineage) == 0 {
		return nil, desktop.InnerFocus{}
	}
	var focus desktop.InnerFocus
	parent := v.top
	for _, w := range lineage {
		v.attach(w, parent)
		parent = w
		focus.ID = idOf(v, w)
		focus.Button = w.role == "push button"
		focus.Field = w.states.writable()
		focus.Bounds = w.area()
		if isDialog(ctx, v, w) {
			focus.Dialog = innerDialog(v, w)
		}
	}
	return parent, focus
}

func isDialog(ctx context.Context, v *view, w *widget) bool {
	switch {
	case w.popover || w.inMenu():
		return false
	case w.role == "dialog" || w.role == "file chooser" || w.states.any(modal):
		return true
	case w.role == "alert" && !v.isBrowser():
		return true
	case w.role == "alert" || w.role == "panel" && v.toolkit == firefox && w.states.any(focusable):
		// A browser's alert may be a mere message, and Firefox gives its own prompts no role.
		attributes, _ := v.readAttributes(ctx, w.path)
		return strings.HasSuffix(attributes["xml-roles"], "dialog")
	}
	return false
}

func innerDialog(v *view, w *widget) desktop.InnerDialog {
	return desktop.InnerDialog{ID: idOf(v, w), Title: w.name, Bounds: w.area()}
}

func idOf(v *view, w *widget) string { return v.name + string(w.path) }
