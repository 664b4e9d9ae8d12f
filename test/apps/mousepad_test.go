package apps

import (
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

const (
	family = "👩\u200d👩\u200d👧"
	note   = "Café À ñ ß Ÿ, e\u0301 a\u0323\u0308\r\n\t日本語 中文 한국어\n  🙂 " + family + " 🇩🇪 ❤\ufe0f\t\"done\"\r\n"
)

var savedNote = strings.ReplaceAll(note, "\r\n", "\n")

// requireSaved allows no waiting: a model exports as soon as the act has replied.
func requireSaved(c rig.Client, seen *rig.Reply, name, want string) {
	c.T.Helper()
	if focused := seen.Focused(); focused.Dialog || !strings.Contains(focused.Title, name+" - ") {
		c.T.Fatalf("the reply does not show %s as saved: %+v", name, seen.Windows)
	}
	requireText(c.T, string(c.Export(name)), want)
}

func TestMousepadSavesANote(t *testing.T) {
	for door, connect := range map[string]func(*testing.T, *rig.Daemon) rig.Client{"http": overHTTP, "stdio": overStdio} {
		t.Run(door, func(t *testing.T) {
			c := connect(t, rig.Serve(t, nil))
			seen := saveDialog(c, c.Do(c.Start("mousepad"), rig.Type(note)), "ctrl+s")
			requireSaved(c, c.Do(seen, rig.Type(exports+"note.txt\n")), "note.txt", savedNote)
		})
	}
}

func TestMousepadSavesUnderEachName(t *testing.T) {
	quietAndBusy(t, func(t *testing.T) {
		c, seen := open(t, "mousepad")
		seen = c.Do(seen, rig.Type(note))
		want := savedNote
		// The dialog offers completions from the earlier names for the later ones.
		for _, name := range []string{"notes-long.txt", "notes-2.txt", "notes", "Übung 日本語 🙂.txt", "Übung"} {
			want += name
			seen = saveDialog(c, c.Do(seen, rig.Type(name)), "ctrl+shift+s")
			seen = c.Do(seen, rig.Key("ctrl+a"), rig.Type(exports+name+"\n"))
			requireSaved(c, seen, name, want)
		}
	})
}

func TestMousepadSavesWithReturnAsAStepOfItsOwn(t *testing.T) {
	quietAndBusy(t, func(t *testing.T) {
		c, seen := open(t, "mousepad")
		seen = saveDialog(c, c.Do(seen, rig.Type(note)), "ctrl+s")
		reply := c.ActWith(seen, rig.Obj{"expect": rig.Obj{"type": "window_gone", "timeout_ms": 10000}},
			rig.Type(exports+"note.txt"), rig.Key("Return"))
		rig.Equal(t, "the status", reply.Status, "verified")
		requireText(t, string(exported(c, "note.txt")), savedNote)
	})
}

func TestTextAfterADialogsReturnIsReportedUnsent(t *testing.T) {
	c, seen := open(t, "mousepad")
	const line = exports + "note.txt\n"
	reply := c.Act(saveDialog(c, c.Do(seen, rig.Type("kept")), "ctrl+s"), rig.Type(line+"more"))
	rig.Failed(t, reply, "target_changed")
	rig.Equal(t, "characters_sent", reply.Steps[0].CharactersSent, len(line))
	requireSaved(c, reply.Observation, "note.txt", "kept")
}

func TestMousepadTakesMoreCharactersThanThereAreKeys(t *testing.T) {
	c, seen := open(t, "mousepad")
	text := distinct('一', 10) + distinct('🌰', 2)
	requireText(t, string(save(c, c.Do(seen, rig.Type(text)), "many.txt")), text)
}

func TestAnotherProgramsOpenMenuGetsNoText(t *testing.T) {
	c, seen := open(t, "mousepad")
	c.Do(seen, rig.Obj{"op": "click", "name": "File"})
	seen = c.Session("launch", rig.Obj{"app": "mousepad"}).Observation
	reply := c.Act(seen, rig.Type("quit"))
	rig.Equal(t, "the receipt", []string{reply.Status, reply.Code()}, []string{"refused", "target_changed"})
	seen = c.Do(c.Do(c.Observe(), rig.Key("Escape")), rig.Type("quit"))
	requireText(t, string(save(c, seen, "note.txt")), "quit")
}
