package attached

import (
	"fmt"
	"os"
	"os/exec"
	"os/user"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// Accounts that every Debian system has.
const serviceUser, desktopUser = "daemon", "nobody"

// asRootWithOwnMounts reports whether this is such a run. If not, it runs the test again as one.
func asRootWithOwnMounts(t *testing.T) bool {
	t.Helper()
	const outerVariable = "ODIN_TEST_OUTER_MOUNTS"
	mounts, err := os.Readlink("/proc/self/ns/mnt")
	rig.Must(t, err)
	if outer := os.Getenv(outerVariable); outer != "" && outer != mounts {
		return true
	}
	self, err := os.Executable()
	rig.Must(t, err)
	argv := []string{
		"unshare", "--mount", "--propagation=private", "env", outerVariable + "=" + mounts, programVariable + "=" + rig.Program,
		self, "-test.timeout=10m", "-test.v", "-test.run=^" + t.Name() + "$",
	}
	if os.Geteuid() != 0 {
		if output, err := exec.Command("sudo", "-n", "true").CombinedOutput(); err != nil {
			t.Fatalf("this test runs programs as two other users, so it needs root or `sudo -n`: %v: %s", err, output)
		}
		argv = append([]string{"sudo", "-n"}, argv...)
	}
	output, err := exec.Command(argv[0], argv[1:]...).CombinedOutput()
	if err != nil {
		t.Fatalf("as root: %v\n%s", err, output)
	}
	rig.Contains(t, string(output), "--- PASS: "+t.Name()+" ")
	return false
}

func credentialOf(t *testing.T, name string) *syscall.Credential {
	t.Helper()
	account, err := user.Lookup(name)
	rig.Must(t, err)
	uid, _ := strconv.Atoi(account.Uid) // numeric on Linux
	gid, _ := strconv.Atoi(account.Gid)
	return &syscall.Credential{Uid: uint32(uid), Gid: uint32(gid)}
}

// useSudoers replaces sudo's rules for this mount namespace alone.
func useSudoers(t *testing.T, rules string) {
	t.Helper()
	file := filepath.Join(rig.TempDir(t), "sudoers")
	rig.Must(t, os.WriteFile(file, []byte("Defaults env_reset, use_pty, !fqdn\n"+rules+"\n"), 0o440))
	rig.Must(t, syscall.Mount(file, "/etc/sudoers", "", syscall.MS_BIND, ""))
	t.Cleanup(func() { rig.Must(t, syscall.Unmount("/etc/sudoers", 0)) })
}

func serveAsServiceUser(t *testing.T, computer obj) *rig.Daemon {
	t.Helper()
	d := rig.Configure(t, nil, computer)
	d.Credential = credentialOf(t, serviceUser)
	for _, path := range []string{d.Dir, d.Config} {
		rig.Must(t, os.Chown(path, int(d.Credential.Uid), int(d.Credential.Gid)))
	}
	d.Launch()
	return d
}

func TestServiceAndDesktopUnderDifferentUsers(t *testing.T) {
	t.Parallel()
	if !asRootWithOwnMounts(t) {
		return
	}
	newFixture := func(t *testing.T, computer obj) *fixture {
		desk := rig.NewDesktop(t, rig.DesktopOptions{Credential: credentialOf(t, desktopUser)})
		return &fixture{serveAsServiceUser(t, desk.Settings(computer)), t, desk, desk.OpenReceiver("Receiver")}
	}
	throughSudo := obj{"runtime_sudo": true, "desktop_user": desktopUser}
	rule := fmt.Sprintf("%s ALL=(%s) NOPASSWD: %s worker", serviceUser, desktopUser, rig.Program)

	t.Run("without sudo", func(t *testing.T) {
		s := newFixture(t, nil)
		findings, status := diagnose(s.Daemon)
		rig.Equal(t, "doctor's status", status, 1)
		rig.Contains(t, findings["readiness"], "runtime_sudo")
		s.Start("")
		seen := blocked(s, "application_uid_mismatch", "runtime_sudo")
		rig.Refused(t, s.Act(seen, obj{"op": "focus", "window": seen.Focused().ID}), "application_uid_mismatch")
		run(s.desk, "xdotool key End")
		s.awaitKeys("End")
		s.awaitClicks()
	})
	t.Run("without a rule", func(t *testing.T) {
		useSudoers(t, "")
		cannotAttach(t, newFixture(t, throughSudo).Daemon, "desktop_unavailable",
			"cannot run the worker as "+desktopUser, rule[len(serviceUser)+1:])
	})
	t.Run("with the rule", func(t *testing.T) {
		useSudoers(t, rule)
		s := newFixture(t, throughSudo)
		s.Start("")
		s.nothingArrived()
		seen := awaitElement(s.Client, "name")
		s.Do(seen, rig.Type("Hello"), setField(seen.Element(t, "name"), mixedText))
		s.awaitText("notes", "Hello")
		s.awaitText("name", mixedText)
		processes := rig.Descendants(s.PID())
		rig.Equal(t, "cleanup is complete", s.Session("stop").Cleanup.Complete, true)
		rig.Eventually(t, "processes left", nil, func() []rig.Process { return rig.Survivors(processes) })
	})
	for _, signal := range []syscall.Signal{syscall.SIGKILL, syscall.SIGSTOP} {
		t.Run("worker "+signal.String(), func(t *testing.T) {
			useSudoers(t, rule)
			s := newFixture(t, throughSudo)
			s.Start("")
			worker := s.Process("worker")
			defer worker.Signal(syscall.SIGKILL)
			done := s.Begin(s.AwaitPad(), nil, obj{"op": "key", "keys": "shift", "hold_ms": 1500, "repeat": 20})
			s.awaitEvent("key_down")
			worker.Signal(signal)
			rig.Eventually(t, "held", nil, s.desk.Held)
			reply := <-done
			rig.Equal(t, "the receipt "+reply.String(), []string{reply.Status, reply.Input}, []string{"unknown", "released"})

			s.Do(s.Start(""), rig.Type("again"))
			s.awaitText("notes", "again")
			// A worker that the service's user could not kill does nothing when it wakes.
			presses := s.count("key_down")
			worker.Signal(syscall.SIGCONT)
			rig.Eventually(t, "the old worker lives", false, worker.Alive)
			s.Do(s.Observe(), rig.Type("."))
			s.awaitText("notes", "again.")
			rig.Equal(t, "presses", s.count("key_down"), []int{presses[0] + 1})
		})
	}
}
