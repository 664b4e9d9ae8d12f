//go:build lab

package kubernetes_test

import (
	"os"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func TestAPodIsConfinedAndHasItsSettings(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	s.create("apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: " + s.name + "}\nhandler: runc")
	d := s.serve(obj{
		"image": os.Getenv("LAB_REGISTRY") + "/desktop:lab", "memory_limit": "1GiB", "cpu_limit": 150, "workspace_size": "8MiB",
		"kubernetes": obj{"memory_request": "200MiB", "cpu_request": 5, "runtime_class": s.name, "pod_template": file(t, `
metadata: {labels: {team: blue}}
spec:
  nodeSelector: {kubernetes.io/hostname: node2}
  volumes: [{name: extra, emptyDir: {}}]
  containers: [{name: desktop, volumeMounts: [{name: extra, mountPath: /srv}]}]`)},
	})
	started := d.Session("start")
	_, digest, _ := strings.Cut(lab.Image, "@")
	rig.Equal(t, "the digest behind the tag", started.Image.Digest, digest)
	for field, want := range map[string]string{
		".metadata.labels.team":         "blue",
		".spec.nodeName":                "node2",
		".spec.runtimeClassName":        s.name,
		".spec.containers[0].resources": `{"limits":{"cpu":"1500m","memory":"1Gi"},"requests":{"cpu":"50m","memory":"200Mi"}}`,
	} {
		rig.Equal(t, field, s.get("pods", field), []string{want})
	}
	for command, want := range map[string]string{
		"id -u; uname -n": "1000\ndesktop",
		"awk '/^(CapBnd|NoNewPrivs|Seccomp):/ { print $2 }' /proc/self/status": "0000000000000000\n1\n2",
		"awk '$2 == \"/\" { print substr($4, 1, 2) }' /proc/mounts":            "ro",
		"ls /run/secrets 2>/dev/null; touch /srv/x && echo written":            "written",
		"df --output=size -h /workspace | tail -n 1":                           "8.0M",
	} {
		rig.Equal(t, command, d.Bash(command), want)
	}
	pod, _ := s.onlyPod()
	rig.Contains(t, processes(t, pod), "Xvfb")
	rig.Equal(t, "cleanup is complete", d.Session("stop").Cleanup.Complete, true)
	rig.Equal(t, "processes after the stop", strings.Contains(processes(t, pod), "odin"), false)
	s.awaitCount("pods", 0)
}

func TestAPodThatCannotStartGivesTheClustersReason(t *testing.T) {
	t.Parallel()
	registry := os.Getenv("LAB_REGISTRY")
	cluster := func(key string, value any) obj { return obj{"kubernetes": obj{key: value}} }
	template := func(text string) obj { return cluster("pod_template", file(t, text)) }
	stranger := strings.Replace(lab.Kubernetes["kubeconfig"].(string), "daemon.", "stranger.", 1)
	for name, c := range map[string]struct {
		computer                 obj
		manifest, reason, remedy string
	}{
		"no room": {
			computer: obj{"memory_limit": "900GiB", "kubernetes": obj{"memory_request": "900GiB"}},
			reason:   "2 Insufficient memory", remedy: "memory_request"},
		"no such node": {
			computer: template("spec: {nodeSelector: {pool: none}}"), reason: "didn't match Pod's node affinity", remedy: "pod_template"},
		"no scheduler": { // which could come at any time, and so gets all of a start's
			computer: template("spec: {schedulerName: none}"),
			reason:   "did not start in time: no scheduler has placed it", remedy: "scheduler"},
		"turned away by the kubelet": {
			computer: template("spec: {nodeName: node1, nodeSelector: {pool: none}}"), reason: "NodeAffinity", remedy: "pod_template"},
		"no such image": {
			computer: obj{"image": registry + "/desktop:none"}, reason: "desktop:none: not found", remedy: "pushed"},
		"no image's name": {
			computer: obj{"image": registry + "/UPPER"}, reason: "InvalidImageName", remedy: "name"},
		"another image": {
			computer: obj{"image": registry + "/pause:lab"}, reason: "unrecognized option '--listen'", remedy: "image build"},
		"no such runtime class": {
			computer: cluster("runtime_class", "none"), reason: `RuntimeClass "none" not found`, remedy: "runtime_class"},
		"no such runtime": {
			manifest: "apiVersion: node.k8s.io/v1\nkind: RuntimeClass\nmetadata: {name: NAMESPACE}\nhandler: runsc",
			reason:   `no runtime for "runsc"`, remedy: "runtime_class"},
		"quota": {
			manifest: "apiVersion: v1\nkind: ResourceQuota\nmetadata: {name: small}\nspec: {hard: {limits.memory: 1Gi}}",
			reason:   "exceeded quota: small", remedy: "ResourceQuota"},
		"Pod Security": {
			computer: template("spec: {volumes: [{name: host, hostPath: {path: /srv}}]}"),
			reason:   "violates PodSecurity", remedy: "pod_template"},
		"no rights": {
			computer: cluster("kubeconfig", stranger), reason: `User "stranger" cannot create resource "pods"`, remedy: "Role"},
		"no such secret": {
			computer: template("spec: {volumes: [{name: s, secret: {secretName: none}}], " +
				"containers: [{name: desktop, volumeMounts: [{name: s, mountPath: /srv}]}]}"),
			reason: `secret "none" not found`, remedy: "pod_template"},
		"no such storage class": {
			computer: obj{"workspace": "persistent", "kubernetes": obj{"storage_class": "none"}},
			reason:   `storageclass.storage.k8s.io "none" not found`, remedy: "storage_class"},
		"no volume so large": {
			computer: obj{"workspace": "persistent", "workspace_size": "900GiB"},
			reason:   "didn't find available persistent volumes", remedy: "storage_class"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := newSpace(t)
			if c.manifest != "" {
				s.create(strings.Replace(c.manifest, "NAMESPACE", s.name, 1))
			}
			switch name {
			case "no such runtime":
				c.computer = cluster("runtime_class", s.name)
			case "quota":
				s.kubectl("wait", "resourcequota/small", "--for", "jsonpath={.status.used}")
			}
			d := s.serve(c.computer)
			cannotStart(d.Client, c.reason, c.remedy)
			rig.Equal(t, "it waited in vain", strings.Contains(d.Log(), "did not start in time"), name == "no scheduler")
			s.awaitCount("pods", 0)
		})
	}
}

