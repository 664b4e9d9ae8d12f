// Package target holds the rules on where input may go: whether the desktop is still
// the one that the caller saw, and whether its windows may be given input at all.
package target

import (
	"slices"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
)

// SameWindow includes the process, since a new client may be given an old one's IDs.
func SameWindow(a, b desktop.Window) bool { return a.ID == b.ID && a.PID == b.PID }

// SamePlace reports whether the two are one window that has not moved.
func SamePlace(a, b desktop.Window) bool { return SameWindow(a, b) && a.Outer == b.Outer }

// Contains reports whether the window is among the others, wherever it is now.
func Contains(windows []desktop.Window, window desktop.Window) bool {
	return slices.ContainsFunc(windows, func(other desktop.Window) bool { return SameWindow(window, other) })
}

// Change says how the monitors or the focused window differ, if they do.
func Change(then, now desktop.Scene) desktop.Objection {
	before, _ := then.Focused()
	after, _ := now.Focused()
	switch {
	case then.Layout != now.Layout:
		return desktop.LayoutChanged
	case !SameWindow(before, after):
		return desktop.FocusChanged
	case before.Outer != after.Outer:
		return desktop.WindowMoved
	}
	return ""
}

// Appeared returns the windows that are shown now and were not then.
func Appeared(then, now desktop.Scene) []desktop.Window {
	return slices.DeleteFunc(slices.Clone(now.Stack), func(window desktop.Window) bool { return Contains(then.Stack, window) })
}

// WindowOpened reports whether one of those is a window of its own, and no menu or tooltip.
func WindowOpened(then, now desktop.Scene) bool {
	return slices.ContainsFunc(Appeared(then, now), desktop.Window.Managed)
}

// IsPopup reports whether the window is a menu or a drop-down list.
func IsPopup(window desktop.Window) bool { return window.Kind == desktop.Popup }

// PopupsDiffer reports whether a menu opened or closed. An open menu gets every
// key and the next click, wherever they were aimed.
func PopupsDiffer(then, now desktop.Scene) bool {
	return slices.ContainsFunc(Appeared(then, now), IsPopup) || slices.ContainsFunc(Appeared(now, then), IsPopup)
}

// cover returns the windows over p from the top down to surface. Those above it
// let clicks through. A tooltip that has gone was never what the caller aimed at.
func cover(scene desktop.Scene, p geom.Point, surface desktop.Surface) (windows []desktop.Window) {
	for _, window := range scene.Stack {
		if window.Surface == surface {
			return append(windows, window)
		}
		if window.Outer.Contains(p) && window.Kind != desktop.Tooltip {
			windows = append(windows, window)
		}
	}
	return windows
}

// SameCover reports whether a press at p reaches now what it would have then.
func SameCover(then, now desktop.Scene, p geom.Point, surface desktop.Surface) bool {
	return slices.EqualFunc(cover(then, p, surface), cover(now, p, surface), SamePlace)
}
