package timeline

import (
	"reflect"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/argument"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/plaintext"
)

// The most that an entry keeps of a recorded text, and of a message or an element's name, in bytes.
const (
	maxTextBytes = 16 << 10
	maxNameBytes = 300
)

// notText are the arguments that only address a call.
var notText = []string{"operation", "session_id", "action_id", "observation_id", "computer", "app", "read", "format", "source_id"}

// Call is a tool call under way. It belongs to one goroutine.
type Call struct {
	recorder    *Recorder
	entry       Entry
	request     any
	targets     []action.Target
	sessionID   string
	recordsText bool
	shown       bool // as running
	ended       bool
}

// Begin notes the time of a call. Nothing is recorded until its session is known.
func (r *Recorder) Begin(actor, tool string) *Call {
	now := time.Now()
	return &Call{recorder: r, entry: Entry{ID: r.ids.next(now), At: inMillis(now), Actor: actor, Tool: tool, Status: Running}}
}

// SetRequest takes the call's arguments, once they are known to be valid.
func (c *Call) SetRequest(request any) { c.request = request }

// SetTargets takes the elements that an act's steps have found.
func (c *Call) SetTargets(targets []action.Target) { c.targets = targets }

// SetSession names the call's session. The first one holds.
func (c *Call) SetSession(sessionID string, recordsText bool) {
	if c.sessionID == "" {
		c.sessionID, c.recordsText = sessionID, recordsText
	}
}

// MarkRunning lists the call as running.
func (c *Call) MarkRunning() {
	if !c.shown && !c.ended && c.sessionID != "" {
		c.shown = true
		c.recorder.publish(c.sessionID, c.describe(), false)
	}
}

// End records the outcome. The reply counts if it is an Annotator, and the refusal may be nil. A second End does nothing.
func (c *Call) End(reply any, refusal *fault.Error) {
	if c.ended || c.sessionID == "" {
		return
	}
	c.ended = true
	e := c.describe()
	e.EndedAt = new(inMillis(time.Now()))
	e.Status = ""
	if annotator, is := reply.(Annotator); is {
		annotator.Annotate(&e)
	}
	if e.Status == "" || e.Status == Running { // the call has returned, even if its work goes on
		e.Status = action.Executed
	}
	if refusal != nil {
		e.Status = action.Refused
		e.Failed(refusal)
	}
	if e.Error != nil && !c.recordsText {
		_, isAct := c.request.(action.Act)
		e.Error = e.Error.withoutArguments(!isAct && len(textsOf(c.request)) > 0)
	}
	if e.Error != nil {
		e.Error.Message = plaintext.ShortenBytes(e.Error.Message, 2*maxNameBytes)
	}
	if e.Status == action.Refused && e.Before != nil {
		e.Before.State = NotKept // unless its file shows otherwise: the caller may have made the ID up
	}
	c.recorder.publish(c.sessionID, e, c.shown)
}

// Abandon ends a call that is still running as one whose outcome nobody knows. Defer it.
func (c *Call) Abandon() {
	if c.shown {
		c.End(abandoned{}, nil)
	}
}

type abandoned struct{}

func (abandoned) Annotate(e *Entry) { e.Status = action.Unknown }

// describe returns a new entry with what was asked.
func (c *Call) describe() Entry {
	e := c.entry
	switch request := c.request.(type) {
	case action.Act:
		e.ActionID = request.ID()
		e.Steps = c.stepsOf(request)
		if strings.HasPrefix(request.ObservationID, c.sessionID+"-") {
			e.Before = &Picture{ID: request.ObservationID, State: Kept}
		}
		return e
	case action.Observe:
		e.Detail = extrasOf(request.Look)
	case Annotator:
		request.Annotate(&e)
	}
	if c.recordsText {
		e.Arguments = textsOf(c.request)
	}
	return e
}

func (c *Call) stepsOf(act action.Act) (steps []Step) {
	for i, outline := range act.Outline() {
		step := Step{Step: outline}
		if c.recordsText {
			step.Step = act.Steps[i]
		}
		step.Name = plaintext.ShortenBytes(act.Steps[i].Name, maxNameBytes)
		if found := slices.IndexFunc(c.targets, func(target action.Target) bool { return target.Step == i }); found >= 0 {
			step.Target = new(c.targets[found])
			step.Target.Name = plaintext.ShortenBytes(step.Target.Name, maxNameBytes)
			step.Target.Role = plaintext.ShortenBytes(step.Target.Role, maxNameBytes)
		}
		// A field that has not been found may be a password's.
		if step.Op == action.SetField && (step.Target == nil || step.Target.Password) {
			step.Text = nil
		}
		if step.Text != nil {
			step.Text = new(plaintext.ShortenBytes(*step.Text, maxTextBytes))
		}
		steps = append(steps, step)
	}
	return steps
}

// extrasOf says what an observation was to hold besides the whole picture.
func extrasOf(look action.Look) string {
	var extras []string
	add := func(name string, asked bool) {
		if asked {
			extras = append(extras, name)
		}
	}
	add("outline", look.Read != "" || look.Find != "")
	add("elements", look.Elements)
	add("crop", look.Crop != nil)
	add("clipboard", look.Clipboard)
	return strings.Join(extras, ", ")
}

// textsOf returns the texts among a request's arguments, so that a new tool needs no code here.
func textsOf(request any) map[string]string {
	value := reflect.ValueOf(request)
	if value.Kind() != reflect.Struct {
		return nil
	}
	texts := map[string]string{}
	for _, field := range reflect.VisibleFields(value.Type()) {
		name := argument.FieldName(field)
		if field.Type.Kind() != reflect.String || name == "" || slices.Contains(notText, name) {
			continue
		}
		if content, err := value.FieldByIndexErr(field.Index); err == nil && content.Len() > 0 {
			texts[name] = plaintext.ShortenBytes(content.String(), maxTextBytes)
		}
	}
	return texts
}

func inMillis(at time.Time) time.Time { return time.UnixMilli(at.UnixMilli()).UTC() }
