package files_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

type kept struct {
	ID, Owner, Chat string
	Size            int64
	InUse           bool `json:"in_use"`
}

func workspaces(d *rig.Daemon) []kept {
	d.T.Helper()
	output, _ := d.CLI("workspace", "list", "--json")
	var reply struct{ Workspaces []kept }
	rig.Must(d.T, json.Unmarshal([]byte(output), &reply))
	return reply.Workspaces
}

func chatsOf(d *rig.Daemon) (chats []string) {
	for _, workspace := range workspaces(d) {
		chats = append(chats, workspace.Chat)
	}
	return chats
}

// age makes a chat look unused for that long.
func age(d *rig.Daemon, chat string, by time.Duration) {
	for _, workspace := range workspaces(d) {
		if workspace.Chat == chat {
			rig.Must(d.T, os.Chtimes(filepath.Join(d.Store, "chats", workspace.ID, "chat.json"), time.Time{}, time.Now().Add(-by)))
		}
	}
}

func makeSeed(t *testing.T) string {
	seed := rig.TempDir(t)
	rig.Must(t, os.Chmod(seed, 0o755))
	rig.Must(t, os.Mkdir(filepath.Join(seed, "exports"), 0o755))
	rig.Must(t, os.WriteFile(filepath.Join(seed, "exports", "template"), []byte("template\n"), 0o644))
	rig.Must(t, os.WriteFile(filepath.Join(seed, "run me"), []byte("#!/bin/sh\necho seeded\n"), 0o555))
	rig.Must(t, os.Symlink("run me", filepath.Join(seed, "link")))
	return seed
}

func TestAPersistentWorkspaceOutlivesACrashUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	asEachUser(t, obj{"workspace": "persistent", "workspace_seed": makeSeed(t)}, func(t *testing.T, d *rig.Daemon) {
		rig.Equal(t, "the seed", bash(d.Client, `./link; echo 'echo changed' >>'run me'; rm exports/template; echo out >exports/f
			mkdir -p shut/in; echo x >shut/in/x; chmod 0 shut/in shut`), "seeded")
		upload(d.Client, "a", "in", "x")
		age(d, "a", 30*24*time.Hour)
		d.Kill()
		d.Launch()
		rig.Equal(t, "an output with no session", string(d.Call("GET", "/files/a/f", nil).Raw), "out\n")
		rig.Equal(t, "after the crash, and the uploads' expiry",
			bash(d.Client, "./link; ls exports; ls /mnt/user-data/uploads"), "seeded\nchanged\nf")
		ann := withToken(d, "ann", "session,workspace")
		rig.Equal(t, "another owner's", bash(ann, "./link; ls exports"), "seeded\ntemplate")

		output, _ := d.CLI("workspace", "list")
		rig.Contains(t, output, "persistent", "in use", "ann", `"a"`)
		output, _ = d.CLI("workspace", "delete", "a")
		rig.Contains(t, output, "2 owners")
		output, status := d.CLI("workspace", "delete", "a", "--owner", "operator")
		rig.Contains(t, output, "session_busy")
		rig.Equal(t, "the exit status", status, 1)
		bash(d.Client, "chmod 0 shut/in shut /workspace/exports /workspace")
		d.Session("stop")
		rig.Equal(t, "after shutting itself out", bash(d.Client, "cat exports/f; chmod 0 shut"), "out")
		d.Session("stop")
		output, _ = d.CLI("workspace", "delete", workspaces(d)[1].ID)
		rig.Contains(t, output, "Deleted")
		rig.Equal(t, "left on the disk", inTransit(d), 0)
		rig.Failed(t, d.Call("GET", "/files/a/f", nil), "not_found")
		rig.Equal(t, "a new one", bash(d.Client, "./link; ls"), "seeded\nexports\nlink\nrun me")
	})
}

func TestEachDisposableWorkspaceIsSeededAfresh(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"workspace_seed": makeSeed(t)})
	for range 2 {
		rig.Equal(t, "the workspace", bash(d.Client, "./link; ls . exports; rm 'run me'; touch mine exports/mine"),
			"seeded\n.:\nexports\nlink\nrun me\n\nexports:\ntemplate")
		d.Session("stop")
	}
	rig.Equal(t, "the outputs", list(d.Client, "/api/outputs/a").names(), []string{"mine", "template"})
	rig.Eventually(t, "folders still to be removed", 0, func() int { return inTransit(d) })
	left, _ := filepath.Glob(filepath.Join(d.Store, "chats/*/scratch"))
	rig.Equal(t, "workspaces on the disk", left, nil)
}

