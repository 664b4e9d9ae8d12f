// Package shell_test runs the workspace tools in real sandboxes.
package shell_test

import (
	"encoding/json"
	"maps"
	"slices"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

// A test that depends on timing, or that loads the machine, does not call t.Parallel, and so runs alone.
func TestMain(m *testing.M) { rig.MainParallel(m, 3) }

// result is a workspace tool's reply.
type result struct {
	*rig.Reply   `json:"-"`
	Output       string
	ExitCode     *int `json:"exit_code"`
	OmittedBytes int  `json:"omitted_bytes"`
}

func resultOf(t testing.TB, reply *rig.Reply) result {
	t.Helper()
	if reply == nil {
		t.Fatal("no reply came")
	}
	r := result{Reply: reply}
	rig.Must(t, json.Unmarshal(reply.Raw, &r))
	return r
}

// ending gives the status, the error's code and the exit code, which is -1 if absent.
func (r result) ending() [3]any {
	if r.ExitCode == nil {
		return [3]any{r.Status, r.Code(), -1}
	}
	return [3]any{r.Status, r.Code(), *r.ExitCode}
}

var succeeded = [3]any{"executed", "", 0}

func tool(c rig.Client, name string, arguments obj) result {
	c.T.Helper()
	return resultOf(c.T, c.Tool(name, arguments))
}

// done returns the output of a call that must succeed.
func done(c rig.Client, name string, arguments obj) string {
	c.T.Helper()
	r := tool(c, name, arguments)
	if r.HTTP != 200 || r.Status != "executed" || r.ExitCode != nil && *r.ExitCode != 0 {
		c.T.Fatalf("%s %.200v: %s", name, arguments, r)
	}
	return r.Output
}

func sh(c rig.Client, command string) string {
	c.T.Helper()
	return done(c, "bash_tool", obj{"command": command})
}

// begin runs a command in the background. The channel gives its reply, or nil if none came.
func begin(c rig.Client, command string, more obj) <-chan *rig.Reply {
	arguments, replied := obj{"command": command, "timeout_s": 600}, make(chan *rig.Reply, 1)
	maps.Copy(arguments, more)
	go func() {
		reply, _ := c.Try("POST", "/api/tools/bash_tool", arguments)
		replied <- reply
	}()
	return replied
}

// sleeper finds, among the daemon's descendants, the one `sleep` with that argument.
func sleeper(d *rig.Daemon, seconds string) (found rig.Process) {
	d.T.Helper()
	rig.Eventually(d.T, "sleep "+seconds+" runs", true, func() bool {
		family := rig.Descendants(d.PID())
		i := slices.IndexFunc(family, func(p rig.Process) bool { return slices.Equal(p.Argv, []string{"sleep", seconds, ""}) })
		if i >= 0 {
			found = family[i]
		}
		return i >= 0
	})
	return found
}

// refused requires that error, with those words in its message or remedy.
func refused(c rig.Client, name string, arguments obj, code string, words ...string) {
	c.T.Helper()
	reply := c.Tool(name, arguments)
	rig.Failed(c.T, reply, code)
	rig.Equal(c.T, "the status and its class", [2]any{reply.Status, reply.HTTP / 100}, [2]any{"refused", 4})
	rig.Contains(c.T, reply.Error.Message+" "+reply.Error.Remedy, words...)
}

func quoted(word string) string { return "'" + strings.ReplaceAll(word, "'", `'\''`) + "'" }
