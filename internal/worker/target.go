package worker

import (
	"os"
	"slices"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/proc"
)

// This file decides whether the desktop is still the one that the caller saw,
// and whether its windows may be given input at all.

// blocker says why a monitor takes no input now. An isolated desktop always does.
func (w *worker) blocker(scene desktop.Scene, monitor desktop.Monitor) *fault.Error {
	focused, found := scene.Focused()
	switch {
	case w.setup.Isolated:
		return nil
	case scene.Blocker == fault.ScreenLocked:
		return fault.New(scene.Blocker, "the screen is locked")
	case scene.Blocker != "":
		return fault.New(scene.Blocker, "the display is asleep")
	case focused.Kind == desktop.Reserved:
		return w.provenance(focused)
	case !found:
		return fault.New(fault.NoFocusedApplication, "no application has the focus")
	case focused.Outer.Intersect(monitor.Bounds).Empty():
		return fault.New(fault.OutsideSource, "the focused window is not on %s", monitor.Name)
	}
	return w.provenance(focused)
}

// provenance admits a window by its process, never by its title or class.
func (w *worker) provenance(window desktop.Window) *fault.Error {
	if w.setup.Isolated {
		return nil
	}
	if window.Kind == desktop.Reserved {
		return fault.New(fault.ReservedForUser, "the input would reach the desktop's own bar, menu or prompt")
	}
	owner, err := proc.Owner(window.PID)
	if err != nil {
		return fault.New(fault.ProcessUnreadable, "the window's process is remote or hidden from the worker")
	}
	if owner != os.Getuid() {
		return fault.New(fault.UIDMismatch, "the window's process belongs to uid %d, and the worker runs as uid %d", owner, os.Getuid())
	}
	return nil
}

// sameWindow includes the process, since a new client may be given an old one's IDs.
func sameWindow(a, b desktop.Window) bool { return a.ID == b.ID && a.PID == b.PID }

func samePlace(a, b desktop.Window) bool { return sameWindow(a, b) && a.Outer == b.Outer }

func has(windows []desktop.Window, window desktop.Window) bool {
	return slices.ContainsFunc(windows, func(other desktop.Window) bool { return sameWindow(window, other) })
}

// departure says how the monitors or the focused window differ, if they do.
func departure(then, now desktop.Scene) desktop.Objection {
	before, _ := then.Focused()
	after, _ := now.Focused()
	switch {
	case then.Layout != now.Layout:
		return desktop.LayoutChanged
	case !sameWindow(before, after):
		return desktop.FocusChanged
	case before.Outer != after.Outer:
		return desktop.WindowMoved
	}
	return ""
}

// appeared returns the windows that are shown now and were not then.
func appeared(then, now desktop.Scene) []desktop.Window {
	return slices.DeleteFunc(slices.Clone(now.Stack), func(window desktop.Window) bool { return has(then.Stack, window) })
}

func isPopup(window desktop.Window) bool { return window.Kind == desktop.Popup }

// popupsDiffer reports whether a menu opened or closed. An open menu gets every
// key and the next click, wherever they were aimed.
func popupsDiffer(then, now desktop.Scene) bool {
	return slices.ContainsFunc(appeared(then, now), isPopup) || slices.ContainsFunc(appeared(now, then), isPopup)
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

// sameCover reports whether a press at p reaches now what it would have then.
func sameCover(then, now desktop.Scene, p geom.Point, surface desktop.Surface) bool {
	return slices.EqualFunc(cover(then, p, surface), cover(now, p, surface), samePlace)
}
