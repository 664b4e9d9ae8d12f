package session

import (
	"cmp"
	"math"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
)

// View is a session as replies show it.
type View struct {
	SessionID       string          `json:"session_id"`
	State           action.State    `json:"state" enum:"awaiting_consent,starting,active,paused,closed,quarantined"`
	Generation      int             `json:"generation"`
	Environment     string          `json:"environment"`
	Owner           string          `json:"owner,omitempty"`
	Chat            string          `json:"chat,omitempty"`
	Task            string          `json:"task,omitempty"`
	StartedAt       time.Time       `json:"started_at"`
	ExpiresAt       time.Time       `json:"expires_at"`
	ExpiresInS      *int            `json:"expires_in_s,omitempty"`
	Hold            fault.Code      `json:"hold,omitempty" doc:"operator_paused or operator_stopped, until an operator resumes"`
	AnswerOnDesktop bool            `json:"answer_on_desktop,omitempty" doc:"With awaiting_consent: the desktop's own dialog asks, and approve does not apply"`
	EndReason       string          `json:"end_reason,omitempty"`
	Sources         []action.Source `json:"sources"`
	Capabilities    *Capabilities   `json:"capabilities,omitempty"`
	Limits          *Limits         `json:"limits,omitempty"`
	Cleanup         *action.Cleanup `json:"cleanup,omitempty"`
	Exports         []Export        `json:"exports,omitempty" doc:"Of a session that has ended: the newest copy of each exported file"`

	TakenOver       bool             `json:"taken_over,omitempty"`
	LastObservation *LastObservation `json:"last_observation,omitempty" doc:"For operators"`
}

// LastObservation is what the agent last saw. It is kept only in memory.
type LastObservation struct {
	ID             string           `json:"id"`
	At             time.Time        `json:"at"`
	InputReadiness action.Readiness `json:"input_readiness"`
	InputBlocker   *fault.Code      `json:"input_blocker"`
	InputRemedy    string           `json:"input_remedy,omitempty"`
	FocusedTitle   string           `json:"focused_title"`
}

func lastObservationOf(seen *action.Observation, at time.Time) *LastObservation {
	last := &LastObservation{ID: seen.ObservationID, At: at.UTC(), InputReadiness: seen.InputReadiness, InputBlocker: seen.InputBlocker, InputRemedy: seen.InputRemedy}
	for _, window := range seen.Windows {
		if window.Focused {
			last.FocusedTitle = window.Title
		}
	}
	return last
}

// Capabilities says what a session's desktop can do.
type Capabilities struct {
	Apps           []string         `json:"apps" doc:"What start and launch accept"`
	AnyText        bool             `json:"any_text" doc:"False where type is limited to the keyboard's layout"`
	HoldAcrossActs bool             `json:"hold_across_acts"`
	Export         bool             `json:"export"`
	Network        []string         `json:"network,omitempty" doc:"The hosts that the sandbox may reach; absent means none"`
	ResourceLimits *launcher.Limits `json:"resource_limits,omitempty" doc:"The sandbox's caps that really hold; 0 means not enforced"`
}

// Limits bounds a session's calls.
type Limits struct {
	MaxSteps        int   `json:"max_steps"`
	MaxTextLength   int   `json:"max_text_length"`
	MaxActMS        int64 `json:"max_act_ms"`
	MaxHoldMS       int64 `json:"max_hold_ms"`
	ObservationTTLS int   `json:"observation_ttl_s"`
	MaxImageEdge    int   `json:"max_image_edge"`
	MaxImagePixels  int   `json:"max_image_pixels"`
}

// timeLeft is expiresIn for a tool's reply. A call that failed before it named
// a session is taken to be about the caller's live one.
func (m *Manager) timeLeft(caller Caller, s *session) *int {
	m.mu.Lock()
	s = cmp.Or(s, m.liveOf(caller))
	m.mu.Unlock()
	if s == nil {
		return nil
	}
	return m.expiresIn(s)
}

// expiresIn returns the whole seconds that a live session has left, or nil.
func (m *Manager) expiresIn(s *session) *int {
	m.mu.Lock()
	defer m.mu.Unlock()
	if s.ending() {
		return nil
	}
	return new(max(0, int(math.Floor(time.Until(s.ExpiresAt).Seconds()))))
}

func (m *Manager) view(s *session) View {
	m.mu.Lock()
	view := View{
		SessionID: s.ID, State: s.State, Generation: s.Generation, Environment: s.Environment, Task: s.Task,
		StartedAt: s.StartedAt.Truncate(time.Millisecond), ExpiresAt: s.ExpiresAt.Truncate(time.Millisecond),
		Hold: s.Hold, EndReason: s.EndReason, Sources: append([]action.Source{}, s.started.Sources...), Cleanup: s.Cleanup,
		AnswerOnDesktop: s.State == action.AwaitingConsent && s.throughPortal(),
	}
	m.mu.Unlock()
	view.ExpiresInS = m.expiresIn(s)
	if !view.State.Live() {
		view.Exports = m.newestExports(s)
	}
	return view
}

func (m *Manager) operatorView(s *session) View {
	view := m.view(s)
	m.mu.Lock()
	defer m.mu.Unlock()
	view.Owner, view.Chat = s.Owner, s.Chat
	if !s.ending() {
		view.TakenOver, view.LastObservation = s.driver != nil, s.lastSeen
	}
	return view
}

func (m *Manager) callerView(s *session) *View {
	view := m.view(s)
	if !view.State.Live() {
		return &view
	}
	m.mu.Lock()
	view.Capabilities = &Capabilities{Apps: []string{}, AnyText: s.started.AnyText, HoldAcrossActs: s.isolated(), Export: s.isolated()}
	m.mu.Unlock()
	if s.isolated() {
		view.Capabilities.Apps, view.Capabilities.ResourceLimits = m.options.Apps.Installed(), new(m.options.Sandbox.Limits())
		view.Capabilities.Network = m.computer.NetworkAllow
	}
	view.Limits = &Limits{
		MaxSteps: action.MaxSteps, MaxTextLength: action.MaxTextLength, MaxActMS: action.MaxActTime.Milliseconds(),
		MaxHoldMS: setupFor(m.computer, s.ID).MaxHold.Milliseconds(), ObservationTTLS: int(action.ObservationTTL.Seconds()),
		MaxImageEdge: m.computer.MaxImageEdge, MaxImagePixels: m.computer.MaxImagePixels,
	}
	return &view
}
