package apps

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

func chooseFile(path string) rig.Obj {
	return rig.Obj{"op": "choose_file", "path": path, "timeout_ms": 30000}
}

func waitForTitle(part string) rig.Obj {
	return rig.Obj{"op": "wait_for", "title": part, "timeout_ms": 30000}
}

// stopsAt requires that the act ended with that code and those statuses, and returns its observation.
func stopsAt(t *testing.T, reply *rig.Reply, code string, statuses ...string) *rig.Reply {
	t.Helper()
	rig.Failed(t, reply, code)
	rig.Equal(t, "the steps", reply.StepStatuses(), statuses)
	return reply.Observation
}

func TestAFileDialogGetsExactlyThePath(t *testing.T) {
	for _, app := range []string{"mousepad", "org.gnome.TextEditor", "featherpad"} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			c := shellDesktop(t, nil)
			// A filter for text hides the first, so a dialog would complete its name to the second's.
			c.Bash(`cd exports; printf short >note; printf long >note.txt`)
			const name = "é 你 #%41.txt"
			seen := c.Do(launch(c, app), rig.Type("two"), rig.Key("ctrl+s"), chooseFile(exports+name),
				rig.Key("ctrl+Home"), rig.Type("one "), rig.Key("ctrl+s"))
			rig.Eventually(t, "the file", "one two", func() string { return c.Bash("cat exports/é*") })

			rig.Refused(t, c.Act(seen, rig.Key("ctrl+o"), chooseFile("note")), "invalid_argument")
			seen = stopsAt(t, c.Act(c.Observe(), rig.Key("ctrl+o"), chooseFile(exports+"not")), "not_found", "executed", "skipped")
			rig.Refused(t, c.Act(seen, chooseFile("/workspace/absent/note")), "not_found")
			seen = c.Do(c.Observe(), chooseFile(exports+"note"), rig.Obj{"op": "wait_for", "text": "short", "timeout_ms": 30000})

			seen = stopsAt(t, c.Act(seen, rig.Key("ctrl+shift+s"), chooseFile(exports+"note.txt"), rig.Type("y\n")),
				"target_changed", "executed", "executed", "skipped")
			rig.Equal(t, "a question has the focus", seen.Focused().Dialog, true)
			rig.Equal(t, "the files", c.Bash("cd exports; ls; cat note.txt"), "note\nnote.txt\n"+name+"\nlong")
		})
	}
}

func TestAListOfCompletionsCostsNoCall(t *testing.T) {
	for _, app := range []string{"mousepad", "org.gnome.TextEditor", "featherpad"} {
		t.Run(app, func(t *testing.T) {
			t.Parallel()
			c := shellDesktop(t, nil)
			c.Bash(`cd exports; touch a1.txt a2.txt`)
			seen := c.Do(launch(c, app), rig.Type("kept"), rig.Key("ctrl+s"), waitForTitle("Save"),
				rig.Key("ctrl+a"), rig.Type(exports+"x"))
			// The list opens, and then closes.
			for _, step := range []rig.Obj{rig.Key("BackSpace"), rig.Type("b"), rig.Type(".txt\n")} {
				time.Sleep(300 * time.Millisecond) // the model's turn, in which nothing should happen
				seen = c.Do(seen, step)
			}
			rig.Eventually(t, "the file", "kept", func() string { return c.Bash("cat exports/b.txt 2>&1; true") })
		})
	}
}

const folderChooser = `import gi
gi.require_version("Gtk", "3.0")
from gi.repository import Gtk
dialog = Gtk.FileChooserDialog(title="Where", action=Gtk.FileChooserAction.SELECT_FOLDER)
dialog.add_button("_Select", Gtk.ResponseType.ACCEPT)
dialog.run()
open("/workspace/chosen", "w").write(dialog.get_filename())
`

func TestWhatIsNoFileDialogOrNoFile(t *testing.T) {
	c := shellDesktop(t, rig.Obj{"apps": rig.Obj{"folders": rig.Obj{"command": []string{"/usr/bin/python3", "-c", folderChooser}}}})
	c.Bash("mkdir -p docs/only docs2")
	seen := launch(c, "mousepad")
	seen = stopsAt(t, c.Act(seen, rig.Type("x"), rig.Key("ctrl+w"), chooseFile("/workspace/docs")),
		"target_changed", "executed", "executed", "skipped")
	seen = c.Do(seen, rig.Key("Escape"))
	seen = stopsAt(t, c.Act(seen, rig.Key("ctrl+o"), chooseFile("/workspace/docs")), "wait_timeout", "executed", "interrupted")
	rig.Equal(t, "the dialog is open", seen.Focused().Title, "Open File")

	c.Do(launch(c, "folders"), chooseFile("/workspace/docs/"))
	rig.Eventually(t, "the folder", "/workspace/docs", func() string { return c.Bash("cat chosen") })
}

func TestLibreOfficeAddsNoExtensionUnnoticed(t *testing.T) {
	c := shellDesktop(t, nil)
	seen := stopsAt(t, c.Act(launch(c, "writer"), rig.Key("ctrl+s"), chooseFile(exports+"plain")),
		"invalid_argument", "executed", "skipped")
	reply := c.Act(seen, chooseFile(exports+"plain.v2"))
	stopsAt(t, reply, "read_back_mismatch", "interrupted")
	rig.Equal(t, "the other name is given", strings.Contains(reply.String(), `"shown":["`+exports+`plain.v2.odt"]`), true)
	rig.Equal(t, "the files", c.Bash("ls exports"), "plain.v2.odt")
}

func TestChromiumIsGivenAFileWithOrWithoutItsDialog(t *testing.T) {
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		fmt.Fprint(w, `<!doctype html><meta charset="utf-8"><title>Upload</title><label>Receipt <input type="file"
			onchange="this.files[0].text().then(text => document.title = this.files[0].name + ' has ' + text)"></label>`)
	}))
	defer site.Close()
	c := shellDesktop(t, rig.Obj{"network_allow": []string{hostOf(site)}})
	c.Bash("printf 1 >'é #%41.txt'; printf 2 >b; printf old >exports/taken.html")
	upload := rig.Obj{"op": "click", "name": "Receipt"}
	seen := opened(c, "launch", rig.Obj{"open": site.URL}, "Upload")
	seen = c.Do(seen, upload, chooseFile("/workspace/é #%41.txt"), waitForTitle("é #%41.txt has 1"))

	stopsAt(t, c.Act(seen, upload, chooseFile("/workspace/absent")), "not_found", "executed", "skipped")
	seen = c.Do(awaitTitle(c, "Open File"), chooseFile("/workspace/b"), waitForTitle("b has 2"))

	seen = c.Do(seen, rig.Key("ctrl+s"), chooseFile(exports+"taken.html"))
	rig.Equal(t, "a question has the focus", seen.Focused().Dialog, true)
	rig.Equal(t, "the file", c.Bash("cat exports/taken.html"), "old")
}
