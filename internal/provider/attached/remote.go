package attached

import (
	"context"
	"errors"
	"fmt"

	"odin-computerd/internal/config"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// A remote worker ends with its link, so that nothing of ours lingers on a person's desktop.
// Taking the desktop up again is a recovery, and then a new worker.

// Remote returns the provider of a desktop on another host, where start runs a bare worker.
func Remote(computer config.Computer, host string, start func(sudoUser string) (launcher.Process, error)) *Provider {
	p := New(computer, func(sudoUser string) launcher.Launcher { return remoteLauncher{start, sudoUser} })
	p.host = host
	return p
}

type remoteLauncher struct {
	start    func(sudoUser string) (launcher.Process, error)
	sudoUser string
}

func (l remoteLauncher) Launch(context.Context, string) (launcher.Process, error) {
	return l.start(l.sudoUser)
}

func (remoteLauncher) Limits() launcher.Limits { return launcher.Limits{} }

func (p *Provider) isRemote() bool { return p.host != "" }

func (p *Provider) connect(ctx context.Context, sudoUser, sessionID string) (*provider.Worker, error) {
	if !p.isRemote() {
		return provider.Connect(ctx, p.launcher(sudoUser), sessionID)
	}
	process, err := p.launcher(sudoUser).Launch(ctx, sessionID)
	if err != nil {
		return nil, err
	}
	worker, err := provider.ConnectRemote(ctx, process)
	if err == nil {
		worker.Pipe.KeepAlive()
	}
	return worker, err
}

// Resume implements provider.Resumer. A grant is for one desktop, so it does not follow a change of the configuration.
func (p *Provider) Resume(request provider.Request, target store.Target) provider.Desktop {
	now := p.Target()
	same := target.Machine == now.Machine && target.Address == now.Address && target.SudoUser == now.SudoUser
	if !same || p.Capabilities().ReconnectGrace == 0 {
		return nil
	}
	return &connection{remains: remains{p, request.SessionID, target}}
}

// Restored implements provider.Resumer. No worker outlives its link.
func (*Provider) Restored() {}

func (*connection) Apps() provider.Apps { return nil }

func (c *connection) Link() provider.Link {
	if c.provider.Capabilities().ReconnectGrace == 0 {
		return nil
	}
	return c
}

func (c *connection) Rejoin(ctx context.Context) (wire.Joined, error) {
	release := c.release(ctx)
	if !release.Proven {
		return wire.Joined{}, errors.New(release.Reason)
	}
	worker, err := c.provider.connect(ctx, c.target.SudoUser, c.sessionID)
	if err != nil {
		return wire.Joined{}, err
	}
	started, err := c.start(ctx, worker, func() {})
	if err == nil && started.Server != c.target.Server {
		err = errors.New("its display server is another by now")
	}
	if err != nil {
		if !worker.Pipe.IsClosed() { // so it is the desktop that has refused, and not the link that has failed
			err = fmt.Errorf("%w: %w", provider.ErrGone, err)
		}
		worker.Close(provider.ExitTimeout)
		return wire.Joined{}, err
	}
	c.worker.Store(worker)
	return wire.Joined{Started: &started, Release: wire.Release{Proven: true, Basis: release.Basis, Reason: release.Reason}}, nil
}

func (c *connection) Leave() {
	if worker := c.Worker(); worker != nil {
		worker.Close(provider.ExitTimeout)
	}
}
