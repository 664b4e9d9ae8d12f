package proc

import (
	"runtime/debug"
	"sync"
	"time"
)

const (
	// garbagePercent costs little time, since a heap of pictures has few pointers to follow.
	garbagePercent = 25
	// burstPercent is for work that makes many small objects, where each collection has many stacks to scan.
	burstPercent = 150
	// idleDelay is longer than the gaps within a burst of calls.
	idleDelay = time.Second
)

// KeepHeapSmall is for a process that there is one of for every desktop, and for a daemon that holds many pictures.
func KeepHeapSmall() { debug.SetGCPercent(garbagePercent) }

var idleTimer = sync.OnceValue(func() *time.Timer { return time.AfterFunc(idleDelay, debug.FreeOSMemory) })

var bursts struct {
	sync.Mutex
	running      int
	usualPercent int
}

// AllowGarbage collects less often, until done has been called.
func AllowGarbage() (done func()) {
	bursts.Lock()
	defer bursts.Unlock()
	if bursts.running++; bursts.running == 1 {
		bursts.usualPercent = debug.SetGCPercent(burstPercent)
	}
	return func() {
		bursts.Lock()
		defer bursts.Unlock()
		if bursts.running--; bursts.running == 0 {
			debug.SetGCPercent(bursts.usualPercent)
		}
	}
}

// ShrinkAtRest returns our garbage to the system once it has not been called
// for a while. By itself, the runtime would keep it for minutes.
func ShrinkAtRest() { idleTimer().Reset(idleDelay) }
