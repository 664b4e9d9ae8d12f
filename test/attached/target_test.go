package attached

import (
	"strconv"
	"strings"
	"testing"

	"github.com/jezek/xgb/xproto"

	"odin-computerd/test/rig"
)

func idOf(t testing.TB, window rig.Window) xproto.Window {
	t.Helper()
	id, err := strconv.ParseUint(window.ID, 10, 32)
	rig.Must(t, err)
	return xproto.Window(id)
}

func TestObservationGoesStale(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	for _, change := range []func(){
		func() { run(s.desk, "xrandr --setmonitor ONLY 1200/300x800/200+0+0 screen") },
		func() { run(s.desk, "xrandr --delmonitor ONLY") },
		func() { place(s.desk, 30, 30) },
		func() { run(s.desk, "xdotool getactivewindow windowsize --sync 720 540") },
		func() { s.desk.OpenReceiver("Other") },
	} {
		seen := s.AwaitPad()
		change()
		for _, step := range []obj{rig.Type("no"), seen.At(50, 50, click)} {
			reply := s.Act(seen, step)
			rig.Refused(t, reply, "stale_observation")
			rig.Equal(t, "a new observation comes along", reply.Observation != nil, true)
		}
	}
	seen := s.AwaitPad()
	s.Do(seen, obj{"op": "focus", "window": windowTitled(t, seen, "Receiver").ID})
	s.nothingArrived()
}

func TestWindowCameOverTheTarget(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	other := newBystander(s.desk)
	// Neither has pixels of its own, so the picture is as it was.
	for _, class := range []uint16{xproto.WindowClassInputOutput, xproto.WindowClassInputOnly} {
		seen := s.AwaitPad()
		cover := other.showUnmanaged(seen.Focused().Bounds, class)
		rig.Refused(t, s.Act(seen, seen.At(50, 50, click)), "target_changed")
		other.destroy(cover)
	}

	target := s.AwaitPad().Focused()
	above := s.desk.OpenReceiver("Above")
	place(s.desk, target.Bounds.X+100, target.Bounds.Y-20)
	seen := s.Do(s.AwaitPad(), obj{"op": "focus", "window": target.ID})
	aboveID := windowTitled(t, seen, "Above").ID
	run(s.desk, "xdotool windowraise "+aboveID)
	await(s.Client, "the other window is on top", func(now *rig.Reply) bool { return now.Windows[0].ID == aboveID })
	rig.Refused(t, s.ActWith(seen, obj{"ignore_pixels": true}, seen.At(300, 100, click)), "target_changed")
	open, covered := seen.At(20, 100, nil), seen.At(300, 100, nil)
	rig.Refused(t, s.Act(seen, dragBetween(open, covered)), "target_changed")
	move := obj{"op": "move"}
	rig.Refused(t, s.Act(seen, with(move, open), obj{"op": "press", "button": "left"}, with(move, covered)), "target_changed")
	s.nothingArrived()
	rig.Equal(t, "clicks in the other window", above.Received().Clicks(), nil)
}

func TestMenuOpenedSince(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	closed := s.Observe()
	run(s.desk, "xdotool key "+rig.OpensMenu)
	open := awaitElement(s.Client, "Second")
	rig.Refused(t, s.Act(closed, rig.Key("Down"), rig.Key("Return")), "target_changed")
	rig.Refused(t, s.Act(closed, closed.At(400, 100, click)), "target_changed")
	s.Do(open, rig.Key("End"), rig.Key("Return"))
	rig.Eventually(t, "what was chosen", []string{"Second"}, func() []string { return s.receiver.Received().Names("activated") })
}

