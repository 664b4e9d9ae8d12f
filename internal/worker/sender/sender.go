// Package sender is the worker's side of the guardian. Make a Sender with New, Start it,
// and Send it requests. It renews the lease while input is held, and replaces a guardian
// that dies or hangs with one that releases from the ledger.
package sender

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/wire"
)

const renewInterval = 200 * time.Millisecond

// ErrInDoubt marks the failure of a request that may or may not have been carried out.
var ErrInDoubt = errors.New("the guardian was lost in mid-request")

// Hooks is what a Sender needs of its worker. None of them may call the Sender.
type Hooks struct {
	// Interrupt ends the act under way, if any.
	Interrupt func(cause error)
	// OnLoss is called when a guardian is lost, and with it the account of what was sent.
	OnLoss func()
	// WatchDaemon runs the daemon's heartbeat until stop is called.
	WatchDaemon func() (stop func())
}

// Sender keeps one guardian working. It is safe for concurrent use once Start has returned.
type Sender struct {
	hooks   Hooks
	spawn   Spawn
	checker desktop.Checker // nil where the guardian makes the last check

	mu       sync.Mutex
	setup    guardian.Setup
	guardian *Process          // nil once none will follow
	handover *desktop.Handover // while a later guardian may need it
	held     []desktop.Input
	renewing bool
	release  wire.Release  // the latest evidence
	lost     chan struct{} // closed and replaced at each loss
}

// New returns a Sender that has no guardian yet.
func New(hooks Hooks) *Sender { return &Sender{hooks: hooks, lost: make(chan struct{})} }

// Start starts the first guardian, and returns the name of the display server's instance.
func (s *Sender) Start(spawn Spawn, setup guardian.Setup, backend desktop.Backend) (string, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.spawn = spawn
	s.setup = setup
	s.checker = backend.Checker
	s.handover = backend.Handover
	if s.handover != nil {
		s.setup.FreedByExit = s.handover.FreedByExit
	}
	began := time.Now()
	hello := s.startGuardianLocked()
	// One that hangs is replaced once, as at any later time. A handed connection has ended with it.
	if !hello.Serving && time.Since(began) >= helloTimeout && backend.Handover == nil {
		hello = s.startGuardianLocked()
	}
	if !hello.Serving {
		return "", cmp.Or(hello.Error, fault.New(fault.DesktopUnavailable, "%s", hello.Reason))
	}
	s.setup.Recover = hello.Server
	if s.handover != nil {
		_, err := s.describeLocked(0) // for its Resume, before anything is held
		return hello.Server, err
	}
	return hello.Server, nil
}

func (s *Sender) startGuardianLocked() guardian.Hello {
	g, hello := startGuardian(s.spawn, s.setup, s.handover)
	// While any duplicate is open, the compositor does not see its sender leave.
	if s.handover != nil && (s.setup.FreedByExit || g == nil) {
		s.handover.Close()
		s.handover = nil
	}
	s.guardian = g
	s.held = nil
	losses := s.release.Losses
	s.release = releaseOf(hello)
	s.release.Losses = losses
	if g != nil {
		go s.replaceOnExit(g)
	}
	return hello
}

func (s *Sender) replaceOnExit(g *Process) {
	<-g.Exited
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.guardian == g {
		s.replaceLocked(guardianLost())
	}
}

func guardianLost() error {
	return fault.New(fault.GuardianLost, "the process that sends input died or hung")
}

func (s *Sender) replaceLocked(cause error) {
	s.hooks.Interrupt(cause)
	s.hooks.OnLoss()
	s.guardian.killAndWait()
	s.startGuardianLocked()
	s.release.Losses++
	close(s.lost)
	s.lost = make(chan struct{})
}

