// The real agent programs, set up as `connect` says, against a scripted model.
package agents_test

import (
	"os"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

func TestMain(m *testing.M) { rig.Main(m) }

// shownVariable names a mount of this folder that a sandbox's user can enter, wherever the checkout is.
const shownVariable = "ODIN_TEST_AGENTS"

// cutOff reports whether the test has a network of its own. If not, it runs the test again in one.
func cutOff(t *testing.T) bool {
	t.Helper()
	if rig.IsCutOff(t) {
		return true
	}
	shown := rig.TempDir(t)
	rig.RerunCutOff(t, 10*time.Minute, []string{"--dev-bind", "/", "/", "--ro-bind", ".", shown},
		shownVariable+"="+shown, "ODIN_COMPUTER="+os.Getenv("ODIN_COMPUTER"))
	return false
}
