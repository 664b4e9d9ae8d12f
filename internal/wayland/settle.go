package wayland

import (
	"context"
	"errors"
	"slices"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/settle"
)

const (
	// dispatchTimeout is how long the compositor may stay busy before the application is looked at all the same.
	dispatchTimeout = 250 * time.Millisecond
	pollInterval    = 3 * time.Millisecond
)

// timing's quiet spell outlasts a toolkit's frame and then the compositor's, at 60 Hz.
var timing = settle.Timing{Quiet: 40 * time.Millisecond, Changing: time.Second}

// Still implements desktop.Screen. While a window opens, the scene and the pixels may disagree.
func (d *Desktop) Still() bool {
	d.mu.Lock()
	opening := d.opening
	d.mu.Unlock()
	return !opening && d.watcher.Still()
}

// Motion implements desktop.Screen.
func (d *Desktop) Motion() desktop.Motion { return d.watcher }

// Opening implements desktop.Windows.
func (d *Desktop) Opening() bool {
	s, err := d.snapshot()
	return err == nil && s.Opening
}

// Drain implements desktop.Windows.
func (d *Desktop) Drain(ctx context.Context) bool { return settle.Drain(ctx, settler{d}, settle.Usual) }

// DrainForRebinding implements desktop.Windows. Only an X11 application gets its keymap apart from its keys.
func (d *Desktop) DrainForRebinding(ctx context.Context) bool {
	limits := settle.Usual
	if s, err := d.snapshot(); err == nil && s.focusIsX11() {
		limits = settle.Strict
	}
	return settle.Drain(ctx, settler{d}, limits)
}

// Settle implements desktop.Windows.
func (d *Desktop) Settle(ctx context.Context) bool {
	stopFollowing := d.parts.Frames.Follow()
	defer stopFollowing()
	return settle.Wait(ctx, settler{d})
}

// Flush implements desktop.Windows. A snapshot is a round trip. An X11 application
// needs another, after Xwayland has been seen at rest.
func (d *Desktop) Flush() error {
	s, err := d.snapshot()
	if err != nil || !s.focusIsX11() {
		return err
	}
	return d.roundTripFor(s)()
}

func (s snapshot) focusedPID() int {
	window, _ := s.scene().Focused()
	return window.PID
}

func (s snapshot) focusIsX11() bool {
	window, found := s.scene().Focused()
	return found && window.Buffer.Empty()
}

var errXwaylandBusy = errors.New("input may be waiting in Xwayland")

// roundTripFor fails, for an X11 application, while Xwayland works. The application
// sleeps then with keys still to come, which it would read by whatever keymap follows them.
func (d *Desktop) roundTripFor(s snapshot) func() error {
	var xwaylands []int
	if s.focusIsX11() {
		xwaylands = proc.Named("Xwayland")
	}
	return func() error {
		if slices.ContainsFunc(xwaylands, proc.TreeRuns) {
			return errXwaylandBusy
		}
		_, err := d.parts.Scope.Snapshot()
		return err
	}
}

// settler implements settle.Display. Only the compositor can ping a Wayland client,
// so what /proc shows of both stands in for that.
type settler struct{ desktop *Desktop }

func (s settler) compositorRuns() bool { return proc.Runs(s.desktop.parts.Scope.Compositor()) }

// AwaitDispatch allows for input that is still on its way from the compositor's input thread.
func (s settler) AwaitDispatch(ctx context.Context) {
	deadline := time.Now().Add(dispatchTimeout)
	for s.compositorRuns() && time.Now().Before(deadline) {
		if !proc.Sleep(ctx, pollInterval) {
			return
		}
	}
}

func (s settler) AwaitRead(ctx context.Context, limits settle.Limits) (snapshot, bool, error) {
	now, err := s.desktop.snapshot()
	if err != nil {
		return now, false, err
	}
	return now, limits.AwaitIdle(ctx, now.focusedPID(), s.desktop.roundTripFor(now)), nil
}

func (s settler) AwaitStill(ctx context.Context, before snapshot) bool {
	window, _ := before.scene().Focused()
	d := s.desktop
	compositor := d.parts.Scope.Compositor()
	processes := d.watcher.Processes(window.PID, compositor)
	return d.watcher.AwaitStill(ctx, application{processes, compositor, window.Outer, d.roundTripFor(before)})
}

func (s settler) Next(before snapshot) (settle.Step, error) {
	after, err := s.desktop.snapshot()
	if before.Opening || after.Opening || after.Focus != before.Focus {
		return settle.RepeatWhenOpen, err
	}
	return settle.Done, err
}

func (s settler) AwaitOpen(ctx context.Context) {
	for s.desktop.Opening() && proc.Sleep(ctx, pollInterval) {
	}
}

// application implements settle.Application.
type application struct {
	settle.Processes
	compositor int
	bounds     geom.Rect
	roundTrip  func() error
}

func (a application) Flushed() bool     { return a.roundTrip() == nil }
func (a application) Bounds() geom.Rect { return a.bounds }

// Composing allows for what an application has handed over, which the compositor shows only on its next frame.
func (a application) Composing() bool { return proc.Runs(a.compositor) }

// frames implements settle.Screen. Only pixels tell where a compositor has drawn.
type frames struct{ *Desktop }

func (f frames) LastDrawn() time.Time { return f.parts.Frames.LastDrawn() }

func (f frames) TakeDamage() (bounds []geom.Rect, damage geom.Rect) {
	l, _ := f.latest()
	for _, monitor := range l.monitors() {
		bounds = append(bounds, monitor.Bounds)
	}
	return bounds, settle.Everywhere
}
