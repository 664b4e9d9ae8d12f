package session

import (
	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
)

func takenOver(by *Viewer) error {
	who := "an operator"
	if by.role == roleUser {
		who = "the chat's person"
	}
	return fault.New(fault.SessionBusy, "%s has taken this desktop over", who).
		WithRemedy("Let them hand it back, or pause the session first.")
}

func onlyShows() error {
	return fault.New(fault.Forbidden, "a preview only shows the desktop").
		WithRemedy("Take over with the chat's control link, or as an operator in the panel.")
}

// event names what the view has done, for the audit trail.
func (v *Viewer) event(name string) string {
	if v.role == roleUser {
		return "person." + name
	}
	return "operator." + name
}

// InControl reports whether this view has taken over, and the agent's work has halted. Any pause or stop ends that.
func (v *Viewer) InControl() bool {
	st := v.s.lock()
	defer v.s.mu.Unlock()
	return st.controller == v && v.halted && !st.ending
}

// TakeOver pauses the agent, which gets no picture until it is handed back.
// The chat's person gives way to an operator, and to a later view of their own.
func (v *Viewer) TakeOver() error {
	if v.role == roleReadOnly {
		return onlyShows()
	}
	s := v.s
	if err := v.takeControl(); err != nil {
		return s.registry.Audit.Refused(v.actor, "take_over", s.ID, err)
	}
	s.halt()
	s.awaitCalls(func(st *state) bool { return !st.claim.inFlight() })
	s.saveChange(v.actor, v.event("take_over"), "")
	s.lock()
	defer s.mu.Unlock()
	v.halted = true
	return nil
}

func (v *Viewer) takeControl() error {
	st := v.s.lock()
	defer v.s.mu.Unlock()
	if err := v.checkAllowed(st); err != nil {
		return err
	}
	switch {
	case !v.s.Capabilities.TakeOver:
		return fault.New(fault.Unsupported, "a person's own desktop is not taken over from here").
			WithRemedy("Pause the session, and use that desktop's own keyboard.")
	case st.controller != nil && st.controller.role == roleOperator:
		return takenOver(st.controller)
	}
	v.halted = false
	if v.role == roleUser {
		st.notePersonsTakeOver()
	} else {
		v.liftsHold = st.Hold == "" && (st.State == action.Active || st.HandOver.Open())
		st.Hold = fault.OperatorPaused
	}
	st.interrupt(pause)
	st.controller = v
	st.personsWork = true
	st.takenIn = st.Generation
	return nil
}

// endControl ends a take-over with everything released, and the agent still paused.
func (v *Viewer) endControl() (generation int, hadControl bool) {
	st := v.s.lock()
	hadControl = st.controller == v && !st.ending
	if hadControl {
		st.interrupt(pause)
	}
	generation = st.Generation
	v.s.mu.Unlock()
	if hadControl {
		v.s.halt()
	}
	return generation, hadControl
}

// HandBack is an operator's. It lets the agent go on, unless it was paused before or has been since, or the chat's
// person has yet to hand back. It answers a hand-over that is waiting.
// Every observation that it has is stale, and a stop that it made meanwhile takes effect.
func (v *Viewer) HandBack() {
	if v.role != roleOperator {
		return
	}
	generation, hadControl := v.endControl()
	if !hadControl {
		return
	}
	st := v.s.lock()
	undisturbed := st.Generation == generation && !st.ending
	finished := st.controller == nil && !st.HandOver.Taken() // nobody else has taken over, before or since
	if finished {
		st.endPersonsWork()
	}
	if v.liftsHold && undisturbed {
		st.Hold = ""
		if finished {
			st.interrupt(resume)
		}
		st.notify()
	}
	if finished {
		st.closeHandOver(store.HandOverDone)
	}
	st.observations.noteStale = true
	v.s.mu.Unlock()
	v.s.saveChange(v.actor, "operator.hand_back", "")
}
