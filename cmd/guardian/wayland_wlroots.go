package main

import (
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/keymap"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wayland/hyprland"
	"odin-computerd/internal/wayland/virtual"
)

func connectWlroots(setup guardian.Setup) (desktop.Injector, proc.Identity, error) {
	return connectVirtual(setup, nil)
}

func connectHyprland(setup guardian.Setup) (desktop.Injector, proc.Identity, error) {
	return connectVirtual(setup, hyprland.NewPerson(setup.Display).Locks)
}

func connectVirtual(setup guardian.Setup, personsLocks func() (keymap.Locks, error)) (desktop.Injector, proc.Identity, error) {
	injector, err := virtual.Open(setup.Display, personsLocks)
	if err != nil {
		return nil, proc.Identity{}, err
	}
	return injector, injector.Server(), nil
}
