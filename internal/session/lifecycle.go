package session

import (
	"context"
	"fmt"
	"log/slog"
	"path"
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/egress"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// run is a session's own goroutine. It alone starts and destroys the desktop, so the two cannot overlap.
func run(s *Session, first *wire.LaunchRequest) {
	s.await(s.ctx, func(st *state) bool { return st.mayStart })
	if s.ctx.Err() == nil {
		if err := start(s, first); err != nil {
			failStart(s, err, first != nil && first.Open != "")
		}
	}
	finish(s)
}

// finish waits for the session's end, and then does it.
func finish(s *Session) {
	<-s.ctx.Done()
	s.registry.bases.drop(s)
	if leave(s) {
		return
	}
	s.tasks.Go(func() { saveAhead(s) })
	evidence := destroy(s)
	s.tasks.Wait()

	st := s.lock()
	entry := store.Entry{Actor: st.endedBy, Event: "session.ended", Detail: st.EndReason}
	s.mu.Unlock()
	conclude(s, evidence, entry)
	if !evidence.Release.Proven {
		keepReleasing(s)
	}
}

// allowStart records a request or an approval, and lets a session that needs no more go on.
// What cannot be recorded is not granted.
func allowStart(s *Session, entry store.Entry) error {
	if err := s.saveGrant(entry); err != nil {
		s.Close(audit.ByDaemon, reasonStartFailed)
		return err
	}
	st := s.lock()
	defer s.mu.Unlock()
	if st.State == action.Starting {
		st.mayStart = true
		st.notify()
	}
	return nil
}

func start(s *Session, first *wire.LaunchRequest) error {
	giveSecrets, err := loadSecrets(s)
	if err != nil {
		return err
	}
	created, warmName, err := create(s, warmApp(first))
	if err != nil {
		return err
	}
	st := s.lock()
	st.desktop = created
	created.Locate(&st.Target)
	s.mu.Unlock()
	serveNetwork(s)

	started, err := created.Start(s.ctx, func() { askOnDesktop(s) })
	if err != nil {
		return err
	}
	s.lock()
	st.started = &started
	st.hasLaunched = first != nil
	st.Target.Server = started.Server
	st.Target.FreedByExit = started.FreedByExit
	s.mu.Unlock()
	if err := giveSecrets(); err != nil {
		return err
	}
	if err := giveSkills(s); err != nil {
		return err
	}
	if first != nil {
		if err := openFirst(s, *first); err != nil {
			return err
		}
	}
	return grant(s, warmName)
}

func openFirst(s *Session, request wire.LaunchRequest) error {
	if s.Capabilities.Remote { // only now is it known what is installed there
		planned, err := s.PlanLaunch(request.App.Name, request.Open)
		if err != nil {
			return err
		}
		planned.Folder = request.Folder
		request = *planned
	}
	if agent := path.Base(request.Folder); needsSeed(s, agent) {
		if err := copySeed(s.ctx, s, agent); err != nil {
			return err
		}
	}
	return s.worker().OpenFirst(s.ctx, request)
}

// create returns a warm desktop and its name if there is one, and a new one otherwise.
func create(s *Session, app *desktop.App) (created provider.Desktop, warmName string, err error) {
	request := requestOf(s)
	if warm := s.computer.pool.Take(s.ctx, request, app); warm != nil {
		return warm, warm.Name, nil
	}
	created, err = s.provider.Create(s.ctx, request)
	return created, "", err
}

func requestOf(s *Session) provider.Request {
	return provider.Request{
		SessionID: s.ID,
		Chat:      provider.Chat{Owner: s.Owner, Name: s.Chat},
		Unhurried: s.unhurried,
		OnFull:    func() { s.beginEnd(audit.ByDaemon, reasonFull) },
	}
}

// serveNetwork is the proxy for as long as the present link lasts.
func serveNetwork(s *Session) {
	if !s.computer.NeedsProxy() {
		return
	}
	connections := s.worker().Pipe.Connections()
	s.tasks.Go(func() {
		egress.Serve(s.ctx, connections, s.Capabilities.Network, upstreams{s}, func(name, detail string) {
			s.registry.Audit.Record(s.Owner, name, s.ID, detail)
		})
	})
}

func askOnDesktop(s *Session) {
	st := s.lock()
	defer s.mu.Unlock()
	if st.transition(ask) {
		s.expireIn(min(s.Settings().SessionDeadline, provider.ConsentTimeout))
	}
}

// grant gives the agent a desktop that is up. The deadline proper runs from here.
func grant(s *Session, warmName string) error {
	s.lock()
	s.expireIn(s.Settings().SessionDeadline)
	s.mu.Unlock()
	// Stored before any input is possible, so that recovery knows the server.
	if err := s.saveGrant(store.Entry{Actor: audit.ByDaemon, Event: "session.granted", Detail: warmName}); err != nil {
		return err
	}
	s.computer.pool.Refill()

	st := s.lock()
	defer s.mu.Unlock()
	startForwardingPauses(s, st)
	if st.Hold == "" {
		st.transition(ready)
	} else {
		st.transition(readyHeld)
	}
	s.tasks.Go(func() { watchWorker(s) })
	return nil
}

func failStart(s *Session, err error, hadDocument bool) {
	st := s.lock()
	defer s.mu.Unlock()
	if st.ending {
		return // which is why it failed
	}
	st.failure = wire.LostIfBroken(err)
	reason := reasonStartFailed
	switch {
	case fault.Is(err, fault.ConsentDenied):
		reason = reasonDenied
	case hadDocument && fault.Is(err, fault.AppUnavailable): // what the application printed may name it
		slog.Warn("a session did not start", "session", s.ID, "error", fault.AppUnavailable)
	default:
		slog.Warn("a session did not start", "session", s.ID, "error", st.failure)
	}
	st.beginEnd(audit.ByDaemon, reason)
}

// destroy ends the desktop, and finds out what it has left behind.
func destroy(s *Session) provider.Evidence {
	s.recoverMu.Lock() // an attempt to rejoin may be under way
	defer s.recoverMu.Unlock()
	st := s.lock()
	created := st.desktop
	wasUp := st.started != nil && !st.link.down
	reason := st.EndReason
	s.mu.Unlock()
	if created == nil {
		return remainsOf(s).ProveRelease()
	}
	var stopped *wire.Stopped
	if wasUp {
		stopped = stopWorker(s)
	}
	if stopped != nil && reason == reasonDeadline && s.Capabilities.Files {
		s.registry.Files.ExportAll(s.unhurried, exportSource(s))
	}
	evidence := created.Destroy(stopped)
	if stopped != nil {
		evidence.Checks = slices.Concat(evidence.Checks, stopped.Checks)
	} else if wasUp && (reason == reasonLost || reason == reasonStartFailed) {
		reportCrash(s, created.Worker().ExitError())
	}
	return evidence
}

// stopWorker returns nil if the worker does not answer.
func stopWorker(s *Session) *wire.Stopped {
	stopped, err := provider.Call(s.worker(), wire.Stop, haltTimeout, wire.None{})
	if err != nil {
		return nil
	}
	s.awaitCalls(func(st *state) bool { return !st.claim.inFlight() && st.commands == 0 })
	return &stopped
}

// reportCrash tells the operator, and not the agent, how a worker ended.
func reportCrash(s *Session, exit error) {
	if exit == nil {
		return
	}
	s.lock().diagnostics = exit.Error()
	s.mu.Unlock()
	s.registry.Audit.Record(audit.ByDaemon, "worker.failed", s.ID, exit.Error())
}

// conclude closes or quarantines a session that has ended, by the evidence on its input.
func conclude(s *Session, evidence provider.Evidence, entry store.Entry) {
	release := evidence.Release
	final, outcome := unreleased, action.Quarantined
	if release.Proven {
		final, outcome = released, action.Closed
		settleReceipts(s, release)
	}
	checks := slices.Concat(inputChecks(release), evidence.Checks)

	st := s.lock()
	if st.Cleanup != nil { // a later attempt keeps the findings that it cannot repeat
		checks = append(checks, st.Cleanup.Checks...)
	}
	st.Cleanup = new(action.Certify(checks...))
	st.release = release
	if st.chatEnded {
		st.Hold = ""
	}
	s.mu.Unlock()
	entry.Detail = fmt.Sprintf("%s: %s", entry.Detail, outcome)
	saveOrRetry(s, entry, final)
}

// inputChecks rest on the guardian: proof is given only once no earlier one can still send.
func inputChecks(release wire.Release) []action.Check {
	inFlight := action.Unmeasured(action.NoInflightInput, "without proof of release, input may still wait in the server's queue")
	if release.Proven {
		inFlight = action.Finding(action.NoInflightInput, true, "no guardian of this session can still send", "")
	}
	return []action.Check{action.Finding(action.InputReleased, release.Proven, release.Reason, release.Reason), inFlight}
}

// awaitEnd returns at once unless an end is under way.
func awaitEnd(ctx context.Context, s *Session) {
	s.await(ctx, func(st *state) bool { return !st.ending || st.ended() })
}
