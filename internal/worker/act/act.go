// Package act turns steps into requests to the guardian. Executor.Act is the way in: it validates the
// whole act against the desktop (validate.go), runs its steps (steps.go), and writes the receipt.
//
// A batch is one act under way. Its methods are the few ways to send, to wait and to look again, and they
// keep the account of what was sent. Each kind of step is a function that is built from those.
package act

import (
	"context"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/worker/observe"
	"odin-computerd/internal/worker/sender"
	"odin-computerd/internal/worker/target"
)

// finalSettleTimeout bounds the wait for a picture after an act that was cut short.
const finalSettleTimeout = 2 * time.Second

// Executor runs one act at a time.
type Executor struct {
	setup    wire.Setup
	desktop  desktop.Backend
	sender   *sender.Sender
	observer *observe.Observer
	keyboard keyboard
	gesture  gesture
	shared   sharedClipboard
}

// New returns the Executor of a desktop.
func New(setup wire.Setup, backend desktop.Backend, s *sender.Sender, observer *observe.Observer) *Executor {
	return &Executor{setup: setup, desktop: backend, sender: s, observer: observer, shared: sharedClipboard{clipboard: backend.Clipboard}}
}

func (e *Executor) newBatch(ctx context.Context) *batch {
	return &batch{
		ctx:      ctx,
		setup:    e.setup,
		policy:   target.Policy{Isolated: e.setup.Isolated},
		desktop:  e.desktop,
		sender:   e.sender,
		observer: e.observer,
		keyboard: &e.keyboard,
		gesture:  &e.gesture,
	}
}

// Act sends the steps until ctx ends or one of them fails, and says truly how far they got.
func (e *Executor) Act(ctx context.Context, request action.Act) wire.ActReply {
	tooLong := fault.New(fault.TimeLimit, "the act took longer than %s", action.MaxActTime)
	limited, cancel := context.WithTimeoutCause(ctx, action.MaxActTime, tooLong)
	defer cancel()
	b := e.newBatch(limited)
	b.request = request
	b.results = request.Results(action.Skipped)

	err := validate(b)
	if err == nil {
		err = runSteps(b)
	}
	err = e.desktop.RootCause(err)
	// A wait that is cut short has begun the act, although it has sent nothing.
	if err != nil && !b.mayHaveSent() && !hasStep(b.results, action.Interrupted) {
		if fault.Is(err, fault.LeaseExpired) {
			e.sender.ReleaseAll() // this caller has been told, so the guardian need not refuse the next
		}
		reply := e.Refuse(request, err)
		reply.Targets = b.targets
		return reply
	}

	reply := conclude(b, err)
	if !b.settleTried {
		brief, cancel := context.WithTimeout(ctx, finalSettleTimeout)
		defer cancel()
		b.settled = e.desktop.Settle(brief)
	}
	if b.settled {
		awaitCompletions(b)
	}
	if b.mayHaveSent() {
		e.sender.Yield()
	}
	// Cancelled after its last step, it may leave nothing held either.
	if reply.Receipt.Input == action.Held && fault.Is(context.Cause(ctx), fault.Cancelled) {
		releaseAll(b, &reply)
	}
	reply.Settled = b.settled
	reply.Targets = b.targets
	return reply
}

// Refuse answers an act of which nothing was sent.
func (e *Executor) Refuse(request action.Act, cause error) wire.ActReply {
	return wire.ActReply{Receipt: request.Refusal(cause), Settled: true, Release: e.sender.Evidence()}
}
