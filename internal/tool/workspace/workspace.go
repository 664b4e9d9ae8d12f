// Package workspace has the tools that work in a desktop's sandbox: the shell,
// and viewing, writing and editing a file.
//
// An action ID holds for the whole chat here. A retry after a restart would
// otherwise start a new session, and run again in that.
package workspace

import (
	"context"
	"fmt"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/once"
	"odin-computerd/internal/session"
	"odin-computerd/internal/store"
	"odin-computerd/internal/timeline"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/wire"
)

// maxOutputBytes is more than any worker's bounded output grows to when it is made legible.
const maxOutputBytes = 128 << 10

// Definitions are the tools that Register lists.
var Definitions = []tool.Tool{BashTool, ViewTool, CreateTool, ReplaceTool}

// Reply is the answer of each workspace tool.
type Reply struct {
	Output       string        `json:"output"`
	ExitCode     *int          `json:"exit_code,omitempty" doc:"Of a command: 124 at its time limit, or 128 plus the signal that ended it"`
	OmittedBytes int64         `json:"omitted_bytes,omitempty" doc:"Left out of the middle of a command's output"`
	Width        int           `json:"width,omitempty"`
	Height       int           `json:"height,omitempty"`
	Image        *action.Image `json:"image,omitempty"`
	Status       action.Status `json:"status" enum:"executed,interrupted,unknown,refused"`
	Replayed     bool          `json:"replayed,omitempty"`
	SessionID    string        `json:"session_id,omitempty"`
	ExpiresInS   *int          `json:"expires_in_s,omitempty"`
	Error        *fault.Error  `json:"error,omitempty"`
	Notice       *fault.Error  `json:"notice,omitempty" doc:"Why something in the background was killed since the last command"`
}

// Annotate implements timeline.Annotator.
func (r Reply) Annotate(e *timeline.Entry) {
	e.Status = r.Status
	e.Replayed = r.Replayed
	e.ExitCode = r.ExitCode
	e.Failed(r.Error)
}

// Tools is what the handlers stand on.
type Tools struct {
	Sessions *session.Registry
	Once     *once.Guard
	Audit    *audit.Trail

	replies replyCache
}

// Register adds the tools to the registry.
func (t *Tools) Register(r *tool.Registry) {
	tool.Register(r, BashTool, t.bash)
	tool.Register(r, ViewTool, t.view)
	tool.Register(r, CreateTool, t.create)
	tool.Register(r, ReplaceTool, t.replace)
}

func define[Request any](info tool.Info) *tool.Definition[Request, Reply] {
	info.Scope = config.ScopeWorkspace
	info.NeedsShell = true
	finish := func(_ Request, reply Reply, status tool.Status) tool.Result {
		if status.Refusal != nil {
			reply = Reply{Status: action.Refused, Error: status.Refusal}
		}
		reply.SessionID = status.SessionID
		reply.ExpiresInS = status.ExpiresInS
		return tool.Result{Reply: reply, Failure: status.Refusal, Image: reply.Image}
	}
	return &tool.Definition[Request, Reply]{Info: info, Finish: finish}
}

// job is one call of a workspace tool, with valid arguments.
type job struct {
	tool, actionID string
	// identity is what makes two calls the same. Its Go syntax is hashed into stored receipts.
	identity []any
	timeout  time.Duration // not counting pauses
	// do fails with wire.ErrBroken, or else only if nothing was done.
	do func(context.Context, *session.Command) (Reply, error)
}

