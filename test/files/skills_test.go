package files_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func writeSkill(t *testing.T, dir, name, guide string) {
	t.Helper()
	rig.Must(t, os.MkdirAll(filepath.Join(dir, name), 0o755))
	rig.Must(t, os.WriteFile(filepath.Join(dir, name, "SKILL.md"), []byte(guide), 0o644))
}

func TestSkillsAreListedAndReadOnly(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	rig.Must(t, os.Chmod(dir, 0o755))
	writeSkill(t, dir, "invoice", "\ufeff---\r\ndescription: Lays out an invoice\r\n---\r\nUse A4.\r\n")
	asEachUser(t, obj{"skills_dir": dir}, func(t *testing.T, d *rig.Daemon) {
		const line = "- /mnt/skills/user/invoice/SKILL.md: Lays out an invoice\n"
		rig.Contains(t, string(d.Call("GET", "/skill-list", nil).Raw), line, "/mnt/skills/public/docx/SKILL.md")
		prompt := d.Call("GET", "/system-prompt", nil)
		rig.Contains(t, string(prompt.Raw), line)
		rig.Equal(t, "the public address", prompt.Header.Get("X-Public-Base-URL"), d.URL)

		rig.Equal(t, "the guide", bash(d.Client, "tail -n 1 /mnt/skills/user/invoice/SKILL.md | cat -A"), "Use A4.$")
		rig.Equal(t, "refused writes", bash(d.Client,
			"cd /mnt/skills; touch new user/new user/invoice/SKILL.md public/pdf/SKILL.md 2>&1 | grep -c 'cannot touch'"), "4")
		readme := bash(d.Client, "cat ~/README.md")
		rig.Contains(t, readme, strings.TrimSpace(string(d.Call("GET", "/skill-list", nil).Raw)), "Save results in /mnt/user-data/outputs")
		rig.Equal(t, "a link's key is in the sandbox", strings.Contains(readme, "key="), false)
	})
}

func TestEachComputerHasItsOwnSkillsAsTheyAreNow(t *testing.T) {
	t.Parallel()
	dir := rig.TempDir(t)
	writeSkill(t, dir, "broken", "---\ndescription: No end\n")
	writeSkill(t, dir, "scans",
		"---\ndescription: Reads scans\nmetadata:\n  requires-programs: sh no-such\n  requires-python: os nor_this\n---\n")
	d := rig.Serve(t, obj{"computers": obj{"office": obj{"skills_dir": dir, "warm_desktops": 1}}})
	writeSkill(t, dir, "later", "---\ndescription: Came later\n---\n")

	rig.Equal(t, "the default computer's", bash(d.With("X-Chat-Id", "b"), "ls /mnt/skills/user"), "")
	rig.Failed(t, withToken(d, "other", "workspace").Call("GET", "/skill-list?computer=office", nil), "forbidden")
	rig.Failed(t, withToken(d, "looker", "observe").Call("GET", "/skill-list", nil), "forbidden")

	d.Session("start", obj{"computer": "office"})
	rig.Equal(t, "the named computer's", bash(d.Client, "ls /mnt/skills/user"), "later\nscans")
	rig.Contains(t, string(d.Call("GET", "/system-prompt", nil).Raw), "Came later", "- scans: no no-such, Python's nor_this")
	rig.Equal(t, "the log's lines on the bad one", strings.Count(d.Log(), "no closing"), 1)
	findings, _ := d.CLI("doctor")
	rig.Contains(t, findings, `"broken" is not offered: the front matter`, `"scans" is not offered: the sandbox lacks no-such`)
}
