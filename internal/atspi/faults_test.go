package atspi

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/godbus/dbus/v5"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

func TestPasswordIsNeverAskedFor(t *testing.T) {
	app, frame, client := startFake(t)
	app.add(frame, &fakeNode{role: "text", name: "plain", text: "open"})
	app.add(app.add(frame, &fakeNode{role: passwordRole, name: "password", text: "hunter2"}),
		&fakeNode{role: "static", name: "inner", text: "hunter2"})
	l := list(t, client, app.window)
	password := l.get("password").Node
	same(t, "Holds", outcome(password.Holds(t.Context(), "hunter2")), "unsupported")
	app.change(func() { app.onEdit = func(*fakeNode, string, string) *dbus.Error { return nil } })
	check(t, password.Set(t.Context(), "x"))
	same(t, "Insert", outcome(password.Insert(t.Context(), "x")), "unsupported")
	same(t, "reads of the plain field", app.count("plain", "GetText"), 1)
	for _, method := range []string{"GetText", "CharacterCount", "GetChildren"} {
		same(t, method+" of the password", app.count("password", method), 0)
	}
	same(t, "reads of its child", app.count("inner", "GetText")+app.count("inner", "Name"), 0)
}

func TestCyclesAndNonvisualNodesAreNoError(t *testing.T) {
	app, frame, client := startFake(t)
	ghost := app.add(frame, &fakeNode{role: "panel", name: "ghost", nonvisual: true})
	button := app.add(ghost, &fakeNode{role: "push button", name: "inside"})
	app.change(func() {
		button.children = []reference{app.reference(ghost.path), app.reference(frame.path), app.reference(nullPath)}
	})
	l := list(t, client, app.window)
	same(t, "reason", l.reason, "")
	same(t, "elements", len(l.elements), 1)
	same(t, "Locate", located(l.get("inside").Node.Locate(t.Context(), app.window, uncovered)), "true")
}

func TestGapsHaveReasons(t *testing.T) {
	for name, c := range map[string]struct {
		build  func(*fakeApp, *fakeNode)
		reason string
	}{
		"empty": {func(*fakeApp, *fakeNode) {}, "no accessible widget"},
		"deep": {func(a *fakeApp, node *fakeNode) {
			for range maxDepth + 5 {
				node = a.add(node, &fakeNode{role: "panel"})
			}
		}, "too large"},
		"wide": {func(a *fakeApp, frame *fakeNode) {
			for range maxChildren + 50 {
				a.add(frame, &fakeNode{role: "filler"})
			}
		}, "too large"},
		"a huge reply": {func(a *fakeApp, frame *fakeNode) {
			a.add(frame, &fakeNode{role: "label", name: strings.Repeat("x", maxMessageBytes)})
		}, "reply was too large"},
		"another process's node": {func(a *fakeApp, frame *fakeNode) {
			a.change(func() { frame.children = []reference{{":1.999", rootPath}} })
		}, "another process"},
		"another window": {
			func(a *fakeApp, _ *fakeNode) { a.window.Bounds.Width, a.window.Outer.Width = 700, 700 },
			"no accessible window",
		},
		"not on the bus": {func(a *fakeApp, _ *fakeNode) { a.window.PID = 1 }, "QT_LINUX_ACCESSIBILITY_ALWAYS_ON"},
		"no process":     {func(a *fakeApp, _ *fakeNode) { a.window.PID = 0 }, "process is unknown"},
	} {
		t.Run(name, func(t *testing.T) {
			app, frame, client := startFake(t)
			c.build(app, frame)
			l := list(t, client, app.window)
			same(t, "elements", len(l.elements), 0)
			contains(t, l.reason, c.reason)
		})
	}
}

func TestEditIsSentOnceAndItsOutcomeIsTruthful(t *testing.T) {
	app, frame, client := startFake(t)
	app.add(frame, &fakeNode{role: "text", name: "field", text: "old"})
	field := list(t, client, app.window).get("field").Node
	onEdit := func(do func(*fakeNode, string, string) *dbus.Error) { app.change(func() { app.onEdit = do }) }

	ctx, giveUp := context.WithCancel(t.Context())
	defer giveUp()
	onEdit(func(*fakeNode, string, string) *dbus.Error {
		giveUp()
		<-t.Context().Done()
		return nil
	})
	err := field.Set(ctx, "new")
	same(t, "unanswered is uncertain", errors.Is(err, desktop.ErrEditUncertain) && fault.Is(err, fault.AppUnresponsive), true)
	err = field.Set(ctx, "new")
	same(t, "cancelled beforehand is certain", errors.Is(err, context.Canceled), true)
	same(t, "edits sent", app.count("field", "SetTextContents"), 1)

	onEdit(func(_ *fakeNode, method, text string) *dbus.Error {
		if method == "DeleteText" {
			return nil
		}
		return dbus.NewError(daemonName+".Error.UnknownMethod", []any{"cannot take " + text})
	})
	_, err = field.Insert(t.Context(), "secret")
	same(t, "half an edit is uncertain", errors.Is(err, desktop.ErrEditUncertain), true)
	same(t, "insertions sent", app.count("field", "InsertText"), 1)
	_, err = replace(t, field, "secret")
	same(t, "an edit that no method took", outcome(false, err), "unsupported")
	same(t, "the error quotes the text", strings.Contains(fmt.Sprintf("%+v", *fault.From(err)), "secret"), false)

	var reads int
	onEdit(func(node *fakeNode, _, text string) *dbus.Error {
		app.change(func() { node.role, node.text, reads = passwordRole, text, app.asked["field GetText"] })
		return nil
	})
	same(t, "a field that became a password", outcome(replace(t, field, "new")), "target_changed")
	same(t, "reads of it", app.count("field", "GetText"), reads)
}

func TestAFileDialogReadInPartIsNotTakenForOneThatOpens(t *testing.T) {
	app, frame, client := startFake(t)
	chooser := app.add(frame, &fakeNode{role: "file chooser"})
	header := app.add(chooser, &fakeNode{role: "panel"})
	app.add(header, &fakeNode{role: "label", name: "Name"})
	dialog, _ := client.FileDialog(t.Context(), app.window)
	same(t, "the purpose of one that has no field", dialog.Purpose, desktop.ToOpen)

	app.change(func() { header.stalls = t.Context().Done() })
	client.timeout = time.Second
	dialog, _ = client.FileDialog(t.Context(), app.window)
	same(t, "the purpose of one that may have a field", dialog.Purpose, desktop.UnknownPurpose)
}
