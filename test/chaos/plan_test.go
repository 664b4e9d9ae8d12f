package chaos

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
	"syscall"
	"time"
)

const (
	daemon = iota
	worker
	guardian
)

var (
	roles       = [...]string{daemon: "daemon", worker: "worker", guardian: "guardian"}
	signals     = []syscall.Signal{noSignal, syscall.SIGKILL, syscall.SIGTERM, syscall.SIGSTOP}
	signalNames = map[syscall.Signal]string{syscall.SIGKILL: "KILL", syscall.SIGTERM: "TERM", syscall.SIGSTOP: "STOP"}
)

const (
	noSignal syscall.Signal = 0
	// longestDowntime outlasts the lease and the heartbeats, so that a process wakes before, during or after each.
	longestDowntime = 2400 * time.Millisecond
	// admission is about how long an act takes from its request to its first press.
	admission = 20 * time.Millisecond
)

// kind is the signal that each role gets.
type kind [len(roles)]syscall.Signal

func allKinds() (kinds []kind) {
	for _, forDaemon := range signals {
		for _, forWorker := range signals {
			for _, forGuardian := range signals {
				kinds = append(kinds, kind{forDaemon, forWorker, forGuardian})
			}
		}
	}
	return kinds[1:]
}

func (k kind) String() string {
	var parts []string
	for _, role := range k.victims() {
		parts = append(parts, roles[role]+" "+signalNames[k[role]])
	}
	return strings.Join(parts, ", ")
}

func (k kind) victims() (victims []int) {
	for role, signal := range k {
		if signal != noSignal {
			victims = append(victims, role)
		}
	}
	return victims
}

func (k kind) has(signal syscall.Signal) bool { return slices.Contains(k[:], signal) }

func (k kind) isOneDeath() bool { return len(k.victims()) == 1 && !k.has(syscall.SIGSTOP) }

// leavesRunning counts a process that was asked to end: it must release first.
func (k kind) leavesRunning(role int) bool { return k[role] == noSignal || k[role] == syscall.SIGTERM }

func (k kind) leavesOneRunning() bool {
	return slices.ContainsFunc([]int{daemon, worker, guardian}, k.leavesRunning)
}

// fault is one trial, with every choice made.
type fault struct {
	number int
	kind   kind
	input  workload
	// delay counts from the first press, or from the request if early is set.
	delay time.Duration
	early bool
	// downtime is the least time for which the victims stay as they are.
	downtime time.Duration
	// restoreOrder is the order in which roles are woken, or the daemon is started again.
	restoreOrder []int
}

func (f fault) String() string {
	from := "first press"
	if f.early {
		from = "request"
	}
	return fmt.Sprintf("fault %d: %s, %s after the %s of %s", f.number, f.kind, f.delay.Round(time.Microsecond), from, f.input.name)
}

// plan gives a quarter of the faults to the deaths of one process, whose
// percentiles need the numbers.
func plan(count int, seed uint64) (deaths, others []fault) {
	random := rand.New(rand.NewPCG(seed, 0))
	deaths = draw(random, 1, count/4, slices.DeleteFunc(allKinds(), func(k kind) bool { return !k.isOneDeath() }))
	return deaths, draw(random, 1+len(deaths), count-len(deaths), slices.DeleteFunc(allKinds(), kind.isOneDeath))
}

// draw goes through the kinds in shuffled rounds. The whole first round, and
// three in five of the rest, are aimed at a long hold.
func draw(random *rand.Rand, firstNumber, count int, kinds []kind) (faults []fault) {
	for i := range count {
		if i%len(kinds) == 0 {
			random.Shuffle(len(kinds), func(a, b int) { kinds[a], kinds[b] = kinds[b], kinds[a] })
		}
		f := fault{number: firstNumber + i, kind: kinds[i%len(kinds)], restoreOrder: random.Perm(len(roles))}
		if i < len(kinds) || i%5 < 3 {
			f.input = longHold(random)
		} else {
			f.input, f.early = briefInput(random), random.IntN(4) == 0
		}
		if f.delay = upTo(random, f.input.span); f.early {
			f.delay = upTo(random, admission)
		}
		if f.kind.has(syscall.SIGSTOP) {
			f.downtime = upTo(random, longestDowntime)
		}
		faults = append(faults, f)
	}
	return faults
}

func upTo(random *rand.Rand, limit time.Duration) time.Duration {
	return time.Duration(random.Int64N(int64(limit)))
}
