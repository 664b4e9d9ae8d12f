package conformance

import (
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

func init() { onStack("Opening", aWindowIsSettledOnlyOnceSwayShowsIt, "sway") }

func aWindowIsSettledOnlyOnceSwayShowsIt(t *testing.T) {
	s := attach(t)
	// sway keeps the old layout on the screen for as long as it can, for a neighbour that does not shrink.
	s.receiver.Signal(syscall.SIGSTOP)
	defer s.receiver.Signal(syscall.SIGCONT)
	for title, look := range map[string]func() *rig.Reply{
		"Observed": func() *rig.Reply { return s.Observe() },
		"Acted":    func() *rig.Reply { return s.Act(s.Observe(), rig.Wait(1)).Observation },
	} {
		opened := s.desk.OpenReceiver(title)
		rig.Eventually(t, title+" is focused and settled", true, func() bool {
			s.seen = look()
			return s.seen != nil && s.seen.Settled && s.seen.Focused().Title == title
		})
		first := s.seen.Focused().Bounds
		s.awaitPad(title)
		s.do(rig.Obj{"op": "click", "x": s.pad.Min.X + 10, "y": s.pad.Min.Y + 20})
		rig.Equal(t, "the clicks on "+title, opened.Received().Clicks(), [][3]int{{1, 10, 20}})
		rig.Equal(t, "the first settled bounds of "+title, first, s.seen.Focused().Bounds)
	}

	inLab(t, "swaymsg", "border none 0") // which in the tree looks like a window that is not shown yet
	rig.Eventually(t, "a window without a border is settled", true, func() bool { return s.Observe().Settled })
}
