// The providers for Microsandbox and Vercel Sandbox, as far as they go without KVM and without the service:
// the vendors' own programs judge our calls, and real desktops run behind stand-ins.
package services_test

import (
	"bufio"
	"context"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/launcher"
	"odin-computerd/test/rig"
	"odin-computerd/test/services/standin"
)

type obj = rig.Obj

func TestMain(m *testing.M) {
	if filepath.Base(os.Args[0]) == "msb" {
		os.Exit(askStandIn())
	}
	rig.Main(m)
}

// cutOff reports whether the test has a network of its own, and no KVM. If not, it runs the test again in that way.
func cutOff(t *testing.T) bool {
	t.Helper()
	if rig.IsCutOff(t) {
		return true
	}
	t.Parallel()
	rig.RerunCutOff(t, 3*time.Minute, []string{"--bind", "/", "/", "--dev", "/dev"}, "HOME="+rig.TempDir(t))
	return false
}

// runWorker stands in for a virtual machine: a worker under bubblewrap, with the host's /usr, listening at that address.
func runWorker(t *testing.T, workspace, address string, arguments []string) standin.Process {
	arguments = slices.Clone(arguments)
	arguments[slices.Index(arguments, "--listen")+1] = address
	ctx, kill := context.WithCancel(t.Context())
	command := exec.CommandContext(ctx, "bwrap", append(strings.Fields(fmt.Sprintf(`
		--die-with-parent --unshare-user --unshare-pid --unshare-ipc --uid 1000 --gid 1000 --proc /proc --dev /dev
		--ro-bind /usr /usr --ro-bind /etc /etc --symlink usr/bin /bin --symlink usr/lib /lib --symlink usr/lib64 /lib64
		--ro-bind %s /usr/local/bin --tmpfs /tmp --dir /home/agent --dir /run/user/1000 --bind %s /workspace --chdir /workspace
		--dir /mnt/user-data/uploads
		/usr/local/bin/odin-computerd`, filepath.Dir(rig.Program), workspace)), arguments...)...)
	command.Env, command.Stderr = launcher.Environment(), os.Stderr
	output, _ := command.StdoutPipe()
	if err := command.Start(); err != nil {
		t.Error(err)
	}
	lines, done := bufio.NewReader(output), make(chan struct{})
	first, _ := lines.ReadString('\n')
	go func() {
		defer close(done)
		_, _ = lines.WriteTo(os.Stderr) // ends with the last of its processes
		_ = command.Wait()
	}()
	return standin.Process{Output: first, Kill: kill, Done: done}
}

func freeAddress(t *testing.T) string {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		t.Error(err)
	}
	defer listener.Close()
	return listener.Addr().String()
}

// wantFault checks the code, and that each part is in the message or the remedy.
func wantFault(t *testing.T, err error, code fault.Code, parts ...string) {
	t.Helper()
	if !fault.Is(err, code) {
		t.Fatalf("want %s, got %v", code, err)
	}
	for _, part := range parts {
		if said := err.Error() + " " + fault.From(err).Remedy; !strings.Contains(said, part) {
			t.Errorf("%q is not in: %s", part, said)
		}
	}
}
