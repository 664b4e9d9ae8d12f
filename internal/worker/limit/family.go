package limit

import (
	"math"
	"slices"
	"sync"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/proc"
)

type kind int

const (
	// desktop is the worker, its guardian and its services, which are never killed.
	desktop kind = iota
	command
	application
	// stray is what a service has started, as D-Bus does on request.
	stray
)

// family is a process with all that it started.
type family struct {
	kind kind
	id   uint64
}

// tags tells families apart by their limit on file locks, which Linux does not enforce and children inherit.
// The shell lowers a command's hard limit. An application has only a lower soft one, so no pause suspends it.
type tags struct {
	own unix.Rlimit

	mu   sync.Mutex
	lent uint64
}

func newTags() *tags {
	t := &tags{}
	_ = unix.Getrlimit(unix.RLIMIT_LOCKS, &t.own) // fails only for a bad address
	return t
}

// familyOf gives an untagged process to the desktop.
func (t *tags) familyOf(pid int) family {
	its := t.own
	_ = unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &its) // fails only if it has ended
	switch {
	case its.Max != t.own.Max:
		return family{command, its.Max}
	case its.Cur != t.own.Cur:
		return family{application, its.Cur}
	}
	return family{}
}

// inUse reports whether any process has the family's tag. It reads no file of theirs, since every command waits for it.
func (t *tags) inUse(f family) bool {
	return slices.ContainsFunc(proc.All(), func(pid int) bool { return t.familyOf(pid) == f })
}

// lend has the worker wear a new tag while start runs, so that the child has it before it can fork.
func (t *tags) lend(start func()) family {
	t.mu.Lock()
	defer t.mu.Unlock()
	t.lent++
	tag := min(t.own.Max, math.MaxInt32) - t.lent
	// If this fails, the application passes for a service, and its children are strays.
	_ = unix.Setrlimit(unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: tag, Max: t.own.Max})
	defer func() { _ = unix.Setrlimit(unix.RLIMIT_LOCKS, &t.own) }()
	start()
	return family{application, tag}
}
