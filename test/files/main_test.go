// Package files_test moves files into and out of real sandboxes. The preview's page is tested in test/panel.
package files_test

import (
	"encoding/json"
	"net/url"
	"os"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

type obj = rig.Obj

// A test that depends on timing, or that loads the machine, does not call t.Parallel, and so runs alone.
func TestMain(m *testing.M) { rig.MainParallel(m, 3) }

// ordinaryUID needs no account.
const ordinaryUID = 61234

// asEachUser runs the test on a daemon of this user's. Under root it adds an
// ordinary user's, and a root's that may not mount, as in a container.
func asEachUser(t *testing.T, computer obj, test func(*testing.T, *rig.Daemon)) {
	users := map[string]func(*rig.Daemon){"this user": func(*rig.Daemon) {}}
	if os.Geteuid() == 0 {
		users["an ordinary user"] = func(d *rig.Daemon) {
			d.Credential = &syscall.Credential{Uid: ordinaryUID, Gid: ordinaryUID}
			rig.Must(d.T, os.Chown(d.Dir, ordinaryUID, ordinaryUID))
			rig.Must(d.T, os.Chown(d.Config, ordinaryUID, ordinaryUID))
		}
		users["root in a container"] = func(d *rig.Daemon) {
			d.Wrapper = append(d.Wrapper, "setpriv", "--bounding-set", "-sys_admin,-sys_ptrace,-dac_read_search")
		}
	}
	for name, become := range users {
		t.Run(name, func(t *testing.T) {
			d := rig.Configure(t, nil, computer)
			d.Wrapper = []string{"/bin/sh", "-c", `umask 077; exec "$@"`, "-"} // as the packaged service has
			become(d)
			d.Launch()
			test(t, d)
		})
	}
}

func decode[T any](t testing.TB, reply *rig.Reply) (value T) {
	t.Helper()
	if reply.HTTP != 200 {
		t.Fatalf("%d: %s", reply.HTTP, reply)
	}
	rig.Must(t, json.Unmarshal(reply.Raw, &value))
	return value
}

// bash returns what the command printed.
func bash(c rig.Client, command string) string {
	c.T.Helper()
	return strings.TrimSpace(decode[struct{ Output string }](c.T, c.Tool("bash_tool", obj{"command": command, "timeout_s": 300})).Output)
}

func upload(c rig.Client, chat, name, content string) *rig.Reply {
	c.T.Helper()
	return c.Call("POST", "/api/uploads/"+url.PathEscape(chat)+"/"+url.PathEscape(name), []byte(content))
}

// fetch needs no token.
func fetch(c rig.Client, link string) *rig.Reply {
	c.T.Helper()
	return c.With("Authorization", "").Call("GET", link, nil)
}

type listing struct {
	Files []struct {
		Name, Path, URL string
		Size            int64
		SessionID       string `json:"session_id"`
	}
	Refused    []struct{ Name, Reason string }
	Truncated  bool
	ArchiveURL string `json:"archive_url"`
	PreviewURL string `json:"preview_url"`
}

func list(c rig.Client, path string) listing {
	c.T.Helper()
	return decode[listing](c.T, c.Call("GET", path, nil))
}

func (l listing) names() (names []string) {
	for _, file := range l.Files {
		names = append(names, file.Name)
	}
	return names
}

// withToken returns a client with a new token of those scopes.
func withToken(d *rig.Daemon, name, scopes string) rig.Client {
	d.T.Helper()
	output, _ := d.CLI("token", "create", name, "--scopes", scopes, "--json")
	var made struct{ Token string }
	rig.Must(d.T, json.Unmarshal([]byte(output), &made))
	return d.With("Authorization", "Bearer "+made.Token)
}
