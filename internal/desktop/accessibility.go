package desktop

import (
	"context"
	"errors"

	"odin-computerd/internal/geom"
)

// ErrEditUncertain is wrapped by the error of an edit that was asked for and not
// answered. Any other error of an edit means that nothing was changed.
var ErrEditUncertain = errors.New("the application did not answer the edit")

// Accessibility reads and edits the widgets of applications. Every call ends in
// a bounded time, however hung or huge the application. It is safe for concurrent use.
type Accessibility interface {
	// Elements lists the window's visible nodes, and those of its open menus.
	// The reason is set when the list is empty or incomplete.
	Elements(ctx context.Context, window Window) (elements []Element, reason string)
	// FocusedField returns the editable text that has the keyboard in that window.
	FocusedField(ctx context.Context, window Window) (Node, error)
}

// Element is a node as it was listed. A password's Text is always empty.
type Element struct {
	Role     string
	Name     string
	Text     string
	Editable bool
	Password bool
	States   []string  // such as focused, checked, selected, expanded, disabled
	Bounds   geom.Rect // the visible part, in the desktop's pixels
	Node     Node
}

// Node is a handle bound to one widget, its ancestry and its window. Once any
// of them is another, each method fails with fault.TargetChanged. A password is
// never read, and so never edited either: that is fault.Unsupported.
type Node interface {
	// Locate returns where the widget's visible part is now, given its window as that is now.
	Locate(ctx context.Context, window Window) (geom.Rect, error)
	// Holds reports whether the widget's whole text is exactly that.
	Holds(ctx context.Context, text string) (bool, error)
	// Replace sets the whole text, and reports whether it reads back exactly.
	Replace(ctx context.Context, text string) (exact bool, err error)
	// Insert puts text at the caret, in place of any selection, and leaves the
	// caret after it. It reports whether the whole reads back as it should.
	Insert(ctx context.Context, text string) (exact bool, err error)
}
