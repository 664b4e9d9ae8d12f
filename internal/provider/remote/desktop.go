package remote

import (
	"context"
	"fmt"
	"sync/atomic"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

const (
	// createTimeout leaves a start's caller an answer within the minute that some clients wait.
	createTimeout = 45 * time.Second
	// connectTimeout bounds one attempt to reach a worker that runs.
	connectTimeout = 10 * time.Second
)

// desktop is one machine with its worker. It implements provider.Spare and provider.Link.
type desktop struct {
	provider *Provider
	machine  Machine
	worker   atomic.Pointer[provider.Worker]
	mirror   *mirror // nil for a spare
	// tookInput is false until the desktop is up, so that nothing can be held on it.
	tookInput bool
}

func (d *desktop) attach(request provider.Request) (err error) {
	d.mirror, err = newMirror(d.provider, request)
	return err
}

func (d *desktop) create(ctx context.Context, spec Spec) (err error) {
	ctx, cancel := context.WithTimeout(ctx, createTimeout)
	defer cancel()
	d.provider.machines.add(spec.Name)
	if d.machine, err = d.provider.host.Create(ctx, spec); err == nil {
		_, err = d.connect(ctx)
	}
	if err != nil {
		d.provider.machines.discard(spec.Name)
	}
	if err != nil && fault.Is(err, fault.Internal) {
		return fault.New(fault.DesktopUnavailable, "the desktop on %s did not start: %v", d.provider.host.Describe().Address, err)
	}
	return err
}

// connect makes a new link the desktop's.
func (d *desktop) connect(ctx context.Context) (joined wire.Joined, err error) {
	p := d.provider
	stream, err := p.host.Connect(ctx, d.machine)
	if err != nil {
		return joined, err
	}
	worker, err := provider.ConnectRemote(ctx, stream)
	if err != nil {
		return joined, err
	}
	if p.host.Describe().Reconnects {
		worker.Pipe.KeepAlive()
		request := wire.JoinRequest{Key: p.derive("join", d.machine.Name), Grace: p.computer.ReconnectGrace}
		if joined, err = wire.Join.Call(ctx, worker.Pipe, request); err != nil {
			worker.Close(0)
			return joined, err
		}
	}
	d.worker.Store(worker)
	return joined, nil
}

func (d *desktop) Worker() *provider.Worker { return d.worker.Load() }

func (*desktop) Apps() provider.Apps { return nil }

func (d *desktop) Link() provider.Link {
	if d.provider.Capabilities().ReconnectGrace == 0 {
		return nil
	}
	return d
}

func (d *desktop) Locate(target *store.Target) {
	target.Image = d.machine.Image
	target.Machine.Name = d.machine.Name
	target.Machine.Identity = d.machine.Identity
}

func (d *desktop) Start(ctx context.Context, _ func()) (wire.Started, error) {
	p := d.provider
	setup := provider.SandboxSetup(p.computer, d.machine.Name)
	setup.MemoryMargin = provider.MemoryMargin(setup.MemoryBytes) // a cgroup would end the whole desktop, and tell nobody why
	setup.Mirror = true
	setup.Programs = p.apps.Programs()
	started, err := provider.SetUp(ctx, d.Worker(), wire.Start, provider.StartTimeout, setup)
	if err != nil {
		return started, err
	}
	p.apps.Learn(started.Programs)
	if seed := p.computer.WorkspaceSeed; seed != "" {
		err = provider.Seed(ctx, d.Worker(), seed, "", p.computer.WorkspaceSize)
	}
	if err == nil && d.mirror != nil {
		err = d.mirror.begin(ctx, d.Worker().Pipe)
	}
	d.tookInput = err == nil
	return started, err
}

func (d *desktop) Assign(ctx context.Context, request provider.Request) error {
	if err := d.attach(request); err != nil {
		return err
	}
	return d.mirror.begin(ctx, d.Worker().Pipe)
}

func (d *desktop) Rejoin(ctx context.Context) (wire.Joined, error) {
	connecting, cancel := context.WithTimeout(ctx, connectTimeout)
	defer cancel()
	joined, err := d.connect(connecting)
	if fault.Is(err, fault.Forbidden) || fault.Is(err, fault.SessionClosed) {
		return joined, fmt.Errorf("%w: %w", ErrGone, err)
	}
	if err != nil {
		return joined, err
	}
	if joined.Started != nil {
		d.provider.apps.Learn(joined.Started.Programs)
	}
	d.mirror.resume(d.Worker().Pipe)
	return joined, nil
}

func (d *desktop) Leave() {
	if worker := d.Worker(); worker != nil {
		worker.Close(0)
	}
	d.mirror.detach()
}

func (d *desktop) Destroy(stopped *wire.Stopped) provider.Evidence {
	if d.mirror != nil && stopped != nil {
		d.mirror.fetchLast()
	}
	if worker := d.Worker(); worker != nil {
		worker.Pipe.Close() // upon which a worker that has stopped ends by itself
	}
	if d.mirror != nil {
		d.mirror.detach()
	}
	evidence := d.ProveRelease()
	if worker := d.Worker(); worker != nil {
		worker.Close(0)
	}
	if !evidence.Release.Proven && stopped != nil {
		evidence.Release = stopped.Release
	}
	return evidence
}

func (d *desktop) ProveRelease() provider.Evidence {
	if !d.tookInput {
		if d.machine.Name != "" {
			d.provider.machines.discard(d.machine.Name)
		}
		return provider.Evidence{Release: provider.NoInput}
	}
	err := d.provider.machines.destroy(d.machine.Name)
	if err == nil {
		return provider.SandboxEvidence(true)
	}
	reason := "nothing shows that the desktop has ended: " + err.Error()
	return provider.Evidence{Release: wire.Release{Reason: reason},
		Checks: []action.Check{action.Unmeasured(action.ProcessesEnded, reason)}}
}
