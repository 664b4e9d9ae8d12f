package main

import "odin-computerd/internal/wayland/kwin"

// introduceCommand is what a worker runs to connect to KWin under this program's name.
type introduceCommand struct {
	Display string `arg:""`
}

func (c introduceCommand) Run() error { return kwin.Introduce(c.Display) }
