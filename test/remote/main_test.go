//go:build lab

// Package remote_test holds every provider to the same promises. It tests the computer that ODIN_COMPUTER names,
// so run it through lab/conformance, which also chooses the tests that apply:
//
//	TestAny…      every provider
//	TestKept…     those that keep workspaces
//	TestCopied…   those whose files are copied to and from the daemon
//	TestLink…     those whose desktop outlives its link; LAB_LINK cuts that, so these run one at a time
//	TestSSH…, TestCommand…
package remote_test

import (
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

func TestMain(m *testing.M) {
	if os.Getenv("ODIN_COMPUTER") == "" {
		fmt.Fprintln(os.Stderr, "These tests need a computer. Run them through lab/conformance.")
		os.Exit(1)
	}
	rig.MainParallel(m, 2)
}

// labComputer returns the keys of the lab's computer.
func labComputer(t testing.TB) (keys obj) {
	t.Helper()
	rig.Must(t, json.Unmarshal([]byte(os.Getenv("ODIN_COMPUTER")), &keys))
	return keys
}

// serve returns a daemon that stops its sessions before it ends. Their desktops would wait for it otherwise.
func serve(t testing.TB, computer obj) *rig.Daemon {
	t.Helper()
	d := rig.Serve(t, computer)
	t.Cleanup(func() { _, _ = d.Try("POST", "/api/computer/stop", obj{}) })
	return d
}

// field returns a top-level field that rig.Reply lacks, or nil.
func field(t testing.TB, reply *rig.Reply, name string) any {
	t.Helper()
	var fields obj
	rig.Must(t, json.Unmarshal(reply.Raw, &fields))
	return fields[name]
}

func upload(c rig.Client, name string, content []byte) {
	c.T.Helper()
	rig.Equal(c.T, "the upload's error", c.Call("POST", "/api/uploads/a/"+name, content).Code(), "")
}

// output returns one of the chat's outputs, or "missing".
func output(c rig.Client, name string) string {
	c.T.Helper()
	reply := c.Call("GET", "/files/a/"+name, nil)
	if reply.HTTP == 404 {
		return "missing"
	}
	return string(reply.Raw)
}

// link has the lab cut, restore or delay every desktop's link. The test's end restores it.
func link(t testing.TB, arguments ...string) {
	t.Helper()
	if arguments[0] != "restore" {
		t.Cleanup(func() { link(t, "restore") })
	}
	if said, err := exec.Command(os.Getenv("LAB_LINK"), arguments...).CombinedOutput(); err != nil {
		t.Fatalf("LAB_LINK %q: %v\n%s", arguments, err, said)
	}
}
