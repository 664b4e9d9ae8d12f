// Command guardian presses and releases keys and buttons for one worker, which
// starts it with a socket as its standard input.
package main

import (
	"fmt"
	"os"
	"runtime"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/x11"
)

func main() {
	proc.KeepHeapSmall()
	runtime.GOMAXPROCS(1) // a request passes through several goroutines, and waking a second thread costs more than they do
	if err := guardian.Run(os.Stdin, connect); err != nil {
		fmt.Fprintln(os.Stderr, "guardian:", err)
		os.Exit(1)
	}
}

func connect(setup guardian.Setup) (desktop.Injector, proc.Identity, error) {
	if setup.Platform == "wayland" {
		return connectWayland(setup)
	}
	injector, err := x11.OpenInjector(x11.Address{Display: setup.Display, Xauthority: setup.Xauthority}, setup.Shared)
	if err != nil {
		return nil, proc.Identity{}, err
	}
	return injector, injector.Server(), nil
}
