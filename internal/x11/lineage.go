package x11

import "github.com/jezek/xgb/xproto"

// lineage is a window and its ancestors, up to the child of the root. It is
// empty for the root and for a window that is gone.
type lineage []xproto.Window

// surface returns the child of the root, or 0.
func (line lineage) surface() xproto.Window {
	if len(line) == 0 {
		return 0
	}
	return line[len(line)-1]
}

// lineages climbs from all the windows at once, with one round trip a level.
func (c *conn) lineages(windows ...xproto.Window) []lineage {
	lines, climbing := make([]lineage, len(windows)), map[int]xproto.Window{}
	for i, window := range windows {
		if window != c.root && window != 0 {
			climbing[i] = window
		}
	}
	for len(climbing) > 0 {
		cookies := map[int]xproto.QueryTreeCookie{}
		for i, window := range climbing {
			lines[i], cookies[i] = append(lines[i], window), xproto.QueryTree(c.x, window)
		}
		clear(climbing)
		for i, cookie := range cookies {
			if tree, err := cookie.Reply(); err != nil {
				lines[i] = nil
			} else if tree.Parent != c.root {
				climbing[i] = tree.Parent
			}
		}
	}
	return lines
}

// requestLineage returns the function that gives a window's lineage. If that is
// still the likely one, confirming it takes no round trip of its own.
func (c *conn) requestLineage(likely lineage) func(xproto.Window) lineage {
	cookies := make([]xproto.QueryTreeCookie, len(likely))
	for i, window := range likely {
		cookies[i] = xproto.QueryTree(c.x, window)
	}
	return func(window xproto.Window) lineage {
		next := window
		for i, cookie := range cookies {
			tree, err := cookie.Reply()
			if err != nil || next != likely[i] {
				return c.lineages(window)[0]
			}
			next = tree.Parent
		}
		if next != c.root {
			return c.lineages(window)[0]
		}
		return likely
	}
}

// keysGoTo returns the window that the server's focus stands for, or 0.
func (c *conn) keysGoTo(focus xproto.Window, pointer *xproto.QueryPointerReply) xproto.Window {
	if focus == xproto.InputFocusPointerRoot || focus == c.root {
		return pointer.Child
	}
	return focus
}
