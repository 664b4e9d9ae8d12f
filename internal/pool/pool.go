// Package pool keeps desktops running before anybody has asked for them, so
// that a start need not wait. Make a Pool with New, call Refill whenever there
// may be room, and Take a desktop for each new session.
package pool

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/wire"
)

const (
	// refillDelay leaves the processor to the first picture of the session that took a desktop.
	refillDelay = 50 * time.Millisecond
	// maxRetryDelay bounds the wait between tries, which doubles while desktops fail to start.
	maxRetryDelay = 5 * time.Minute
)

// Pool is safe for concurrent use.
type Pool struct {
	warmer provider.Warmer // nil if the provider cannot
	// room is called with mu held.
	room func() int
	// opensApps is false for desktops with a network, where an application would be on it before anybody had asked,
	// and for those with secrets, which it would lack.
	opensApps bool
	tasks     sync.WaitGroup

	mu    sync.Mutex
	ready []*Desktop // oldest first
	// lastApp is what the last start asked for, and nextApp is that if the one before did too.
	lastApp     string
	nextApp     *desktop.App
	stopFilling context.CancelFunc // not nil while a desktop is being started
}

// Desktop is one that is up, and that nobody has seen or driven.
type Desktop struct {
	provider.Spare
	Name string

	app          string // what is open on it, if anything
	started      wire.Started
	stopWatching context.CancelFunc
}

// Start implements provider.Desktop. It has started already.
func (d *Desktop) Start(context.Context, func()) (wire.Started, error) { return d.started, nil }

// New starts nothing. Room says how many desktops may wait at the moment, and must not call the pool.
func New(source provider.Computer, room func() int) *Pool {
	warmer, _ := source.Provider.(provider.Warmer)
	opensApps := !source.NeedsProxy() && !source.Settings.HasSecrets()
	return &Pool{warmer: warmer, room: room, opensApps: opensApps}
}

// Ready counts the desktops that wait.
func (p *Pool) Ready() int {
	p.mu.Lock()
	defer p.mu.Unlock()
	return len(p.ready)
}

// Take returns a desktop that now belongs to the request's session, or nil if none suits it.
func (p *Pool) Take(ctx context.Context, request provider.Request, app *desktop.App) *Desktop {
	d := p.pick(app)
	if d == nil {
		return nil
	}
	switch err := d.Assign(ctx, request); {
	case err == nil:
		return d
	case errors.Is(err, provider.ErrUnsuitable):
		p.add(d)
	default:
		d.Destroy(nil) // a cold start will meet the same error, and report it
	}
	return nil
}

// pick removes and returns one that has the application open, or else an empty one, or nil.
func (p *Pool) pick(app *desktop.App) *Desktop {
	p.mu.Lock()
	defer p.mu.Unlock()
	name := ""
	if app != nil {
		name = app.Name
	}
	p.nextApp = nil
	if p.opensApps && name == p.lastApp {
		p.nextApp = app
	}
	p.lastApp = name
	for _, wanted := range []string{name, ""} {
		if i := slices.IndexFunc(p.ready, func(d *Desktop) bool { return d.app == wanted }); i >= 0 {
			d := p.ready[i]
			p.remove(d)
			return d
		}
	}
	if len(p.ready) > 0 {
		p.discard(p.ready[0]) // it makes room for one that will be wanted
	}
	return nil
}

// Refill starts the missing desktops in the background, one at a time.
func (p *Pool) Refill() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.refill()
}

func (p *Pool) hasRoom() bool { return p.warmer != nil && len(p.ready) < p.room() }

func (p *Pool) refill() {
	if p.stopFilling != nil || !p.hasRoom() {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	p.stopFilling = cancel
	p.tasks.Go(func() {
		defer cancel()
		p.addOne(ctx)
		p.mu.Lock()
		defer p.mu.Unlock()
		p.stopFilling = nil
		p.refill()
	})
}

// addOne tries until a desktop has started, or ctx ends.
func (p *Pool) addOne(ctx context.Context) {
	for delay := refillDelay; ; delay = min(max(2*delay, time.Second), maxRetryDelay) {
		if !proc.Sleep(ctx, delay) {
			return
		}
		p.mu.Lock()
		app := p.nextApp
		p.mu.Unlock()
		d, err := p.start(ctx, app)
		if err == nil {
			p.add(d)
			return
		}
		if ctx.Err() == nil {
			slog.Warn("a warm desktop did not start", "error", err, "remedy", fault.From(err).Remedy)
		}
		p.mu.Lock()
		p.lastApp = "" // the application may be what fails
		p.nextApp = nil
		p.mu.Unlock()
	}
}

func (p *Pool) start(ctx context.Context, app *desktop.App) (*Desktop, error) {
	name := "warm" + provider.RandomName(12)
	spare, err := p.warmer.CreateSpare(ctx, name)
	if err != nil {
		return nil, err
	}
	d := &Desktop{Spare: spare, Name: name}
	d.started, err = spare.Start(ctx, func() {})
	if err == nil && app != nil {
		d.app = app.Name
		err = spare.Worker().OpenFirst(ctx, wire.LaunchRequest{App: *app})
	}
	if err != nil {
		spare.Destroy(nil)
		return nil, err
	}
	return d, nil
}

// add offers the desktop until it is taken, or loses one of its processes.
func (p *Pool) add(d *Desktop) {
	p.mu.Lock()
	defer p.mu.Unlock()
	watching, stop := context.WithCancel(context.Background())
	d.stopWatching = stop
	if !p.hasRoom() {
		p.discard(d)
		return
	}
	p.ready = append(p.ready, d)
	p.tasks.Go(func() {
		_, _ = wire.AwaitLoss.Call(watching, d.Worker().Pipe, 0) // any answer is bad news
		p.mu.Lock()
		defer p.mu.Unlock()
		if watching.Err() == nil {
			p.discard(d)
			p.refill()
		}
	})
}

func (p *Pool) remove(d *Desktop) {
	d.stopWatching()
	p.ready = slices.DeleteFunc(p.ready, func(other *Desktop) bool { return other == d })
}

func (p *Pool) discard(d *Desktop) {
	p.remove(d)
	p.tasks.Go(func() { d.Destroy(nil) })
}

// Drain ends every desktop in the background. Call it once there is no room.
func (p *Pool) Drain() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.stopFilling != nil {
		p.stopFilling()
	}
	for len(p.ready) > 0 {
		p.discard(p.ready[0])
	}
}

// Close drains the pool and waits for that. No other call may follow.
func (p *Pool) Close() {
	p.Drain()
	p.tasks.Wait()
}
