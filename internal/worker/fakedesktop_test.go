package worker

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net"
	"os"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/keymap"
	"odin-computerd/internal/wire"
)

const (
	shiftKey = 50
	ctrlKey  = 37
	spareKey = 200
)

var screen = geom.Rect{Width: 200, Height: 100}

// window returns one of this process's, which a shared desktop therefore admits.
func window(id uint64, kind desktop.Kind, outer geom.Rect) desktop.Window {
	return desktop.Window{ID: id, Surface: desktop.Surface(id + 1000), Kind: kind, PID: os.Getpid(), Bounds: outer, Outer: outer}
}

// fakeDesktop has two windows side by side, of which the left has the focus.
// It is also the back end's Host, Activator, Binder and Drags.
type fakeDesktop struct {
	desktop.Accessibility // only the inner focus and the focused field are asked for

	sceneDelay atomic.Int64

	lost chan struct{}

	mu       sync.Mutex
	scene    desktop.Scene
	inner    desktop.InnerFocus
	shade    byte // of every pixel
	hung     bool // the application reads no input
	drags    uint64
	cursor   desktop.Cursor
	bound    keymap.Keysym
	down     []desktop.Input
	received []string          // such as "@10,20", "+left", "-a" or "run editor"
	after    map[string]func() // what follows an event, once, under mu
}

func newFakeDesktop() *fakeDesktop {
	left := window(1, desktop.Normal, geom.Rect{Width: 100, Height: 100})
	right := window(2, desktop.Normal, geom.Rect{X: 100, Width: 100, Height: 100})
	return &fakeDesktop{
		lost:  make(chan struct{}),
		after: map[string]func(){},
		scene: desktop.Scene{
			Monitors: []desktop.Monitor{{Name: "main", Bounds: screen}},
			Stack:    []desktop.Window{left, right},
			Focus:    left.Surface,
		},
	}
}

// change is what the person or an application does.
func (d *fakeDesktop) change(do func(*fakeDesktop)) {
	d.mu.Lock()
	defer d.mu.Unlock()
	do(d)
}

// on makes a change when the event arrives.
func (d *fakeDesktop) on(event string, do func(*fakeDesktop)) {
	d.change(func(d *fakeDesktop) { d.after[event] = func() { do(d) } })
}

func (d *fakeDesktop) show(w desktop.Window) { d.scene.Stack = slices.Insert(d.scene.Stack, 0, w) }

func openDialog(d *fakeDesktop) {
	d.show(window(3, desktop.Dialog, geom.Rect{X: 50, Y: 50, Width: 40, Height: 40}))
	d.scene.Focus = d.scene.Stack[0].Surface
}

func focusRight(d *fakeDesktop) { d.scene.Focus = 1002 }

func (d *fakeDesktop) receiveLocked(event string) {
	d.received = append(d.received, event)
	if do := d.after[event]; do != nil {
		delete(d.after, event)
		do()
	}
}

func (d *fakeDesktop) pressLocked(input desktop.Input) {
	d.down = append(d.down, input)
	d.receiveLocked("+" + d.nameLocked(input))
}

// releaseLocked releases those of the inputs that are down, last pressed first.
func (d *fakeDesktop) releaseLocked(inputs []desktop.Input) {
	for _, input := range slices.Backward(slices.Clone(inputs)) {
		if i := slices.Index(d.down, input); i >= 0 {
			d.down = slices.Delete(d.down, i, i+1)
			d.receiveLocked("-" + d.nameLocked(input))
		}
	}
}

func (d *fakeDesktop) nameLocked(input desktop.Input) string {
	switch {
	case input.Button:
		return []string{1: "left", "middle", "right", "wheel_up", "wheel_down"}[input.Code]
	case input.Code == shiftKey:
		return "shift"
	case input.Code == ctrlKey:
		return "ctrl"
	case input.Code == spareKey:
		char, _ := d.bound.Rune()
		return string(char)
	}
	return string(rune(input.Code)) // a letter's keycode is its ASCII code
}

// hangingField stops its application in the middle of an edit.
type hangingField struct {
	desktop.Node
	on *fakeDesktop
}

func (f hangingField) Insert(context.Context, string) (bool, error) {
	f.on.change(hang)
	return false, desktop.ErrEditUncertain
}

func (d *fakeDesktop) FocusedField(context.Context, desktop.Window) (desktop.Node, error) {
	return hangingField{on: d}, nil
}

func (d *fakeDesktop) Keymap() (*keymap.Map, error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	modifier := func(code uint8, name string, mods keymap.Mods) keymap.Key {
		symbol, _ := keymap.Named(name)
		level := keymap.Level{Sym: symbol, Action: keymap.Action{Kind: keymap.SetMods, Mods: mods}}
		return keymap.Key{Code: code, Groups: []keymap.Group{{Levels: []keymap.Level{level}}}}
	}
	keys := []keymap.Key{modifier(ctrlKey, "Control_L", keymap.Control), modifier(shiftKey, "Shift_L", keymap.Shift)}
	shiftable := keymap.KeyType{Mask: keymap.Shift, Entries: []keymap.TypeEntry{{Mods: keymap.Shift, Level: 1}}}
	for letter := keymap.Keysym('a'); letter <= 'z'; letter++ {
		levels := []keymap.Level{{Sym: letter}, {Sym: letter - 'a' + 'A'}}
		keys = append(keys, keymap.Key{Code: uint8(letter), Groups: []keymap.Group{{Type: shiftable, Levels: levels}}})
	}
	spare := keymap.Key{Code: spareKey}
	if d.bound != keymap.NoSymbol {
		spare.Groups = []keymap.Group{{Levels: []keymap.Level{{Sym: d.bound}}}}
	}
	return keymap.New(keymap.Keyboard{Keys: append(keys, spare)}, keymap.Locks{}), nil
}

