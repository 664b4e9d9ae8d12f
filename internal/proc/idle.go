package proc

import (
	"context"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

const idleInterval = time.Millisecond

// Nap is one sleep of a process's main thread. Two equal naps of one process
// mean that it did not run in between.
type Nap struct {
	Asleep bool
	Count  string
}

// NapOf returns the current nap, or an error if the process cannot be seen.
func NapOf(pid int) (Nap, error) {
	values, err := status(pid)
	return Nap{values["State"] == "S", values["voluntary_ctxt_switches"]}, err
}

// Idle reports whether a client slept right through two round trips of ours to its
// server. Then it has no event to read and no reply to wait for, however busy the machine.
func Idle(pid int, roundTrip func() error) bool {
	before, err := NapOf(pid)
	if err != nil {
		return true // nothing can be learnt by waiting
	}
	for range 2 {
		if !before.Asleep || roundTrip() != nil {
			return false
		}
	}
	after, _ := NapOf(pid)
	return after == before
}

// AwaitIdle reports whether the client came to be Idle in time.
func AwaitIdle(ctx context.Context, pid int, patience time.Duration, roundTrip func() error) bool {
	for deadline := time.Now().Add(patience); !Idle(pid, roundTrip); {
		if time.Now().After(deadline) || !Pause(ctx, idleInterval) {
			return false
		}
	}
	return true
}

// AwaitReading reports whether a client that cannot be asked has read its input. It
// has when it goes back to sleep, and one that never sleeps has had time to.
func AwaitReading(ctx context.Context, pid int, patience time.Duration, roundTrip func() error) bool {
	return AwaitIdle(ctx, pid, patience, roundTrip) || !Stopped(pid) && ctx.Err() == nil
}

// Pause sleeps between two looks at a process, and reports false if ctx ends first.
func Pause(ctx context.Context, duration time.Duration) bool {
	select {
	case <-ctx.Done():
		return false
	case <-time.After(duration):
		return true
	}
}

func threadsOf(pid int) []string {
	threads, _ := filepath.Glob(dirOf(pid) + "/task/*")
	return threads
}

func wantsCPU(thread string) bool {
	fields, err := stat(thread)
	return err == nil && (fields[0] == "R" || fields[0] == "D")
}

// Runs reports whether any thread of the process wants the CPU.
func Runs(pid int) bool { return slices.ContainsFunc(threadsOf(pid), wantsCPU) }

// FamilyRuns is Runs for the process and its descendants.
func FamilyRuns(pid int) bool {
	for _, thread := range threadsOf(pid) {
		if wantsCPU(thread) {
			return true
		}
		children, _ := os.ReadFile(thread + "/children")
		for child := range strings.FieldsSeq(string(children)) {
			if pid, err := strconv.Atoi(child); err == nil && FamilyRuns(pid) {
				return true
			}
		}
	}
	return false
}
