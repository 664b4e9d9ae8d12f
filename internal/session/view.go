package session

import (
	"math"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/files"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/provider"
)

// View is a session as replies show it.
type View struct {
	SessionID       string          `json:"session_id"`
	State           action.State    `json:"state" enum:"awaiting_consent,starting,active,paused,closed,quarantined"`
	Generation      int             `json:"generation"`
	Environment     string          `json:"environment"`
	Computer        string          `json:"computer"`
	Provider        string          `json:"provider"`
	Image           string          `json:"image,omitempty" doc:"The digest of the image that the desktop runs"`
	Owner           string          `json:"owner,omitempty"`
	Chat            string          `json:"chat,omitempty"`
	Task            string          `json:"task,omitempty"`
	StartedAt       time.Time       `json:"started_at"`
	ExpiresAt       time.Time       `json:"expires_at"`
	ExpiresInS      *int            `json:"expires_in_s,omitempty"`
	Hold            fault.Code      `json:"hold,omitempty" doc:"operator_paused or operator_stopped, until an operator resumes"`
	PauseReason     fault.Code      `json:"pause_reason,omitempty" doc:"link_lost, while the link to a remote desktop is down"`
	AnswerOnDesktop bool            `json:"answer_on_desktop,omitempty" doc:"The desktop's own dialog asks, so approve does not apply"`
	StopPending     bool            `json:"stop_pending,omitempty" doc:"A person has taken over; the stop takes effect when they hand back"`
	HandOver        *HandOverView   `json:"hand_over,omitempty" doc:"The latest turn of the chat's person"`
	EndReason       string          `json:"end_reason,omitempty"`
	Sources         []action.Source `json:"sources"`
	Capabilities    *Capabilities   `json:"capabilities,omitempty"`
	Limits          *Limits         `json:"limits,omitempty"`
	Cleanup         *action.Cleanup `json:"cleanup,omitempty"`
	Exports         []files.Export  `json:"exports,omitempty" doc:"Once it has ended: the newest copy of each exported file"`

	TakenOver       bool             `json:"taken_over,omitempty"`
	LastObservation *LastObservation `json:"last_observation,omitempty" doc:"For operators"`
	Diagnostics     string           `json:"diagnostics,omitempty" doc:"For operators: how a lost worker ended, and its last output"`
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

func summarise(seen *action.Observation, at time.Time) *LastObservation {
	last := &LastObservation{
		ID:             seen.ObservationID,
		At:             at.UTC(),
		InputReadiness: seen.InputReadiness,
		InputBlocker:   seen.InputBlocker,
		InputRemedy:    seen.InputRemedy,
	}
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

// State returns where the session stands.
func (s *Session) State() action.State {
	st := s.lock()
	defer s.mu.Unlock()
	return st.State
}

// ExpiresIn returns the whole seconds that a live session has left, or nil.
func (s *Session) ExpiresIn() *int {
	st := s.lock()
	defer s.mu.Unlock()
	return secondsLeft(st)
}

func secondsLeft(st *state) *int {
	if st.ending {
		return nil
	}
	return new(max(0, int(math.Floor(time.Until(st.ExpiresAt).Seconds()))))
}

// viewOf returns what every caller may see, with what more adds under the lock.
func viewOf(s *Session, more func(*state, *View)) View {
	st := s.lock()
	view := View{
		SessionID:       s.ID,
		State:           st.State,
		Generation:      st.Generation,
		Environment:     st.Environment,
		Computer:        s.Settings().Name,
		Provider:        s.Settings().Provider,
		Image:           st.Target.Image,
		Task:            st.Task,
		StartedAt:       st.StartedAt.Truncate(time.Millisecond),
		ExpiresAt:       st.ExpiresAt.Truncate(time.Millisecond),
		ExpiresInS:      secondsLeft(st),
		Hold:            st.Hold,
		AnswerOnDesktop: st.State == action.AwaitingConsent && s.Capabilities.Consent == provider.DesktopConsent,
		StopPending:     st.pendingEnd != "" && !st.ending,
		HandOver:        handOverOf(st),
		EndReason:       st.EndReason,
		Sources:         []action.Source{},
		Cleanup:         st.Cleanup,
	}
	if st.link.down && !st.ending {
		view.PauseReason = fault.LinkLost
	}
	if st.started != nil {
		view.Sources = append(view.Sources, st.started.Sources...)
	}
	more(st, &view)
	s.mu.Unlock()
	if !view.State.Live() {
		view.Exports = s.registry.Files.Exports(s.ID)
	}
	return view
}

// View returns the session as an operator sees it.
func (o Operator) View() View {
	return viewOf(o.s, func(st *state, view *View) {
		view.Owner = st.Owner
		view.Chat = st.Chat
		view.Diagnostics = st.diagnostics
		if !st.ending {
			view.TakenOver = st.controller != nil
			view.LastObservation = st.observations.last
		}
	})
}

// View returns the session as its own chat sees it.
func (s *Session) View() View {
	anyText := false
	view := viewOf(s, func(st *state, view *View) {
		anyText = st.started != nil && st.started.AnyText
		if view.HandOver != nil {
			view.HandOver.Note, view.HandOver.Next = st.answered.note, nextSteps[view.HandOver.Status]
		}
	})
	if !view.State.Live() {
		return view
	}
	view.Capabilities = &Capabilities{
		Apps:           provider.InstalledApps(appsOf(s)),
		AnyText:        anyText,
		HoldAcrossActs: s.Capabilities.HoldAcrossActs,
		Export:         s.Capabilities.Files,
		Network:        s.Capabilities.Network,
		ResourceLimits: s.provider.Limits(),
	}
	view.Limits = &Limits{
		MaxSteps:        action.MaxSteps,
		MaxTextLength:   action.MaxTextLength,
		MaxActMS:        action.MaxActTime.Milliseconds(),
		MaxHoldMS:       s.Capabilities.MaxHold.Milliseconds(),
		ObservationTTLS: int(action.ObservationTTL.Seconds()),
		MaxImageEdge:    s.Settings().MaxImageEdge,
		MaxImagePixels:  s.Settings().MaxImagePixels,
	}
	return view
}
