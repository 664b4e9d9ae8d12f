package timeline

import (
	"encoding/json"
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/fault"
)

// Running is the status of a call that has not returned.
const Running action.Status = "running"

// The states of a Picture.
const (
	Kept    = "kept"
	NotKept = "not_kept"
	Expired = "expired"
	Removed = "removed" // before its time, for lack of room
)

// Entry is a tool call or an event. Its JSON is stored, so a field may be added but never changed.
type Entry struct {
	ID    int64     `json:"id" doc:"Orders the entries of a session"`
	At    time.Time `json:"at"`
	Actor string    `json:"actor,omitempty"`

	Event     string `json:"event,omitempty" doc:"As in the audit trail; absent for a call"`
	Tool      string `json:"tool,omitempty"`
	Operation string `json:"operation,omitempty"`
	Detail    string `json:"detail,omitempty" doc:"An event's detail, or what a call was about, such as an application"`

	Status   action.Status `json:"status,omitempty" doc:"A receipt's status, or running"`
	EndedAt  *time.Time    `json:"ended_at,omitempty" doc:"Absent while the call runs, or if the daemon died meanwhile"`
	Replayed bool          `json:"replayed,omitempty" doc:"It repeated an earlier call, so nothing was done again"`
	Error    *Reason       `json:"error,omitempty"`
	ExitCode *int          `json:"exit_code,omitempty"`

	ActionID     string               `json:"action_id,omitempty"`
	Steps        []Step               `json:"steps,omitempty" doc:"In pixels of the picture before"`
	Input        action.Input         `json:"input,omitempty"`
	ReleaseBasis action.Basis         `json:"release_basis,omitempty"`
	Expect       *action.ExpectResult `json:"expect,omitempty"`
	Arguments    map[string]string    `json:"arguments,omitempty" doc:"The call's texts, such as its command; only with record_text"`

	Before *Picture `json:"before,omitempty"`
	After  *Picture `json:"after,omitempty" doc:"Absent if none was taken"`

	Count   int        `json:"count,omitempty" doc:"How often it happened, if more than once"`
	LastAt  *time.Time `json:"last_at,omitempty" doc:"With count: the latest time"`
	Rebuilt bool       `json:"rebuilt,omitempty" doc:"Made from the receipts and the audit trail, which know less"`

	// image is the content of After, until the entry is published.
	image []byte
}

// Step is one of an act's steps, and what became of it. Only record_text keeps its text and keys.
type Step struct {
	action.Step
	Target *action.Target     `json:"target,omitempty" doc:"The element that the step found"`
	Result *action.StepResult `json:"result,omitempty"`
}

// Reason is why a call was refused or cut short.
type Reason struct {
	Code    fault.Code `json:"code"`
	Message string     `json:"message,omitempty"`
}

// Picture is an observation's.
type Picture struct {
	ID    string `json:"id"`
	State string `json:"state" enum:"kept,not_kept,expired,removed"`
}

// KeptPictures yields the ID of each picture that the entries still have, once, from the last entry back.
func KeptPictures(entries []Entry) iter.Seq[string] {
	return func(yield func(string) bool) {
		given := map[string]bool{}
		for _, e := range slices.Backward(entries) {
			for _, picture := range []*Picture{e.After, e.Before} {
				if picture == nil || picture.State != Kept || given[picture.ID] {
					continue
				}
				if given[picture.ID] = true; !yield(picture.ID) {
					return
				}
			}
		}
	}
}

// Annotator is a tool's request or reply that has something to add to the entry of its call.
// It adds no typed text, command, path or address.
type Annotator interface{ Annotate(*Entry) }

// Saw notes the observation that came with the reply, which may be nil.
func (e *Entry) Saw(observation *action.Observation) {
	if observation != nil {
		e.After = &Picture{ID: observation.ObservationID, State: Kept}
		e.image = observation.Image.Data
	}
}

