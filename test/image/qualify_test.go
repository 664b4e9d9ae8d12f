//go:build qualify

package image_test

import (
	"bufio"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

const typed = "Café 日本語 🙂"

func TestQualifyTheDefaultImage(t *testing.T) {
	image := inLab(t, "full")
	if image == "" {
		return
	}
	d := serve(t, obj{"image": image})
	chat := func(t *testing.T) rig.Client {
		c := d.With("X-Chat-Id", filepath.Base(t.Name()))
		c.T = t
		t.Cleanup(func() { c.Session("stop") })
		return c
	}

	t.Run("Chromium", func(t *testing.T) {
		c := chat(t)
		c.Bash(`echo '<meta charset=utf-8><form action=sent><label>Note <input name=note></label><button>Send</button></form>' >index.html
			python3 -m http.server 8000 --bind 127.0.0.1 >log 2>&1 &
			until curl -s localhost:8000; do sleep 0.1; done`)
		seen := c.Do(c.Start("chromium"), obj{"op": "navigate", "url": "http://localhost:8000/"})
		c.Do(seen, obj{"op": "click", "role": "textbox", "name": "Note"}, rig.Type(typed), obj{"op": "click", "name": "Send"})
		rig.Eventually(t, "what the server got", "note="+url.QueryEscape(typed),
			func() string { return c.Bash("grep -o 'note=[^ ]*' log") })
	})

	t.Run("Writer", func(t *testing.T) {
		c := chat(t)
		const text = typed + ` teh "straight" a - b (c) 1/2 `
		seen := c.Do(c.Start("writer"), rig.Type(text), rig.Key("ctrl+s"))
		c.Do(seen, rig.Key("ctrl+a"), rig.Type("/workspace/exports/note.odt\n"))
		rig.Eventually(t, "the saved text", "["+text+"]", func() string {
			return c.Bash(`python3 -c 'from odf import opendocument, teletype
print(f"[{teletype.extractText(opendocument.load("exports/note.odt").text)}]")'`)
		})
		rig.Equal(t, "our locks", c.Bash("grep -c oor:data /usr/lib/libreoffice/share/registry/odin-computerd.xcd"), "2")
	})

	t.Run("Calc", func(t *testing.T) {
		c := chat(t)
		seen := c.Do(c.Start("calc"), rig.Type("6\t=A1*7\n"), rig.Key("ctrl+s"))
		c.Do(seen, rig.Key("ctrl+a"), rig.Type("/workspace/exports/sum.ods\n"))
		rig.Eventually(t, "the saved cells", "[[6, 42]]", func() string {
			return c.Bash(`python3 -c 'import pandas; print(pandas.read_excel("exports/sum.ods", header=None).values.tolist())'`)
		})
	})

	t.Run("Libraries", func(t *testing.T) {
		c := chat(t)
		rig.Equal(t, "font caches that the image lacks", c.Bash("fc-list >/dev/null; mkdir -p ~/.cache; find ~/.cache -name '*.cache-*'"),
			"")
		rig.Equal(t, "a document, as a PDF",
			c.Bash(`python -c 'import docx; d = docx.Document(); d.add_paragraph("Café"); d.save("a.docx")'
			soffice --headless --convert-to pdf a.docx >/dev/null 2>&1
			python -c 'import pypdf; print(pypdf.PdfReader("a.pdf").pages[0].extract_text())'`), "Café")
		rig.Equal(t, "the other libraries", c.Bash(
			"python -c 'import openpyxl, xlsxwriter, pdfminer.high_level, reportlab.platypus, PIL.Image, matplotlib, uno; print(1)'"), "1")
		rig.Equal(t, "the fonts", c.Bash("fc-list :charset=4e2d | grep -cm1 NotoSansCJK; fc-list :charset=1f642 | grep -cm1 Emoji"),
			"1\n1")
		rig.Equal(t, "the applications", c.Session("status").Capabilities.Apps,
			[]string{"calc", "chromium", "impress", "mousepad", "receiver", "terminal", "writer"})
	})
}

// asOrdinaryUser returns the words that run a command as one, who has that home.
func asOrdinaryUser(t *testing.T, home string) []string {
	if os.Geteuid() != 0 {
		return []string{"/usr/bin/env", "-i", "PATH=/usr/bin:/usr/sbin", "HOME=" + home, "XDG_RUNTIME_DIR=" + home}
	}
	script, err := filepath.Abs("testdata/as-nobody")
	rig.Must(t, err)
	return []string{script, home}
}

func command(words []string, more ...string) *exec.Cmd {
	return exec.Command(words[0], slices.Concat(words[1:], more)...)
}

func TestQualifyPodmanRunsTheImage(t *testing.T) {
	if os.Geteuid() != 0 {
		t.Fatal("run this as root: an ordinary user's lab has no subordinate IDs to give podman")
	}
	image := inLab(t, "small")
	if image == "" {
		return
	}
	home := rig.TempDir(t)
	run(t, exec.Command("cp", "-r", image, home+"/layout"))
	podman := append(asOrdinaryUser(t, home), "podman", "--storage-driver=overlay", "--cgroup-manager=cgroupfs", "--events-backend=none")
	id, _ := run(t, command(podman, "pull", "--quiet", "oci:"+home+"/layout"))
	run(t, command(podman, "tag", id, "odin-desktop"))

	container := slices.Concat(podman, []string{"run", "--rm", "-i", "--network=none", "odin-desktop"})
	d := rig.Serve(t, obj{"provider": "command", "command": container})
	clickAndType(d.Client)
	rig.Equal(t, "the user and the folders", d.Bash("id -u; id -g; pwd; echo 1 >/mnt/user-data/outputs/a; cat exports/a"),
		"1000\n1000\n/workspace\n1")
	rig.Equal(t, "the export", string(d.Export("a")), "1\n")
	rig.Equal(t, "files with privileges", d.Bash("find / -xdev -perm /6000 2>/dev/null; true"), "")
	rig.Equal(t, "the release is proven", d.Session("stop").Cleanup.Complete, true)
	containers, _ := run(t, command(podman, "ps", "--all", "--quiet"))
	rig.Equal(t, "the containers that are left", containers, "")
}

// ownMirror passes the host's mirror on under an address and a password of the test's.
func ownMirror(t *testing.T) string {
	targets, _ := run(t, exec.Command("apt-get", "indextargets", "--format", "$(REPO_URI)", "Label: Debian"))
	first, _, _ := strings.Cut(targets, "\n")
	upstream, err := url.Parse(first)
	rig.Must(t, err)
	proxy := &httputil.ReverseProxy{Rewrite: func(r *httputil.ProxyRequest) {
		r.SetURL(upstream)
		r.Out.Header.Del("Authorization")
	}}
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, given, _ := r.BasicAuth(); given != password {
			w.WriteHeader(http.StatusUnauthorized)
			return
		}
		proxy.ServeHTTP(w, r)
	}))
	t.Cleanup(server.Close)
	return server.Listener.Addr().String()
}

