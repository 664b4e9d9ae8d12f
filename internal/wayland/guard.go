package wayland

import (
	"slices"
	"sync"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/keymap"
)

// releaseLag is how long a compositor may still show down what we have just
// released: some acknowledge input before their input thread has handled it.
const releaseLag = 250 * time.Millisecond

// devicesLag is how long a busy compositor may take to tell of our new devices.
const devicesLag = 2 * time.Second

// inputWatch is what is known, since Watch, of input that is not ours.
type inputWatch struct {
	sync.Mutex // held across a snapshot, so that none is judged after a newer one
	foreign    uint64
	// sentPositions is where the pointer may be if only we move it.
	sentPositions []geom.Point
}

// Watch implements desktop.Checker.
func (d *Desktop) Watch() error {
	d.inputWatch.Lock()
	defer d.inputWatch.Unlock()
	s, err := d.snapshot()
	for deadline := time.Now().Add(devicesLag); err == nil && s.DevicesUnknown && time.Now().Before(deadline); {
		time.Sleep(pollInterval)
		s, err = d.snapshot()
	}
	d.inputWatch.foreign = s.Foreign
	d.inputWatch.sentPositions = nil
	if s.Pointer != nil {
		d.inputWatch.sentPositions = []geom.Point{*s.Pointer}
	}
	return err
}

// Check implements desktop.Checker.
func (d *Desktop) Check(guard *desktop.Guard, ours []desktop.Input) (desktop.Objection, error) {
	d.inputWatch.Lock()
	defer d.inputWatch.Unlock()
	s, err := d.snapshot()
	deadline := time.Now().Add(releaseLag)
	for err == nil && s.Pressed && len(ours) == 0 {
		if time.Now().After(deadline) {
			return desktop.Foreign, nil
		}
		time.Sleep(pollInterval)
		s, err = d.snapshot()
	}
	switch {
	case err != nil:
		return "", err
	case s.Foreign != d.inputWatch.foreign:
		return desktop.Foreign, nil
	case s.Pointer != nil && !d.inputWatch.advanceTo(*s.Pointer):
		return desktop.PointerMoved, nil
	case guard == nil:
		return "", nil
	}
	if objection := s.objection(guard); objection != "" || guard.Locks == nil {
		return objection, nil
	}
	keys, err := d.parts.Devices.Keymap(s.Locks)
	if err != nil || keys.State() == *guard.Locks {
		return "", err
	}
	return desktop.LocksChanged, nil
}

// advanceTo reports whether we put the pointer there, and forgets earlier places.
func (l *inputWatch) advanceTo(at geom.Point) bool {
	i := slices.IndexFunc(l.sentPositions, func(lastSent geom.Point) bool { return near(at, lastSent) })
	if i >= 0 {
		l.sentPositions = l.sentPositions[i:]
	}
	return i >= 0 || l.sentPositions == nil
}

func (s snapshot) objection(guard *desktop.Guard) desktop.Objection {
	scene := s.scene()
	moved := func(placed desktop.Placed) bool {
		window, _ := scene.Find(placed.Surface)
		return !placed.Outer.Empty() && window.Outer != placed.Outer
	}
	switch {
	case scene.Layout != guard.Layout:
		return desktop.LayoutChanged
	case scene.Focus != guard.Focus.Surface || scene.Blocker != "":
		return desktop.FocusChanged
	case guard.Hit != nil && s.surfaceAt(guard.At) != guard.Hit.Surface:
		return desktop.HitChanged
	case moved(guard.Focus) || guard.Hit != nil && moved(*guard.Hit):
		return desktop.WindowMoved
	}
	return ""
}

// Aim implements desktop.Checker.
func (d *Desktop) Aim(p geom.Point) (geom.Point, error) {
	l, _ := d.latest()
	screen, shown := l.showing(p)
	if !shown {
		return geom.Point{}, layoutChanged()
	}
	var outputs []Output
	for _, s := range l {
		outputs = append(outputs, s.Output)
	}
	x, y := screen.offset(p)
	to, err := d.parts.Devices.Aim(screen.Output, x, y, outputs)
	if err != nil {
		return to, err
	}
	lastSent := &position{p, screen.unitAt(p)}
	d.mu.Lock()
	d.lastSent = lastSent
	d.mu.Unlock()
	d.inputWatch.Lock()
	defer d.inputWatch.Unlock()
	if d.inputWatch.sentPositions != nil {
		d.inputWatch.sentPositions = append(d.inputWatch.sentPositions, lastSent.unit)
	}
	return to, nil
}

// Bound implements desktop.Checker.
func (d *Desktop) Bound() map[uint8]keymap.Keysym {
	if own, isOwn := d.parts.Devices.(OwnKeymap); isOwn {
		return own.Bound()
	}
	return nil
}
