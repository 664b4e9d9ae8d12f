//go:build lab

package remote_test

import (
	"os"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func TestAnyDesktopHasTheSkills(t *testing.T) {
	t.Parallel()
	dir := t.TempDir()
	rig.Must(t, os.Mkdir(dir+"/invoice", 0o700))
	rig.Must(t, os.WriteFile(dir+"/invoice/SKILL.md", []byte("---\r\ndescription: Lays out an invoice\r\n---\r\nUse A4.\r\n"), 0o600))
	rig.Must(t, os.WriteFile(dir+"/invoice/run", []byte("#!/bin/sh\necho ran\n"), 0o700))
	d := serve(t, obj{"skills_dir": dir})

	const mistakes = "cd /mnt/skills/user; (echo x >invoice/SKILL.md; rm -f invoice/run; mkdir new) 2>/dev/null; "
	rig.Equal(t, "after attempts to write", d.Bash(mistakes+"ls; tail -n 1 invoice/SKILL.md; invoice/run"), "invoice\nUse A4.\nran")
	rig.Equal(t, "ours", d.Bash("ls /mnt/skills/public"), "charts\ndocx\npdf\npptx\nxlsx")
	rig.Contains(t, d.Bash("cat ~/README.md"), "Lays out an invoice", strings.TrimSpace(string(d.Call("GET", "/skill-list", nil).Raw)))
}
