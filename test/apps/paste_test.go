package apps

import (
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

func paste(text string) rig.Obj { return rig.Obj{"op": "type", "via": "paste", "text": text} }

func TestAPasteIsExactAndLeavesTheClipboardAsItWas(t *testing.T) {
	// The editors would indent it again, and no key gives the ligature.
	text := "if a:\n    b()\n\tc(\"\ufefb 😀\")\n" + strings.Repeat("a line of a long text\n", 400)
	c := shellDesktop(t, nil)
	for _, app := range []string{"org.gnome.TextEditor", "featherpad", "mousepad"} {
		c.Bash(": >code.py")
		seen := opened(c, "launch", rig.Obj{"app": app, "open": "code.py"}, "code.py")
		c.Do(seen, rig.Type(app), rig.Key("ctrl+a"), rig.Key("ctrl+x"), paste(text), rig.Key("ctrl+s"))
		rig.Eventually(t, "what "+app+" saved", true, func() bool { return c.Bash("cp code.py exports/; wc -c <code.py") != "0" })
		requireText(t, strings.TrimSpace(string(c.Export("code.py"))), strings.TrimSpace(text))
		// It comes back only once the application has come to rest, which a crowded machine may hide.
		if clipboard := c.Observe(rig.Obj{"clipboard": true}).Clipboard; clipboard != app && clipboard != text {
			t.Fatalf("the clipboard after %s: %q", app, clipboard)
		}
		c.Do(c.Observe(), rig.Obj{"op": "window", "state": "closed"})
	}

	seen := launch(c, "terminal")
	rig.Refused(t, c.Act(seen, paste("a\x1bb")), "unsupported_character")
	c.Do(c.Observe(), rig.Type("cat >exports/pasted\n"), paste("é\t😀\n"), rig.Key("ctrl+d"))
	requireText(t, string(exported(c, "pasted")), "é\t😀\n")

	rig.Eventually(t, "the clipboard comes back", "kept", func() string {
		c.Bash("printf kept | xclip -selection clipboard >/dev/null 2>&1")
		c.Do(c.Observe(), paste("x"))
		return c.Observe(rig.Obj{"clipboard": true}).Clipboard
	})
}

func TestAPasteThatNothingTakesIsReported(t *testing.T) {
	c, seen := open(t, "mousepad")
	seen = c.Do(seen, rig.Type("x"), rig.Key("ctrl+w"), waitForTitle("Save Changes"))
	reply := c.Act(seen, paste("text"))
	stopsAt(t, reply, "wait_timeout", "interrupted")
	rig.Equal(t, "the characters", reply.Steps[0].CharactersSent, 0)
}
