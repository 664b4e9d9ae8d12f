package session

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"odin-computerd/internal/action"
	"odin-computerd/internal/argument"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/store"
	"odin-computerd/internal/wire"
)

const (
	maxChores = 16
	// keptReplies serve a retry whose first reply was lost. They are only ever in memory.
	keptReplies = 8
)

// chore is one call of a workspace tool. Unlike a flight it leaves the desktop
// free, and its ID holds for the whole chat: a retry after a restart would
// otherwise start a new session, and run again in that.
type chore struct {
	tool, actionID string
	essence        []any         // what makes two calls the same
	patience       time.Duration // not counting pauses
	// do fails with wire.ErrBroken, or else only if nothing was done.
	do func(ctx context.Context, s *session, generation int) (WorkspaceReply, error)
}

func (c chore) fingerprint() []byte { return fmt.Appendf(nil, "%s %#v", c.tool, c.essence) }

type choreName struct{ owner, chat, actionID string }

type keptReply struct {
	actionID string
	reply    WorkspaceReply
}

// OffersWorkspace reports whether the workspace tools are listed to the caller.
func (m *Manager) OffersWorkspace(caller Caller) bool {
	return m.isolated() && caller.Require(config.ScopeWorkspace) == nil
}

// serveChore is what the workspace tools share. A caller that leaves interrupts nothing.
func serveChore[Request any](ctx context.Context, m *Manager, caller Caller, tool string, arguments []byte, plan func(Request) (chore, error)) (reply WorkspaceReply) {
	var request Request
	var c chore
	var s *session
	err := m.admit(&caller, config.ScopeWorkspace)
	if err == nil && !m.isolated() {
		err = fault.New(fault.Unsupported, "%s works only on an isolated desktop, and this is a person's own", tool)
	}
	if err == nil {
		err = argument.Decode(arguments, &request)
	}
	if err == nil {
		c, err = plan(request)
	}
	if err == nil {
		c.tool = tool
		reply, s, err = m.choreOnce(ctx, caller, c)
	}
	if err != nil {
		reply = WorkspaceReply{Status: action.Refused, Error: m.refusal(caller.Owner, tool, s, err)}
	}
	if s != nil {
		reply.SessionID = s.ID
	}
	reply.ExpiresInS = m.timeLeft(caller, s)
	return reply
}

func (m *Manager) choreOnce(ctx context.Context, caller Caller, c chore) (reply WorkspaceReply, s *session, err error) {
	if opened := m.openedStore(); opened == nil {
		return reply, nil, disabled()
	} else if c.actionID != "" {
		release, err := m.holdName(ctx, choreName{caller.Owner, caller.Chat, c.actionID})
		if err != nil {
			return reply, nil, err
		}
		defer release()
		earlier, err := opened.FindInChat(caller.Owner, caller.Chat, c.actionID, c.fingerprint())
		if err != nil {
			return reply, nil, err
		} else if earlier != nil {
			return m.replayChore(caller, c, earlier)
		}
	}
	if s, err = m.sessionForChore(ctx, caller); err != nil {
		return reply, s, err
	}
	generation, err := m.enlist(s)
	if err != nil {
		return reply, s, err
	}
	defer m.discharge(s)
	if err := m.beginChore(s, c); err != nil {
		return reply, s, err
	}
	reply, err = m.runChore(s, c, generation)
	m.finishChore(caller, s, c, reply)
	return reply, s, err
}

// holdName makes a duplicate wait for the call that is under way.
func (m *Manager) holdName(ctx context.Context, name choreName) (release func(), err error) {
	for mine := make(chan struct{}); ; {
		twin, taken := m.choreNames.LoadOrStore(name, mine)
		if !taken {
			return func() {
				m.choreNames.Delete(name)
				close(mine)
			}, nil
		}
		select {
		case <-twin.(chan struct{}):
		case <-ctx.Done():
			return nil, fault.New(fault.SessionBusy, "the same action is still under way")
		}
	}
}

