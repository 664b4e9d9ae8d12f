// Package gnome is the wayland.Scope of GNOME Shell, which the extension in
// gnome-extension/ reports. Pictures and input come from package portal.
package gnome

import (
	"errors"
	"fmt"
	"sync"

	"github.com/godbus/dbus/v5"

	"odin-computerd/internal/bus"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/wayland"
	"odin-computerd/internal/wayland/wl"
)

// BusName is owned on the session bus where GNOME Shell runs.
const BusName = "org.gnome.Shell"

const (
	extensionName = "org.gnome.Shell.Extensions.OdinComputerd"
	extensionPath = "/org/gnome/Shell/Extensions/OdinComputerd"
)

// Scope implements wayland.Scope by asking the extension.
type Scope struct {
	conn  bus.Conn
	owner string // the shell's own connection
	pid   int
	lost  chan struct{}

	mu           sync.Mutex // held across a snapshot, so that reports are counted in order
	latest       report
	eventCounter eventCounter
}

// Open finds the extension, and admits it only on the shell's own connection.
func Open(address desktop.Address) (*Scope, error) {
	conn, err := bus.Dial(address.Bus)
	if err != nil {
		return nil, err
	}
	s := &Scope{conn: conn, lost: make(chan struct{})}
	signals := make(chan *dbus.Signal, 4)
	conn.Signal(signals)
	if err = s.find(); err == nil && address.Display != "" {
		err = s.verifyDisplay(address.Display)
	}
	if err == nil {
		_, err = s.Snapshot()
	}
	if err != nil {
		conn.Close()
		return nil, err
	}
	go func() {
		defer close(s.lost)
		for signal := range signals {
			if bus.Released(signal, s.owner) {
				conn.Close()
				return
			}
		}
	}()
	return s, nil
}

func (s *Scope) find() error {
	followErr := s.conn.Follow(extensionName)
	shell, shellErr := s.conn.Owner(BusName)
	extension, err := s.conn.Owner(extensionName)
	switch err = errors.Join(followErr, shellErr, err); {
	case err != nil:
		return fault.New(fault.DesktopUnavailable, "the session bus does not answer: %v", err)
	case shell == "":
		return fault.New(fault.DesktopUnavailable, "GNOME Shell is not on the session bus")
	case extension == "":
		return notRunning(s.shellVersion(shell))
	case extension != shell:
		return fault.New(fault.DesktopUnavailable, "a program other than GNOME Shell answers as the extension").
			WithRemedy("Find it with `busctl --user status %s`, end it, and enable the extension again.", extensionName)
	}
	s.owner = shell
	if s.pid, err = s.conn.PID(shell); err != nil {
		return fault.New(fault.DesktopUnavailable, "the session bus does not name GNOME Shell's process: %v", err)
	}
	return nil
}

// shellVersion is empty if the shell does not tell it.
func (s *Scope) shellVersion(shell string) (version string) {
	_ = s.conn.Call(shell, "/org/gnome/Shell", "org.freedesktop.DBus.Properties.Get", BusName, "ShellVersion").Store(&version)
	return version
}

func (s *Scope) verifyDisplay(display string) error {
	conn, err := wl.Dial(display)
	if err == nil {
		defer conn.Close()
		if conn.Peer() == s.pid {
			return nil
		}
		err = fmt.Errorf("process %d listens there", conn.Peer())
	}
	return fault.New(fault.DesktopUnavailable, "%q is not the Wayland socket of GNOME Shell, process %d: %v", display, s.pid, err).
		WithRemedy("Set computer.wayland_display to the GNOME session's WAYLAND_DISPLAY, or leave it empty.")
}

// Summary names the shell's version, for doctor.
func (s *Scope) Summary() string {
	return fmt.Sprintf("GNOME Shell %.20s with %s", s.latestReport().Shell, ExtensionUUID)
}

// Close ends the scope.
func (s *Scope) Close() { s.conn.Close() }

// Compositor implements wayland.Scope.
func (s *Scope) Compositor() int { return s.pid }

// Lost implements wayland.Scope.
func (s *Scope) Lost() <-chan struct{} { return s.lost }

// Snapshot implements wayland.Scope.
func (s *Scope) Snapshot() (wayland.State, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	var text string
	if err := s.conn.Call(s.owner, extensionPath, extensionName+".Survey").Store(&text); err != nil {
		return wayland.State{}, fault.New(fault.DesktopLost, "the GNOME extension does not report: %.300v", err)
	}
	r, err := parseReport(text)
	if err != nil {
		return wayland.State{}, err
	}
	s.latest = r
	state := r.state(s.pid)
	state.Foreign = s.eventCounter.foreign(r)
	state.DevicesUnknown = s.eventCounter.awaitsDevices()
	return state, nil
}

// ExpectDevices implements portal.DeviceTracker.
func (s *Scope) ExpectDevices() error {
	_, err := s.Snapshot()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.eventCounter.expecting = true
	return err
}

// KeysFiltered implements portal.KeyFilterReporter.
func (s *Scope) KeysFiltered() error { return s.latestReport().keyFilter() }

func (s *Scope) latestReport() report {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.latest
}
