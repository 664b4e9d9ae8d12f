package apps

import (
	"archive/zip"
	"bytes"
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// shellDesktop is an empty desktop. Its client is not the SDK's, whose replies from the shell are plain text.
func shellDesktop(t *testing.T, computer rig.Obj) rig.Client {
	t.Helper()
	c := rig.Serve(t, computer).Client
	c.Start("")
	return c
}

// awaitTitle returns a settled observation in which the focused window's title holds that text.
func awaitTitle(c rig.Client, part string) (seen *rig.Reply) {
	c.T.Helper()
	rig.Eventually(c.T, "the focused window's title", part, func() string {
		if seen = c.Act(c.Observe(), rig.Wait(100)).Observation; seen == nil {
			return ""
		}
		if seen.Settled && strings.Contains(seen.Focused().Title, part) {
			return part
		}
		return fmt.Sprint(seen.Windows)
	})
	return seen
}

// saveAs follows the tool description's advice.
func saveAs(c rig.Client, dialog *rig.Reply, name string) *rig.Reply {
	c.T.Helper()
	return c.Do(dialog, rig.Key("ctrl+a"), rig.Type(exports+name+"\n"))
}

func paragraphsOf(t *testing.T, document []byte) string {
	t.Helper()
	archive, err := zip.NewReader(bytes.NewReader(document), int64(len(document)))
	rig.Must(t, err)
	content, err := archive.Open("content.xml")
	rig.Must(t, err)
	return linesOf(t, content, "p")
}

func TestTheHostsProgramsFindTheirSettings(t *testing.T) {
	c := shellDesktop(t, nil)
	rig.Equal(t, "Java", c.Bash(`echo 'class H { public static void main(String[] a) throws Exception {
		System.out.print(javax.net.ssl.SSLContext.getDefault().getProtocol()); } }' >H.java; java H.java`), "Default")
	rig.Equal(t, "Maven", c.Bash("mvn --version 2>&1 | grep -o 'Apache Maven'"), "Apache Maven")
	rig.Equal(t, "services and protocols", c.Bash("{ getent services https; getent protocols 6; } | xargs"), "https 443/tcp tcp 6 TCP")

	c.Bash("featherpad >/dev/null 2>&1 &")
	awaitTitle(c, "Untitled")
	rig.Eventually(t, "Qt has elements as the first application", true, func() bool {
		return len(c.Observe(rig.Obj{"elements": true}).Elements) > 0
	})
	c.Do(c.Observe(), rig.Type("Qt"), rig.Key("ctrl+s"))
	saveAs(c, awaitTitle(c, "Save"), "qt.md")
	requireText(t, strings.TrimSpace(string(exported(c, "qt.md"))), "Qt")
}

const tempting = `teh "ls --all" a -- b (c) 1/2 1st TWo. i *bold* www.example.org end`

func TestLibreOfficeChangesNothingHoweverItIsStarted(t *testing.T) {
	c := shellDesktop(t, nil)
	c.Bash("lowriter >/dev/null 2>&1 &")
	awaitTitle(c, "Writer")
	rig.Eventually(t, "Writer has loaded", true, func() bool {
		return strings.Contains(fmt.Sprint(c.Observe(rig.Obj{"elements": true}).Elements), "paragraph")
	})
	requireText(t, paragraphsOf(t, save(c, c.Do(awaitTitle(c, "Writer"), rig.Type(tempting)), "a.odt")), tempting)

	seen := launch(c, "calc")
	requireMainWindow(t, seen, "calc", 2)
	const cells = "extra one\nex\n" + tempting
	seen = c.Do(seen, rig.Type(cells+"\n=6*7\n"), rig.Key("Up"), rig.Key("ctrl+x"), rig.Key("Down"), rig.Key("ctrl+v"))
	sheet := save(c, seen, "a.ods")
	requireText(t, paragraphsOf(t, sheet), cells+"\n42")
	rig.Equal(t, "the pasted cell is still a formula", c.Bash("python3 -m zipfile -e exports/a.ods a; grep -c '6\\*7' a/content.xml"), "1")

	seen = launch(c, "impress")
	requireMainWindow(t, seen, "impress", 3)
	slides := paragraphsOf(t, save(c, c.Do(seen, rig.Key("Tab"), rig.Type(tempting)), "a.odp"))
	requireText(t, strings.TrimSpace(slides), tempting)
}

const uploadForm = `<!doctype html><title>%s</title><form action="/sent"><input name="user" autofocus></form>
<input type="file" style="position:fixed;inset:40px 0 0;width:100%%;height:100%%"
 onchange="document.title = 'chose ' + this.files[0].name">`

func TestBrowsersChangeNothingHoweverTheyAreStarted(t *testing.T) {
	for browser, program := range map[string]string{"chromium": "chromium", "firefox": "firefox-esr"} {
		t.Run(browser, func(t *testing.T) {
			site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
				fmt.Fprintf(w, uploadForm, "at "+r.URL.RequestURI()+";")
			}))
			defer site.Close()
			c := shellDesktop(t, rig.Obj{"network_allow": []string{hostOf(site)}})
			c.Bash("touch note.txt; " + program + " " + site.URL + "/first >/dev/null 2>&1 &")
			seen := awaitTitle(c, "at /first;")
			for _, path := range []string{"/reports-2025", "/other", "/reports-2025", "/reports", "/"} {
				c.Do(seen, rig.Key("ctrl+l"), rig.Type(site.URL+path+"\n"))
				seen = awaitTitle(c, "at "+path+";")
			}
			rig.Eventually(t, "the page has elements", true, func() bool {
				return strings.Contains(fmt.Sprint(c.Observe(rig.Obj{"elements": true}).Elements), "at /;")
			})

			c.Do(c.Observe(), rig.Obj{"op": "click", "x": seen.Width / 2, "y": seen.Height / 2})
			c.Do(awaitTitle(c, "File"), rig.Type("/workspace/note.txt\n"))
			c.Do(awaitTitle(c, "chose note.txt"), rig.Key("ctrl+s"))
			saveAs(c, awaitTitle(c, "Save"), "page.htm")
			exported(c, "page.htm")
			requireMainWindow(t, launch(c, browser), browser, 2)
		})
	}
}

