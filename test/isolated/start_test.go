package isolated_test

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"odin-computerd/internal/desktop"
	"odin-computerd/internal/geom"
	"odin-computerd/internal/x11/disposable"
	"odin-computerd/test/rig"
)

// slowOpenbox announces itself, and gets its fonts three seconds later, as in an image without a font cache.
const slowOpenbox = `#!/bin/sh
mkfifo /tmp/fonts.conf
(sleep 3; cat /etc/fonts/fonts.conf >/tmp/fonts.conf) &
FONTCONFIG_FILE=/tmp/fonts.conf exec /usr/bin/openbox "$@"
`

func TestTheFirstWindowIsShownWhenOpenboxStartsSlowly(t *testing.T) {
	t.Parallel()
	if !rig.IsCutOff(t) {
		sandbox := strings.Fields("--unshare-pid --ro-bind / / --proc /proc --dev /dev --tmpfs /tmp --dir /tmp/home --dir /tmp/bin")
		rig.RerunCutOff(t, 3*time.Minute, sandbox, "PATH=/tmp/bin:/usr/bin:/bin", "HOME=/tmp/home", "XDG_RUNTIME_DIR=/tmp")
		return
	}
	rig.Must(t, os.WriteFile("/tmp/bin/openbox", []byte(slowOpenbox), 0o700))
	d, err := disposable.Start(geom.Size{Width: 800, Height: 600})
	rig.Must(t, err)
	_, _, err = d.Run(desktop.App{Command: []string{"mousepad"}, Folder: "/tmp"})
	rig.Must(t, err)
	rig.Eventually(t, "the window is shown", true, func() bool {
		scene, err := d.Scene()
		rig.Must(t, err)
		return slices.ContainsFunc(scene.Windows(), func(window desktop.Window) bool { return window.Class == "Mousepad" })
	})
}
