//go:build lab

package remote_test

import (
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

func TestCommandFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	for words, keys := range map[string]obj{
		"no-such-program":    {"command": []string{"no-such-program"}},
		"image not known":    {"command": []string{"sh", "-c", "echo image not known >&2; exit 125"}},
		"keeps no workspace": {"workspace": "persistent"},
	} {
		d := serve(t, keys)
		rig.Contains(t, d.Session("start").Error.Message, words)
		rig.Equal(t, "the state", d.Session("status").State, "closed")
	}
}

func TestCommandsEndIsEvidenceOnlyIfItReportsTheWorkers(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	d.Tool("bash_tool", obj{"command": "kill -KILL $PPID"})
	rig.Equal(t, "after the worker's death", d.AwaitState("closed").EndReason, "desktop_lost")

	d.Start("")
	rig.Descendants(d.PID())[0].Signal(syscall.SIGKILL)
	rig.Equal(t, "after the command's own", d.AwaitState("quarantined").Cleanup.Complete, false)
}

func TestCommandsWorkerReapsOrphansAsTheFirstProcess(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	orphan := d.Bash("(sleep 0.1 & echo $!)")
	rig.Eventually(t, "the orphan", "gone", func() string { return d.Bash("test -e /proc/" + orphan + " || echo gone") })
	rig.Equal(t, "the daemon's pipe", d.Bash("ls /proc/1/fd /proc/$PPID/fd 2>&1 | grep -c denied"), "2")
}
