package config

import (
	"os"
	"testing"

	"odin-computerd/internal/private"
)

func TestDefaultPaths(t *testing.T) {
	t.Setenv("HOME", "/home/ann")
	for variable, want := range map[string]string{"": "/home/ann/.config", "relative": "/home/ann/.config", "/xdg": "/xdg"} {
		t.Setenv("XDG_CONFIG_HOME", variable)
		got, err := DefaultPath()
		must(t, err)
		wantEqual(t, got, want+"/odin/computer.yaml")
	}
	wantEqual(t, Web{}.SocketPath(), private.RuntimeDir()+"/computer.sock")
	wantEqual(t, Web{Socket: "/s"}.SocketPath(), "/s")
}

func TestStorageChoice(t *testing.T) {
	base, user := t.TempDir(), max(os.Geteuid(), 1)
	stranger, system := user+1, base+"/odin/computer"
	t.Setenv("HOME", base+"/home")
	t.Setenv("XDG_STATE_HOME", "")
	want := func(explicit string, uid int, dir string, implicit bool) {
		t.Helper()
		gotDir, gotImplicit, err := chooseStorageDir(explicit, system, uid)
		wantEqual(t, []any{gotDir, gotImplicit, err}, []any{dir, implicit, nil})
	}
	want("", 0, system, false)
	want(system, user, system, false)
	want("", user, base+"/home/.local/state/odin/computer", true)
	t.Setenv("XDG_STATE_HOME", base+"/xdg")
	want("", user, base+"/xdg/odin/computer", true)
	wantEqual(t, mayExist(base+"/home") || mayExist(base+"/xdg") || mayExist(base+"/odin"), false)

	must(t, os.Symlink("unmounted", base+"/odin"))
	want("", stranger, system, false)
	must(t, os.Remove(base+"/odin"))

	must(t, os.WriteFile(base+"/odin", nil, 0o600))
	want("", stranger, system, false)
	must(t, os.Remove(base+"/odin"))

	must(t, os.Mkdir(base+"/odin", 0o755))
	must(t, os.Chown(base+"/odin", user, -1))
	want("", user, system, false)
	want("", stranger, base+"/xdg/odin/computer", true)
	must(t, os.Mkdir(system, 0o700))
	want("", stranger, system, false)
}

func TestOperatorToken(t *testing.T) {
	dir := t.TempDir() + "/odin"
	token := func(web Web) string {
		secret, err := OperatorToken(dir+"/computer.yaml", web)
		must(t, err)
		return secret
	}
	wantEqual(t, token(Web{APIToken: "given"}), "given")
	wantEqual(t, mayExist(dir), false)
	made := token(Web{})
	wantEqual(t, token(Web{}), made)
	wantEqual(t, contentOf(t, dir+"/operator.token"), made+"\n")
	wantEqual(t, statOf(t, dir).Mode&0o777, 0o700)
}
