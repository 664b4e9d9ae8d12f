package computer

import (
	"context"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/files"
	"odin-computerd/internal/session"
	"odin-computerd/internal/timeline"
	"odin-computerd/internal/tool"
)

// SessionRequest is a request to computer_session.
type SessionRequest struct {
	Operation string `json:"operation" required:"true" enum:"start,status,launch,pause,resume,hand_over,export,stop"`
	SessionID string `json:"session_id,omitempty" maxLength:"128" doc:"Default: this chat's session"`
	Computer  string `json:"computer,omitempty" maxLength:"128" doc:"start: its name, if not the default; status lists them"`
	App       string `json:"app,omitempty" maxLength:"128" doc:"Installed ones are in capabilities.apps"`
	Open      string `json:"open,omitempty" maxLength:"8000" doc:"A file, folder or URL. Without app, its type picks one."`
	Task      string `json:"task,omitempty" maxLength:"2000" doc:"start: your plan, for the approver. hand_over: what the user should do"`
	Name      string `json:"name,omitempty" maxLength:"512" doc:"export: the file's name in /workspace/exports"`
	WaitS     int    `json:"wait_s,omitempty" minimum:"0" maximum:"3600" doc:"Seconds to wait for approval or a hand-back, at most 50"`
	ActionID  string `json:"action_id,omitempty" maxLength:"128" doc:"launch: a repeat with the same value starts nothing"`

	Look *action.Look `json:"look,omitempty" doc:"For the reply, as in computer_observe"`
}

// SessionReply is the answer of computer_session.
type SessionReply struct {
	*session.View
	*files.Export
	Computers   []string            `json:"computers,omitempty" doc:"Those that the caller may start, if it has a choice"`
	ExpiresInS  *int                `json:"expires_in_s,omitempty"`
	PreviewURL  string              `json:"preview_url,omitempty" doc:"For the user: the desktop and files, for 24 hours, with no token"`
	Replayed    bool                `json:"replayed,omitempty"`
	Observation *action.Observation `json:"observation,omitempty"`
	Error       *fault.Error        `json:"error,omitempty"`
}

// Annotate implements timeline.Annotator. A task is stored with its session in any case.
func (r SessionRequest) Annotate(e *timeline.Entry) {
	e.Operation = r.Operation
	switch r.Operation {
	case "start", "launch":
		e.Detail = r.App
	case "hand_over":
		e.Detail = r.Task
	}
}

// Annotate implements timeline.Annotator.
func (r SessionReply) Annotate(e *timeline.Entry) {
	e.Replayed = r.Replayed
	e.Saw(r.Observation)
	if r.Export != nil {
		e.Detail = r.Name
	}
}

const sessionName = "computer_session"

// SessionTool is computer_session.
var SessionTool = &tool.Definition[SessionRequest, SessionReply]{
	Info: tool.Info{Name: sessionName, Title: "Desktop session", Description: sessionDescription, Scope: config.ScopeSession},
	Finish: func(_ SessionRequest, reply SessionReply, status tool.Status) tool.Result {
		reply.ExpiresInS = status.ExpiresInS
		reply.Error = status.Refusal
		return tool.Result{Reply: reply, Failure: reply.Error, Image: imageOf(reply.Observation)}
	},
}

func (r SessionRequest) wait() time.Duration {
	return min(time.Duration(r.WaitS)*time.Second, tool.LongestWait)
}

func (t *Tools) session(ctx context.Context, call *tool.Call, request SessionRequest) (reply SessionReply, err error) {
	if err := request.Look.Check(); err != nil {
		return reply, fault.From(err).About("look")
	}
	if request.Operation == "start" {
		reply, err = t.start(ctx, call, request)
	} else {
		reply, err = t.operate(ctx, call, request)
	}
	if names := t.Sessions.Catalogue.NamesFor(call.Caller); len(names) > 1 {
		reply.Computers = names
	}
	if call.Session == nil {
		return reply, err
	}
	reply.View = new(call.Session.View())
	if link, err := t.Files.LinkFor(call.Caller); err == nil { // a caller that may see nothing gets none
		reply.PreviewURL = link.PreviewURL()
	}
	return reply, err
}

func (t *Tools) start(ctx context.Context, call *tool.Call, request SessionRequest) (reply SessionReply, err error) {
	start := session.StartRequest{
		Computer: request.Computer, App: request.App, Open: request.Open, Task: request.Task, Wait: request.wait(),
	}
	if call.MayUse(request.Computer) { // a start can wait long for consent
		call.WatchComputer(request.Computer)
	}
	err = call.Use(t.Sessions.Start(ctx, call.Caller, start))
	if err == nil {
		reply.Observation, err = observationForReply(call, requestFor(call, request.Look))
	}
	return reply, err
}

// operate does every operation on a session that exists.
func (t *Tools) operate(ctx context.Context, call *tool.Call, request SessionRequest) (reply SessionReply, err error) {
	if err := call.Use(t.Sessions.Own(call.Caller, request.SessionID)); err != nil {
		return reply, err
	}
	switch s := call.Session; request.Operation {
	case "status":
		until := time.Now().Add(request.wait())
		if err = s.AwaitStart(ctx, request.wait()); err == nil && session.AwaitHandBack(ctx, s, time.Until(until)) && request.WaitS > 0 {
			reply.Observation, err = observationForReply(call, requestFor(call, request.Look))
		}
	case "hand_over":
		if err = session.HandOver(s, call.Caller, request.Task); err == nil && session.AwaitHandBack(ctx, s, request.wait()) {
			reply.Observation, err = observationForReply(call, requestFor(call, request.Look))
		}
	case "launch":
		return t.launch(ctx, call, request)
	case "export":
		var export files.Export
		if export, err = s.Export(request.Name); err == nil {
			reply.Export = &export
		}
	case "pause":
		err = s.Pause()
	case "resume":
		err = s.Resume()
	case "stop":
		s.Stop()
	}
	return reply, err
}
