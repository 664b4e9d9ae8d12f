package image_test

import (
	"bufio"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

func build(program, out string, flags ...string) *exec.Cmd {
	return exec.Command(program, slices.Concat(small, flags, []string{"--out", out})...)
}

func TestUnchangedInputsBuildNothingAndGiveTheSameDigest(t *testing.T) {
	t.Parallel()
	want, out := digestIn(t, labImage(t, "small")), filepath.Join(rig.TempDir(t), "new")
	digest, progress := run(t, build(rig.Program, out))
	rig.Equal(t, "the output", digest, want)
	rig.Equal(t, "a root was built", strings.Contains(progress, "Building a root"), false)

	files := func() string {
		listing, _ := run(t, exec.Command("find", out, "-type", "f", "-printf", "%p %i %T@\n"))
		return listing
	}
	before := files()
	again := build(rig.Program, out)
	again.Env = []string{"XDG_CACHE_HOME=" + rig.TempDir(t)} // the layout's own root serves
	digest, progress = run(t, again)
	rig.Equal(t, "the output", digest+" "+progress, want+" The image is up to date\n")
	rig.Equal(t, "the files", files(), before)
}

// replaceGuardian gives the guardian a last line, as a compiler would give it new code.
func replaceGuardian(t *testing.T, folder, mark string) {
	t.Helper()
	program, err := os.ReadFile(filepath.Join(filepath.Dir(rig.Program), "guardian"))
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(folder+"/next", append(program, "\n"+mark...), 0o755))
	rig.Must(t, os.Rename(folder+"/next", folder+"/guardian"))
}

func TestWithWatchNewSessionsTakeTheNewImageAndRunningOnesKeepTheirs(t *testing.T) {
	t.Parallel()
	labImage(t, "small")
	programs, out := rig.TempDir(t), rig.TempDir(t)
	run(t, exec.Command("cp", rig.Program, programs))
	firstMark, secondMark := "first "+out, "second "+out
	replaceGuardian(t, programs, firstMark)
	watch := build(programs+"/odin-computerd", out, "--watch")
	output, err := watch.StdoutPipe()
	rig.Must(t, err)
	rig.Must(t, watch.Start())
	defer func() {
		rig.Must(t, watch.Process.Signal(syscall.SIGINT))
		rig.Must(t, watch.Wait())
	}()
	digests := bufio.NewScanner(output)
	nextDigest := func() string {
		rig.Equal(t, "the watch goes on", digests.Scan(), true)
		return digests.Text()
	}
	runs := func(c rig.Client) [2]string {
		return [2]string{c.Bash("tail -n 1 /usr/local/bin/guardian"), c.Session("status").Image.Digest}
	}

	first := [2]string{firstMark, nextDigest()}
	d := serve(t, obj{"image": out, "workspace": "persistent", "warm_desktops": 2})
	_, oldRoot, _ := strings.Cut(doctor(t, d)["image"], "unpacked in ")
	d.Bash("echo kept >note")
	rig.Equal(t, "the first session", runs(d.Client), first)
	rig.Eventually(t, "the warm desktops", 2, func() int { return d.Call("GET", "/api/computer", nil).WarmDesktops })

	replaceGuardian(t, programs, secondMark)
	second := [2]string{secondMark, nextDigest()}
	rig.Equal(t, "a new chat", runs(d.With("X-Chat-Id", "b")), second)
	rig.Equal(t, "the running session", runs(d.Client), first)
	rig.Equal(t, "the old image's folder exists", exists(oldRoot), true)

	d.Session("stop")
	rig.Eventually(t, "the old image's folder exists", false, func() bool { return exists(oldRoot) })
	rig.Equal(t, "the chat's next session", runs(d.Client), second)
	rig.Equal(t, "its workspace", d.Bash("cat note"), "kept")
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}
