package kwin

import (
	"strings"
	"testing"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/fault"
)

const (
	toplevel = "KWin::XdgToplevelWindow"
	popup    = "KWin::XdgPopupWindow"

	compositorPID, consentPID = 10, 11
)

var (
	editor = window{ID: "editor", Type: toplevel, PID: 20, Shown: true}
	viewer = window{ID: "viewer", Type: toplevel, PID: 21, Shown: true}
	panel  = window{ID: "panel", Type: "KWin::LayerShellV1Window", PID: 22, Shown: true, Special: true}
)

func popupOf(parent window) window {
	return window{ID: parent.ID + "'s popup", Parent: parent.ID, Type: popup, PID: parent.PID, Shown: true, Popup: true}
}

func TestWhoHasTheKeysAndWhatIsReserved(t *testing.T) {
	tooltip := popupOf(panel)
	tooltip.Tooltip = true
	circular := window{ID: "self", Parent: "self", Type: popup, PID: 23, Shown: true, Popup: true}
	for name, c := range map[string]struct {
		top       window
		takesKeys bool
		kind      desktop.Kind
		pid       int
	}{
		"the active window's menu": {popupOf(editor), false, desktop.Popup, editor.PID},
		"another window's tooltip": {popupOf(viewer), false, desktop.Popup, viewer.PID},
		"a panel's menu":           {popupOf(panel), true, desktop.Reserved, 0},
		"a panel's tooltip":        {tooltip, false, desktop.Reserved, 0},
		"KWin's own menu":          {window{ID: "menu", Type: ownType, PID: -1, Shown: true, Popup: true}, true, desktop.Reserved, 0},
		"the consent dialog":       {window{ID: "consent", Type: toplevel, PID: consentPID, Shown: true}, false, desktop.Reserved, 0},
		"the on-screen keyboard":   {window{ID: "keys", Type: toplevel, PID: compositorPID, Shown: true}, false, desktop.Reserved, 0},
		"an X11 window":            {window{ID: "x", Type: x11Type, PID: editor.PID, Shown: true}, false, desktop.Normal, 0},
		"a type of a later KWin":   {window{ID: "new", Type: "KWin::Other", PID: 24, Shown: true}, false, desktop.Normal, 0},
		"its own parent":           {circular, true, desktop.Popup, circular.PID},
	} {
		state := report{Windows: []window{c.top, panel, editor, viewer}, Active: editor.ID}.state(compositorPID, consentPID)
		top, focus := state.Stack[0], surfaceOf(editor.ID)
		if c.takesKeys {
			focus = top.Surface
		}
		if state.Focus != focus || top.Kind != c.kind || top.PID != c.pid {
			t.Errorf("%s: has the keys %v, kind %d, pid %d; want %+v", name, state.Focus == top.Surface, top.Kind, top.PID, c)
		}
	}
	if focus := (report{Windows: []window{editor}, Active: editor.ID, Grabbed: true}).state().Focus; focus != 0 {
		t.Error("a window has the keys during an overview")
	}
}

func TestAnAnswerOfAnotherShapeIsRefused(t *testing.T) {
	for _, answer := range []string{
		"", `{"version":2}`, `{"version":1,"windows":[{"frame":[0,0,1e12,1]}]}`,
		`{"version":1,"windows":[{}` + strings.Repeat(",{}", maxWindows) + `]}`,
		`{"version":1,"active":"` + strings.Repeat("a", maxAnswer) + `"}`,
	} {
		if _, err := readReport(answer); !fault.Is(err, fault.DesktopUnavailable) {
			t.Errorf("%.60s gave %v", answer, err)
		}
	}
}
