package session

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

// Why a session ended, as its end_reason says.
const (
	reasonStopped     = "stopped"
	reasonOperator    = string(fault.OperatorStopped)
	reasonDeadline    = "deadline"
	reasonDisabled    = string(fault.ComputerDisabled)
	reasonShutdown    = "daemon_stopped"
	reasonRestart     = "daemon_restarted"
	reasonClientGone  = "client_gone"
	reasonLost        = string(fault.DesktopLost)
	reasonDenied      = string(fault.ConsentDenied)
	reasonUnanswered  = string(fault.ConsentTimeout)
	reasonStartFailed = "start_failed"
	reasonFull        = "workspace_full"
)

// session is one grant of a desktop to one owner and chat.
type session struct {
	// admitting orders the look-up and the storing of actions.
	admitting sync.Mutex
	// recovering lets one recovery run at a time.
	recovering sync.Mutex
	// over is cancelled as soon as the session begins to end.
	over   context.Context
	cancel context.CancelFunc
	// retrying is cancelled when a quarantine's own attempts at release should stop.
	retrying     context.Context
	stopRetrying context.CancelFunc

	// Guarded by Manager.mu. ID, Owner, Chat and Environment never change.
	store.Session
	changed   chan struct{} // closed and replaced at each change of state
	timer     *time.Timer
	bringing  chan struct{} // not nil once a worker may exist; closed when the start is over
	link      *link
	unmount   func() // set by the start, if it got that far
	started   wire.Started
	failure   error        // why the start failed
	release   wire.Release // at the end
	losses    int
	flight    *flight
	grants    map[string]grant
	epoch     int // counts the acts that sent input
	hint      hint
	delivered *action.Observation // the newest uncropped one, without its image
	lastSeen  *LastObservation
	viewers   int
	guests    int
	driver    *Viewer // the live view that has taken over
	chores    int     // workspace calls under way
	governed  bool    // the worker's shell hears of pauses
	replies   []keptReply
}

// grant is an observation that may be acted on.
type grant struct {
	at     time.Time
	source string
}

func newSession(record store.Session) *session {
	s := &session{Session: record, changed: make(chan struct{}), grants: map[string]grant{}}
	s.over, s.cancel = context.WithCancel(context.Background())
	s.retrying, s.stopRetrying = context.WithCancel(context.Background())
	return s
}

// fromRecord stands in for a session that is no longer in memory.
func fromRecord(record *store.Session, err error) (*session, error) {
	if record == nil {
		return nil, cmp.Or(err, notFound())
	}
	s := newSession(*record)
	s.cancel()
	// It has no worker, whatever a store that could not be written still says.
	if s.State.Live() {
		s.State = action.Closed
	}
	return s, nil
}

func randomName(length int) string { return strings.ToLower(rand.Text()[:length]) }

// newObservationID holds the session's ID, so that a receipt is found again after a restart.
func (s *session) newObservationID() string { return s.ID + "-" + randomName(8) }

func sessionOfObservation(id string) string {
	sessionID, _, _ := strings.Cut(id, "-")
	return cmp.Or(sessionID, "none")
}

func (s *session) belongsTo(caller Caller) bool {
	return s.Owner == caller.Owner && s.Chat == caller.Chat
}

func (s *session) isolated() bool { return s.Environment == config.Isolated }

func (s *session) ending() bool { return s.over.Err() != nil }

func (s *session) setState(state action.State) {
	s.State = state
	close(s.changed)
	s.changed = make(chan struct{})
}

// revoke makes every observation stale.
func (s *session) revoke() {
	s.epoch++
	clear(s.grants)
}

func (s *session) nextGeneration() {
	s.Generation++
	s.driver = nil
	s.revoke()
}

// await returns when done holds for the session, or ctx ends.
func (m *Manager) await(ctx context.Context, s *session, done func() bool) {
	for {
		m.mu.Lock()
		reached, changed := done(), s.changed
		m.mu.Unlock()
		if reached {
			return
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return
		}
	}
}

// checkLive says why a session takes no more calls. The caller holds mu.
func (m *Manager) checkLive(s *session) error {
	// The timer does not count the time that the machine sleeps.
	if s.State.Live() && !s.ending() && time.Now().After(s.ExpiresAt) {
		m.beginEnd(s, byDaemon, s.expiryReason())
	}
	switch {
	case !m.enabled:
		return disabled()
	case s.State == action.Quarantined:
		return fault.New(fault.SessionQuarantined, "the release of this session's input could not be proven")
	case s.EndReason == reasonDenied:
		return fault.New(fault.ConsentDenied, "the person denied this session")
	case s.EndReason == reasonUnanswered:
		return fault.New(fault.ConsentTimeout, "nobody approved this session in time")
	case s.Hold == fault.OperatorStopped:
		return fault.New(fault.SessionClosed, "an operator has stopped the session").WithRemedy("%s", fault.New(s.Hold, "").Remedy)
	case s.EndReason == reasonFull:
		return outgrown()
	case s.ending():
		return fault.New(fault.SessionClosed, "the session has ended (%s)", s.EndReason)
	}
	return nil
}

// checkActive says why a session's desktop cannot be used now. The caller holds mu.
func (m *Manager) checkActive(s *session) error {
	if err := m.checkLive(s); err != nil {
		return err
	}
	switch s.State {
	case action.AwaitingConsent:
		return fault.New(fault.AwaitingConsent, "nobody has approved this session yet")
	case action.Starting:
		return fault.New(fault.SessionBusy, "the session is still starting")
	case action.Paused:
		return fault.New(fault.SessionPaused, "the session is paused")
	}
	return nil
}

func (s *session) expiryReason() string {
	if s.State == action.AwaitingConsent {
		return reasonUnanswered
	}
	return reasonDeadline
}

// expireIn sets the session's deadline. The caller holds mu.
func (m *Manager) expireIn(s *session, lifetime time.Duration) {
	if s.timer != nil {
		s.timer.Stop()
	}
	deadline := time.Now().Add(lifetime).Round(0).UTC()
	s.ExpiresAt = deadline
	s.timer = time.AfterFunc(lifetime, func() {
		m.mu.Lock()
		defer m.mu.Unlock()
		if s.ExpiresAt.Equal(deadline) {
			m.beginEnd(s, byDaemon, s.expiryReason())
		}
	})
}
