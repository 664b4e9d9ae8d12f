package main

import (
	"context"
	"crypto/sha256"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"odin-computerd/internal/atspi"
	"odin-computerd/internal/config"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/wayland"
	"odin-computerd/internal/wayland/hyprland"
	"odin-computerd/internal/wayland/sway"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker"
)

// waylandBackend gets a setup whose Display, if it has one, is an absolute path.
type waylandBackend struct {
	examine func(context.Context, wire.Setup) (string, error)
	open    func(context.Context, wire.Setup, desktop.Describe) (wayland.Parts, error)
}

// waylandBackends has an entry for each value of computer.wayland_backend.
var waylandBackends = map[string]waylandBackend{
	config.BackendPortal:   {examine: examinePortal, open: openPortal},
	config.BackendWlroots:  directBackend(sway.Open, sway.KeepsDamage),
	config.BackendHyprland: directBackend(hyprland.Open, hyprland.KeepsDamage),
}

// resolveWayland puts a socket's bare name in the folder where logind has it.
func resolveWayland(address desktop.Address) desktop.Address {
	if address.Display != "" && !filepath.IsAbs(address.Display) {
		address.Display = filepath.Join("/run/user", strconv.Itoa(os.Getuid()), address.Display)
	}
	return address
}

func chooseWayland(setup *wire.Setup) (waylandBackend, error) {
	backend, known := waylandBackends[setup.Backend]
	setup.Address = resolveWayland(setup.Address)
	if !known {
		return backend, fault.New(fault.Unsupported, "this worker has no %q back end", setup.Backend).
			WithRemedy("Restart the daemon, so that it and its workers are of one version.")
	}
	return backend, nil
}

func (platform) Examine(ctx context.Context, setup wire.Setup) (string, error) {
	backend, err := chooseWayland(&setup)
	if err != nil {
		return "", err
	}
	return backend.examine(ctx, setup)
}

func openWayland(ctx context.Context, setup wire.Setup, describe desktop.Describe) (desktop.Backend, error) {
	backend, err := chooseWayland(&setup)
	if err != nil {
		return desktop.Backend{}, err
	}
	parts, err := backend.open(ctx, setup, describe)
	if err != nil {
		return desktop.Backend{}, err
	}
	d := wayland.New(parts)
	accessibility := atspi.New(func() string { return atspi.AddressOn(setup.Bus) }, d.Scene)
	opened := desktop.Backend{Desktop: d, Checker: d, Handover: parts.Handover, Accessibility: accessibility}
	opened.Pages = atspi.NewPages(accessibility)
	opened.Activator, _ = parts.Scope.(desktop.Activator)
	opened.Arranger, _ = parts.Scope.(desktop.Arranger)
	opened.Binder, _ = parts.Devices.(desktop.Binder)
	return opened, nil
}

func locateWayland(setup wire.Setup) (worker.Location, error) {
	programs, err := launcher.FindPrograms(setup.Guardian)
	if err != nil {
		return worker.Location{}, err
	}
	at := worker.Location{Guardian: programs.Guardian, Address: resolveWayland(setup.Address)}
	at.Handed = at.Address.Backend == config.BackendPortal
	name := filepath.Clean(at.Address.Display)
	if at.Handed {
		name, _, _ = strings.Cut(at.Address.Bus, ",guid=")
	}
	at.LedgerName = fmt.Sprintf("wayland-%.8x.ledger", sha256.Sum256([]byte(name)))
	return at, nil
}
