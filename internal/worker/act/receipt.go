package act

import (
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/wire"
)

// conclude releases what may not stay down, and writes the receipt.
func conclude(b *batch, failure error) wire.ActReply {
	reply := wire.ActReply{
		Receipt: action.Receipt{ActionID: b.request.ActionID, Input: action.NotDispatched, Steps: b.results, Error: fault.From(failure)},
		Release: b.sender.Evidence(),
	}
	receipt := &reply.Receipt
	if b.mayHaveSent() {
		b.observer.Forget()
		if failure == nil && b.setup.Isolated && len(b.sender.Held()) > 0 {
			receipt.Input = action.Held
		} else {
			releaseAll(b, &reply)
		}
	}
	switch {
	case hasStep(b.results, action.Unknown):
		receipt.Status = action.Unknown
	case failure != nil:
		receipt.Status = action.Interrupted
	default:
		if !b.settleTried {
			b.settle()
		}
		receipt.Expect = awaitExpected(b)
		receipt.Status = statusOf(*receipt)
	}
	return reply
}

// releaseAll puts the evidence for its release in the reply.
func releaseAll(b *batch, reply *wire.ActReply) {
	reply.Release = b.sender.ReleaseAll()
	reply.Receipt.ReleaseBasis = reply.Release.Basis
	reply.Receipt.Input = action.ReleaseUnknown
	if reply.Release.Proven {
		reply.Receipt.Input = action.Released
	}
}

// statusOf weighs the read-backs and the expectation of an act that was sent whole.
func statusOf(receipt action.Receipt) action.Status {
	expect := receipt.Expect
	switch {
	case hasStep(receipt.Steps, action.NotSatisfied) || expect != nil && !expect.Satisfied:
		return action.NotSatisfied
	case hasStep(receipt.Steps, action.Verified) || expect != nil && expect.Type != action.RegionChanged:
		return action.Verified
	}
	return action.Executed
}

func hasStep(steps []action.StepResult, status action.Status) bool {
	return slices.ContainsFunc(steps, func(step action.StepResult) bool { return step.Status == status })
}
