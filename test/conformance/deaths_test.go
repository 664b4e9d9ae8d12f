package conformance

import (
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// heldDrag is an act under way, kept for its retry.
type heldDrag struct {
	seen  *rig.Reply
	step  rig.Obj
	reply <-chan *rig.Reply
}

// hold returns once the receiver has Shift and the left button down, in a drag of 1.5 s.
func (s *fixture) hold() heldDrag {
	s.t.Helper()
	step := rig.Obj{
		"op": "drag", "points": []rig.Obj{s.at(50, 50, nil), s.at(400, 150, nil)}, "modifiers": []string{"shift"}, "duration_ms": 1500,
	}
	drag := heldDrag{s.seen, step, s.Begin(s.seen, nil, step)}
	defer func() {
		if s.t.Failed() && len(drag.reply) > 0 { // a refused drag would look like a lost press
			s.t.Logf("the drag has ended: %.900s", <-drag.reply)
		}
	}()
	rig.Eventually(s.t, "presses at the receiver", 1, func() int { return len(s.received().Of("button_down")) })
	rig.Equal(s.t, "Shift was down", s.received().Of("button_down")[0].State&rig.ShiftMask, rig.ShiftMask)
	return drag
}

func TestDeaths(t *testing.T) {
	for _, fault := range []string{
		"KILL daemon", "KILL worker", "KILL guardian", "KILL worker guardian",
		"KILL daemon worker guardian", "STOP worker", "STOP guardian",
	} {
		t.Run(fault, func(t *testing.T) {
			signal, roles, _ := strings.Cut(fault, " ")
			s := attach(t)
			processes := map[string]rig.Process{
				"daemon": s.Process("daemon"), "worker": s.Process("worker"), "guardian": s.Process("guardian"),
			}
			t.Cleanup(func() {
				processes["worker"].Signal(syscall.SIGKILL)
				processes["guardian"].Signal(syscall.SIGKILL)
			})
			drag := s.hold()
			// All are stopped first, so that none sees another die.
			for role := range strings.FieldsSeq(roles) {
				processes[role].Signal(syscall.SIGSTOP)
			}
			for role := range strings.FieldsSeq(roles) {
				processes[role].Signal(map[string]syscall.Signal{"KILL": syscall.SIGKILL, "STOP": syscall.SIGSTOP}[signal])
			}
			<-drag.reply
			if strings.Contains(roles, "daemon") {
				s.Kill()
				if roles == "daemon" {
					rig.Eventually(t, "held with no daemon", 0, s.held)
				}
				s.Launch()
			}
			if s.needsEverySurvivor && strings.Contains(roles, "worker guardian") {
				rig.Eventually(t, "the state", "quarantined", func() string { return s.Session("status").State })
				rig.Equal(t, "the input", s.Act(drag.seen, drag.step).Input, "release_unknown")
				return
			}
			rig.Eventually(t, "held", 0, s.held)
			s.requireSettled(drag, roles == "guardian")
			s.requireCleanInput()
		})
	}
}

// requireSettled checks the stored receipt, and leaves an active session.
func (s *fixture) requireSettled(drag heldDrag, onlyGuardian bool) {
	s.t.Helper()
	// A portal's consent cannot be used again.
	state := map[bool]string{true: "paused", false: "closed"}[onlyGuardian && s.share == nil]
	rig.Eventually(s.t, "the state", state, func() string { return s.Session("status").State })
	receipt := s.Act(drag.seen, drag.step)
	if !receipt.Replayed || receipt.Input != "released" || onlyGuardian && receipt.ReleaseBasis != s.afterDeath {
		s.t.Fatalf("want the replay of a released act, got %s", receipt)
	}
	if state == "paused" {
		s.Session("resume")
	} else {
		s.start()
	}
	s.awaitPad("Receiver")
}

// requireCleanInput shows what a receiver's own count cannot: that no button swallows the next click, and no Shift lingers.
func (s *fixture) requireCleanInput() {
	s.t.Helper()
	s.do(s.click(200, 20), rig.Type("a"))
	s.requireClicks([3]int{1, 50, 50}, [3]int{1, 200, 20})
	rig.Equal(s.t, "Shift at the next click", s.received().Of("button_down")[1].State&rig.ShiftMask, 0)
	s.requireText("notes", "a")
	rig.Eventually(s.t, "held", 0, s.held)
}
