package x11

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/jezek/xgb/xproto"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/settle"
)

const (
	// managerTimeout is how long the window manager may stay busy before the application is asked all the same.
	managerTimeout = 250 * time.Millisecond
	pollInterval   = 2 * time.Millisecond
)

// timing's quiet spell outlasts a toolkit's frame at 60 Hz, which is when it paints.
var timing = settle.Timing{Quiet: 20 * time.Millisecond, Changing: 600 * time.Millisecond}

// Still implements desktop.Screen.
func (d *Desktop) Still() bool { return d.watcher.Still() }

// Motion implements desktop.Screen.
func (d *Desktop) Motion() desktop.Motion { return d.watcher }

// DrawnSince implements desktop.Damage.
func (d *Desktop) DrawnSince(then time.Time) bool { return !d.activity.lastDrawn().Before(then) }

// Drain implements desktop.Windows.
func (d *Desktop) Drain(ctx context.Context) bool { return settle.Drain(ctx, settler{d}, settle.Usual) }

// DrainForRebinding implements desktop.Windows. A client asks for the map when it gets to a key.
func (d *Desktop) DrainForRebinding(ctx context.Context) bool {
	return settle.Drain(ctx, settler{d}, settle.Strict)
}

// Settle implements desktop.Windows.
func (d *Desktop) Settle(ctx context.Context) bool { return settle.Wait(ctx, settler{d}) }

var errServerBusy = errors.New("the server may have requests of others waiting")

// Flush implements desktop.Windows. A round trip alone will not do: on a busy core,
// the server takes our next request before it looks at its other clients.
func (d *Desktop) Flush() error {
	if err := d.conn.sync(); err != nil {
		return err
	}
	if !proc.AwaitSleep(d.serverPID) {
		return errServerBusy
	}
	return nil
}

// Opening implements desktop.Windows. A dialog is created, with its hints and
// type, well before it is shown, and nothing is drawn in between.
func (d *Desktop) Opening() bool {
	opening := false
	for window := range d.activity.newWindows() {
		cookie := xproto.GetWindowAttributes(d.conn.x, window)
		hints := d.properties.requestWords(window, xproto.AtomWmHints)
		types := d.properties.requestWords(window, d.atom("_NET_WM_WINDOW_TYPE"))
		attributes, err := cookie.Reply()
		switch {
		case err != nil || attributes.OverrideRedirect:
			d.activity.forget(window)
		case attributes.MapState == xproto.MapStateViewable:
			// Once more, so that the caller waits for the focus and the first paint.
			d.activity.forget(window)
			opening = true
		case len(hints()) > 0 && len(types()) > 0:
			opening = true
		}
	}
	return opening
}

// settler implements settle.Display.
type settler struct{ desktop *Desktop }

// AwaitDispatch has nothing to do: each AwaitRead waits for the server, through Flush.
func (settler) AwaitDispatch(context.Context) {}

func (s settler) AwaitRead(ctx context.Context, limits settle.Limits) (client, bool, error) {
	d := s.desktop
	// A click passes through the window manager, and a ping would overtake it there.
	proc.AwaitIdle(ctx, d.windowManager(), managerTimeout, d.Flush)
	app := d.focusedClient()
	if app.pings {
		return app, s.ping(ctx, app), nil
	}
	return app, limits.AwaitRead(ctx, s.unasked(app)), nil
}

func (s settler) AwaitStill(ctx context.Context, app client) bool {
	d := s.desktop
	return d.watcher.AwaitStill(ctx, application{d.watcher.Processes(app.pid, d.windowManager()), d, app})
}

func (s settler) Next(app client) (settle.Step, error) {
	if s.desktop.Opening() {
		return settle.RepeatWhenOpen, nil
	}
	// The focus may move within the window, as it does in GTK after each click.
	c := s.desktop.conn
	if focus := c.focus(); focus == app.focus || slices.Contains(c.ancestries(focus)[0], app.window) {
		return settle.Done, nil
	}
	return settle.Repeat, nil
}

func (s settler) AwaitOpen(ctx context.Context) {
	for s.desktop.Opening() && proc.Sleep(ctx, pollInterval) {
	}
}

// application implements settle.Application.
type application struct {
	settle.Processes
	desktop *Desktop
	client  client
}

func (a application) Flushed() bool {
	return proc.Idle(a.client.pid, a.desktop.Flush) && a.desktop.conn.sync() == nil
}

// Composing is false: the server draws at once.
func (application) Composing() bool { return false }

func (a application) Bounds() geom.Rect {
	c := a.desktop.conn
	placed := xproto.TranslateCoordinates(c.x, a.client.window, c.root, 0, 0)
	size, sizeErr := xproto.GetGeometry(c.x, xproto.Drawable(a.client.window)).Reply()
	corner, cornerErr := placed.Reply()
	if sizeErr != nil || cornerErr != nil {
		return geom.Rect{}
	}
	return geom.Rect{X: int(corner.DstX), Y: int(corner.DstY), Width: int(size.Width), Height: int(size.Height)}
}

// screen implements settle.Screen.
type screen struct{ *Desktop }

func (s screen) LastDrawn() time.Time { return s.activity.lastDrawn() }

func (s screen) TakeDamage() (bounds []geom.Rect, damage geom.Rect) {
	monitors, _, _ := s.requestMonitors()() // without any, the screen counts as changed
	for _, monitor := range monitors {
		bounds = append(bounds, monitor.Bounds)
	}
	return bounds, s.activity.takeDamage()
}
