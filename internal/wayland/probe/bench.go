package probe

import (
	"fmt"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/wire"
)

const (
	// releasePatience is how late a release may reach the client, and still count.
	releasePatience = 2 * time.Second
	pressPatience   = 10 * time.Second
	step            = 100 * time.Millisecond
)

var held = []desktop.Input{{Code: leftShift + 8}, {Button: true, Code: uint8(desktop.ButtonLeft)}}

// bench is a copy that is ready for trials.
type bench struct {
	copy   *copied
	start  StartSender
	client *client
	// idle stands for the person's keyboard and pointer. Without it the seat would
	// lose both with the sender, and a client forgets what was down on a lost device.
	idle    Sender
	senders int
}

func setUp(c *copied, start StartSender) (b *bench, err error) {
	b = &bench{copy: c, start: start}
	if b.idle, err = b.newSender(true); err != nil {
		return nil, err
	}
	if b.client, err = openClient(c.socket()); err != nil {
		b.idle.Close()
		return nil, err
	}
	for focused, nudge := false, 0; !focused; nudge = 1 - nudge {
		// A window that appears under a still pointer may not be told of it.
		if err = b.idle.Move(geom.Point{X: c.stack.centre.X + nudge, Y: c.stack.centre.Y}); err == nil {
			focused, err = b.client.within(step, b.client.focused)
		}
		if err != nil {
			b.close()
			return nil, err
		}
	}
	return b, nil
}

func (b *bench) close() {
	b.idle.Close()
	b.client.conn.Close()
}

// newSender starts one that has its connection alone, or shares it with a survivor.
func (b *bench) newSender(alone bool) (Sender, error) {
	var handover *desktop.Handover
	if connect := b.copy.stack.connect; connect != nil {
		connection, err := connect(b.copy)
		if err != nil {
			return nil, err
		}
		handover = &desktop.Handover{Connection: connection, FreedByExit: alone}
	}
	b.senders++
	address := desktop.Address{Platform: "wayland", Backend: b.copy.stack.backend, Display: b.copy.socket()}
	return b.start(address, handover, fmt.Sprintf("%s/ledger-%d", b.copy.folder, b.senders))
}

func (b *bench) grade() (wire.Grade, []wire.Trial, error) {
	sender, err := b.holdAndKill(true)
	if err != nil {
		return "", nil, err
	}
	defer sender.Close()
	if _, err := b.client.within(releasePatience, b.client.allUp); err != nil {
		return "", nil, err
	}
	trials := []wire.Trial{b.client.trial(wire.CompositorReleases)}
	if b.client.allUp() {
		return wire.CompositorReleases, trials, nil
	}
	// A connection that was handed over has died with its sender, so this takes another.
	if b.copy.stack.connect != nil {
		if sender, err = b.holdAndKill(false); err != nil {
			return "", nil, err
		}
		defer sender.Close()
	}
	b.client.restart()
	if err := sender.Recover(); err != nil {
		return "", nil, fmt.Errorf("recovery: %w", err)
	}
	if _, err := b.client.within(releasePatience, b.client.allUp); err != nil {
		return "", nil, err
	}
	trials = append(trials, b.client.trial(wire.SurvivorReleases))
	if b.client.allUp() {
		return wire.SurvivorReleases, trials, nil
	}
	return wire.NothingReleases, trials, nil
}

func (b *bench) holdAndKill(alone bool) (Sender, error) {
	sender, err := b.newSender(alone)
	if err != nil {
		return nil, err
	}
	if err = b.hold(sender); err == nil {
		b.client.restart()
		err = sender.Kill()
	}
	if err != nil {
		sender.Close()
		return nil, err
	}
	return sender, nil
}

// hold returns once the client has seen this sender's presses.
func (b *bench) hold(sender Sender) error {
	// What an earlier trial left must not pass for them.
	b.client.seen = seen{}
	err := sender.Move(b.copy.stack.centre)
	if err == nil {
		err = sender.Hold(held...)
	}
	for deadline := time.Now().Add(pressPatience); err == nil; err = sender.Renew() {
		if down, err := b.client.within(step, b.client.allDown); down || err != nil {
			return err
		}
		if time.Now().After(deadline) {
			return fmt.Errorf("the probe's client did not receive the presses, but %v", b.client.received)
		}
	}
	return err
}
