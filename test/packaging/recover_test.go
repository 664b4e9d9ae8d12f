package packaging

import (
	"net"
	"os"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// dieHolding kills the daemon, its worker and its guardian in mid-drag, and returns a retry of that drag.
func dieHolding(t *testing.T) (d *rig.Daemon, desk *rig.Desktop, retry func() *rig.Reply) {
	d, seen, desk, receiver := rig.Attached(t, nil)
	processes := []rig.Process{d.Process("guardian"), d.Process("worker"), d.Process("daemon")}
	drag := rig.Obj{
		"op": "drag", "points": []rig.Obj{seen.At(50, 50, nil), seen.At(600, 150, nil)},
		"modifiers": []string{"shift"}, "duration_ms": 1500,
	}
	d.Begin(seen, nil, drag)
	rig.Eventually(t, "down in the receiver", 2, func() int { return receiver.Received().Held() })
	// Stopped first, so that none answers another's death.
	for _, signal := range []syscall.Signal{syscall.SIGSTOP, syscall.SIGKILL} {
		for _, process := range processes {
			process.Signal(signal)
		}
	}
	d.Kill()
	rig.Equal(t, "down with nothing running", desk.Held(), []string{"button[1]", "key[50]"})
	return d, desk, func() *rig.Reply { return d.Act(seen, drag) }
}

func TestRecoverOnlyReleasesWhatADeadServiceHeld(t *testing.T) {
	d, desk, retry := dieHolding(t)
	// With its port taken, a run that tried to serve would fail.
	port, err := net.Listen("tcp", strings.TrimPrefix(d.URL, "http://"))
	rig.Must(t, err)
	rig.Contains(t, output(t, d.Command("serve", "--recover-only")), "no input is left held")
	rig.Must(t, port.Close())
	rig.Equal(t, "down after the recovery", desk.Held(), nil)

	d.Launch()
	receipt := retry()
	rig.Equal(t, "the receipt", []any{receipt.Replayed, receipt.Input}, []any{true, "released"})
}

func TestRecoverOnlyFailsWithoutProof(t *testing.T) {
	d, desk, _ := dieHolding(t)
	desk.Server.Signal(syscall.SIGSTOP)
	printed, status := d.CLI("serve", "--recover-only")
	desk.Server.Signal(syscall.SIGCONT)
	rig.Equal(t, "the exit status", status, 1)
	rig.Contains(t, printed, "session_quarantined")

	output(t, d.Command("serve", "--recover-only"))
	rig.Equal(t, "down once the server answers", desk.Held(), nil)
}

func TestRecoverOnlyProvisionsNothing(t *testing.T) {
	d := rig.Configure(t, rig.Obj{"api_token": ""}, rig.Obj{"enabled": true})
	output(t, d.Command("serve", "--recover-only"))
	entries, err := os.ReadDir(d.Dir)
	rig.Must(t, err)
	rig.Equal(t, "the files beside the configuration", len(entries)-1, 0)
}