func TestQualifyAnOrdinaryUserBuildsAndRunsAnImage(t *testing.T) {
	home, mirror := rig.TempDir(t), ownMirror(t)
	out := home + "/image"
	build := func(packages string) *exec.Cmd {
		return command(asOrdinaryUser(t, home), rig.Program, "image", "build", "--minimal", "--packages", packages, "--out", out,
			"--mirror", "http://me:"+password+"@"+mirror, "--security-mirror", "none")
	}
	fails(t, build("ed,no-such-package"), "Debian trixie has no package named no-such-package")

	interrupted := build("ed")
	progress, err := interrupted.StderrPipe()
	rig.Must(t, err)
	rig.Must(t, interrupted.Start())
	var said string
	for lines := bufio.NewScanner(progress); lines.Scan(); said += lines.Text() {
		if strings.Contains(lines.Text(), "package ") {
			_ = interrupted.Process.Signal(syscall.SIGINT)
		}
	}
	rig.Equal(t, "the interrupted build failed", interrupted.Wait() != nil, true)
	rig.Contains(t, said, "the build was interrupted")
	left, _ := run(t, exec.Command("find", out, home+"/.cache", "-type", "f"))
	rig.Equal(t, "what it left", left, "")

	digest, said := run(t, build("ed"))
	rig.Equal(t, "the output", digest, digestIn(t, out))
	rig.Equal(t, "the password is shown", strings.Contains(said, password), false)
	found, _ := run(t, exec.Command("sh", "-c", `gzip -cdf "$0"/blobs/sha256/* | grep -aFc -e "$1" -e "$2"; true`, out, mirror, password))
	rig.Equal(t, "the places where the image names its mirror", found, "0")

	d := rig.Configure(t, nil, obj{"image": out})
	d.Wrapper = asOrdinaryUser(t, d.Dir)
	run(t, command(d.Wrapper, rig.Program, "doctor", "--config", d.Config))
	d.Launch()
	clickAndType(d.Client)
	rig.Equal(t, "the further package", d.Bash("command -v ed"), "/usr/bin/ed")
}
