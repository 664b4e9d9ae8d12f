// Package launch starts applications on an isolated desktop. Prepare works out the command, and Launcher.Run
// runs it and returns when its window is ready.
package launch

import (
	"context"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
	"odin-computerd/internal/worker/limit"
	"odin-computerd/internal/worker/target"
)

const (
	windowTimeout = 30 * time.Second
	// handOverTimeout is for a first process that leaves the window to another.
	handOverTimeout = 5 * time.Second
	// reuseDelay is how long a running application gets to open a window, before one that it had is taken for its answer.
	reuseDelay     = time.Second
	windowInterval = 5 * time.Millisecond
)

// Launcher runs one launch at a time.
type Launcher struct {
	desktop desktop.Backend
	limits  *limit.Watch

	last       Plan
	lastWindow desktop.Window
}

// New returns the Launcher of a desktop that has a Host.
func New(backend desktop.Backend, limits *limit.Watch) *Launcher {
	return &Launcher{desktop: backend, limits: limits}
}

// IsOpen reports whether the last launch was the same, and its window is still shown.
func (l *Launcher) IsOpen(plan Plan) bool {
	now, err := l.desktop.Scene()
	same := slices.Equal(plan.App.Command, l.last.App.Command) && plan.App.Folder == l.last.App.Folder
	return err == nil && same && target.Contains(now.Stack, l.lastWindow)
}

// Run returns when the application's window is focused and ready.
func (l *Launcher) Run(ctx context.Context, plan Plan) (err error) {
	app := plan.App
	before, err := l.desktop.Scene()
	if err != nil {
		return err
	}
	var exited <-chan error
	var kill func()
	endWait := l.limits.Application(func() { exited, kill, err = l.desktop.Host.Run(app) })
	defer func() {
		if overrun := endWait(); overrun != nil {
			err = overrun.Fault(app.Name)
		}
	}()
	if err != nil {
		return fault.New(fault.AppUnavailable, "%s cannot be started: %v", app.Name, err)
	}
	window, err := l.awaitWindow(ctx, plan, before, exited)
	if fault.Is(err, fault.AppUnavailable) {
		kill()
	}
	if err != nil {
		return err
	}
	l.last, l.lastWindow = plan, window
	return l.present(ctx, plan, window)
}

func (l *Launcher) awaitWindow(ctx context.Context, plan Plan, before desktop.Scene, exited <-chan error) (desktop.Window, error) {
	name := plan.App.Name
	giveUp := time.After(windowTimeout)
	failure := fault.New(fault.AppUnavailable, "%s opened no window within %s", name, windowTimeout)
	var handedOver time.Time
	for {
		now, err := l.desktop.Scene()
		if err != nil {
			return desktop.Window{}, err
		}
		opened := target.Appeared(before, now)
		if i := slices.IndexFunc(opened, isFramed); i >= 0 {
			return opened[i], nil
		}
		if !handedOver.IsZero() && !l.desktop.Opening() {
			if window, found := reusedWindow(plan, before, now, time.Since(handedOver) > reuseDelay); found {
				return window, nil
			}
		}
		select {
		case <-ctx.Done():
			return desktop.Window{}, context.Cause(ctx)
		case <-giveUp:
			return desktop.Window{}, failure
		case err := <-exited:
			if err != nil {
				return desktop.Window{}, fault.New(fault.AppUnavailable, "%s ended before it opened a window: %v", name, err)
			}
			l.desktop.Settle(ctx)
			handedOver, giveUp = time.Now(), time.After(handOverTimeout)
			failure = fault.New(fault.AppUnavailable, "%s ended without opening a window", name)
		case <-time.After(windowInterval):
		}
	}
}

// isFramed tells an application's window from its frame, which the window manager shows before it lists what is inside.
func isFramed(window desktop.Window) bool {
	return window.Kind <= desktop.Dialog && window.ID != uint64(window.Surface)
}

// reusedWindow returns the window in which a running application has answered a launch. One that names the
// document counts once it has changed. When it is late, so does one of the application's that has not.
func reusedWindow(plan Plan, before, now desktop.Scene, late bool) (desktop.Window, bool) {
	wasFocused, _ := before.Focused()
	for _, window := range now.Windows() {
		unchanged := func(old desktop.Window) bool { return target.SameWindow(old, window) && old.Title == window.Title }
		raised := window.Surface == now.Focus && !target.SameWindow(window, wasFocused)
		changed := raised || !slices.ContainsFunc(before.Windows(), unchanged)
		owned, named := plan.owns(window), plan.isNamedBy(window)
		if isFramed(window) && (changed && named || late && (raised || owned && (changed || named || plan.document == nil))) {
			return window, true
		}
	}
	return desktop.Window{}, false
}

func (p Plan) owns(window desktop.Window) bool {
	class := strings.ToLower(window.Class)
	return p.App.Class != "" && strings.Contains(class, strings.ToLower(p.App.Class)) || class == strings.ToLower(p.App.Name)
}

// isNamedBy leaves out the extension, as some titles do.
func (p Plan) isNamedBy(window desktop.Window) bool {
	if p.document == nil || p.document.path == "" {
		return false
	}
	name := filepath.Base(p.document.path)
	if stem := strings.TrimSuffix(name, filepath.Ext(name)); stem != "" {
		name = stem
	}
	return strings.Contains(window.Title, name)
}
