package computer

import (
	"cmp"
	"context"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/session"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/wire"
)

// TurnRequest is a model's calls in a vendor's format, and how to start a session if the chat has none.
type TurnRequest struct {
	Calls        []action.Call
	App, Task    string
	IgnorePixels bool
}

const turnName = "dialect"

// TurnTool carries the calls out in order, on the chat's newest uncropped picture, and stops
// at the first failure. Each call gets a result; an error means that the turn never began.
var TurnTool = &tool.Definition[TurnRequest, []action.CallResult]{
	Info: tool.Info{Name: turnName, Scope: config.ScopeObserve, InParts: true},
}

// turn is one under way. Its results are final up to next.
type turn struct {
	TurnRequest
	tools *Tools
	ctx   context.Context
	call  *tool.Call

	plans   []action.Plan
	results []action.CallResult
	next    int
	// An interruption between two acts finds nothing in flight, so the turn itself releases what they hold.
	holdsInput, interrupted bool

	seen    *action.Observation // what the model last saw, without the image; nil if nothing
	picture *action.Observation // the newest uncropped one of this turn

	waited       time.Duration // by waits that no input followed directly
	seenWasValid bool          // seen allowed input when the first of those began
}

func (t *Tools) takeTurn(ctx context.Context, call *tool.Call, request TurnRequest) ([]action.CallResult, error) {
	current := &turn{TurnRequest: request, tools: t, ctx: ctx, call: call, results: make([]action.CallResult, len(request.Calls))}
	return current.take()
}

func (t *turn) take() ([]action.CallResult, error) {
	// Read before waiting: a picture that another turn brings meanwhile is not the one that this model saw.
	if s := t.tools.Sessions.LiveOf(t.call.Caller); s != nil {
		if seen, live := s.LastWholeObservation(); live {
			if err := t.call.Use(s, nil); err != nil {
				return nil, err
			}
			t.seen = seen
		}
	}
	// One turn at a time, so that a duplicate finds all of the first one's receipts.
	unlock, err := t.tools.Once.LockChat(t.ctx, t.call.Owner, t.call.Chat)
	if err != nil {
		return nil, err
	}
	defer unlock()
	switch replayed, err := t.replay(); {
	case err != nil:
		t.fail(err)
	case !replayed:
		t.run()
	}
	if t.holdsInput && (t.interrupted || t.call.CheckInterrupt() != nil) {
		t.call.Session.ReleaseInput()
	}
	t.finish()
	return t.results, nil
}

func (t *turn) run() {
	if err := t.ensureSession(); err != nil {
		t.fail(err)
		return
	}
	if !t.plan() {
		return
	}
	for t.goesOn() {
		if plan := t.plans[t.next]; plan.Browser {
			t.openBrowser()
		} else if len(plan.Steps) == 0 {
			t.show(plan.Crop)
		} else {
			t.send()
		}
	}
}

func (t *turn) ensureSession() error {
	if t.call.Session != nil {
		return nil
	}
	if err := t.call.Require(config.ScopeSession); err != nil {
		return err
	}
	return t.call.Use(t.tools.Sessions.Start(t.ctx, t.call.Caller, session.StartRequest{App: t.App, Task: t.Task}))
}

// plan validates every call before the first is sent.
func (t *turn) plan() (valid bool) {
	frame := action.Frame{Size: geom.Size{Width: 1000, Height: 1000}} // with nothing seen, nothing will be sent
	if t.seen != nil {
		frame = action.Frame{Size: geom.Size{Width: t.seen.Width, Height: t.seen.Height}, Pointer: t.seen.Pointer}
	}
	for i, call := range t.Calls {
		plan, err := t.planCall(call, frame)
		if err == nil {
			err = checkPageSeen(t.plans, plan)
		}
		if err != nil {
			t.next = i
			t.fail(err)
			for earlier := range i {
				t.results[earlier] = action.CallResult{Status: action.Skipped, BeforeFailure: true, Error: t.results[i].Error}
			}
			return false
		}
		for _, step := range plan.Steps {
			if path := step.Path(); len(path) > 0 {
				frame.Pointer = path[len(path)-1]
			}
		}
		t.plans = append(t.plans, plan)
	}
	return true
}

