package atspi

import (
	"fmt"
	"os"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/godbus/dbus/v5"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
)

// fakeApp is an application inside the test, for trees and faults that no real
// toolkit gives on demand.
type fakeApp struct {
	conn   *dbus.Conn
	window desktop.Window

	mu      sync.Mutex
	toolkit string
	nodes   map[dbus.ObjectPath]*fakeNode
	asked   map[string]int // by the node's name and the method
	onEdit  func(node *fakeNode, method, text string) *dbus.Error
}

type fakeNode struct {
	path, parent dbus.ObjectPath
	role         role
	name, text   string
	children     []reference
	nonvisual    bool
	stalls       <-chan struct{} // until then, a question for its children gets no answer
}

func startFakeApp(t *testing.T, address string) (*fakeApp, *fakeNode) {
	t.Helper()
	area := geom.Rect{Width: 100, Height: 100}
	root := &fakeNode{path: rootPath, parent: nullPath, role: "application"}
	a := &fakeApp{
		window: desktop.Window{PID: os.Getpid(), Bounds: area, Outer: area},
		nodes:  map[dbus.ObjectPath]*fakeNode{rootPath: root}, asked: map[string]int{},
	}
	var err error
	// godbus reads its exports without a lock, so each message passes through ours.
	a.conn, err = dbus.Connect(address, dbus.WithIncomingInterceptor(func(*dbus.Message) { a.change(func() {}) }))
	check(t, err)
	t.Cleanup(func() { a.conn.Close() })
	a.change(func() {
		for iface, methods := range a.methods() {
			check(t, a.conn.ExportSubtreeMethodTable(methods, "/org/a11y/atspi/accessible", iface))
		}
	})
	return a, a.add(root, &fakeNode{role: "frame"})
}

func (a *fakeApp) add(parent, node *fakeNode) *fakeNode {
	a.change(func() {
		node.path, node.parent = dbus.ObjectPath(fmt.Sprint("/org/a11y/atspi/accessible/", len(a.nodes))), parent.path
		a.nodes[node.path] = node
		parent.children = append(parent.children, a.reference(node.path))
	})
	return node
}

func (a *fakeApp) change(do func()) {
	a.mu.Lock()
	defer a.mu.Unlock()
	do()
}

func (a *fakeApp) reference(path dbus.ObjectPath) reference {
	return reference{a.conn.Names()[0], path}
}

func (a *fakeApp) count(name, method string) (n int) {
	a.change(func() { n = a.asked[name+" "+method] })
	return n
}

// visit counts a call, and returns a copy of the node that it is for.
func (a *fakeApp) visit(m dbus.Message, method string) (node fakeNode) {
	a.change(func() {
		node = *a.nodes[m.Headers[dbus.FieldPath].Value().(dbus.ObjectPath)]
		a.asked[node.name+" "+method]++
	})
	if node.stalls != nil && strings.HasPrefix(method, "GetChild") {
		<-node.stalls
	}
	return node
}

func (a *fakeApp) edit(m dbus.Message, method, text string) (bool, *dbus.Error) {
	path := a.visit(m, method).path
	var node *fakeNode
	var onEdit func(*fakeNode, string, string) *dbus.Error
	a.change(func() { node, onEdit = a.nodes[path], a.onEdit })
	return true, onEdit(node, method, text)
}

func (a *fakeApp) methods() map[string]map[string]any {
	type m = dbus.Message
	type e = *dbus.Error
	type box struct{ X, Y, Width, Height int32 }
	return map[string]map[string]any{
		accessibleInterface: {
			"GetState":    func() ([]uint32, e) { return []uint32{uint32(showing | enabled | editable), 0}, nil },
			"GetRole":     func(c m) (uint32, e) { return uint32(slices.Index(roleNames[:], a.visit(c, "GetRole").role)), nil },
			"GetChildren": func(c m) ([]reference, e) { return a.visit(c, "GetChildren").children, nil },
			"GetChildAtIndex": func(c m, i int32) (reference, e) {
				return a.visit(c, "GetChildAtIndex").children[i], nil
			},
			"GetInterfaces": func(c m) ([]string, e) {
				switch node := a.visit(c, "GetInterfaces"); {
				case node.nonvisual:
					return nil, nil
				case node.text == "":
					return []string{componentInterface}, nil
				}
				return []string{componentInterface, textInterface, editableInterface}, nil
			},
		},
		componentInterface: {"GetExtents": func(uint32) (box, e) { return box{0, 0, 100, 100}, nil }},
		textInterface: {
			"GetText":        func(c m, _, _ int32) (string, e) { return a.visit(c, "GetText").text, nil },
			"GetNSelections": func() (int32, e) { return 1, nil },
			"GetSelection":   func(int32) (int32, int32, e) { return 0, 1, nil },
		},
		editableInterface: {
			"SetTextContents": func(c m, text string) (bool, e) { return a.edit(c, "SetTextContents", text) },
			"InsertText":      func(c m, _ int32, text string, _ int32) (bool, e) { return a.edit(c, "InsertText", text) },
			"DeleteText":      func(c m, _, _ int32) (bool, e) { return a.edit(c, "DeleteText", "") },
		},
		"org.freedesktop.DBus.Properties": {"Get": func(c m, _, name string) (value dbus.Variant, _ e) {
			node := a.visit(c, name)
			a.change(func() {
				value = dbus.MakeVariant(map[string]any{
					"Version": "1", "ToolkitName": a.toolkit, "Name": node.name, "Description": "", "Parent": a.reference(node.parent),
					"ChildCount": int32(len(node.children)), "CharacterCount": int32(len(node.text)), "CaretOffset": int32(0),
				}[name])
			})
			return value, nil
		}},
	}
}

// startFake gives a bus with one fake application, its window's node and a client.
func startFake(t *testing.T) (*fakeApp, *fakeNode, *Client) {
	t.Helper()
	_, address := newRig(t).startBus("bus")
	app, frame := startFakeApp(t, address)
	return app, frame, newClient(t, func() string { return address })
}
