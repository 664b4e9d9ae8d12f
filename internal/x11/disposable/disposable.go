// Package disposable makes an X11 desktop from nothing, inside the sandbox that
// the worker runs in: D-Bus, Xvfb and Openbox. Start returns it ready for
// applications. It ends with the sandbox, so there is nothing to close.
package disposable

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/godbus/dbus/v5"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/x11"
	"odin-computerd/internal/x11/clipboard"
	"odin-computerd/internal/x11/disposable/chooser"
)

// Display is the same in every sandbox, as each has its own /tmp and network.
const Display = ":0"

// Programs are what a desktop needs, with the Debian package of each.
var Programs = map[string]string{"Xvfb": "xvfb", "xkbcomp": "x11-xkb-utils", "openbox": "openbox", "dbus-daemon": "dbus-daemon"}

const startTimeout = 20 * time.Second

// Desktop is a running desktop. It implements desktop.Host.
type Desktop struct {
	*x11.Desktop
	Clipboard    *clipboard.Keeper
	FileRequests *chooser.Portal
	home         string
	env          []string
}

// Start brings up a desktop of that size.
func Start(screen geom.Size) (*Desktop, error) {
	d := &Desktop{home: os.Getenv("HOME"), env: environment()}
	if err := populateHome(d.home); err != nil {
		return nil, err
	}
	ctx, fail := context.WithCancelCause(context.Background())
	giveUp := time.AfterFunc(startTimeout, func() {
		fail(fault.New(fault.DesktopUnavailable, "the desktop was not up within %s", startTimeout))
	})
	defer giveUp.Stop()

	busReady, busErr := d.service(fail, "unix:", "dbus-daemon", "--nofork", "--print-address=1",
		"--config-file="+filepath.Join(d.home, ".config/session-bus.conf"))
	serverReady, serverErr := d.service(fail, strings.TrimPrefix(Display, ":"), "Xvfb", Display, "-displayfd", "1",
		"-screen", "0", fmt.Sprintf("%dx%dx24", screen.Width, screen.Height),
		"-dpi", "96", "-s", "0", "-noreset", "-nolisten", "tcp", "-extension", "GLX")
	if err := errors.Join(busErr, serverErr); err != nil {
		return nil, err
	}
	if err := await(ctx, busReady, serverReady); err != nil {
		return nil, err
	}
	busServices := make(chan error, 1)
	go func() { busServices <- d.startBusServices(ctx) }()
	// Openbox announces itself before it has read its fonts, and may never show a window that comes in between.
	managerReady, err := d.service(fail, "ready", "openbox", "--sm-disable", "--startup", "echo ready")
	if err != nil {
		return nil, err
	}
	if d.Clipboard, err = clipboard.Start(Display); err != nil {
		return nil, err
	}
	if d.Desktop, err = x11.Open(x11.Address{Display: Display}); err != nil {
		return nil, err
	}
	// A desktop that lacks one of its services is lost as a whole.
	context.AfterFunc(ctx, func() { d.Close() })
	if err := await(ctx, managerReady); err != nil {
		return nil, err
	}
	return d, <-busServices
}

func await(ctx context.Context, services ...<-chan struct{}) error {
	for _, ready := range services {
		select {
		case <-ready:
		case <-ctx.Done():
			return context.Cause(ctx)
		}
	}
	return nil
}

func sessionBus() string { return "unix:path=" + os.Getenv("XDG_RUNTIME_DIR") + "/bus" }

// startBusServices has the accessibility bus started: GTK would ask for it, but Qt only looks whether it is there.
// A host that lacks it still gets a desktop.
func (d *Desktop) startBusServices(ctx context.Context) error {
	bus, err := dbus.Connect(sessionBus(), dbus.WithContext(ctx))
	if err != nil {
		return err
	}
	bus.Object("org.a11y.Bus", "/org/a11y/bus").CallWithContext(ctx, "org.a11y.Bus.GetAddress", 0)
	d.FileRequests, err = chooser.Serve(bus, Display, d.env)
	return err
}

// service starts a program that must keep running. It is ready once it has printed a line that starts with the sign.
func (d *Desktop) service(fail context.CancelCauseFunc, sign, name string, arguments ...string) (<-chan struct{}, error) {
	command := exec.Command(name, arguments...)
	command.Env = d.env
	output, err := command.StdoutPipe()
	if err != nil {
		return nil, err
	}
	exited, err := supervise(command, outputTailBytes)
	if err != nil {
		return nil, fault.New(fault.DesktopUnavailable, "%s cannot be started: %v", name, err).
			WithRemedy("Install the package %s, or run `make run`.", Programs[name])
	}
	go func() { fail(fault.New(fault.DesktopUnavailable, "%s ended: %v", name, <-exited)) }()
	ready := make(chan struct{})
	go func() {
		announce := sync.OnceFunc(func() { close(ready) })
		for lines := bufio.NewScanner(output); lines.Scan(); {
			if strings.HasPrefix(lines.Text(), sign) {
				announce()
			}
		}
	}()
	return ready, nil
}
