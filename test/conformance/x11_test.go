package conformance

import "odin-computerd/test/rig"

func init() {
	stacks["x11"] = stack{
		settings:   func(desk *rig.Desktop) rig.Obj { return desk.Settings(nil) },
		afterDeath: "measured", tellsPointer: true, tellsMenus: true, switchesWindows: true,
	}
	// X11 is what runs outside a lab.
	onStack("Labs", runLabs, "x11")
}
