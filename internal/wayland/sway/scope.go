// Package sway is a wayland.Scope from sway's IPC.
package sway

import (
	"encoding/binary"
	"fmt"
	"slices"
	"sync/atomic"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wayland"
	"odin-computerd/internal/wayland/wl"
)

// KeepsDamage is for screencopy.Options.
const KeepsDamage = true

const stateActivated = 2 // among a toplevel's states

// lockers only give a refusal its name. Any lock takes the keyboard from every window.
var lockers = []string{"swaylock", "swaylock-plugin", "waylock", "gtklock", "hyprlock"}

// Scope implements wayland.Scope, desktop.Activator and desktop.Arranger.
type Scope struct {
	desktop.OnlyCloses
	conn    *wl.Conn
	ipc     *ipc
	asleep  atomic.Pointer[[]string]
	opening opening

	loop      wl.EventLoop // its lock guards activated
	activated map[*wl.Toplevel]bool
}

// Open connects to the sway that serves that Wayland socket.
func Open(display string) (*Scope, error) {
	conn, err := wl.DialConfigured(display)
	if err != nil {
		return nil, err
	}
	s := &Scope{conn: conn, activated: map[*wl.Toplevel]bool{}}
	s.asleep.Store(new([]string))
	if s.ipc, err = findIPC(display, conn.Peer()); err != nil {
		conn.Close()
		return nil, err
	}
	toplevels, err := wl.Bind[wl.ToplevelManager](conn, 1, 1)
	if err != nil {
		s.Close()
		return nil, wl.Missing(err)
	}
	toplevels.OnToplevel = s.follow
	s.loop.Start(conn)
	return s, nil
}

func (s *Scope) follow(toplevel *wl.Toplevel) {
	toplevel.OnState = func(states []byte) {
		delete(s.activated, toplevel)
		for state := range slices.Chunk(states, 4) {
			if len(state) == 4 && binary.NativeEndian.Uint32(state) == stateActivated {
				s.activated[toplevel] = true
			}
		}
	}
	toplevel.OnClosed = func() {
		delete(s.activated, toplevel)
		toplevel.Destroy()
	}
}

// Close ends the connections.
func (s *Scope) Close() {
	s.conn.Close()
	s.ipc.close()
}

// Version names the compositor.
func (s *Scope) Version() (string, error) {
	var version struct{ Major, Minor, Patch int }
	err := s.ipc.ask(getVersion, "", &version)
	return fmt.Sprintf("sway %d.%d.%d", version.Major, version.Minor, version.Patch), err
}

// Compositor implements wayland.Scope.
func (s *Scope) Compositor() int { return s.conn.Peer() }

// Lost implements wayland.Scope.
func (s *Scope) Lost() <-chan struct{} { return s.loop.Lost() }

// Asleep reports whether the output's power was off at the last snapshot.
func (s *Scope) Asleep(output string) bool { return slices.Contains(*s.asleep.Load(), output) }

// Snapshot implements wayland.Scope.
func (s *Scope) Snapshot() (wayland.State, error) {
	var root node
	if err := s.ipc.ask(getTree, "", &root); err != nil {
		return wayland.State{}, err
	}
	state, asleep, unshown := read(root)
	s.asleep.Store(&asleep)
	state.Opening = s.opening.lasts(unshown)
	if err := s.loop.RoundTrip(); err != nil {
		return wayland.State{}, wl.Fault(err)
	}
	// The tree calls a window that opens behind a lock focused, though keys go to the lock.
	s.loop.Lock()
	if len(s.activated) == 0 {
		state.Focus = 0
	}
	s.loop.Unlock()
	if state.Focus == 0 && len(proc.Named(lockers...)) > 0 {
		state.Blocker = fault.ScreenLocked
	}
	return state, nil
}

// Activate implements desktop.Activator.
func (s *Scope) Activate(window desktop.Window) error { return s.command(window, "focus") }

// Arrange implements desktop.Arranger. Sway's kill only asks the window to close.
func (s *Scope) Arrange(window desktop.Window, _ desktop.WindowState) error {
	return s.command(window, "kill")
}

func (s *Scope) command(window desktop.Window, verb string) error {
	var results []struct {
		Success bool
		Error   string
	}
	if err := s.ipc.ask(runCommand, fmt.Sprintf("[con_id=%d] %s", window.ID, verb), &results); err != nil {
		return err
	}
	for _, result := range results {
		if !result.Success {
			return fault.New(fault.TargetChanged, "sway refused the command for the window: %.200s", result.Error)
		}
	}
	return nil
}
