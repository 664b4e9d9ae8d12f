package image_test

import (
	"encoding/base64"
	"fmt"
	"net"
	"os"
	"os/exec"
	"testing"

	"odin-computerd/test/rig"
)

const (
	// registry is in the lab's own network.
	registry = "127.0.0.1:5000"
	password = "open-sesame"
	hashed   = "$2b$04$WgKphnW7SYpwQ0vQ8ECW6uzVCpH5qO5HuC3lJ0h6UkuH3HZUquX.e"
)

// startRegistry runs a real one that wants a password, and returns what ends it.
func startRegistry(t *testing.T) (stop func()) {
	folder := rig.TempDir(t)
	rig.Must(t, os.WriteFile(folder+"/users", []byte("me:"+hashed+"\n"), 0o600))
	rig.Must(t, os.WriteFile(folder+"/config.yml", fmt.Appendf(nil, `{version: 0.1, http: {addr: "%s"},
		storage: {filesystem: {rootdirectory: %s}}, auth: {htpasswd: {realm: test, path: %[2]s/users}}}`, registry, folder), 0o600))
	server := exec.Command("docker-registry", "serve", folder+"/config.yml")
	server.Env = []string{}
	rig.Must(t, server.Start())
	stop = func() {
		_ = server.Process.Kill()
		_ = server.Wait()
	}
	t.Cleanup(stop)
	rig.Eventually(t, "the registry listens", true, func() bool {
		connection, err := net.Dial("tcp", registry)
		return err == nil && connection.Close() == nil
	})
	return stop
}

// signIn returns a variable that names a credential store.
func signIn(t *testing.T, password string) string {
	folder := rig.TempDir(t)
	auth := base64.StdEncoding.EncodeToString([]byte("me:" + password))
	rig.Must(t, os.WriteFile(folder+"/config.json", fmt.Appendf(nil, `{"auths": {%q: {"auth": %q}}}`, registry, auth), 0o600))
	return "DOCKER_CONFIG=" + folder
}

func TestAnImageIsPushedAndRunFromARegistry(t *testing.T) {
	t.Parallel()
	image := inLab(t, "small")
	if image == "" {
		return
	}
	stopRegistry := startRegistry(t)
	// The layers are in the cache already, so one more shows that they are pulled.
	mark := rig.TempDir(t)
	image = derive(t, image, archiveOf(t, "usr/share/mark", mark))
	push := func(credentials, reference string) *exec.Cmd {
		command := exec.Command(rig.Program, "image", "push", image, reference)
		command.Env = []string{credentials}
		return command
	}
	const tagged = registry + "/odin-desktop:1"
	credentials := signIn(t, password)
	fails(t, push(signIn(t, "wrong"), tagged), "docker login "+registry)
	fails(t, push(credentials, "odin-desktop"), "it names no registry")
	pinned, _ := run(t, push(credentials, tagged))
	rig.Equal(t, "the output", pinned, registry+"/odin-desktop@"+digestIn(t, image))

	daemonOn := func(reference string) *rig.Daemon {
		d := configure(t, obj{"image": reference})
		d.Wrapper = append(d.Wrapper, credentials)
		return d
	}
	rig.Contains(t, doctor(t, daemonOn(tagged+"0"))["image"], "the registry has no")
	rig.Contains(t, doctor(t, daemonOn(pinned))["image"], "ok: "+digestIn(t, image))
	rig.Contains(t, doctor(t, daemonOn(tagged))["image"], "ok: "+digestIn(t, image))

	stopRegistry()
	d := daemonOn(tagged)
	d.Launch()
	rig.Equal(t, "the added layer, without the registry", d.Bash("cat /usr/share/mark"), mark)
	rig.Equal(t, "the session's image", d.Session("status").Image.Digest, digestIn(t, image))
	fails(t, push(credentials, tagged), "Check that "+registry+" can be reached")
}
