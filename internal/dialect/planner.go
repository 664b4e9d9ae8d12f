package dialect

import (
	"encoding/json"
	"maps"
	"math"
	"reflect"
	"slices"
	"strings"

	"odin-computerd/internal/action"
	"odin-computerd/internal/argument"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/geom"
)

const (
	// notchPixels is how far Chromium scrolls for one notch of the wheel.
	notchPixels = 120
	maxNotches  = 50
	maxWaitMS   = 30_000
	// longestWaitS leaves an act time for its picture.
	longestWaitS = 45
)

// arguments are an action's fields, still as JSON.
type arguments map[string]json.RawMessage

// take removes a field that names or explains the action, and returns it as text.
func (a arguments) take(name string) (text string) {
	_ = json.Unmarshal(a[name], &text) // anything else counts as absent
	delete(a, name)
	return text
}

type translation func(*planner, arguments) error

// taking reads the fields as models write them. One that the action does not take is
// an error unless it is blank, as an SDK leaves the fields of a union's other members.
func taking[T any](translate func(*planner, T)) translation {
	var known []string
	for field := range reflect.TypeFor[T]().Fields() {
		known = append(known, argument.FieldName(field))
	}
	return func(p *planner, fields arguments) error {
		fields = maps.Clone(fields)
		maps.DeleteFunc(fields, func(name string, value json.RawMessage) bool {
			return !slices.Contains(known, name) && slices.Contains([]string{`null`, `""`, `0`, `[]`, `false`}, string(value))
		})
		var given T
		data, err := json.Marshal(fields)
		if err == nil && len(known) == 0 && len(fields) > 0 {
			return fault.New(fault.InvalidArgument, "it takes no arguments")
		}
		if err == nil {
			err = argument.Decode(data, &given)
		}
		if err != nil {
			return err
		}
		translate(p, given)
		return p.err
	}
}

// planner collects one call's steps, and its first failure.
type planner struct {
	action.Frame
	action.Plan
	err error
}

func (p *planner) refuse(err *fault.Error) {
	if p.err == nil {
		p.err = err
	}
}

func (p *planner) add(step action.Step) { p.Steps = append(p.Steps, step) }

func (p *planner) addAt(at geom.Point, step action.Step) {
	step.X, step.Y = &at.X, &at.Y
	p.add(step)
}

func (p *planner) click(at geom.Point, button string, count int, modifiers ...string) {
	p.addAt(at, action.Step{Op: action.Click, Button: button, Count: &count, Modifiers: modifiers})
}

func (p *planner) move(to geom.Point) { p.addAt(to, action.Step{Op: action.Move}) }

func (p *planner) drag(path []geom.Point, modifiers ...string) {
	p.add(action.Step{Op: action.Drag, Points: path, Modifiers: modifiers})
}

func (p *planner) scroll(at geom.Point, direction string, notches int, modifiers ...string) {
	if notches == 0 {
		p.move(at)
	}
	for ; notches > 0 && len(p.Steps) <= action.MaxSteps; notches -= maxNotches {
		p.addAt(at, action.Step{Op: action.Scroll, Direction: direction, Amount: new(min(notches, maxNotches)), Modifiers: modifiers})
	}
}

// notchesFor rounds to the nearest, but never a distance to nothing.
func notchesFor(pixels int) int {
	return max(min(pixels, 1), (pixels+notchPixels/2)/notchPixels)
}

func (p *planner) keys(op action.Op, names ...string) {
	if len(names) == 0 {
		p.refuse(fault.New(fault.InvalidArgument, "it names no key"))
	}
	p.add(action.Step{Op: op, Keys: strings.Join(names, "+")})
}

// write types nothing for an empty text, and then the call only looks.
func (p *planner) write(text string) {
	if text != "" {
		p.add(action.Step{Op: action.Type, Text: &text})
	}
}

func milliseconds(seconds float64) int { return int(math.Round(seconds * 1000)) }

func (p *planner) wait(seconds float64) {
	if seconds < 0 || seconds > longestWaitS {
		p.refuse(fault.New(fault.InvalidArgument, "a wait lasts from 0 to %d seconds", longestWaitS).WithRemedy("Wait again if that is not enough."))
		return
	}
	for ms := milliseconds(seconds); ms > 0; ms -= maxWaitMS {
		p.add(action.Step{Op: action.Wait, MS: new(min(ms, maxWaitMS))})
	}
}

type nothing struct{}

// look is an action that only asks for a picture.
var look = taking(func(*planner, nothing) {})

// unconfirmed stands in for a call that the vendor wants a person to confirm first.
func unconfirmed(how string) func(action.Frame) (action.Plan, error) {
	return func(action.Frame) (action.Plan, error) {
		return action.Plan{}, fault.New(fault.SafetyCheckPending, "the vendor asks a person to confirm this call, and nobody has").
			WithRemedy("Ask the user. If they agree, the application sends the same call again with %s.", how)
	}
}
