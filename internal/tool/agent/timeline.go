package agent

import (
	"strings"

	"odin-computerd/internal/timeline"
)

// Annotate implements timeline.Annotator.
func (r Request) Annotate(e *timeline.Entry) {
	switch {
	case r.Stop:
		e.Operation = "stop"
	case strings.TrimSpace(r.Task) == "":
		e.Operation = timeline.WaitOperation
	}
}

// Annotate implements timeline.Annotator.
func (r PersonsRequest) Annotate(e *timeline.Entry) {
	if r.Continuation == nil {
		e.Operation = "stop"
	}
}

// Annotate implements timeline.Annotator.
func (r Reply) Annotate(e *timeline.Entry) {
	e.Status = receiptOf(r).Status
	e.Replayed = r.Replayed
	e.Detail = strings.TrimSpace(r.RunID + " " + string(r.Status))
	e.Failed(r.Error)
}