func awaitEnd(c rig.Client, reason string) {
	c.T.Helper()
	rig.Eventually(c.T, "the session", "closed "+reason, func() string {
		status := c.Session("status")
		return status.State + " " + status.EndReason
	})
}

func TestAWorkspaceCannotFillTheDisk(t *testing.T) {
	const size = 64 << 20
	// Bounded, in case the product's own bound fails.
	const flood = "mkdir -p shut; cd shut; chmod 300 .; for i in $(seq 100); do head -c 30M /dev/zero >$RANDOM.$i; done"
	asEachUser(t, obj{"workspace": "persistent", "workspace_size": "64MiB"}, func(t *testing.T, d *rig.Daemon) {
		other := d.With("X-Chat-Id", "b")
		bash(other, "echo calm >note")
		rig.Equal(t, "one large file",
			bash(d.Client,
				"{ head -c 1G /dev/zero >big; } 2>/dev/null; stat -c %s big; rm big; fallocate -n -l 1G big 2>/dev/null || echo refused"),
			"67108864\nrefused")

		d.Tool("bash_tool", obj{"command": flood})
		awaitEnd(d.Client, "workspace_full")
		t.Logf("overshoot: %d MiB", (workspaces(d)[0].Size-size)>>20)
		rig.Equal(t, "the other chat", bash(other, "cat note"), "calm")
		rig.Equal(t, "making room", bash(d.Client, "chmod 700 shut; rm -r shut; echo done"), "done")
		d.Session("stop")

		for range 2 {
			d.Tool("bash_tool", obj{"command": flood})
			awaitEnd(d.Client, "workspace_full")
		}
		before := workspaces(d)[0].Size
		d.Tool("bash_tool", obj{"command": flood})
		awaitEnd(d.Client, "workspace_full")
		rig.Eventually(t, "a third flood is undone", true, func() bool { return workspaces(d)[0].Size <= before+1<<20 })
		rig.Equal(t, "making room after it", bash(d.Client, "chmod 700 shut; rm -r shut; echo done"), "done")
	})
}

func TestOutputsCannotFillTheDisk(t *testing.T) {
	d := rig.Serve(t, obj{"workspace_size": "8MiB"})
	rig.Contains(t, bash(d.Client, "for i in 1 2 3; do head -c 4M /dev/zero >$i; done"), "No space left")
	d.Tool("bash_tool", obj{"command": "cd exports; for i in $(seq 100000); do : >$i; done"})
	awaitEnd(d.Client, "workspace_full")
	rig.Equal(t, "the next session", bash(d.Client, "ls exports | wc -l"), "0")
}

func TestTheFirstFormatOpens(t *testing.T) {
	t.Parallel()
	d := rig.Serve(t, obj{"workspace": "persistent"}) // chats with no database would be a damaged store
	d.Shutdown()
	rig.Must(t, os.CopyFS(filepath.Join(d.Store, "chats"), os.DirFS("testdata/format1")))
	d.Launch()
	rig.Equal(t, "the outputs", unzip(t, d.Call("GET", "/files/a/archive", nil).Raw),
		map[string]string{"kept.txt": "kept\n", "earlier.txt": "earlier\n"})
	rig.Equal(t, "in the sandbox", bash(d.Client, "cat note.txt /mnt/user-data/uploads/in.txt"), "note\nin")
	rig.Equal(t, "their sessions", sessionsOf(d.Client), map[string]string{"kept.txt": "", "earlier.txt": ""})

	d.Session("stop")
	label := filepath.Join(d.Store, "chats", workspaces(d)[0].ID, "chat.json")
	first, err := os.ReadFile(label)
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(label, []byte(strings.Replace(string(first), `"format":2`, `"format":3`, 1)), 0o600))
	rig.Failed(t, d.Session("start"), "storage_unsafe")
}
