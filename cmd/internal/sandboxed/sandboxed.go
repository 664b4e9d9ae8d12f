// Package sandboxed is the back end of a disposable desktop, which odin-computerd and sandbox-worker
// both have. A person's X11 desktop shares only the way in which its guardian is found.
package sandboxed

import (
	"context"
	"errors"
	"fmt"
	"os"
	"syscall"

	"odin-computerd/internal/atspi"
	"odin-computerd/internal/browser"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker"
	"odin-computerd/internal/x11"
	"odin-computerd/internal/x11/disposable"
)

// Platform starts an X server of its own.
type Platform struct{}

// Open implements worker.Platform.
func (Platform) Open(_ context.Context, setup wire.Setup, _ desktop.Describe) (desktop.Backend, error) {
	// A container's volumes come empty.
	err := errors.Join(os.MkdirAll(wire.ExportFolder, 0o755), os.MkdirAll(os.Getenv("XDG_RUNTIME_DIR"), 0o700),
		os.MkdirAll("/tmp/.X11-unix", 0o777))
	if err != nil {
		return desktop.Backend{}, fault.New(fault.DesktopUnavailable, "the worker is not in a sandbox that it can use: %v", err).
			WithRemedy("Run it from the image that `odin-computerd image build` makes, with /workspace, /tmp, /run and its home writable.")
	}
	if limit := uint64(setup.MaxFileBytes); limit > 0 {
		err := syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Cur: limit, Max: limit})
		if err != nil && !errors.Is(err, syscall.EPERM) { // a lower one holds already
			return desktop.Backend{}, err
		}
	}
	d, err := disposable.Start(setup.Screen)
	if err != nil {
		return desktop.Backend{}, err
	}
	accessibility := atspi.New(d.AccessibilityBus, d.Scene)
	return desktop.Backend{
		Desktop: d, Accessibility: accessibility, Activator: d, Damage: d, Drags: d.Drags, Binder: d, Host: d,
		Clipboard: d.Clipboard, Browser: browser.New(accessibility, d.Scene), Pages: atspi.NewPages(accessibility),
		Arranger: d.Arranger(), Roles: d.Arranger(), FileRequests: d.FileRequests, Pinger: x11.Pinger{Desktop: d.Desktop},
	}, nil
}

// Locate implements worker.Platform.
func (Platform) Locate(setup wire.Setup) (worker.Location, error) {
	setup.Display = disposable.Display
	return LocateOnX11(setup)
}

// LocateOnX11 is Locate for any X display.
func LocateOnX11(setup wire.Setup) (worker.Location, error) {
	programs, err := launcher.FindPrograms(setup.Guardian)
	if err != nil {
		return worker.Location{}, err
	}
	number, err := x11.Address{Display: setup.Display}.Number()
	return worker.Location{Guardian: programs.Guardian, Address: setup.Address, LedgerName: fmt.Sprintf("x11-%d.ledger", number)}, err
}
