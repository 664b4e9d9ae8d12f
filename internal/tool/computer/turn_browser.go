package computer

import (
	"slices"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
)

const browserApp = "chromium"

// openBrowser answers a call that asks for one. A repeated call launches no second.
func (t *turn) openBrowser() {
	var err error
	if t.picture == nil {
		t.picture, err = t.call.Session.Observe(t.wholeScreen(), nil)
	}
	if err == nil && t.picture.Page == nil {
		err = t.launchBrowser()
	}
	if err != nil {
		t.fail(err)
		return
	}
	t.show(nil)
}

func (t *turn) launchBrowser() error {
	if err := t.call.Require(config.ScopeSession); err != nil {
		return err
	}
	launching, done := t.call.Needing(config.ScopeSession)
	defer done()
	request := SessionRequest{Operation: "launch", App: browserApp, ActionID: "browser-" + t.Calls[t.next].ID}
	entry := t.call.BeginPart(sessionName, request)
	defer entry.Abandon()
	reply, err := t.tools.launch(t.ctx, launching, request)
	entry.End(reply, fault.From(err))
	t.picture = reply.Observation
	return err
}

// checkPageSeen refuses coordinates on a page that an earlier call of the turn has yet to load.
func checkPageSeen(earlier []action.Plan, plan action.Plan) error {
	navigates := func(plan action.Plan) bool {
		return slices.ContainsFunc(plan.Steps, func(step action.Step) bool { return step.Op == action.Navigate })
	}
	points := func(step action.Step) bool { return len(step.Path()) > 0 }
	if slices.ContainsFunc(earlier, navigates) && slices.ContainsFunc(plan.Steps, points) {
		return fault.New(fault.InvalidArgument, "it has coordinates, but an earlier call leads to a page that you have not seen").
			WithRemedy("Navigate in a turn of its own, and look at the page.")
	}
	return nil
}
