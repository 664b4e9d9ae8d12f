package agent

import (
	"cmp"
	"context"
	"strings"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/session"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/wire"
)

// Overview is what the chat's page shows of the live session's runs.
type Overview struct {
	Paused bool      `json:"paused,omitempty"`
	Runs   []RunView `json:"runs" doc:"The newest first"`
}

// RunView is a run, as its latest task stands.
type RunView struct {
	RunID     string               `json:"run_id"`
	Status    wire.SubAgentStatus  `json:"status" enum:"running,completed,failed,stopped"`
	ToolCalls int                  `json:"tool_calls"`
	ElapsedS  int                  `json:"elapsed_s"`
	Title     string               `json:"title,omitempty" doc:"The start of its first task; only with a control link"`
	Log       []wire.SubAgentEntry `json:"log,omitempty" doc:"Of the run that was named; only with a control link"`
}

// Watch leaves out every word from the sandbox unless withWords is set: a task or a command's output may hold anything.
// It gives the log of the run that logOf names.
func (t *Tools) Watch(ctx context.Context, caller access.Caller, withWords bool, logOf string) (Overview, error) {
	overview := Overview{Runs: []RunView{}}
	s := t.Sessions.LiveOf(caller)
	if s == nil || !caller.MayUse(s.Settings().Name) || s.Settings().SubAgent.CLI == "" || s.State() == action.Starting {
		return overview, nil
	}
	if err := s.CheckActive(); fault.Is(err, fault.LinkLost) { // the page must not wait for that
		return overview, err
	}
	ctx, cancel := context.WithTimeout(ctx, answerTimeout)
	defer cancel()
	runs, err := session.AskWorker(ctx, s, wire.ListSubAgents, wire.None{})
	if err != nil && s.Context().Err() == nil {
		return overview, err
	}
	overview.Paused = s.State() == action.Paused
	for _, run := range runs {
		view := RunView{RunID: run.RunID, Status: run.Status, ToolCalls: run.ToolCalls, ElapsedS: int(run.Elapsed.Seconds())}
		if withWords {
			view.Title = run.Task
		}
		if withWords && run.RunID == logOf {
			logged, _ := ask(ctx, s, wire.AwaitSubAgent, wire.SubAgentQuery{RunID: logOf, WithLog: true}, 0) // the next look says why
			view.Log = logged.Log
		}
		overview.Runs = append(overview.Runs, view)
	}
	return overview, nil
}

// Continuation is what the chat's person gives a run that has ended.
type Continuation struct {
	Task     string `json:"task,omitempty" maxLength:"100000" doc:"By default it is told to go on"`
	ActionID string `json:"action_id,omitempty" maxLength:"128" doc:"Unique within this chat: a repeat with it starts nothing"`
}

// PersonsRequest stops a run, unless it has a continuation.
type PersonsRequest struct {
	RunID        string
	Continuation *Continuation
}

// PersonsTool is for the chat's page, whose door has checked the control link. It does not wait for a task.
var PersonsTool = &tool.Definition[PersonsRequest, Reply]{
	Info: tool.Info{Name: Tool.Name, Scope: config.ScopeWorkspace, NeedsShell: true, NeedsSubAgent: true},
}

func (t *Tools) forPerson(ctx context.Context, call *tool.Call, request PersonsRequest) (Reply, error) {
	if !runID.MatchString(request.RunID) {
		return Reply{}, fault.New(fault.NotFound, "there is no run %.64q", request.RunID)
	}
	if request.Continuation == nil {
		return t.stop(call, request.RunID, "the user stopped the sub-agent from the chat's page")
	}
	wanted := taskRequest{runID: request.RunID, actionID: request.Continuation.ActionID, repeats: true}
	wanted.text = cmp.Or(strings.TrimSpace(request.Continuation.Task), "Go on with the task from where you were.")
	if err := (Request{Task: wanted.text}).check(); err != nil {
		return Reply{}, err
	}
	if names, known := t.serversOf.Load(request.RunID); known {
		wanted.servers = names.([]string)
	}
	return t.runTask(ctx, call, wanted, time.Now())
}
