package session

import (
	"context"
	"fmt"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
)

// recentInput is how long after our own input a grant could still be the agent's doing.
const recentInput = 2 * time.Second

const listedHistory = 20

// Named is a request about one session.
type Named struct {
	SessionID string `json:"session_id" required:"true" maxLength:"128"`
}

// Chosen is a request about one session, or about all.
type Chosen struct {
	SessionID string `json:"session_id,omitempty" maxLength:"128" doc:"Without one, every live session"`
}

// Attested is a request to reconcile.
type Attested struct {
	SessionID      string `json:"session_id" required:"true" maxLength:"128"`
	Acknowledgment string `json:"acknowledgment" required:"true" maxLength:"256" doc:"'release unverified ' and the session's ID"`
}

// Toggle is a request to enable or disable computer use.
type Toggle struct {
	Enabled bool `json:"enabled" required:"true"`
}

// Status is the daemon as an operator sees it.
type Status struct {
	Enabled        bool     `json:"enabled"`
	Version        string   `json:"version"`
	Environment    string   `json:"environment"`
	Apps           []string `json:"apps" doc:"What a disposable desktop can start"`
	WarmDesktops   int      `json:"warm_desktops" doc:"How many are ready for a start"`
	PendingRestart []string `json:"pending_restart" doc:"Saved keys that take effect at the next start"`
	Sessions       []View   `json:"sessions" doc:"Live, quarantined and held sessions, and the latest that ended"`
	Warnings       []string `json:"warnings,omitempty"`
}

// Affected is the sessions that a pause or stop has reached.
type Affected struct {
	Sessions []View `json:"sessions"`
}

// authorise checks an operator's call. One that grants anything must not be the agent's own click.
func (m *Manager) authorise(caller Caller, grants bool) error {
	if err := caller.Require(config.ScopeAdmin); err != nil || !grants {
		return err
	}
	m.followFile()
	m.mu.Lock()
	defer m.mu.Unlock()
	if time.Now().Before(m.inputUntil) {
		return fault.New(fault.AgentInputRecent, "an agent has sent input to the desktop within the last %s", recentInput)
	}
	return nil
}

// Authorise is the check, audited if it fails, of an operator's call that concerns no session.
func (m *Manager) Authorise(caller Caller, command string, grants bool) error {
	return m.refuseOperator(caller, command, nil, m.authorise(caller, grants))
}

// refuseOperator audits a failed command. Nil stays nil.
func (m *Manager) refuseOperator(caller Caller, command string, s *session, err error) error {
	if err == nil {
		return nil
	}
	return m.refusal(caller.Owner, command, s, err)
}

// operate runs a command on one session.
func (m *Manager) operate(caller Caller, command, id string, grants bool, do func(*session) error) (View, error) {
	var s *session
	err := m.authorise(caller, grants)
	if err == nil {
		s, err = m.byID(id)
	}
	if err == nil {
		err = do(s)
	}
	if err != nil {
		return View{}, m.refuseOperator(caller, command, s, err)
	}
	return m.operatorView(s), nil
}

// Status reports, and provisions nothing.
func (m *Manager) Status(caller Caller, _ struct{}) (Status, error) {
	if err := m.Authorise(caller, "status", false); err != nil {
		return Status{}, err
	}
	m.followFile()
	status := Status{Version: m.options.Version, Environment: m.computer.Environment, PendingRestart: m.options.Config.PendingRestart(), Sessions: []View{}, Apps: []string{}}
	if m.isolated() {
		status.Apps = append(status.Apps, m.options.Apps.Installed()...)
	}
	if _, err := m.options.Config.Saved(); err != nil {
		status.Warnings = append(status.Warnings, fmt.Sprintf("The last valid configuration holds: %v", err))
	}
	listed := map[string]*session{}
	if opened := m.openedStore(); opened != nil {
		recent, err := opened.RecentSessions(listedHistory)
		if err != nil {
			status.Warnings = append(status.Warnings, err.Error())
		}
		for _, record := range recent {
			listed[record.ID], _ = fromRecord(&record, nil)
		}
	}
	m.mu.Lock()
	status.WarmDesktops = len(m.warm.ready)
	status.Enabled = m.enabled
	for id, s := range m.sessions {
		listed[id] = s
	}
	m.mu.Unlock()
	for _, s := range listed {
		status.Sessions = append(status.Sessions, m.operatorView(s))
	}
	slices.SortFunc(status.Sessions, func(a, b View) int { return b.StartedAt.Compare(a.StartedAt) })
	return status, nil
}

// SetEnabled turns computer use on or off, now and in the configuration file.
// Disabling stops every session.
func (m *Manager) SetEnabled(caller Caller, request Toggle) (Status, error) {
	if err := m.Authorise(caller, "enabled", request.Enabled); err != nil {
		return Status{}, err
	}
	m.toggling.Lock()
	var err, saveErr error
	var ending []*session
	if request.Enabled {
		err = m.enable()
	} else {
		ending = m.disable(caller.Owner, reasonDisabled)
	}
	if err == nil {
		if saveErr = config.SetEnabled(m.options.Config.Path(), request.Enabled); saveErr == nil {
			m.savedEnabled = request.Enabled
		}
	}
	m.toggling.Unlock()
	each(ending, m.awaitEnd)
	if err != nil {
		return Status{}, m.refuseOperator(caller, "enabled", nil, err)
	}
	m.Audit(caller.Owner, "operator.enabled", "", onOrOff(request.Enabled))
	status, err := m.Status(caller, struct{}{})
	if saveErr != nil {
		status.Warnings = append(status.Warnings, fmt.Sprintf("This holds only until a restart, as it could not be saved: %v", saveErr))
	}
	return status, err
}

// Trial is a request for a desktop of the operator's own.
type Trial struct {
	App string `json:"app,omitempty" maxLength:"128"`
}

// Try starts a disposable desktop, in a new chat, for an operator to take over.
func (m *Manager) Try(caller Caller, request Trial) (View, error) {
	var s *session
	err := m.authorise(caller, true)
	if err == nil && !m.isolated() {
		err = fault.New(fault.Unsupported, "this daemon serves a person's own desktop").WithRemedy("Disposable ones need computer.environment: isolated.")
	}
	if err == nil {
		caller.Chat = "panel-" + randomName(6)
		s, err = m.start(context.Background(), caller, Request{App: request.App, Task: "Trying things out"})
	}
	if err != nil {
		return View{}, m.refuseOperator(caller, "try", s, err)
	}
	return m.operatorView(s), nil
}

// Census counts the sessions that are live or quarantined, by state.
func (m *Manager) Census() (enabled bool, sessions map[action.State]int) {
	m.mu.Lock()
	defer m.mu.Unlock()
	sessions = map[action.State]int{}
	for _, s := range m.sessions {
		sessions[s.State]++
	}
	return m.enabled, sessions
}

// Renew gives the session a whole deadline from now.
func (m *Manager) Renew(caller Caller, request Named) (View, error) {
	return m.change(caller, "renew", request.SessionID, true, func(s *session) error {
		err := m.checkLive(s)
		if err == nil {
			m.expireIn(s, m.computer.SessionDeadline)
		}
		return err
	})
}

// change applies a command to a session's state, under mu, and records it.
func (m *Manager) change(caller Caller, command, id string, grants bool, apply func(*session) error) (View, error) {
	return m.operate(caller, command, id, grants, func(s *session) error {
		m.mu.Lock()
		err := apply(s)
		m.mu.Unlock()
		if err == nil {
			m.note(s, caller.Owner, "operator."+command, "")
		}
		return err
	})
}
