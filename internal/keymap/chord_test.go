package keymap

import (
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"odin-computerd/internal/fault"
)

// Stored replay hashes are made of the left-hand sides: never change one.
func TestCanonicalSpellings(t *testing.T) {
	for want, spellings := range map[string][]string{
		"ctrl+shift+s":               {"Shift + CTRL + S", "s+control+shift", "ctrl-shift-s", "ControlLeft+Shift_L+KeyS"},
		"ctrl+alt+shift+super+altgr": {"AltGraph+cmd+shift+option+ctrl"},
		"Control_R+Alt_R+Delete":     {"AltRight+ControlRight+del"},
		"super":                      {"cmd", "win", "META", "MetaLeft", "Super_L"},
		"Return":                     {"enter", "RETURN", " Enter ", "\n"},
		"Escape":                     {"ESC"},
		"Left":                       {"ArrowLeft", "arrow_left"},
		"Page_Down":                  {"PageDown", "pgdn", "Next", "page down", "page-down"},
		"ctrl+Page_Up":               {"ctrl+page-up", "ctrl-Prior"},
		"KP_Enter":                   {"kp_enter", "NumpadEnter"},
		"KP_1":                       {"Numpad1"},
		"F1":                         {"f1"},
		"F24":                        {"f24"},
		"Caps_Lock":                  {"capslock", "Caps Lock"},
		"space":                      {" ", "Space"},
		"ctrl+space":                 {"ctrl+ ", "ctrl + space"},
		"plus":                       {"+"},
		"minus":                      {"-"},
		"ctrl+plus":                  {"ctrl++", "ctrl + +", "++ctrl"},
		"ctrl+minus":                 {"ctrl+-", "ctrl--"},
		"a":                          {"A", "KeyA"},
		"1":                          {"Digit1"},
		"slash":                      {"/", "Slash"},
		"eacute":                     {"é", "É", "Eacute"},
		"U0444":                      {"ф", "Ф", "Cyrillic_ef", "cyrillic_EF"},
		"U0130":                      {"İ"},
		"shift+b+a":                  {"b+shift+a"},
		"XF86Back":                   {"BrowserBack"},
	} {
		for _, keys := range append(spellings, want) {
			if chord, err := ParseChord(keys); err != nil || chord.String() != want {
				t.Errorf("ParseChord(%q) = %v, %v; want %s", keys, chord, err, want)
			}
		}
	}
}

func TestBadChordsAreExplained(t *testing.T) {
	for keys, want := range map[string]string{
		"Entr":                   `"enter"`,
		"ctlr+s":                 `"ctl"`,
		"ctrl+Backspac":          `"BackSpace"`,
		"F99":                    `"F9"`,
		"":                       "missing",
		"ctrl+":                  "missing",
		"ctrl-":                  "missing",
		"a-b":                    `unknown key "a-b"`,
		"ctrl a":                 `unknown key "ctrl a"`,
		"\x1b":                   "unknown key",
		"\xff":                   "unknown key",
		"ctrl+Control_L":         "ctrl twice",
		"a+A":                    "a twice",
		"a+b+c+d+e+f+g":          "the most is 6",
		strings.Repeat("x", 999): "too long",
	} {
		if _, err := ParseChord(keys); !fault.Is(err, fault.UnknownKey) || !strings.Contains(err.Error(), want) {
			t.Errorf("ParseChord(%.20q) failed with %v; want %s", keys, err, want)
		}
	}
}

func TestEveryKnownNameParsesBackToItself(t *testing.T) {
	names := knownNames()
	for _, e := range keysymTable[:] {
		names = append(names, e.name)
	}
	for _, name := range names {
		chord, err := ParseChord(name)
		if err != nil {
			t.Fatal(err)
		}
		if again, err := ParseChord(chord.String()); err != nil || !slices.Equal(again, chord) {
			t.Errorf("%s is written %s, which reads as %v, %v", name, chord, again, err)
		}
	}
}

func TestNoAliasIsHiddenByAnotherName(t *testing.T) {
	for _, alias := range aliases {
		want, _ := keyNamed(alias.keysym)
		for other := range strings.FieldsSeq(alias.others) {
			if got, _ := keyNamed(strings.ToUpper(other)); got != want {
				t.Errorf("%s is %v; want %v", other, got, want)
			}
		}
	}
}

func TestAnyTextIsRefusedOrParsesBackToItself(t *testing.T) {
	piece := rapid.OneOf(rapid.SampledFrom(knownNames()), rapid.StringN(0, 1, -1), rapid.StringMatching(`[-+ ]|ctrl|alt`))
	rapid.Check(t, func(t *rapid.T) {
		separator := rapid.SampledFrom([]string{"+", " + ", "-", ""}).Draw(t, "separator")
		chord, err := ParseChord(strings.Join(rapid.SliceOfN(piece, 1, 7).Draw(t, "names"), separator))
		if err != nil {
			if !fault.Is(err, fault.UnknownKey) {
				t.Fatal(err)
			}
			return
		}
		if again, err := ParseChord(chord.String()); err != nil || !slices.Equal(again, chord) {
			t.Fatalf("%s reads back as %v, %v", chord, again, err)
		}
	})
}
