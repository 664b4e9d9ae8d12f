package conformance

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"

	"github.com/godbus/dbus/v5"

	"odin-computerd/test/rig"
)

// What the extension tells: the keyboard's state, the person's input and the shell's own surfaces.

func init() {
	onStack("Extension", func(t *testing.T) {
		s := serve(t, nil)
		s.start()
		s.sub("CapsLock", textIsExactUnderGNOMEsCapsLock)
		s.sub("NewKeyboard", aNewKeyboardsFirstKeyIsCounted)
		s.sub("Layouts", textIsExactInEachOfGNOMEsLayouts)
		s.sub("BounceKeys", keysThatGNOMEWouldDropAreRefused)
		s.sub("PersonsKey", thePersonsKeyStopsTypingOnGNOME)
		s.sub("PersonsShift", thePersonsShiftRefusesInputOnGNOME)
		s.sub("PersonsPointer", thePersonsPointerStopsADragOnGNOME)
		s.sub("TopBar", theTopBarTakesNoClick)
		s.sub("Overview", theOverviewTakesNoInput)
		s.sub("ShellPrompt", aPromptOfTheShellTakesNoInput)
		s.sub("ConsentDialog", aConsentDialogTakesNoInput)
		s.sub("Tooltip", aTooltipIsNoMenu)
		s.sub("Xwayland", anX11WindowIsAnOrdinaryTarget)
	}, "gnome")
}

// tapAsPerson returns once the receiver has seen the last key come up.
func (s *fixture) tapAsPerson(hands gnomeDevices, code uint32) {
	s.t.Helper()
	before := len(s.received().Of("key_up"))
	hands.tap(code)
	rig.Eventually(s.t, "the person's key", true, func() bool { return len(s.received().Of("key_up")) > before })
	s.seen = s.Observe()
}

func textIsExactUnderGNOMEsCapsLock(t *testing.T, s *fixture) {
	hands := newGNOMEDevices(t)
	s.tapAsPerson(hands, gnomeKeyCapsLock)
	defer s.tapAsPerson(hands, gnomeKeyCapsLock)
	s.do(rig.Type("aB1!"))
	s.requireText("notes", "aB1!")
	s.tapAsPerson(hands, gnomeKeyQ)
	s.requireText("notes", "aB1!Q")
}

// One that seemed unused would be taken for ours, if the keymap changed just then.
func aNewKeyboardsFirstKeyIsCounted(t *testing.T, s *fixture) {
	s.tapAsPerson(newGNOMEDevices(t), gnomeKeyQ)
	var report struct{ Devices []struct{ Events int } }
	rig.Must(t, json.Unmarshal([]byte(gnomeReport(t)), &report))
	rig.Equal(t, "the newest device's events", report.Devices[len(report.Devices)-1].Events, 2)
}

func textIsExactInEachOfGNOMEsLayouts(t *testing.T, s *fixture) {
	hands := newGNOMEDevices(t)
	awaitLayout := func(want string) {
		rig.Eventually(t, "the person's Q and Y keys", want, func() string {
			s.tapAsPerson(hands, gnomeKeyQ)
			s.tapAsPerson(hands, gnomeKeyY)
			names := s.received().Names("key_down")
			return strings.Join(names[len(names)-2:], "")
		})
	}
	retype := func(text string) {
		s.do(rig.Key("ctrl+a"), rig.Type(text))
		s.requireText("notes", text)
	}
	t.Cleanup(func() { awaitLayout("qy") })
	// A new list replaces our keyboard. A switch within it tells us nothing.
	setGNOME(t, "org.gnome.desktop.input-sources", "sources", "[('xkb', 'fr'), ('xkb', 'de')]")
	awaitLayout("ay")
	retype("qaz,1é@")
	hands.tap(gnomeKeySuper, gnomeKeySpace)
	s.awaitWindow("Layouts")
	awaitLayout("qz")
	retype("zyß@/Ü")
	rig.Refused(t, s.Act(s.seen, rig.Type("ж")), "unsupported_character")
}

