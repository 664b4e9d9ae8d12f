package atspi

import (
	"cmp"
	"context"
	"sync"

	"odin-computerd/internal/proc"

	"github.com/godbus/dbus/v5"
)

const (
	maxVisits = 6000
	maxDepth  = 100
	// maxReaders keeps the pipeline full, yet leaves little for an application
	// to answer once the time is up.
	maxReaders = 24
)

// walk is one pass over a window's showing nodes. Siblings are read concurrently.
type walk struct {
	*view
	readers chan struct{}
	// readChild replaces readWidget, if it is set.
	readChild func(ctx context.Context, parent *widget, path dbus.ObjectPath) (*widget, error)

	mu      sync.Mutex
	seen    map[dbus.ObjectPath]bool
	problem error // the first cause of a gap
}

// branch is a widget with its showing children, in order.
type branch struct {
	*widget
	children []*branch
}

func (v *view) newWalk() *walk {
	return &walk{view: v, readers: make(chan struct{}, maxReaders), seen: map[dbus.ObjectPath]bool{}}
}

// walkTree returns the showing widgets in tree order, and why any are missing.
func (v *view) walkTree(ctx context.Context) ([]*widget, error) {
	defer proc.AllowGarbage()()
	k := v.newWalk()
	tops := append([]*widget{v.top}, v.popups...)
	for _, top := range tops {
		k.markSeen(top.path)
	}
	var widgets []*widget
	for _, b := range k.descendAll(ctx, tops, 0) {
		widgets = b.flatten(widgets)
	}
	return widgets, k.problem
}

func (b *branch) flatten(widgets []*widget) []*widget {
	widgets = append(widgets, b.widget)
	for _, child := range b.children {
		widgets = child.flatten(widgets)
	}
	return widgets
}

func (k *walk) descendAll(ctx context.Context, widgets []*widget, depth int) []*branch {
	branches := make([]*branch, len(widgets))
	var group sync.WaitGroup
	for i, w := range widgets {
		branches[i] = &branch{widget: w}
		switch {
		case !k.shouldDescend(w):
		case depth >= maxDepth:
			k.recordProblem(errTooLarge)
		default:
			group.Go(func() { branches[i].children = k.descendAll(ctx, k.children(ctx, w), depth+1) })
		}
	}
	group.Wait()
	return branches
}

func (k *walk) shouldDescend(w *widget) bool {
	if w.childCount <= 0 || w.isPassword() {
		return false
	}
	return w.extents.Empty() || w.role.opens() || w.onWebPage() || w.popover || !k.visible(w).Empty()
}

// readAll reads the parent's children that find names. The result has
// nil for each that is hidden, gone or met before.
func (k *walk) readAll(ctx context.Context, parent *widget, count int, find func(i int) (reference, error)) []*widget {
	widgets := make([]*widget, count)
	var group sync.WaitGroup
	for i := range count {
		if ctx.Err() != nil {
			k.recordProblem(errNoAnswer)
			break
		}
		k.readers <- struct{}{}
		group.Go(func() {
			defer func() { <-k.readers }()
			child, err := find(i)
			if err != nil || child.null() {
				k.recordProblem(ignoreRefusal(err))
				return
			}
			widgets[i] = k.read(ctx, parent, child)
		})
	}
	group.Wait()
	return widgets
}

func (k *walk) read(ctx context.Context, parent *widget, child reference) *widget {
	if child.Owner != k.name {
		k.recordProblem(errForeign)
		return nil
	}
	if !k.markSeen(child.Path) {
		return nil
	}
	var w *widget
	var err error
	if k.readChild != nil {
		w, err = k.readChild(ctx, parent, child.Path)
	} else {
		w, err = k.readWidget(ctx, child.Path)
	}
	if w != nil {
		w.native, err = k.isNative(ctx, w, parent)
	}
	if w == nil || err != nil {
		k.recordProblem(err)
		return nil
	}
	k.attach(w, parent)
	return w
}

// markSeen admits each node once, which ends cycles.
func (k *walk) markSeen(path dbus.ObjectPath) bool {
	k.mu.Lock()
	defer k.mu.Unlock()
	if k.seen[path] {
		return false
	}
	if len(k.seen) >= maxVisits {
		k.problem = cmp.Or(k.problem, error(errTooLarge))
		return false
	}
	k.seen[path] = true
	return true
}

func (k *walk) recordProblem(problem error) {
	k.mu.Lock()
	defer k.mu.Unlock()
	k.problem = cmp.Or(k.problem, problem)
}

// fork returns a walk that shares this one's readers, but has met no node yet.
func (k *walk) fork() *walk {
	return &walk{view: k.view, readers: k.readers, seen: map[dbus.ObjectPath]bool{}}
}
