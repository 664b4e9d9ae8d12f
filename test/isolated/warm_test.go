package isolated_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

func awaitWarm(d *rig.Daemon, want int) {
	d.T.Helper()
	rig.Eventually(d.T, "warm desktops", want, func() int { return d.Call("GET", "/api/computer", nil).WarmDesktops })
}

func running(d *rig.Daemon, program string) []rig.Process {
	return slices.DeleteFunc(rig.Descendants(d.PID()),
		func(p rig.Process) bool { return filepath.Base(p.Argv[0]) != program || !p.Alive() })
}

// startWarm requires that the session gets the one desktop that is waiting.
func startWarm(d *rig.Daemon, c rig.Client, app string) (*rig.Reply, rig.Process) {
	d.T.Helper()
	awaitWarm(d, 1)
	servers := running(d, "Xvfb")
	rig.Equal(d.T, "X servers before the start", len(servers), 1)
	seen := c.Start(app)
	c.Bash("touch /tmp/taken")
	_, err := os.Stat(fmt.Sprintf("/proc/%d/root/tmp/taken", servers[0].PID))
	rig.Must(d.T, err)
	return seen, servers[0]
}

func TestAWarmDesktopIsFreshAndUsedOnce(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"warm_desktops": 1})
	for round := range 4 {
		text := fmt.Sprint("round ", round)
		seen, server := startWarm(d, d.Client, "receiver")
		rig.Equal(t, "windows", len(seen.Windows), 1)
		d.Do(seen, rig.Type(text))
		rig.Eventually(t, "the text", text, func() string { return d.Received().Text("notes") })
		rig.Equal(t, "what earlier rounds left",
			d.Bash("cat ~/mark /workspace/mark 2>/dev/null; echo x | tee ~/mark /workspace/mark"), "x")
		rig.Equal(t, "the clean-up is complete", d.Session("stop").Cleanup.Complete, true)
		rig.Eventually(t, "its X server runs", false, server.Alive)
	}
}

func TestAnApplicationAskedForTwiceIsOpenedInAdvance(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"warm_desktops": 1})
	twice := func() rig.Process {
		for range 2 {
			startWarm(d, d.Client, "receiver")
			d.Session("stop")
		}
		awaitWarm(d, 1)
		waiting := running(d, "python3")
		rig.Equal(t, "receivers that wait", len(waiting), 1)
		return waiting[0]
	}
	waiting := twice()
	rig.Equal(t, "windows for a start that asks for none", d.Start("").Windows, []rig.Window{})
	rig.Eventually(t, "the unwanted one runs", false, waiting.Alive)
	d.Session("stop")

	waiting = twice()
	waiting.Signal(syscall.SIGKILL)
	rig.Eventually(t, "the killed one runs", false, waiting.Alive)
	seen, _ := startWarm(d, d.Client, "receiver")
	d.Do(seen, rig.Type("again"))
	rig.Eventually(t, "the text", "again", func() string { return d.Received().Text("notes") })
}

func TestAWarmDesktopBecomesItsChats(t *testing.T) {
	t.Parallel()
	seed := rig.TempDir(t)
	rig.Must(t, os.WriteFile(filepath.Join(seed, "seed.txt"), []byte("sown"), 0o644))
	for _, workspace := range []string{"disposable", "persistent"} {
		t.Run(workspace, func(t *testing.T) {
			d := rig.Serve(t, obj{"warm_desktops": 1, "workspace": workspace, "workspace_seed": seed})
			startWarm(d, d.Client, "")
			rig.Equal(t, "the upload", d.Call("POST", "/api/uploads/a/in.txt", []byte(" and grown")).Code(), "")
			d.Bash("cat seed.txt /mnt/user-data/uploads/in.txt | tee kept.txt >/mnt/user-data/outputs/out.txt")
			d.Session("stop")
			rig.Equal(t, "the output", string(d.Call("GET", "/files/a/out.txt", nil).Raw), "sown and grown")

			// A chat with files starts cold, and leaves the warm desktop to another.
			awaitWarm(d, 1)
			kept := map[string]string{"persistent": "sown and grown"}[workspace]
			rig.Equal(t, "its files", d.Bash("cat kept.txt /mnt/user-data/uploads/in.txt 2>/dev/null; true"),
				strings.TrimSpace(kept+" and grown"))
			d.Session("stop")
			other := d.With("X-Chat-Id", "b")
			startWarm(d, other, "")
			rig.Equal(t, "another chat's files", other.Bash("find /workspace /mnt/user-data -type f"), "/workspace/seed.txt")
		})
	}
}

func TestWarmDesktopsKeepToTheLimitsAndAreReplaced(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"warm_desktops": 2, "max_sessions": 2})
	servers := func() int { return len(running(d, "Xvfb")) }
	awaitWarm(d, 2)
	for _, program := range []string{"Xvfb", "guardian"} {
		before := running(d, "Xvfb")
		running(d, program)[0].Signal(syscall.SIGKILL)
		rig.Eventually(t, "desktops that outlive one's "+program, 1, func() int { return len(rig.Survivors(before)) })
		rig.Eventually(t, "X servers", 2, servers)
		awaitWarm(d, 2)
	}
	d.Start("")
	d.With("X-Chat-Id", "b").Start("")
	awaitWarm(d, 0)
	rig.Equal(t, "X servers with every session in use", servers(), 2)
	d.Session("stop")
	awaitWarm(d, 1)

	d.Admin("enabled", obj{"enabled": false})
	rig.Eventually(t, "processes while disabled", 0, func() int { return len(rig.Descendants(d.PID())) })
	rig.Eventually(t, "spare folders while disabled", 0, func() int {
		left, _ := os.ReadDir(filepath.Join(d.Store, "chats", "transit"))
		return len(left)
	})
	d.Admin("enabled", obj{"enabled": true})
	awaitWarm(d, 2)
	family := rig.Descendants(d.PID())
	d.Kill()
	rig.Eventually(t, "processes that outlive the daemon", 0, func() int { return len(rig.Survivors(family)) })
}
