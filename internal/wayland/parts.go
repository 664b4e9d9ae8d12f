// Package wayland makes a desktop.Desktop out of the Parts that one compositor
// offers. Its subpackages and package portal provide the parts, and the injectors that the guardian uses.
//
// Parts speak the compositor's logical coordinates. The worker gets pixels: see layout.
package wayland

import (
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/keymap"
)

// ReplyTimeout bounds every wait for one answer of a compositor.
const ReplyTimeout = 3 * time.Second

// Parts are one session's ways to a compositor. Each is safe for concurrent use.
type Parts struct {
	Scope   Scope
	Frames  Frames
	Devices Devices
	// Handover is set where the guardian cannot connect by itself.
	Handover *desktop.Handover
}

// Scope is the compositor's own word on its windows. Without it there is no input.
// One that can also raise and focus a window has the method of desktop.Activator, and likewise desktop.Arranger.
type Scope interface {
	// Snapshot asks anew. It is called before every key, so it is one quick round trip.
	Snapshot() (State, error)
	// Compositor returns the compositor's pid.
	Compositor() int
	// Lost is closed when the scope can no longer be had or trusted.
	Lost() <-chan struct{}
}

// State is a desktop at one moment.
type State struct {
	Outputs []Output
	// Stack is what is shown, from the top down: popups and the shell's own
	// surfaces too, where the compositor tells. A Surface is never 0, and Outer is
	// what takes input. Hidden is minimised, or on another workspace.
	Stack, Hidden []desktop.Window
	// Focus is where keys go. While the shell itself has them, as in an overview
	// or a system prompt, it is 0 or a surface that is not in Stack.
	Focus   desktop.Surface
	Opening bool       // a window exists that is not drawn yet
	Blocker fault.Code // ScreenLocked, DisplayAsleep or empty

	// The rest is left zero by a compositor that does not tell.
	Pointer *geom.Point
	Locks   keymap.Locks // those under which our keys would be read
	Pressed bool         // a modifier or a button is down, ours or not
	Foreign uint64       // rises with each input that is known not to be ours
	// DevicesUnknown says that our own input would still count as Foreign.
	DevicesUnknown bool
}

// Output is a monitor that is on.
type Output struct {
	Name    string
	Logical geom.Rect
}

// Frames gives the pixels of the granted outputs.
type Frames interface {
	// Size returns the size of that output's upright picture, without capturing
	// one, or false if the output is not granted.
	Size(output Output) (geom.Size, bool)
	// Capture lends use the newest whole picture of that size, without the pointer,
	// as rows of bytes B, G, R and one unused. Nothing may pad the rows.
	Capture(output Output, use func(bgrx []byte, size geom.Size)) error
	// Follow keeps LastDrawn exact until stop is called.
	Follow() (stop func())
	// LastDrawn returns a time after which no granted output is known to have changed.
	LastDrawn() time.Time
	// Lost is closed when there will be no more pictures: the person has stopped
	// sharing, or the stream or the compositor has gone.
	Lost() <-chan struct{}
}

// Devices is the worker's knowledge of the keyboard and pointer that the guardian
// sends through. Key codes are XKB's, and a button's code is its desktop.Button.
// Devices with a keymap of their own also have the methods of OwnKeymap.
type Devices interface {
	// Keymap returns the map by which our next key would be read, given State.Locks.
	// A press is refused once Keymap(…).State() differs from the one it was planned under.
	Keymap(locks keymap.Locks) (*keymap.Map, error)
	// Aim returns the desktop.Event's To that puts the pointer at x and y, which
	// count logical units from the corner of one of the outputs.
	Aim(output Output, x, y float64, all []Output) (geom.Point, error)
}

// OwnKeymap is a keyboard that is ours alone. Each press carries Bound to the guardian.
type OwnKeymap interface {
	desktop.Binder
	Bound() map[uint8]keymap.Keysym
}