func keysThatGNOMEWouldDropAreRefused(t *testing.T, s *fixture) {
	refusal := func() string { return s.Act(s.Observe(), rig.Key("Left")).Code() }
	t.Cleanup(func() { rig.Eventually(t, "a key without Bounce Keys", "", refusal) })
	setGNOME(t, "org.gnome.desktop.a11y.keyboard", "bouncekeys-enable", "true")
	rig.Eventually(t, "a key with Bounce Keys", "unsupported", refusal)
	s.seen = s.Observe()
	s.do(s.click(10, 10))
	s.requireClicks([3]int{1, 10, 10})
}

func thePersonsKeyStopsTypingOnGNOME(t *testing.T, s *fixture) {
	hands := newGNOMEDevices(t)
	act := s.Begin(s.seen, nil, rig.Type(strings.Repeat("x", 10000)))
	rig.Eventually(t, "typing has begun", true, func() bool { return s.received().Text("notes") != "" })
	hands.tap(gnomeKeyQ)
	receipt := <-act
	rig.Failed(t, receipt, "human_input_overlap")
	rig.Eventually(t, "our characters", receipt.Steps[0].CharactersSent,
		func() int { return strings.Count(s.received().Text("notes"), "x") })
	_, after, found := strings.Cut(s.received().Text("notes"), "q")
	rig.Equal(t, "at most two characters followed the person's, not "+after, found && len(after) <= 2, true)
}

func thePersonsShiftRefusesInputOnGNOME(t *testing.T, s *fixture) {
	hands := newGNOMEDevices(t)
	hands.key(gnomeKeyShift, true)
	rig.Eventually(t, "the person holds Shift", true, func() bool { return s.held() > 0 })
	rig.Refused(t, s.Act(s.Observe(), rig.Type("a")), "human_input_overlap")
	hands.key(gnomeKeyShift, false)
	rig.Eventually(t, "held", 0, s.held)
	s.seen = s.Observe()
	s.do(rig.Type("b"))
	s.requireText("notes", "b")
}

func thePersonsPointerStopsADragOnGNOME(t *testing.T, s *fixture) {
	hands := newGNOMEDevices(t)
	drag := s.hold()
	hands.nudge(0, 5)
	receipt := <-drag.reply
	rig.Failed(t, receipt, "human_input_overlap")
	rig.Equal(t, "the input", receipt.Input, "released")
	rig.Eventually(t, "held", 0, s.held)
}

func theTopBarTakesNoClick(t *testing.T, s *fixture) {
	rig.Refused(t, s.Act(s.seen, rig.Obj{"op": "click", "x": s.seen.Width / 2, "y": 10}), "reserved_for_user")
}

// requireReserved waits for the desktop to take the keys, and then tries keys and a click at that point.
func (s *fixture) requireReserved(x, y int) {
	s.t.Helper()
	rig.Eventually(s.t, "the blocker", "reserved_for_user", func() string { return s.Observe().InputBlocker })
	for _, step := range []rig.Obj{rig.Key("Return"), {"op": "click", "x": x, "y": y}} {
		rig.Refused(s.t, s.Act(s.Observe(), step), "reserved_for_user")
	}
}

// requireOnlyTyped shows that input works again, and that none was left on its way.
func (s *fixture) requireOnlyTyped(title string) {
	s.t.Helper()
	s.awaitWindow(title)
	s.do(rig.Type("after"))
	s.requireText("notes", "after")
	s.requireClicks()
}

func theOverviewTakesNoInput(t *testing.T, s *fixture) {
	hands := newGNOMEDevices(t)
	hands.tap(gnomeKeySuper)
	s.requireReserved(s.pad.Min.X+10, s.pad.Min.Y+10)
	hands.tap(gnomeKeyEscape)
	s.requireOnlyTyped("Overview")
}