func TestAStartWaitsForRoomAsLongAsItIsToldTo(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	d := s.serve(obj{"kubernetes": obj{"schedule_timeout": "1m", "pod_template": file(t, "spec: {nodeSelector: {"+s.name+": here}}")}})
	started := make(chan *rig.Reply, 1)
	go func() {
		reply, _ := d.Try("POST", "/api/tools/computer_session", obj{"operation": "start"})
		started <- reply
	}()
	reasons := func() []string { return s.get("pods", ".status.conditions[*].reason") }
	rig.Eventually(t, "why it is pending", []string{"Unschedulable"}, reasons)
	s.kubectl("label", "node", "node1", s.name+"=here")
	rig.Equal(t, "the state", (<-started).State, "active")
}

func TestAnOpenNetworkIsRefusedUnlessItIsAllowed(t *testing.T) {
	t.Cleanup(func() { control(t, "network", "enforced") })
	s := newSpace(t)
	d := s.serve(obj{"computers": obj{"open": obj{"kubernetes": obj{"allow_open_network": true}}}})
	const reach = "timeout 1 bash -c '</dev/tcp/10.96.0.1/443' && echo open || echo closed"

	control(t, "network", "open")
	cannotStart(d.Client, "the network is not isolated", "allow_open_network")
	s.awaitCount("pods", 0)
	rig.Equal(t, "where it is allowed", d.Session("start", obj{"computer": "open"}).State, "active")
	rig.Equal(t, "that network", d.Bash(reach), "open")
	d.Session("stop")

	control(t, "network", "late")
	d.Start("")
	rig.Equal(t, "a network that is late with its policy", d.Bash(reach), "closed")
}

func TestDoctorChecksTheCluster(t *testing.T) {
	t.Parallel()
	diagnose := func(s space, computer obj) string {
		said, _ := s.configure(computer).CLI("doctor")
		return said
	}
	s := newSpace(t)
	if said, status := s.configure(obj{"workspace": "persistent"}).CLI("doctor"); status != 0 {
		t.Errorf("a sound cluster:\n%s", said)
	}
	rig.Contains(t, diagnose(newBareSpace(t), nil), "may not create pods, list pods", "create pods/portforward")
	rig.Contains(t, diagnose(s, obj{"kubernetes": obj{"runtime_class": "none"}}), `RuntimeClass "none" not found`)
	rig.Contains(t, diagnose(s, obj{"kubernetes": obj{"context": "none"}}), "kubernetes.context")
	rig.Contains(t, diagnose(s, obj{"image": t.TempDir()}), "image push")
	s.awaitCount("pods", 0)
}
