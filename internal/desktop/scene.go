package desktop

import (
	"slices"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
)

// Surface names a top-level area that input can reach: a window together with
// its frame, or a popup. Zero is the background.
type Surface uint64

// Kind is the part that a window plays.
type Kind uint8

// The kinds of window.
const (
	Normal   Kind = iota
	Dialog        // also any other window that belongs to another
	Splash        // shown while an application starts
	Popup         // a menu or drop-down list; no window manager places it
	Tooltip       // comes and goes with the pointer
	Unseen        // takes input but has no pixels
	Reserved      // the desktop's own bar, menu or prompt, which only the person may use; it has no PID
)

// Window is one top-level window, in the desktop's coordinates.
type Window struct {
	ID      uint64
	Surface Surface
	Kind    Kind
	Title   string
	Class   string
	PID     int       // from the window system, never from the window's own claim; 0 if unknown
	Bounds  geom.Rect // the application's own area
	Outer   geom.Rect // with its frame
	// Buffer is set for a Wayland client, which knows no place of its own: the
	// area that it draws, shadows included, or Bounds if the compositor does not tell.
	Buffer geom.Rect
	// Scale is how many pixels a Wayland compositor gives each of its logical units there.
	Scale float64
}

// Managed reports whether the window is one that a person can switch to.
func (w Window) Managed() bool { return w.Kind <= Splash }

// Monitor is one output, in the desktop's coordinates.
type Monitor struct {
	Name   string
	Bounds geom.Rect
}

// Scene is the desktop's arrangement at one moment.
type Scene struct {
	Monitors []Monitor
	Layout   uint32   // a digest of Monitors
	Stack    []Window // what is shown, from the top down
	Hidden   []Window // minimised, or on another workspace
	Focus    Surface  // where keys go, which may be no application's window
	Pointer  geom.Point
	// PointerUntold says that Pointer is only where we last sent it, or off every monitor.
	PointerUntold bool
	Blocker       fault.Code // ScreenLocked, DisplayAsleep or empty
}

// Windows returns the shown windows, and then the hidden ones.
func (s Scene) Windows() []Window { return slices.Concat(s.Stack, s.Hidden) }

// Find returns the shown window that has that surface.
func (s Scene) Find(surface Surface) (Window, bool) {
	for _, window := range s.Stack {
		if window.Surface == surface {
			return window, true
		}
	}
	return Window{}, false
}

// Focused returns the application window that has the keyboard. Where a popup
// has taken the focus, that is its application's top window.
func (s Scene) Focused() (Window, bool) {
	holder, shown := s.Find(s.Focus)
	if !shown || holder.Managed() {
		return holder, shown
	}
	for _, window := range s.Stack {
		if window.Managed() && window.PID == holder.PID {
			return window, true
		}
	}
	return holder, holder.Kind == Popup
}