func aPromptOfTheShellTakesNoInput(t *testing.T, s *fixture) {
	proof := s.desk.Dir + "/ran"
	reply := s.Act(s.seen, rig.Key("alt+F2"), rig.Type("touch "+proof+"\n"))
	rig.Failed(t, reply, "target_changed")
	rig.Equal(t, "the steps", reply.StepStatuses(), []string{"executed", "skipped"})
	s.requireReserved(s.pad.Min.X+10, s.pad.Min.Y+10)
	newGNOMEDevices(t).tap(gnomeKeyEscape)
	s.requireOnlyTyped("ShellPrompt")
	rig.Equal(t, "what the prompt ran", s.desk.Shell("ls "+proof), "")
}

// askAsAnotherProgram raises the portal's dialog.
func askAsAnotherProgram(t *testing.T) {
	const remote = "org.freedesktop.portal.RemoteDesktop."
	conn, responses := gnomeBus(t), make(chan *dbus.Signal, 8)
	conn.Signal(responses)
	request := func(method string, arguments ...any) {
		rig.Must(t,
			conn.Object("org.freedesktop.portal.Desktop", "/org/freedesktop/portal/desktop").Call(remote+method, 0, arguments...).Err)
	}
	results := func() map[string]dbus.Variant {
		for signal := range responses {
			if strings.HasSuffix(signal.Name, ".Response") {
				return signal.Body[1].(map[string]dbus.Variant)
			}
		}
		return nil
	}
	request("CreateSession", rig.Obj{"session_handle_token": "other"})
	session := dbus.ObjectPath(results()["session_handle"].Value().(string))
	request("SelectDevices", session, rig.Obj{})
	results()
	request("Start", session, "", rig.Obj{})
	inGNOMEDialog(t, "shown")
}

func aConsentDialogTakesNoInput(t *testing.T, s *fixture) {
	askAsAnotherProgram(t)
	s.requireReserved(s.seen.Width/2, s.seen.Height/2)
	listed := slices.ContainsFunc(s.Observe().Windows, func(window rig.Window) bool { return window.Title != "ConsentDialog" })
	rig.Equal(t, "the dialog is listed as a window to work in", listed, false)
	inGNOMEDialog(t, "Cancel", "gone")
	s.requireOnlyTyped("ConsentDialog")
}

// GTK 4 makes a tooltip the same kind of surface as a menu.
const windowWithTooltip = `
import gi
gi.require_version("Gtk", "4.0")
from gi.repository import GLib, Gtk
window = Gtk.Window(title="Hinted", child=Gtk.Entry(tooltip_text="A hint"), default_width=400, default_height=300)
window.get_child().connect("changed", lambda entry: window.set_title(entry.get_text()))
window.present()
GLib.MainLoop().run()`

func aTooltipIsNoMenu(t *testing.T, s *fixture) {
	s.desk.Spawn("/usr/bin/python3", "-c", windowWithTooltip)
	s.awaitWindow("Hinted")
	s.do(s.seen.At(190, 190, rig.Obj{"op": "move"}), s.seen.At(200, 200, rig.Obj{"op": "move"}))
	rig.Eventually(t, "a tooltip is reported", true, func() bool { return strings.Contains(gnomeReport(t), `"kind":"tooltip"`) })
	s.do(rig.Type("typed"))
	s.awaitWindow("typed")
}

func anX11WindowIsAnOrdinaryTarget(t *testing.T, s *fixture) {
	s.desk.Env = append(slices.Clone(s.desk.Env), "GDK_BACKEND=x11")
	s.openReceiver("Legacy")
	rig.Equal(t, "the window's process", s.seen.Focused().PID, s.receiver.PID)
	rig.Equal(t, "its corner", [2]int{s.seen.Focused().Bounds.X, s.seen.Focused().Bounds.Y}, [2]int{s.pad.Min.X, s.pad.Min.Y})
	s.do(s.click(30, 40), rig.Type("aB"))
	s.requireClicks([3]int{1, 30, 40})
	s.requireText("notes", "aB")
}
