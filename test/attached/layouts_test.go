package attached

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"odin-computerd/test/rig"
)

var layouts = []struct {
	name  string // setxkbmap's arguments
	group byte
	// disputed is on keysyms that are inexact, or that toolkits read differently.
	disputed string
}{
	{name: "us"}, {name: "us intl"}, {name: "us dvorak"}, {name: "us colemak"}, {name: "gb"}, {name: "de"},
	{name: "de neo", disputed: "•⇔∘∝≡⌈⌊"}, {name: "fr"}, {name: "fr bepo", disputed: "‰"}, {name: "ch"}, {name: "cz"},
	{name: "pl"}, {name: "tr"}, {name: "es"}, {name: "se"}, {name: "hu"}, {name: "it"}, {name: "gr"}, {name: "ru"},
	{name: "ua", disputed: "•"}, {name: "il"}, {name: "ara", disputed: "\ufef5\ufef7\ufef9\ufefb"}, {name: "th"},
	{name: "jp"}, {name: "br"}, {name: "ca multix"}, {name: "us,ru", group: 1}, {name: "us,de,gr", group: 2},
	{name: "de -option caps:internal"},
}

// sampler has, for every layout, letters that it lacks.
const sampler = "aZßéñłğжЯλשعก测💩"

func without(text, unwanted string) string {
	return strings.Map(func(r rune) rune {
		if strings.ContainsRune(unwanted, r) {
			return -1
		}
		return r
	}, text)
}

// charactersOf asks xkbcomp what the layout has, and GTK and Xlib what is left of it under the locks.
func charactersOf(desk *rig.Desktop, group byte) (all, whenLocked string) {
	desk.T.Helper()
	script, err := filepath.Abs("../../internal/x11/xkb/testdata/listing.py")
	rig.Must(desk.T, err)
	output, err := desk.Command(python, script, desk.Display, fmt.Sprint(group), fmt.Sprint(capsAndNumLock)).Output()
	rig.Must(desk.T, err)
	var listing struct {
		Listed    string
		Reachable map[int]string
	}
	rig.Must(desk.T, json.Unmarshal(output, &listing))
	if whenLocked = listing.Reachable[capsAndNumLock]; len(listing.Listed) < 80 || len(whenLocked) < 60 {
		desk.T.Fatalf("the listing is too short to be right: %+v", listing)
	}
	// The dotless i stays small under Caps Lock only through a gap in the libraries' tables.
	return listing.Listed, without(whenLocked, "ı")
}

func TestEveryCharacterOfEachLayout(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	person, typed := newBystander(s.desk), 0
	empty := obj{"op": "set_field", "element": awaitElement(s.Client, "notes").Element(t, "notes").ID, "text": ""}
	for _, layout := range layouts {
		// Taken under the previous layout, since the keys are chosen when they are sent.
		seen := s.Observe()
		run(s.desk,
			"setxkbmap -option '' -variant '' "+strings.Replace(layout.name, " ", " -variant ", 1-strings.Count(layout.name, "-option")))
		all, whenLocked := charactersOf(s.desk, layout.group)
		for mods, has := range map[byte]string{0: all, capsAndNumLock: whenLocked} {
			what := fmt.Sprintf("%s with locks %#x", layout.name, mods)
			person.lock(locks{mods, layout.group})
			text := without(has, layout.disputed)

			mixed, lacking := []rune(text+without(sampler, all)+" "), []int(nil)
			for i := len([]rune(text)); i < len(mixed)-1; i++ {
				lacking = append(lacking, i)
			}
			reply := s.Act(seen, rig.Type(" "), rig.Type(string(mixed)))
			rig.Refused(t, reply, "unsupported_character")
			rig.Equal(t, "the indexes refused on "+what, reply.Error.Indexes, lacking)

			seen = s.Do(seen, rig.Type(text))
			rig.Eventually(t, "the text on "+what, text, func() string { return s.receiver.Received().Text("notes") })
			rig.Equal(t, "the locks after "+what, person.locks(), locks{mods, layout.group})
			seen, typed = s.Do(seen, empty), typed+len([]rune(text))
		}
	}
	t.Logf("%d layouts, %d characters", len(layouts), typed)
}

