// Package agent has sub_agent, which gives a task to an agent program in the sandbox, and what the chat's page
// does with its runs. The worker keeps the runs. The daemon starts each task at most once, and follows it to its end.
package agent

import (
	"context"
	"regexp"
	"strings"
	"sync"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/once"
	"odin-computerd/internal/session"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/wire"
)

const description = "" +
	"Give a long task to a coding agent that works by itself in this chat's Linux sandbox, on the same files as bash_tool. " +
	"Use it for work of many steps, such as building a program or going through many documents; do small things yourself.\n" +
	"It sees nothing of this chat and cannot ask back, so say in task all that it needs, and where the results go. It has a " +
	"shell, the skills and the user's uploads, but not the desktop.\n" +
	"Returns run_id, status and output, which is its answer. If status is running, it goes on working: call again with resume " +
	"set to run_id, and no task, until it ends. Never give the same task again to wait.\n" +
	"With resume and a new task it continues that conversation. A run ends with the session."

// Request is a request to sub_agent.
type Request struct {
	Task     string `json:"task,omitempty" maxLength:"100000" doc:"What to do, in full. Leave it out to wait for a run."`
	Resume   string `json:"resume,omitempty" maxLength:"64" doc:"The run_id of a run to wait for, continue or stop"`
	WaitS    *int   `json:"wait_s,omitempty" minimum:"0" maximum:"3600" doc:"Default 50 seconds; some clients give up after 60"`
	Stop     bool   `json:"stop,omitempty" doc:"With resume: end that run's work"`
	ActionID string `json:"action_id,omitempty" maxLength:"128" doc:"Unique within this chat: a repeat with it starts nothing"`

	Description string `json:"description,omitempty" doc:"Why you make this call, for the user to read"`
}

// Reply is how a run stands.
type Reply struct {
	RunID      string              `json:"run_id,omitempty"`
	Status     wire.SubAgentStatus `json:"status" enum:"running,completed,failed,stopped,unknown,refused"`
	Output     string              `json:"output" doc:"Its answer, its latest words while it runs, or why it failed"`
	ToolCalls  int                 `json:"tool_calls,omitempty" doc:"For this task so far"`
	Paused     bool                `json:"paused,omitempty" doc:"It is frozen until the session is resumed"`
	Replayed   bool                `json:"replayed,omitempty" doc:"The task had been given before, and was not started again"`
	Notice     string              `json:"notice,omitempty"`
	SessionID  string              `json:"session_id,omitempty"`
	ExpiresInS *int                `json:"expires_in_s,omitempty"`
	Error      *fault.Error        `json:"error,omitempty"`
}

// Tool is sub_agent.
var Tool = &tool.Definition[Request, Reply]{
	Info: tool.Info{
		Name:          "sub_agent",
		Title:         "Give a task to a sub-agent",
		Description:   description,
		Scope:         config.ScopeWorkspace,
		NeedsShell:    true,
		NeedsSubAgent: true,
	},
	Finish: func(_ Request, reply Reply, status tool.Status) tool.Result {
		if status.Refusal != nil {
			reply = Reply{Status: wire.SubAgentRefused, Error: status.Refusal}
		}
		reply.SessionID, reply.ExpiresInS = status.SessionID, status.ExpiresInS
		return tool.Result{Reply: reply, Failure: status.Refusal}
	},
}

// Tools is what the handlers stand on.
type Tools struct {
	Sessions *session.Registry
	Once     *once.Guard
	Tokens   *access.Tokens
	Audit    *audit.Trail

	// serversOf has, by the ID of a live session's run, the MCP servers that its caller last named.
	serversOf sync.Map
}

// Register adds the tool even if no computer has a sub-agent, since one may be configured later. It is offered only where one has.
func (t *Tools) Register(r *tool.Registry) {
	tool.RegisterUnlisted(r, PersonsTool, t.forPerson)
	tool.Register(r, Tool, t.handle)
}

var runID = regexp.MustCompile(`^r[a-z0-9]{16}$`)

func (r Request) check() error {
	switch {
	case strings.ContainsRune(r.Task, 0):
		return fault.New(fault.InvalidArgument, "task holds a NUL character")
	case r.Stop && (r.Resume == "" || r.Task != ""):
		return fault.New(fault.InvalidArgument, "stop needs resume, and takes no task")
	case r.Resume == "" && r.Task == "":
		return fault.New(fault.InvalidArgument, "task is empty").WithRemedy("Give a task, or resume with the run_id of an earlier one.")
	case r.Resume != "" && !runID.MatchString(r.Resume):
		return fault.New(fault.NotFound, "there is no run %q", r.Resume).WithRemedy("Give the run_id of an earlier reply, or no resume.")
	}
	return nil
}

func (t *Tools) handle(ctx context.Context, call *tool.Call, request Request) (Reply, error) {
	if strings.TrimSpace(request.Task) == "" {
		request.Task = ""
	}
	if err := request.check(); err != nil {
		return Reply{}, err
	}
	until := time.Now().Add(tool.LongestWait)
	if request.WaitS != nil {
		until = time.Now().Add(time.Duration(*request.WaitS) * time.Second)
	}
	if request.Task != "" {
		wanted := taskRequest{text: request.Task, runID: request.Resume, actionID: request.ActionID, servers: call.MCPServers}
		wanted.repeats = request.ActionID != "" // which tells a retry from a new task
		return t.runTask(ctx, call, wanted, until)
	}
	if request.Stop {
		return t.stop(call, request.Resume, "its caller stopped the sub-agent")
	}
	latest, err := t.latestTask(ctx, call, request.Resume)
	if err != nil {
		return Reply{}, err
	}
	return await(ctx, call, request.Resume, latest.TaskID, until), nil
}

// useLive makes the call one about the chat's live session, and starts none.
func (t *Tools) useLive(call *tool.Call) error {
	if err := t.Sessions.CheckEnabled(); err != nil {
		return err
	}
	s := t.Sessions.LiveOf(call.Caller)
	if s == nil {
		return fault.New(fault.SessionClosed, "this chat has no session now, and a run ends with its session").
			WithRemedy("Give a task without resume to begin another. What was saved among the outputs is still there.")
	}
	return call.Use(s, nil)
}

func (t *Tools) latestTask(ctx context.Context, call *tool.Call, runID string) (wire.SubAgentRun, error) {
	if err := t.useLive(call); err != nil {
		return wire.SubAgentRun{}, err
	}
	return ask(ctx, call.Session, wire.AwaitSubAgent, wire.SubAgentQuery{RunID: runID}, 0)
}

func (t *Tools) stop(call *tool.Call, runID, why string) (Reply, error) {
	if err := t.useLive(call); err != nil {
		return Reply{}, err
	}
	cause := fault.New(fault.Cancelled, "%s", why).WithRemedy("What it did so far stands. Continue it only if the user wants that.")
	run, err := kill(call.Session, runID, "", cause)
	if fault.Is(err, fault.NotFound) {
		return Reply{}, err
	}
	t.Audit.Record(call.Owner, "sub_agent.stop", call.Session.ID, runID+": "+why)
	return replyOf(call.Session, runID, run, err), nil
}
