package attached

import (
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// blocked waits for that blocker, and requires it to refuse keys and clicks with its remedy.
func blocked(s *fixture, code, remedy string) *rig.Reply {
	s.t.Helper()
	seen := await(s.Client, "the blocker is "+code, func(seen *rig.Reply) bool { return seen.InputBlocker == code })
	rig.Equal(s.t, "the readiness", seen.InputReadiness, "blocked")
	rig.Contains(s.t, seen.String(), remedy)
	for _, step := range []obj{rig.Type("no"), {"op": "click", "x": seen.Width / 2, "y": seen.Height / 3}} {
		reply := s.Act(seen, step)
		rig.Refused(s.t, reply, code)
		rig.Contains(s.t, reply.Error.Remedy, remedy)
	}
	return seen
}

func windowTitled(t testing.TB, seen *rig.Reply, title string) rig.Window {
	t.Helper()
	for _, window := range seen.Windows {
		if window.Title == title {
			return window
		}
	}
	t.Fatalf("no window %q among %q", title, titles(seen))
	return rig.Window{}
}

func TestNoFocusIsCuredByFocus(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	other := newBystander(s.desk)
	other.takeFocusAway()
	seen := blocked(s, "no_focused_application", "focus step")
	reply := s.Act(seen, obj{"op": "focus", "window": seen.Windows[0].ID}, rig.Type("no"))
	interrupted(t, reply, "target_changed", "executed", "skipped")
	rig.Equal(t, "the readiness", reply.Observation.InputReadiness, "ready")
	s.nothingArrived()

	other.takeFocusAway()
	seen = blocked(s, "no_focused_application", "focus step")
	rig.Refused(t, s.Act(seen, obj{"op": "focus", "x": 3, "y": 3}), "invalid_argument")
	bounds := seen.Windows[0].Bounds
	s.Do(s.Do(seen, obj{"op": "focus", "x": bounds.X + 50, "y": bounds.Y + 250}), rig.Type("cured"))
	s.awaitText("notes", "cured")
}

func TestWindowWithoutAProcess(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	// The server knows a client by the process that connected, and that one ends.
	s.desk.Spawn("sh", "-c", `"$0" -c "$1"; sleep infinity`, python, `
import gi, os
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
if os.fork() == 0:
    Gtk.Window(title="Orphan").show()
    Gtk.main()
os._exit(0)`)
	s.desk.AwaitFocus("Orphan")
	place(s.desk, 10, 10)
	seen := blocked(s, "application_process_unreadable", "local application")
	seen = s.Do(seen, obj{"op": "focus", "window": windowTitled(t, seen, "Receiver").ID})
	orphan := windowTitled(t, seen, "Orphan")
	rig.Refused(t, s.Act(seen, obj{"op": "focus", "window": orphan.ID}), "application_process_unreadable")
	rig.Refused(t, s.Act(seen, obj{"op": "click", "x": orphan.Bounds.X + 20, "y": orphan.Bounds.Y + 20}), "application_process_unreadable")
	s.nothingArrived()
}

func TestLockedScreen(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	before := awaitElement(s.Client, "name")
	locker := s.desk.Spawn("i3lock", "--nofork", "--color=00ff00")
	seen := blocked(s, "screen_locked", "unlock")
	for _, step := range []obj{
		rig.Type("no"),
		{"op": "focus", "window": before.Focused().ID},
		{"op": "set_field", "element": before.Element(t, "name").ID, "text": "no"},
	} {
		rig.Refused(t, s.Act(before, step), "screen_locked")
	}
	rig.Equal(t, "titles behind the lock", titles(seen), nil)
	rig.Equal(t, "elements behind the lock", len(s.Observe(obj{"elements": true}).Elements), 0)

	rig.Must(t, syscall.Kill(-locker.PID, syscall.SIGKILL))
	await(s.Client, "the lock is gone", func(seen *rig.Reply) bool { return seen.InputReadiness == "ready" })
	s.nothingArrived()
	s.awaitText("name", "")
}

func TestScreenLocksInMidText(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	sent := s.cutShort(func() { s.desk.Spawn("i3lock", "--nofork") }, "screen_locked")
	rig.Eventually(t, "all but at most one character arrived", true, func() bool {
		arrived := s.receiver.Received().Text("notes")
		return arrived == sent || arrived == sent[:len(sent)-1]
	})
}

func TestScreenSaver(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	run(s.desk, "xset s activate")
	blocked(s, "display_asleep", "wake")
	rig.Equal(t, "the blocker after refused input", s.Observe().InputBlocker, "display_asleep")
	run(s.desk, "xset s reset")
	s.nothingArrived()
}
