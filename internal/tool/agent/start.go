package agent

import (
	"cmp"
	"context"
	"fmt"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/once"
	"odin-computerd/internal/session"
	"odin-computerd/internal/store"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/wire"
)

const startTimeout = 45 * time.Second

// taskRequest is a task as its caller gives it.
type taskRequest struct {
	text, actionID string
	runID          string // empty for a new run
	servers        []string
	// repeats lets a run have the same task twice running. Otherwise that is a caller who only means to wait.
	repeats bool
}

// startedTask is a task that has been started, now or earlier.
type startedTask struct {
	runID, taskID string
	replayed      bool
	notice        string
	receipt       *action.Receipt // of an earlier one
}

func (t *Tools) runTask(ctx context.Context, call *tool.Call, wanted taskRequest, until time.Time) (Reply, error) {
	task, err := t.begin(ctx, call, wanted)
	if err != nil {
		return Reply{}, err
	}
	reply := await(ctx, call, task.runID, task.taskID, until)
	if task.receipt != nil && (call.Session.Context().Err() != nil || reply.Error != nil && reply.Error.Code == fault.NotFound) {
		reply = replyOfReceipt(*task.receipt)
	}
	reply.Replayed, reply.Notice = task.replayed, task.notice
	return reply, nil
}

// begin takes a chat's calls in turn, so that a duplicate never finds the receipt of a task that the worker has yet to get.
func (t *Tools) begin(ctx context.Context, call *tool.Call, wanted taskRequest) (startedTask, error) {
	unlock, err := t.Once.LockTool(ctx, call.Owner, call.Chat, Tool.Name)
	if err != nil {
		return startedTask{}, err
	}
	defer unlock()
	query := store.Query{
		Owner:       call.Owner,
		Chat:        call.Chat,
		Names:       once.Names(wanted.actionID),
		Fingerprint: fmt.Appendf(nil, "%s %q %q %q", Tool.Name, wanted.text, wanted.runID, call.Agent),
	}
	earlier, err := t.Once.Find(query)
	switch {
	case err != nil:
		return startedTask{}, err
	case earlier != nil:
		return t.replay(call, wanted, earlier)
	case wanted.runID == "":
		err = call.Use(t.Sessions.Running(ctx, call.Caller))
	default:
		var latest wire.SubAgentRun
		if latest, err = t.latestTask(ctx, call, wanted.runID); err == nil && latest.Task == wanted.text && !wanted.repeats {
			return startedTask{runID: wanted.runID, taskID: latest.TaskID, replayed: true}, nil
		}
	}
	if err == nil { // another call may have started the session on another computer
		err = call.Session.Settings().CheckSubAgent()
	}
	if err == nil {
		err = session.SeedAgent(call.Session, call.Agent)
	}
	if err != nil {
		return startedTask{}, err
	}
	return t.startOnce(ctx, call, wanted, query)
}

func (t *Tools) replay(call *tool.Call, wanted taskRequest, earlier *store.Earlier) (startedTask, error) {
	if err := call.UseEarlier(t.Sessions, earlier); err != nil {
		return startedTask{}, err
	}
	runID := earlier.Receipt.Steps[0].ActionID
	t.Audit.Record(call.Owner, "action.replayed", earlier.SessionID, fmt.Sprintf("%q %s %s", wanted.actionID, Tool.Name, runID))
	return startedTask{runID: runID, taskID: wanted.actionID, replayed: true, receipt: &earlier.Receipt}, nil
}