func (d *fakeDesktop) Scene() (desktop.Scene, error) {
	time.Sleep(time.Duration(d.sceneDelay.Load()))
	d.mu.Lock()
	defer d.mu.Unlock()
	select {
	case <-d.lost:
		return desktop.Scene{}, io.EOF
	default:
	}
	scene := d.scene
	scene.Stack = slices.Clone(scene.Stack)
	return scene, nil
}

func (d *fakeDesktop) InnerFocus(context.Context, desktop.Window) (focus desktop.InnerFocus) {
	d.change(func(d *fakeDesktop) { focus = d.inner })
	return focus
}

func (d *fakeDesktop) FileDialog(context.Context, desktop.Window) (*desktop.FileDialog, bool) {
	return nil, true
}

func (d *fakeDesktop) InnerDialogs(ctx context.Context, w desktop.Window) []desktop.InnerDialog {
	if dialog := d.InnerFocus(ctx, w).Dialog; dialog.ID != "" {
		return []desktop.InnerDialog{dialog}
	}
	return nil
}

func (d *fakeDesktop) SurfaceAt(p geom.Point) (desktop.Surface, error) {
	scene, err := d.Scene()
	for _, w := range scene.Stack {
		if w.Outer.Contains(p) {
			return w.Surface, nil
		}
	}
	return 0, err
}

func (d *fakeDesktop) Capture(area geom.Rect, use func([]byte)) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	use(bytes.Repeat([]byte{d.shade}, 4*area.Width*area.Height))
	return nil
}

func (d *fakeDesktop) Drain(ctx context.Context) bool {
	d.mu.Lock()
	defer d.mu.Unlock()
	return !d.hung && ctx.Err() == nil
}

func (d *fakeDesktop) Begun() uint64 {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.drags
}

func (d *fakeDesktop) Cursor() desktop.Cursor {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.cursor
}

func (d *fakeDesktop) DrainWindow(ctx context.Context, _ desktop.Window) bool {
	for !d.Drain(ctx) && ctx.Err() == nil {
		time.Sleep(time.Millisecond)
	}
	return ctx.Err() == nil
}

func (d *fakeDesktop) DrainForRebinding(ctx context.Context) bool { return d.Drain(ctx) }
func (d *fakeDesktop) Settle(ctx context.Context) bool            { return d.Drain(ctx) }
func (d *fakeDesktop) Still() bool                                { return true }
func (d *fakeDesktop) Motion() desktop.Motion                     { return noMotion{} }
func (d *fakeDesktop) Flush() error                               { return nil }
func (d *fakeDesktop) Opening() bool                              { return false }
func (d *fakeDesktop) CoreDevices() (string, error)               { return "core", nil }
func (d *fakeDesktop) Lost() <-chan struct{}                      { return d.lost }
func (d *fakeDesktop) Environment() []string                      { return nil }
func (d *fakeDesktop) ListenForScripts() (net.Listener, error)    { return nil, errors.ErrUnsupported }
func (d *fakeDesktop) Maximize(desktop.Window) error              { return nil }

func (d *fakeDesktop) SuspendLocks() (func() error, error) { return func() error { return nil }, nil }

func (d *fakeDesktop) ButtonInput(button desktop.Button) (desktop.Input, error) {
	return desktop.Input{Button: true, Code: uint8(button)}, nil
}

func (d *fakeDesktop) Bind(_ uint8, symbol keymap.Keysym) error {
	d.change(func(d *fakeDesktop) { d.bound = symbol })
	return nil
}

func (d *fakeDesktop) Activate(w desktop.Window) error {
	d.change(func(d *fakeDesktop) {
		d.scene.Focus = w.Surface
		d.receiveLocked(fmt.Sprint("activate ", w.ID))
	})
	return nil
}

func (d *fakeDesktop) Run(app desktop.App) (<-chan error, func(), error) {
	d.change(func(d *fakeDesktop) { d.receiveLocked("run " + app.Name) })
	kill := func() { d.change(func(d *fakeDesktop) { d.receiveLocked("kill " + app.Name) }) }
	return make(chan error), kill, nil
}

// noMotion is a screen without animations.
type noMotion struct{}

func (noMotion) NoteInput()                       {}
func (noMotion) Follow()                          {}
func (noMotion) Rest()                            {}
func (noMotion) Resume(context.Context) bool      { return false }
func (noMotion) Study(context.Context, geom.Rect) {}

func (noMotion) Animated(geom.Rect, time.Time, time.Time) func(geom.Point) bool {
	return func(geom.Point) bool { return false }
}

// fakePlatform opens the fake desktop. The tests call none of its other methods.
type fakePlatform struct {
	Platform
	desktop *fakeDesktop
}

func (p fakePlatform) Open(_ context.Context, setup wire.Setup, _ desktop.Describe) (desktop.Backend, error) {
	backend := desktop.Backend{Desktop: p.desktop, Activator: p.desktop, Accessibility: p.desktop, Drags: p.desktop}
	if setup.Isolated {
		backend.Binder = p.desktop
		backend.Host = p.desktop
	}
	return backend, nil
}
