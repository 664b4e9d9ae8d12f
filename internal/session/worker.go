package session

import (
	"context"
	"errors"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"odin-computerd/internal/action"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/wire"
)

// How long a worker that still has a heartbeat may take over a call.
const (
	actTimeout  = 58 * time.Second
	haltTimeout = 8 * time.Second
)

// worker must not be called before the desktop is created, which every running session's is.
func (s *Session) worker() *provider.Worker {
	st := s.lock()
	defer s.mu.Unlock()
	return st.desktop.Worker()
}

// halt follows a pause. It ends the act in flight, and returns once input is released.
func (s *Session) halt() {
	st := s.lock()
	paused := st.State == action.Paused && !st.ending && !st.link.down
	request := wire.HaltRequest{Generation: st.Generation}
	s.mu.Unlock()
	if !paused {
		return
	}
	var saving sync.WaitGroup
	defer saving.Wait()
	saving.Go(func() { saveAhead(s) })
	release, err := provider.Call(s.worker(), wire.Halt, haltTimeout, request)
	if s.checkWorker(err) == nil {
		s.checkRelease(release)
	}
}

// watchWorker follows the desktop through each of its links, and ends the session with the last.
func watchWorker(s *Session) {
	links := rate.NewLimiter(rate.Every(maxRejoinDelay), quickRejoins) // for a link that breaks as soon as it is made
	for {
		if !errors.Is(watchGuardians(s), wire.ErrBroken) || !loseLink(s) || links.Wait(s.ctx) != nil || !rejoin(s) {
			s.beginEnd(audit.ByDaemon, reasonLost)
			return
		}
	}
}

// watchGuardians hears of each guardian that the worker loses. It returns once the worker cannot go on.
func watchGuardians(s *Session) error {
	pipe := s.worker().Pipe
	for losses := 0; ; {
		release, err := wire.AwaitLoss.Call(s.ctx, pipe, losses)
		if err != nil || release.Losses <= losses || !canGoOn(release) {
			return err
		}
		pauseAfterLoss(s, release.Losses)
		losses = release.Losses
	}
}

// canGoOn is false after a lost guardian that left no proof, or no successor.
func canGoOn(release wire.Release) bool { return release.Proven && !release.Final }

// checkRelease acts on the evidence that comes with a worker's reply.
func (s *Session) checkRelease(release wire.Release) {
	if canGoOn(release) {
		pauseAfterLoss(s, release.Losses)
	} else {
		s.Close(audit.ByDaemon, reasonLost)
	}
}

// pauseAfterLoss pauses the session once for each guardian, however many replies tell of it.
func pauseAfterLoss(s *Session, losses int) {
	st := s.lock()
	isNew := losses > st.losses && !st.ending
	if isNew {
		st.losses = losses
		st.interrupt(pause)
	}
	s.mu.Unlock()
	if isNew {
		s.saveChange(audit.ByDaemon, "session.paused", string(fault.GuardianLost))
	}
}

// checkWorker gives up on a worker, or on its link, after no usable reply. It returns what to tell the caller.
func (s *Session) checkWorker(err error) error {
	if !errors.Is(err, wire.ErrBroken) {
		return err
	}
	if loseLink(s) {
		return linkLost()
	}
	s.worker().Pipe.Close() // first, so that the end waits neither for the worker again nor for this call
	s.beginEnd(audit.ByDaemon, reasonLost)
	s.await(context.Background(), (*state).ended)
	st := s.lock()
	defer s.mu.Unlock()
	if st.EndReason != reasonLost {
		return s.check((*state).checkLive)
	}
	return wire.LostIfBroken(err)
}