func (t *turn) planCall(call action.Call, frame action.Frame) (action.Plan, error) {
	plan, err := call.Translate(frame)
	if err == nil {
		err = checkHolds(plan.Steps, min(t.call.Session.Capabilities.MaxHold, action.MaxActTime))
	}
	if err == nil {
		plan, err = plan.Normalised()
	}
	if err == nil && t.seen != nil {
		err = plan.Within(frame.Size)
	}
	if err == nil && len(plan.Steps) > 0 {
		err = t.call.Require(config.ScopeAct)
	}
	return plan, err
}

// checkHolds words the limit for a model that has no hold_ms.
func checkHolds(steps []action.Step, limit time.Duration) error {
	for _, step := range steps {
		if step.HoldMS != nil && *step.HoldMS > 0 && plannedTime(step) >= limit {
			return fault.New(fault.InvalidArgument, "this desktop can hold a key only for less than %g seconds", limit.Seconds()).
				WithRemedy("Hold it for a shorter time, and again if that is not enough.")
		}
	}
	return nil
}

func unseen() error {
	return fault.New(fault.StaleObservation, "you had not seen this desktop yet").WithRemedy("Look at this picture, and then act.")
}

// show answers a call that only looks.
func (t *turn) show(crop *geom.Rect) {
	entry := t.call.BeginPart(observeName, action.Observe{Look: action.Look{Crop: crop}})
	defer entry.Abandon()
	var err error
	picture := t.picture
	switch {
	case t.call.CheckInterrupt() != nil:
		err = t.call.CheckInterrupt()
	case crop != nil && t.seen == nil:
		err = unseen()
	case crop != nil:
		request := wire.ObserveRequest{SourceID: t.seen.SourceID, Crop: crop, Enlarge: true, MaxBytes: t.call.MaxImageBytes}
		picture, err = t.call.Session.Observe(request, nil)
	case picture == nil:
		picture, err = t.call.Session.Observe(t.wholeScreen(), nil)
		t.picture = picture
	}
	entry.End(ObserveReply{Observation: picture}, fault.From(err))
	if err != nil {
		t.refuse(err)
		return
	}
	t.answer(action.CallResult{Status: action.Executed, Picture: picture})
}

func (t *turn) wholeScreen() wire.ObserveRequest {
	request := wire.ObserveRequest{MaxBytes: t.call.MaxImageBytes}
	if t.seen != nil {
		request.PreferSource = t.seen.SourceID
	}
	return request
}

// answer gives the next call its result.
func (t *turn) answer(result action.CallResult) {
	t.results[t.next] = result
	t.next++
}

// fail refuses the next call.
func (t *turn) fail(err error) {
	t.call.RefusePart(turnName, err)
	t.refuse(err)
}

// refuse is fail for a call whose refusal the timeline has already.
func (t *turn) refuse(err error) {
	t.answer(action.CallResult{Status: action.Refused, Error: t.refused(err)})
}

func (t *turn) refused(err error) *fault.Error {
	return t.tools.Audit.Refused(t.call.Owner, turnName, t.call.SessionID(), err)
}

// goesOn reports whether a call is left, and none has failed.
func (t *turn) goesOn() bool {
	return t.next < len(t.Calls) && (t.next == 0 || t.results[t.next-1].Status == action.Executed)
}

// finish skips what is left, and gives a picture to each result that has none.
func (t *turn) finish() {
	for t.next < len(t.results) {
		t.answer(action.CallResult{Status: action.Skipped, Error: t.results[t.next-1].Error})
	}
	lacksPicture := func(result action.CallResult) bool { return result.Picture == nil }
	if t.picture == nil && t.call.Session != nil && slices.ContainsFunc(t.results, lacksPicture) {
		t.picture, _ = observationForReply(t.call, t.wholeScreen())
	}
	var later *action.Observation
	for i := range slices.Backward(t.results) {
		result := &t.results[i]
		result.Picture = cmp.Or(result.Picture, t.picture)
		result.Repeated = result.Picture == later
		if result.Status != action.Skipped { // not every format lets a skipped call show a picture
			later = result.Picture
		}
	}
}
