package main

import (
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wayland/hyprland"
	"odin-computerd/internal/wayland/virtual"
)

func connectWlroots(setup guardian.Setup) (desktop.Injector, proc.Identity, error) {
	return connectVirtual(setup, virtual.Quirks{})
}

func connectHyprland(setup guardian.Setup) (desktop.Injector, proc.Identity, error) {
	return connectVirtual(setup, virtual.Quirks{PersonsLocks: hyprland.NewPerson(setup.Display).Locks, IgnoresStillPointer: true})
}

func connectVirtual(setup guardian.Setup, quirks virtual.Quirks) (desktop.Injector, proc.Identity, error) {
	injector, err := virtual.Open(setup.Display, quirks)
	if err != nil {
		return nil, proc.Identity{}, err
	}
	return injector, injector.Server(), nil
}
