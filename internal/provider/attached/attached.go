// Package attached provides a person's own X11 or Wayland desktop. The desktop
// outlives every session, so the end of a worker proves nothing about its input.
package attached

import (
	"context"
	"strconv"

	"odin-computerd/internal/config"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// Provider implements provider.Provider.
type Provider struct {
	computer config.Computer
	launcher func(sudoUser string) launcher.Launcher
	host     string // empty for the daemon's own
}

// New starts nothing. Its workers run as sudoUser, or as the daemon's user if that is empty.
func New(computer config.Computer, start func(sudoUser string) launcher.Launcher) *Provider {
	return &Provider{computer: computer, launcher: start}
}

// Local returns the provider whose workers are bare processes of this machine.
func Local(programs launcher.Programs, computer config.Computer) *Provider {
	return New(computer, func(sudoUser string) launcher.Launcher { return launcher.NewLocal(programs, sudoUser) })
}

// Capabilities implements provider.Provider.
func (p *Provider) Capabilities() provider.Capabilities {
	capabilities := provider.Capabilities{Shared: true, MaxHold: guardian.Lease, NeedsTask: p.computer.Consent == config.ConsentAsk}
	switch {
	case p.Target().Backend == config.BackendPortal:
		capabilities.Consent = provider.DesktopConsent
	case p.computer.Consent == config.ConsentAsk:
		capabilities.Consent = provider.OperatorConsent
	}
	if p.isRemote() {
		capabilities.Remote = true
		capabilities.ReconnectGrace = p.computer.ReconnectGrace
	}
	return capabilities
}

// Limits implements provider.Provider.
func (*Provider) Limits() *launcher.Limits { return nil }

// Open implements provider.Provider. This one keeps nothing.
func (*Provider) Open(string) error { return nil }

// Close implements provider.Provider.
func (*Provider) Close() {}

// Apps implements provider.Provider.
func (*Provider) Apps() provider.Apps { return nil }

// Target implements provider.Provider.
func (p *Provider) Target() store.Target {
	c := p.computer
	target := store.Target{Address: desktop.Address{Platform: config.X11, Display: c.Display, Xauthority: c.Xauthority}}
	if c.OnWayland() {
		target.Address = desktop.Address{
			Platform: config.Wayland,
			Backend:  c.WaylandBackend,
			Display:  c.WaylandDisplay,
			Bus:      c.WaylandBusAddress,
		}
	}
	switch {
	case c.RuntimeSudo && c.OnWayland():
		target.SudoUser = "#" + strconv.Itoa(*c.WaylandUID)
	case c.RuntimeSudo:
		target.SudoUser = c.DesktopUser
	}
	target.Machine.Host = p.host
	return target
}

// Create implements provider.Provider.
func (p *Provider) Create(ctx context.Context, request provider.Request) (provider.Desktop, error) {
	target := p.Target()
	worker, err := p.connect(ctx, target.SudoUser, request.SessionID)
	if err != nil {
		return nil, err
	}
	c := &connection{remains: remains{p, request.SessionID, target}}
	c.worker.Store(worker)
	return c, nil
}

// Find implements provider.Provider. It goes by the target, whatever the configuration says by now.
func (p *Provider) Find(sessionID string, target store.Target) provider.Remains {
	if target.Machine.Host != p.host && target.Server != "" {
		return provider.Elsewhere(target.Machine.Host)
	}
	return &remains{p, sessionID, target}
}

// Ask has a worker of its own answer one call about the desktop. Nothing is captured, and no input is sent.
func Ask[Reply any](ctx context.Context, p *Provider, method wire.Method[wire.Setup, Reply]) (Reply, error) {
	timeout := provider.StartTimeout
	if name := string(method); name == string(wire.Qualify) || name == string(wire.TryExtension) {
		timeout += provider.ConsentTimeout // the release probe starts a whole compositor
	}
	return provider.Ask(ctx, p.launcher(p.Target().SudoUser), method, timeout, p.setup("try"+provider.RandomName(12)))
}

func (p *Provider) setup(sessionID string) wire.Setup {
	return wire.Setup{
		Session:        sessionID,
		Address:        p.Target().Address,
		MonitorNames:   p.computer.MonitorNames,
		Guardian:       p.computer.Guardian(),
		Survivor:       p.computer.WaylandRelease == config.ReleaseSurvivor,
		KeepAlive:      p.isRemote(),
		MaxHold:        guardian.Lease,
		MaxImageEdge:   p.computer.MaxImageEdge,
		MaxImagePixels: p.computer.MaxImagePixels,
	}
}
