package packaging

import (
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

const program, plain = "-rwxr-xr-x root/root", "-rw-r--r-- root/root"

// packagedFiles is all but the manual's pages and zsh's function, whose place differs.
func packagedFiles() map[string]string {
	return map[string]string{
		"/usr/bin/odin-computerd":                                  program,
		"/usr/libexec/odin/guardian":                               program,
		"/usr/libexec/odin/sandbox-worker":                         program,
		"/usr/libexec/odin/kubernetes-provider":                    program,
		"/usr/libexec/odin/prepare-system":                         program,
		"/usr/lib/systemd/system/odin-computerd.service":           plain,
		"/usr/lib/systemd/user/odin-computerd.service":             plain,
		"/usr/share/odin-computerd/computer.yaml":                  plain,
		"/usr/share/odin-computerd/odin_filter.py":                 plain,
		"/usr/share/odin-computerd/apparmor.profile":               plain,
		"/usr/share/odin-computerd/odin-computerd.desktop":         plain,
		"/usr/share/kwin/scripts/odin-scope/metadata.json":         plain,
		"/usr/share/kwin/scripts/odin-scope/contents/code/main.js": plain,
		"/usr/share/odin-computerd/examples/sudoers":               plain,
		"/usr/share/odin-computerd/examples/runtime-sudo.conf":     plain,
		"/usr/share/man/man1/odin-computerd.1.gz":                  plain,
		"/usr/share/bash-completion/completions/odin-computerd":    plain,
		"/usr/share/fish/vendor_completions.d/odin-computerd.fish": plain,
		"/usr/share/doc/odin-computerd/configuration.md":           plain,
	}
}

// checkListing takes lines that start with a mode and an owner, and end with a path.
func checkListing(t *testing.T, listing, zshFolder string) {
	t.Helper()
	want, got := packagedFiles(), map[string]string{}
	for _, part := range []string{"metadata.json", "extension.js", "activity.js", "keyboard.js", "scene.js"} {
		want["/usr/share/gnome-shell/extensions/scope@odin-computerd/"+part] = plain
	}
	want["/usr/share/zsh/"+zshFolder+"/_odin-computerd"] = plain
	for line := range strings.Lines(listing) {
		fields := strings.Fields(line)
		access, path := fields[0]+" "+fields[1], strings.TrimPrefix(fields[len(fields)-1], ".")
		// Whatever a package owns, its removal may delete.
		if !strings.HasPrefix(path, "/usr") {
			t.Errorf("the package owns %s", path)
		}
		page := strings.HasPrefix(path, "/usr/share/doc/") && access == plain && want[path] == ""
		if !page && access != "drwxr-xr-x root/root" {
			got[path] = access
		}
	}
	rig.Equal(t, "the files", got, want)
}

func TestPackages(t *testing.T) {
	const maintainer = "Test <test@example.org>"
	dist := rig.TempDir(t)
	output(t, makeCommand("package", "DIST="+dist, "VERSION=v1.2.3-4-gabcdef0", "MAINTAINER="+maintainer))
	only := func(t *testing.T, pattern string) string {
		matches, _ := filepath.Glob(filepath.Join(dist, pattern))
		rig.Equal(t, "files like "+pattern, len(matches), 1)
		return matches[0]
	}

	t.Run("deb", func(t *testing.T) {
		deb := only(t, "*.deb")
		checkListing(t, run(t, "dpkg-deb", "--contents", deb), "vendor-completions")
		rig.Contains(t, run(t, "dpkg-deb", "--info", deb),
			"Version: 1.2.3+4+gabcdef0-1\n", maintainer, "libc6 (>= 2.", "bubblewrap (>= 0.8.0)", "postinst", "prerm", "postrm")
	})
	t.Run("rpm", func(t *testing.T) {
		query := func(options ...string) string {
			return run(t, append([]string{"rpm", "--dbpath", dist, "--query", "--package", only(t, "*.rpm")}, options...)...)
		}
		checkListing(t, query("--queryformat", "[%{FILEMODES:perms} %{FILEUSERNAME}/%{FILEGROUPNAME} %{FILENAMES}\n]"), "site-functions")
		rig.Contains(t, query("--info", "--requires", "--scripts"),
			"1.2.3+4+gabcdef0", maintainer, "glibc >= 2.", "postinstall scriptlet", "preuninstall scriptlet", "postuninstall scriptlet")
	})
}
