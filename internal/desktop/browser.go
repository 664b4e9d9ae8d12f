package desktop

import (
	"context"
	"time"

	"odin-computerd/internal/action"
)

// Browser is the DevTools protocol of a desktop's own Chromium. It finds, reads and scrolls, and sends no click or key.
// Every call ends in a bounded time, however hung the page. It is safe for concurrent use.
type Browser interface {
	// Tab returns the page that the window shows, or nil if the window is none of that browser's.
	Tab(ctx context.Context, window Window) Tab
}

// Tab is one page of a Browser. The error of a change wraps ErrEditUncertain, or else nothing was changed.
type Tab interface {
	// Read returns the page, through its frames and shadow roots, as an Item with RolePage.
	// The reason is set when that is nil or incomplete, as it is behind one of the page's dialogs.
	Read(ctx context.Context, options ReadOptions) (page *Item, reason string)
	// Describe asks only the browser, and never the page. It leaves out the dialog.
	Describe(ctx context.Context) action.Page
	// Progress tells how far the present document has come, whoever began to load it.
	Progress(ctx context.Context) Progress
	// Dialog returns the question that the page is waiting on, or nil. It is the same pointer for as long as that is open.
	Dialog() *action.PageDialog
	// Silent reports whether the page has never answered. It may then have a dialog that only accessibility shows.
	Silent() bool
	// Answer closes that dialog. A prompt keeps its own text if none is given.
	Answer(ctx context.Context, dialog *action.PageDialog, accept bool, text *string) error
	// Navigate begins to load the URL, or else goes "back", "forward" or to a "reload".
	Navigate(ctx context.Context, url, to string) error
	// Navigating reports whether what Navigate began has been held up by a dialog, and Arrival has yet to tell its end.
	Navigating() bool
	// Arrival tells whether what Navigate began has ended, and how it has failed if so.
	Arrival(ctx context.Context) (ended bool, failure error)
}

// Progress is how far a document has come. A new tab has a blank one until the first of its page arrives.
type Progress struct{ Blank, Parsed, Loaded bool }

// PageNode is a Node whose answers come from its page itself, and so never lag behind a scroll or a change of focus.
// Its Locate also waits for it to come to rest.
type PageNode interface {
	Node
	// Hovered reports whether the page has seen the pointer arrive on the node. Only that shows
	// that none of the bubbles which the browser draws inside its window lies over it.
	Hovered(ctx context.Context) (bool, error)
}

// IsPageNode reports whether the node is a PageNode.
func IsPageNode(node Node) bool {
	_, is := node.(PageNode)
	return is
}

// Tab returns nil unless the desktop has a Browser, and the window is one of its own.
func (b Backend) Tab(ctx context.Context, window Window) Tab {
	if b.Browser == nil {
		return nil
	}
	return b.Browser.Tab(ctx, window)
}

// LoadGrace is how long a page whose text is there may go on loading pictures and the like before it counts as loaded.
const LoadGrace = 2 * time.Second
