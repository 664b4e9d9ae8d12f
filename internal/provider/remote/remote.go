package remote

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/link"
	"odin-computerd/internal/private"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/provider/sandbox/volume"
	"odin-computerd/internal/store"
)

// keyFile, in the store's folder, is the secret from which each computer's keys are derived.
const keyFile = "remote.key"

// Apps is the applications of desktops whose programs the daemon cannot see.
type Apps interface {
	provider.Apps
	// Programs are those to ask a worker about, and Learn takes the ones that it has.
	Programs() []string
	Learn(installed []string)
}

// Provider implements provider.Provider, provider.Warmer, provider.Resumer and provider.Keeper.
type Provider struct {
	computer config.Computer
	host     Host
	apps     Apps
	volumes  *volume.Manager
	machines *machines

	// Set by Open.
	secret string
	// hasPast says that an earlier run may have left machines.
	hasPast bool
}

// New starts nothing.
func New(computer config.Computer, host Host, apps Apps, volumes *volume.Manager) *Provider {
	return &Provider{computer: computer, host: host, apps: apps, volumes: volumes, machines: newMachines(host)}
}

// Capabilities implements provider.Provider.
func (p *Provider) Capabilities() provider.Capabilities {
	capabilities := provider.SandboxCapabilities(p.computer)
	capabilities.Remote = true
	if p.host.Describe().Reconnects {
		capabilities.ReconnectGrace = p.computer.ReconnectGrace
	}
	return capabilities
}

// Limits implements provider.Provider.
func (p *Provider) Limits() *launcher.Limits { return new(p.host.Describe().Limits) }

// Open implements provider.Provider. Each computer has a key of its own, so that none takes another's machines for orphans.
func (p *Provider) Open(storeDir string) error {
	path := filepath.Join(storeDir, keyFile)
	_, err := os.Lstat(path)
	p.hasPast = err == nil
	secret, err := private.Secret(path)
	if err != nil {
		return err
	}
	p.secret = secret + "\x00" + p.computer.Name
	return p.host.Open(link.NewKey(p.secret))
}

// derive returns a name or a key that only this computer of this daemon arrives at.
func (p *Provider) derive(purpose, subject string) string {
	return fmt.Sprintf("%x", sha256.Sum256(fmt.Appendf(nil, "%q %q %q", p.secret, purpose, subject)))
}

// ShareInUse implements provider.Sweeper.
func (p *Provider) ShareInUse(inUse *provider.MachinesInUse) { p.machines.inUse = inUse }

// Restored implements provider.Resumer.
func (p *Provider) Restored() {
	if p.hasPast {
		p.machines.sweepIn(0)
	}
}

// Close implements provider.Provider.
func (p *Provider) Close() { p.machines.close() }

// Target implements provider.Provider.
func (p *Provider) Target() store.Target {
	return store.Target{Machine: store.Machine{Host: p.host.Describe().Address}}
}

// Apps implements provider.Provider.
func (p *Provider) Apps() provider.Apps { return p.apps }

// Check tries what the host needs, as far as the host can say. It needs no Open.
func (p *Provider) Check(ctx context.Context) error {
	if err := p.checkWorkspace(); err != nil {
		return err
	}
	if host, can := p.host.(interface{ Check(context.Context) error }); can {
		return host.Check(ctx)
	}
	return nil
}

// Caveat says what of this host has never been run, if anything.
func (p *Provider) Caveat() string {
	if host, has := p.host.(interface{ Caveat() string }); has {
		return host.Caveat()
	}
	return ""
}

func (p *Provider) checkWorkspace() error {
	if p.computer.Workspace == config.WorkspaceShared && p.host.Describe().OneWriter {
		return fault.New(fault.Unsupported, "%s cannot share a workspace: only one sandbox at a time writes to it", p.computer.Provider).
			WithRemedy("Use `workspace: persistent` for this computer.")
	}
	if !p.Capabilities().KeepsFiles || p.host.Describe().KeepsWorkspaces {
		return nil
	}
	return fault.New(fault.Unsupported, "the provider %s keeps no workspace", p.computer.Provider).
		WithRemedy("Ask the operator to set this computer's workspace to %s.", config.WorkspaceDisposable)
}

// Create implements provider.Provider.
func (p *Provider) Create(ctx context.Context, request provider.Request) (provider.Desktop, error) {
	if err := p.checkWorkspace(); err != nil {
		return nil, err
	}
	d := &desktop{provider: p}
	if err := d.attach(request); err != nil {
		return nil, err
	}
	if err := d.create(ctx, p.specOf(request)); err != nil {
		d.mirror.detach()
		return nil, err
	}
	return d, nil
}

func (p *Provider) specOf(request provider.Request) Spec {
	spec := Spec{Name: request.SessionID}
	switch p.computer.Workspace {
	case config.WorkspacePersistent:
		spec.Workspace = p.workspaceName(request.Chat)
	case config.WorkspaceShared:
		spec.Workspace = p.workspaceName(provider.SharedBy(request.Chat.Owner, p.computer.Name))
		spec.Shared = true
	}
	return spec
}

// DeleteWorkspace implements provider.Keeper.
func (p *Provider) DeleteWorkspace(ctx context.Context, holder provider.Chat) error {
	ctx, cancel := context.WithTimeout(ctx, createTimeout)
	defer cancel()
	return p.host.DeleteWorkspace(ctx, p.workspaceName(holder))
}

func (p *Provider) workspaceName(chat provider.Chat) string {
	return "w" + p.derive("workspace", chat.ID())[:19]
}

// CreateSpare implements provider.Warmer.
func (p *Provider) CreateSpare(ctx context.Context, name string) (provider.Spare, error) {
	d := &desktop{provider: p}
	if err := d.create(ctx, Spec{Name: name}); err != nil {
		return nil, err
	}
	return d, nil
}

// Resume implements provider.Resumer.
func (p *Provider) Resume(request provider.Request, target store.Target) provider.Desktop {
	if p.Capabilities().ReconnectGrace == 0 || target.Machine.Host != p.host.Describe().Address {
		return nil
	}
	machine := Machine{Name: target.Machine.Name, Identity: target.Machine.Identity, Image: target.Image}
	d := &desktop{provider: p, machine: machine, tookInput: true}
	if d.attach(request) != nil {
		return nil
	}
	p.machines.add(machine.Name)
	return d
}

// Find implements provider.Provider.
func (p *Provider) Find(_ string, target store.Target) provider.Remains {
	if address := p.host.Describe().Address; target.Machine.Host != address && target.Server != "" {
		return provider.Elsewhere(target.Machine.Host)
	}
	return &desktop{provider: p, machine: Machine{Name: target.Machine.Name}, tookInput: target.Server != ""}
}
