package launcher

import (
	"os"
	"strconv"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"odin-computerd/internal/fault"
)

func TestALocalWorkerStandsApart(t *testing.T) {
	t.Setenv("DISPLAY", ":77")
	w := launch(t, NewLocal(testPrograms(), ""))
	if got := w.ask("environment", ""); got != "PATH=/usr/local/bin:/usr/bin:/bin LANG=C.UTF-8" {
		t.Errorf("environment: %s", got)
	}
	pid := workerUnder(t, os.Getpid())
	if group, _ := unix.Getpgid(pid); group != pid {
		t.Errorf("worker %d is in group %d", pid, group)
	}
	w.prints("readlink /proc/$PPID/fd/[01] | uniq | cut -d: -f1", "socket")
	w.Close()
	if err := w.awaitDone(); err != nil {
		t.Error(err)
	}
}

func TestKillEndsOnlyTheStoppedWorker(t *testing.T) {
	// Only root is sure to have a sudoers rule, so others get a stand-in.
	for name, sudoUser := range map[string]string{"bare": "", "sudo": "root"} {
		t.Run(name, func(t *testing.T) {
			if sudoUser != "" && !isRoot() {
				fakeProgram(t, "sudo", `shift 4; exec 3<&0; "$@" <&3 & wait $!`)
			}
			w := launch(t, NewLocal(testPrograms(), sudoUser))
			pid, err := strconv.Atoi(w.ask("sh", leaveAChild))
			must(err)
			child, err := os.FindProcess(pid)
			must(err)
			defer func() { _ = child.Kill() }()

			worker := workerUnder(t, os.Getpid())
			freeze(t, worker)
			w.Kill()
			if err := w.awaitDone(); err == nil || alive(worker) || !alive(pid) {
				t.Errorf("Err %v, worker alive %v, child alive %v", err, alive(worker), alive(pid))
			}
		})
	}
}

func TestALocalWorkerOutlivesTheDaemonAndSeesEOF(t *testing.T) {
	d := startDaemon(t, "local-daemon")
	d.launch("ready")
	pid := workerUnder(t, d.pid)
	freeze(t, pid)
	d.kill()
	if !strings.HasPrefix(status(pid, "State"), "T") {
		t.Fatal("the worker died with the daemon")
	}
	must(unix.Kill(pid, unix.SIGCONT))
	eventually(t, "the worker ends", func() bool { return !alive(pid) })
}

func TestSudosRefusalComesWithTheRule(t *testing.T) {
	fakeProgram(t, "sudo", `echo "sudo: a password is required for $*" >&2; exit 1`)
	w := launch(t, NewLocal(Programs{Daemon: "/opt/odin-computerd"}, "ada"))
	requireFault(t, w.awaitDone(), "-n -u ada -- /opt/odin-computerd worker", "(ada) NOPASSWD: /opt/odin-computerd worker")
}

func TestFindingTheGuardian(t *testing.T) {
	prefix := t.TempDir()
	daemon := writeFile(prefix+"/bin/odin-computerd", "")
	if _, err := findGuardianNear(daemon); !fault.Is(err, fault.DesktopUnavailable) {
		t.Errorf("with no guardian: %v", err)
	}
	for _, guardian := range []string{prefix + "/libexec/odin/guardian", prefix + "/bin/guardian"} {
		writeFile(guardian, "")
		if got, err := findGuardianNear(daemon); got != (Programs{daemon, guardian}) {
			t.Errorf("got %v, %v; want %s", got, err, guardian)
		}
	}
}

func TestASandboxRunsTheSmallWorkerIfItIsInstalled(t *testing.T) {
	prefix := t.TempDir()
	programs := Programs{Daemon: writeFile(prefix+"/bin/odin-computerd", "")}
	if got := programs.sandboxWorker(); got != programs.Daemon {
		t.Errorf("with only the daemon: %s", got)
	}
	for _, worker := range []string{prefix + "/libexec/odin/sandbox-worker", prefix + "/bin/sandbox-worker"} {
		writeFile(worker, "")
		if got := programs.sandboxWorker(); got != worker {
			t.Errorf("got %s, want %s", got, worker)
		}
	}
}
