package conformance

import (
	"image"
	"strconv"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// padHeight is in the receiver's own units.
const padHeight = 200

// fixture is a daemon on this stack's desktop. Its Client reports to the running test.
type fixture struct {
	stack
	*rig.Daemon
	t        *testing.T
	desk     *rig.Desktop
	receiver rig.Receiver

	seen *rig.Reply      // the latest observation
	pad  image.Rectangle // where that picture shows the receiver's pad
}

// serve returns a fixture with no window and no session. More replaces settings.
func serve(t *testing.T, more rig.Obj) *fixture {
	t.Helper()
	if stackName == "gnome" {
		notePortalCrash(t)
	}
	s := &fixture{stack: stacks[stackName], t: t}
	if stackName == "x11" {
		s.desk = rig.NewDesktop(t, rig.DesktopOptions{})
	} else {
		s.desk = rig.LabDesktop(t)
	}
	settings := s.settings(s.desk)
	for key, value := range more {
		settings[key] = value
	}
	s.Daemon = rig.Serve(t, settings)
	return s
}

// attach returns a fixture with a session on the receiver.
func attach(t *testing.T) *fixture {
	t.Helper()
	s := serve(t, nil)
	s.start()
	s.openReceiver("Receiver")
	return s
}

// start begins a session, and answers the desktop's dialog if it has one.
func (s *fixture) start() {
	s.t.Helper()
	reply := s.Session("start", rig.Obj{"task": "a test"})
	if s.share != nil && reply.State == "awaiting_consent" {
		s.share(s.t)
		rig.Eventually(s.t, "the wait for consent is over", true, func() bool {
			reply = s.Session("status", rig.Obj{"wait_s": 5})
			return reply.State != "awaiting_consent"
		})
	}
	if reply.State != "active" {
		s.t.Fatalf("start: %s", reply)
	}
}

// sub runs a test in the same session, with a receiver of its own.
func (s *fixture) sub(name string, test func(*testing.T, *fixture)) {
	s.t.Run(name, func(t *testing.T) {
		daemon, desk := *s.Daemon, *s.desk
		daemon.T, desk.T = t, t
		inner := &fixture{stack: s.stack, Daemon: &daemon, t: t, desk: &desk}
		defer inner.noteLostWindow()
		inner.openReceiver(name)
		test(t, inner)
	})
}

func (s *fixture) openReceiver(title string) {
	s.t.Helper()
	s.receiver = s.desk.OpenReceiver(title)
	s.awaitPad(title)
}

// awaitWindow observes until a window with that in its title is focused and still.
func (s *fixture) awaitWindow(title string) {
	s.t.Helper()
	rig.Eventually(s.t, "what keeps "+title+" from being ready", "", func() string {
		reply := s.Act(s.Observe(), rig.Wait(1)) // an act's picture has settled
		switch s.seen = reply.Observation; {
		case s.seen == nil:
			return reply.String()
		case !strings.Contains(s.seen.Focused().Title, title):
			return "the focus is on " + strconv.Quote(s.seen.Focused().Title)
		case !s.seen.Settled:
			return "the picture is not settled"
		}
		return ""
	})
}

// awaitPad finds the pad by its pixels, so that no test takes our own word for where it is.
func (s *fixture) awaitPad(title string) {
	s.t.Helper()
	rig.Eventually(s.t, "the pad is drawn in the focused window", true, func() bool {
		s.awaitWindow(title)
		s.pad, _ = findPad(s.t, s.seen)
		return s.pad.Dy() >= padHeight/4
	})
}

// findPad returns the extent of pure red or blue in the focused window, and which it is.
func findPad(t *testing.T, seen *rig.Reply) (pad image.Rectangle, colour string) {
	picture, bounds := seen.Picture(t), seen.Focused().Bounds
	window := image.Rect(bounds.X, bounds.Y, bounds.X+bounds.Width, bounds.Y+bounds.Height).Intersect(picture.Bounds())
	colourAt := func(x, y int) string {
		red, green, blue, _ := picture.At(x, y).RGBA()
		return map[[3]uint32]string{{0xffff, 0, 0}: "red", {0, 0, 0xffff}: "blue"}[[3]uint32{red, green, blue}]
	}
	for y := window.Min.Y; y < window.Max.Y; y++ {
		if found := colourAt(window.Min.X+window.Dx()/2, y); found != "" {
			pad, colour = pad.Union(image.Rect(window.Min.X+window.Dx()/2, y, window.Min.X+window.Dx()/2+1, y+1)), found
		}
	}
	for x := window.Min.X; x < window.Max.X && colour != ""; x++ {
		if y := pad.Min.Y + pad.Dy()/2; colourAt(x, y) != "" {
			pad = pad.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	return pad, colour
}

// at returns a step at a point of the pad, which is given in the receiver's units.
func (s *fixture) at(x, y int, step rig.Obj) rig.Obj {
	// Rounded down: a scaled pad's blurred edge is not counted, and input goes to a pixel's middle.
	pixel := func(units int) int { return units * s.pad.Dy() / padHeight }
	placed := rig.Obj{"x": s.pad.Min.X + pixel(x), "y": s.pad.Min.Y + pixel(y)}
	for name, value := range step {
		placed[name] = value
	}
	return placed
}

func (s *fixture) click(x, y int) rig.Obj { return s.at(x, y, rig.Obj{"op": "click"}) }

// do acts on the latest observation, and requires that every step was sent.
func (s *fixture) do(steps ...rig.Obj) {
	s.t.Helper()
	s.seen = s.Do(s.seen, steps...)
}

func (s *fixture) received() rig.Events { return s.receiver.Received() }

func (s *fixture) requireText(field, want string) {
	s.t.Helper()
	rig.Eventually(s.t, "the text of "+field, want, func() string { return s.received().Text(field) })
}

// requireClicks allows one unit either way: a compositor's places are fractions, which the receiver rounds.
func (s *fixture) requireClicks(want ...[3]int) {
	s.t.Helper()
	rig.Eventually(s.t, "the presses, as button, x and y", want, func() [][3]int {
		got := s.received().Clicks()
		for i := range min(len(got), len(want)) {
			if got[i][0] == want[i][0] && within(got[i][1], want[i][1]) && within(got[i][2], want[i][2]) {
				got[i] = want[i]
			}
		}
		return got
	})
}

func within(got, want int) bool { return got >= want-1 && got <= want+1 }

// held counts what the receiver believes to be down, and on Wayland a Shift that the compositor still reports.
func (s *fixture) held() int {
	events := s.received()
	if modifiers := events.Of("modifiers"); modifiers != nil {
		return events.Held() + modifiers[len(modifiers)-1].State&rig.ShiftMask
	}
	return events.Held()
}
