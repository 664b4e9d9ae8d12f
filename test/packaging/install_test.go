package packaging

import (
	"os"
	"path/filepath"
	"testing"

	"odin-computerd/test/rig"
)

func TestAnInstalledCopyRunsTheDemo(t *testing.T) {
	prefix := install(t)
	rig.Equal(t, "the programs on the PATH", run(t, "ls", prefix+"/bin"), "odin-computerd\n")
	demo := rig.Configure(t, nil, nil).Command("demo")
	demo.Path = prefix + "/bin/odin-computerd"
	rig.Contains(t, output(t, demo), "has exactly the", "Café")
}

func TestUninstallRemovesOursAndNothingElse(t *testing.T) {
	prefix := install(t)
	neighbour := filepath.Join(prefix, "libexec/odin/neighbour")
	rig.Must(t, os.WriteFile(neighbour, nil, 0o600))
	output(t, makeCommand("uninstall", "PREFIX="+prefix))
	rig.Equal(t, "the files left", run(t, "find", prefix, "!", "-type", "d"), neighbour+"\n")
}

func TestStagedFilesNameThePrefixAlone(t *testing.T) {
	staging := rig.TempDir(t)
	output(t, makeCommand("install", "PREFIX=/opt/odin/", "DESTDIR="+staging))
	rig.Contains(t, read(t, staging, "opt/odin/lib/systemd/system/odin-computerd.service"),
		"ExecStart=/opt/odin/bin/odin-computerd serve")
	rig.Contains(t, read(t, staging, "opt/odin/share/odin-computerd/apparmor.profile"), " /opt/odin/bin/odin-computerd ")
	rig.Equal(t, "files that name the staging folder or a placeholder",
		run(t, "find", staging, "-type", "f", "-exec", "grep", "-qFI", "-e", staging, "-e", "@PREFIX@", "{}", ";", "-print"), "")
}

func TestAnUnusablePrefixIsRefused(t *testing.T) {
	staging := rig.TempDir(t)
	for _, prefix := range []string{"", "relative", "/with space"} {
		printed, err := makeCommand("install", "PREFIX="+prefix, "DESTDIR="+staging+"/").CombinedOutput()
		rig.Equal(t, "refused: "+prefix, err != nil, true)
		rig.Contains(t, string(printed), "PREFIX must be an absolute path")
	}
	rig.Equal(t, "what was written", run(t, "ls", "-A", staging), "")
}
