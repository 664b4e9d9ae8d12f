package shell

import (
	"cmp"
	"errors"
	"math"
	"os"
	"slices"
	"time"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/proc"
)

const (
	// sweepTimeout is within what the daemon allows for a halt.
	sweepTimeout = 3 * time.Second
)

// mark tells which command a process comes from. It is the hard limit on file locks,
// which Linux no longer enforces. Unlike a process group, a parent or a variable, it
// survives setsid, a double fork and exec, and no process in the sandbox can raise it.
type mark uint64

func markOf(pid int) (mark, error) {
	var limit unix.Rlimit
	err := unix.Prlimit(pid, unix.RLIMIT_LOCKS, nil, &limit)
	return mark(limit.Max), err
}

// marks hands out values below the desktop's own limit.
type marks struct{ ceiling, given mark }

func newMarks() marks {
	own, _ := markOf(0) // if it is unknown, put fails
	return marks{ceiling: min(own, math.MaxInt32)}
}

func (m *marks) put(pid int) (mark, error) {
	if m.ceiling == 0 {
		return 0, errors.New("the daemon's hard limit on file locks (ulimit -Hx) is 0")
	}
	next := m.ceiling - 1 - m.given%m.ceiling
	m.given++
	return next, unix.Prlimit(pid, unix.RLIMIT_LOCKS, &unix.Rlimit{Cur: uint64(next), Max: uint64(next)}, nil)
}

func (m *marks) used() bool { return m.given > 0 }

func (m *marks) ours(other mark) bool { return other < m.ceiling }

// member is a living process of some command.
type member = proc.Identity

// family returns the processes with a chosen mark, parents first.
func family(chosen func(mark) bool) (members []member) {
	for _, pid := range proc.All() {
		if its, err := markOf(pid); err != nil || !chosen(its) || pid == os.Getpid() {
			continue
		}
		if m, err := proc.Identify(pid); err == nil {
			members = append(members, m)
		}
	}
	slices.SortFunc(members, func(a, b member) int { return cmp.Or(cmp.Compare(a.Started, b.Started), cmp.Compare(a.PID, b.PID)) })
	return members
}

func send(m member, signal unix.Signal) {
	_ = unix.Kill(int(m.PID), signal) // fails only if it has ended
}

func sweep(chosen func(mark) bool, visit func(member) (done bool)) bool {
	return proc.Sweep(sweepTimeout, func() []member { return family(chosen) }, visit)
}

func kill(chosen func(mark) bool) {
	sweep(chosen, func(m member) bool {
		send(m, unix.SIGKILL)
		return false
	})
}

// freeze stops the family, and returns those that were not stopped already.
// A family that keeps waking itself is killed, since a pause must hold.
func freeze(chosen func(mark) bool) (frozen []member) {
	signalled := map[member]bool{}
	allStopped := sweep(chosen, func(m member) bool {
		// One that waits in the kernel stops when it returns. A vfork's parent does not, while its child is stopped.
		if proc.Stopped(int(m.PID)) || signalled[m] && proc.Blocked(int(m.PID)) && proc.Stopping(int(m.PID)) {
			return true
		}
		send(m, unix.SIGSTOP)
		if !signalled[m] {
			signalled[m] = true
			frozen = append(frozen, m)
		}
		return false
	})
	if !allStopped && slices.ContainsFunc(family(chosen), func(m member) bool { return !proc.Stopping(int(m.PID)) && m.Alive() }) {
		kill(chosen)
	}
	return frozen
}

// thaw wakes children first, so that no parent finds its child stopped.
func thaw(frozen []member) {
	for _, m := range slices.Backward(frozen) {
		if m.Alive() {
			send(m, unix.SIGCONT)
		}
	}
}
