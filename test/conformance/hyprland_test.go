package conformance

import (
	"fmt"
	"os"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func init() {
	stacks["hyprland"] = stack{
		settings:   func(*rig.Desktop) rig.Obj { return wlrootsSettings("hyprland") },
		afterDeath: "acknowledged", tellsPointer: true, switchesWindows: true, typesAnything: true,
	}
	wlrootsDesktops["hyprland"] = wlrootsDesktop{
		otherBackend: "wlroots", firstMonitor: "Virtual-1", secondMonitor: "Second",
		order: hyprctl,
		setMonitor: func(name string, scale float64, transform int) string {
			return fmt.Sprintf("keyword monitor %s,%s@60,0x0,%g,transform,%d", name, os.Getenv("LAB_MONITORS"), scale, transform)
		},
		addMonitor:    []string{"keyword monitor Second,800x1200@60,1500x200,2", "output create headless Second"},
		removeMonitor: "output remove Second",
		focusMonitor:  "dispatch focusmonitor ", powerOff: "dispatch dpms off %s", powerOn: "dispatch dpms on %s",
		arrangements: []arrangement{
			{"floating", "dispatch setfloating", "dispatch settiled", true},
			{"fullscreen", "dispatch fullscreen 0", "dispatch fullscreen 0", false},
			{"maximised", "dispatch fullscreen 1", "dispatch fullscreen 1", false},
		},
		hidings: []arrangement{
			{name: "workspace", do: "dispatch workspace 7", undo: "dispatch workspace previous"},
			{name: "scratchpad", do: "dispatch movetoworkspacesilent special", undo: "dispatch togglespecialworkspace"},
		},
		shift:       "dispatch moveactive 30 20",
		listWindows: []string{"hyprctl", "clients"}, unknownLock: "screen_locked",
		germanize: func(t testing.TB) func() {
			hyprctl(t, "keyword input:kb_layout us,de")
			hyprctl(t, "switchxkblayout qemu-virtio-keyboard 1")
			qemu(t, "sendkey", "caps_lock")
			rig.Eventually(t, "Caps Lock is on", true,
				func() bool { return strings.Contains(inLab(t, "hyprctl", "devices"), "capsLock: yes") })
			return func() {
				qemu(t, "sendkey", "caps_lock")
				hyprctl(t, "keyword input:kb_layout us")
			}
		},
		pressY: func(t testing.TB) { qemu(t, "sendkey", "y") },
		useMouse: func(t testing.TB) {
			qemu(t, "mouse_button", "4")
			qemu(t, "mouse_button", "0")
		},
	}
}

func hyprctl(t testing.TB, command string) {
	t.Helper()
	rig.Equal(t, "hyprctl "+command, inLab(t, append([]string{"hyprctl"}, strings.Fields(command)...)...), "ok")
}

func qemu(t testing.TB, arguments ...string) {
	t.Helper()
	inLab(t, append([]string{os.Getenv("LAB_QEMU")}, arguments...)...)
}
