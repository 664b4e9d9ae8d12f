// Package rig runs the built programs against real desktops, for the end-to-end
// tests and the benchmarks. A package's TestMain calls Main. Then Isolated or
// Attached gives a daemon with a session on the receiver, a GTK window that logs
// what it gets.
//
// It imports nothing of the product, so that a renamed field fails a test.
package rig

import (
	"flag"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"testing"
	"time"
)

// timeout bounds every wait. It is generous, since no test measures speed.
var timeout = func() time.Duration {
	if os.Getenv("LAB_QEMU") != "" { // the lab's guest may be emulated
		return 3 * time.Minute
	}
	return 30 * time.Second
}()

// Program is the path of the built odin-computerd, in a folder that every user can read.
var Program string

// Main builds the programs, runs the tests and exits. `make test` and the lab name built ones in LAB_PROGRAMS.
func Main(m *testing.M) {
	if built := os.Getenv("LAB_PROGRAMS"); built != "" {
		Program = filepath.Join(built, "odin-computerd")
		os.Exit(m.Run())
	}
	dir, err := os.MkdirTemp("", "odin-programs-")
	if err == nil {
		err = build(dir)
	}
	status := 1
	if err == nil {
		status = m.Run()
	} else {
		fmt.Fprintln(os.Stderr, err)
	}
	os.RemoveAll(dir)
	os.Exit(status)
}

// MainParallel is Main for a suite whose parallel tests spend so long waiting that more of them fit than there are cores.
func MainParallel(m *testing.M, tests int) {
	_ = flag.Set("test.parallel", strconv.Itoa(tests)) // the flag exists, and the command line still overrides it
	Main(m)
}

func build(dir string) error {
	Program = filepath.Join(dir, "odin-computerd")
	for name, cgo := range map[string]string{"odin-computerd": "1", "sandbox-worker": "1", "kubernetes-provider": "1", "guardian": "0"} {
		command := exec.Command("go", "build", "-o", filepath.Join(dir, name), "odin-computerd/cmd/"+name)
		command.Env = append(os.Environ(), "CGO_ENABLED="+cgo)
		if output, err := command.CombinedOutput(); err != nil {
			return fmt.Errorf("building %s: %w\n%s", name, err, output)
		}
		if err := os.Chmod(filepath.Join(dir, name), 0o755); err != nil {
			return err
		}
	}
	return os.Chmod(dir, 0o755)
}

// CopySelf puts the running tests beside the programs, where a lab can run them, and returns their path.
func CopySelf(t testing.TB) string {
	t.Helper()
	self, err := os.ReadFile("/proc/self/exe")
	Must(t, err)
	path := filepath.Join(filepath.Dir(Program), filepath.Base(os.Args[0]))
	Must(t, os.WriteFile(path, self, 0o755))
	Must(t, os.Chmod(path, 0o755))
	return path
}

// TempDir returns a folder with a path short enough for a socket.
func TempDir(t testing.TB) string {
	t.Helper()
	dir, err := os.MkdirTemp("", "odin-")
	Must(t, err)
	t.Cleanup(func() { os.RemoveAll(dir) })
	return dir
}
