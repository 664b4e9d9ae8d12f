// Package image_test builds real images, and runs desktops on them.
package image_test

import (
	"bytes"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

func TestMain(m *testing.M) { rig.MainParallel(m, 2) }

// small are the flags of lab/image's default, whose root is cached.
var small = []string{"image", "build", "--minimal", "--packages", "xdotool,xinput,python3-gi-cairo"}

// run returns a command's output and what it printed beside that. It must succeed.
func run(t *testing.T, command *exec.Cmd) (stdout, stderr string) {
	t.Helper()
	var messages bytes.Buffer
	command.Stderr = &messages
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%s: %v\n%s%s", command, err, output, &messages)
	}
	return strings.TrimSuffix(string(output), "\n"), messages.String()
}

// fails requires a command to fail with those words.
func fails(t *testing.T, command *exec.Cmd, words string) {
	t.Helper()
	if output, err := command.CombinedOutput(); err == nil || !strings.Contains(string(output), words) {
		t.Fatalf("%s: got %v, want a failure with %q:\n%s", command, err, words, output)
	}
}

func lab(size, script string, arguments ...string) *exec.Cmd {
	command := exec.Command("../../lab/"+script, arguments...)
	command.Env = append(os.Environ(), "LAB_IMAGE="+size, "LAB_PROGRAMS="+filepath.Dir(rig.Program))
	return command
}

func labImage(t *testing.T, size string) string {
	t.Helper()
	folder, _ := run(t, lab(size, "image"))
	return folder
}

// inLab returns the image's folder if the test runs under `lab/run image`. If not, it runs the test again there, and returns "".
func inLab(t *testing.T, size string) string {
	t.Helper()
	var computer struct{ Image string }
	if json.Unmarshal([]byte(os.Getenv("ODIN_COMPUTER")), &computer) == nil && computer.Image != "" {
		routes, err := os.ReadFile("/proc/self/net/route")
		rig.Must(t, err)
		rig.Equal(t, "the routes out", bytes.Count(bytes.TrimSpace(routes), []byte("\n")), 0)
		return computer.Image
	}
	self, err := os.Executable()
	rig.Must(t, err)
	output, _ := run(t, lab(size, "run", "image", self, "-test.timeout=20m", "-test.v", "-test.run=^"+t.Name()+"$"))
	rig.Contains(t, output, "--- PASS: "+t.Name()+" ")
	return ""
}

// configure is rig.Configure for a daemon that shares this user's cache of images.
func configure(t *testing.T, computer obj) *rig.Daemon {
	t.Helper()
	cache, err := os.UserCacheDir()
	rig.Must(t, err)
	d := rig.Configure(t, nil, computer)
	d.Wrapper = []string{"/usr/bin/env", "XDG_CACHE_HOME=" + cache}
	return d
}

// doctor returns the findings' messages and remedies by their checks. It waits for the image to be unpacked.
func doctor(t *testing.T, d *rig.Daemon) map[string]string {
	t.Helper()
	command := d.Command("doctor", "--json")
	command.Env = append(command.Env, d.Wrapper[1:]...)
	output, _ := command.Output() // it fails if a check does
	var report struct {
		Findings []struct{ Check, Level, Message, Remedy string }
	}
	rig.Must(t, json.Unmarshal(output, &report))
	findings := map[string]string{}
	for _, f := range report.Findings {
		findings[f.Check] += strings.TrimSpace(f.Level + ": " + f.Message + " " + f.Remedy)
	}
	return findings
}

// serve returns a running daemon whose image is ready.
func serve(t *testing.T, computer obj) *rig.Daemon {
	t.Helper()
	d := configure(t, computer)
	rig.Contains(t, doctor(t, d)["image"], "ok: sha256:")
	d.Launch()
	return d
}

func digestIn(t *testing.T, layout string) string {
	t.Helper()
	text, err := os.ReadFile(filepath.Join(layout, "index.json"))
	rig.Must(t, err)
	var index struct{ Manifests []struct{ Digest string } }
	rig.Must(t, json.Unmarshal(text, &index))
	rig.Equal(t, "the images in "+layout, len(index.Manifests), 1)
	return index.Manifests[0].Digest
}

// clickAndType drives the receiver, and judges by what it got.
func clickAndType(c rig.Client) {
	c.T.Helper()
	seen := c.Start("receiver")
	c.Do(seen, seen.At(40, 50, obj{"op": "click"}), obj{"op": "click", "name": "notes"}, rig.Type("Café 日本語"))
	rig.Eventually(c.T, "the text", "Café 日本語", func() string { return c.Received().Text("notes") })
	rig.Equal(c.T, "the first click", c.Received().Clicks()[0], [3]int{1, 40, 50})
}
