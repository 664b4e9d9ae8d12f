package main

import (
	"context"

	"odin-computerd/cmd/internal/sandboxed"
	"odin-computerd/internal/atspi"
	"odin-computerd/internal/config"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker"
	"odin-computerd/internal/x11"
)

// platform chooses a worker's back end. Its methods for Wayland alone are in wayland.go.
type platform struct{}

var _ worker.Examiner = platform{}

func (platform) Open(ctx context.Context, setup wire.Setup, describe desktop.Describe) (desktop.Backend, error) {
	switch {
	case setup.Isolated:
		return sandboxed.Platform{}.Open(ctx, setup, describe)
	case setup.Platform == config.Wayland:
		return openWayland(ctx, setup, describe)
	}
	d, err := x11.Open(x11.Address{Display: setup.Display, Xauthority: setup.Xauthority})
	if err != nil {
		return desktop.Backend{}, err
	}
	accessibility := atspi.New(d.AccessibilityBus, d.Scene)
	return desktop.Backend{
		Desktop: d, Accessibility: accessibility, Activator: d, Damage: d, Pinger: x11.Pinger{Desktop: d}, Drags: d.Drags,
		Arranger: d.Arranger(), Roles: d.Arranger(),
		Pages: atspi.NewPages(accessibility),
	}, nil
}

func (platform) Locate(setup wire.Setup) (worker.Location, error) {
	switch {
	case setup.Isolated:
		return sandboxed.Platform{}.Locate(setup)
	case setup.Platform == config.Wayland:
		return locateWayland(setup)
	}
	return sandboxed.LocateOnX11(setup)
}
