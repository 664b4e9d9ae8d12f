package packaging

import (
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func TestUnitsVerify(t *testing.T) {
	prefix := install(t)
	// An unknown setting is only a warning, so silence is required too.
	verify := func(what string, arguments ...string) {
		command := exec.Command("systemd-analyze", append([]string{"verify", "--recursive-errors=no"}, arguments...)...)
		command.Env = append(os.Environ(), "MANPATH="+prefix+"/share/man", "XDG_RUNTIME_DIR="+rig.TempDir(t))
		rig.Equal(t, "the complaints about "+what, output(t, command), "")
	}
	system := prefix + "/lib/systemd/system/odin-computerd.service"
	verify("the system unit", system)
	verify("the user unit", "--user", prefix+"/share/systemd/user/odin-computerd.service")

	rig.Must(t, os.Mkdir(system+".d", 0o755))
	rig.Must(t, os.Link(prefix+"/share/odin-computerd/examples/runtime-sudo.conf", system+".d/runtime-sudo.conf"))
	verify("the drop-in", system)
}

func TestTheSudoersRuleAllowsOnlyTheWorker(t *testing.T) {
	prefix := install(t)
	rule := prefix + "/share/odin-computerd/examples/sudoers"
	run(t, "/usr/sbin/visudo", "--check", "--file", rule)
	// Sudo's own reading of it, which folds long lines.
	granted := strings.ReplaceAll(run(t, "cvtsudoers", "--output-format=sudoers", rule), "\\\n", "")
	rig.Equal(t, "what it grants", strings.Fields(granted),
		[]string{"odin", "ALL", "=", "(desktop-user)", "NOPASSWD:", prefix + "/bin/odin-computerd", "worker"})
}

func TestTheFirstConfigurationIsValidAndEditable(t *testing.T) {
	file := filepath.Join(install(t), "share/odin-computerd/computer.yaml")
	var created struct{ Token string }
	rig.Must(t, json.Unmarshal([]byte(run(t, rig.Program, "token", "create", "agent", "--json", "--config", file)), &created))
	rig.Equal(t, "a token was made", created.Token != "", true)
	rig.Contains(t, read(t, file), "# The system service's", "enabled: false", "storage_dir: /var/lib/odin/computer", "agent")
}
