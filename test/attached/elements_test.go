package attached

import (
	"slices"
	"strings"
	"syscall"
	"testing"

	"odin-computerd/test/rig"
)

const mixedText = "café 测试 😀"

func setField(element rig.Element, text string) obj {
	return obj{"op": "set_field", "element": element.ID, "text": text}
}

func insert(text string) obj { return obj{"op": "type", "via": "accessibility", "text": text} }

func expectText(element rig.Element, text string) obj {
	return obj{"expect": obj{"type": "field_text_equals", "element": element.ID, "text": text, "timeout_ms": 300}}
}

// inBothEnvironments gives a test a session on the receiver, and the means to read its log.
func inBothEnvironments(t *testing.T, test func(t *testing.T, d *rig.Daemon, received func() rig.Events)) {
	t.Parallel()
	t.Run("attached", func(t *testing.T) {
		s := plainFixture(t)
		test(t, s.Daemon, s.receiver.Received)
	})
	t.Run("isolated", func(t *testing.T) {
		d, _ := rig.Isolated(t, nil)
		test(t, d, d.Received)
	})
}

func clickButtonAndMenuItem(t *testing.T, c rig.Client, received func() rig.Events) {
	t.Helper()
	seen := awaitElement(c, "Send")
	send := seen.Element(t, "Send")
	// The listed bounds are checked too, by a click just inside their corner.
	seen = c.Do(seen, clickOn(send))
	seen = c.Do(seen, obj{"op": "click", "x": send.Bounds.X + 4, "y": send.Bounds.Y + 4})
	c.Do(seen, rig.Key(rig.OpensMenu))
	seen = awaitElement(c, "Second")
	c.Do(seen, clickOn(seen.Element(t, "Second")))
	rig.Eventually(t, "what was activated", []string{"Send", "Send", "Second"}, func() []string { return received().Names("activated") })
}

func TestClickByElement(t *testing.T) {
	inBothEnvironments(t, func(t *testing.T, d *rig.Daemon, received func() rig.Events) {
		clickButtonAndMenuItem(t, d.Client, received)
	})
}

func TestClickByElementAtScale2OnAScaledDownPicture(t *testing.T) {
	t.Parallel()
	desk := rig.NewDesktop(t, rig.DesktopOptions{Size: "2800x1400", Env: []string{"GDK_SCALE=2"}})
	run(desk, "xrandr --setmonitor ONLY 2400/600x1300/300+300+50 screen")
	s := fixtureOn(t, desk, nil)
	rig.Equal(t, "the picture is scaled down", s.Observe().Width < 1600, true)
	clickButtonAndMenuItem(t, s.Client, s.receiver.Received)
}

func TestFieldsAreSetAndReadBack(t *testing.T) {
	inBothEnvironments(t, func(t *testing.T, d *rig.Daemon, received func() rig.Events) {
		holds := func(field, want string) {
			t.Helper()
			rig.Eventually(t, "the text of "+field, want, func() string { return received().Text(field) })
		}
		ends := func(reply *rig.Reply, status string) *rig.Reply {
			t.Helper()
			rig.Equal(t, "the status of "+reply.String(), reply.Status, status)
			return reply.Observation
		}
		seen := awaitElement(d.Client, "name")
		name, short := seen.Element(t, "name"), seen.Element(t, "short")
		seen = ends(d.Act(seen, insert(mixedText), insert("\r\nmore")), "verified")
		holds("notes", mixedText+"\nmore")
		// The IDs are from an earlier observation from here on.
		seen = ends(d.Act(seen, setField(name, mixedText)), "verified")
		holds("name", mixedText)
		rig.Equal(t, "keys", received().Names("key_down"), nil)

		seen = ends(d.Act(seen, setField(short, "abcdef")), "not_satisfied")
		holds("short", "abc")
		reply := d.Act(seen, setField(short, "uvwxyz"), setField(name, "no"))
		interrupted(t, reply, "read_back_mismatch", "not_satisfied", "skipped")
		reply = d.Act(reply.Observation, clickOn(short), rig.Key("ctrl+a"), insert("12345"), rig.Type("no"))
		interrupted(t, reply, "read_back_mismatch", "executed", "executed", "not_satisfied", "skipped")
		holds("short", "123")

		seen = ends(d.ActWith(reply.Observation, expectText(name, mixedText+"!"), clickOn(name), rig.Key("End"), rig.Type("!")), "verified")
		ends(d.ActWith(seen, expectText(name, mixedText+"!"), rig.Type(" ")), "not_satisfied")
		holds("name", mixedText+"! ")
	})
}