func (m *Manager) replayChore(caller Caller, c chore, earlier *store.EarlierInChat) (reply WorkspaceReply, s *session, err error) {
	if !earlier.SameSteps || len(earlier.Receipt.Steps) != 1 {
		return reply, nil, fault.From(conflict()).WithRemedy("Use an action_id that this chat has not used, or none.")
	}
	if s, err = m.byID(earlier.SessionID); err != nil {
		return reply, nil, err
	}
	reply = WorkspaceReply{
		Output: "[not done again: this action_id was used before, and its output was not kept]",
		Status: earlier.Receipt.Status, ExitCode: earlier.Receipt.Steps[0].ExitCode, Error: earlier.Receipt.Error,
	}
	m.mu.Lock()
	if i := slices.IndexFunc(s.replies, func(kept keptReply) bool { return kept.actionID == c.actionID }); i >= 0 && !s.ending() {
		reply = s.replies[i].reply
	}
	m.mu.Unlock()
	reply.Replayed = true
	m.Audit(caller.Owner, "action.replayed", s.ID, c.describe(reply))
	return reply, s, nil
}

// beginChore stores that the outcome is unknown, before anything is done.
func (m *Manager) beginChore(s *session, c chore) error {
	if c.actionID == "" {
		return nil
	}
	record := store.Action{
		SessionID: s.ID, Names: []string{c.actionID}, Fingerprint: c.fingerprint(), Outline: []action.Step{{Op: action.Op(c.tool)}},
		Receipt: c.receipt(uncertain(fault.New(fault.DesktopLost, "the daemon ended before it could store how the call went"))),
	}
	s.admitting.Lock()
	defer s.admitting.Unlock()
	if act, err := m.store.FindAction(record); err != nil {
		return err
	} else if act != nil {
		return conflict()
	}
	return m.store.BeginAction(record)
}

// runChore has no heartbeat: it holds no input, and a busy command may starve the worker for a while.
func (m *Manager) runChore(s *session, c chore, generation int) (WorkspaceReply, error) {
	ctx, cancel := m.withActiveTime(s, c.patience)
	defer cancel()
	reply, err := c.do(ctx, s, generation)
	switch {
	case errors.Is(err, wire.ErrBroken) || len(reply.Output) > maxOutputBytes:
		return uncertain(m.checkWorker(s, wire.ErrBroken)), nil
	case err != nil:
		return WorkspaceReply{Status: action.Refused}, err
	case reply.Error != nil:
		reply.Status = action.Interrupted
	default:
		reply.Status = action.Executed
	}
	return reply, nil
}

func uncertain(cause error) WorkspaceReply {
	return WorkspaceReply{Status: action.Unknown, Error: fault.From(cause)}
}

// finishChore frees the ID of a refusal. If it fails, the receipt goes on saying unknown.
func (m *Manager) finishChore(caller Caller, s *session, c chore, reply WorkspaceReply) {
	if c.actionID != "" {
		if err := m.store.FinishAction(s.ID, c.receipt(reply), ""); err != nil {
			slog.Error("a receipt was not stored", "session", s.ID, "error", err)
		}
	}
	if reply.Status == action.Refused {
		return
	}
	m.Audit(caller.Owner, "workspace", s.ID, c.describe(reply))
	if c.actionID != "" && reply.Image == nil {
		m.mu.Lock()
		defer m.mu.Unlock()
		s.replies = append(slices.Delete(s.replies, 0, max(0, len(s.replies)+1-keptReplies)), keptReply{c.actionID, reply})
	}
}

// receipt and describe hold no command, path or output.
func (c chore) receipt(reply WorkspaceReply) action.Receipt {
	return action.Receipt{
		ActionID: c.actionID, Status: reply.Status, Input: action.NotDispatched, Error: reply.Error,
		Steps: []action.StepResult{{Op: action.Op(c.tool), Status: reply.Status, ExitCode: reply.ExitCode}},
	}
}

func (c chore) describe(reply WorkspaceReply) string {
	detail := c.tool + " " + string(reply.Status)
	if c.actionID != "" {
		detail = fmt.Sprintf("%q %s", c.actionID, detail)
	}
	if reply.ExitCode != nil {
		detail += fmt.Sprint(", exit code ", *reply.ExitCode)
	}
	if reply.Error != nil {
		detail += ", " + string(reply.Error.Code)
	}
	return detail
}
