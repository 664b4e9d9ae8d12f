package apps

import (
	"fmt"
	"image"
	"testing"

	"odin-computerd/test/rig"
)

// Openbox's buttons are not accessible, so they are counted from the title bar's right end.
const (
	closeButton = iota
	maximiseButton
	minimiseButton
	buttonPitch = 16
	titleMiddle = -10
)

func clickButton(seen *rig.Reply, button int) rig.Obj {
	return seen.At(seen.Focused().Bounds.Width-10-button*buttonPitch, titleMiddle, rig.Obj{"op": "click"})
}

// states names each listed window's state by its ID.
func states(seen *rig.Reply) map[string]string {
	all := map[string]string{}
	for _, window := range seen.Windows {
		switch all[window.ID] = "shown"; {
		case window.Hidden:
			all[window.ID] = "hidden"
		case window.Focused:
			all[window.ID] = "focused"
		}
	}
	return all
}

func TestTheTitleBarMovesAndMaximises(t *testing.T) {
	c, seen := open(t, "mousepad")
	before, shift := areaOf(seen.Focused().Bounds), image.Pt(-120, 70)
	seen = c.Do(seen, stroke{{}, shift}.drag(before.Min.Add(image.Pt(150, titleMiddle))))
	rig.Equal(t, "the window's place", areaOf(seen.Focused().Bounds), before.Add(shift))
	seen = c.Do(seen, clickButton(seen, maximiseButton))
	rig.Equal(t, "the window's width", seen.Focused().Bounds.Width, seen.Width)
}

func TestWindowsAreSwitchedHiddenAndClosed(t *testing.T) {
	c, seen := open(t, "mousepad")
	editor := seen.Focused().ID
	seen = launch(c, "terminal")
	terminal := seen.Focused().ID
	then := func(what string, step rig.Obj, want map[string]string) {
		t.Helper()
		seen = c.Do(seen, step)
		rig.Equal(t, "the windows after "+what, states(seen), want)
	}
	then("alt+Tab", rig.Key("alt+Tab"), map[string]string{editor: "focused", terminal: "shown"})
	then("alt+Tab again", rig.Key("alt+Tab"), map[string]string{editor: "shown", terminal: "focused"})
	then("minimising", clickButton(seen, minimiseButton), map[string]string{editor: "focused", terminal: "hidden"})
	then("a focus step", rig.Obj{"op": "focus", "window": terminal}, map[string]string{editor: "shown", terminal: "focused"})
	seen = c.Do(seen, rig.Type("echo back >exports/back\n"))
	requireText(t, string(exported(c, "back")), "back\n")

	// An application closes in its own time.
	closeWith := func(what string, step rig.Obj, want map[string]string) {
		t.Helper()
		c.Do(seen, step)
		rig.Eventually(t, "the windows after "+what, want, func() map[string]string {
			seen = c.Observe()
			return states(seen)
		})
	}
	closeWith("the close button", clickButton(seen, closeButton), map[string]string{editor: "focused"})
	closeWith("alt+F4", rig.Key("alt+F4"), map[string]string{})
}

func TestAWindowStepWaitsAndTheBatchGoesOn(t *testing.T) {
	c := shellDesktop(t, nil)
	first := launch(c, "mousepad").Focused()
	seen := launch(c, "terminal")
	to := func(state, window string) rig.Obj { return rig.Obj{"op": "window", "state": state, "window": window} }
	width := func() string {
		return c.Bash("xwininfo -id " + first.ID + " | awk '/Width|Map State/ { print $NF }' | xargs")
	}

	seen = c.Do(seen, to("maximized", first.ID), rig.Type("one"))
	rig.Equal(t, "maximised", width(), fmt.Sprint(seen.Width, " IsViewable"))
	seen = c.Do(seen, to("minimized", ""), rig.Type("echo two >exports/typed\n"))
	rig.Equal(t, "minimised", width(), fmt.Sprint(seen.Width, " IsUnMapped"))
	requireText(t, string(exported(c, "typed")), "two\n")
	seen = c.Do(seen, to("closed", ""), to("normal", first.ID))
	rig.Equal(t, "restored", width(), fmt.Sprint(first.Bounds.Width, " IsViewable"))
	rig.Equal(t, "the windows", len(seen.Windows), 1)

	seen = stopsAt(t, c.Act(seen, to("closed", ""), rig.Type("\n")), "target_changed", "executed", "skipped")
	seen = c.Do(seen, rig.Key("Escape"))
	c.Do(seen, to("closed", ""), waitForTitle("Save Changes"), rig.Obj{"op": "click", "name": "Save"}, chooseFile(exports+"kept.txt"))
	requireText(t, string(exported(c, "kept.txt")), "one")
}
