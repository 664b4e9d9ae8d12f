package tool

import (
	"cmp"
	"context"

	"odin-computerd/internal/access"
	"odin-computerd/internal/audit"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/session"
	"odin-computerd/internal/spelling"
	"odin-computerd/internal/timeline"
)

// Registry admits each caller, decodes the arguments, runs the tool and audits
// a refusal. Once its tools are registered it is safe for concurrent use.
type Registry struct {
	gate     *access.Gate
	tokens   *access.Tokens
	sessions *session.Registry
	audit    *audit.Trail
	timeline *timeline.Recorder

	listed   []Tool
	byJSON   map[Tool]func(context.Context, access.Caller, []byte) Result
	handlers map[Tool]any // each is the Handler of its Definition
}

// NewRegistry returns one without tools.
func NewRegistry(
	gate *access.Gate, tokens *access.Tokens, sessions *session.Registry, trail *audit.Trail, recorder *timeline.Recorder,
) *Registry {
	return &Registry{
		gate:     gate,
		tokens:   tokens,
		sessions: sessions,
		audit:    trail,
		timeline: recorder,
		byJSON:   map[Tool]func(context.Context, access.Caller, []byte) Result{},
		handlers: map[Tool]any{},
	}
}

// Register adds a tool that MCP and HTTP list.
func Register[Request, Reply any](r *Registry, d *Definition[Request, Reply], handle Handler[Request, Reply]) {
	RegisterUnlisted(r, d, handle)
	r.listed = append(r.listed, d)
	r.byJSON[d] = func(ctx context.Context, caller access.Caller, arguments []byte) Result {
		return d.Finish(run(ctx, r, d, caller, func() (Request, error) { return d.parse(arguments) }))
	}
}

// RegisterUnlisted adds a tool that only Invoke reaches. It needs no Finish.
func RegisterUnlisted[Request, Reply any](r *Registry, d *Definition[Request, Reply], handle Handler[Request, Reply]) {
	r.handlers[d] = handle
	r.timeline.Declare(d.Name)
}

// Listed returns the tools in the order of their registration.
func (r *Registry) Listed() []Tool { return r.listed }

// Offers reports whether the tool is shown to the caller. One that is not can still be called, and says why it refuses.
func (r *Registry) Offers(caller access.Caller, t Tool) bool {
	info := t.Describe()
	if info.NeedsSubAgent && !r.sessions.Catalogue.OffersSubAgent(caller) {
		return false
	}
	return !info.NeedsShell || r.sessions.Catalogue.OffersShell(caller) && caller.Has(info.Scope)
}

// Named finds a tool among some.
func Named(tools []Tool, name string) (Tool, error) {
	var names []string
	for _, t := range tools {
		if t.Describe().Name == name {
			return t, nil
		}
		names = append(names, t.Describe().Name)
	}
	return nil, fault.New(fault.NotFound, "there is no tool %.64q", name).WithRemedy("The nearest is %s.", spelling.Nearest(name, names))
}

// Call runs a listed tool with arguments in JSON.
func (r *Registry) Call(ctx context.Context, t Tool, caller access.Caller, arguments []byte) Result {
	return r.byJSON[t](ctx, caller, arguments)
}

// Invoke runs a registered tool with a request that is valid already.
func Invoke[Request, Reply any](
	ctx context.Context, r *Registry, d *Definition[Request, Reply], caller access.Caller, request Request,
) (Reply, error) {
	_, reply, status := run(ctx, r, d, caller, func() (Request, error) { return request, nil })
	if status.Refusal != nil {
		return reply, status.Refusal
	}
	return reply, nil
}

// run is the way of every call. A caller without the right learns that, and not what else is wrong.
func run[Request, Reply any](
	ctx context.Context, r *Registry, d *Definition[Request, Reply], caller access.Caller, decode func() (Request, error),
) (request Request, reply Reply, status Status) {
	caller, err := r.admit(caller, d.Info)
	interrupt, stopWatching := r.tokens.Watch(cancellationOf(ctx), caller, d.Scope)
	defer stopWatching()
	ctx, stopWaiting := context.WithCancel(ctx)
	defer stopWaiting()
	defer context.AfterFunc(interrupt, stopWaiting)()

	call := &Call{Caller: caller, Interrupt: interrupt, tokens: r.tokens, registry: r, inParts: d.InParts}
	call.Entry = r.timeline.Begin(caller.Owner, d.Name)
	defer call.Entry.Abandon()
	if err == nil {
		err = call.CheckInterrupt()
	}
	if err == nil {
		request, err = decode()
	}
	if err == nil {
		call.Entry.SetRequest(request)
		reply, err = r.handlers[d].(Handler[Request, Reply])(ctx, call, request)
	}
	if err != nil || !d.InParts {
		r.endEntry(call, call.Entry, reply, err)
	}
	return request, reply, Status{
		SessionID:  call.SessionID(),
		ExpiresInS: r.timeLeft(call),
		Refusal:    r.audit.Refused(caller.Owner, d.Name, call.SessionID(), err),
	}
}

// endEntry gives a call that failed before it named a session to the one that it concerns: the chat's live one, or the one that is held.
func (r *Registry) endEntry(call *Call, entry *timeline.Call, reply any, err error) {
	s := call.Session
	if s == nil {
		caller := call.Caller
		caller.Chat = cmp.Or(caller.Chat, access.DefaultChat)
		s = r.sessions.LiveOf(caller)
		if s == nil && (fault.Is(err, fault.OperatorStopped) || fault.Is(err, fault.OperatorPaused)) {
			s, _ = r.sessions.Own(caller, "") // the refusal matters more
		}
	}
	if s != nil {
		entry.SetSession(s.ID, s.Settings().RecordText)
	}
	entry.End(reply, fault.From(err))
}

func (r *Registry) admit(caller access.Caller, info Info) (access.Caller, error) {
	caller, err := r.gate.Admit(caller, info.Scope)
	if err == nil && info.NeedsShell {
		err = r.sessions.Catalogue.CheckShell(caller, info.Name)
	}
	if err == nil && info.NeedsSubAgent {
		err = r.sessions.Catalogue.CheckSubAgent(caller)
	}
	return caller, err
}

// timeLeft takes a call that failed before it named a session to be about the caller's live one.
func (r *Registry) timeLeft(call *Call) *int {
	s := call.Session
	if s == nil {
		s = r.sessions.LiveOf(call.Caller)
	}
	if s == nil || !call.MayUse(s.Settings().Name) {
		return nil
	}
	return s.ExpiresIn()
}
