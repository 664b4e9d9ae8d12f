package apps

import (
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func launch(c rig.Client, app string) *rig.Reply {
	c.T.Helper()
	reply := c.Session("launch", rig.Obj{"app": app})
	if reply.Error != nil || reply.Observation == nil {
		c.T.Fatalf("launch %s: %s", app, reply)
	}
	return reply.Observation
}

func TestASecondApplicationSharesTheWorkspace(t *testing.T) {
	c, seen := open(t, "mousepad")
	save(c, c.Do(seen, rig.Type(note)), "note.txt")
	seen = launch(c, "terminal")
	requireMainWindow(t, seen, "xterm", 2)
	c.Do(seen, rig.Type("mv exports/note.txt exports/moved.txt\n"))
	requireText(t, string(exported(c, "moved.txt")), savedNote)
}

func TestAMissingApplicationBlocksNoOther(t *testing.T) {
	apps := rig.Obj{"absent": rig.Obj{"command": []string{"/usr/bin/odin-absent"}}}
	// Linux Mint has xed.
	if _, err := exec.LookPath("xed"); err == nil {
		apps["xed"] = apps["absent"]
	}
	c := overHTTP(t, rig.Serve(t, rig.Obj{"apps": apps}))
	refusal := c.Session("start", rig.Obj{"app": "xed"})
	rig.Failed(t, refusal, "app_unavailable")
	rig.Equal(t, "the remedy names another", strings.Contains(refusal.Error.Remedy, "mousepad"), true)
	c.Start("mousepad")
	for _, app := range []string{"xed", "absent", "unheard-of"} {
		rig.Failed(t, c.Session("launch", rig.Obj{"app": app}), "app_unavailable")
		rig.Equal(t, app+" is offered", slices.Contains(c.Session("status").Capabilities.Apps, app), false)
	}
	requireMainWindow(t, launch(c, "terminal"), "xterm", 2)
}

func TestAnOperatorsApplicationGetsItsEnvAndPaths(t *testing.T) {
	folder := rig.TempDir(t)
	program := filepath.Join(folder, "greet")
	rig.Must(t, os.WriteFile(program, []byte(`#!/bin/sh
here=$(dirname "$0")
{ echo "$GREETING"; cat "$here/data"; touch "$here/data" 2>/dev/null || echo read-only; } >/workspace/exports/report
exec xterm -T Greeter
`), 0o600))
	data := filepath.Join(folder, "data")
	rig.Must(t, os.WriteFile(data, []byte("from the host\n"), 0o600))
	// Writable for anyone, so that only the mount can refuse.
	for _, path := range []string{program, data, folder} {
		rig.Must(t, os.Chmod(path, 0o777))
	}
	c := overHTTP(t, rig.Serve(t, rig.Obj{"apps": rig.Obj{
		"greeter": rig.Obj{"command": []string{program}, "env": rig.Obj{"GREETING": "grüß dich"}, "read_only_paths": []string{folder}},
	}}))
	rig.Equal(t, "the title", c.Start("greeter").Focused().Title, "Greeter")
	requireText(t, string(c.Export("report")), "grüß dich\nfrom the host\nread-only\n")
}
