package conformance

import (
	"bytes"
	"fmt"
	"image"
	"image/png"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

func init() {
	onStack("Doctor", doctorKnowsTheKindOfCompositor, "sway", "hyprland")
	onStack("SecondMonitor", aSecondMonitorHasItsOwnScale, "sway", "hyprland")
	onStack("Screens", func(t *testing.T) {
		s := serve(t, nil)
		s.start()
		s.sub("Transforms", everyTransformIsUpright)
		s.sub("Arrangements", clicksLandInEveryArrangement)
		s.sub("StillPointer", aClickLandsWhereOnlyTheWindowHasMoved)
		s.sub("Hidden", aHiddenWindowIsNotListed)
		s.sub("Layers", barsAndLaunchersGetNoInput)
		s.sub("Lock", aLockGetsNoInput)
		s.sub("Settled", aChangeBetweenCallsIsNotTakenForAnimation)
		s.sub("Idle", anIdleSessionCopiesNoFrames)
	}, "sway", "hyprland")
}

func doctorKnowsTheKindOfCompositor(t *testing.T) {
	right := stacks[stackName].settings(rig.LabDesktop(t))
	output, status := rig.Configure(t, nil, right).CLI("doctor")
	rig.Equal(t, "doctor names the compositor in "+output, status == 0 && strings.Contains(strings.ToLower(output), stackName+" "), true)

	output, status = rig.Configure(t, nil, wlrootsSettings(wlrootsDesktops[stackName].otherBackend)).CLI("doctor")
	rig.Equal(t, "doctor names the right back end in "+output,
		status != 0 && strings.Contains(output, fmt.Sprint("Use ", right["wayland_backend"], " for")), true)
}

// requireNextClick clicks the pad wherever the picture now shows it.
func (s *fixture) requireNextClick(title string, x, y int) {
	s.t.Helper()
	s.awaitPad(title)
	earlier := s.received().Clicks()
	s.do(s.click(x, y))
	s.requireClicks(append(earlier, [3]int{1, x, y})...)
}

func (s *fixture) awaitSize(width, height int) {
	s.t.Helper()
	rig.Eventually(s.t, "the picture's size", [2]int{width, height}, func() [2]int {
		seen := s.Observe()
		return [2]int{seen.Width, seen.Height}
	})
}

func everyTransformIsUpright(t *testing.T, s *fixture) {
	desktop := wlrootsDesktops[stackName]
	defer desktop.order(t, desktop.setMonitor(desktop.firstMonitor, 1, 0))
	size := [2]int{s.seen.Width, s.seen.Height}
	for transform := range 8 {
		desktop.order(t, desktop.setMonitor(desktop.firstMonitor, []float64{1.25, 1, 1.25}[transform%3], transform))
		s.awaitSize(size[transform%2], size[1-transform%2])
		s.requireNextClick("Transforms", 30+10*transform, 40)
		if transform%3 == 1 { // grim resamples at a fractional scale
			rig.Eventually(t, fmt.Sprint("pixels that differ from grim's at transform ", transform), 0, func() int {
				theirs, err := png.Decode(bytes.NewReader([]byte(inLab(t, "grim", "-l", "1", "-"))))
				rig.Must(t, err)
				return differingPixels(s.Observe().Picture(t), theirs)
			})
		}
	}
}

func differingPixels(ours, theirs image.Image) (count int) {
	area := ours.Bounds().Union(theirs.Bounds())
	for y := range area.Dy() {
		for x := range area.Dx() {
			r1, g1, b1, _ := ours.At(x, y).RGBA()
			if r2, g2, b2, _ := theirs.At(x, y).RGBA(); r1 != r2 || g1 != g2 || b1 != b2 {
				count++
			}
		}
	}
	return count
}

func (s *fixture) awaitBlocker(want string) *rig.Reply {
	s.t.Helper()
	rig.Eventually(s.t, "the blocker", want, func() string {
		s.seen = s.Observe()
		return s.seen.InputBlocker
	})
	return s.seen
}

func aSecondMonitorHasItsOwnScale(t *testing.T) {
	desktop := wlrootsDesktops[stackName]
	for _, command := range desktop.addMonitor {
		desktop.order(t, command)
	}
	defer desktop.order(t, desktop.removeMonitor)
	rig.Eventually(t, "the second monitor is up", true,
		func() bool { return strings.Contains(inLab(t, "wayland-info"), "logical_width: 400") })
	desktop.order(t, desktop.focusMonitor+desktop.firstMonitor)
	s := attach(t)
	first := s.receiver
	desktop.order(t, desktop.focusMonitor+desktop.secondMonitor)
	second := s.desk.OpenReceiver("Second")
	s.receiver = second
	s.Observe(rig.Obj{"source_id": desktop.secondMonitor})
	s.requireNextClick("Second", 150, 60)
	rig.Equal(t, "the source", fmt.Sprint(s.seen.SourceID, " ", s.seen.Width, "×", s.seen.Height), desktop.secondMonitor+" 800×1200")

	desktop.order(t, fmt.Sprintf(desktop.powerOff, desktop.secondMonitor))
	rig.Refused(t, s.Act(s.awaitBlocker("display_asleep"), rig.Type("x")), "display_asleep")
	// The pointer's coordinates still span the monitor that is off.
	desktop.order(t, desktop.focusMonitor+desktop.firstMonitor)
	s.receiver = first
	s.Observe(rig.Obj{"source_id": desktop.firstMonitor})
	s.requireNextClick("Receiver", 500, 150)

	// This also lets the monitor draw. Hyprland 0.55 crashes if a headless one is removed just as it wakes.
	desktop.order(t, fmt.Sprintf(desktop.powerOn, desktop.secondMonitor))
	desktop.order(t, desktop.focusMonitor+desktop.secondMonitor)
	s.receiver = second
	s.Observe(rig.Obj{"source_id": desktop.secondMonitor})
	s.requireNextClick("Second", 100, 30)
}

func (s *fixture) lists(title string) bool {
	return slices.ContainsFunc(s.seen.Windows, func(window rig.Window) bool { return window.Title == title })
}

func clicksLandInEveryArrangement(t *testing.T, s *fixture) {
	desktop, other := wlrootsDesktops[stackName], s.receiver
	s.openReceiver("Mover")
	for i, arrangement := range desktop.arrangements {
		before := s.seen.Focused().Bounds
		desktop.order(t, arrangement.do)
		rig.Eventually(t, arrangement.name+": the window has moved, and the picture has the pad at its corner", true, func() bool {
			s.awaitPad("Mover")
			now := s.seen.Focused().Bounds
			// A floating window draws a title bar of its own.
			return now != before && s.pad.Min.X == now.X && (s.pad.Min.Y == now.Y || arrangement.name == "floating")
		})
		rig.Equal(t, arrangement.name+": the other window is shown", s.lists("Arrangements"), arrangement.showsOther)
		s.requireNextClick("Mover", 10+20*i, 10)
		desktop.order(t, arrangement.undo)
		rig.Eventually(t, arrangement.name+" is undone", true, func() bool {
			s.awaitWindow("Mover")
			return s.seen.Focused().Bounds.Width == before.Width && s.lists("Arrangements")
		})
	}
	rig.Equal(t, "the other window's clicks", len(other.Received().Clicks()), 0)
}

// Hyprland passes on no motion to where the pointer already is, and a press has no place of its own.
func aClickLandsWhereOnlyTheWindowHasMoved(t *testing.T, s *fixture) {
	desktop := wlrootsDesktops[stackName]
	awaitMove := func(command string) {
		before := s.pad.Min
		desktop.order(t, command)
		rig.Eventually(t, "the pad has moved after "+command, true, func() bool {
			s.awaitPad("StillPointer")
			return s.pad.Min != before
		})
	}
	awaitMove(desktop.arrangements[0].do)
	click := s.click(100, 50)
	s.do(click)
	awaitMove(desktop.shift)
	s.do(click)
	s.requireClicks([3]int{1, 100, 50}, [3]int{1, 70, 30})
}

func aHiddenWindowIsNotListed(t *testing.T, s *fixture) {
	desktop, want := wlrootsDesktops[stackName], ""
	for _, hiding := range desktop.hidings {
		desktop.order(t, hiding.do)
		rig.Refused(t, s.Act(s.awaitBlocker("no_focused_application"), rig.Type("-")), "no_focused_application")
		rig.Equal(t, hiding.name+": it is listed", s.lists("Hidden"), false)
		desktop.order(t, hiding.undo)
		s.requireNextClick("Hidden", 20+len(want)*20, 20)
		s.do(rig.Type("x"))
		want += "x"
		s.requireText("notes", want)
	}
}

func barsAndLaunchersGetNoInput(t *testing.T, s *fixture) {
	removeBar := showLayer(t, true)
	rig.Eventually(t, "the window has made room", true, func() bool { s.awaitPad("Layers"); return s.pad.Min.Y >= 60 })
	rig.Refused(t, s.Act(s.seen, rig.Obj{"op": "click", "x": s.seen.Width / 2, "y": 30}), "reserved_for_user")
	s.requireNextClick("Layers", 20, 2)
	removeBar()
	rig.Eventually(t, "the window has the room back", true, func() bool { s.awaitPad("Layers"); return s.pad.Min.Y < 60 })

	removeLauncher := showLayer(t, false)
	rig.Refused(t, s.Act(s.seen, rig.Type("x")), "stale_observation")
	blocker := map[string]string{"sway": "no_focused_application", "hyprland": "reserved_for_user"}[stackName]
	rig.Refused(t, s.Act(s.awaitBlocker(blocker), rig.Type("x")), blocker)
	removeLauncher()
	s.awaitWindow("Layers")
	s.do(rig.Type("y"))
	s.requireText("notes", "y")
}

func aLockGetsNoInput(t *testing.T, s *fixture) {
	desktop, unknown := wlrootsDesktops[stackName], filepath.Join(s.desk.Dir, "another-locker")
	rig.Must(t, os.Symlink("/usr/bin/swaylock", unknown))
	for program, blocker := range map[string]string{"swaylock": "screen_locked", unknown: desktop.unknownLock} {
		locker := s.desk.Spawn(program)
		defer locker.Signal(syscall.SIGUSR1) // a lock outlives a locker that is killed
		rig.Refused(t, s.Act(s.awaitBlocker(blocker), rig.Type("x")), blocker)

		behind := s.desk.Spawn("xterm", "-T", "Behind")
		opened := func() bool { return strings.Contains(inLab(t, desktop.listWindows...), "Behind") }
		rig.Eventually(t, "a window has opened behind the lock", true, opened)
		rig.Refused(t, s.Act(s.Observe(), rig.Type("x")), blocker)
		behind.Signal(syscall.SIGTERM)
		rig.Eventually(t, "that window is open", false, opened)
		locker.Signal(syscall.SIGUSR1)
		s.awaitWindow("Lock")
	}
	s.do(rig.Type("y"))
	s.requireText("notes", "y")
}

func aChangeBetweenCallsIsNotTakenForAnimation(t *testing.T, s *fixture) {
	typed := ""
	rig.Eventually(t, "the first observation after the person's typing is settled", true, func() bool {
		for range 2 {
			wlrootsDesktops[stackName].pressY(t)
			typed += "y"
			s.requireText("notes", typed)
			time.Sleep(300 * time.Millisecond) // so that the first change ends the watch, and the second goes unseen
		}
		return s.Observe().Settled
	})
}

func anIdleSessionCopiesNoFrames(t *testing.T, s *fixture) {
	s.do(rig.Key(rig.Animates))
	wakes := func(process rig.Process) (count int) {
		threads, err := os.ReadDir(fmt.Sprintf("/proc/%d/task", process.PID))
		rig.Must(t, err)
		for _, thread := range threads {
			status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/task/%s/status", process.PID, thread.Name()))
			_, rest, _ := strings.Cut(string(status), "\nvoluntary_ctxt_switches:")
			var switches int
			_, _ = fmt.Sscan(rest, &switches) // none, for a thread that has ended
			count += switches
		}
		return count
	}
	worker := s.Process("worker")
	rig.Eventually(t, "the worker slept while the application woke 30 times", true, func() bool {
		before, frames := wakes(worker), wakes(s.receiver.Process)
		rig.Eventually(t, "the application animates", true, func() bool { return wakes(s.receiver.Process) > frames+30 })
		return wakes(worker) == before
	})
}