func TestShortcutsOnARussianLayout(t *testing.T) {
	t.Parallel()
	s := plainFixture(t)
	person := newBystander(s.desk)
	run(s.desk, "setxkbmap us,ru")
	person.lock(locks{group: 1})
	seen := s.Do(s.Observe(), rig.Type("старый"), rig.Key("ctrl+a"), rig.Type("новый"))
	s.awaitText("notes", "новый")
	rig.Equal(t, "the group", person.locks(), locks{group: 1})

	// With no Latin group GTK has no such shortcut, and the next text would not replace anything.
	run(s.desk, "setxkbmap ru")
	replace := obj{"op": "replace_region", "region": seen.At(10, 210, obj{"width": 200, "height": 40}), "text": "нет"}
	for _, step := range []obj{rig.Key("ctrl+a"), replace} {
		reply := s.Act(seen, rig.Type("нет"), step)
		rig.Refused(t, reply, "unknown_key")
		rig.Contains(t, reply.Error.Remedy, "Latin layout")
	}
	// The second group is gone, and the server says so only after the first of these keys.
	s.Do(seen, rig.Type(" текст"))
	s.awaitText("notes", "новый текст")
}

func TestKeyboardsWithDifferentLayouts(t *testing.T) {
	t.Parallel()
	p := atOwnDevices(t)
	other := newBystander(p.desk)
	load := func(device, layout string) {
		run(p.desk, fmt.Sprintf("setxkbmap -device $(xinput list --id-only '%s') %s", device, layout))
	}
	// The core keyboard has the map of whichever was used last: first ours, then theirs.
	p.Do(p.Observe(), rig.Key("End"))
	load(p.keyboard, "de")
	p.do("key 29")
	p.awaitText("notes", "z")
	p.Do(p.Observe(), rig.Type("zy@/"))
	p.do("key 29 key 66")
	p.awaitText("notes", "zzy@/z")
	rig.Eventually(t, "Caps Lock", locks{mods: 2}, other.locks)
	p.Do(p.Observe(), rig.Type("aB"))
	p.do("key 29 key 66")
	p.awaitText("notes", "zzy@/zaBZ")
	rig.Eventually(t, "Caps Lock", locks{}, other.locks)

	// Their second group is active, and our keyboard has only one: a key of ours would switch it.
	load(p.keyboard, "us,ru -option grp:sclk_toggle")
	p.do("key 78 key 38")
	p.awaitText("notes", "zzy@/zaBZф")
	seen := p.Observe()
	for _, step := range []obj{rig.Type("a"), rig.Key("End")} {
		reply := p.Act(seen, step)
		rig.Refused(t, reply, "unsupported")
		rig.Contains(t, reply.Error.Remedy, "setxkbmap")
	}
	p.Do(seen, seen.At(50, 50, click))
	p.do("key 38")
	p.awaitText("notes", "zzy@/zaBZфф")
	run(p.desk, "setxkbmap us,ru")
	p.Do(p.Observe(), rig.Type("да"))
	p.do("key 38")
	p.awaitText("notes", "zzy@/zaBZффдаф")
}

func TestKeyboardChangesInMidText(t *testing.T) {
	t.Parallel()
	for name, change := range map[string]func(*rig.Desktop){
		"layout":    func(desk *rig.Desktop) { run(desk, "setxkbmap de") },
		"one key":   func(desk *rig.Desktop) { run(desk, "xmodmap -e 'keycode 29 = z Z'") },
		"caps lock": func(desk *rig.Desktop) { newBystander(desk).lock(locks{mods: capsAndNumLock}) },
	} {
		t.Run(name, func(t *testing.T) {
			s := plainFixture(t)
			sent := s.cutShort(func() { change(s.desk) }, "target_changed")
			rig.Eventually(t, "how many characters arrived", len(sent),
				func() int { return len([]rune(s.receiver.Received().Text("notes"))) })
			// Keys that the application has yet to read may be read by the new map.
			exact := max(0, len(sent)-33)
			rig.Equal(t, "the text", s.receiver.Received().Text("notes")[:exact], sent[:exact])
		})
	}
}
