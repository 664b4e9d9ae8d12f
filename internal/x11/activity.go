package x11

import (
	"maps"
	"sync"
	"time"

	"github.com/jezek/xgb"
	"github.com/jezek/xgb/damage"
	"github.com/jezek/xgb/xfixes"
	"github.com/jezek/xgb/xproto"

	"odin-computerd/internal/geom"
)

// openingTimeout is how long a created window counts as about to open. Some
// are never shown.
const openingTimeout = 1500 * time.Millisecond

// activity is what the server's events have told us.
type activity struct {
	rearm   chan struct{}
	changed chan struct{} // poked on a pong, so that its waiter need not poll

	sync.Mutex
	damageEvent byte
	ping        xproto.Atom
	dirty       bool      // drawn on, and reports not yet asked for again
	drawnAt     time.Time // no later drawing has been reported
	reported    geom.Rect // around what was drawn since reports were last asked for
	damage      geom.Rect // and since takeDamage
	pinged      uint32    // the serial of the last ping
	ponged      uint32    // and of the last one answered
	created     map[xproto.Window]time.Time
	permanent   map[xproto.Window]bool
}

func newActivity() *activity {
	return &activity{
		rearm: make(chan struct{}, 1), changed: make(chan struct{}, 1),
		created: map[xproto.Window]time.Time{}, permanent: map[xproto.Window]bool{},
	}
}

func notify(signal chan struct{}) {
	select {
	case signal <- struct{}{}:
	default:
	}
}

func (a *activity) onEvent(packet []byte) {
	a.Lock()
	defer a.Unlock()
	switch packet[0] & 0x7f {
	case a.damageEvent:
		area := damage.NotifyEventNew(packet).(damage.NotifyEvent).Area
		a.reported = a.reported.Union(geom.Rect{X: int(area.X), Y: int(area.Y), Width: int(area.Width), Height: int(area.Height)})
		a.dirty = true
		notify(a.rearm)
	case xproto.ClientMessage:
		// Pongs to the window manager's pings pass by here too.
		if xproto.Atom(xgb.Get32(packet[12:])) == a.ping && xgb.Get32(packet[16:]) == a.pinged {
			a.ponged = a.pinged
			notify(a.changed)
		}
	case xproto.UnmapNotify:
		delete(a.permanent, xproto.UnmapNotifyEventNew(packet).(xproto.UnmapNotifyEvent).Window)
	case xproto.CreateNotify:
		if event := xproto.CreateNotifyEventNew(packet).(xproto.CreateNotifyEvent); !event.OverrideRedirect {
			a.forgetOldWindows()
			a.created[event.Window] = time.Now()
		}
	}
}

func (a *activity) forgetOldWindows() {
	maps.DeleteFunc(a.created, func(_ xproto.Window, at time.Time) bool { return time.Since(at) > openingTimeout })
}

// newWindows returns the top-level windows that were created just now.
func (a *activity) newWindows() map[xproto.Window]time.Time {
	a.Lock()
	defer a.Unlock()
	a.forgetOldWindows()
	return maps.Clone(a.created)
}

func (a *activity) forget(window xproto.Window) {
	a.Lock()
	defer a.Unlock()
	delete(a.created, window)
}

// lastDrawn returns a time after which nothing is known to have been drawn.
func (a *activity) lastDrawn() time.Time {
	a.Lock()
	defer a.Unlock()
	if a.dirty {
		return time.Now()
	}
	return a.drawnAt
}

// takeDamage returns an area around all that was drawn since the last call. What was
// reported stays in it until the rearming, since more may be drawn there unreported.
func (a *activity) takeDamage() geom.Rect {
	a.Lock()
	defer a.Unlock()
	taken := a.damage.Union(a.reported)
	a.damage = geom.Rect{}
	return taken
}

// nextPing returns a serial that no window manager's timestamp is likely to equal.
func (a *activity) nextPing() uint32 {
	a.Lock()
	defer a.Unlock()
	a.pinged = (a.pinged + 1) | 0x0D100000
	return a.pinged
}

// answered reports whether that ping or a later one has been answered.
func (a *activity) answered(serial uint32) bool {
	a.Lock()
	defer a.Unlock()
	return int32(a.ponged-serial) >= 0
}

func (d *Desktop) watchActivity() error {
	if err := xfixes.Init(d.conn.x); err != nil {
		return err
	}
	if err := damage.Init(d.conn.x); err != nil {
		return err
	}
	damage.QueryVersion(d.conn.x, 1, 1)
	extension, err := xproto.QueryExtension(d.conn.x, uint16(len("DAMAGE")), "DAMAGE").Reply()
	if err != nil {
		return err
	}
	d.activity.Lock()
	d.activity.damageEvent = extension.FirstEvent + damage.Notify
	d.activity.ping = d.atom("_NET_WM_PING")
	d.activity.Unlock()
	watch, err := damage.NewDamageId(d.conn.x)
	if err != nil {
		return err
	}
	if err := damage.CreateChecked(d.conn.x, watch, xproto.Drawable(d.conn.root), damage.ReportLevelBoundingBox).Check(); err != nil {
		return err
	}
	go d.keepDamageArmed(watch)
	// Qt sends its pongs to those who watch the root itself, and others to those who watch its children.
	const mask = xproto.EventMaskStructureNotify | xproto.EventMaskSubstructureNotify
	return xproto.ChangeWindowAttributesChecked(d.conn.x, d.conn.root, xproto.CwEventMask, []uint32{mask}).Check()
}

// keepDamageArmed asks for the next report after each one. A still screen costs
// nothing, and a busy one at most one request every two milliseconds.
func (d *Desktop) keepDamageArmed(watch damage.Damage) {
	for {
		select {
		case <-d.Lost():
			return
		case <-d.activity.rearm:
		}
		// Drawing between a report and the rearming goes unreported, so the screen
		// counts as drawn on until the server has confirmed the latter.
		if damage.SubtractChecked(d.conn.x, watch, 0, 0).Check() != nil {
			return
		}
		d.activity.Lock()
		d.activity.dirty = len(d.activity.rearm) > 0
		d.activity.drawnAt = time.Now()
		d.activity.damage = d.activity.damage.Union(d.activity.reported)
		if !d.activity.dirty {
			d.activity.reported = geom.Rect{}
		}
		d.activity.Unlock()
		time.Sleep(2 * time.Millisecond)
	}
}
