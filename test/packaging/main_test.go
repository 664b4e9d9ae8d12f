// Package packaging checks the packages, `make install` and what the units rely
// on, without installing anything on this machine. The scripts in clean-root
// install for real, in a new Debian root.
package packaging

import (
	"os"
	"os/exec"
	"path/filepath"
	"testing"

	"odin-computerd/test/rig"
)

const checkout = "../.."

func TestMain(m *testing.M) { rig.Main(m) }

// output returns what a command printed, and requires that it succeeds.
func output(t *testing.T, command *exec.Cmd) string {
	t.Helper()
	printed, err := command.CombinedOutput()
	if err != nil {
		t.Fatalf("%s: %v\n%s", command, err, printed)
	}
	return string(printed)
}

func run(t *testing.T, argv ...string) string {
	t.Helper()
	return output(t, exec.Command(argv[0], argv[1:]...))
}

// makeCommand runs a target on the rig's programs, with nothing built or installed first.
func makeCommand(arguments ...string) *exec.Cmd {
	command := exec.Command("make",
		append([]string{"--old-file=build", "INSTALL_NEEDS=", "BIN=" + filepath.Dir(rig.Program)}, arguments...)...)
	command.Dir, command.Env = checkout, append(os.Environ(), "MAKEFLAGS=", "DESTDIR=")
	return command
}

// install returns a new prefix with everything in it.
func install(t *testing.T) string {
	t.Helper()
	prefix := rig.TempDir(t)
	output(t, makeCommand("install", "PREFIX="+prefix))
	return prefix
}

func read(t *testing.T, path ...string) string {
	t.Helper()
	content, err := os.ReadFile(filepath.Join(path...))
	rig.Must(t, err)
	return string(content)
}
