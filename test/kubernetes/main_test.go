//go:build lab

// Package kubernetes_test tests what is particular to a cluster: its refusals, claims and faults, and the chart.
// test/remote has what every provider promises. Both need `lab/run kubernetes`: see docs/kubernetes-lab.md.
// A test that disturbs the whole cluster does not call t.Parallel.
package kubernetes_test

import (
	"crypto/rand"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

const chart = "../../packaging/helm/odin-computerd"

// lab is ODIN_COMPUTER.
var lab struct {
	Image      string
	Kubernetes obj
}

func TestMain(m *testing.M) {
	if os.Getenv("LAB_STACK") != "kubernetes" || json.Unmarshal([]byte(os.Getenv("ODIN_COMPUTER")), &lab) != nil {
		fmt.Fprintln(os.Stderr, "These tests kill parts of a cluster. Run them through `lab/run kubernetes`.")
		os.Exit(1)
	}
	rig.MainParallel(m, 3)
}

// run returns what a command printed, and fails the test if the command fails.
func run(t testing.TB, input string, argv ...string) string {
	t.Helper()
	var complaints strings.Builder
	command := exec.Command(argv[0], argv[1:]...)
	command.Stdin, command.Stderr = strings.NewReader(input), &complaints
	output, err := command.Output()
	if err != nil {
		t.Fatalf("%q: %v\n%s%s", argv, err, output, &complaints)
	}
	return strings.TrimSpace(string(output))
}

func control(t testing.TB, arguments ...string) string {
	t.Helper()
	return run(t, "", append([]string{os.Getenv("LAB_CLUSTER")}, arguments...)...)
}

// kill ends one of the cluster's services, until restart is called or the test ends.
func kill(t testing.TB, service string) (restart func()) {
	t.Helper()
	services := []string{service}
	if service == "apiserver" { // in a real cluster these two then lose their leases, and exit
		services = append(services, "controller-manager", "scheduler")
	}
	forAll := func(verb string) {
		for _, name := range services {
			control(t, verb, name)
		}
	}
	forAll("kill")
	restart = func() { forAll("start") }
	t.Cleanup(restart)
	return restart
}

// space is a namespace of one test's own, at the restricted level.
type space struct {
	t    testing.TB
	name string
}

func newBareSpace(t testing.TB) space {
	t.Helper()
	s := space{t, "test-" + strings.ToLower(rand.Text()[:8])}
	s.create("apiVersion: v1\nkind: Namespace\nmetadata: {name: " + s.name + ", labels: {pod-security.kubernetes.io/enforce: restricted}}")
	t.Cleanup(func() {
		if t.Failed() {
			t.Log(s.kubectl("get", "pods,pvc,events"))
		}
		s.kubectl("delete", "namespace", s.name, "--wait=false")
	})
	s.kubectl("wait", "--for", "create", "serviceaccount/default")
	return s
}

// newSpace gives the lab's daemon the rights that the chart gives to one outside the cluster.
func newSpace(t testing.TB) space {
	t.Helper()
	s := newBareSpace(t)
	s.helm("install", "odin", chart, "--set", "externalUser=daemon")
	return s
}

func (s space) kubectl(arguments ...string) string {
	s.t.Helper()
	return run(s.t, "", append([]string{"kubectl", "--namespace", s.name}, arguments...)...)
}

func (s space) helm(arguments ...string) string {
	s.t.Helper()
	return run(s.t, "", append([]string{"helm", "--namespace", s.name}, arguments...)...)
}

func (s space) create(manifest string) {
	s.t.Helper()
	run(s.t, manifest, "kubectl", "--namespace", s.name, "create", "--validate=false", "--filename", "-")
}

// get returns one field of each object of a kind.
func (s space) get(kind, field string, more ...string) []string {
	s.t.Helper()
	return strings.Fields(s.kubectl(append([]string{"get", kind, "--output", "jsonpath={.items[*]" + field + "}"}, more...)...))
}

func (s space) pods() []string { return s.get("pods", ".metadata.name") }

func (s space) awaitCount(kind string, want int) {
	s.t.Helper()
	rig.Eventually(s.t, kind, want, func() int { return len(s.get(kind, ".metadata.name")) })
}

// onlyPod returns the one pod, and its node.
func (s space) onlyPod() (pod, node string) {
	s.t.Helper()
	s.awaitCount("pods", 1)
	return s.pods()[0], s.get("pods", ".spec.nodeName")[0]
}

// configure writes a daemon's configuration. The keys under "kubernetes" are added to the lab's.
func (s space) configure(computer obj) *rig.Daemon {
	s.t.Helper()
	cluster := maps.Clone(lab.Kubernetes)
	cluster["namespace"] = s.name
	own, _ := computer["kubernetes"].(obj)
	maps.Copy(cluster, own)
	keys := obj{}
	maps.Copy(keys, computer)
	keys["kubernetes"] = cluster
	return rig.Configure(s.t, nil, keys)
}

func (s space) serve(computer obj) *rig.Daemon {
	s.t.Helper()
	d := s.configure(computer)
	d.Launch()
	return d
}

func file(t testing.TB, text string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "file.yaml")
	rig.Must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

// processes returns a line for each process of a desktop's pod, as its node sees them: ID, KiB of memory and name.
func processes(t testing.TB, pod string) string { return control(t, "processes", pod) }

func awaitWarm(c rig.Client, count int) {
	c.T.Helper()
	rig.Eventually(c.T, "warm desktops", count, func() int { return c.Call("GET", "/api/computer", nil).WarmDesktops })
}

// cannotStart requires that a start fails with these words in its message and its remedy.
func cannotStart(c rig.Client, reason, remedy string) {
	c.T.Helper()
	reply := c.Session("start")
	rig.Failed(c.T, reply, "desktop_unavailable")
	rig.Contains(c.T, reply.Error.Message, reason)
	rig.Contains(c.T, reply.Error.Remedy, remedy)
}