func TestWindowManagersMenuAndSwitcher(t *testing.T) {
	t.Parallel()
	for _, manager := range []string{"openbox", "icewm"} {
		t.Run(manager, func(t *testing.T) {
			s := fixtureOn(t, rig.NewDesktop(t, rig.DesktopOptions{WindowManager: manager}), nil)
			other := newBystander(s.desk)
			for i, dismiss := range []obj{rig.Key("Escape"), {"op": "click", "x": 1270, "y": 700}} {
				before := titles(s.Observe())
				s.Do(s.Observe(), with(rightClick, obj{"x": 1100, "y": 20 + 50*i}))
				rig.Eventually(t, "the menu has the keyboard", true, other.keyboardIsTaken)
				open := await(s.Client, "the menu is drawn", func(*rig.Reply) bool { return true })
				rig.Equal(t, "the windows", titles(open), before)
				s.Do(open, dismiss)
				rig.Eventually(t, "the menu has the keyboard", false, other.keyboardIsTaken)
			}
			s.nothingArrived()

			s.desk.OpenReceiver("Other")
			for _, title := range []string{"Receiver", "Other", "Receiver"} {
				s.Do(s.AwaitPad(), rig.Key("alt+Tab"))
				s.desk.AwaitFocus(title)
				rig.Eventually(t, "the switcher has the keyboard", false, other.keyboardIsTaken)
			}
		})
	}
}

func TestAnotherProgramsGrab(t *testing.T) {
	t.Parallel()
	for name, bars := range map[string][]rig.Rect{
		"plain":                     nil,
		"with an unmanaged bar":     {{Width: 1280, Height: 20}},
		"with an unmanaged picture": {{Width: 1280, Height: 800}},
	} {
		t.Run(name, func(t *testing.T) {
			desk := rig.NewDesktop(t, rig.DesktopOptions{})
			other := newBystander(desk)
			for _, area := range bars {
				bar := other.showUnmanaged(area, xproto.WindowClassInputOutput)
				rig.Must(t,
					xproto.ConfigureWindowChecked(other.x, bar, xproto.ConfigWindowStackMode, []uint32{xproto.StackModeBelow}).Check())
			}
			s := fixtureOn(t, desk, nil)
			seen := s.Observe()
			other.grabKeyboard()
			reply := s.Act(seen, rig.Type("secret"))
			rig.Refused(t, reply, "target_changed")
			rig.Contains(t, reply.Error.Message, "taken the keyboard")
			rig.Equal(t, "keys that it caught", other.ungrab(), 0)

			other.grabPointer()
			reply = s.Act(seen, seen.At(50, 50, click))
			rig.Refused(t, reply, "target_changed")
			rig.Contains(t, reply.Error.Message, "taken the pointer")
			rig.Equal(t, "clicks that it caught", other.ungrab(), 0)
			s.nothingArrived()
		})
	}
}

func TestOddTitles(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	other, window := newBystander(s.desk), idOf(t, s.Observe().Focused())
	typed := ""
	for _, c := range []struct{ property, kind, title, want string }{
		{"_NET_WM_NAME", "UTF8_STRING", "测试 😀 \"q\" \\ <b>\n\x1b[2J", "测试 😀 \"q\" \\ <b>\n\x1b[2J"},
		{"_NET_WM_NAME", "UTF8_STRING", "bad \xff\xfe end", "bad \uFFFD end"},
		{"_NET_WM_NAME", "UTF8_STRING", strings.Repeat("测", 20000), strings.Repeat("测", 170) + "…"},
		{"_NET_WM_NAME", "UTF8_STRING", "Password - screen locked", "Password - screen locked"},
		{"WM_NAME", "STRING", "caf\xe9", "café"},
		{"WM_NAME", "STRING", "", ""},
		{"WM_NAME", "COMPOUND_TEXT", "caf\xe9 \x1b%G😀\x1b%@ \x1b-L\xb6\x1b-A\xe9 \x1b$(BF|K\\\x1b(B!", "café 😀 Жé 日本!"},
	} {
		other.retitle(window, c.property, c.kind, c.title)
		seen := s.Observe()
		rig.Equal(t, "the title", seen.Focused().Title, c.want)
		s.Do(seen, rig.Type("x"))
		typed += "x"
		s.awaitText("notes", typed)
	}
}
