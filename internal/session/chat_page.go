package session

import (
	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/files"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/wire"
)

// maxPreviews holds for read-only and for control links apart, so that the agent's never keep a person out.
const maxPreviews = 4

// PreviewState is what a chat's page says of its desktop.
type PreviewState struct {
	Desktop     action.State  `json:"desktop,omitempty" enum:"starting,active,paused,closed" doc:"Absent if the link does not show it"`
	Hold        fault.Code    `json:"hold,omitempty" doc:"operator_paused or operator_stopped"`
	PauseReason fault.Code    `json:"pause_reason,omitempty" doc:"link_lost"`
	HandOver    *HandOverView `json:"hand_over,omitempty" doc:"While the desktop is the person's"`
	StopPending bool          `json:"stop_pending,omitempty" doc:"The session ends at the hand-back"`
	ExpiresInS  *int          `json:"session_expires_in_s,omitempty"`
}

// shownBy returns the session whose desktop a link shows, or nil.
func (r *Registry) shownBy(link files.Link) *Session {
	s := r.LiveOf(access.Caller{Owner: link.Owner, Chat: link.Name})
	if s == nil || !s.Capabilities.Preview || s.ctx.Err() != nil || !r.Files.Reaches(link, s.Settings().Name) {
		return nil
	}
	return s
}

// PreviewState is of the chat's live session, or closed. It is empty if the link does not show it.
func (r *Registry) PreviewState(link files.Link) PreviewState {
	if !link.ShowsDesktop() {
		return PreviewState{}
	}
	s := r.shownBy(link)
	if s == nil {
		return PreviewState{Desktop: action.Closed, Hold: holdOn(r, link)}
	}
	st := s.lock()
	defer s.mu.Unlock()
	shown := PreviewState{Desktop: st.State, Hold: st.Hold, StopPending: st.pendingEnd != "", ExpiresInS: secondsLeft(st)}
	if st.link.down {
		shown.PauseReason = fault.LinkLost
	}
	if st.HandOver.Open() {
		shown.HandOver = handOverOf(st)
	}
	return shown
}

// holdOn finds the hold that an ended session has left on the link's chat.
func holdOn(r *Registry, link files.Link) (hold fault.Code) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, s := range r.sessions {
		if s.Owner != link.Owner || s.Chat != link.Name {
			continue
		}
		if st := s.lock(); st.ending && st.Hold != "" {
			hold = st.Hold
		}
		s.mu.Unlock()
	}
	return hold
}

// Preview opens a link's live view. The agent holds the read-only link too, so that view ends
// at any pause, as a take-over is. A control link's ends only at an operator's.
func (r *Registry) Preview(link files.Link) (*Viewer, error) {
	if !link.ShowsDesktop() {
		return nil, fault.New(fault.Forbidden,
			"a chat's desktop needs the %s scope, or a preview link that was made with it", config.ScopeObserve)
	}
	s := r.shownBy(link)
	if s == nil {
		return nil, fault.New(fault.NotFound, "this chat has no desktop now").WithRemedy("It appears when the agent starts one.")
	}
	st := s.lock()
	defer s.mu.Unlock()
	v := &Viewer{s: s, role: roleReadOnly, actor: link.Owner, openedIn: st.Generation}
	v.request = wire.LiveFrameRequest{ViewerID: provider.RandomName(8)}
	err := s.check((*state).checkActive)
	if link.Controls() {
		v.role = roleUser
		err = v.checkAllowed(st)
	}
	if err != nil {
		return nil, err
	}
	if open := st.viewers[v.role]; open >= maxPreviews {
		return nil, fault.New(fault.SessionLimit, "%d previews of this desktop are open", open).WithRemedy("Close one of them.")
	}
	st.viewers[v.role]++
	return v, nil
}
