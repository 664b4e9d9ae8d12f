package attached

import (
	"fmt"
	"html"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

// task is an agent at work in an application that the person has opened.
type task struct {
	rig.Client
	t    *testing.T
	desk *rig.Desktop
	app  rig.Process
	seen *rig.Reply
}

func beginTask(t *testing.T, options rig.DesktopOptions, title string, argv ...string) *task {
	t.Helper()
	desk := rig.NewDesktop(t, options)
	// A desktop session starts this at login. Qt would not start it by itself.
	desk.Spawn("/usr/libexec/at-spi-bus-launcher", "--launch-immediately")
	rig.Eventually(t, "the accessibility bus runs", true,
		func() bool { return strings.Contains(desk.Shell("xprop -root AT_SPI_BUS"), "unix:") })
	k := &task{t: t, desk: desk, app: desk.Spawn(argv...)}
	desk.AwaitFocus(title)
	k.Client = rig.Serve(t, desk.Settings(nil)).Client
	k.seen = k.Start("")
	t.Cleanup(func() {
		if t.Failed() {
			keep(t, k.Observe(obj{"elements": true}))
		}
	})
	k.awaitTitle(title)
	return k
}

func (k *task) do(steps ...obj)        { k.t.Helper(); k.seen = k.Do(k.seen, steps...) }
func (k *task) awaitTitle(part string) { k.t.Helper(); k.seen = awaitTitle(k.Client, part) }

func (k *task) findBy(what string, matches func(rig.Element) bool) rig.Element {
	k.t.Helper()
	k.seen = awaitMatch(k.Client, what, matches)
	return k.seen.Elements[slices.IndexFunc(k.seen.Elements, matches)]
}

func (k *task) find(name string) rig.Element {
	k.t.Helper()
	return k.findBy(name, func(e rig.Element) bool { return strings.HasPrefix(e.Name, name) })
}

// editorWith waits until the editor shows exactly that text.
func (k *task) editorWith(text string) rig.Element {
	k.t.Helper()
	return k.findBy(fmt.Sprintf("the text %q", text),
		func(e rig.Element) bool { return e.Editable && e.Bounds.Height > 100 && e.Text == text })
}

func (k *task) expect(kind string, step obj) {
	k.t.Helper()
	reply := k.ActWith(k.seen, obj{"expect": obj{"type": kind, "timeout_ms": 20000}}, step)
	rig.Equal(k.t, "the status of "+reply.String(), reply.Status, "verified")
	k.seen = reply.Observation
}

func (k *task) awaitFile(path, want string) {
	k.t.Helper()
	rig.Eventually(k.t, "the saved bytes", want, func() string {
		saved, _ := os.ReadFile(path)
		return string(saved)
	})
}

// finish stops the session, after which the person goes on in the same application.
func (k *task) finish() {
	k.t.Helper()
	rig.Equal(k.t, "cleanup is complete", k.Session("stop").Cleanup.Complete, true)
	rig.Equal(k.t, "the application lives", k.app.Alive(), true)
	rig.Equal(k.t, "held", k.desk.Held(), nil)
}

func inside(element rig.Element, x, y int) obj {
	return obj{"x": element.Bounds.X + x, "y": element.Bounds.Y + y}
}

func dragBetween(from, to obj) obj {
	return obj{"op": "drag", "points": []obj{from, to}, "duration_ms": 600}
}

var rightClick = obj{"op": "click", "button": "right"}

// editor is what differs between the text editors.
type editor struct {
	selectAll                     func() // in the open context menu
	saveDialog, openDialog        string
	previousTab, closeTab, toPath string // keys
	ending                        string // that saving adds
}

func editAndReopen(k *task, app editor) {
	k.t.Helper()
	file := filepath.Join(k.desk.Dir, "note é.txt")
	run(k.desk, "setxkbmap fr")
	area := k.editorWith("")
	k.do(rig.Type("discarded"))
	k.expect("menu_appeared", with(rightClick, inside(area, 200, 100)))
	app.selectAll()
	k.do(rig.Type("déplacé\nstays @ 5 €: "), rig.Key("ctrl+Home"), rig.Key("shift+End"))
	k.do(dragBetween(inside(area, 25, 10), inside(area, 400, 150)))
	const text = "\nstays @ 5 €: déplacé"
	k.editorWith(text)

	k.expect("dialog_appeared", rig.Key("ctrl+s"))
	k.awaitTitle(app.saveDialog)
	k.do(rig.Key("ctrl+a"), rig.Type(file+"\n"))
	k.awaitFile(file, text+app.ending)
	k.awaitTitle("note é.txt")
	k.do(rig.Key("ctrl+n"))
	k.editorWith("")
	k.do(rig.Key(app.previousTab))
	k.awaitTitle("note é.txt")
	k.do(rig.Key(app.closeTab))
	k.editorWith("")
	k.expect("dialog_appeared", rig.Key("ctrl+o"))
	k.awaitTitle(app.openDialog)
	k.do(rig.Key(app.toPath), rig.Type(file+"\n"))
	k.editorWith(text + app.ending)
	k.do(rig.Key("ctrl+Home"), rig.Type("reopened"))
	k.finish()
	run(k.desk, "xdotool key ctrl+s")
	k.awaitFile(file, "reopened"+text+app.ending)
}

func TestTaskInMousepad(t *testing.T) {
	t.Parallel()
	for _, manager := range []string{"openbox", "icewm"} {
		t.Run(manager, func(t *testing.T) {
			k := beginTask(t, rig.DesktopOptions{WindowManager: manager}, "Mousepad", "mousepad")
			editAndReopen(k,
				editor{func() { k.do(clickOn(k.find("Select All"))) }, "Save As", "Open File", "ctrl+PageUp", "ctrl+w", "ctrl+l", ""})
		})
	}
}

func TestTaskInFeatherPad(t *testing.T) {
	t.Parallel()
	k := beginTask(t, rig.DesktopOptions{Env: []string{"QT_LINUX_ACCESSIBILITY_ALWAYS_ON=1"}}, "Untitled", "featherpad", "--standalone")
	// Qt lists no context menu. Its first two enabled items are Undo and Select All.
	selectAll := func() { k.do(rig.Key("Down"), rig.Key("Down"), rig.Key("Return")) }
	editAndReopen(k, editor{selectAll, "Save as", "Open file", "alt+Left", "ctrl+shift+q", "ctrl+a", "\n"})
}

func TestTaskInChromium(t *testing.T) {
	t.Parallel()
	posted := make(chan string, 8)
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.Method != http.MethodPost {
			http.ServeFile(w, r, "testdata/board.html")
			return
		}
		posted <- r.FormValue("dropped") + " " + r.FormValue("note")
		fmt.Fprintf(w, "<!doctype html><meta charset=utf-8><title>Receipt</title><h1>Got %s</h1>", html.EscapeString(r.FormValue("note")))
	}))
	defer site.Close()
	argv := []string{
		"chromium", "--force-renderer-accessibility", "--window-size=1000,700",
		"--user-data-dir=profile", "--no-first-run", "--disable-gpu",
		"--password-store=basic", "--disable-quic", "--disable-background-networking", "--disable-component-update", "--disable-sync",
		"--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "--test-type", site.URL,
	}
	if os.Geteuid() == 0 {
		argv = append(argv, "--no-sandbox")
	}
	k := beginTask(t, rig.DesktopOptions{Env: []string{"ACCESSIBILITY_ENABLED=1"}}, "Board", argv...)
	run(k.desk, "setxkbmap de")
	note := k.find("Note")
	k.do(clickOn(note), rig.Type("discarded"))
	k.expect("menu_appeared", with(rightClick, inside(note, 200, 40)))
	k.do(clickOn(k.find("Select all")))
	k.do(rig.Type("Größe @ 5 €"))
	card, tray := k.find("Card"), k.find("Tray")
	// On a busy machine, the two seconds for which a button may be down can end before Chromium has taken the drag in.
	rig.Eventually(t, "the drag's error", "", func() string {
		k.Act(k.Observe(), setField(tray, ""))
		return k.Act(k.Observe(), dragBetween(inside(card, 10, 8), inside(tray, 100, 10))).Code()
	})
	k.findBy("the dropped link", func(e rig.Element) bool { return e.Name == "Tray" && e.Text != "" })
	// The space would answer the page's question, and clear the form.
	asked := k.Act(k.seen, clickOn(k.seen.Element(t, "Clear")), rig.Wait(500), rig.Type("next note"))
	rig.Failed(t, asked, "target_changed")
	rig.Equal(t, "the text", asked.StepStatuses()[2], "skipped")
	k.find("Cancel")
	k.do(rig.Key("Escape"))
	k.do(clickOn(k.find("Send")))
	k.awaitTitle("Receipt")
	rig.Equal(t, "what the page sent", <-posted, site.URL+"/card/7 Größe @ 5 €")

	file := filepath.Join(k.desk.Dir, "receipt.html")
	for _, longer := range []string{file + ".1", file + ".2"} { // for a list of completions
		rig.Must(t, os.WriteFile(longer, nil, 0o600))
	}
	k.expect("dialog_appeared", rig.Key("ctrl+s"))
	k.awaitTitle("Save File")
	k.do(obj{"op": "choose_file", "path": file}) // this dialog does not describe itself, and takes no Return
	rig.Eventually(t, "the saved page has the note", true, func() bool {
		saved, _ := os.ReadFile(file)
		return strings.Contains(string(saved), "Got Größe @ 5 €")
	})
	k.awaitTitle("Receipt")
	k.do(rig.Key("ctrl+t"))
	k.awaitTitle("New Tab")
	k.do(rig.Key("ctrl+Tab"), rig.Key("ctrl+w"))
	k.awaitTitle("New Tab")
	// A new tab that is still loading empties the address bar when it is done.
	rig.Eventually(t, "the address bar keeps the address", true, func() bool {
		k.Act(k.Observe(), rig.Key("ctrl+l"), rig.Type("file://"+file))
		k.seen = k.Observe(obj{"elements": true})
		return slices.ContainsFunc(k.seen.Elements, func(e rig.Element) bool { return e.Editable && e.Text == "file://"+file })
	})
	k.do(rig.Key("Return"))
	k.find("Got Größe @ 5 €")
	k.finish()
	run(k.desk, "xdotool key ctrl+t")
	k.desk.AwaitFocus("New Tab")
}
