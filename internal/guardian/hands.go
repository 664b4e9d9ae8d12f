package guardian

import (
	"maps"
	"slices"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/ledger"
	"odin-computerd/internal/proc"
)

// hands is the guardian's own account of what is down. The ledger always holds
// at least what held does.
type hands struct {
	injector desktop.Injector
	record   *ledger.Ledger
	maxHold  time.Duration

	held      []desktop.Input // in the order of pressing
	pressedAt map[desktop.Input]time.Duration
	renewedAt time.Duration
	expired   bool
	stuck     bool
}

// deadline returns the uptime at which everything is released, or 0 if nothing is down.
func (h *hands) deadline() time.Duration {
	if len(h.held) == 0 {
		return 0
	}
	return min(h.renewedAt+Lease, slices.Min(slices.Collect(maps.Values(h.pressedAt)))+h.maxHold)
}

func (h *hands) handle(request Request) (Reply, error) {
	reply := Reply{Expired: h.expired, Invalid: h.fault(request)}
	var err error
	switch {
	case reply.Invalid != "":
	case request.Op == Describe:
		reply.Description = new(desktop.Description)
		*reply.Description, err = h.injector.(desktop.Describer).Describe(request.Known)
	case request.Op == Yield:
		if own, isOwn := h.injector.(desktop.Rebinder); isOwn {
			err = own.Yield()
		}
	case request.Op == ReleaseAll:
		h.expired, err = false, h.releaseAll()
	case h.expired:
		h.expired = request.Op != Watch
	case request.Op == Release:
		err = h.release(request.Inputs)
	default:
		h.renewedAt = proc.Uptime()
		reply.Objection, err = h.checkAndSend(request)
	}
	reply.Held, reply.Stuck = h.held, h.stuck
	return reply, err
}

// fault says why a request makes no sense in the present state, if so.
func (h *hands) fault(request Request) string {
	presses := request.Op == Tap || request.Op == Press
	_, describes := h.injector.(desktop.Describer)
	switch {
	case request.Op < Watch || request.Op > Yield || request.Op == Describe && !describes:
		return "no such request"
	case len(request.Inputs) > maxInputs || request.Repeat > maxRepeat:
		return "too many inputs"
	case request.Op == Move && request.To == nil:
		return "a move without a point"
	case !presses:
		return ""
	case h.stuck:
		return "an earlier release was not confirmed"
	case request.Guard == nil || len(request.Inputs) == 0:
		return "a press without a target or an input"
	case request.To != nil && (request.Guard.Hit == nil || request.Guard.At != *request.To):
		return "a press at a point that is not guarded"
	}
	for i, input := range request.Inputs {
		if slices.Contains(h.held, input) || slices.Contains(request.Inputs[:i], input) {
			return "a press of something that is down"
		}
	}
	return ""
}

func (h *hands) checkAndSend(request Request) (desktop.Objection, error) {
	if request.Op == Watch {
		if err := h.injector.Watch(); err != nil {
			return "", err
		}
	}
	objection, err := h.injector.Check(request.Guard, h.held)
	if objection != "" || err != nil || request.Op == Watch || request.Op == Renew {
		return objection, err
	}
	if own, isOwn := h.injector.(desktop.Rebinder); isOwn && request.Bound != nil {
		if err := own.Rebind(request.Bound); err != nil {
			return "", err
		}
	}
	if proc.Uptime() > request.NotAfter {
		return desktop.TooLate, nil
	}
	var events []desktop.Event
	if request.To != nil {
		events = append(events, desktop.Event{To: request.To})
	}
	if request.Op == Move {
		return "", h.send(events, nil)
	}
	if err := h.hold(request.Inputs); err != nil {
		return "", err
	}
	for _, input := range request.Inputs {
		events = append(events, desktop.Event{Input: input, Down: true})
	}
	if request.Op == Press {
		return "", h.send(events, nil)
	}
	last := request.Inputs[len(request.Inputs)-1]
	for range request.Repeat - 1 {
		events = append(events, desktop.Event{Input: last}, desktop.Event{Input: last, Down: true})
	}
	return "", h.send(events, request.Inputs)
}

// hold writes the ledger ahead of a press.
func (h *hands) hold(inputs []desktop.Input) error {
	if err := h.record.Mark(true, inputs...); err != nil {
		return err
	}
	h.held = append(h.held, inputs...)
	for _, input := range inputs {
		h.pressedAt[input] = proc.Uptime()
	}
	return nil
}

// send delivers the events and then the releases, last pressed first, in one
// write. The ledger forgets an input only once the server shows it up.
func (h *hands) send(events []desktop.Event, releases []desktop.Input) error {
	for _, input := range slices.Backward(releases) {
		events = append(events, desktop.Event{Input: input})
	}
	down, err := h.injector.Send(events)
	if err != nil || len(releases) == 0 {
		return err
	}
	var confirmed []desktop.Input
	for _, input := range releases {
		h.held = slices.DeleteFunc(h.held, func(other desktop.Input) bool { return other == input })
		delete(h.pressedAt, input)
		if slices.Contains(down, input) {
			h.stuck = true
		} else {
			confirmed = append(confirmed, input)
		}
	}
	return h.record.Mark(false, confirmed...)
}

// release lets go of those inputs that we hold, and never of anyone else's.
func (h *hands) release(inputs []desktop.Input) error {
	ours := slices.DeleteFunc(slices.Clone(h.held), func(input desktop.Input) bool { return !slices.Contains(inputs, input) })
	if len(ours) == 0 {
		return nil
	}
	return h.send(nil, ours)
}

func (h *hands) releaseAll() error { return h.release(h.held) }

func (h *hands) expire() error {
	h.expired = true
	return h.releaseAll()
}
