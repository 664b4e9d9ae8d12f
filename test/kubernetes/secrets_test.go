//go:build lab

package kubernetes_test

import (
	"encoding/base64"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"filippo.io/age"

	"odin-computerd/test/rig"
)

// wantNoTrace searches all that the cluster keeps of a namespace's pods: its objects, their logs, and its services' logs.
func (s space) wantNoTrace(secrets ...string) {
	s.t.Helper()
	places := map[string]string{
		"the objects":        s.kubectl("get", "pods,pvc,events,configmaps,secrets", "--output", "json"),
		"the services' logs": run(s.t, "", "sh", "-c", `cat "$LAB_LOGS"/*`),
	}
	rig.Contains(s.t, places["the objects"], lab.Image)
	for _, pod := range s.pods() {
		places["the log of "+pod] = s.kubectl("logs", pod)
		places["the environment of "+pod] = s.kubectl("exec", pod, "--", "env")
	}
	for place, text := range places {
		for _, secret := range secrets {
			if strings.Contains(text, secret) || strings.Contains(text, base64.StdEncoding.EncodeToString([]byte(secret))) {
				s.t.Errorf("a secret is in %s", place)
			}
		}
	}
}

func TestSecretsReachOnlyTheTrustedPodAndNoObjectOfTheCluster(t *testing.T) {
	t.Parallel()
	const plain, sealed, renewed = "plain-hunter2", "sealed-hunter2", "renewed-hunter2"
	sops := run(t, "", "../../scripts/install-sops")
	key, err := age.GenerateX25519Identity()
	rig.Must(t, err)
	dotenv := file(t, "PLAIN="+plain+"\n")
	encrypted := run(t, "", "env", "-i", "HOME="+t.TempDir(), sops, "--encrypt", "--age", key.Recipient().String(),
		file(t, "SEALED: "+sealed))
	s := newSpace(t)
	d := s.configure(obj{"computers": obj{"trusted": obj{
		"workspace": "persistent",
		"secrets":   obj{"dotenv": dotenv, "sops": file(t, encrypted), "age_identity": file(t, key.String()+"\n")},
	}}})
	d.Wrapper = []string{"/usr/bin/env", "PATH=/usr/bin:/bin:" + filepath.Dir(sops)}
	d.Launch()

	const show = `echo "$PLAIN|$SEALED"`
	d.Session("start", obj{"computer": "trusted"})
	rig.Equal(t, "the trusted pod's", d.Bash(show), plain+"|"+sealed)
	rig.Equal(t, "the identity", d.Bash(`key=$SOPS_AGE_KEY_FILE; stat -c %a $key; stat -f -c %T $key; cat $key`),
		"400\ntmpfs\n"+key.String())
	rig.Equal(t, "keys in the claim", d.Bash("grep -rls AGE-SECRET /workspace; true"), "")
	rig.Equal(t, "another pod's", d.With("X-Chat-Id", "b").Bash(show+"; grep -rls AGE-SECRET /run /tmp ~ .; true"), "|")

	rig.Must(t, os.WriteFile(dotenv, []byte("PLAIN="+renewed+"\n"), 0o600))
	d.Kill()
	d.Launch()
	d.AwaitState("active")
	rig.Equal(t, "a session that was taken up again", d.Bash(show), plain+"|"+sealed)
	s.wantNoTrace(plain, sealed, renewed, key.String())
	rig.Equal(t, "the daemon's log has one", strings.Contains(d.Log(), "hunter2"), false)

	d.Session("stop")
	d.Session("start", obj{"computer": "trusted"})
	rig.Equal(t, "the next session", d.Bash(show), renewed+"|"+sealed)
}
