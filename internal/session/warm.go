package session

import (
	"context"
	"errors"
	"log/slog"
	"slices"
	"sync"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/volume"
	"odin-computerd/internal/wire"
)

const (
	// refillPause leaves the processor to the first picture of the session that took a desktop.
	refillPause = 50 * time.Millisecond
	// longestRetry bounds the wait between tries, which doubles while desktops fail to start.
	longestRetry = 5 * time.Minute
)

// warmDesktop is a sandbox that is up, and that nobody has seen or driven.
type warmDesktop struct {
	name    string
	app     string // what is open on it, if anything
	link    *link
	volume  *volume.Volume
	started wire.Started
	unwatch context.CancelFunc
}

func (w *warmDesktop) discard() {
	if w.link != nil {
		w.link.close(0)
	}
	w.volume.Detach()
}

// warmPool keeps computer.warm_desktops of them. Its fields are guarded by Manager.mu.
type warmPool struct {
	ready []*warmDesktop // oldest first
	// lastApp is what the last start asked for, and favourite is that if the one before did too.
	lastApp   string
	favourite *desktop.App
	filling   context.CancelFunc // not nil while the filler runs
	// busy counts the filler and the desktops that are being discarded.
	busy sync.WaitGroup
}

// lacksWarm reports whether there is room for another. The caller holds mu.
func (m *Manager) lacksWarm() bool {
	return m.enabled && m.isolated() && len(m.warm.ready) < min(m.computer.WarmDesktops, m.computer.MaxSessions-len(m.live()))
}

// refill starts the missing desktops in the background, one at a time. The caller holds mu.
func (m *Manager) refill() {
	if m.warm.filling != nil || !m.lacksWarm() {
		return
	}
	ctx, cancel := context.WithCancel(context.Background())
	m.warm.filling = cancel
	m.warm.busy.Go(func() {
		m.fill(ctx)
		m.mu.Lock()
		defer m.mu.Unlock()
		cancel()
		m.warm.filling = nil
		m.refill()
	})
}

func (m *Manager) fill(ctx context.Context) {
	for pause := refillPause; ; pause = min(max(2*pause, time.Second), longestRetry) {
		select {
		case <-ctx.Done():
			return
		case <-time.After(pause):
		}
		m.mu.Lock()
		app := m.warm.favourite
		m.mu.Unlock()
		w, err := m.warmUp(ctx, app)
		if err == nil {
			m.shelve(w)
			return
		}
		if ctx.Err() == nil {
			slog.Warn("a warm desktop did not start", "error", err, "remedy", fault.From(err).Remedy)
		}
		m.mu.Lock()
		m.warm.lastApp, m.warm.favourite = "", nil // it may be what fails
		m.mu.Unlock()
	}
}

func (m *Manager) warmUp(ctx context.Context, app *desktop.App) (_ *warmDesktop, err error) {
	w := &warmDesktop{name: "warm" + randomName(12)}
	if w.volume, err = m.shelf.Spare(ctx); err != nil {
		return nil, err
	}
	if w.link, err = dial(ctx, m.options.Sandbox.With(w.volume.Mounts), w.name); err == nil {
		w.started, err = setUp(ctx, w.link, wire.Start, setupFor(m.computer, w.name))
	}
	if err == nil && app != nil {
		w.app, err = app.Name, openFirst(ctx, w.link, *app)
	}
	if err != nil {
		w.discard()
		return nil, err
	}
	return w, nil
}

// shelve offers the desktop until it is taken, or loses one of its processes.
func (m *Manager) shelve(w *warmDesktop) {
	m.mu.Lock()
	defer m.mu.Unlock()
	var watching context.Context
	watching, w.unwatch = context.WithCancel(context.Background())
	if !m.lacksWarm() {
		m.dropWarm(w)
		return
	}
	m.warm.ready = append(m.warm.ready, w)
	go func() {
		_, _ = wire.AwaitLoss.Call(watching, w.link.pipe, 0) // any answer is bad news
		m.mu.Lock()
		defer m.mu.Unlock()
		if watching.Err() == nil {
			m.dropWarm(w)
			m.refill()
		}
	}()
}

// withdraw takes the desktop off the shelf. The caller holds mu.
func (p *warmPool) withdraw(w *warmDesktop) {
	w.unwatch()
	p.ready = slices.DeleteFunc(p.ready, func(other *warmDesktop) bool { return other == w })
}

// dropWarm ends the desktop in the background. The caller holds mu.
func (m *Manager) dropWarm(w *warmDesktop) {
	m.warm.withdraw(w)
	m.warm.busy.Go(w.discard)
}

// drainWarm ends them all. The caller holds mu, and has disabled computer use.
func (m *Manager) drainWarm() {
	if m.warm.filling != nil {
		m.warm.filling()
	}
	for len(m.warm.ready) > 0 {
		m.dropWarm(m.warm.ready[0])
	}
}

// pickWarm returns one that has that application open, or else an empty one, or nil.
func (m *Manager) pickWarm(app *desktop.App) *warmDesktop {
	m.mu.Lock()
	defer m.mu.Unlock()
	name := ""
	if app != nil {
		name = app.Name
	}
	// With a way out, an application would be on the network before anybody had asked for it.
	if m.warm.favourite = nil; name == m.warm.lastApp && len(m.computer.NetworkAllow) == 0 {
		m.warm.favourite = app
	}
	m.warm.lastApp = name
	for _, wanted := range []string{name, ""} {
		if i := slices.IndexFunc(m.warm.ready, func(w *warmDesktop) bool { return w.app == wanted }); i >= 0 {
			w := m.warm.ready[i]
			m.warm.withdraw(w)
			return w
		}
	}
	if len(m.warm.ready) > 0 {
		m.dropWarm(m.warm.ready[0]) // it makes room for one that will be wanted
	}
	return nil
}

// takeWarm gives the session a warm desktop, if there is one that suits it.
func (m *Manager) takeWarm(s *session, app *desktop.App) *warmDesktop {
	w := m.pickWarm(app)
	if w == nil {
		return nil
	}
	switch err := w.volume.GiveTo(volume.Chat{Owner: s.Owner, Name: s.Chat}); {
	case err == nil:
		return w
	case errors.Is(err, volume.ErrHasFiles):
		m.shelve(w) // unless this session has taken its place under max_sessions
	default:
		w.discard() // a cold start will meet the same error, and report it
	}
	return nil
}