func TestGIMPExportsUnderTheTypedName(t *testing.T) {
	c := rig.Serve(t, nil).Client
	seen := c.Start("gimp")
	rig.Equal(t, "the windows", len(seen.Windows), 1)
	c.Do(seen, rig.Key("ctrl+n"))
	seen = awaitTitle(c, "New Image")
	c.Do(seen, rig.Key("ctrl+a"), rig.Type("64\t"), rig.Type("48\t"), rig.Key("alt+o"))
	c.Do(awaitTitle(c, "64x48"), rig.Key("ctrl+c"), rig.Key("ctrl+shift+v"))
	c.Do(awaitTitle(c, "*[Untitled]"), rig.Key("ctrl+shift+e"))
	saveAs(c, awaitTitle(c, "Export Image"), "out.jpg")
	c.Do(awaitTitle(c, "as JPEG"), rig.Key("Return"))
	exported(c, "out.jpg")
	rig.Equal(t, "the exports", c.Bash("ls exports"), "out.jpg")

	c.Bash(fmt.Sprint("kill -9 ", awaitTitle(c, "GIMP").Focused().PID))
	rig.Eventually(t, "the copied picture outlives GIMP", "PNG", func() string {
		// A question that reaches the dying GIMP is never answered.
		return c.Bash("timeout 5 xclip -o -selection clipboard -t image/png | head -c 4 | tail -c 3")
	})
}

func TestTheClipboardOutlivesItsApplication(t *testing.T) {
	c := shellDesktop(t, nil)
	const text = "Zoë 日本"
	c.Do(launch(c, "mousepad"), rig.Type(text), rig.Key("ctrl+a"), rig.Key("ctrl+c"))
	save(c, c.Observe(), "first.txt")
	c.Act(c.Observe(), rig.Key("ctrl+q"))
	rig.Eventually(t, "the windows", 0, func() int { return len(c.Observe().Windows) })

	c.Bash("gnome-text-editor >/dev/null 2>&1 &")
	c.Do(awaitTitle(c, "Text Editor"), rig.Key("ctrl+v"), rig.Key("ctrl+s"))
	saveAs(c, awaitTitle(c, "Save"), "gtk4.md")
	requireText(t, string(exported(c, "gtk4.md")), text+"\n")

	c.Bash("mkdir from to; touch from/file")
	seen := c.Do(launch(c, "files"), rig.Key("ctrl+l"), rig.Type("/workspace/from\n"))
	seen = c.Do(seen, rig.Key("ctrl+a"), rig.Key("ctrl+x"), rig.Key("ctrl+l"), rig.Type("/workspace/to\n"))
	c.Do(seen, rig.Key("ctrl+v"))
	rig.Eventually(t, "the file that was cut", "to/file", func() string { return c.Bash("find from to -type f") })
}
