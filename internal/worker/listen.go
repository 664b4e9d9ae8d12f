package worker

import (
	"context"
	"crypto/subtle"
	"net"
	"sync"
	"time"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
)

const (
	// firstJoinTimeout ends a worker whose daemon died while it was starting it.
	firstJoinTimeout = 2 * time.Minute
	// exitFlushTimeout is how long the daemon may take over the last outputs of a worker that is told to end.
	exitFlushTimeout = 3 * time.Second
)

// Listen is Run for a desktop that outlives a lost link. Such a loss halts it, as a pause does. Listen returns when
// no link has come within the daemon's grace, when the link closes after Stop, or when a signal asks to end.
func Listen(listener net.Listener, platform Platform) {
	signalled, stop := awaitSignal()
	defer stop()
	listen(signalled, listener, platform, locateGuardian)
}

// links is the daemon's connections to a worker, of which one at a time is joined.
type links struct {
	worker *worker
	end    context.CancelFunc

	// joinMu lets one Join run at a time, and guards the next two. It is taken before mu.
	joinMu sync.Mutex
	key    string
	// served is closed once the last link that was joined has ended, and the desktop is halted.
	served <-chan struct{}

	mu     sync.Mutex
	grace  time.Duration
	expiry *time.Timer
	halted int // the generation of the last loss
}

func listen(ctx context.Context, listener net.Listener, platform Platform, locate locateFunc) {
	w, release := newWorker(platform, locate)
	ctx, end := context.WithCancel(ctx)
	defer end()
	l := &links{worker: w, end: end, expiry: time.AfterFunc(firstJoinTimeout, end)}
	go acceptAll(listener, func(conn net.Conn) { l.serve(wire.Accept(conn)) })
	<-ctx.Done()
	listener.Close()
	release()
	if pipe := w.pipe.Load(); pipe != nil && !pipe.IsClosed() {
		w.flushOutputs(context.Background(), exitFlushTimeout)
		pipe.Close()
	}
}

func (l *links) serve(pipe *wire.Pipe) {
	served := make(chan struct{})
	defer close(served)
	isJoined := func() bool { return l.worker.pipe.Load() == pipe }
	handlers := l.worker.handlers().Guarded(func() error {
		if !isJoined() {
			return fault.New(fault.Forbidden, "this link has not joined the worker")
		}
		return nil
	})
	wire.Join.Handle(handlers, func(_ context.Context, request wire.JoinRequest) (wire.Joined, error) {
		return l.join(pipe, served, request)
	})
	pipe.ExpectKeepAlive()
	pipe.Serve(handlers)
	if isJoined() {
		l.lose()
	}
}

func (l *links) join(pipe *wire.Pipe, served <-chan struct{}, request wire.JoinRequest) (joined wire.Joined, err error) {
	l.joinMu.Lock()
	defer l.joinMu.Unlock()
	w := l.worker
	if earlier := w.pipe.Load(); earlier != nil {
		if subtle.ConstantTimeCompare([]byte(request.Key), []byte(l.key)) == 0 || earlier == pipe {
			return joined, fault.New(fault.Forbidden, "this desktop has been joined by another daemon")
		}
		go earlier.Close() // which may wait for a dead network
		<-l.served
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if !l.expiry.Stop() {
		return joined, fault.New(fault.SessionClosed, "the desktop is ending")
	}
	l.key = request.Key
	l.grace = request.Grace
	l.served = served
	w.pipe.Store(pipe)
	if pipe.IsClosed() { // perhaps before it counted as joined
		l.expiry.Reset(l.grace)
	}
	if w.checkStarted() != nil {
		return joined, nil
	}
	return wire.Joined{Started: &w.started, Release: w.sender.ReleaseAll(), Generation: l.halted}, nil
}

// lose follows the end of the joined link, whose calls have been cancelled.
func (l *links) lose() {
	l.mu.Lock()
	defer l.mu.Unlock()
	w := l.worker
	if w.checkStarted() != nil || w.gate.isClosed() {
		l.end()
		return
	}
	l.halted = w.gate.generation()
	if w.workspace != nil {
		l.halted = max(l.halted, w.workspace.shell.Generation())
	}
	l.halted++
	_, _ = w.halt(w.serving, wire.HaltRequest{Generation: l.halted}) // the next Join gives the evidence
	w.observer.Forget()
	l.expiry.Reset(l.grace)
}
