package browser

import (
	"cmp"
	"context"
	"net/http"
	"regexp"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

// navigation is what the events have told of one Navigate. The browser's lock guards it.
type navigation struct {
	answered  bool
	netError  string
	download  bool
	stayed    bool // the leave-page question was dismissed
	asking    bool
	heldUp    bool // a dialog has opened before its end
	committed bool
	loading   bool
	parsedAt  time.Time
	abandon   context.CancelFunc
}

func (n *navigation) handle(mainFrame, method string, e event) {
	if n.hasEnded() && method == "Page.javascriptDialogOpening" { // that dialog is not this navigation's
		n.heldUp = false
		return
	}
	inMain := cmp.Or(e.Frame.ID, e.FrameID) == mainFrame
	switch {
	case method == "Page.javascriptDialogOpening":
		n.asking, n.heldUp = e.Type == "beforeunload", true
	case method == "Page.javascriptDialogClosed" && n.asking:
		n.asking, n.stayed = false, !e.Accepted
	case method == "Page.domContentEventFired" && n.committed:
		n.parsedAt = time.Now()
	case !inMain:
	case method == "Page.frameStartedLoading":
		n.loading = true
	case method == "Page.frameStoppedLoading":
		n.loading = false
	case method == "Page.frameNavigated" && e.Type != "BackForwardCacheRestore":
		n.committed, n.loading, n.parsedAt = true, true, time.Time{}
	case method == "Page.frameNavigated", method == "Page.navigatedWithinDocument":
		n.committed = true
	case method == "Browser.downloadWillBegin" && !n.committed:
		n.download = true
	}
}

func (n *navigation) hasEnded() bool {
	switch {
	case n.stayed || n.download:
		return true
	case !n.answered || n.asking:
		return false
	case n.committed:
		return !n.loading || !n.parsedAt.IsZero() && time.Since(n.parsedAt) > desktop.LoadGrace
	}
	return n.netError != "" && !n.loading
}

// Navigate implements desktop.Tab.
func (p *page) Navigate(ctx context.Context, url, to string) error {
	method, params := "Page.navigate", object{"url": url, "transitionType": "typed"}
	if to != "" {
		entry, err := p.historyEntry(ctx, to)
		method, params = "Page.navigateToHistoryEntry", object{"entryId": entry.ID}
		switch {
		case err != nil:
			return err
		case to == "reload" && entry.TransitionType == "form_submit":
			return desktop.ErrMayResend
		case to == "reload":
			method, params = "Page.reload", nil
		}
	}
	if p.browser.conn.isClosed() {
		return pageHasGone()
	}
	// The reply waits for the server, and for the answer to any leave-page question.
	waiting, abandon := context.WithCancel(context.WithoutCancel(ctx))
	begun := &navigation{abandon: abandon}
	p.browser.mu.Lock()
	if p.navigation != nil {
		p.navigation.abandon()
	}
	p.navigation = begun
	p.browser.mu.Unlock()
	p.browser.conn.post(p.session, "Page.bringToFront", nil) // it takes the keyboard from the address bar
	sent := p.browser.conn.send(p.session, method, params)
	go func() {
		defer abandon()
		var reply struct {
			ErrorText  string
			IsDownload bool
		}
		err := sent.wait(waiting, &reply)
		p.browser.mu.Lock()
		defer p.browser.mu.Unlock()
		begun.answered, begun.netError = true, strings.TrimPrefix(reply.ErrorText, "net::")
		begun.download = begun.download || reply.IsDownload
		if err != nil {
			begun.netError = err.Error()
		}
	}()
	return nil
}

type historyEntry struct {
	ID             int
	TransitionType string
}

func (p *page) historyEntry(ctx context.Context, to string) (entry historyEntry, err error) {
	ctx, cancel := context.WithTimeoutCause(ctx, callTimeout, fault.New(fault.AppUnresponsive, "the browser does not answer"))
	defer cancel()
	var history struct {
		CurrentIndex int
		Entries      []historyEntry
	}
	if err := p.browser.conn.call(ctx, p.session, "Page.getNavigationHistory", nil, &history); err != nil {
		return entry, worldError(err)
	}
	wanted := history.CurrentIndex + map[string]int{"back": -1, "forward": 1}[to]
	if wanted < 0 || wanted >= len(history.Entries) {
		return entry, desktop.NoHistory(to)
	}
	return history.Entries[wanted], nil
}

// Navigating implements desktop.Tab.
func (p *page) Navigating() bool {
	p.browser.mu.Lock()
	defer p.browser.mu.Unlock()
	return p.navigation != nil && p.navigation.heldUp
}

// Arrival implements desktop.Tab.
func (p *page) Arrival(ctx context.Context) (bool, error) {
	p.browser.mu.Lock()
	last := p.navigation
	gone := !slices.Contains(p.browser.pages, p) || p.browser.conn.isClosed()
	ended := last == nil || gone || last.hasEnded()
	var n navigation
	if ended && last != nil {
		n, p.navigation = *last, nil
	}
	p.browser.mu.Unlock()
	switch {
	case !ended || last == nil || n.stayed || n.download:
		return ended, nil
	case gone:
		return true, fault.New(fault.TargetChanged, "the tab has closed")
	case !n.committed:
		return true, desktop.LoadFailure(n.netError)
	}
	return true, p.judge(ctx, n.netError)
}

var proxyDenial = regexp.MustCompile(`^Denied \((\w+)\)\. `)

// judge asks the page that has come how it was answered. One that cannot say has still come.
func (p *page) judge(ctx context.Context, netError string) error {
	ctx, cancel := p.bounded(ctx)
	defer cancel()
	var outcome struct {
		Status           int
		Error, PlainText string
	}
	_ = p.ask(ctx, p.id, func(w *world) error { return w.call(ctx, "outcome", &outcome) })
	switch denial := proxyDenial.FindStringSubmatch(outcome.PlainText); {
	case outcome.Status == http.StatusForbidden && denial != nil:
		return desktop.ProxyDenial(denial[1])
	case outcome.Status >= http.StatusBadRequest:
		return fault.New(fault.NavigationFailed, "the answer was HTTP %d %s", outcome.Status, http.StatusText(outcome.Status))
	case netError != "" || outcome.Error != "":
		return desktop.LoadFailure(cmp.Or(netError, outcome.Error))
	}
	return nil
}
