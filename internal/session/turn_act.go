package session

import (
	"cmp"
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
)

// send makes one act of the calls up to the next that only looks. Each call's
// first step carries its ID, which is how a stored receipt is divided again.
func (t *turn) send() {
	var steps []action.Step
	var seals []string
	end := t.next
	for ; end < len(t.calls) && len(t.plans[end].Steps) > 0; end++ {
		t.plans[end].Steps[0].ActionID = t.calls[end].ID
		steps, seals = append(steps, t.plans[end].Steps...), append(seals, t.sealOf(t.calls[end]))
	}
	// A dialog that ends the batch must not cut off the wait for that dialog.
	sending := len(steps)
	for sending > 0 && steps[sending-1].Op == action.Wait {
		sending--
	}
	basis, err := t.basis(steps[:sending])
	if err != nil {
		t.fail(err)
		return
	}
	receipt := action.Receipt{Steps: action.Act{Steps: steps}.Results(action.Skipped)}
	done := 0
	for _, part := range [][]action.Step{steps[:sending], steps[sending:]} {
		if len(part) == 0 || receipt.Error != nil {
			continue
		}
		act := action.Act{ObservationID: basis.ObservationID, Steps: part, ActionID: t.calls[t.next].ID, IgnorePixels: t.ignorePixels}
		if act.OnlyWaits() {
			act = t.justWaiting(part)
		}
		reply, err := t.actOnce(t.ctx, t.caller, t.s, act, seals...)
		if err != nil {
			reply.Receipt = act.Refusal(t.refusal(t.caller.Owner, "dialect", t.s, err))
		}
		for i, step := range reply.Steps {
			step.ActionID = part[i].ActionID
			receipt.Steps[done+i] = step
		}
		receipt.Status, receipt.Error, t.picture, done, seals = reply.Status, reply.Error, reply.Observation, done+len(part), nil
	}
	for t.next < end && !t.failed() {
		t.results[t.next] = shareOf(receipt, t.calls[t.next].ID)
		t.results[t.next].Picture = t.picture
		t.next++
	}
}

// justWaiting stands on a picture of its own: a wait is aimed at nothing, and so is never stale.
func (t *turn) justWaiting(steps []action.Step) action.Act {
	act := action.Act{ObservationID: t.s.newObservationID(), Steps: slices.Clone(steps)}
	if t.picture == nil {
		t.picture = t.lookIfAllowed(t.caller, t.s, t.wholeLook())
	}
	if t.picture != nil {
		act.ObservationID = t.picture.ObservationID
	}
	for i := range act.Steps {
		act.Steps[i].ActionID = ""
	}
	act.ActionID = "wait-" + randomName(8)
	return act
}

// basis returns the observation to act on. A picture from the middle of the turn
// will do only while it shows the windows that the model had seen.
func (t *turn) basis(steps []action.Step) (*action.Observation, error) {
	t.mu.Lock()
	err := t.checkActive(t.s)
	t.mu.Unlock()
	held := 0
	for _, step := range steps {
		held += map[action.Op]int{action.Press: 1, action.Release: -1}[step.Op]
	}
	switch {
	case err != nil:
		return nil, err
	case t.seen == nil:
		return nil, unseen()
	case len(steps) > action.MaxSteps:
		return nil, fault.New(fault.TooLarge, "these calls come to %d steps; the most is %d", len(steps), action.MaxSteps)
	case held > 0 && !t.s.isolated():
		return nil, fault.New(fault.Unsupported, "on a person's desktop nothing stays down between turns").
			WithRemedy("Use a drag or a shortcut, or release it in the same turn.")
	case !slices.ContainsFunc(t.results[:t.next], action.CallResult.Sent):
		return t.seen, nil
	case t.picture == nil || len(steps) > 0 && !sameTarget(t.seen, t.picture):
		return nil, fault.New(fault.TargetChanged, "the windows have changed since the picture that you saw")
	}
	return t.picture, nil
}

func sameTarget(then, now *action.Observation) bool {
	return then.SourceID == now.SourceID && then.Width == now.Width && then.Height == now.Height &&
		slices.EqualFunc(then.Windows, now.Windows, func(a, b action.Window) bool { return a.ID == b.ID && a.Focused == b.Focused && a.Bounds == b.Bounds })
}

// shareOf returns one call's part of a receipt.
func shareOf(receipt action.Receipt, id string) action.CallResult {
	steps := receipt.Steps[max(0, slices.IndexFunc(receipt.Steps, func(step action.StepResult) bool { return step.ActionID == id })):]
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
		result.Status, result.Error = action.Executed, nil
	case count[action.Skipped] == len(steps):
		result.Status = action.Refused
	}
	return result
}

// sealOf is a further name of the call's action, which only the same call has.
func (t *turn) sealOf(call action.Call) string { return t.store.Seal(call.ID, call.Fingerprint()) }

// replay answers from the store if any of the calls was made before, in any session
// of the chat. It then sends nothing: the model has not seen what the others did.
func (t *turn) replay() (replayed bool, err error) {
	opened := t.openedStore()
	if opened == nil {
		return false, nil
	}
	stored := make([]*action.CallResult, len(t.calls))
	for i, call := range t.calls {
		earlier, err := opened.FindInChat(t.caller.Owner, t.caller.Chat, call.ID, nil)
		if err != nil {
			return false, err
		}
		if earlier == nil {
			continue
		}
		if same, err := opened.FindInChat(t.caller.Owner, t.caller.Chat, t.sealOf(call), nil); same == nil {
			return false, cmp.Or(err, error(fault.New(fault.ActionIDConflict, "a call's ID was used for something else").WithRemedy("Make a new call.")))
		}
		stored[i], replayed = new(shareOf(earlier.Receipt, call.ID)), true
		stored[i].Replayed = true
		t.Audit(t.caller.Owner, "action.replayed", earlier.SessionID, describeAction(earlier.Receipt))
	}
	for replayed && t.next < len(t.calls) && !t.failed() {
		plan, err := t.calls[t.next].Translate(action.Frame{})
		switch {
		case stored[t.next] != nil:
			t.results[t.next] = *stored[t.next]
			t.next++
		case err == nil && plan.Crop != nil && t.seen != nil:
			t.plans = slices.Repeat([]action.Plan{plan}, len(t.calls))
			t.show()
		case err == nil && (action.Act{Steps: plan.Steps}).OnlyWaits():
			t.results[t.next] = action.CallResult{Status: action.Executed, Replayed: true}
			t.next++
		default:
			t.fail(fault.New(fault.ActionIDConflict, "this call came together with one that was made before").WithRemedy("Look at the picture, and make a new call."))
		}
	}
	return replayed, nil
}
