package computer

import (
	"context"
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/once"
	"odin-computerd/internal/session"
	"odin-computerd/internal/store"
	"odin-computerd/internal/timeline"
	"odin-computerd/internal/tool"
)

// ActReply is the answer of computer_act.
type ActReply struct {
	action.Receipt
	Replayed    bool                `json:"replayed"`
	Earlier     *action.Receipt     `json:"earlier,omitempty" doc:"With action_id_conflict: the receipt of the act that has that ID"`
	SessionID   string              `json:"session_id,omitempty"`
	ExpiresInS  *int                `json:"expires_in_s,omitempty"`
	Observation *action.Observation `json:"observation,omitempty"`
}

// Annotate implements timeline.Annotator.
func (r ActReply) Annotate(e *timeline.Entry) {
	e.Received(r.Receipt)
	e.Replayed = r.Replayed
	e.Saw(r.Observation)
}

const actName = "computer_act"

// ActTool is computer_act.
var ActTool = &tool.Definition[action.Act, ActReply]{
	Info:   tool.Info{Name: actName, Title: "Use mouse and keyboard", Description: actDescription, Scope: config.ScopeAct},
	Parse:  action.ParseAct,
	Finish: finishAct,
}

// finishAct gives every refusal a receipt, with the steps that could be read.
func finishAct(act action.Act, reply ActReply, status tool.Status) tool.Result {
	if status.Refusal != nil {
		act.Steps = slices.DeleteFunc(act.Steps, func(step action.Step) bool { return step.Op == "" })
		reply.Receipt = act.Refusal(status.Refusal)
	}
	reply.SessionID = status.SessionID
	reply.ExpiresInS = status.ExpiresInS
	result := tool.Result{Reply: reply, Image: imageOf(reply.Observation)}
	if reply.Status == action.Refused {
		result.Failure = reply.Error
	}
	return result
}

// act goes on if its caller merely leaves. Either way a retry gets the receipt.
func (t *Tools) act(ctx context.Context, call *tool.Call, act action.Act) (reply ActReply, err error) {
	if err := call.Use(t.Sessions.Own(call.Caller, session.IDOfObservation(act.ObservationID))); err != nil {
		return reply, err
	}
	reply, err = t.actOnce(ctx, call, act)
	if fault.Is(err, fault.StaleObservation) {
		reply.Observation, _ = observationForReply(call, requestFor(call, act.Look)) // the first error matters more
	}
	return reply, err
}

// actOnce returns an error only for a refusal that the worker had no part in.
func (t *Tools) actOnce(ctx context.Context, call *tool.Call, act action.Act, moreNames ...string) (reply ActReply, err error) {
	named := act.ActionID != ""
	act.ActionID = act.ID()
	request := once.Request{Query: inSession(call, append(namesOf(act), moreNames...), act.Fingerprint()), Repeatable: act.OnlyWaits()}
	earlier, err := t.Once.Do(ctx, request, func() (once.Attempt, error) {
		claim, err := call.Session.Claim(call.Interrupt, act.ObservationID)
		if err != nil {
			return once.Attempt{}, err
		}
		return once.Attempt{
			SessionID:     call.Session.ID,
			Outline:       act.Outline(),
			PictureBefore: act.ObservationID,
			Unknown:       act.Uncertain(fault.New(fault.DesktopLost, "the daemon ended before it could store what was sent")),
			Run:           func() once.Outcome { return sendAct(call, claim, act, &reply) },
			Release:       claim.Release,
		}, nil
	})
	switch {
	case earlier == nil:
		return reply, err
	case earlier.SameSteps:
		t.Audit.Record(call.Owner, "action.replayed", call.Session.ID, earlier.Receipt.Summary())
		return ActReply{Receipt: earlier.Receipt, Replayed: true}, nil
	case !named && earlier.Receipt.ActionID == act.ActionID && !sharesStepID(act, earlier.Receipt):
		return ActReply{}, session.Stale() // the name was ours: other steps have used this observation
	}
	return ActReply{Earlier: &earlier.Receipt}, store.NameTaken()
}

// sendAct fills in the reply. Its picture is taken while the receipt is stored.
func sendAct(call *tool.Call, claim *session.Claim, act action.Act, reply *ActReply) once.Outcome {
	request := requestFor(call, act.Look)
	request.ObservationID = call.Session.NewObservationID()
	request.PreferSource = claim.Source
	var next *session.NextObservation
	if call.Has(config.ScopeObserve) {
		next = claim.ExpectObservation(request)
	}
	receipt, settled := claim.Act(act)
	reply.Receipt = receipt
	call.Entry.SetTargets(claim.Targets)
	outcome := once.Outcome{
		Receipt:      receipt,
		PictureAfter: request.ObservationID,
		Entry:        store.Entry{Actor: call.Owner, Event: "action", Detail: receipt.Summary()},
	}
	refused := receipt.Status == action.Refused
	if refused {
		outcome.Entry = store.Entry{Actor: call.Owner, Event: "refused", Detail: actName + " " + string(receipt.Error.Code)}
	}
	if next == nil {
		return outcome
	}
	outcome.Meanwhile = func() {
		defer next.Cancel()
		if refused && receipt.Error.Next != fault.Observe || call.CheckInterrupt() != nil {
			return
		}
		reply.Observation, _ = next.Take() // the worker has checked the look, and the next call will meet any other error
		if reply.Observation != nil && !settled {
			reply.Observation.Settled = false
		}
	}
	return outcome
}

func inSession(call *tool.Call, names []string, fingerprint []byte) store.Query {
	return store.Query{Owner: call.Owner, Chat: call.Chat, SessionID: call.Session.ID, Names: names, Fingerprint: fingerprint}
}

// namesOf returns the act's own ID first, and then those of its steps.
func namesOf(act action.Act) []string {
	names := []string{act.ActionID}
	for _, step := range act.Steps {
		if step.ActionID != "" && step.ActionID != act.ActionID {
			names = append(names, step.ActionID)
		}
	}
	return names
}

func sharesStepID(act action.Act, earlier action.Receipt) bool {
	for _, done := range earlier.Steps {
		if done.ActionID != "" && slices.ContainsFunc(act.Steps, func(step action.Step) bool { return step.ActionID == done.ActionID }) {
			return true
		}
	}
	return false
}