// Send sends a request unless ctx has ended. A reply that objects is no error.
func (s *Sender) Send(ctx context.Context, request guardian.Request) (guardian.Reply, error) {
	if objection, err := s.checkForGuardian(&request); objection != "" || err != nil {
		return guardian.Reply{Objection: objection}, err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	// Asked under the lock, so that nothing follows the release that a halt makes.
	if ctx.Err() != nil {
		return guardian.Reply{}, context.Cause(ctx)
	}
	return s.exchangeLocked(request)
}

func (s *Sender) exchangeLocked(request guardian.Request) (guardian.Reply, error) {
	if s.guardian == nil {
		return guardian.Reply{}, guardianLost()
	}
	reply, delivered, err := s.guardian.exchange(request)
	if err != nil {
		s.replaceLocked(guardianLost())
		if delivered {
			return reply, fmt.Errorf("%w: %w", ErrInDoubt, guardianLost())
		}
		return reply, guardianLost()
	}
	s.held = reply.Held
	if reply.Stuck {
		s.release.Proven = false
		s.release.Basis = ""
		s.release.Reason = "the server still shows input down after its release"
	}
	if len(s.held) > 0 && !s.renewing {
		s.renewing = true
		go s.renew()
	}
	return reply, nil
}

// renew is also the heartbeat, in both directions, for as long as input is held.
func (s *Sender) renew() {
	defer s.hooks.WatchDaemon()()
	for s.renewOnce() {
	}
}

func (s *Sender) renewOnce() (again bool) {
	time.Sleep(renewInterval)
	var seen guardian.Reply
	if held := s.Held(); s.checker != nil && len(held) > 0 {
		seen.Objection, _ = s.checker.Check(nil, held) // a checker that fails stops the act's next request
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	if len(s.held) > 0 {
		if reply, err := s.exchangeLocked(guardian.Request{Op: guardian.Renew}); err == nil {
			if objection := cmp.Or(Refusal(reply), Refusal(seen)); objection != nil {
				s.hooks.Interrupt(objection)
			}
		}
	}
	s.renewing = len(s.held) > 0
	return s.renewing
}

// Held returns what is down, as far as the guardian has said.
func (s *Sender) Held() []desktop.Input {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Clone(s.held)
}

// Evidence returns the latest word on release, without asking anew.
func (s *Sender) Evidence() wire.Release {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.release
}

// ReleaseAll releases everything, and returns the evidence for that.
func (s *Sender) ReleaseAll() wire.Release {
	s.mu.Lock()
	defer s.mu.Unlock()
	// A guardian that fails here is replaced, and its successor gives the evidence.
	_, _ = s.exchangeLocked(guardian.Request{Op: guardian.ReleaseAll})
	return s.release
}

// Close releases everything and ends the guardian.
func (s *Sender) Close() wire.Release {
	s.mu.Lock()
	defer s.mu.Unlock()
	_, _ = s.exchangeLocked(guardian.Request{Op: guardian.ReleaseAll}) // as in ReleaseAll
	s.endGuardianLocked()
	return s.release
}

// Abandon is Close for a desktop that has gone. A fresh guardian finds out
// what became of the input.
func (s *Sender) Abandon(cause error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.guardian != nil {
		s.replaceLocked(cause)
		s.endGuardianLocked()
	}
}

func (s *Sender) endGuardianLocked() {
	if s.guardian != nil {
		s.guardian.end()
	}
	s.guardian = nil
	s.held = nil
	s.release.Final = true
}

// AwaitLoss returns once more than that many guardians have been lost, or ctx has ended.
func (s *Sender) AwaitLoss(ctx context.Context, known int) (wire.Release, error) {
	for {
		s.mu.Lock()
		release := s.release
		lost := s.lost
		s.mu.Unlock()
		if release.Losses > known {
			return release, nil
		}
		select {
		case <-lost:
		case <-ctx.Done():
			return release, context.Cause(ctx)
		}
	}
}

// Recover has a fresh guardian end an earlier worker of the session, and release what that left held.
func Recover(spawn Spawn, setup guardian.Setup) wire.Release {
	setup.Evict = true
	g, hello := startGuardian(spawn, setup, nil)
	if g != nil {
		g.end()
	}
	return releaseOf(hello)
}

// Refusal returns why the guardian did not carry out a request, or nil.
func Refusal(reply guardian.Reply) error {
	switch {
	case reply.Expired:
		return fault.New(fault.LeaseExpired, "input was held past its limit, and has been released")
	case reply.Invalid != "":
		return fault.New(fault.Internal, "the guardian refused %s", reply.Invalid)
	case reply.Objection == desktop.Foreign || reply.Objection == desktop.PointerMoved:
		return fault.New(fault.HumanInputOverlap, "%s", reply.Objection)
	case reply.Objection != "":
		return fault.New(fault.TargetChanged, "%s", reply.Objection)
	}
	return nil
}
