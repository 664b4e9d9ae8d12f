// Package virtual sends input through a virtual pointer and a virtual keyboard, which
// has a keymap of its own. Injector is the guardian's side, and Devices the worker's.
package virtual

import (
	"fmt"
	"maps"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/keymap"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wayland/wl"
)

const (
	hasKeyboard = 2 // among wl_seat's capabilities
	sourceWheel = 0
	// notch is libinput's 15 degrees, which is what a real wheel sends.
	notch                = 15
	vertical, horizontal = 0, 1
)

// buttons has the kernel's codes, from BTN_LEFT on.
var buttons = map[desktop.Button]uint32{
	desktop.ButtonLeft: 0x110, desktop.ButtonRight: 0x111, desktop.ButtonMiddle: 0x112,
	desktop.ButtonBack: 0x113, desktop.ButtonForward: 0x114,
}

var wheels = map[desktop.Button]struct {
	axis  uint32
	steps int32
}{
	desktop.WheelUp: {vertical, -1}, desktop.WheelDown: {vertical, 1},
	desktop.WheelLeft: {horizontal, -1}, desktop.WheelRight: {horizontal, 1},
}

// Quirks are where a compositor needs more than the protocol asks.
type Quirks struct {
	// PersonsLocks is for one that forgets to tell applications the person's locks after our keys.
	PersonsLocks func() (keymap.Locks, error)
	// IgnoresStillPointer is for one that drops a motion within the pointer's logical unit. If a window has
	// opened or moved there since the last motion, a press would then reach nobody, or the wrong place.
	IgnoresStillPointer bool
}

// Injector implements desktop.Injector and desktop.Rebinder.
type Injector struct {
	conn   *wl.Conn
	server proc.Identity
	quirks Quirks

	// loop goes on reading between acts: a compositor drops a client that does not.
	loop     wl.EventLoop // its lock guards the connection and activity
	pointer  *wl.VirtualPointer
	keyboard keyboard
	activity activity
	lastTime uint32 // of our latest event, in milliseconds
	pressed  map[uint32]bool
}

// globals is what an Injector needs of the compositor.
type globals struct {
	seat      *wl.Seat
	pointers  *wl.VirtualPointerManager
	keyboards *wl.VirtualKeyboardManager
}

func bindGlobals(conn *wl.Conn) (o globals, err error) {
	var noSeat, noPointers, noKeyboards error
	o.seat, noSeat = wl.Bind[wl.Seat](conn, 3, 5)
	o.pointers, noPointers = wl.Bind[wl.VirtualPointerManager](conn, 1, 1)
	o.keyboards, noKeyboards = wl.Bind[wl.VirtualKeyboardManager](conn, 1, 1)
	return o, wl.Missing(noSeat, noPointers, noKeyboards)
}

// Examine checks that the compositor at that socket offers what Open needs. It makes no device.
func Examine(display string) error {
	conn, err := wl.DialConfigured(display)
	if err != nil {
		return err
	}
	defer conn.Close()
	_, err = bindGlobals(conn)
	return err
}

// Open connects to the compositor at that socket.
func Open(display string, quirks Quirks) (*Injector, error) {
	conn, err := wl.DialConfigured(display)
	if err != nil {
		return nil, err
	}
	i := &Injector{conn: conn, quirks: quirks, pressed: map[uint32]bool{}}
	if err := i.start(); err != nil {
		conn.Close()
		return nil, err
	}
	return i, nil
}

func (i *Injector) start() error {
	offered, err := bindGlobals(i.conn)
	if err != nil {
		return err
	}
	if i.server, err = proc.Identify(i.conn.Peer()); err != nil {
		return err
	}
	i.keyboard = keyboard{globals: offered, personsLocks: i.quirks.PersonsLocks}
	i.pointer = offered.pointers.CreateVirtualPointer(offered.seat)
	i.activity.start(i.conn, offered.seat)
	i.loop.Start(i.conn)
	return i.Watch()
}

// Server returns the compositor's process.
func (i *Injector) Server() proc.Identity { return i.server }

// Close ends the connection. It releases nothing.
func (i *Injector) Close() { i.conn.Close() }

// Watch implements desktop.Injector.
func (i *Injector) Watch() error {
	if err := i.loop.RoundTrip(); err != nil {
		return wl.Fault(err)
	}
	return i.write(func() error {
		i.activity.watch()
		if i.activity.listener != nil {
			return nil
		}
		// Applications listen for keys only once the seat has a keyboard, so the first key would be lost.
		return i.keyboard.activate()
	})
}

