package session

import (
	"cmp"
	"context"
	"fmt"

	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/pool"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// computerOf returns the computer of a session. For a stored one that is no longer configured so, it returns a stand-in.
func (all *Catalogue) computerOf(record store.Session) *computer {
	name := cmp.Or(record.Target.Computer, config.DefaultComputer)
	kind := cmp.Or(record.Target.Provider, config.ProviderLocal)
	for _, c := range all.computers() {
		if c.Settings.Name == name && c.Settings.Provider == kind && c.Settings.Environment == record.Environment {
			return c
		}
	}
	settings := config.Default().Computer
	settings.Name, settings.Provider, settings.Environment = name, kind, record.Environment
	var source provider.Provider = unconfigured{settings}
	for _, former := range all.registry.Former {
		if kind == config.ProviderLocal && former.Settings.Environment == record.Environment {
			source = former.Provider
		}
	}
	standIn := provider.Computer{Provider: source, Settings: settings}
	return &computer{Computer: standIn, pool: pool.New(standIn, func() int { return 0 })}
}

// unconfigured stands for a provider that this run cannot reach. It proves nothing.
type unconfigured struct{ settings config.Computer }

func (u unconfigured) Capabilities() provider.Capabilities {
	isolated := u.settings.Environment == config.Isolated
	return provider.Capabilities{Shared: !isolated, Files: isolated, Unattended: isolated}
}

func (unconfigured) Limits() *launcher.Limits { return nil }

func (unconfigured) Open(string) error { return nil }

func (unconfigured) Close() {}

func (unconfigured) Target() store.Target { return store.Target{} }

func (unconfigured) Apps() provider.Apps { return nil }

func (u unconfigured) Create(context.Context, provider.Request) (provider.Desktop, error) {
	return nil, fault.New(fault.DesktopUnavailable, "%s", u.reason())
}

func (u unconfigured) Find(string, store.Target) provider.Remains { return u }

func (u unconfigured) ProveRelease() provider.Evidence {
	return provider.Evidence{Release: wire.Release{Reason: u.reason()}}
}

func (u unconfigured) reason() string {
	return fmt.Sprintf("the computer %q is no longer configured with the provider %s and the environment %s, "+
		"so its desktop cannot be reached; configure it again and restart", u.settings.Name, u.settings.Provider, u.settings.Environment)
}
