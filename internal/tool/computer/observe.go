package computer

import (
	"cmp"
	"context"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/timeline"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/wire"
)

// ObserveReply is the answer of computer_observe.
type ObserveReply struct {
	*action.Observation
	ExpiresInS *int         `json:"expires_in_s,omitempty"`
	Error      *fault.Error `json:"error,omitempty"`
}

// Annotate implements timeline.Annotator.
func (r ObserveReply) Annotate(e *timeline.Entry) { e.Saw(r.Observation) }

const observeName = "computer_observe"

// ObserveTool is computer_observe.
var ObserveTool = &tool.Definition[action.Observe, ObserveReply]{
	Info: tool.Info{
		Name:        observeName,
		Title:       "Look at the desktop",
		Description: observeDescription,
		ReadOnly:    true,
		Scope:       config.ScopeObserve,
	},
	Finish: func(_ action.Observe, reply ObserveReply, status tool.Status) tool.Result {
		reply.ExpiresInS = status.ExpiresInS
		reply.Error = status.Refusal
		return tool.Result{Reply: reply, Failure: reply.Error, Image: imageOf(reply.Observation)}
	},
}

func (t *Tools) observe(ctx context.Context, call *tool.Call, request action.Observe) (reply ObserveReply, err error) {
	if err := request.Check(); err != nil {
		return reply, err
	}
	if err := call.Use(t.Sessions.Own(call.Caller, request.SessionID)); err != nil {
		return reply, err
	}
	call.Session.AwaitLink(ctx)
	reply.Observation, err = call.Session.Observe(requestFor(call, &request.Look), request.TaskContext)
	return reply, err
}

func requestFor(call *tool.Call, look *action.Look) wire.ObserveRequest {
	look = cmp.Or(look, new(action.Look))
	request := wire.ObserveRequest{
		SourceID:  look.SourceID,
		Crop:      look.Crop,
		Enlarge:   look.Zoom,
		Elements:  look.Elements,
		JPEG:      look.Format == "jpeg",
		MaxBytes:  call.MaxImageBytes,
		Read:      look.Read,
		Find:      look.Find,
		From:      look.From,
		Clipboard: look.Clipboard,
		Unseen:    look.Picture != nil && !*look.Picture,
	}
	if look.Find != "" {
		request.Read = cmp.Or(look.Read, action.ReadAll)
	}
	return request
}

// observationForReply is the one that comes with another reply. It is nil if the caller may not see or has been
// interrupted, or the session is not active. The next call will meet those errors, so only a fault in the request is returned.
func observationForReply(call *tool.Call, request wire.ObserveRequest) (*action.Observation, error) {
	if !call.Has(config.ScopeObserve) || call.CheckInterrupt() != nil {
		return nil, nil
	}
	observation, err := call.Session.Observe(request, nil)
	if fault.Is(err, fault.InvalidArgument) || fault.Is(err, fault.OutOfBounds) || fault.Is(err, fault.Unsupported) {
		return nil, fault.From(err).About("all else was done, but look")
	}
	return observation, nil
}
