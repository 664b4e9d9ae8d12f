// Package dialect translates the vendors' computer calls into steps, and their
// results back. It sends nothing and keeps nothing. Find a Dialect, Read a request,
// have the Turn's Calls carried out, and Answer with the results.
package dialect

import (
	"bytes"
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/spelling"
)

const (
	maxCalls    = action.MaxSteps
	maxIDLength = 256
)

// Dialect reads one item of a model's reply. The call is nil for an item that is no call, such as text.
type Dialect func(item []byte) (*call, error)

// call is an action.Call that can be answered in its own format.
type call struct {
	action.Call
	answer func(action.CallResult) (any, error)
}

var dialects = map[string]Dialect{"anthropic": readAnthropic, "openai": readOpenAI, "gemini": readGemini}

// Names returns the vendors' names.
func Names() []string { return slices.Sorted(maps.Keys(dialects)) }

// Find returns a dialect by its vendor's name.
func Find(name string) (Dialect, error) {
	if d := dialects[name]; d != nil {
		return d, nil
	}
	return nil, fault.New(fault.NotFound, "there is no dialect %.64q", name).WithRemedy("Use anthropic, openai or gemini.")
}

// Turn is one request's calls.
type Turn struct {
	calls []*call
	array bool
}

// Read takes one call or an array of them. Key names those that have no ID.
// A call that is well formed but cannot be translated fails later, in its own result.
func (d Dialect) Read(body []byte, key string) (Turn, error) {
	body = bytes.TrimSpace(body)
	turn, items := Turn{array: bytes.HasPrefix(body, []byte("["))}, []json.RawMessage{body}
	if turn.array {
		if err := json.Unmarshal(body, &items); err != nil {
			return turn, notACall(err)
		}
	}
	for _, item := range items {
		c, err := d(item)
		if err != nil {
			return turn, notACall(err)
		}
		if c != nil {
			if err := turn.add(c, key); err != nil {
				return turn, err
			}
		}
	}
	if turn.calls == nil {
		return turn, notACall(fmt.Errorf("it has %d other items", len(items)))
	}
	return turn, nil
}

func (t *Turn) add(c *call, key string) error {
	if c.ID == "" && key != "" {
		c.ID = fmt.Sprintf("%s#%d", key, len(t.calls))
	}
	switch {
	case len(t.calls) == maxCalls:
		return fault.New(fault.TooLarge, "a turn has at most %d calls", maxCalls)
	case c.ID == "":
		return fault.New(fault.InvalidArgument, "a call has no ID, so a retry could not be told from a new call").
			WithRemedy("Send an Idempotency-Key header: a new value for each turn, and the same one when you retry it.")
	case len(c.ID) > maxIDLength || slices.ContainsFunc(t.calls, func(other *call) bool { return other.ID == c.ID }):
		return fault.New(fault.InvalidArgument, "a call's ID is longer than %d bytes, or is another call's too", maxIDLength)
	}
	t.calls = append(t.calls, c)
	return nil
}

func notACall(why error) error {
	return fault.New(fault.InvalidArgument, "the body is not a computer call in this vendor's format: %v", why).
		WithRemedy("Send the call as the vendor's API returned it, or an array of one turn's calls.")
}

// Calls returns what is to be carried out.
func (t Turn) Calls() (calls []action.Call) {
	for _, c := range t.calls {
		calls = append(calls, c.Call)
	}
	return calls
}

// Answer returns what to send back to the vendor. It fails if the format cannot carry
// a refusal, but only if nothing was sent: that is what a failure tells the caller.
func (t Turn) Answer(results []action.CallResult) (any, error) {
	blocks := make([]any, len(t.calls))
	status, _ := action.Outcome(results)
	for i, c := range t.calls {
		var err error
		if blocks[i], err = c.answer(results[i]); err != nil && status == action.Refused {
			return nil, err
		}
	}
	if t.array {
		return blocks, nil
	}
	return blocks[0], nil
}

// Tell words a result for the model.
func Tell(result action.CallResult) string {
	if result.Status == action.Executed {
		return "Done."
	}
	cause := cmp.Or(result.Error, fault.New(fault.Internal, "no reason was given"))
	switch result.Status {
	case action.Skipped:
		return fmt.Sprintf("Not run, because another call of this turn failed (%s).", cause.Code)
	case action.Unknown:
		return fmt.Sprintf("It is unknown how much of this was sent (%s): %s. %s", cause.Code, cause.Message, remedyOf(cause))
	case action.Interrupted:
		return fmt.Sprintf("Interrupted %s (%s): %s. %s", progress(result.Steps), cause.Code, cause.Message, remedyOf(cause))
	}
	return fmt.Sprintf("Refused, and nothing was sent (%s): %s%s. %s", cause.Code, cause.Message, untypeable(cause), remedyOf(cause))
}

func progress(steps []action.StepResult) string {
	var parts []string
	for _, step := range steps {
		part := fmt.Sprint(step.Op, " ", step.Status)
		if step.Status == action.Interrupted && step.CharactersSent != nil {
			part += fmt.Sprintf(" after %d characters", *step.CharactersSent)
		}
		parts = append(parts, part)
	}
	return "[" + strings.Join(parts, ", ") + "]"
}

func untypeable(cause *fault.Error) string {
	if cause.Indexes == nil {
		return ""
	}
	return fmt.Sprintf(", at the positions %v, counted from 0", cause.Indexes[:min(len(cause.Indexes), 40)])
}

// remedyOf replaces those that speak of fields and tools which a vendor's model does not have.
func remedyOf(cause *fault.Error) string {
	const noOtherRoute = " Never send this input by another route, such as a shell."
	switch cause.Code {
	case fault.StaleObservation, fault.TargetChanged, fault.PathUnchanged:
		return "Look at the new picture, and decide again." + noOtherRoute
	case fault.SessionPaused, fault.GuardianLost:
		return "Ask the user to resume the session, and then take a screenshot." + noOtherRoute
	case fault.AwaitingConsent:
		return "Ask the user to approve the session, and then take a screenshot." + noOtherRoute
	case fault.UnsupportedCharacter:
		return "Leave those characters out, or tell the user." + noOtherRoute
	}
	return cause.Remedy
}

// actions is one vendor's table of translations.
type actions map[string]translation

func (a actions) translate(name string, fields arguments, frame action.Frame) (action.Plan, error) {
	found := a[strings.ToLower(name)]
	if found == nil {
		names := slices.Sorted(maps.Keys(a))
		return action.Plan{}, fault.New(fault.InvalidArgument, "there is no action %.64q; the nearest is %q", name, spelling.Nearest(name, names)).
			WithRemedy("Use one of %s.", strings.Join(names, ", "))
	}
	p := planner{Frame: frame}
	if err := found(&p, fields); err != nil {
		return action.Plan{}, fault.From(err).About(name)
	}
	return p.Plan, nil
}
