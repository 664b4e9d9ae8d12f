package session

import (
	"context"
	"errors"
	"fmt"
	"math"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// The wait between attempts to rejoin doubles from the first of these to the second.
const (
	firstRejoinDelay = 100 * time.Millisecond
	maxRejoinDelay   = 2 * time.Second
)

const (
	linkWait     = 10 * time.Second
	quickRejoins = 3
)

// link is how the connection to a remote desktop stands. The worker halts by itself when it is lost.
type link struct {
	down bool
	// tried says that an attempt to rejoin has failed since.
	tried bool
	// comeBack is pause or resume: what follows once it is up again.
	comeBack event
	// left says that the daemon shuts down, and that the session ends only in this run's memory.
	left bool
	// stopped is the reason of an end that was asked for after that. The next run does it.
	stopped string
}

func linkLost() error {
	return fault.New(fault.LinkLost, "the link to the desktop is down, and the session is paused until it is back")
}

// AwaitLink waits for the first attempt to rejoin, so that a short loss or a restart costs the agent no call.
func (s *Session) AwaitLink(ctx context.Context) {
	ctx, cancel := context.WithTimeout(ctx, linkWait)
	defer cancel()
	s.await(ctx, func(st *state) bool { return !st.link.down || st.link.tried || st.ending })
}

// keepResumable stores a session whose link is down as it is to come back.
func (l link) keepResumable(record *store.Session, ending bool) {
	if !l.down || ending && !l.left {
		return
	}
	record.EndReason = l.stopped
	record.State = action.Paused
	if l.comeBack == resume {
		record.State = action.Active
	}
}

// markLinkDown pauses a session whose desktop can wait, and reports whether it is one.
func (st *state) markLinkDown() bool {
	running := st.State == action.Active || st.State == action.Paused
	switch {
	case st.ending || !running || st.desktop.Link() == nil:
		return false
	case st.link.down:
		return true
	}
	comeBack := pause
	if st.State == action.Active {
		comeBack = resume
	}
	st.interrupt(pause)
	st.link = link{down: true, comeBack: comeBack}
	return true
}

// loseLink gives up the present link, unless that is done. It reports whether the desktop waits for another.
func loseLink(s *Session) bool {
	st := s.lock()
	wasDown := st.link.down
	waits := st.markLinkDown()
	if !waits || wasDown {
		s.mu.Unlock()
		return waits
	}
	worker := st.desktop.Worker()
	s.mu.Unlock()
	go worker.Close(0) // which may wait for a dead network
	s.saveChange(audit.ByDaemon, "session.paused", reasonLinkLost)
	return true
}

// rejoin tries until the desktop is taken up again, has gone, or has stopped waiting.
func rejoin(s *Session) bool {
	ctx, cancel := context.WithTimeout(s.ctx, s.Capabilities.ReconnectGrace)
	defer cancel()
	for delay := firstRejoinDelay; ; delay = min(2*delay, maxRejoinDelay) {
		joined, err := rejoinOnce(ctx, s)
		if err == nil {
			return takeUp(s, joined)
		}
		reason := reasonLost
		if !errors.Is(err, provider.ErrGone) {
			st := s.lock()
			st.link.tried = true
			st.notify()
			s.mu.Unlock()
			select {
			case <-time.After(delay):
				continue
			case <-ctx.Done():
				reason = reasonLinkLost
			}
		}
		if s.ctx.Err() == nil {
			reportCrash(s, err)
		}
		s.beginEnd(audit.ByDaemon, reason)
		return false
	}
}

func rejoinOnce(ctx context.Context, s *Session) (wire.Joined, error) {
	s.recoverMu.Lock()
	defer s.recoverMu.Unlock()
	if ctx.Err() != nil {
		return wire.Joined{}, ctx.Err()
	}
	connection := s.lock().desktop.Link()
	s.mu.Unlock()
	joined, err := connection.Rejoin(ctx)
	if err == nil && (joined.Started == nil || !canGoOn(joined.Release)) {
		err = fmt.Errorf("%w: it can send no more input: %s", provider.ErrGone, joined.Release.Reason)
	}
	return joined, err
}

// takeUp begins a generation that is new to both sides.
func takeUp(s *Session, joined wire.Joined) bool {
	s.awaitCalls(func(st *state) bool { return st.claim == nil }) // its receipt is one of those to settle
	settleReceipts(s, joined.Release)
	serveNetwork(s)

	st := s.lock()
	if st.ending {
		s.mu.Unlock()
		return false
	}
	startForwardingPauses(s, st)
	st.started = joined.Started
	st.losses = joined.Release.Losses
	st.Generation = max(st.Generation, joined.Generation)
	st.link.down = false
	st.interrupt(st.link.comeBack)
	st.observations.noteStale = true
	s.mu.Unlock()
	s.saveChange(audit.ByDaemon, "session.reconnected", joined.Release.Reason)
	return true
}

// beginLeave is beginEnd at a shutdown, for a session whose desktop can wait. It does nothing to any other.
func (st *state) beginLeave() {
	if st.markLinkDown() {
		st.link.left = true
		st.beginEnd(audit.ByDaemon, reasonShutdown)
	}
}

// leave does what beginLeave has begun, if it has.
func leave(s *Session) bool {
	st := s.lock()
	left, desktop := st.link.left, st.desktop
	halt := wire.HaltRequest{Generation: st.Generation}
	s.mu.Unlock()
	if !left {
		return false
	}
	s.recoverMu.Lock()
	if worker := desktop.Worker(); worker != nil {
		// The worker would halt anyway, but the act in flight would get no true receipt.
		_, _ = provider.Call(worker, wire.Halt, haltTimeout, halt)
		s.awaitCalls(func(st *state) bool { return !st.claim.inFlight() })
	}
	desktop.Link().Leave()
	s.recoverMu.Unlock()
	s.tasks.Wait()
	saveOrRetry(s, store.Entry{Actor: audit.ByDaemon, Event: "session.paused", Detail: reasonShutdown}, released)
	return true
}

// resumeRemote takes over the stored sessions whose desktop may still wait, and returns the others.
func resumeRemote(r *Registry, stored *store.Store, unfinished []store.Session) []store.Session {
	others := slices.DeleteFunc(slices.Clone(unfinished), func(record store.Session) bool {
		granted := record.State.Live() && record.Target.Server != ""
		stopped := record.EndReason != "" || record.Hold == fault.OperatorStopped
		return granted && !stopped && resumeOne(r, stored, record)
	})
	for _, source := range r.Catalogue.computers() {
		if resumer, can := source.Provider.(provider.Resumer); can {
			resumer.Restored()
		}
	}
	return others
}

// lastUse stands in for the time of a crash. On a person's desktop no worker waits, and so none counts down the grace.
func lastUse(stored *store.Store, record store.Session) time.Time {
	if latest, _ := stored.Actions(record.ID, math.MaxInt64, 1); len(latest) > 0 { // without them, the start is the safe side
		return latest[0].StartedAt
	}
	return record.StartedAt
}

func resumeOne(r *Registry, stored *store.Store, record store.Session) bool {
	comeBack := resume
	if record.State == action.Paused || record.Hold != "" || record.HandOver.Open() {
		comeBack = pause
	}
	record.State = action.Paused
	s := newSession(r, stored, record)
	resumer, can := s.provider.(provider.Resumer)
	if !can || s.Capabilities.Shared && time.Since(lastUse(stored, record)) > s.Capabilities.ReconnectGrace {
		return false
	}
	desktop := resumer.Resume(requestOf(s), record.Target)
	if desktop == nil {
		return false
	}
	auditUnfinished(s)

	r.mu.Lock()
	defer r.mu.Unlock()
	s.mu.Lock() // not lock, since there is no deadline yet
	s.state.desktop = desktop
	s.state.link = link{down: true, comeBack: comeBack}
	s.state.hasLaunched = true
	if record.HandOver.Taken() {
		s.state.personsWork, s.state.pendingEnd = true, record.HandOver.PendingEnd
	}
	s.expireIn(time.Until(record.ExpiresAt))
	s.mu.Unlock()
	r.list(s)
	s.tasks.Go(func() {
		if rejoin(s) {
			watchWorker(s)
		}
	})
	r.tasks.Go(func() { finish(s) })
	return true
}
