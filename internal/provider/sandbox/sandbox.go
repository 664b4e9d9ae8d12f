// Package sandbox provides disposable desktops on the daemon's own machine,
// each in a bubblewrap sandbox that cannot outlive the daemon.
package sandbox

import (
	"cmp"
	"context"
	"path/filepath"

	"odin-computerd/internal/config"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/provider/sandbox/volume"
	"odin-computerd/internal/skills"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// Provider implements provider.Provider and provider.Warmer.
type Provider struct {
	computer config.Computer
	launcher launcher.Mounter
	apps     provider.Apps
	volumes  *volume.Manager
	image    *Image         // nil on the host's system
	skills   *skills.Folder // set by Open
}

// New starts nothing.
func New(computer config.Computer, start launcher.Mounter, apps provider.Apps, volumes *volume.Manager) *Provider {
	return &Provider{computer: computer, launcher: start, apps: apps, volumes: volumes}
}

// NewLauncher returns the launcher of the configured sandboxes.
func NewLauncher(programs launcher.Programs, computer config.Computer) *launcher.Sandbox {
	options := launcher.SandboxOptions{
		WorkspaceBytes: computer.WorkspaceSize,
		MemoryBytes:    computer.MemoryLimit,
		CPUPercent:     computer.CPULimit,
		Tasks:          computer.TaskLimit,
		ReadOnlyPaths:  computer.ReadOnlyPaths(),
	}
	return launcher.NewSandbox(programs, options)
}

// Capabilities implements provider.Provider.
func (p *Provider) Capabilities() provider.Capabilities {
	return provider.SandboxCapabilities(p.computer)
}

// Limits implements provider.Provider.
func (p *Provider) Limits() *launcher.Limits { return new(p.launcher.Limits()) }

// Open implements provider.Provider. The daemon opens the volumes.
func (p *Provider) Open(storeDir string) (err error) {
	// A computer whose settings have changed has two providers, until the earlier one's sessions end.
	own := cmp.Or(p.computer.Name, config.DefaultComputer) + "-" + provider.RandomName(8)
	if p.skills, err = skills.NewFolder(filepath.Join(storeDir, skills.InStore, own)); err != nil {
		return err
	}
	if p.image != nil {
		p.image.open()
	}
	return nil
}

// Close implements provider.Provider.
func (p *Provider) Close() {
	p.skills.Remove()
	if p.image != nil {
		p.image.tracker.Close()
	}
}

// UpdateSkills implements provider.SkillMounter.
func (p *Provider) UpdateSkills(set skills.Set) error { return p.skills.Update(set) }

// Target implements provider.Provider. A sandbox's display is its own.
func (*Provider) Target() store.Target { return store.Target{} }

// Apps implements provider.Provider.
func (p *Provider) Apps() provider.Apps { return p.apps }

// Create implements provider.Provider.
func (p *Provider) Create(ctx context.Context, request provider.Request) (provider.Desktop, error) {
	folders, err := p.volumes.Attach(ctx, volume.SettingsOf(p.computer), request.Chat, request.SessionID)
	if err != nil {
		return nil, err
	}
	d, err := p.launch(ctx, request.SessionID, folders)
	if err != nil {
		return nil, err
	}
	d.watchFolders(ctx, request.OnFull)
	return d, nil
}

// CreateSpare implements provider.Warmer.
func (p *Provider) CreateSpare(ctx context.Context, name string) (provider.Spare, error) {
	folders, err := p.volumes.Spare(ctx, volume.SettingsOf(p.computer))
	if err != nil {
		return nil, err
	}
	d, err := p.launch(ctx, name, folders)
	if err != nil {
		return nil, err
	}
	d.image.endWhenReplaced(d.worker)
	return d, nil
}

func (p *Provider) launch(ctx context.Context, name string, folders *volume.Volume) (*desktop, error) {
	start, use, err := p.launcherNow(ctx)
	var worker *provider.Worker
	if err == nil {
		mounts := folders.ForSandbox()
		mounts.Skills = p.skills.Path()
		worker, err = provider.Connect(ctx, start.With(mounts), name)
	}
	if err != nil {
		use.release()
		folders.Detach()
		return nil, err
	}
	setup := provider.SandboxSetup(p.computer, name)
	if p.launcher.Limits().MemoryBy == launcher.ByCgroup {
		// The worker should come first, since the kernel kills only one process and tells nobody why.
		setup.MemoryMargin = provider.MemoryMargin(setup.MemoryBytes)
	}
	return &desktop{worker: worker, folders: folders, setup: setup, image: use}, nil
}

// Find implements provider.Provider.
func (*Provider) Find(string, store.Target) provider.Remains { return ended{} }

// Try starts a desktop that has no chat's folders, and ends it again.
func Try(ctx context.Context, start launcher.Launcher, computer config.Computer) error {
	_, err := provider.Ask(ctx, start, wire.Start, provider.StartTimeout, provider.SandboxSetup(computer, "try"+provider.RandomName(12)))
	return err
}
