// Package desktop is where the worker and the guardian meet a window system.
// The comments on these interfaces are the contract that a back end keeps.
package desktop

import (
	"context"
	"time"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/keymap"
)

// Backend is an open desktop. What follows Accessibility is nil where it has no such part.
type Backend struct {
	Desktop
	Accessibility Accessibility
	Activator     Activator
	Arranger      Arranger
	Roles         Roles
	Binder        Binder
	Damage        Damage
	Pinger        Pinger
	Drags         Drags
	Host          Host
	Clipboard     Clipboard
	Browser       Browser
	Pages         Pages
	FileRequests  FileRequests
	Checker       Checker
	Handover      *Handover
}

// RootCause puts a lost display in place of whichever failure it has caused. Nil stays nil.
func (b Backend) RootCause(err error) error {
	if err == nil {
		return nil
	}
	select {
	case <-b.Lost():
		return LostError()
	default:
		return err
	}
}

// LostError says that Desktop.Lost has been closed.
func LostError() error {
	return fault.New(fault.DesktopLost, "the display has gone away, or is no longer shared")
}

// Desktop is everything that a worker may ask of a window system. None of it
// sends input. It is safe for concurrent use.
type Desktop interface {
	Screen
	Windows
	Devices
	// Lost is closed when the window system has gone away.
	Lost() <-chan struct{}
}

// Screen gives pixels.
type Screen interface {
	// Capture lends use the pixels of area, row by row, as bytes B, G, R and one unused.
	Capture(area geom.Rect, use func(bgrx []byte)) error
	// Still reports whether nothing has changed just now, but for steady animations.
	Still() bool
	// Motion returns the same each time.
	Motion() Motion
}

// Motion tells steady animations, such as spinners, videos and carets, from other changes.
type Motion interface {
	// NoteInput says that input was sent. Its effects are no animation, however often it comes.
	NoteInput()
	// Follow watches in the background for some seconds, or until NoteInput or Rest.
	Follow()
	Rest()
	// Resume watches briefly if the screen has been unwatched and is being drawn on, and reports whether it did.
	Resume(ctx context.Context) bool
	// Study waits, for a bounded time, until what has lately changed by itself in the area has stopped or proved steady.
	Study(ctx context.Context, area geom.Rect)
	// Animated returns a test for the points of a monitor that animations have touched since seenAt.
	// Only those count that began before beganBy, and still run.
	Animated(monitor geom.Rect, seenAt, beganBy time.Time) func(geom.Point) bool
}

// Damage is for a window system that reports all drawing, in step with its answers.
type Damage interface {
	// DrawnSince reports false only if nothing was drawn between then and the latest answer.
	DrawnSince(then time.Time) bool
}

// Pinger is for a window system where a question to an application queues behind its keys.
type Pinger interface {
	// BeginDrain returns a Drain for only the keys sent so far, or nil if the focused application cannot be asked.
	BeginDrain() func(context.Context) bool
}

// Drags is for a window system that shows drag and drop to a bystander.
type Drags interface {
	// Begun returns a count that rises when an application begins a drag and drop.
	Begun() uint64
	// DrainWindow waits until the window's application has read what was sent to it, if it can be asked.
	// It reports false if ctx ended first.
	DrainWindow(ctx context.Context, window Window) bool
	// Cursor returns the pointer's shape.
	Cursor() Cursor
}

// Cursor is a shape of the pointer. Only a named one says what a release would do.
type Cursor struct {
	Serial         uint32
	Drops, Refuses bool
}

// Windows tells what is where, and when applications have caught up.
type Windows interface {
	// Scene returns the monitors and windows as they are now.
	Scene() (Scene, error)
	// SurfaceAt returns the surface that a press at p would reach, or 0.
	SurfaceAt(p geom.Point) (Surface, error)
	// Drain waits until the focused application has read all input sent so
	// far. It reports false if that could not be shown in a bounded time. One
	// that answers no ping and never sleeps is soon taken to have read it.
	Drain(ctx context.Context) bool
	// DrainForRebinding is Drain before a key changes its meaning. Where an unread
	// key would change too, it takes nothing for granted, and waits longer.
	DrainForRebinding(ctx context.Context) bool
	// Flush succeeds if the window system has just been seen to owe its clients nothing.
	Flush() error
	// Opening reports whether an application has begun to open a window.
	Opening() bool
	// Settle drains, waits for any opening window, and then until the screen is
	// still. It reports false if it gave up, which it does in a bounded time.
	Settle(ctx context.Context) bool
}

// Activator switches windows without input, which not every compositor lets us.
type Activator interface {
	// Activate asks for the window to be raised and focused.
	Activate(window Window) error
}

// Devices describes the keyboard and pointer that our input goes through.
type Devices interface {
	// Keymap returns the map and locks by which our next key would be read.
	Keymap() (*keymap.Map, error)
	// ButtonInput returns what to press for applications to see that button,
	// which differs on a left-handed desktop.
	ButtonInput(button Button) (Input, error)
	// CoreDevices describes the core devices, for comparison with itself
	// later. It is empty where there are none.
	CoreDevices() (string, error)
}

// Binder changes the keymap. Only a keyboard that is ours alone has one.
type Binder interface {
	// Bind gives a spare key that symbol on every level.
	Bind(code uint8, symbol keymap.Keysym) error
	// SuspendLocks turns the lock keys off until restore is called.
	SuspendLocks() (restore func() error, err error)
}

// Button is a pointer button as applications see it.
type Button uint8

// The buttons, with the wheel's four directions among them.
const (
	ButtonLeft Button = iota + 1
	ButtonMiddle
	ButtonRight
	WheelUp
	WheelDown
	WheelLeft
	WheelRight
	ButtonBack
	ButtonForward
)
