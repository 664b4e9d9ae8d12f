package conformance

import (
	"fmt"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// TestActs shares one session, since a portal asks for each.
func TestActs(t *testing.T) {
	s := serve(t, nil)
	s.start()
	s.sub("Click", clicksLand)
	s.sub("SamePixel", aNewWindowGetsAClickWhereThePointerIs)
	s.sub("Picture", thePictureShowsTheEffect)
	s.sub("Text", textIsExact)
	s.sub("Drag", aDragMovesWithItsButtonDown)
	s.sub("Scroll", eachNotchArrives)
	s.sub("Menu", aMenuIsAnOrdinaryTarget)
	s.sub("Dialog", aDialogEndsTheBatch)
	s.sub("Stale", aStaleObservationIsRefused)
	s.sub("Replay", aRetrySendsNothing)
	s.sub("Anthropic", anthropicsCallsLand)
	s.sub("OpenAI", openAIsCallsLand)
	s.sub("Gemini", geminisCallsLand)
	s.sub("Pause", pauseReleases)
	s.sub("Editor", anEditorSavesTheExactBytes)
	s.sub("File", aFileIsChosen)
	if stackName == "gnome" {
		s.sub("PortalFile", aPortalsFileIsChosen)
	}
	s.sub("Window", aWindowIsArranged)
	t.Run("Stop", func(t *testing.T) {
		s.openReceiver("Bystander")
		reply := s.Session("stop")
		rig.Equal(t, "the state", reply.State, "closed")
		rig.Equal(t, "cleanup is complete", reply.Cleanup.Complete, true)
		rig.Equal(t, "the application lives", s.receiver.Alive(), true)
	})
}

func clicksLand(t *testing.T, s *fixture) {
	s.do(s.click(3, 4), s.at(300, 100, rig.Obj{"op": "click", "button": "right"}),
		s.at(50, 190, rig.Obj{"op": "click", "button": "back", "modifiers": []string{"ctrl"}}),
		s.at(400, 20, rig.Obj{"op": "click", "count": 2}))
	s.requireClicks([3]int{1, 3, 4}, [3]int{3, 300, 100}, [3]int{8, 50, 190}, [3]int{1, 400, 20}, [3]int{1, 400, 20})
	var withControl []bool
	for _, press := range s.received().Of("button_down") {
		withControl = append(withControl, press.State&rig.ControlMask != 0)
	}
	rig.Equal(t, "Control was down", withControl, []bool{false, false, true, false, false})
	rig.Eventually(t, "double clicks", 1, func() int { return len(s.received().Of("multiple_click")) })
	rig.Eventually(t, "held", 0, s.held)

	reply := s.ActWith(s.seen, rig.Obj{"expect": s.at(9, 9, rig.Obj{"type": "pointer_at"})}, s.at(9, 9, rig.Obj{"op": "move"}))
	if s.tellsPointer {
		rig.Equal(t, "pointer_at", reply.Status, "verified")
	} else {
		rig.Refused(t, reply, "unsupported")
	}
}

func aNewWindowGetsAClickWhereThePointerIs(_ *testing.T, s *fixture) {
	s.do(s.click(60, 60))
	s.receiver.Signal(syscall.SIGKILL)
	rig.Eventually(s.t, "the first window is listed", false, func() bool {
		s.seen = s.Observe()
		return s.lists("SamePixel")
	})
	s.openReceiver("Successor")
	s.do(s.click(60, 60))
	s.requireClicks([3]int{1, 60, 60})
}

func thePictureShowsTheEffect(t *testing.T, s *fixture) {
	for i := range 20 {
		s.do(s.click(20+20*i, 100))
		_, colour := findPad(t, s.seen)
		rig.Equal(t, fmt.Sprint("the pad after click ", i), colour, []string{"blue", "red"}[i%2])
	}
}

func textIsExact(t *testing.T, s *fixture) {
	var ascii strings.Builder
	for char := ' '; char <= '~'; char++ {
		ascii.WriteRune(char)
	}
	s.do(rig.Type("gone"), rig.Key("ctrl+a"), rig.Type(ascii.String()+"\n\taAbB"))
	want := ascii.String() + "\n\taAbB"
	s.requireText("notes", want)

	const beyond = " À日🙂"
	reply := s.Act(s.seen, rig.Type(beyond))
	if s.typesAnything {
		rig.Equal(t, "the status", reply.Status, "executed")
		s.seen, want = reply.Observation, want+beyond
	} else {
		rig.Refused(t, reply, "unsupported_character")
		rig.Equal(t, "the indexes", reply.Error.Indexes, []int{1, 2, 3})
	}
	s.do(rig.Type("."))
	s.requireText("notes", want+".")
	rig.Eventually(t, "held", 0, s.held)
}

func aDragMovesWithItsButtonDown(t *testing.T, s *fixture) {
	s.do(rig.Obj{
		"op": "drag", "points": []rig.Obj{s.at(40, 40, nil), s.at(400, 160, nil)}, "modifiers": []string{"shift"}, "duration_ms": 600,
	})
	s.requireClicks([3]int{1, 40, 40})
	rig.Eventually(t, "held", 0, s.held)
	release := s.received().Of("button_up")[0]
	rig.Equal(t, fmt.Sprintf("the release %+v is at the end, under Shift", release),
		within(release.X, 400) && within(release.Y, 160) && release.State&rig.ShiftMask != 0, true)
	between := 0
	for _, motion := range s.received().Of("motion") {
		if motion.X > 45 && motion.X < 395 {
			between++
		}
	}
	rig.Equal(t, "there was motion in between", between > 0, true)
}

func eachNotchArrives(t *testing.T, s *fixture) {
	var want []string
	for direction, amount := range map[string]int{"down": 3, "up": 1, "left": 2, "right": 1} {
		s.do(s.at(100, 100, rig.Obj{"op": "scroll", "direction": direction, "amount": amount}))
		for range amount {
			want = append(want, direction)
		}
	}
	rig.Eventually(t, "the notches", want, func() []string { return s.received().Names("scroll") })
}

func aMenuIsAnOrdinaryTarget(t *testing.T, s *fixture) {
	activated := func() []string { return s.received().Names("activated") }
	s.do(s.click(300, 100), rig.Key(rig.OpensMenu), rig.Key("Down"), rig.Key("Down"), rig.Key("Return"))
	rig.Eventually(t, "chosen by keys", []string{"Second"}, activated)

	reply := s.ActWith(s.seen, rig.Obj{"expect": rig.Obj{"type": "menu_appeared", "timeout_ms": 2000}}, rig.Key(rig.OpensMenu))
	rig.Equal(t, "menu_appeared", reply.Status, map[bool]string{true: "verified", false: "not_satisfied"}[s.tellsMenus])
	s.seen = reply.Observation
	// GTK ignores a release that comes too soon after the menu has opened.
	s.do(s.at(25, 16, rig.Obj{"op": "move"}), rig.Wait(600), s.click(30, 16))
	rig.Eventually(t, "chosen by a click", []string{"Second", "First"}, activated)
}

func aDialogEndsTheBatch(t *testing.T, s *fixture) {
	reply := s.Act(s.seen, rig.Key(rig.OpensDialog), rig.Type("unsent"))
	rig.Failed(t, reply, "target_changed")
	rig.Equal(t, "the steps", reply.StepStatuses(), []string{"executed", "skipped"})
	rig.Equal(t, "the focused window", reply.Observation.Focused().Title, "Question")
	rig.Equal(t, "it is a dialog", reply.Observation.Focused().Dialog, true)
	s.seen = reply.Observation
	s.do(rig.Type("answer"))
	s.requireText("dialog", "answer")
	s.requireText("notes", "")
}

func aStaleObservationIsRefused(t *testing.T, s *fixture) {
	used := s.seen
	s.do(rig.Type("a"))
	rig.Refused(t, s.Act(used, rig.Type("b")), "stale_observation")

	first, before := s.receiver, s.Observe()
	s.openReceiver("Intruder")
	rig.Refused(t, s.Act(before, rig.Type("c")), "stale_observation")
	s.awaitWindow("Intruder")
	s.do(rig.Type("d"))
	s.requireText("notes", "d")

	focus := s.Act(s.seen, rig.Obj{"op": "focus", "window": before.Focused().ID})
	if !s.switchesWindows {
		rig.Refused(t, focus, "unsupported")
		rig.Equal(t, "the first window's text", first.Received().Text("notes"), "a")
		return
	}
	rig.Equal(t, "the focused window", focus.Observation.Focused().Title, "Stale")
	s.receiver, s.seen = first, focus.Observation
	s.do(rig.Type("e"))
	s.requireText("notes", "ae")
}

func aRetrySendsNothing(t *testing.T, s *fixture) {
	seen, named := s.seen, rig.Obj{"action_id": "once"}
	first := s.ActWith(seen, named, s.click(10, 10), rig.Type("x"))
	again := s.ActWith(seen, named, s.click(10, 10), rig.Type("x"))
	rig.Equal(t, "the statuses", []string{first.Status, again.Status}, []string{"executed", "executed"})
	rig.Equal(t, "replayed", []bool{first.Replayed, again.Replayed}, []bool{false, true})
	s.seen = first.Observation
	s.do(rig.Type("y"))
	s.requireText("notes", "xy")
	s.requireClicks([3]int{1, 10, 10})
}

func pauseReleases(t *testing.T, s *fixture) {
	drag := s.hold()
	rig.Equal(t, "the state", s.Session("pause").State, "paused")
	receipt := <-drag.reply
	rig.Equal(t, "the input", receipt.Input, "released")
	rig.Eventually(t, "held", 0, s.held)
	rig.Equal(t, "the state", s.Session("resume").State, "active")
}
