package proc

import (
	"runtime/debug"
	"sync"
	"time"
)

const (
	// garbagePercent costs little time, since a heap of pictures has few pointers to follow.
	garbagePercent = 25
	// restDelay is longer than the gaps within a burst of calls.
	restDelay = time.Second
)

// KeepHeapSmall is for a process that there is one of for every desktop.
func KeepHeapSmall() { debug.SetGCPercent(garbagePercent) }

var rest = sync.OnceValue(func() *time.Timer { return time.AfterFunc(restDelay, debug.FreeOSMemory) })

// ShrinkAtRest returns our garbage to the system once it has not been called
// for a while. By itself, the runtime would keep it for minutes.
func ShrinkAtRest() { rest().Reset(restDelay) }
