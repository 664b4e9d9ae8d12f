package x11

import (
	"context"
	"time"

	"odin-computerd/internal/proc"
	"odin-computerd/internal/settle"
)

// ping is a _NET_WM_PING under way. Its answer shows that the application has read all earlier input.
type ping struct {
	settler
	app    client
	serial uint32
}

func (s settler) sendPing(app client) (ping, error) {
	d := s.desktop
	serial := d.activity.nextPing()
	err := d.properties.sendMessage(app.window, app.window, 0, "WM_PROTOCOLS", uint32(d.atom("_NET_WM_PING")), serial, uint32(app.window))
	return ping{s, app, serial}, err
}

// awaitAnswer also gives up when the focus moves: a window that has closed never answers.
func (p ping) awaitAnswer(ctx context.Context) bool {
	d := p.desktop
	for !d.activity.answered(p.serial) {
		select {
		case <-ctx.Done():
			return false
		case <-d.activity.changed:
		case <-time.After(5 * pollInterval):
			if d.conn.focus() != p.app.focus {
				return false
			}
		}
	}
	return true
}

func (s settler) ping(ctx context.Context, app client) bool {
	sent, err := s.sendPing(app)
	if err != nil {
		proc.Sleep(ctx, pollInterval)
		return false
	}
	return sent.awaitAnswer(ctx)
}

// Pinger implements desktop.Pinger.
type Pinger struct{ Desktop *Desktop }

// BeginDrain implements desktop.Pinger.
func (p Pinger) BeginDrain() func(context.Context) bool {
	d := p.Desktop
	app := d.focusedClient()
	if !app.pings {
		return nil
	}
	sent, err := settler{d}.sendPing(app)
	if err != nil {
		return nil
	}
	return func(ctx context.Context) bool { return settle.Drain(ctx, sent, settle.Usual) }
}

// AwaitRead implements settle.Display. If the focus has moved, it asks the application that has it now.
func (p ping) AwaitRead(ctx context.Context, limits settle.Limits) (client, bool, error) {
	if p.awaitAnswer(ctx) {
		return p.app, true, nil
	}
	return p.settler.AwaitRead(ctx, limits)
}