// Check implements desktop.Injector. The worker's wayland.Desktop makes the other checks.
func (i *Injector) Check(*desktop.Guard, []desktop.Input) (desktop.Objection, error) {
	err := i.loop.RoundTrip()
	i.loop.Lock()
	defer i.loop.Unlock()
	if err != nil || !i.activity.foreign {
		return "", wl.Fault(err)
	}
	return desktop.Foreign, nil
}

// Measures implements desktop.Injector.
func (*Injector) Measures() bool { return false }

// Rebind implements desktop.Rebinder. The keymap leaves with the next key.
func (i *Injector) Rebind(bound map[uint8]keymap.Keysym) error {
	if maps.Equal(bound, i.keyboard.bound) {
		return nil
	}
	for code, symbol := range bound {
		if err := checkBinding(code, symbol); err != nil {
			return err
		}
	}
	i.keyboard.bound = bound
	i.keyboard.loaded = false
	return nil
}

// Yield implements desktop.Rebinder.
func (i *Injector) Yield() error {
	if !i.keyboard.mustRestoreLocks() {
		return nil
	}
	return i.write(func() error { return i.keyboard.yield(i.activity.personsKeymap) })
}

// Send implements desktop.Injector.
func (i *Injector) Send(events []desktop.Event) ([]desktop.Input, error) {
	inherited := false
	err := i.write(func() error {
		i.keyboard.modsSent = false
		for _, event := range events {
			inherited = inherited || i.keyboard.isInherited(event)
			if err := i.queue(event); err != nil {
				return err
			}
		}
		return nil
	})
	// No act will end after the release of what a dead guardian held.
	if err == nil && inherited {
		err = i.Yield()
	}
	return nil, err
}

// write sends what queue has queued, and takes all that it sets off for our own doing.
// If queue fails, the connection ends with none of it sent.
func (i *Injector) write(queue func() error) error {
	done := make(chan struct{})
	i.loop.Lock()
	i.conn.Sync(func() { i.activity.ours = true })
	err := queue()
	if err != nil {
		i.conn.Close()
	}
	i.conn.Sync(func() {
		i.activity.ours = false
		close(done)
	})
	i.loop.Unlock()
	if err != nil {
		return err
	}
	return wl.Fault(i.loop.Await(done))
}

// maxAhead is how many milliseconds the gaps between clicks can put our events ahead of the clock.
const maxAhead = 200

func (i *Injector) queue(event desktop.Event) error {
	// Hyprland ignores a wheel event whose time is 0.
	now := max(1, uint32(monotonic().Milliseconds()))
	if ahead := i.lastTime - now; ahead < maxAhead {
		now += ahead
	}
	if event.Again {
		now += uint32(desktop.ClickGap.Milliseconds())
	}
	i.lastTime = now
	button, isButton := buttons[desktop.Button(event.Input.Code)]
	wheel, isWheel := wheels[desktop.Button(event.Input.Code)]
	switch {
	case event.To != nil:
		i.queueMotion(now, *event.To)
	case !event.Input.Button:
		return i.keyboard.queue(now, event.Input.Code, event.Down)
	case isButton:
		i.pointer.Button(now, button, stateOf(event.Down))
		i.pressed[button] = true
		if !event.Down {
			delete(i.pressed, button)
		}
	case !isWheel:
		return fmt.Errorf("there is no button %d", event.Input.Code)
	case !event.Down:
		return nil
	default:
		i.pointer.AxisDiscrete(now, wheel.axis, float64(notch*wheel.steps), wheel.steps)
		i.pointer.AxisSource(sourceWheel)
	}
	i.pointer.Frame()
	return nil
}

func (i *Injector) queueMotion(now uint32, to geom.Point) {
	// With a button down, the detour would become part of the stroke.
	if i.quirks.IgnoresStillPointer && len(i.pressed) == 0 {
		i.pointer.MotionAbsolute(now, uint32(to.X), uint32(to.Y), extent, extent)
		i.pointer.Motion(now, towardsMiddle(to.X), towardsMiddle(to.Y))
	}
	i.pointer.MotionAbsolute(now, uint32(to.X), uint32(to.Y), extent, extent)
	// Hyprland gives applications no frame after an absolute motion, and they wait for one.
	i.pointer.Motion(now, 0, 0)
}

// towardsMiddle returns one logical unit, in a direction that the screen's edge does not block.
func towardsMiddle(coordinate int) float64 {
	if coordinate < extent/2 {
		return 1
	}
	return -1
}

func stateOf(down bool) uint32 {
	if down {
		return 1
	}
	return 0
}

// monotonic is the clock of the person's devices, by which applications time a double click.
func monotonic() time.Duration {
	var now unix.Timespec
	_ = unix.ClockGettime(unix.CLOCK_MONOTONIC, &now) // fails only for an unknown clock
	return time.Duration(now.Nano())
}
