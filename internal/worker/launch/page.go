package launch

import (
	"context"
	"slices"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/proc"
	"odin-computerd/internal/worker/target"
)

const (
	pageInterval = 20 * time.Millisecond
)

// awaitPage reports whether a browser's window has loaded its page, or asks something about it.
func (l *Launcher) awaitPage(ctx context.Context, plan Plan, window desktop.Window) bool {
	var parsedAt time.Time
	for ctx.Err() == nil {
		began := time.Now()
		now, err := l.desktop.Scene()
		i := slices.IndexFunc(now.Stack, func(shown desktop.Window) bool { return target.SameWindow(shown, window) })
		if focused, _ := now.Focused(); err != nil || i < 0 || focused.Kind == desktop.Dialog && focused.PID == window.PID {
			return false
		}
		switch progress := l.progressOf(ctx, now.Stack[i]); {
		case !progress.Parsed || progress.Blank && plan.document.url != "about:blank":
			parsedAt = time.Time{}
		case progress.Loaded || !parsedAt.IsZero() && time.Since(parsedAt) > desktop.LoadGrace:
			return true
		case parsedAt.IsZero():
			parsedAt = time.Now()
		}
		// A costly question leaves the browser time to get on.
		proc.Sleep(ctx, max(pageInterval, time.Since(began)))
	}
	return false
}

func (l *Launcher) progressOf(ctx context.Context, window desktop.Window) desktop.Progress {
	if tab := l.desktop.Tab(ctx, window); tab != nil {
		if tab.Dialog() != nil {
			return desktop.Progress{Parsed: true, Loaded: true}
		}
		progress := tab.Progress(ctx)
		// A page answers nothing behind a dialog, and DevTools does not tell of one that was open before we connected.
		if progress == (desktop.Progress{}) && l.desktop.Accessibility.InnerFocus(ctx, window).Dialog.ID != "" {
			return desktop.Progress{Parsed: true, Loaded: true}
		}
		if progress.Blank && len(tab.Describe(ctx).Downloads) > 0 { // the URL may have been one, and then no page comes
			return desktop.Progress{Parsed: true}
		}
		return progress
	}
	l.desktop.Settle(ctx) // to read its window costs a browser that is starting more than the start does
	content, _ := l.desktop.Accessibility.Read(ctx, window, desktop.ReadOptions{})
	for item := range content.All() {
		if item.Role == desktop.RolePage {
			busy := slices.Contains(item.States, "busy")
			return desktop.Progress{Blank: item.URL == "about:blank", Parsed: !busy || len(item.Children) > 0, Loaded: !busy}
		}
	}
	return desktop.Progress{}
}
