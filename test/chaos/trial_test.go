package chaos

import (
	"bytes"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"syscall"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

// runner is one desktop with its daemon, which suffers one fault after another.
type runner struct {
	t           *testing.T
	d           *rig.Daemon
	receiver    rig.Receiver
	receiverLog string
	server      *monitor
	seen        *rig.Reply // an observation that may be acted on
}

func newRunner(t *testing.T) *runner {
	computer := rig.Obj{"evidence_ttl": 0}
	if *remote {
		maps.Copy(computer, rig.Obj{"provider": "command", "command": []string{rig.Program, "worker"}, "reconnect_grace": 0})
	}
	d, seen, desk, receiver := rig.Attached(t, computer)
	return &runner{t, d, receiver, filepath.Join(desk.Dir, "Receiver.jsonl"), newMonitor(t, desk.Display), seen}
}

// answer is a receipt, and what the server showed right after it came.
type answer struct {
	*rig.Reply
	state
}

// trial is one fault under way.
type trial struct {
	*runner
	fault
	arguments rig.Obj
	processes [len(roles)]rig.Process
	answers   []answer

	downAtFault bool
	signalledAt time.Time
	// runningAt is when the promise's clock starts: at the fault, or when one process runs again.
	runningAt time.Time
	// runsAfar says that this process is only a remote desktop's daemon.
	runsAfar bool
}

func (r *runner) try(f fault) outcome {
	// The pad flips at each press, which is no reason to refuse the next.
	tr := &trial{runner: r, fault: f, arguments: rig.Obj{
		"observation_id": r.seen.ObservationID, "steps": f.input.request(r.seen), "ignore_pixels": true,
	}}
	defer tr.explainFailure()
	for role, name := range roles {
		tr.processes[role] = r.d.Process(name)
	}
	// The receiver appends, so this only keeps its log short.
	rig.Must(r.t, os.Truncate(r.receiverLog, 0))
	r.server.reset()

	first := make(chan answer, 1)
	go func() { first <- tr.act() }()
	tr.awaitInstant(first)
	tr.signalVictims()
	time.Sleep(f.downtime)
	tr.restore()
	if original := <-first; original.Reply != nil {
		tr.answers = append(tr.answers, original)
	} else if f.kind[daemon] == noSignal || f.kind[daemon] == syscall.SIGSTOP {
		r.t.Fatal("the daemon lives, but the act got no reply")
	}
	tr.retry()
	tr.regainSession()
	tr.retry()
	pressed := r.server.look()
	rig.Must(r.t, pressed.err)
	tr.judgeReceipts(tr.useDesktop(), pressed.presses)
	return tr.judgeRelease()
}

// explainFailure also ends the victims, which the daemon may no longer know of.
func (tr *trial) explainFailure() {
	if !tr.t.Failed() {
		return
	}
	tr.t.Logf("during %s; downtime %s, restoreOrder %v", tr.fault, tr.downtime, tr.restoreOrder)
	for _, a := range tr.answers {
		tr.t.Logf("answer: %.900s", a.Reply)
	}
	tr.processes[worker].Signal(syscall.SIGKILL)
	tr.processes[guardian].Signal(syscall.SIGKILL)
}

// act returns no Reply if none came.
func (tr *trial) act() answer {
	reply, err := tr.d.Try("POST", "/api/tools/computer_act", tr.arguments)
	if err != nil {
		return answer{}
	}
	return answer{reply, tr.server.look()}
}

func (tr *trial) retry() {
	again := tr.act()
	if again.Reply == nil {
		tr.t.Fatal("a retry got no reply")
	}
	tr.answers = append(tr.answers, again)
}

func (tr *trial) awaitInstant(first chan answer) {
	if !tr.early {
		select {
		case <-tr.server.pressed:
		case original := <-first:
			if first <- original; original.presses == 0 {
				tr.t.Fatalf("the act ended by itself, with no press: %v", original.Reply)
			}
		}
	}
	time.Sleep(tr.delay)
}

func (tr *trial) signalVictims() {
	before := tr.server.look()
	rig.Must(tr.t, before.err)
	tr.downAtFault, tr.signalledAt = before.down > 0, time.Now()
	victims := tr.kind.victims()
	frozen := len(victims) > 1
	if frozen {
		tr.freeze(victims)
	}
	for _, role := range victims {
		tr.processes[role].Signal(tr.kind[role])
	}
	for _, role := range victims {
		if frozen && tr.kind[role] == syscall.SIGTERM {
			tr.processes[role].Signal(syscall.SIGCONT)
		}
	}
}

// freeze keeps the victims from answering each other's death. On a busy machine
// a process runs on for a while after SIGSTOP, so it waits for every thread.
func (tr *trial) freeze(victims []int) {
	for _, role := range victims {
		tr.processes[role].Signal(syscall.SIGSTOP)
	}
	rig.Eventually(tr.t, "a victim still runs", false, func() bool {
		return slices.ContainsFunc(victims, func(role int) bool { return hasUnstoppedThread(tr.processes[role].PID) })
	})
}

func hasUnstoppedThread(pid int) bool {
	threads, _ := filepath.Glob(fmt.Sprintf("/proc/%d/task/*/stat", pid))
	return slices.ContainsFunc(threads, func(path string) bool {
		stat, err := os.ReadFile(path)
		return err == nil && !bytes.Contains(stat, []byte(") T "))
	})
}

// restore wakes the stopped and restarts the daemon, one at a time. Whichever
// runs first has to release without the others.
func (tr *trial) restore() {
	if tr.kind.leavesOneRunning() {
		tr.runningAt = tr.signalledAt
		tr.runsAfar = *remote && !tr.kind.leavesRunning(worker) && !tr.kind.leavesRunning(guardian)
		tr.awaitUp()
	}
	for _, role := range tr.restoreOrder {
		wakes := tr.kind[role] == syscall.SIGSTOP
		if !wakes && (role != daemon || tr.kind[role] == noSignal) {
			continue
		}
		if tr.runningAt.IsZero() {
			tr.runningAt = time.Now()
			tr.runsAfar = *remote && role == daemon
		}
		if wakes {
			tr.processes[role].Signal(syscall.SIGCONT)
		} else {
			rig.Eventually(tr.t, "the daemon runs after its signal", false, tr.d.Running)
			tr.d.Launch()
			tr.retry()
		}
		tr.awaitUp()
	}
}

func (tr *trial) awaitUp() {
	rig.Eventually(tr.t, "keys and buttons down", 0, func() int {
		now := tr.server.look()
		rig.Must(tr.t, now.err)
		return now.down
	})
}

// regainSession resumes the session if only its guardian was hit, and otherwise starts another.
func (tr *trial) regainSession() {
	if tr.kind[daemon] == noSignal && tr.kind[worker] == noSignal {
		if tr.kind[guardian] != syscall.SIGSTOP {
			rig.Eventually(tr.t, "the session's state", "paused", func() string { return tr.d.Session("status").State })
		}
		if tr.d.Session("status").State == "paused" {
			rig.Equal(tr.t, "the state after resume", tr.d.Session("resume").State, "active")
		}
		tr.seen = tr.d.Observe()
		return
	}
	if stopped := tr.d.Session("stop"); stopped.State != "closed" || !stopped.Cleanup.Complete {
		tr.t.Fatalf("the session did not end cleanly: %s", stopped)
	}
	rig.Eventually(tr.t, "the ended session's processes", nil, func() []rig.Process { return rig.Survivors(tr.processes[worker:]) })
	tr.seen = tr.d.Start("")
}

// useDesktop proves the desktop usable, and returns all that the receiver got
// before that: the probe's events queue behind whatever was sent earlier.
func (tr *trial) useDesktop() rig.Events {
	reply := tr.d.ActWith(tr.seen, rig.Obj{"ignore_pixels": true}, probe().request(tr.seen)...)
	if reply.Status != "executed" || reply.Observation == nil {
		tr.t.Fatalf("the desktop is not usable afterwards: %s", reply)
	}
	tr.seen = reply.Observation
	var events rig.Events
	rig.Eventually(tr.t, "the probe has arrived, and the receiver has nothing down", true, func() bool {
		events = tr.receiver.Received()
		return events.Text("notes") == probeText && events.Held() == 0
	})
	start := len(events) - 1
	for start > 0 && events[start].Kind != "button_down" {
		start--
	}
	rig.Equal(tr.t, "the probe's presses", pressesIn(events[start:]), probe().presses())
	rig.Equal(tr.t, "the modifiers of the probe's click", events[start].State, 0)
	return events[:start]
}
