//go:build lab

package remote_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"testing"

	"odin-computerd/test/rig"
)

func TestAnyDesktopSeesEachUploadAtOnce(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	const list = "cd /mnt/user-data/uploads; grep -r . | sort"
	upload(d.Client, "before.txt", []byte("one"))
	rig.Equal(t, "before the start", d.Bash(list), "before.txt:one")

	upload(d.Client, "before.txt", []byte("two"))
	upload(d.Client, "a/b%20ü/c.txt", []byte("three"))
	rig.Equal(t, "while it runs", d.Bash(list), "a/b ü/c.txt:three\nbefore.txt:two")
	const mistakes = "cd /mnt/user-data/uploads; (echo x >before.txt; rm -f before.txt a/*/*; echo x >new) 2>/dev/null; "
	rig.Equal(t, "after attempts to write", d.Bash(mistakes+list), "a/b ü/c.txt:three\nbefore.txt:two")

	rig.Equal(t, "the deletion's error", d.Call("DELETE", "/api/uploads/a/a/b%20ü/c.txt", nil).Code(), "")
	rig.Equal(t, "after a deletion", d.Bash("ls -A /mnt/user-data/uploads"), "before.txt")
}

func outputNames(c rig.Client) (names []string) {
	c.T.Helper()
	var listing struct{ Files []struct{ Name string } }
	rig.Must(c.T, json.Unmarshal(c.Call("GET", "/api/outputs/a", nil).Raw, &listing))
	for _, file := range listing.Files {
		names = append(names, file.Name)
	}
	return names
}

func TestAnyOutputsAreCurrentAndOutliveTheDesktop(t *testing.T) {
	t.Parallel()
	d := serve(t, nil)
	large := make([]byte, 5<<20)
	_, _ = rand.NewChaCha8([32]byte{}).Read(large)
	upload(d.Client, "large", large)
	d.Bash(`cd /mnt/user-data/outputs; mkdir -p "a/b ü" swap; echo -n deep >"a/b ü/c"; echo -n 1111 >note; : >empty; : >swap/file
		cp /mnt/user-data/uploads/large .; ln -s /etc/passwd link; mkfifo pipe`)
	rig.Equal(t, "the outputs", outputNames(d.Client), []string{"a/b ü/c", "empty", "large", "note", "swap/file"})
	rig.Equal(t, "the large one", sha256.Sum256([]byte(output(d.Client, "large"))), sha256.Sum256(large))

	d.Bash(`cd exports; touch -r note /tmp/time; echo -n 2222 >note; touch -r /tmp/time note; rm -r large swap; echo -n file >swap`)
	rig.Equal(t, "a change that kept the size and the time", output(d.Client, "note"), "2222")
	rig.Equal(t, "a folder that became a file", output(d.Client, "swap"), "file")
	rig.Equal(t, "an export", string(d.Export("note")), "2222")

	d.Session("stop")
	rig.Equal(t, "after the stop", outputNames(d.Client), []string{"a/b ü/c", "empty", "note", "swap"})
	d.Bash("echo -n newer >exports/note")
	rig.Equal(t, "in the next session", []string{output(d.Client, "note"), output(d.Client, "a/b%20ü/c")}, []string{"newer", "deep"})
}

func TestCopiedOutputsCannotFillTheDaemonsDisk(t *testing.T) {
	t.Parallel()
	d := serve(t, obj{"workspace_size": "16MiB"})
	d.Bash("echo -n kept >exports/first")
	d.Tool("bash_tool", obj{"command": "truncate -s 8M exports/sparse{1..4}"})
	rig.Equal(t, "the end's reason", d.AwaitState("closed").EndReason, "workspace_full")
	rig.Equal(t, "the earlier output", output(d.Client, "first"), "kept")
}

func TestCopiedOutputsThatCannotBeReadStillCount(t *testing.T) {
	t.Parallel()
	d := serve(t, obj{"workspace_size": "16MiB"})
	for _, name := range []string{"a", "b", "c"} {
		d.Bash("head -c 7M /dev/zero >exports/" + name)
		rig.Equal(t, "the size of "+name, len(output(d.Client, name)), 7<<20)
		d.Bash("cd exports; exec 3>>" + name + "; chmod 0 " + name + "; python3 -c 'import os; os.ftruncate(3, 0)'")
	}
	rig.Equal(t, "the copies that had to make room", outputNames(d.Client), []string{"c"})
}

func seed(t *testing.T, content string) string {
	folder := t.TempDir()
	rig.Must(t, os.WriteFile(filepath.Join(folder, "brief"), []byte(content), 0o644))
	return folder
}

func TestAnyWorkspaceIsSeeded(t *testing.T) {
	t.Parallel()
	d := serve(t, obj{"workspace_seed": seed(t, "seed")})
	rig.Equal(t, "the first session", d.Bash("cat brief; echo edited >brief"), "seed")
	d.Session("stop")
	rig.Equal(t, "the next", d.Bash("cat brief"), "seed")
}

func workspaces(d *rig.Daemon) (ids []string) {
	d.T.Helper()
	var listing struct{ Workspaces []struct{ ID string } }
	rig.Must(d.T, json.Unmarshal(d.Call("GET", "/api/computer/workspaces", nil).Raw, &listing))
	for _, workspace := range listing.Workspaces {
		ids = append(ids, workspace.ID)
	}
	return ids
}

func deleteWorkspaces(d *rig.Daemon) {
	d.T.Helper()
	for _, id := range workspaces(d) {
		rig.Equal(d.T, "the deletion's error", d.Admin("workspaces/delete", obj{"workspace": id}).Error, nil)
	}
}

func TestKeptWorkspaceOutlivesSessionsUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	d := serve(t, obj{"workspace": "persistent", "workspace_seed": seed(t, "seed")})
	rig.Equal(t, "the seed", d.Bash("cat brief; echo edited >brief; echo -n out >exports/result"), "seed")
	rig.Failed(t, d.Admin("workspaces/delete", obj{"workspace": "a"}), "session_busy")
	d.Session("stop")
	d.Shutdown()
	d.Launch()
	rig.Equal(t, "without a session", output(d.Client, "result"), "out")
	rig.Equal(t, "in the next session", d.Bash("cat brief exports/result"), "edited\nout")
	d.Session("stop")

	rig.Equal(t, "workspaces", len(workspaces(d)), 1)
	deleteWorkspaces(d)
	rig.Equal(t, "after its deletion", d.Bash("cat brief; ls exports"), "seed")
	d.Session("stop")
	deleteWorkspaces(d)
}

func TestKeptWorkspaceIsSharedWhileOutputsAreNot(t *testing.T) {
	t.Parallel()
	d := serve(t, obj{"workspace": "shared", "agent_seeds": obj{"writer": seed(t, "first")}})
	writer := d.With("X-Odin-Agent", "writer")
	editor := d.With("X-Odin-Agent", "editor").With("X-Chat-Id", "b")
	rig.Equal(t, "the seed", writer.Bash("pwd; cat brief; echo edited >brief; echo -n mine >/workspace/exports/own"),
		"/workspace/writer\nfirst")
	rig.Equal(t, "another chat at the same time", editor.Bash("cat ../writer/brief; ls /workspace/exports"), "edited")
	for _, c := range []rig.Client{writer, editor} {
		c.Session("stop")
	}
	rig.Equal(t, "later", fmt.Sprint(writer.Bash("cat brief"), " ", output(d.Client, "own")), "edited mine")
	writer.Session("stop")
	deleteWorkspaces(d)
}
