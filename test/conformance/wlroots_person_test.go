package conformance

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"odin-computerd/internal/wayland/wl"
	"odin-computerd/test/rig"
)

// keyY is the kernel's code of the key that is Y in the US and Z in Germany.
const keyY = 21

// wlrootsDesktop is how a person does things on sway or Hyprland. Its strings are commands for order.
type wlrootsDesktop struct {
	otherBackend                string
	firstMonitor, secondMonitor string

	order func(t testing.TB, command string)
	// setMonitor's transform is wl_output's.
	setMonitor func(name string, scale float64, transform int) string
	// addMonitor makes one of 800×1200 at scale 2, apart from the first and lower. It has room for the receiver.
	addMonitor                                     []string
	removeMonitor, focusMonitor, powerOff, powerOn string
	arrangements, hidings                          []arrangement
	listWindows                                    []string // a whole command line
	// shift moves a floating window right and down, and leaves the pointer where it is.
	shift string
	// unknownLock is the blocker under a screen locker that the product has not heard of.
	unknownLock string

	// germanize turns on Caps Lock and the second of the layouts US and German.
	germanize        func(testing.TB) (undo func())
	pressY, useMouse func(testing.TB)
}

// arrangement is a way to place the focused window.
type arrangement struct {
	name, do, undo string
	showsOther     bool
}

var wlrootsDesktops = map[string]wlrootsDesktop{}

func wlrootsSettings(backend string) rig.Obj {
	return rig.Obj{
		"environment": "existing_session", "platform": "wayland", "wayland_backend": backend, "consent": "preapproved",
		"wayland_display": os.Getenv("WAYLAND_DISPLAY"), "wayland_bus_address": os.Getenv("DBUS_SESSION_BUS_ADDRESS"),
	}
}

func inLab(t testing.TB, argv ...string) string {
	t.Helper()
	output, err := exec.Command(argv[0], argv[1:]...).Output()
	if err != nil {
		t.Fatalf("%q: %v: %s", argv, err, output)
	}
	return strings.TrimSpace(string(output))
}

func dialLab(t testing.TB) *wl.Conn {
	t.Helper()
	conn, err := wl.Dial(filepath.Join(os.Getenv("XDG_RUNTIME_DIR"), os.Getenv("WAYLAND_DISPLAY")))
	rig.Must(t, err)
	t.Cleanup(conn.Close)
	return conn
}

func mustBind[T any, P wl.Object[T]](t testing.TB, conn *wl.Conn) P {
	t.Helper()
	bound, err := wl.Bind[T, P](conn, 1, 1)
	rig.Must(t, err)
	return bound
}

// showLayer shows a bar of 60 units along the top, or else a launcher that takes the keyboard.
func showLayer(t *testing.T, asBar bool) (remove func()) {
	const topLayer, topEdge, exclusive, width, height = 2, 1, 1, 600, 60
	conn := dialLab(t)
	surface := mustBind[wl.Compositor](t, conn).CreateSurface()
	layer := mustBind[wl.LayerShell](t, conn).GetLayerSurface(surface, nil, topLayer, "test")
	layer.SetSize(width, height)
	if asBar {
		layer.SetAnchor(topEdge)
		layer.SetExclusiveZone(height)
	} else {
		layer.SetKeyboardInteractivity(exclusive)
	}
	configured := false
	layer.OnConfigure = func(serial, _, _ uint32) {
		layer.AckConfigure(serial)
		configured = true
	}
	surface.Commit()
	rig.Must(t, conn.Await(time.Now().Add(time.Minute), func() bool { return configured }))
	buffer, _, err := mustBind[wl.Shm](t, conn).NewBuffer(width, height, 4*width, 1)
	rig.Must(t, err)
	surface.Attach(buffer, 0, 0)
	surface.Commit()
	rig.Must(t, conn.RoundTrip())
	return conn.Close
}
