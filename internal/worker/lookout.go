package worker

import (
	"slices"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/guardian"
	"odin-computerd/internal/proc"
)

// This file is what a sender does besides for a guardian that can see nothing, as on Wayland.

// lastLook makes the guardian's checks for it, and puts the request in its terms.
// It runs outside the sender's lock, so that a slow compositor never delays a halt.
func (s *sender) lastLook(request *guardian.Request) (desktop.Objection, error) {
	if s.lookout == nil || request.Op == guardian.Release {
		return "", nil
	}
	if request.Op == guardian.Watch {
		if err := s.lookout.Watch(); err != nil {
			return "", err
		}
	}
	if objection, err := s.lookout.Check(request.Guard, s.holding()); objection != "" || err != nil {
		return objection, err
	}
	request.NotAfter = proc.Uptime() + replyPatience
	if slices.ContainsFunc(request.Inputs, func(input desktop.Input) bool { return !input.Button }) {
		request.Bound = s.lookout.Bound()
	}
	if request.To == nil {
		return "", nil
	}
	to, err := s.lookout.Aim(*request.To)
	if request.To = &to; request.Guard != nil {
		guard := *request.Guard
		guard.At, request.Guard = to, &guard
	}
	return "", err
}

// yield follows settling: an X11 client would read a key that it still had queued by the person's keymap.
func (s *sender) yield() {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.lookout != nil {
		_, _ = s.exchange(guardian.Request{Op: guardian.Yield}) // as in releaseAll
	}
}

// describe is a desktop.Describe.
func (s *sender) describe(known uint32) (desktop.Description, error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.describeLocked(known)
}

func (s *sender) describeLocked(known uint32) (desktop.Description, error) {
	reply, err := s.exchange(guardian.Request{Op: guardian.Describe, Known: known})
	switch {
	case err != nil:
		return desktop.Description{}, guardianLost() // and no input is in doubt
	case reply.Description == nil:
		return desktop.Description{}, fault.New(fault.Internal, "the guardian did not describe its devices")
	}
	s.setup.Resume = reply.Description.Resume
	return *reply.Description, nil
}
