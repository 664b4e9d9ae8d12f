// Package daemontest runs a real daemon, with its real store and providers, on
// fake workers. It serves the quick tests of the daemon's own rules; what
// reaches an application is judged by the suites under test/.
package daemontest

import (
	"context"
	"encoding/json"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"testing"

	"odin-computerd/internal/access"
	"odin-computerd/internal/action"
	"odin-computerd/internal/config"
	"odin-computerd/internal/daemon"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/internal/operator"
	"odin-computerd/internal/provider"
	"odin-computerd/internal/provider/attached"
	"odin-computerd/internal/provider/sandbox"
	"odin-computerd/internal/provider/sandbox/volume"
	"odin-computerd/internal/session"
	"odin-computerd/internal/store"
	"odin-computerd/internal/tool"
	"odin-computerd/internal/tool/computer"
	"odin-computerd/internal/tool/workspace"
	"odin-computerd/internal/wire"
	"odin-computerd/internal/wire/wiretest"
)

// The daemon's address, and its operator's token.
const (
	BaseURL = "http://localhost"
	Token   = "test-0123456789abcdef0123456789abcdef"
)

// Keys are a section of the configuration, or a tool's arguments.
type Keys = map[string]any

// Attached are the computer keys of a person's X11 desktop that needs no consent.
var Attached = Keys{"environment": "existing_session", "display": ":77", "consent": "preapproved"}

// With returns the keys with more.
func With(keys, more Keys) Keys {
	all := maps.Clone(keys)
	maps.Copy(all, more)
	return all
}

// Rig is a daemon, and a caller with every right in the chat "a".
type Rig struct {
	*daemon.Daemon
	Workers  *Workers
	Caller   access.Caller
	StoreDir string
	// TrialFinds is the result of each trial of a draft, and NoProvider the error of each attempt to make a provider.
	TrialFinds []config.Problem
	NoProvider error

	t          testing.TB
	configPath string
	sections   map[string]Keys
}

// A stream's timer outlives its pipe. That of a test on the real clock could fire in a later test's bubble, which is fatal.
func init() { wire.StreamCloseTimeout = 0 }

// Start returns an enabled daemon, which ends with the test. The keys add to its configuration, and may be nil.
// Among the computer's, "computers" stands for that section.
func Start(t testing.TB, web, computer Keys) *Rig {
	t.Helper()
	dir := t.TempDir()
	r := &Rig{
		Workers:    new(Workers),
		Caller:     access.Caller{Owner: config.OperatorName, Scopes: config.OperatorScopes, Chat: "a"},
		StoreDir:   filepath.Join(dir, "store"),
		t:          t,
		configPath: filepath.Join(dir, "computer.yaml"),
	}
	r.sections = map[string]Keys{
		"web":      With(Keys{"api_token": Token}, web),
		"computer": With(Keys{"enabled": true, "storage_dir": r.StoreDir, "evidence_ttl": "0"}, computer),
	}
	r.sections["computers"] = Keys{}
	named, _ := r.sections["computer"]["computers"].(Keys)
	delete(r.sections["computer"], "computers")
	r.Edit("computers", named)
	r.Boot()
	t.Cleanup(func() {
		if r.Daemon != nil { // a failed restart leaves none
			r.Close()
		}
	})
	return r
}

// InBubble runs a test on a fake clock. Its workspace is persistent, since the
// watch on a disposable one blocks in the kernel, which would stop that clock.
func InBubble(t *testing.T, computer Keys, test func(*testing.T, *Rig)) {
	t.Helper()
	wiretest.Bubble(t, func(t *testing.T) { test(t, Start(t, nil, With(Keys{"workspace": "persistent"}, computer))) })
}

// Edit changes keys in the configuration file, as an editor would.
func (r *Rig) Edit(section string, keys Keys) {
	r.t.Helper()
	maps.Copy(r.sections[section], keys)
	data, err := json.MarshalIndent(r.sections, "", "  ")
	Must(r.t, err)
	Must(r.t, os.WriteFile(r.configPath+".new", data, 0o600))
	Must(r.t, os.Rename(r.configPath+".new", r.configPath))
}

// Boot starts a daemon on the file as it is now. The last one must have been closed, or have crashed.
func (r *Rig) Boot() {
	r.t.Helper()
	live, err := config.OpenLive(r.configPath)
	Must(r.t, err)
	r.Daemon, err = daemon.New(daemon.Options{Config: live, Version: "test", BaseURL: BaseURL, NewProvider: r.newProvider, Trial: r.try})
	Must(r.t, err)
}

func (r *Rig) try(context.Context, config.Config, config.Config, config.Config) []config.Problem {
	return r.TrialFinds
}

