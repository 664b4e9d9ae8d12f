package browser

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
)

// This file finds which of a browser's pages a window shows. The protocol knows nothing of the window system's IDs.

// visibilityTimeout is for a page to say whether it is shown. One that is silent for longer is judged by its title.
const visibilityTimeout = 150 * time.Millisecond

// candidate is a page that the window may be showing.
type candidate struct {
	listedPage
	windowID int
	bounds   geom.Rect // its window's, in the browser's own units
}

func (c *Client) shownPage(ctx context.Context, browser *instance, window desktop.Window) *page {
	candidates := browser.candidates(ctx)
	windowID := c.windowIDOf(browser, candidates, window)
	inWindow := slices.DeleteFunc(candidates, func(other candidate) bool { return other.windowID != windowID })
	if len(inWindow) == 1 {
		return inWindow[0].page
	}
	return activePage(ctx, inWindow, window)
}

func (i *instance) candidates(ctx context.Context) (all []candidate) {
	listed, _ := i.list(ctx) // a browser that hangs has none
	asked := make([]pending, len(listed))
	for at, p := range listed {
		asked[at] = i.conn.send("", "Browser.getWindowForTarget", object{"targetId": p.id})
	}
	for at, p := range listed {
		var reply struct {
			WindowID int
			Bounds   struct{ Left, Top, Width, Height int }
		}
		if asked[at].wait(ctx, &reply) == nil {
			bounds := geom.Rect{X: reply.Bounds.Left, Y: reply.Bounds.Top, Width: reply.Bounds.Width, Height: reply.Bounds.Height}
			all = append(all, candidate{p, reply.WindowID, bounds})
		}
	}
	return all
}

// hasTitle allows for the browser's name after a page's title.
func hasTitle(window desktop.Window, p listedPage) bool {
	return window.Title == p.info.Title || strings.HasPrefix(window.Title, p.info.Title+" - ")
}

// windowIDOf returns the browser's ID of the window, or 0. Both kinds of ID rise with each new window.
func (c *Client) windowIDOf(browser *instance, candidates []candidate, window desktop.Window) int {
	browser.mu.Lock()
	known := browser.windowIDs[window.ID]
	browser.mu.Unlock()
	if ids := windowIDs(candidates, func(other candidate) bool { return other.windowID == known }); len(ids) > 0 {
		return known
	}
	scene, err := c.scene()
	if err != nil {
		return 0
	}
	siblings := slices.DeleteFunc(scene.Windows(), func(other desktop.Window) bool {
		return other.PID != window.PID || other.Kind != desktop.Normal
	})
	slices.SortFunc(siblings, func(a, b desktop.Window) int { return cmp.Compare(a.ID, b.ID) })
	rank := slices.IndexFunc(siblings, func(other desktop.Window) bool { return other.ID == window.ID })
	all := windowIDs(candidates, func(candidate) bool { return true })
	if rank >= 0 && len(all) == len(siblings) {
		browser.mu.Lock()
		defer browser.mu.Unlock()
		browser.windowIDs[window.ID] = all[rank]
		return all[rank]
	}
	// One of the windows has no page, as the task manager has not, or is still opening.
	alike := windowIDs(candidates, func(other candidate) bool {
		return other.bounds == window.Bounds && hasTitle(window, other.listedPage)
	})
	if len(alike) != 1 {
		return 0
	}
	return alike[0]
}

func windowIDs(candidates []candidate, keep func(candidate) bool) (ids []int) {
	for _, other := range candidates {
		if keep(other) {
			ids = append(ids, other.windowID)
		}
	}
	slices.Sort(ids)
	return slices.Compact(ids)
}

// activePage asks the pages of one window. It is nil if it cannot be told which one is shown.
func activePage(ctx context.Context, candidates []candidate, window desktop.Window) *page {
	titled := slices.DeleteFunc(slices.Clone(candidates), func(other candidate) bool { return !hasTitle(window, other.listedPage) })
	// Most often the title has told already, and the other pages need not be woken.
	shown, silent := askVisibility(ctx, titled)
	if shown == nil {
		others := slices.DeleteFunc(candidates, func(other candidate) bool { return hasTitle(window, other.listedPage) })
		var silentOthers []*page
		if shown, silentOthers = askVisibility(ctx, others); len(silent) == 0 {
			silent = silentOthers
		}
	}
	// A dialog stops every page of its process.
	asking := slices.DeleteFunc(slices.Clone(silent), func(p *page) bool { return p.Dialog() == nil })
	switch {
	case shown != nil:
		return shown
	case len(silent) == 1:
		return silent[0]
	case len(asking) == 1:
		return asking[0]
	}
	return nil
}

// askVisibility returns as soon as a page says that it is shown, and else with those that have said nothing.
func askVisibility(ctx context.Context, candidates []candidate) (shown *page, silent []*page) {
	ctx, cancel := context.WithTimeout(ctx, visibilityTimeout)
	defer cancel()
	type answer struct {
		page *page
		view view
		err  error
	}
	answers := make(chan answer, len(candidates))
	for _, other := range candidates {
		go func() {
			ctx, cancel := other.bounded(ctx)
			defer cancel()
			a := answer{page: other.page}
			a.err = other.ask(ctx, other.id, func(w *world) error { return w.call(ctx, "view", &a.view) })
			answers <- a
		}()
	}
	for range candidates {
		switch a := <-answers; {
		case a.err != nil:
			silent = append(silent, a.page)
		case a.view.Visible:
			return a.page, nil
		}
	}
	return nil, silent
}
