package limit

import (
	"cmp"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/proc"
)

const (
	killTimeout = 2 * time.Second
	// applicationOOMScore is below a command's and above the desktop's.
	applicationOOMScore = "500"
)

const initPID = 1

type process struct {
	proc.Snapshot
	family family
}

// processTable lists the sandbox's processes.
type processTable struct {
	tags  *tags
	onNew func(pid int) // for each process that is neither the desktop's nor a command's
	seen  map[proc.Identity]bool
}

// list returns parents before their children.
func (c *processTable) list() (processes []process) {
	worker := os.Getpid()
	seen := map[proc.Identity]bool{}
	for _, pid := range proc.All() {
		snapshot, err := proc.SnapshotOf(pid)
		if err != nil || pid == initPID {
			continue
		}
		p := process{Snapshot: snapshot}
		if pid != worker {
			p.family = c.tags.familyOf(pid)
		}
		if p.family.kind == desktop && pid != worker && p.Parent != worker {
			p.family = family{stray, uint64(p.Session)}
		}
		if p.family.kind == application || p.family.kind == stray {
			seen[p.Identity] = true
			if !c.seen[p.Identity] {
				c.onNew(pid)
				_ = os.WriteFile(p.Dir()+"/oom_score_adj", []byte(applicationOOMScore), 0) // it only guides the kernel's choice
			}
		}
		processes = append(processes, p)
	}
	c.seen = seen
	slices.SortFunc(processes, func(a, b process) int { return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.PID, b.PID)) })
	return processes
}

// kill returns when the family is gone. Parents go first, so that no script takes its next step.
func (c *processTable) kill(f family) {
	proc.Sweep(killTimeout, c.list, func(p process) bool {
		if p.family == f {
			_ = unix.Kill(int(p.PID), unix.SIGKILL) // fails only if it has ended
		}
		return p.family != f
	})
}

// activity changes when anything but the worker has run, started or ended. It is all that an idle desktop pays for.
func activity() (sum int64) {
	worker := os.Getpid()
	for _, pid := range proc.All() {
		if pid != worker {
			sum += int64(pid) + int64(proc.CPUTime(pid))
		}
	}
	return sum
}