func TestPasswordIsNeverGivenOut(t *testing.T) {
	inBothEnvironments(t, func(t *testing.T, d *rig.Daemon, received func() rig.Events) {
		seen := awaitElement(d.Client, "password")
		password := seen.Element(t, "password")
		rig.Equal(t, "the element", []any{password.Role, password.Text, password.Editable}, []any{"password text", "", false})
		replies := []*rig.Reply{
			d.ActWith(seen, expectText(password, "swordfish"), rig.Type("no")),
			d.ActWith(seen, expectText(password, "swordfish"), rig.Wait(1)),
		}
		set := d.Act(seen, setField(password, "swordfish-"))
		rig.Equal(t, "set_field, which reads nothing back", set.Status, "executed")
		seen = d.Do(set.Observation, clickOn(password), rig.Key("End"), rig.Type("tuna"))
		replies = append(replies, d.Act(seen, insert("new")))
		for _, reply := range replies {
			rig.Refused(t, reply, "unsupported")
		}
		rig.Eventually(t, "the password", "swordfish-tuna", func() string { return received().Text("password") })
		rig.Equal(t, "the notes", received().Text("notes"), "")
		all := d.Log()
		for _, reply := range append(replies, set, seen, d.Observe(obj{"elements": true})) {
			all += reply.String()
		}
		rig.Equal(t, "the password or its length shows", strings.Contains(all, "swordfish") || strings.ContainsAny(all, "●•"), false)
	})
}

func TestStaleHandle(t *testing.T) {
	inBothEnvironments(t, func(t *testing.T, d *rig.Daemon, received func() rig.Events) {
		seen := awaitElement(d.Client, "name")
		name := seen.Element(t, "name")
		rig.Refused(t, d.Act(seen, clickOn(rig.Element{ID: "e99999"})), "invalid_argument")
		d.Do(seen, rig.Key(rig.OpensDialog))
		seen = awaitElement(d.Client, "dialog")
		first := seen.Element(t, "dialog")
		rig.Refused(t, d.Act(seen, setField(name, "no")), "target_changed")

		// The second dialog is the first one's double.
		d.Do(seen, rig.Key("Escape"))
		d.Do(awaitTitle(d.Client, "Receiver"), rig.Key(rig.OpensDialog))
		seen = awaitElement(d.Client, "dialog")
		rig.Refused(t, d.Act(seen, setField(first, "no")), "target_changed")
		rig.Refused(t, d.Act(seen, clickOn(first)), "target_changed")
		d.Do(seen, rig.Key("Escape"))

		d.Do(awaitTitle(d.Client, "Receiver"), rig.Key(rig.OpensMenu))
		seen = awaitElement(d.Client, "First")
		item := seen.Element(t, "First")
		seen = d.Do(seen, rig.Key("Escape"))
		rig.Refused(t, d.Act(seen, clickOn(item)), "target_changed")
		d.Do(seen, setField(name, "yes"))
		rig.Eventually(t, "the fields that changed", []string{"name"}, func() []string { return slices.Compact(received().Names("text")) })
		rig.Equal(t, "clicks", received().Clicks(), nil)
	})
}

func TestHungApplication(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	name := awaitElement(s.Client, "name").Element(t, "name")
	s.receiver.Signal(syscall.SIGSTOP)
	seen := s.Observe(obj{"elements": true})
	rig.Equal(t, "the elements", len(seen.Elements), 0)
	rig.Contains(t, seen.ElementsReason, "no answer")
	rig.Refused(t, s.Act(seen, setField(name, "no")), "app_unresponsive")
	s.receiver.Signal(syscall.SIGCONT)
	rig.Equal(t, "the field afterwards", awaitElement(s.Client, "name").Element(t, "name").Text, "")
	s.Do(s.Observe(), setField(name, "yes"))
	s.awaitText("name", "yes")
}

func TestXtermHasNoTree(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	s.desk.Spawn("xterm", "-title", "Terminal 日本語 é Ж", "-e", "cat")
	awaitTitle(s.Client, "Terminal 日本語 é Ж")
	isolated := rig.Serve(t, nil)
	isolated.Start("xterm")
	for _, c := range []rig.Client{s.Client, isolated.Client} {
		seen := c.Observe(obj{"elements": true})
		rig.Equal(t, "the elements", seen.Elements, []rig.Element{})
		rig.Contains(t, seen.ElementsReason, "Use the picture's coordinates")
		rig.Refused(t, c.Act(seen, insert("no")), "unsupported")
	}
}
