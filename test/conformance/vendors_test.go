package conformance

import (
	"fmt"
	"image"
	"testing"

	"odin-computerd/test/rig"
)

// vendorCall returns a call in one vendor's format, as its model writes it.
type vendorCall func(id, action string, fields rig.Obj) rig.Obj

var vendorCalls = map[string]vendorCall{
	"anthropic": func(id, action string, fields rig.Obj) rig.Obj {
		fields["action"] = action
		return rig.Obj{"type": "tool_use", "id": id, "name": "computer", "input": fields}
	},
	"openai": func(id, action string, fields rig.Obj) rig.Obj {
		fields["type"] = action
		return rig.Obj{"type": "computer_call", "call_id": id, "actions": []rig.Obj{fields}}
	},
	"gemini": func(id, action string, fields rig.Obj) rig.Obj {
		return rig.Obj{"functionCall": rig.Obj{"id": id, "name": action, "args": fields}}
	},
}

// vendorTurns writes the calls of one vendor, each with an ID of its own.
type vendorTurns struct {
	*fixture
	vendor string
	calls  int
}

func (v *vendorTurns) call(action string, fields rig.Obj) rig.Obj {
	v.calls++
	return vendorCalls[v.vendor](fmt.Sprint(v.vendor, v.calls), action, fields)
}

// post requires that the turn is executed, and reports whether it was a replay.
func (v *vendorTurns) post(turn ...rig.Obj) (replayed bool) {
	v.t.Helper()
	reply := v.Call("POST", "/api/dialects/"+v.vendor, turn)
	rig.Equal(v.t, "the turn's status, with the note "+reply.Header.Get("X-Odin-Note"), reply.Header.Get("X-Odin-Status"), "executed")
	return reply.Header.Get("X-Odin-Replayed") == "true"
}

// finish posts the turn twice. Its clicks, its text "Hi!" and its two notches must arrive once.
func (v *vendorTurns) finish(turn []rig.Obj, clicks ...[3]int) {
	v.t.Helper()
	rig.Equal(v.t, "replays", []bool{v.post(turn...), v.post(turn...)}, []bool{false, true})
	v.seen = v.Observe()
	v.do(rig.Type("."))
	v.requireText("notes", "Hi!.")
	v.requireClicks(clicks...)
	rig.Equal(v.t, "the notches", v.received().Names("scroll"), []string{"down", "down"})
	rig.Eventually(v.t, "held", 0, v.held)
}

func (s *fixture) pixel(x, y int) image.Point {
	at := s.at(x, y, nil)
	return image.Pt(at["x"].(int), at["y"].(int))
}

func anthropicsCallsLand(_ *testing.T, s *fixture) {
	v := &vendorTurns{fixture: s, vendor: "anthropic"}
	pair := func(x, y int) []int { return []int{s.pixel(x, y).X, s.pixel(x, y).Y} }
	v.post(v.call("mouse_move", rig.Obj{"coordinate": pair(100, 40)}))
	v.finish([]rig.Obj{
		v.call("left_click", rig.Obj{}), // at the pointer
		v.call("left_click_drag", rig.Obj{"start_coordinate": pair(300, 100), "coordinate": pair(200, 150)}),
		v.call("scroll", rig.Obj{"coordinate": pair(100, 40), "scroll_direction": "down", "scroll_amount": 2}),
		v.call("type", rig.Obj{"text": "no"}),
		v.call("key", rig.Obj{"text": "ctrl+a"}),
		v.call("type", rig.Obj{"text": "Hi!"}),
	}, [3]int{1, 100, 40}, [3]int{1, 300, 100})
}

func openAIsCallsLand(_ *testing.T, s *fixture) {
	v := &vendorTurns{fixture: s, vendor: "openai"}
	v.post(v.call("screenshot", rig.Obj{}))
	v.finish([]rig.Obj{
		v.call("click", s.at(100, 40, rig.Obj{"button": "right"})),
		v.call("drag", rig.Obj{"path": []rig.Obj{s.at(300, 100, nil), s.at(200, 150, nil)}}),
		v.call("scroll", s.at(100, 40, rig.Obj{"scroll_x": 0, "scroll_y": 240})),
		v.call("type", rig.Obj{"text": "no"}),
		v.call("keypress", rig.Obj{"keys": []string{"CTRL", "A"}}),
		v.call("type", rig.Obj{"text": "Hi!"}),
	}, [3]int{3, 100, 40}, [3]int{1, 300, 100})
}

func geminisCallsLand(_ *testing.T, s *fixture) {
	v := &vendorTurns{fixture: s, vendor: "gemini"}
	// The first line of Gemini's grid that is not before the pixel.
	line := func(pixel, side int) int { return (pixel*1000 + side - 1) / side }
	x, y := line(s.pixel(100, 40).X, s.seen.Width), line(s.pixel(100, 40).Y, s.seen.Height)
	v.post(v.call("take_screenshot", rig.Obj{}))
	v.finish([]rig.Obj{
		v.call("click", rig.Obj{"x": x, "y": y}),
		v.call("scroll", rig.Obj{"x": x, "y": y, "direction": "down", "magnitude_in_pixels": 240}),
		v.call("type", rig.Obj{"text": "no"}),
		v.call("hotkey", rig.Obj{"keys": []string{"Control", "a"}}),
		v.call("type", rig.Obj{"text": "Hi!"}),
	}, [3]int{1, 100, 40})
}
