//go:build lab

package remote_test

import (
	"maps"
	"os/exec"
	"slices"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

// sshWith returns the lab's ssh keys with more options, which come first and so prevail.
func sshWith(t *testing.T, more obj, options ...any) obj {
	keys := labComputer(t)["ssh"].(obj)
	keys["options"] = append(options, keys["options"].([]any)...)
	maps.Copy(keys, more)
	return obj{"ssh": keys}
}

func onOtherHost(t *testing.T, command string) string {
	t.Helper()
	keys := labComputer(t)["ssh"].(obj)
	options := keys["options"].([]any)
	said, err := exec.Command("ssh", options[0].(string), options[1].(string), keys["host"].(string), command).Output()
	rig.Must(t, err)
	return strings.TrimSpace(string(said))
}

func TestSSHFailuresNameTheirCause(t *testing.T) {
	t.Parallel()
	for name, failure := range map[string]struct {
		keys  obj
		words []string
	}{
		"an unknown host key": {
			sshWith(t, nil, "-o", "UserKnownHostsFile=/dev/null"), []string{"Host key verification failed", "ssh other true"},
		},
		"no sshd":         {sshWith(t, nil, "-p", "1"), []string{"Connection refused"}},
		"another user":    {sshWith(t, nil, "-l", "stranger"), []string{"Permission denied"}},
		"no program":      {sshWith(t, obj{"program": "~/it's; missing"}), []string{"it's; missing", "ssh.program"}},
		"another's words": {sshWith(t, obj{"program": "echo"}), []string{"in place of an answer", ".bashrc"}},
		"no image":        {obj{"image": "/srv/missing"}, []string{"on other", "/srv/missing"}},
	} {
		t.Run(name, func(t *testing.T) {
			d := serve(t, failure.keys)
			reply := d.Session("start")
			rig.Contains(t, reply.Error.Message+reply.Error.Remedy, failure.words...)
			rig.Equal(t, "the state", d.Session("status").State, "closed")
			report, status := d.CLI("doctor")
			rig.Contains(t, report, failure.words[0])
			rig.Equal(t, "doctor's status", status, 1)
		})
	}
}

func TestSSHLeavesNoOrphanAfterACrash(t *testing.T) {
	desktops := func() []string {
		return strings.Fields(onOtherHost(t, "ls .local/state/odin-ssh/*/desktops 2>/dev/null | grep -v : || true"))
	}
	before := desktops()
	d := serve(t, obj{"warm_desktops": 1})
	rig.Eventually(t, "warm desktops", 1, func() int { return d.Call("GET", "/api/computer", nil).WarmDesktops })
	orphans := slices.DeleteFunc(desktops(), func(name string) bool { return slices.Contains(before, name) })
	rig.Equal(t, "desktops on the other host", len(orphans), 1)
	d.Kill()
	d.Launch()
	rig.Eventually(t, "the orphan is there", false, func() bool { return slices.Contains(desktops(), orphans[0]) })
	d.Shutdown()
	rig.Equal(t, "desktops after a shutdown", desktops(), before)
}

func TestSSHReachesAPersonsDesktop(t *testing.T) {
	desk := rig.NewDesktop(t, rig.DesktopOptions{Credential: otherHostsUser()})
	receiver := desk.OpenReceiver("Receiver")
	d := serve(t, desk.Settings(obj{"consent": "ask"}))
	asked := d.Session("start", obj{"task": "a test"})
	rig.Equal(t, "before consent", asked.State, "awaiting_consent")
	rig.Failed(t, d.Tool("computer_observe", obj{}), "awaiting_consent")
	d.Admin("approve", obj{"session_id": asked.SessionID})
	seen := d.Do(d.AwaitPad(), rig.Type("work"))

	for presses, fault := range []struct{ begin, end func() }{
		{func() { link(t, "cut") }, func() { awaitLinkLost(d.Client); link(t, "restore") }},
		{d.Kill, func() { d.Launch() }},
	} {
		replied := d.Begin(seen, nil, seen.At(50, 50, obj{"op": "click", "hold_ms": 1500}), rig.Wait(25_000), rig.Type("late"))
		rig.Eventually(t, "presses", presses+1, func() int { return len(receiver.Received().Clicks()) })
		fault.begin()
		rig.Eventually(t, "held on the server", nil, desk.Held)
		<-replied
		fault.end()
		rig.Equal(t, "the generation is new", d.AwaitState("active").Generation > seen.Generation, true)
		seen = d.Do(d.AwaitPad(), rig.Type("!"))
	}
	received := receiver.Received()
	rig.Equal(t, "received", []any{len(received.Clicks()), received.Held(), received.Text("notes")}, []any{2, 0, "work!!"})
	rig.Equal(t, "cleanup is complete", d.Session("stop").Cleanup.Complete, true)
}

// otherHostsUser is nil where the tests have that user already, or cannot take it.
func otherHostsUser() *syscall.Credential {
	if syscall.Geteuid() != 0 {
		return nil
	}
	return &syscall.Credential{Uid: 1000, Gid: 1000}
}
