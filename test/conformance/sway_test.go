package conformance

import (
	"fmt"
	"os"
	"testing"

	"odin-computerd/internal/wayland/wl"
	"odin-computerd/test/rig"
)

func init() {
	stacks["sway"] = stack{
		settings: func(desk *rig.Desktop) rig.Obj {
			// With no other device on the seat, GTK would forget by itself what a dead guardian held.
			if os.Getenv("LAB_BARE_SEAT") == "" {
				swayDevices = plugIntoSway(desk.T)
			}
			return wlrootsSettings("wlroots")
		},
		afterDeath: "acknowledged", switchesWindows: true, typesAnything: true,
	}
	wlrootsDesktops["sway"] = wlrootsDesktop{
		otherBackend: "hyprland", firstMonitor: "HEADLESS-1", secondMonitor: "HEADLESS-2",
		order: func(t testing.TB, command string) { inLab(t, "swaymsg", "--", command) },
		setMonitor: func(name string, scale float64, transform int) string {
			// sway counts its turns clockwise.
			turns := []string{"normal", "270", "180", "90", "flipped", "flipped-270", "flipped-180", "flipped-90"}
			return fmt.Sprintf("output %s scale %g transform %s", name, scale, turns[transform])
		},
		addMonitor:    []string{"create_output", "output HEADLESS-2 resolution 800x1200 scale 2 position 1500 200"},
		removeMonitor: "output HEADLESS-2 unplug",
		focusMonitor:  "focus output ", powerOff: "output %s power off", powerOn: "output %s power on",
		arrangements: []arrangement{
			{"floating", "floating enable", "floating disable", true},
			{"fullscreen", "fullscreen enable", "fullscreen disable", false},
			{"tabbed", "layout tabbed", "layout splith", false},
			{"stacked", "layout stacking", "layout splith", false},
		},
		hidings: []arrangement{
			{name: "workspace", do: "workspace 7", undo: "workspace back_and_forth"},
			{name: "scratchpad", do: "move scratchpad", undo: "scratchpad show"},
		},
		shift:       "move right 30 px, move down 20 px",
		listWindows: []string{"swaymsg", "-t", "get_tree"}, unknownLock: "no_focused_application",
		germanize: func(t testing.TB) func() { swayDevices.lockSecondLayout(); return func() {} },
		pressY:    func(testing.TB) { swayDevices.tap(keyY) },
		useMouse:  func(testing.TB) { swayDevices.nudge() },
	}
	labs = append(labs,
		lab{name: "sway", stack: "sway", tests: "."},
		lab{name: "sway-bare-scaled", stack: "sway", tests: "TestActs", env: []string{"LAB_BARE_SEAT=1", "LAB_MONITORS=1600x1000@1.25"}},
	)
}

// swayDevices are those of the running test.
var swayDevices *swayPerson

// swayPerson stands in for a real keyboard and mouse, which a headless sway lacks.
type swayPerson struct {
	t        testing.TB
	conn     *wl.Conn
	keyboard *wl.VirtualKeyboard
	pointer  *wl.VirtualPointer
}

func plugIntoSway(t testing.TB) *swayPerson {
	conn := dialLab(t)
	seat := mustBind[wl.Seat](t, conn)
	p := &swayPerson{
		t, conn, mustBind[wl.VirtualKeyboardManager](t, conn).CreateVirtualKeyboard(seat),
		mustBind[wl.VirtualPointerManager](t, conn).CreateVirtualPointer(seat),
	}
	text := inLab(t, "xkbcli", "compile-keymap", "--layout", "us,de") + "\x00"
	file, err := wl.NewMemory(len(text))
	rig.Must(t, err)
	defer file.Close()
	_, err = file.WriteString(text)
	rig.Must(t, err)
	p.keyboard.Keymap(1, file, uint32(len(text)))
	rig.Must(t, conn.RoundTrip())
	return p
}

func (p *swayPerson) lockSecondLayout() {
	const capsLock = 2
	p.keyboard.Modifiers(0, 0, capsLock, 1)
	rig.Must(p.t, p.conn.RoundTrip())
}

func (p *swayPerson) tap(key uint32) {
	p.keyboard.Key(1, key, 1)
	p.keyboard.Key(2, key, 0)
	rig.Must(p.t, p.conn.RoundTrip())
}

func (p *swayPerson) nudge() {
	p.pointer.Motion(1, 3, 3)
	p.pointer.Frame()
	rig.Must(p.t, p.conn.RoundTrip())
}
