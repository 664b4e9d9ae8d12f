// Package worker serves one session: it looks at the desktop, works out what a step would do, and has
// its guardian send it. ServeStdin or Listen is the whole program, and package wire lists what it may be asked.
//
// This package starts and stops the parts, and decides which call may use the desktop. The parts are
// observe (pictures), act (steps), target (where input may go), sender (the guardian), limit (memory and tasks),
// outline, launch, shell, editor, terminal, devtools, subagent, seed, export and mirror.
package worker

import (
	"context"
	"io"
	"os/exec"
	"os/signal"
	"slices"
	"sync/atomic"
	"syscall"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker/act"
	"odin-computerd/internal/worker/launch"
	"odin-computerd/internal/worker/limit"
	"odin-computerd/internal/worker/mirror"
	"odin-computerd/internal/worker/observe"
	"odin-computerd/internal/worker/sender"
	"odin-computerd/internal/worker/subagent"
)

type worker struct {
	platform Platform
	locate   locateFunc
	pipe     atomic.Pointer[wire.Pipe] // the daemon's latest link
	serving  context.Context           // ends with the worker
	gate     gate
	acts     finishedActs
	bases    basePictures
	begun    atomic.Bool // Start or Recover was called

	subAgents func() *subagent.Runs

	// Set by start, and constant once ready is closed.
	ready       chan struct{}
	setup       wire.Setup
	started     wire.Started
	outputs     *mirror.Outputs // nil without Setup.Mirror
	desktop     desktop.Backend
	sender      *sender.Sender
	observer    *observe.Observer
	live        *observe.Live
	executor    *act.Executor
	limits      *limit.Watch
	launcher    *launch.Launcher
	workspace   *workspace // nil outside a sandbox
	coreDevices string
}

// servePipe serves the daemon on conn until that closes or falls silent, or a signal
// asks to end, and then releases whatever is held.
func servePipe(conn io.ReadWriteCloser, platform Platform) {
	pipe := wire.Accept(conn)
	signalled, stop := awaitSignal()
	defer stop()
	context.AfterFunc(signalled, func() { pipe.Close() })
	serve(pipe, platform, locateGuardian)
}

// awaitSignal catches what asks a process to end. The guardian may be dead or hung as well, and then only this one can release.
func awaitSignal() (context.Context, context.CancelFunc) {
	return signal.NotifyContext(context.Background(), syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
}

func serve(pipe *wire.Pipe, platform Platform, locate locateFunc) {
	w, end := newWorker(platform, locate)
	defer end()
	w.pipe.Store(pipe)
	pipe.Serve(w.handlers())
}

// newWorker returns a worker without a link. End releases whatever is held.
func newWorker(platform Platform, locate locateFunc) (w *worker, end func()) {
	serving, stopServing := context.WithCancel(context.Background())
	w = &worker{platform: platform, locate: locate, serving: serving, ready: make(chan struct{})}
	w.subAgents = subAgentsOf(w)
	return w, func() {
		stopServing()
		if w.checkStarted() == nil {
			w.gate.close(fault.New(fault.SessionClosed, "the daemon has gone"))
			w.sender.Close()
		}
	}
}

func (w *worker) watchDaemon() (stop func()) { return w.pipe.Load().Watch() }

// forget follows a lost guardian, for which the daemon pauses without a halt.
func (w *worker) forget() {
	w.observer.Forget()
	go w.executor.EndTakeOver()
}

func (w *worker) checkStarted() error {
	select {
	case <-w.ready:
		return nil
	default:
		return fault.New(fault.Internal, "the worker has no desktop yet")
	}
}

// begin lets a worker be set up once.
func (w *worker) begin() error {
	if w.begun.Swap(true) {
		return fault.New(fault.Internal, "the worker was set up twice")
	}
	return nil
}

func (w *worker) start(ctx context.Context, setup wire.Setup) (reply wire.Started, err error) {
	if err := w.begin(); err != nil {
		return reply, err
	}
	w.setup = setup
	if setup.KeepAlive {
		w.pipe.Load().ExpectKeepAlive()
	}
	if setup.Network || setup.Upstreams {
		if err := openNetwork(setup, w.pipe.Load); err != nil {
			return reply, err
		}
	}
	w.sender = sender.New(sender.Hooks{
		Interrupt:   w.gate.interrupt,
		OnLoss:      w.forget,
		WatchDaemon: w.watchDaemon,
	})
	if w.desktop, err = w.openDesktop(ctx); err != nil {
		return reply, err
	}
	w.observer = observe.New(setup, w.desktop)
	w.executor = act.New(setup, w.desktop, w.sender, w.observer)
	if reply.Sources, reply.Blocker, err = w.observer.Survey(); err != nil {
		return reply, err
	}
	if w.coreDevices, err = w.desktop.CoreDevices(); err != nil {
		return reply, err
	}
	spawn, guardianSetup, err := w.locate(w.platform, setup)
	if err != nil {
		return reply, err
	}
	if reply.Server, err = w.sender.Start(spawn, guardianSetup, w.desktop); err != nil {
		return reply, err
	}
	go w.watchDisplay()
	w.live = observe.NewLive(w.observer)
	w.limits = limit.Start(w.serving, setup)
	w.launcher = launch.New(w.desktop, w.limits)
	w.workspace = newWorkspace(setup, w.desktop.Host, w.limits)
	if w.workspace != nil {
		openDevTools(w.serving, w.desktop.Host, w.workspace.devTools)
	}
	if setup.Mirror {
		if w.outputs, err = prepareMirror(); err != nil {
			return reply, err
		}
	}
	reply.Programs = installed(setup.Programs)
	reply.AnyText = w.desktop.Binder != nil
	reply.FreedByExit = w.desktop.Handover != nil && w.desktop.Handover.FreedByExit
	w.started = reply
	close(w.ready)
	return reply, nil
}

func installed(programs []string) []string {
	return slices.DeleteFunc(slices.Clone(programs), func(program string) bool {
		_, err := exec.LookPath(program)
		return err != nil
	})
}

// openDesktop can be cancelled by the call, but an open desktop lives as long as the worker.
func (w *worker) openDesktop(call context.Context) (desktop.Backend, error) {
	ctx, cancel := context.WithCancel(w.serving)
	stop := context.AfterFunc(call, cancel)
	defer stop()
	return w.platform.Open(ctx, w.setup, w.sender.Describe)
}

func (w *worker) watchDisplay() {
	select {
	case <-w.desktop.Lost():
		w.sender.Abandon(desktop.LostError())
	case <-w.serving.Done():
	}
}

func (w *worker) recover(_ context.Context, setup wire.Setup) (wire.Release, error) {
	if err := w.begin(); err != nil {
		return wire.Release{}, err
	}
	spawn, guardianSetup, err := w.locate(w.platform, setup)
	if err != nil {
		return wire.Release{}, err
	}
	return sender.Recover(spawn, guardianSetup), nil
}
