package apps

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"odin-computerd/test/rig"
)

// opened requires that the reply's own observation has the focus on a window with that in its title.
func opened(c rig.Client, operation string, arguments rig.Obj, title string) *rig.Reply {
	c.T.Helper()
	reply := c.Session(operation, arguments)
	if reply.Error != nil || reply.Observation == nil || !strings.Contains(reply.Observation.Focused().Title, title) {
		c.T.Fatalf("%s %v, want the title %q: %s", operation, arguments, title, reply)
	}
	return reply.Observation
}

func TestAFileIsOpenedByItsTypeOrInANamedApplication(t *testing.T) {
	d := rig.Serve(t, nil)
	c := d.Client
	const odd = `-s3cret 'é' "%41" #$x.py`
	output(c, "create_file", rig.Obj{"path": odd, "file_text": "first"})
	c.Bash(`echo b >s3cret.txt; printf '\0\1\2' >s3cret.bin; mkdir 'a folder'`)

	// The shell has made the session, and a repeated start opens nothing twice.
	opened(c, "start", rig.Obj{"open": odd}, odd+" - Mousepad")
	seen := opened(c, "start", rig.Obj{"open": odd}, odd+" - Mousepad")
	rig.Equal(t, "the windows", len(seen.Windows), 1)
	c.Do(seen, rig.Type("the "), rig.Key("ctrl+s"))
	rig.Eventually(t, "the file", "the first", func() string { return c.Bash("cat ./*.py") })

	once := rig.Obj{"open": "file:///workspace/a%20folder", "action_id": "once"}
	opened(c, "launch", once, "a folder - Thunar")
	rig.Equal(t, "replayed", c.Session("launch", once).Replayed, true)
	rig.Failed(t, c.Session("launch", rig.Obj{"open": "exports", "action_id": "once"}), "action_id_conflict")

	// The running editor takes the second file into a tab, and only shows the first again.
	for _, file := range []string{"s3cret.txt", odd, "s3cret.txt"} {
		seen = opened(c, "launch", rig.Obj{"app": "org.gnome.TextEditor.desktop", "open": file}, file+" (/workspace) - Text Editor")
		rig.Equal(t, "the windows", len(seen.Windows), 3)
	}

	rig.Failed(t, c.Session("launch", rig.Obj{"open": "s3cret.missing"}), "not_found")
	rig.Failed(t, c.Session("launch", rig.Obj{"open": "s3cret.bin"}), "app_unavailable")
	rig.Failed(t, c.Session("launch", rig.Obj{"open": "/dev/null"}), "invalid_argument")
	rig.Failed(t, c.Session("launch", rig.Obj{"app": "mousepad", "open": "http://s3cret.invalid/"}), "invalid_argument")
	nearMiss := c.Session("launch", rig.Obj{"app": "gnome-text-editor"})
	rig.Failed(t, nearMiss, "app_unavailable")
	rig.Equal(t, "the remedy has the ID", strings.Contains(nearMiss.Error.Remedy, "are org.gnome.TextEditor"), true)
	rig.Equal(t, "the windows", len(c.Observe().Windows), 3)

	output(c, "create_file", rig.Obj{"path": "/home/agent/.local/share/applications/own.desktop", "file_text": `[Desktop Entry]
Type=Application
Name=My Tool
Terminal=true
Exec=sh -c "printf '[%%s]' \\"\\$@\\" >/workspace/got; sleep 60" sh "two words" %c %f
`})
	opened(c, "launch", rig.Obj{"app": "own", "open": odd}, "My Tool")
	rig.Eventually(t, "the arguments", "[two words][My Tool][/workspace/"+odd+"]", func() string { return c.Bash("cat got") })

	c.Session("stop")
	rig.Failed(t, c.Session("start", rig.Obj{"open": "s3cret.missing"}), "not_found")
	trail, _ := d.CLI("audit", "list")
	rig.Equal(t, "a name is recorded", strings.Contains(trail+d.Log(), "s3cret"), false)
}

func TestAPageIsOpenedOnceAndHasLoaded(t *testing.T) {
	var visits atomic.Int32
	site := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch r.URL.Path {
		case "/slow":
			visits.Add(1)
			time.Sleep(time.Second) // in which the browser rests on an empty page
			fmt.Fprint(w, "<title>Arrived</title>")
		case "/asks":
			fmt.Fprint(w, "<title>Asking</title><script>alert('Hello')</script>")
		}
	}))
	defer site.Close()
	c := rig.Serve(t, rig.Obj{"network_allow": []string{hostOf(site)}}).Client
	for range 2 {
		opened(c, "start", rig.Obj{"open": site.URL + "/slow"}, "Arrived - Chromium")
	}
	rig.Equal(t, "the visits", visits.Load(), 1)
	c.Bash("echo '<title>Local</title>' >'a#b?%41.html'")
	opened(c, "launch", rig.Obj{"open": "a#b?%41.html"}, "Local - Chromium")
	seen := opened(c, "launch", rig.Obj{"open": site.URL + "/asks"}, "Chromium")
	c.Do(seen, rig.Obj{"op": "dialog", "answer": "accept", "message": "Hello"})
}
