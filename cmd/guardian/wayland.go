package main

import (
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/proc"
)

// waylandInjectors has an entry for each value of computer.wayland_backend.
var waylandInjectors = map[string]guardian.Connect{
	"portal":   connectPortal,
	"wlroots":  connectWlroots,
	"hyprland": connectHyprland,
}

func connectWayland(setup guardian.Setup) (desktop.Injector, proc.Identity, error) {
	if connect := waylandInjectors[setup.Backend]; connect != nil {
		return connect(setup)
	}
	return nil, proc.Identity{}, fault.New(fault.Unsupported, "this guardian has no %q back end", setup.Backend).
		WithRemedy("Install the guardian of the daemon's own version.")
}
