package session

import (
	"context"
	"fmt"
	"io"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/wire"
)

const (
	maxViewers = 8
	// maxFrameBytes is more than an 8K screen of noise takes.
	maxFrameBytes = 128 << 20
)

// role is whose view it is.
type role int

const (
	roleOperator role = iota
	roleUser          // who has a control link
	roleReadOnly      // who has the read-only link, and may be the agent
	roles
)

// Viewer is an operator's or a link's live view of one session. It is safe for concurrent use. Close it.
type Viewer struct {
	s       *Session
	request wire.LiveFrameRequest
	actor   string
	role    role
	// openedIn is the session's generation at the time.
	openedIn int

	// Guarded by Session.mu.
	closed    bool
	halted    bool // the take-over has stopped the agent's input and commands
	liftsHold bool // an operator's hand-back should undo their take-over's pause
}

// Patch is a PNG of part of the screen.
type Patch struct {
	wire.Patch
	PNG []byte
}

// Computer names the session's.
func (o Operator) Computer() string { return o.s.Settings().Name }

// Computer names the session's.
func (v *Viewer) Computer() string { return v.s.Settings().Name }

// Watch opens a live view of a monitor, or of the focused one. It works while the session is paused.
func (o Operator) Watch(source string) (*Viewer, error) {
	st := o.s.lock()
	defer o.s.mu.Unlock()
	if err := o.s.check((*state).checkRunning); err != nil {
		return nil, err
	}
	if open := st.viewers[roleOperator]; open >= maxViewers {
		return nil, fault.New(fault.SessionLimit, "%d live views of this session are open", open).WithRemedy("Close one of them.")
	}
	st.viewers[roleOperator]++
	return &Viewer{s: o.s, actor: o.actor, request: wire.LiveFrameRequest{ViewerID: provider.RandomName(8), SourceID: source}}, nil
}

// checkAllowed says why the view can neither take over nor hand back now. The caller holds Session.mu.
func (v *Viewer) checkAllowed(st *state) error {
	if v.closed {
		return fault.New(fault.Forbidden, "this view has closed").WithRemedy("Open the live view again.")
	}
	if err := v.s.check((*state).checkRunning); err != nil {
		return err
	}
	return v.checkShown(st)
}

// checkShown also finds a pause that has come and gone since the view opened. The caller holds Session.mu.
func (v *Viewer) checkShown(st *state) error {
	switch {
	case v.role == roleReadOnly && st.Generation != v.openedIn:
		return fault.New(fault.SessionPaused, "the desktop is not shown while it is paused").
			WithRemedy("It returns when the session goes on.")
	case v.role == roleUser && (st.Hold != "" || st.heldIn > v.openedIn):
		return fault.New(fault.OperatorPaused, "an operator has paused this desktop, or taken it over").
			WithRemedy("It returns when they let it go on.")
	}
	return nil
}

// Done is closed when the session begins to end.
func (v *Viewer) Done() <-chan struct{} { return v.s.ctx.Done() }

// Next returns the screen, and the patches that bring the last one up to date.
// A worker that fails here is left to the agent's calls to deal with.
func (v *Viewer) Next(ctx context.Context) (screen wire.Screen, patches []Patch, err error) {
	ctx, cancel := context.WithTimeout(ctx, provider.ObserveTimeout)
	defer cancel()
	frame, err := wire.LiveFrame.Fetch(ctx, v.s.worker().Pipe, v.request, func(frame wire.LiveFrameReply, body io.Reader) (err error) {
		patches, err = readPatches(frame.Patches, body)
		return err
	})
	// Checked after the picture is taken: a generation that still holds has had no pause.
	st := v.s.lock()
	defer v.s.mu.Unlock()
	if err := v.checkShown(st); err != nil {
		return screen, nil, err
	}
	return frame.Screen, patches, wire.LostIfBroken(err)
}

func readPatches(announced []wire.Patch, body io.Reader) (patches []Patch, err error) {
	room := maxFrameBytes
	for _, patch := range announced {
		if patch.Bytes <= 0 || patch.Bytes > room {
			return nil, fmt.Errorf("%w: it announced a patch of %d bytes", wire.ErrBroken, patch.Bytes)
		}
		room -= patch.Bytes
		png := make([]byte, patch.Bytes)
		if _, err := io.ReadFull(body, png); err != nil {
			return nil, fmt.Errorf("%w: %w", wire.ErrBroken, err)
		}
		patches = append(patches, Patch{patch, png})
	}
	return patches, nil
}

// Close leaves a session that was taken over paused, since a secret may still be on its screen.
func (v *Viewer) Close() {
	st := v.s.lock()
	if !v.closed {
		st.viewers[v.role]--
	}
	v.closed = true // first, so that no take-over can follow
	v.s.mu.Unlock()
	if _, hadControl := v.endControl(); hadControl {
		v.s.saveChange(v.actor, v.event("pause"), "the live view closed during a take-over")
	}
}
