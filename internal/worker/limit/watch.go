// Package limit keeps a sandbox within its limits on memory and tasks, with or without a cgroup.
// A Watch adds up what the processes hold, and kills the command or application that is to blame.
package limit

import (
	"context"
	"os"
	"sync"
	"time"

	"odin-computerd/internal/wire"
)

const (
	// fastestGrowth is the bytes a second that the rest between two looks allows for.
	fastestGrowth = 2 << 30

	shortestRest = 20 * time.Millisecond
	longestRest  = time.Second
	// commandRest is the longest rest while a command's caller waits, since tasks come faster than memory.
	commandRest = 50 * time.Millisecond
	// idleRest is the shortest rest once nothing runs.
	idleRest = 250 * time.Millisecond
	// restPerLook keeps costly looks from taking more than a fifth of a core.
	restPerLook = 4
)

// Watch is safe for concurrent use. One that has no limits does nothing.
type Watch struct {
	memoryLimit int64 // as configured
	memoryCap   int64 // where it kills
	taskLimit   taskLimit
	timer       *time.Timer // nil if it does nothing
	tags        *tags

	mu       sync.Mutex
	table    *processTable
	meter    *meter
	bytes    trend
	tasks    trend
	nextLook time.Time
	activity int64 // of the last look
	room     int64 // the bytes that were left then
	// accepted is the least that the processes have held since the sandbox was last within its limit.
	accepted int64
	// awaited has the families whose caller waits, each with its overrun once there is one.
	awaited    map[family]*wire.Overrun
	unreported *wire.Overrun // the last that no caller waited for
}

// Start watches until ctx ends.
func Start(ctx context.Context, setup wire.Setup) *Watch {
	if setup.MemoryBytes == 0 || setup.Tasks == 0 || !inSandbox() {
		return &Watch{}
	}
	w := &Watch{
		memoryLimit: setup.MemoryBytes,
		memoryCap:   setup.MemoryBytes - setup.MemoryMargin,
		taskLimit:   taskLimit(setup.Tasks),
		timer:       time.NewTimer(idleRest),
		nextLook:    time.Now().Add(idleRest),
		tags:        newTags(),
		meter:       newMeter(),
		awaited:     map[family]*wire.Overrun{},
	}
	w.table = &processTable{tags: w.tags, onNew: w.taskLimit.impose}
	go func() {
		for {
			select {
			case <-ctx.Done():
				return
			case <-w.timer.C:
				w.mu.Lock()
				w.look()
				w.mu.Unlock()
			}
		}
	}()
	return w
}

// inSandbox keeps a worker that runs anywhere else from judging the host's processes.
func inSandbox() bool {
	name, _ := os.Hostname()
	return name == wire.InsideName && os.Getppid() == 1
}

// EndWait ends the wait for a command or an application. It returns why that was killed, or nil.
type EndWait func() *wire.Overrun

func noOverrun() *wire.Overrun { return nil }

// Command puts a marked process that has not yet forked under the limits.
func (w *Watch) Command(pid int) EndWait {
	if w.timer == nil {
		return noOverrun
	}
	w.taskLimit.impose(pid)
	return w.await(w.tags.familyOf(pid), commandRest)
}

// Application puts the process that start makes under the limits.
func (w *Watch) Application(start func()) EndWait {
	if w.timer == nil {
		start()
		return noOverrun
	}
	return w.await(w.tags.lend(start), 0)
}

func (w *Watch) await(f family, firstLook time.Duration) EndWait {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.awaited[f] = nil
	if firstLook < time.Until(w.nextLook) { // or a row of quick commands would put it off for good
		w.lookIn(firstLook)
	}
	return func() *wire.Overrun {
		w.mu.Lock()
		defer w.mu.Unlock()
		defer delete(w.awaited, f)
		if f.kind == command && w.tags.inUse(f) {
			w.look() // what it has left running may be greedy
		}
		return w.awaited[f]
	}
}

// Unreported returns, once, the last overrun that no EndWait has told of.
func (w *Watch) Unreported() *wire.Overrun {
	w.mu.Lock()
	defer w.mu.Unlock()
	unreported := w.unreported
	w.unreported = nil
	return unreported
}

// look kills what it must, and sets the time of the next look.
func (w *Watch) look() {
	began := time.Now()
	before := w.activity
	w.activity = activity()
	idle := w.activity == before
	if !idle && w.check() {
		w.lookIn(0) // another may have to go too
		return
	}
	rest := time.Duration(float64(w.room) / fastestGrowth * float64(time.Second))
	switch {
	case w.awaitsCommand():
		rest = min(rest, commandRest)
	case idle:
		rest = max(rest, idleRest)
	}
	w.lookIn(min(max(rest, shortestRest, restPerLook*time.Since(began)), longestRest))
}

func (w *Watch) lookIn(rest time.Duration) {
	w.nextLook = time.Now().Add(rest)
	w.timer.Reset(rest)
}

func (w *Watch) awaitsCommand() bool {
	for f := range w.awaited {
		if f.kind == command {
			return true
		}
	}
	return false
}

func (w *Watch) check() (killed bool) {
	processes := w.table.list()
	return w.checkTasks(processes) || w.checkMemory(processes)
}

func (w *Watch) checkTasks(processes []process) (killed bool) {
	held := holdings{}
	for _, p := range processes {
		held[p.family] += p.Threads
	}
	w.tasks.follow(held, time.Now())
	return w.taskLimit.reachedBy(held.total()) && w.killGreediest(held, &w.tasks, wire.Overrun{Tasks: true, Limit: int64(w.taskLimit)})
}

func (w *Watch) checkMemory(processes []process) (killed bool) {
	used := w.meter.estimate(processes)
	w.bytes.follow(used.held, time.Now())
	if used.total() > w.memoryCap {
		removeAbandonedSegments()
		used = w.meter.measure(processes)
	}
	if w.exceeds(used) {
		// Pages seem to count twice if a sharer ends in mid-measurement.
		used = w.meter.measure(w.table.list())
	}
	w.room = w.memoryCap - used.total()
	if w.exceeds(used) {
		return w.killGreediest(used.held, &w.bytes, wire.Overrun{Limit: w.memoryLimit})
	}
	if w.room >= 0 || used.held.total() < w.accepted {
		w.accepted = used.held.total()
	}
	return false
}

// tidyingBytes lets a command delete the files that fill the sandbox.
const tidyingBytes = 32 << 20

// exceeds blames no process for files that were left behind, since killing it would not free them.
func (w *Watch) exceeds(used usage) bool {
	return used.total() > w.memoryCap && used.held.total() > w.accepted+min(used.leftBehind, tidyingBytes)
}

func (w *Watch) killGreediest(held holdings, recent *trend, overrun wire.Overrun) (killed bool) {
	chosen, found := greediest(held, recent)
	if !found {
		return false
	}
	overrun.Held = held[chosen]
	overrun.Application = chosen.kind != command
	if _, waits := w.awaited[chosen]; waits {
		w.awaited[chosen] = &overrun
	} else {
		w.unreported = &overrun
	}
	w.table.kill(chosen)
	return true
}
