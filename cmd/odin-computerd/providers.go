package main

import (
	"odin-computerd/internal/config"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/profile"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/provider/attached"
	"odin-computerd/internal/provider/remote"
	"odin-computerd/internal/provider/sandbox"
	"odin-computerd/internal/provider/sandbox/volume"
)

// newProvider makes the provider of one computer. It starts no desktop, and contacts nothing.
func newProvider(computer config.Computer, volumes *volume.Manager) (provider.Provider, error) {
	if computer.Provider == config.ProviderLocal {
		return newLocalProvider(computer, volumes)
	}
	if computer.Environment == config.ExistingSession {
		return newRemoteAttached(computer), nil
	}
	host, err := hostOf(computer)
	if err != nil {
		return nil, err
	}
	return remote.New(computer, host, profile.NewRemote(computer.Apps), volumes), nil
}

func newLocalProvider(computer config.Computer, volumes *volume.Manager) (provider.Provider, error) {
	programs, err := launcher.FindPrograms(computer.Guardian())
	if err != nil {
		return nil, err
	}
	if computer.Environment == config.ExistingSession {
		return attached.Local(programs, computer), nil
	}
	bubblewrap := sandbox.NewLauncher(programs, computer)
	local := sandbox.New(computer, bubblewrap, profile.NewCatalogue(computer.Apps, bubblewrap.Sees), volumes)
	if computer.Image == "" {
		return local, nil
	}
	appsOf := func(inImage *launcher.Sandbox) provider.Apps {
		return profile.NewImageCatalogue(computer.Apps, inImage.HostPath)
	}
	return local.On(sandbox.NewImage(computer.Image, bubblewrap, appsOf)), nil
}
