package session

import (
	"log/slog"
	"time"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
)

// The actors that are no caller. No token's name has a space.
const (
	byDaemon = "the daemon"
	// ByFile is the actor of what an edit of the configuration brings about.
	ByFile = "the config file"
)

// Audit records an event in the log, and in the audit trail once there is a store.
func (m *Manager) Audit(actor, event, sessionID, detail string) {
	entry := store.Entry{Actor: actor, Event: event, SessionID: sessionID, Detail: detail}
	defer m.announce(entry)
	if opened := m.openedStore(); opened != nil {
		if err := opened.Audit(entry); err != nil {
			slog.Error("an event is missing from the audit trail", "event", event, "error", err)
		}
	}
}

// eventBacklog is how far a listener may fall behind before it misses events.
const eventBacklog = 64

// announce logs an event and tells the listeners, without waiting for any.
func (m *Manager) announce(entry store.Entry) {
	slog.Info(entry.Event, "actor", entry.Actor, "session", entry.SessionID, "detail", entry.Detail)
	entry.At = time.Now().UTC()
	m.listeners.Range(func(listener, _ any) bool {
		select {
		case listener.(chan store.Entry) <- entry:
		default:
		}
		return true
	})
}

// Listen gives each event from now until stop is called.
func (m *Manager) Listen(caller Caller) (events <-chan store.Entry, stop func(), err error) {
	if err := m.Authorise(caller, "events", false); err != nil {
		return nil, nil, err
	}
	listener := make(chan store.Entry, eventBacklog)
	m.listeners.Store(listener, nil)
	return listener, func() { m.listeners.Delete(listener) }, nil
}

// refusal audits a failed call and returns its error. Only the code is kept: a
// message may quote the caller's arguments.
func (m *Manager) refusal(actor, call string, s *session, err error) *fault.Error {
	if err == nil {
		return nil
	}
	refusal, sessionID := fault.From(err), ""
	if s != nil {
		sessionID = s.ID
	}
	if refusal.Code == fault.Internal {
		slog.Error("a call failed", "call", call, "session", sessionID, "error", err)
	}
	m.Audit(actor, "refused", sessionID, call+" "+string(refusal.Code))
	return refusal
}

func onOrOff(on bool) string {
	if on {
		return "on"
	}
	return "off"
}