// newProvider makes local ones, whatever provider the computer names.
func (r *Rig) newProvider(computer config.Computer, volumes *volume.Manager) (provider.Provider, error) {
	if r.NoProvider != nil {
		return nil, r.NoProvider
	}
	if computer.Environment == config.Isolated {
		return sandbox.New(computer, r.Workers, r.Workers, volumes), nil
	}
	return attached.New(computer, func(string) launcher.Launcher { return r.Workers }), nil
}

// Restart shuts the daemon down, and starts another.
func (r *Rig) Restart() {
	r.t.Helper()
	Must(r.t, r.Close())
	r.Boot()
}

// Crash takes the store away first, so that nothing of the dying daemon reaches it. It then starts another.
func (r *Rig) Crash() {
	r.t.Helper()
	Must(r.t, r.Operator.Store.Close())
	for _, w := range r.Workers.All() {
		w.Kill()
	}
	_ = r.Close() // the store is closed already
	r.Boot()
}

// As returns the same daemon with another caller.
func (r *Rig) As(change func(*access.Caller)) *Rig {
	other := *r
	change(&other.Caller)
	return &other
}

// InChat returns the same daemon with a caller in another chat.
func (r *Rig) InChat(chat string) *Rig {
	return r.As(func(caller *access.Caller) { caller.Chat = chat })
}

// Call makes a tool call as a door would.
func Call[Request, Reply any](ctx context.Context, r *Rig, definition *tool.Definition[Request, Reply], arguments Keys) Reply {
	data, _ := json.Marshal(arguments) // plain data
	return r.Tools.Call(ctx, definition, r.Caller, data).Reply.(Reply)
}

// Session calls computer_session. More may be nil.
func (r *Rig) Session(operation string, more Keys) computer.SessionReply {
	return Call(context.Background(), r, computer.SessionTool, With(Keys{"operation": operation}, more))
}

// StartSession returns the first observation of an active session.
func (r *Rig) StartSession() *action.Observation {
	r.t.Helper()
	reply := r.Session("start", nil)
	if reply.Observation == nil {
		r.t.Fatalf("no session: %+v", reply.Error)
	}
	return reply.Observation
}

// Observe calls computer_observe.
func (r *Rig) Observe() computer.ObserveReply {
	return Call(context.Background(), r, computer.ObserveTool, Keys{})
}

// Type calls computer_act with one step. More may be nil.
func (r *Rig) Type(seen *action.Observation, text string, more Keys) computer.ActReply {
	arguments := Keys{"observation_id": seen.ObservationID, "steps": []Keys{{"op": "type", "text": text}}}
	return Call(context.Background(), r, computer.ActTool, With(arguments, more))
}

// Bash calls bash_tool. More may be nil.
func (r *Rig) Bash(command string, more Keys) workspace.Reply {
	return Call(context.Background(), r, workspace.BashTool, With(Keys{"command": command}, more))
}

// View returns a session as the operator's status lists it.
func (r *Rig) View(id string) session.View {
	r.t.Helper()
	status, err := r.Operator.Status(r.Caller, struct{}{})
	Must(r.t, err)
	for _, view := range status.Sessions {
		if view.SessionID == id {
			return view
		}
	}
	r.t.Fatalf("the status lacks %s", id)
	return session.View{}
}

// Worker returns the one that is running.
func (r *Rig) Worker() *Worker {
	r.t.Helper()
	running := r.Workers.Running()
	Equal(r.t, "running workers", len(running), 1)
	return running[0]
}

// Events returns the details of the audit trail's entries of one kind, once its chain is verified.
func (r *Rig) Events(event string) (details []string) {
	r.t.Helper()
	Must(r.t, store.ReadAudit(r.StoreDir, func(entry store.Entry) {
		if entry.Event == event {
			details = append(details, entry.Detail)
		}
	}))
	return details
}

// Named is an operator's request about the session.
func Named(id string) operator.SessionRequest { return operator.SessionRequest{SessionID: id} }

// Background makes a call on a goroutine of its own.
func Background[T any](call func() T) <-chan T {
	result := make(chan T, 1)
	go func() { result <- call() }()
	return result
}

// Code is empty for no error.
func Code(err error) fault.Code {
	if failure := fault.From(err); failure != nil {
		return failure.Code
	}
	return ""
}

// CodeOf is Code for a call that also returns a value.
func CodeOf[T any](_ T, err error) fault.Code { return Code(err) }

// Must fails the test on an error.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Equal fails the test unless got is deeply equal to want.
func Equal[T any](t testing.TB, what string, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Fatalf("%s:\n got %+v\nwant %+v", what, got, want)
	}
}
