package worker

import (
	"os"
	"testing"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/wire"
)

func TestStepsReachTheDesktop(t *testing.T) {
	for step, want := range map[string]string{
		`{"op": "click", "x": 10, "y": 20, "modifiers": ["ctrl"]}`:           "@10,20 +ctrl +left -left -ctrl",
		`{"op": "scroll", "x": 1, "y": 2, "direction": "down", "amount": 2}`: "@1,2 +wheel_down -wheel_down +wheel_down -wheel_down",
		`{"op": "move", "x": 199, "y": 99}`:                                  "@199,99",
		`{"op": "key", "keys": "ctrl+s", "repeat": 2}`:                       "+ctrl +s -s -ctrl +ctrl +s -s -ctrl",
		`{"op": "type", "text": "aBéñ"}`:                                     "+a -a +shift +b -b -shift +é -é +ñ -ñ",
		`{"op": "focus", "window": "2"}`:                                     "activate 2",

		`{"op": "drag", "points": [{"x": 0, "y": 0}, {"x": 8, "y": 0}], "duration_ms": 0}`: "@0,0 +left " +
			"@1,0 @2,0 @3,0 @4,0 @5,0 @6,0 @7,0 @8,0 -left",
	} {
		withWorker(t, isolated, func(h *harness) {
			h.receipt(h.act(step), "executed released [executed]")
			h.received(want)
		})
	}
}

func TestAnActOnAChangedDesktopIsRefused(t *testing.T) {
	cover := func(kind desktop.Kind) func(*fakeDesktop) {
		return func(d *fakeDesktop) { d.show(window(9, kind, geom.Rect{Width: 30, Height: 30})) }
	}
	for name, test := range map[string]struct {
		change func(*fakeDesktop)
		code   string
	}{
		"the focus moved":            {focusRight, "stale_observation"},
		"the window moved":           {func(d *fakeDesktop) { d.scene.Stack[0].Outer.Y++ }, "stale_observation"},
		"another process has its ID": {func(d *fakeDesktop) { d.scene.Stack[0].PID = os.Getppid() }, "stale_observation"},
		"the monitors changed":       {func(d *fakeDesktop) { d.scene.Layout++ }, "stale_observation"},
		"a menu opened":              {cover(desktop.Popup), "target_changed"},
		"a window covers the point":  {cover(desktop.Normal), "target_changed"},
		"the pixels changed":         {func(d *fakeDesktop) { d.shade = 255 }, "target_changed"},
		"the screen locked":          {func(d *fakeDesktop) { d.scene.Blocker = fault.ScreenLocked }, "screen_locked"},
	} {
		t.Run(name, func(t *testing.T) {
			withWorker(t, shared, func(h *harness) {
				request := h.plan(clickLeft)
				h.desktop.change(test.change)
				h.receipt(call(h, wire.Act, request), "refused not_dispatched [skipped] "+test.code)
				h.received("")
			})
		})
	}
}

func TestAnObservationIsUsedUpByInputAndByTime(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		request := h.plan(clickLeft)
		h.receipt(h.act(longWait), "executed not_dispatched [executed]")
		h.receipt(call(h, wire.Act, request), "executed released [executed]")
		h.receipt(call(h, wire.Act, request), "refused not_dispatched [skipped] stale_observation")
		request = h.plan(clickLeft)
		time.Sleep(action.ObservationTTL + time.Second)
		h.receipt(call(h, wire.Act, request), "refused not_dispatched [skipped] stale_observation")
		h.received("@10,20 +left -left")
	})
}

func TestABadStepRefusesTheWholeAct(t *testing.T) {
	withWorker(t, shared, func(h *harness) {
		for step, code := range map[string]string{
			`{"op": "click", "x": 200, "y": 0}`:            "out_of_bounds",
			`{"op": "click", "element": "e1"}`:             "invalid_argument",
			`{"op": "type", "text": "aé"}`:                 "unsupported_character",
			`{"op": "key", "keys": "F5"}`:                  "unknown_key",
			`{"op": "key", "keys": "a", "hold_ms": 10000}`: "invalid_argument",
			`{"op": "release", "button": "left"}`:          "invalid_argument",
			`{"op": "focus", "window": "9"}`:               "invalid_argument",
		} {
			h.receipt(h.act(clickLeft, step), "refused not_dispatched [skipped skipped] "+code)
		}
		h.receipt(h.act(holdShift, typeAB), "refused not_dispatched [skipped skipped] invalid_argument")
		h.received("")
	})
}

func TestABatchEndsWhenItsTargetChanges(t *testing.T) {
	for name, test := range map[string]struct {
		change func(*fakeDesktop)
		code   string
	}{
		"a dialog opens":        {openDialog, "target_changed"},
		"the focus moves":       {focusRight, "target_changed"},
		"the application hangs": {func(d *fakeDesktop) { d.hung = true }, "app_unresponsive"},
	} {
		t.Run(name, func(t *testing.T) {
			withWorker(t, isolated, func(h *harness) {
				h.desktop.on("-left", test.change)
				h.receipt(h.act(clickLeft, typeAB), "interrupted released [executed skipped] "+test.code)
				h.received("@10,20 +left -left")
			})
		})
	}
}

func TestAnEditInDoubtIsNotCalledSettled(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		reply := h.act(clickLeft, `{"op": "type", "text": "a", "via": "accessibility"}`)
		h.receipt(reply, "unknown released [executed unknown] app_unresponsive")
		h.equal("settled", reply.Settled, false)
	})
}

func TestTypingStopsWhereTheFocusMoves(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		h.desktop.on("-a", focusRight)
		reply := h.act(typeAB)
		h.receipt(reply, "interrupted released [interrupted] target_changed")
		h.equal("characters sent", *reply.Receipt.Steps[0].CharactersSent, 1)
		h.received("+a -a")
	})
}

func TestAFocusStepEndsItsBatch(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		h.receipt(h.act(`{"op": "focus", "window": "1"}`, typeAB), "interrupted released [executed skipped] target_changed")
		h.received("activate 1")
	})
}

func TestAPersonsInputEndsTheAct(t *testing.T) {
	withWorker(t, shared, func(h *harness) {
		h.desktop.on("-a", func(*fakeDesktop) { h.guardians.objection = desktop.Foreign })
		h.receipt(h.act(typeAB), "interrupted released [interrupted] human_input_overlap")
		h.received("+a -a")
	})
}

func TestTheDesktopsOwnBarIsNotClicked(t *testing.T) {
	withWorker(t, shared, func(h *harness) {
		h.desktop.change(func(d *fakeDesktop) { d.show(window(9, desktop.Reserved, geom.Rect{Width: 200, Height: 30})) })
		h.receipt(h.act(clickLeft), "refused not_dispatched [skipped] reserved_for_user")
		h.received("")
	})
}

func TestAnExpectationDecidesTheStatus(t *testing.T) {
	withWorker(t, isolated, func(h *harness) {
		for _, want := range []string{"not_satisfied", "verified"} {
			request := h.plan(clickLeft)
			request.Act.Expect = &action.Expect{Type: action.DialogAppeared, TimeoutMS: new(2000)}
			h.receipt(call(h, wire.Act, request), want+" released [executed]")
			h.received("@10,20 +left -left")
			h.desktop.on("-left", openDialog)
		}
	})
}
