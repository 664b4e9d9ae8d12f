package conformance

import (
	"os"

	"odin-computerd/test/rig"
)

func init() {
	stacks["gnome"] = stack{
		settings: func(*rig.Desktop) rig.Obj {
			return rig.Obj{
				"environment": "existing_session", "platform": "wayland", "wayland_backend": "portal",
				"wayland_bus_address": os.Getenv("DBUS_SESSION_BUS_ADDRESS"), "wayland_display": os.Getenv("WAYLAND_DISPLAY"),
			}
		},
		share: shareAllOfGNOME, afterDeath: "qualified_stack", tellsPointer: true, tellsMenus: true,
	}
	labs = append(labs,
		lab{name: "gnome", stack: "gnome"},
		lab{name: "gnome-monitors", stack: "gnome", tests: "TestDesktop/(Monitors|LockedMode)",
			env: []string{"LAB_MONITORS=1280x800@1.25 1024x768", "LAB_SHELL_EVAL=on"}})
}