// runOnce starts a session if the chat has none. A caller that merely leaves interrupts nothing.
func (t *Tools) runOnce(ctx context.Context, call *tool.Call, j job) (reply Reply, err error) {
	query := store.Query{
		Owner:       call.Owner,
		Chat:        call.Chat,
		Names:       once.Names(j.actionID),
		Fingerprint: fmt.Appendf(nil, "%s %#v", j.tool, j.identity),
	}
	if call.Agent != "" {
		query.Fingerprint = fmt.Appendf(query.Fingerprint, " as %s", call.Agent)
	}
	var refusal error
	earlier, err := t.Once.Do(ctx, once.Request{Query: query}, func() (attempt once.Attempt, err error) {
		if err := call.Use(t.Sessions.Running(ctx, call.Caller)); err != nil {
			return attempt, err
		}
		if err := session.SeedAgent(call.Session, call.Agent); err != nil {
			return attempt, err
		}
		command, err := call.Session.BeginCommand()
		if err != nil {
			return attempt, err
		}
		return once.Attempt{
			SessionID: call.Session.ID,
			Outline:   []action.Step{{Op: action.Op(j.tool)}},
			Unknown:   j.receipt(unknown(fault.New(fault.DesktopLost, "the daemon ended before it could store how the call went"))),
			Release:   command.Release,
			Run: func() once.Outcome {
				reply, refusal = j.run(call, command)
				return t.outcomeOf(call, j, reply)
			},
		}, nil
	})
	switch {
	case err != nil:
		return reply, err
	case earlier != nil:
		return t.replay(call, j, earlier)
	}
	return reply, refusal
}

func (j job) run(call *tool.Call, command *session.Command) (reply Reply, refusal error) {
	if err := call.CheckInterrupt(); err != nil { // asked last, since storing the receipt takes a while
		return Reply{Status: action.Refused}, err
	}
	lost, refusal := command.Run(j.timeout, func(ctx context.Context) (err error) {
		reply, err = j.do(ctx, command)
		if len(reply.Output) > maxOutputBytes {
			return fmt.Errorf("%w: it sent an output of %d bytes", wire.ErrBroken, len(reply.Output))
		}
		return err
	})
	switch {
	case lost != nil:
		return unknown(lost), nil
	case refusal != nil:
		return Reply{Status: action.Refused}, refusal
	case reply.Error != nil:
		reply.Status = action.Interrupted
	default:
		reply.Status = action.Executed
	}
	return reply, nil
}

func unknown(cause error) Reply { return Reply{Status: action.Unknown, Error: fault.From(cause)} }

func (t *Tools) outcomeOf(call *tool.Call, j job, reply Reply) once.Outcome {
	outcome := once.Outcome{Receipt: j.receipt(reply)}
	if reply.Status == action.Refused { // the registry audits it
		return outcome
	}
	outcome.Entry = store.Entry{Actor: call.Owner, Event: "workspace", Detail: j.summary(reply)}
	if j.actionID != "" && reply.Image == nil {
		t.replies.keep(call.Session, j.actionID, reply)
	}
	return outcome
}

func (t *Tools) replay(call *tool.Call, j job, earlier *store.Earlier) (reply Reply, err error) {
	if err := call.UseEarlier(t.Sessions, earlier); err != nil {
		return reply, err
	}
	reply, kept := t.replies.find(call.Session, j.actionID)
	if !kept {
		reply = Reply{
			Output:   tool.OutputNotKept,
			Status:   earlier.Receipt.Status,
			ExitCode: earlier.Receipt.Steps[0].ExitCode,
			Error:    earlier.Receipt.Error,
		}
	}
	reply.Replayed = true
	t.Audit.Record(call.Owner, "action.replayed", earlier.SessionID, j.summary(reply))
	return reply, nil
}

// receipt and summary hold no command, path or output.
func (j job) receipt(reply Reply) action.Receipt {
	return action.Receipt{
		ActionID: j.actionID,
		Status:   reply.Status,
		Input:    action.NotDispatched,
		Steps:    []action.StepResult{{Op: action.Op(j.tool), Status: reply.Status, ExitCode: reply.ExitCode}},
		Error:    reply.Error,
	}
}

func (j job) summary(reply Reply) string {
	summary := j.tool + " " + string(reply.Status)
	if j.actionID != "" {
		summary = fmt.Sprintf("%q %s", j.actionID, summary)
	}
	if reply.ExitCode != nil {
		summary += fmt.Sprint(", exit code ", *reply.ExitCode)
	}
	if reply.Error != nil {
		summary += ", " + string(reply.Error.Code)
	}
	return summary
}
