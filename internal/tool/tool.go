// Package tool is the one registry of tools, which every door uses. A tool is a
// Definition, which needs no daemon, and a handler that Register binds to it.
// A door with JSON arguments uses Registry.Call, and one with typed ones Invoke.
//
// The tools themselves are in the folders below this one.
package tool

import (
	"context"
	"reflect"
	"time"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/argument"
	"odin-computerd/internal/config"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/session"
	"odin-computerd/internal/timeline"
)

// LongestWait keeps a call within what MCP clients allow.
const LongestWait = 50 * time.Second

// Info is what a door shows of a tool, and what a caller needs for it.
type Info struct {
	Name, Title, Description string
	ReadOnly                 bool
	Scope                    config.Scope
	// NeedsShell hides the tool from callers who cannot use it, and refuses it on a desktop that has no shell.
	NeedsShell bool
	// NeedsSubAgent likewise hides and refuses it where none is configured, and for a call from a sandbox.
	NeedsSubAgent bool
	// InParts says that the handler tells the timeline of each part of its work, with Call.BeginPart, and not of the whole.
	InParts bool
}

// Definition is a tool with its types, whose struct tags give its schemas.
type Definition[Request, Reply any] struct {
	Info
	// Parse, if set, takes the place of argument.Decode.
	Parse func(arguments []byte) (Request, error)
	// Finish completes a reply. The request and the reply may be empty, if the call failed early.
	Finish func(Request, Reply, Status) Result
}

// Tool is a Definition of any types.
type Tool interface {
	Describe() Info
	Types() (request, reply reflect.Type)
	// Refuse is the answer to a call that is known never to have reached the tool.
	Refuse(err error) Result
}

// Describe implements Tool.
func (d *Definition[Request, Reply]) Describe() Info { return d.Info }

// Types implements Tool.
func (d *Definition[Request, Reply]) Types() (request, reply reflect.Type) {
	return reflect.TypeFor[Request](), reflect.TypeFor[Reply]()
}

// Refuse implements Tool.
func (d *Definition[Request, Reply]) Refuse(err error) Result {
	var request Request
	var reply Reply
	return d.Finish(request, reply, Status{Refusal: fault.From(err)})
}

func (d *Definition[Request, Reply]) parse(arguments []byte) (request Request, err error) {
	if d.Parse != nil {
		return d.Parse(arguments)
	}
	err = argument.Decode(arguments, &request)
	return request, err
}

// Handler does a tool's work. An error means that nothing was done; the reply may still say more.
type Handler[Request, Reply any] func(context.Context, *Call, Request) (Reply, error)

// Call is one call of a tool, by a caller that was admitted.
type Call struct {
	access.Caller
	// Session is set by the handler with Use, once it knows which one the call is about.
	Session *session.Session
	// Interrupt ends, with a *fault.Error as its cause, when the call is cancelled or its token is revoked.
	// Work under way then stops. The handler's own context also ends when the caller merely leaves, which stops only waits.
	Interrupt context.Context

	// Entry is the call's entry in its session's timeline. A request or reply adds to it by being a timeline.Annotator.
	Entry *timeline.Call

	tokens   *access.Tokens
	registry *Registry
	inParts  bool
}

// Use takes the result of looking for a session, or of starting one, and makes the call one about that
// session. It fails if the caller may not use its computer, and interrupts the call if the token loses that.
func (c *Call) Use(s *session.Session, err error) error {
	if s == nil {
		return err
	}
	if err := s.Admit(c.Caller); err != nil {
		return err
	}
	c.Session = s
	c.Entry.SetSession(s.ID, s.Settings().RecordText)
	if !c.inParts {
		c.Entry.MarkRunning()
	}
	c.WatchComputer(s.Settings().Name)
	if err == nil && fault.Is(c.CheckInterrupt(), fault.Forbidden) {
		return c.CheckInterrupt()
	}
	return err
}

// WatchComputer interrupts the call if its token loses that computer.
func (c *Call) WatchComputer(name string) { c.tokens.WatchComputer(c.Interrupt, name) }

// Needing returns the call for a part of its work that needs a further scope, and ends if the token loses that.
func (c *Call) Needing(scope config.Scope) (part *Call, done func()) {
	part = new(*c)
	part.Interrupt, done = c.tokens.Watch(c.Interrupt, c.Caller, scope)
	return part, done
}

// BeginPart gives a part of the work an entry of its own, as if it were a call of that tool. The caller ends it.
func (c *Call) BeginPart(tool string, request any) *timeline.Call {
	part := c.registry.timeline.Begin(c.Owner, tool)
	part.SetRequest(request)
	if c.Session != nil {
		part.SetSession(c.Session.ID, c.Session.Settings().RecordText)
		part.MarkRunning()
	}
	return part
}

// RefusePart tells the timeline of a part that was refused before it began.
func (c *Call) RefusePart(tool string, err error) {
	c.registry.endEntry(c, c.registry.timeline.Begin(c.Owner, tool), nil, err)
}

// CheckInterrupt fails once nothing more may be done for the call.
func (c *Call) CheckInterrupt() error { return context.Cause(c.Interrupt) }

// SessionID is empty until the session is known.
func (c *Call) SessionID() string {
	if c.Session == nil {
		return ""
	}
	return c.Session.ID
}

// Status is what every tool's reply says.
type Status struct {
	SessionID  string
	ExpiresInS *int
	Refusal    *fault.Error
}

// Result is a reply, with the parts that a door treats specially.
type Result struct {
	Reply any
	// Failure is set only if nothing was done.
	Failure *fault.Error
	// Image is the one inside Reply, of the screen or of a file, or nil.
	Image *action.Image
}
