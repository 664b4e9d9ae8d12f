package worker

import (
	"fmt"
	"io"
	"net"
	"slices"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker/sender"
)

// fakeGuardians speak the guardian's protocol, one after another, and send to a fakeDesktop.
// The desktop's lock guards their fields.
type fakeGuardians struct {
	desktop *fakeDesktop

	kill      func() // ends the present one, which releases nothing
	hang      bool   // the present one carries out its request and never answers
	expired   bool
	objection desktop.Objection // to every press
	renewals  int
	silent    int // how many of the next ones never say hello
}

func (g *fakeGuardians) locate(Platform, wire.Setup) (sender.Spawn, guardian.Setup, error) {
	return g.spawn, guardian.Setup{}, nil
}

func (g *fakeGuardians) spawn(*desktop.Handover) (*sender.Process, error) {
	ours, theirs := net.Pipe()
	exited := make(chan struct{})
	kill := func() { theirs.Close() }
	silent := false
	g.desktop.change(func(d *fakeDesktop) {
		silent = g.silent > 0
		g.silent--
		g.kill = kill
		g.hang = false
		d.releaseLocked(d.down) // as from the ledger
	})
	go func() {
		defer close(exited)
		if silent {
			_, _ = io.Copy(io.Discard, theirs)
			return
		}
		g.serve(theirs)
	}()
	return &sender.Process{Socket: ours, Kill: kill, Exited: exited}, nil
}

func (g *fakeGuardians) serve(socket net.Conn) {
	err := guardian.Receive(socket, new(guardian.Setup))
	if err == nil {
		err = guardian.Send(socket, guardian.Hello{Serving: true, Server: "fake", Released: true, Measured: true})
	}
	for err == nil {
		var request guardian.Request
		if guardian.Receive(socket, &request) != nil {
			return
		}
		if reply, answers := g.handle(request); answers {
			err = guardian.Send(socket, reply)
		}
	}
}

func (g *fakeGuardians) handle(request guardian.Request) (reply guardian.Reply, answers bool) {
	d := g.desktop
	d.mu.Lock()
	defer d.mu.Unlock()
	reply.Expired = g.expired
	switch {
	case request.Op == guardian.ReleaseAll:
		g.expired = false
		d.releaseLocked(d.down)
	case g.expired:
		g.expired = request.Op != guardian.Watch
	case request.Op == guardian.Release:
		d.releaseLocked(request.Inputs)
	case request.Op == guardian.Renew:
		g.renewals++
	case request.Guard != nil && request.Guard.Focus.Surface != d.scene.Focus:
		reply.Objection = desktop.FocusChanged
	case len(request.Inputs) > 0 && g.objection != "":
		reply.Objection = g.objection
	default:
		g.sendLocked(request)
	}
	reply.Held = slices.Clone(d.down)
	return reply, !g.hang
}

func (g *fakeGuardians) sendLocked(request guardian.Request) {
	d := g.desktop
	if request.To != nil {
		d.scene.Pointer = *request.To
		d.receiveLocked(fmt.Sprintf("@%d,%d", request.To.X, request.To.Y))
	}
	for range max(request.Repeat, 1) {
		for _, input := range request.Inputs {
			d.pressLocked(input)
		}
		if request.Op == guardian.Tap {
			d.releaseLocked(request.Inputs)
		}
	}
}
