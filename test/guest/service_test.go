//go:build guest

package guest

import (
	"encoding/json"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

const (
	listen   = "127.0.0.1:8081"
	examples = "/usr/share/odin-computerd/examples/"
)

// service is one of the package's two units.
type service struct {
	rig.Client
	t       *testing.T
	manager []string // systemctl's options for the unit's manager
}

func newService(t *testing.T, manager ...string) service {
	return service{t: t, manager: manager, Client: rig.Client{
		T: t, URL: "http://" + listen, HTTP: &http.Client{Transport: &http.Transport{DisableKeepAlives: true}},
		Header: http.Header{"Authorization": {"Bearer " + rig.Token}, "X-Chat-Id": {"a"}},
	}}
}

func (s service) systemctl(arguments ...string) string {
	s.t.Helper()
	return run(s.t, slices.Concat([]string{"systemctl"}, s.manager, arguments, []string{unit})...)
}

func (s service) property(name string) string {
	s.t.Helper()
	return s.systemctl("show", "--value", "--property", name)
}

// start returns when systemd has been told that the daemon is ready.
func (s service) start(configuration string, computer obj) {
	s.t.Helper()
	computer["enabled"] = true
	text, err := json.MarshalIndent(obj{"web": obj{"listen": listen, "api_token": rig.Token}, "computer": computer}, "", "  ")
	rig.Must(s.t, err)
	rig.Must(s.t, os.WriteFile(configuration, text, 0o600))
	s.systemctl("start")
	s.t.Cleanup(func() { s.systemctl("stop") })
}

func systemService(t *testing.T, computer obj) service {
	t.Helper()
	s := newService(t)
	s.start("/etc/odin/computer.yaml", computer)
	return s
}

// sudoService is the system unit, set up for the person's desktop as the package's examples say.
func sudoService(t *testing.T, desk *rig.Desktop) service {
	t.Helper()
	place(t, "/etc/sudoers.d/odin-computerd", strings.ReplaceAll(read(examples+"sudoers"), "desktop-user", person), 0o440)
	place(t, "/etc/systemd/system/"+unit+".d/runtime-sudo.conf", read(examples+"runtime-sudo.conf"), 0o644)
	run(t, "systemctl", "daemon-reload")
	return systemService(t, desk.Settings(obj{"runtime_sudo": true, "desktop_user": person}))
}

// userService is the user unit, under the person's own manager.
func userService(t *testing.T, desk *rig.Desktop) service {
	t.Helper()
	manager := "user@" + run(t, "id", "--user", person) + ".service"
	// Each `systemctl --machine` is a login, and logind would stop the manager soon after it.
	run(t, "loginctl", "enable-linger", person)
	run(t, "systemctl", "restart", manager)
	t.Cleanup(func() {
		run(t, "loginctl", "disable-linger", person)
		run(t, "systemctl", "stop", manager)
	})
	configuration := "/home/" + person + "/.config/odin/computer.yaml"
	run(t, "runuser", "--user", person, "--", "install", "-D", "--mode=0600", "/dev/null", configuration)
	s := newService(t, "--user", "--machine", person+"@")
	s.start(configuration, desk.Settings(obj{"storage_dir": filepath.Join(desk.Dir, "store")}))
	return s
}

func place(t *testing.T, path, text string, mode os.FileMode) {
	t.Helper()
	rig.Must(t, os.MkdirAll(filepath.Dir(path), 0o755))
	rig.Must(t, os.WriteFile(path, []byte(text+"\n"), mode))
	t.Cleanup(func() { rig.Must(t, os.Remove(path)) })
}
