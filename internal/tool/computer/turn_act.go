package computer

import (
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/session"
)

// send makes one act of the calls up to the next that only looks. Each call's
// first step carries its ID, which is how a stored receipt is divided again.
func (t *turn) send() {
	var steps []action.Step
	var callNames []string
	end := t.next
	for ; end < len(t.Calls) && len(t.plans[end].Steps) > 0; end++ {
		name, err := t.nameOf(t.Calls[end])
		if err != nil {
			t.fail(err)
			return
		}
		callNames = append(callNames, name)
		t.plans[end].Steps[0].ActionID = t.Calls[end].ID
		steps = append(steps, t.plans[end].Steps...)
	}
	receipt, err := t.sendSteps(steps, callNames)
	if err != nil {
		t.call.BeginPart(actName, action.Act{Steps: steps, ActionID: t.Calls[t.next].ID}).End(nil, fault.From(err))
		t.refuse(err)
		return
	}
	for t.next < end && t.goesOn() {
		result := shareOf(receipt, t.Calls[t.next].ID)
		result.Picture = t.picture
		t.answer(result)
	}
}

// sendSteps sends the closing waits as an act of their own: a dialog that ends the batch must not cut off the wait for it.
func (t *turn) sendSteps(steps []action.Step, callNames []string) (action.Receipt, error) {
	inputs := len(steps)
	for inputs > 0 && steps[inputs-1].Op == action.Wait {
		inputs--
	}
	basis, err := t.basis(steps[:inputs])
	if err != nil {
		return action.Receipt{}, err
	}
	receipt := action.Receipt{Steps: action.Act{Steps: steps}.Results(action.Skipped)}
	if inputs > 0 {
		act := action.Act{
			ObservationID: basis.ObservationID,
			Steps:         steps[:inputs],
			ActionID:      t.Calls[t.next].ID,
			IgnorePixels:  t.IgnorePixels,
		}
		t.sendPart(act, callNames, &receipt, 0)
		callNames = nil
	}
	if inputs < len(steps) && receipt.Error == nil {
		t.noteWaits(steps[inputs:])
		t.sendPart(t.waitingAct(steps[inputs:]), callNames, &receipt, inputs)
	}
	return receipt, nil
}

// sendPart adds what became of an act to the receipt, whose steps from first on are the act's.
func (t *turn) sendPart(act action.Act, callNames []string, receipt *action.Receipt, first int) {
	acting, done := t.call.Needing(config.ScopeAct)
	defer done()
	acting.Entry = t.call.BeginPart(actName, act)
	defer acting.Entry.Abandon()
	send := t.tools.actOnce
	if plannedTime(act.Steps...) > maxPlannedTime {
		send = t.actInLegs
	}
	reply, err := send(t.ctx, acting, act, callNames...)
	if err != nil {
		reply.Receipt = act.Refusal(t.refused(err))
	}
	acting.Entry.End(reply, nil)
	for i, step := range reply.Steps {
		step.ActionID = receipt.Steps[first+i].ActionID
		receipt.Steps[first+i] = step
	}
	if reply.Input != action.NotDispatched {
		t.holdsInput = reply.Input == action.Held
	}
	t.interrupted = acting.CheckInterrupt() != nil
	receipt.Status = reply.Status
	receipt.Error = reply.Error
	t.picture = reply.Observation
}

// noteWaits lets basis tell a picture that the turn's own waits have aged from one that was stale before.
func (t *turn) noteWaits(waits []action.Step) {
	if t.waited == 0 {
		if claim, err := t.call.Session.Claim(t.call.Interrupt, t.seen.ObservationID); err == nil {
			claim.Release()
			t.seenWasValid = true
		}
	}
	t.waited += plannedTime(waits...)
}

// waitingAct stands on a picture of its own: a wait is aimed at nothing, and so is never stale.
func (t *turn) waitingAct(waits []action.Step) action.Act {
	act := action.Act{
		ObservationID: t.call.Session.NewObservationID(),
		Steps:         slices.Clone(waits),
		ActionID:      "wait-" + provider.RandomName(8),
	}
	if t.picture == nil {
		t.picture, _ = observationForReply(t.call, t.wholeScreen())
	}
	if t.picture != nil {
		act.ObservationID = t.picture.ObservationID
	}
	for i := range act.Steps {
		act.Steps[i].ActionID = ""
	}
	return act
}

// basis returns the observation to act on. A picture from the middle of the turn
// will do only while it shows the windows that the model had seen.
func (t *turn) basis(steps []action.Step) (*action.Observation, error) {
	if err := t.call.Session.CheckActive(); err != nil {
		return nil, err
	}
	outwaited := t.seenWasValid && t.waited > maxPlannedTime
	switch {
	case t.seen == nil:
		return nil, unseen()
	case len(steps) > action.MaxSteps:
		return nil, fault.New(fault.TooLarge, "these calls come to %d steps; the most is %d", len(steps), action.MaxSteps)
	case !t.call.Session.Capabilities.HoldAcrossActs && slices.ContainsFunc(legsOf(steps), leavesHeld):
		return nil, fault.New(fault.Unsupported, "on a person's desktop nothing stays down between turns, or through a long wait").
			WithRemedy("Use a drag or a shortcut, or release it in the same turn.")
	case !outwaited && !slices.ContainsFunc(t.results[:t.next], action.CallResult.Sent):
		return t.seen, nil
	case t.picture == nil:
		return nil, windowsChanged()
	case len(steps) == 0:
		return t.picture, nil
	}
	return t.picture, checkStandIn(t.seen, t.picture)
}

// checkStandIn fails unless input that was meant for the picture seen may be sent on a newer one.
func checkStandIn(seen, newer *action.Observation) error {
	switch {
	case newer.Generation != seen.Generation:
		return session.Stale()
	case !sameWindows(seen, newer):
		return windowsChanged()
	}
	return nil
}

func windowsChanged() error {
	return fault.New(fault.TargetChanged, "the windows have changed since the picture that you saw")
}

func leavesHeld(steps []action.Step) bool {
	held := 0
	for _, step := range steps {
		switch step.Op {
		case action.Press:
			held++
		case action.Release:
			held--
		}
	}
	return held > 0
}

func sameWindows(then, now *action.Observation) bool {
	sameScreen := then.SourceID == now.SourceID && then.Width == now.Width && then.Height == now.Height
	return sameScreen && slices.EqualFunc(then.Windows, now.Windows, func(a, b action.Window) bool {
		return a.ID == b.ID && a.Focused == b.Focused && a.Bounds == b.Bounds
	})
}

// shareOf returns one call's part of a receipt.
func shareOf(receipt action.Receipt, id string) action.CallResult {
	first := slices.IndexFunc(receipt.Steps, func(step action.StepResult) bool { return step.ActionID == id })
	steps := receipt.Steps[max(0, first):]
	if len(steps) > 0 {
		if next := slices.IndexFunc(steps[1:], func(step action.StepResult) bool { return step.ActionID != "" }); next >= 0 {
			steps = steps[:next+1]
		}
	}
	count := map[action.Status]int{}
	for _, step := range steps {
		count[step.Status]++
	}
	result := action.CallResult{Status: action.Interrupted, Error: receipt.Error, Steps: steps}
	switch {
	case count[action.Unknown] > 0:
		result.Status = action.Unknown
	case count[action.Executed] == len(steps):
		result.Status = action.Executed
		result.Error = nil
	case count[action.Skipped] == len(steps):
		result.Status = action.Refused
	}
	return result
}
