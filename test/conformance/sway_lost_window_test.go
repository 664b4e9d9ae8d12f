package conformance

import (
	"regexp"
	"slices"
	"strings"
)

// windowLost is in the output of a test that failed while sway did not show an X11 window.
// wlroots 0.18 never maps one whose first buffer it reads before Xwayland has named its surface.
const windowLost = "sway has lost an X11 window"

var x11WindowID = regexp.MustCompile(`0x[0-9a-f]+`)

// noteLostWindow must run before the test's cleanups, which end the window's program.
func (s *fixture) noteLostWindow() {
	if stackName != "sway" || !s.t.Failed() {
		return
	}
	windows := x11WindowID.FindAllString(s.desk.Shell("xwininfo -root -children"), -1)
	shown := x11WindowID.FindAllString(s.desk.Shell("xprop -root _NET_CLIENT_LIST"), -1)
	for _, id := range windows {
		if !slices.Contains(shown, id) && strings.Contains(s.desk.Shell("xprop -id "+id+" WM_STATE"), "Normal") {
			s.t.Log(windowLost+":", id)
		}
	}
}