// Failed notes why the call did not go through. Nil notes nothing.
func (e *Entry) Failed(failure *fault.Error) {
	if failure != nil {
		stored := action.Receipt{Error: failure}.Stored().Error
		e.Error = &Reason{Code: stored.Code, Message: stored.Message}
	}
}

// Received notes an act's receipt.
func (e *Entry) Received(receipt action.Receipt) {
	e.Status = receipt.Status
	e.Input = receipt.Input
	e.ReleaseBasis = receipt.ReleaseBasis
	e.Expect = receipt.Expect
	e.Failed(receipt.Error)
	if receipt.ActionID != "" {
		e.ActionID = receipt.ActionID
	}
	e.Steps = slices.Clone(e.Steps)
	for i := range min(len(e.Steps), len(receipt.Steps)) {
		e.Steps[i].Result = new(receipt.Steps[i])
	}
}

// quoted matches what a message repeats of the arguments: a quotation, a path or an address.
var quoted = regexp.MustCompile(`"(\\.|[^"\\])*"|'(\\[^']+|.)'|\S*/\S*`)

// aboutFiles are the codes whose messages may name a file without quoting it.
var aboutFiles = []fault.Code{
	fault.InvalidArgument, fault.NotFound, fault.TooLarge, fault.WorkspaceFull, fault.AppUnavailable, fault.Internal,
}

// withoutArguments takes the caller's own words out of the reason.
func (r Reason) withoutArguments(hasText bool) *Reason {
	r.Message = quoted.ReplaceAllString(r.Message, "…")
	if hasText && slices.Contains(aboutFiles, r.Code) {
		r.Message = ""
	}
	return &r
}

// WaitOperation is that of a call which only waits for earlier work.
const WaitOperation = "wait"

// changesNothing reports whether the entry is one of those that an agent or a program can repeat without end.
func (e *Entry) changesNothing() bool {
	looks := e.Tool == observeTool || e.Tool == sessionTool && e.Operation == "status"
	waits := e.Operation == WaitOperation || e.Operation == "hand_over"
	return looks || waits || e.Status == action.Refused || e.Replayed || slices.Contains(repeatedEvents, e.Event)
}

var repeatedEvents = []string{"network.allowed", "network.denied", "devtools.opened", "terminal.opened", exportEvent, refusedEvent}

var likenessSeed = maphash.MakeSeed()

// likeness is equal for two entries that would read the same but for their times.
func (e *Entry) likeness() uint64 {
	same := Entry{
		Actor: e.Actor, Event: e.Event, Tool: e.Tool, Operation: e.Operation, Detail: e.Detail,
		Status: e.Status, Replayed: e.Replayed, Error: e.Error, Arguments: e.Arguments,
	}
	for _, step := range e.Steps {
		step.ActionID, step.Result = "", nil
		same.Steps = append(same.Steps, step)
	}
	if e.Event == exportEvent { // a session's end exports all its files, and their hashes tell a reader nothing
		same.Detail = ""
	}
	if e.Status != action.Refused && len(e.image) == 0 {
		same.After = e.After
	}
	var hash maphash.Hash
	hash.SetSeed(likenessSeed)
	_ = json.NewEncoder(&hash).Encode(same) // plain data
	if e.Status != action.Refused {
		_, _ = hash.Write(e.image)
	}
	return hash.Sum64()
}

// repeats is a session's entries since the last that changed anything, by their likeness.
type repeats map[uint64]*Entry

// fold returns the earlier entry that now counts this one too, or else the entry itself.
func (r repeats) fold(e Entry) Entry {
	if !e.changesNothing() {
		clear(r)
		return e
	}
	likeness := e.likeness()
	earlier := r[likeness]
	if earlier == nil {
		e.image = nil
		r[likeness] = &e
		return e
	}
	earlier.Count = max(earlier.Count, 1) + 1
	earlier.LastAt = &e.At
	return *earlier
}
