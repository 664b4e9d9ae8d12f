//go:build lab

package kubernetes_test

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

func TestAKilledDaemonKeepsItsSessionAndLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	neighbour := s.serve(nil)
	neighbour.Start("")
	others := s.pods()
	d := s.serve(obj{"warm_desktops": 1})
	without := func(known []string) []string {
		return slices.DeleteFunc(s.pods(), func(pod string) bool { return slices.Contains(known, pod) })
	}
	awaitWarm(d.Client, 1)
	taken := without(others)
	seen := d.Do(d.Start("receiver"), rig.Type("work"))
	rig.Contains(t, processes(t, taken[0]), "python")
	awaitWarm(d.Client, 1)
	orphans := without(append(others, taken...))
	rig.Equal(t, "spare pods", len(orphans), 1)

	d.Kill()
	d.Launch()
	rig.Equal(t, "the generation is new", d.AwaitState("active").Generation > seen.Generation, true)
	d.Do(d.Observe(), rig.Type(" goes on"))
	rig.Equal(t, "the text", d.Received().Text("notes"), "work goes on")
	rig.Eventually(t, "the orphan is there", false, func() bool { return slices.Contains(s.pods(), orphans[0]) })
	rig.Equal(t, "the other daemon's desktop", neighbour.Bash("echo alive"), "alive")

	d.Session("stop")
	d.Shutdown()
	rig.Eventually(t, "pods after a shutdown", others, s.pods)
}

func TestADaemonThatDiesInAStartLeavesNoOrphan(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	d := s.serve(obj{"kubernetes": obj{"pod_template": file(t, "spec: {schedulerName: none}")}})
	go func() { _, _ = d.Try("POST", "/api/tools/computer_session", obj{"operation": "start"}) }()
	s.awaitCount("pods", 1)
	d.Kill()
	d.Launch()
	s.awaitCount("pods", 0)
}

func TestADesktopWhoseDaemonStaysAwayEndsItself(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	d := s.serve(obj{"reconnect_grace": "1s"})
	d.Start("")
	d.Kill()
	rig.Eventually(t, "the pod's phase", []string{"Succeeded"}, func() []string { return s.get("pods", ".status.phase") })
	d.Launch()
	rig.Equal(t, "cleanup is complete", d.AwaitState("closed").Cleanup.Complete, true)
	s.awaitCount("pods", 0)
}

func TestOutputsOutliveADeletedPod(t *testing.T) {
	t.Parallel()
	for name, flags := range map[string][]string{"gracefully": nil, "by force": {"--force"}} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t)
			d := s.serve(nil)
			d.Start("receiver")
			d.Bash("echo -n early >exports/first")
			seen := d.Observe()
			press, release := obj{"op": "press", "button": "left"}, obj{"op": "release", "button": "left"}
			replied := d.Begin(seen, nil, seen.At(50, 50, obj{"op": "move"}), press, rig.Wait(25_000), release)
			rig.Eventually(t, "held", 1, func() int { return d.Received().Held() })
			pod, _ := s.onlyPod()
			s.kubectl("exec", pod, "--", "sh", "-c", "printf late >/workspace/exports/second") // behind the daemon's back

			s.kubectl(append([]string{"delete", "pod", pod, "--wait=false"}, flags...)...)
			rig.Equal(t, "the act counts as done", (<-replied).Status == "executed", false)
			status := d.AwaitState("closed")
			rig.Equal(t, "the end", []any{status.EndReason, status.Cleanup.Complete}, []any{"desktop_lost", true})
			for name, want := range map[string]string{"first": "early", "second": "late"} {
				rig.Equal(t, name, string(d.Call("GET", "/files/a/"+name, nil).Raw), want)
			}
			rig.Equal(t, "the chat's next desktop", d.Bash("echo new"), "new")
		})
	}
}

func TestASessionOutlivesAKubeletAndAnAPIServer(t *testing.T) {
	s := newSpace(t)
	d := s.serve(nil)
	seen := d.Do(d.Start("receiver"), rig.Type("work"))
	pod, node := s.onlyPod()
	for _, service := range []string{"kubelet-" + node, "apiserver"} {
		restart := kill(t, service)
		d.AwaitState("paused") // from outside, the link passes through both
		rig.Refused(t, d.Act(seen, rig.Type("lost")), "link_lost")
		if service == "apiserver" {
			cannotStart(d.With("X-Chat-Id", "b"), "the cluster cannot be reached", "API server")
		}
		restart()
		rig.Equal(t, "the generation is new", d.AwaitState("active").Generation > seen.Generation, true)
		seen = d.Do(d.Observe(), rig.Type("."))
	}
	rig.Equal(t, "the text", d.Received().Text("notes"), "work..")
	rig.Equal(t, "pods", s.pods(), []string{pod})
	rig.Equal(t, "a new desktop", d.With("X-Chat-Id", "b").Bash("echo new"), "new")
	rig.Equal(t, "cleanup is complete", d.Session("stop").Cleanup.Complete, true)
}

func TestASessionOutlivesTheProvidersProgram(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	d := s.serve(nil)
	seen := d.Do(d.Start("receiver"), rig.Type("work"))
	pod, _ := s.onlyPod()
	rig.Must(t, syscall.Kill(d.Process("kubernetes-provider").PID, syscall.SIGKILL))
	rig.Eventually(t, "the generation is new", true, func() bool { return d.Session("status").Generation > seen.Generation })
	d.AwaitState("active")
	d.Do(d.Observe(), rig.Type("."))
	rig.Equal(t, "the text", d.Received().Text("notes"), "work.")
	rig.Equal(t, "pods", s.pods(), []string{pod})
	rig.Equal(t, "cleanup is complete", d.Session("stop").Cleanup.Complete, true)
}

func TestWithoutItsKubeletNoEndIsClaimed(t *testing.T) {
	s := newSpace(t)
	d := s.serve(obj{"kubernetes": obj{"pod_template": file(t, "spec: {nodeName: node2}")}})
	stopped, forced := d.With("X-Chat-Id", "stopped"), d.With("X-Chat-Id", "forced")
	sessions := []obj{{"session_id": forced.Start("").SessionID}}
	toForce, _ := s.onlyPod()
	sessions = append(sessions, obj{"session_id": stopped.Start("").SessionID})
	pods := s.pods()
	running := func() (count int) {
		for _, pod := range pods {
			count += strings.Count(processes(t, pod), "Xvfb")
		}
		return count
	}

	restart := kill(t, "kubelet-node2")
	stopped.AwaitState("paused")
	s.kubectl("delete", "pod", toForce, "--force")
	d.Admin("stop", sessions[1])
	for _, chat := range []rig.Client{stopped, forced} {
		rig.Equal(t, "cleanup is complete", chat.AwaitState("quarantined").Cleanup.Complete, false)
	}
	rig.Equal(t, "desktops that do still run", running(), 2)

	restart()
	for _, session := range sessions {
		rig.Eventually(t, "the recovery's error", "", func() string { return d.Admin("recover", session).Code() })
	}
	rig.Equal(t, "desktops that run once it is proven", running(), 0)
	s.awaitCount("pods", 0)
}
