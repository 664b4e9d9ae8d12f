package conformance

import (
	"os/exec"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// windowLost is in the output of a test that failed while sway did not show an X11 window.
// wlroots 0.18 never maps one whose first buffer it reads before Xwayland has named its surface.
const windowLost = "sway has lost an X11 window"

var x11WindowID = regexp.MustCompile(`0x[0-9a-f]+`)

func askXwayland(argv ...string) string {
	answer, _ := exec.Command(argv[0], argv[1:]...).Output()
	return string(answer)
}

// noteLostWindow must run before the test's cleanups, which end the window's program.
func noteLostWindow(t *testing.T) {
	if stackName != "sway" || !t.Failed() {
		return
	}
	windows := x11WindowID.FindAllString(askXwayland("xwininfo", "-root", "-children"), -1)
	shown := x11WindowID.FindAllString(askXwayland("xprop", "-root", "_NET_CLIENT_LIST"), -1)
	for _, id := range windows {
		if !slices.Contains(shown, id) && strings.Contains(askXwayland("xprop", "-id", id, "WM_STATE"), "Normal") {
			t.Log(windowLost+":", id)
		}
	}
}
