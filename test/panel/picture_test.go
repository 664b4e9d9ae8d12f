//go:build manual

package panel_test

import (
	"os"
	"testing"

	"odin-computerd/test/rig"
)

// TestThePictureForTheManual is what `make manual` runs to retake docs/panel.png.
func TestThePictureForTheManual(t *testing.T) {
	d := rig.Serve(t, nil)
	assistant := d.NewToken("assistant", "session,observe,act")
	earlier := assistant.With("X-Chat-Id", "notes")
	earlier.Session("start", obj{"task": "Write a haiku in Mousepad", "app": "mousepad"})
	earlier.Session("stop")

	c := assistant.With("X-Chat-Id", "handbook")
	seen := c.Session("start", obj{"task": "Draft a release checklist", "app": "writer"}).Observation
	seen = c.Do(seen, rig.Key("ctrl+1"), rig.Type("Release checklist\nWork through these in order, and stop at the first that fails.\n"))
	seen = c.Do(seen, rig.Key("ctrl+2"), rig.Type("Before the release\n"), rig.Key("F12"),
		rig.Type("Run the whole test suite on a clean machine.\nBuild the packages, and install each of them.\nRead the changelog aloud."))
	seen = c.Do(seen, obj{"op": "click", "x": 420, "y": 411, "count": 3})
	c.Do(seen, obj{"op": "click", "x": 600, "y": 411, "button": "right"})

	p := signedIn(t, d)
	p.resize(1440, 870)
	p.setScheme("light")
	p.awaitText("#live-state", "Live")
	p.awaitText("#actions", "Right click")
	p.await("the timeline's pictures have loaded",
		`[...document.querySelectorAll("#actions img")].slice(0, 4).filter((img) => img.naturalWidth > 0).length === 4`)
	rig.Must(t, os.WriteFile("../../docs/panel.png", p.screenshot(), 0o644))
}
