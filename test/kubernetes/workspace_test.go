//go:build lab

package kubernetes_test

import (
	"os"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func TestAClaimKeepsAWorkspaceAcrossNodesUntilItIsDeleted(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	template := file(t, "spec: {nodeSelector: {kubernetes.io/hostname: node1}}")
	d := s.serve(obj{"workspace": "persistent", "workspace_size": "1GiB", "kubernetes": obj{"pod_template": template}})
	d.Bash("echo kept >note")
	d.Session("stop")
	rig.Equal(t, "the claim's size", s.get("pvc", ".spec.resources.requests.storage"), []string{"1Gi"})
	rig.Equal(t, "its access", s.get("pvc", ".spec.accessModes[*]"), []string{"ReadWriteOnce"})

	d.Shutdown()
	rig.Must(t, os.WriteFile(template, []byte("spec: {nodeSelector: {kubernetes.io/hostname: node2}}"), 0o600))
	d.Launch()
	rig.Equal(t, "on the other node", d.Bash("cat note"), "kept")
	_, node := s.onlyPod()
	rig.Equal(t, "the node", node, "node2")
	d.Session("stop")

	// The next start comes while the old claim is still being deleted.
	old := s.get("pvc", ".metadata.uid")
	rig.Equal(t, "the deletion's error", d.Admin("workspaces/delete", obj{"workspace": "a"}).Code(), "")
	rig.Equal(t, "after the deletion", d.Bash("ls"), "exports")
	rig.Equal(t, "the claim is the old one", s.get("pvc", ".metadata.uid")[0] == old[0], false)
	d.Session("stop")
	rig.Equal(t, "the deletion's error", d.Admin("workspaces/delete", obj{"workspace": "a"}).Code(), "")
	s.awaitCount("pvc", 0)
}

func TestPodsOnTwoNodesShareOneClaim(t *testing.T) {
	t.Parallel()
	s := newSpace(t)
	d := s.serve(obj{"workspace": "shared", "kubernetes": obj{"pod_template": file(t, `
spec:
  affinity:
    podAntiAffinity:
      requiredDuringSchedulingIgnoredDuringExecution: [{topologyKey: kubernetes.io/hostname, labelSelector: {}}]`)}})
	d.Bash("echo common >/workspace/note; echo own >/workspace/exports/result")
	rig.Equal(t, "the other pod", d.With("X-Chat-Id", "b").Bash("cat /workspace/note; ls /workspace/exports"), "common")
	rig.Contains(t, strings.Join(s.get("pods", ".spec.nodeName"), " "), "node1", "node2")
	rig.Equal(t, "the claims' access", s.get("pvc", ".spec.accessModes[*]"), []string{"ReadWriteMany"})
}

func TestAClaimThatNeverGotAVolumeFollowsTheCorrectedSettings(t *testing.T) {
	t.Parallel()
	d := newSpace(t).serve(obj{"workspace": "persistent", "kubernetes": obj{"storage_class": "misspelt"}})
	cannotStart(d.Client, "misspelt", "storage_class")
	d.Shutdown()
	settings, err := os.ReadFile(d.Config)
	rig.Must(t, err)
	rig.Must(t, os.WriteFile(d.Config, []byte(strings.Replace(string(settings), "misspelt", "local", 1)), 0o600))
	d.Launch()
	rig.Equal(t, "the workspace", d.Bash("echo works >note; cat note"), "works")
}
