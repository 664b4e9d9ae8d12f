// The real agent programs, set up as `connect` says, against a scripted model.
package agents_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

func TestMain(m *testing.M) { rig.Main(m) }

// shownVariable names a mount of this folder that a sandbox's user can enter, wherever the checkout is.
const shownVariable = "ODIN_TEST_AGENTS"

// cutOff reports whether the test has a network of its own. If not, it runs the test again in one.
func cutOff(t *testing.T) bool {
	t.Helper()
	const outerVariable = "ODIN_TEST_OUTER_NETWORK"
	network, err := os.Readlink("/proc/self/ns/net")
	rig.Must(t, err)
	if outer := os.Getenv(outerVariable); outer != "" && outer != network {
		rig.RequireOnlyLoopback(t)
		return true
	}
	self, err := os.Executable()
	rig.Must(t, err)
	shown := rig.TempDir(t)
	command := exec.Command("bwrap", "--unshare-net", "--die-with-parent", "--dev-bind", "/", "/", "--ro-bind", ".", shown,
		self, "-test.timeout=10m", "-test.v", "-test.run=^"+t.Name()+"$")
	command.Env = []string{"PATH=" + os.Getenv("PATH"), outerVariable + "=" + network, "LAB_PROGRAMS=" + filepath.Dir(rig.Program)}
	command.Env = append(command.Env, shownVariable+"="+shown, "ODIN_COMPUTER="+os.Getenv("ODIN_COMPUTER"))
	output, err := command.CombinedOutput()
	if err != nil || !strings.Contains(string(output), "--- PASS: "+t.Name()+" ") {
		t.Fatalf("in its own network: %v\n%s", err, output)
	}
	return false
}
