package worker

import (
	"context"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/wire"
)

// measureTimeout keeps a display that does not answer from holding up Stop.
const measureTimeout = 500 * time.Millisecond

func (w *worker) halt(_ context.Context, request wire.HaltRequest) (wire.Release, error) {
	w.gate.advance(request.Generation, fault.New(fault.SessionPaused, "the session was paused"))
	release := w.sender.ReleaseAll() // first, since a suspended program may hold a grab of the server
	w.endTakeOver()
	if w.workspace != nil {
		w.workspace.suspend(wire.SuspendRequest{Generation: request.Generation, Suspended: true})
	}
	return release, nil
}

func (w *worker) stop(context.Context, wire.None) (wire.Stopped, error) {
	w.gate.close(fault.New(fault.SessionClosed, "the session has ended"))
	w.sender.ReleaseAll() // first, since nothing else is urgent
	if w.workspace != nil {
		w.workspace.shell.Close()
	}
	applications, listed := within(measureTimeout, w.applications)
	stopped := wire.Stopped{Release: w.sender.Close()}
	if check, made := w.checkCoreDevices(); made {
		stopped.Checks = append(stopped.Checks, check)
	}
	if listed && !w.setup.Isolated {
		gone := slices.ContainsFunc(applications, func(app proc.Identity) bool { return !app.Alive() })
		stopped.Checks = append(stopped.Checks, action.Finding(action.ApplicationsPreserved, !gone,
			"every application that had a window is still running", "an application ended while the session did"))
	}
	return stopped, nil
}

func (w *worker) checkCoreDevices() (check action.Check, made bool) {
	if w.coreDevices == "" {
		const reason = "a Wayland compositor has no core devices, and ours end with the session"
		return action.Unmeasured(action.CoreDevicesUnchanged, reason), true
	}
	devices, measured := within(measureTimeout, w.desktop.CoreDevices)
	return action.Finding(action.CoreDevicesUnchanged, devices == w.coreDevices,
		"the core devices are as at the start", "the core devices differ from those at the start"), measured
}

func (w *worker) applications() ([]proc.Identity, error) {
	scene, err := w.desktop.Scene()
	var applications []proc.Identity
	for _, window := range scene.Windows() {
		if app, err := proc.Identify(window.PID); err == nil && window.Managed() {
			applications = append(applications, app)
		}
	}
	return applications, err
}

// within returns what measure does, unless it fails or takes longer.
func within[T any](timeout time.Duration, measure func() (T, error)) (value T, ok bool) {
	measured := make(chan T, 1)
	go func() {
		defer close(measured)
		if value, err := measure(); err == nil {
			measured <- value
		}
	}()
	select {
	case value, ok = <-measured:
	case <-time.After(timeout):
	}
	return value, ok
}