// startOnce returns once the task has started. Its attempt goes on until the task ends, and only then has its receipt.
func (t *Tools) startOnce(ctx context.Context, call *tool.Call, wanted taskRequest, query store.Query) (startedTask, error) {
	s := call.Session
	servers, notice := chooseServers(s.Settings(), wanted.servers)
	task := taskFor(s, call.Agent, wanted)
	started := make(chan error, 2)
	prepare := func() (once.Attempt, error) {
		command, err := s.BeginCommand()
		if err != nil {
			return once.Attempt{}, err
		}
		task.Generation = command.Generation
		lost := fault.New(fault.DesktopLost, "the daemon ended before it could store how the task went")
		return once.Attempt{
			SessionID: s.ID,
			Outline:   []action.Step{{Op: action.Op(Tool.Name)}},
			Unknown:   receiptOf(Reply{RunID: task.RunID, Status: wire.SubAgentUnknown, Error: lost}),
			Release:   command.Release,
			Run: func() once.Outcome {
				defer lendServers(s, &task, servers)()
				if err := start(call, command, task); err != nil {
					started <- err
					return once.Outcome{Receipt: action.Receipt{Status: action.Refused}}
				}
				t.rememberServers(s, task.RunID, servers)
				t.Audit.Record(call.Owner, "sub_agent.started", s.ID, fmt.Sprintf("%s %s, MCP servers %v", task.RunID, task.CLI, servers))
				started <- nil
				return t.follow(call, task)
			},
		}, nil
	}
	finished := make(chan struct{})
	go func() {
		defer close(finished)
		earlier, err := t.Once.Do(ctx, once.Request{Query: query}, prepare)
		if earlier != nil { // another tool's, since this chat's calls of ours take turns
			err = store.NameTaken()
		}
		started <- err
	}()
	if err := <-started; err != nil {
		<-finished // the name is free again
		return startedTask{}, err
	}
	return startedTask{runID: task.RunID, taskID: task.TaskID, notice: notice}, nil
}

// start fails only if nothing was started. After a lost link, the worker tells those who wait whether it was.
func start(call *tool.Call, command *session.Command, task wire.SubAgentTask) error {
	if err := call.CheckInterrupt(); err != nil { // asked last, since storing the receipt takes a while
		return err
	}
	_, refused := command.Run(startTimeout, func(ctx context.Context) error {
		_, err := wire.StartSubAgent.Call(ctx, command.Pipe, task)
		return err
	})
	return refused
}

// follow waits for the task's end, and stops it if the caller's token loses its rights.
func (t *Tools) follow(call *tool.Call, task wire.SubAgentTask) once.Outcome {
	s := call.Session
	allowed, stopWatching := t.Tokens.Watch(context.Background(), call.Caller, config.ScopeWorkspace)
	defer stopWatching()
	t.Tokens.WatchComputer(allowed, s.Settings().Name)

	query := wire.SubAgentQuery{RunID: task.RunID, TaskID: task.TaskID, Wait: longestAsk}
	var run wire.SubAgentRun
	var err error
	for goesOn := true; goesOn; {
		if run, err = ask(allowed, s, wire.AwaitSubAgent, query, longestAsk); allowed.Err() != nil {
			run, err = kill(s, task.RunID, task.TaskID, stoppedBy(context.Cause(allowed)))
			break
		}
		goesOn = run.Status == wire.SubAgentRunning || isUnanswered(err) && s.Context().Err() == nil
	}
	reply := replyOf(s, task.RunID, run, err)
	detail := fmt.Sprintf("%s %s, %d tool calls", task.RunID, reply.Status, reply.ToolCalls)
	if reply.Error != nil {
		detail += fmt.Sprintf(", %.40s", reply.Error.Code)
	}
	return once.Outcome{Receipt: receiptOf(reply), Entry: store.Entry{Actor: call.Owner, Event: "sub_agent.ended", Detail: detail}}
}

// receiptOf holds no task or output. Its one step has the run's ID.
func receiptOf(reply Reply) action.Receipt {
	status := action.Executed
	switch reply.Status {
	case wire.SubAgentUnknown:
		status = action.Unknown
	case wire.SubAgentFailed, wire.SubAgentStopped:
		status = action.Interrupted
	}
	step := action.StepResult{Op: action.Op(Tool.Name), ActionID: reply.RunID, Status: status}
	return action.Receipt{Status: status, Input: action.NotDispatched, Steps: []action.StepResult{step}, Error: reply.Error}
}

func replyOfReceipt(receipt action.Receipt) Reply {
	statuses := map[action.Status]wire.SubAgentStatus{action.Executed: wire.SubAgentCompleted, action.Interrupted: wire.SubAgentStopped}
	reply := Reply{
		RunID:  receipt.Steps[0].ActionID,
		Status: cmp.Or(statuses[receipt.Status], wire.SubAgentUnknown),
		Output: tool.OutputNotKept,
		Error:  receipt.Error,
	}
	if receipt.Error != nil && receipt.Error.Code == fault.SubAgentFailed {
		reply.Status = wire.SubAgentFailed
	}
	return reply
}
