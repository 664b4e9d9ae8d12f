//go:build guest

// Package guest tests the .deb under a real systemd, and an attached desktop on
// Xorg with a keyboard of its own. It installs packages and starts services, so
// it runs only as root in the lab's guest: see `make qualify`.
package guest

import (
	"fmt"
	"os"
	"os/exec"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

const unit = "odin-computerd.service"

func TestMain(m *testing.M) {
	if os.Getenv("LAB_STACK") != "system" || os.Getenv("LAB_PACKAGE") == "" {
		fmt.Fprintln(os.Stderr, "These tests change the system. Run them through `lab/guest system`, with LAB_PACKAGE naming the .deb.")
		os.Exit(1)
	}
	os.Exit(m.Run())
}

// run returns what a command printed, and fails the test if the command fails.
func run(t *testing.T, argv ...string) string {
	t.Helper()
	output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("%q: %v\n%s", argv, err, output)
	}
	return strings.TrimSpace(string(output))
}

// read returns a file's text, or "" if it has gone.
func read(path string) string {
	text, _ := os.ReadFile(path)
	return strings.TrimSpace(string(text))
}

// install installs the .deb unless an earlier test has, and leaves the next test no store.
func install(t *testing.T) {
	t.Helper()
	if _, err := os.Stat("/usr/bin/odin-computerd"); err != nil {
		run(t, "dpkg", "--install", os.Getenv("LAB_PACKAGE"))
	}
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(run(t, "journalctl", "--no-pager", "--lines=40", "--output=short-monotonic"))
		}
		rig.Must(t, os.RemoveAll("/var/lib/odin/computer"))
	})
}
