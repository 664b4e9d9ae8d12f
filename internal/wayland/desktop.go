package wayland

import (
	"sync"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/keymap"
	"odin-computerd/internal/settle"
)

// Desktop implements desktop.Desktop and desktop.Checker.
type Desktop struct {
	parts   Parts
	lost    chan struct{}
	watcher *settle.Watcher

	mu       sync.Mutex
	layout   layout    // at the latest snapshot
	opening  bool      // likewise
	lastSent *position // the last place that we sent the pointer to

	inputWatch inputWatch
}

// position is one place in both units.
type position struct{ pixel, unit geom.Point }

// snapshot is a State with the layout of its outputs.
type snapshot struct {
	State
	layout layout
}

// New returns the desktop that the parts make.
func New(parts Parts) *Desktop {
	d := &Desktop{parts: parts, lost: make(chan struct{})}
	d.watcher = settle.NewWatcher(frames{d}, timing)
	go func() {
		select {
		case <-parts.Scope.Lost():
		case <-parts.Frames.Lost():
		}
		close(d.lost)
	}()
	return d
}

// Lost implements desktop.Desktop.
func (d *Desktop) Lost() <-chan struct{} { return d.lost }

func (d *Desktop) snapshot() (snapshot, error) {
	state, err := d.parts.Scope.Snapshot()
	if err != nil {
		return snapshot{}, err
	}
	s := snapshot{state, newLayout(state.Outputs, d.parts.Frames.Size)}
	d.mu.Lock()
	defer d.mu.Unlock()
	d.layout, d.opening = s.layout, s.Opening
	return s, nil
}

func (d *Desktop) latest() (layout, *position) {
	d.mu.Lock()
	defer d.mu.Unlock()
	return d.layout, d.lastSent
}

// Scene implements desktop.Windows.
func (d *Desktop) Scene() (desktop.Scene, error) {
	s, err := d.snapshot()
	scene := s.scene()
	switch _, lastSent := d.latest(); {
	case lastSent != nil && (s.Pointer == nil || near(*s.Pointer, lastSent.unit)):
		scene.Pointer = lastSent.pixel // finer than the compositor's whole units
	case s.Pointer != nil:
		scene.Pointer = s.layout.pixelAt(*s.Pointer)
	default:
		scene.Pointer = s.layout.offScreen()
	}
	return scene, err
}

func (s snapshot) scene() desktop.Scene {
	return desktop.Scene{
		Monitors: s.layout.monitors(), Layout: s.layout.digest(), Stack: s.layout.place(s.Stack), Hidden: s.layout.place(s.Hidden),
		Focus: s.Focus, Blocker: s.Blocker, PointerUntold: s.Pointer == nil,
	}
}

// offScreen returns a point above and to the left of every screen.
func (l layout) offScreen() geom.Point {
	var all geom.Rect
	for _, s := range l {
		all = all.Union(s.pixels)
	}
	return geom.Point{X: all.X - 1, Y: all.Y - 1}
}

// near allows for a compositor that rounds the pointer's place rather than cutting it off.
func near(reported, lastSent geom.Point) bool {
	return geom.Rect{X: lastSent.X, Y: lastSent.Y, Width: 2, Height: 2}.Contains(reported)
}

// SurfaceAt implements desktop.Windows.
func (d *Desktop) SurfaceAt(p geom.Point) (desktop.Surface, error) {
	s, err := d.snapshot()
	return s.surfaceAt(p), err
}

func (s snapshot) surfaceAt(p geom.Point) desktop.Surface {
	screen, shown := s.layout.showing(p)
	for _, window := range s.Stack {
		if shown && window.Outer.Contains(screen.unitAt(p)) {
			return window.Surface
		}
	}
	return 0
}

func layoutChanged() error { return fault.New(fault.TargetChanged, "%s", desktop.LayoutChanged) }

// Capture implements desktop.Screen, for whole monitors.
func (d *Desktop) Capture(area geom.Rect, use func(bgrx []byte)) error {
	l, _ := d.latest()
	screen, shown := l.showing(area.Center())
	if !shown || screen.pixels != area {
		return layoutChanged()
	}
	fits := false
	err := d.parts.Frames.Capture(screen.Output, func(bgrx []byte, size geom.Size) {
		fits = size == area.Size()
		if fits {
			use(bgrx)
		}
	})
	if err == nil && !fits {
		return layoutChanged()
	}
	return err
}

// Keymap implements desktop.Devices.
func (d *Desktop) Keymap() (*keymap.Map, error) {
	s, err := d.snapshot()
	if err != nil {
		return nil, err
	}
	return d.parts.Devices.Keymap(s.Locks)
}

// ButtonInput implements desktop.Devices. Left-handedness is a setting of the person's own device.
func (d *Desktop) ButtonInput(button desktop.Button) (desktop.Input, error) {
	return desktop.Input{Button: true, Code: uint8(button)}, nil
}

// CoreDevices implements desktop.Devices.
func (d *Desktop) CoreDevices() (string, error) { return "", nil }
