package keymap

import (
	"slices"
	"testing"

	"pgregory.net/rapid"
)

func TestType(t *testing.T) {
	for _, c := range []struct {
		why   string
		locks Locks
		char  rune
		want  Stroke
	}{
		{"plain", Locks{}, 'a', Stroke{38}},
		{"Return", Locks{}, '\n', Stroke{36}},
		{"AltGr", Locks{}, '¹', Stroke{altGrKey, 10}},
		{"AltGr before Shift, or it is Compose", Locks{}, '¡', Stroke{altGrKey, shiftKey, 10}},
		{"the main block before an exotic key", Locks{}, '(', Stroke{shiftKey, 18}},
		{"the main block before the keypad", Locks{}, '+', Stroke{shiftKey, 21}},
		{"no dead key", Locks{}, '´', nil},
		{"no key that stays down", Locks{}, '~', nil},
		{"the keypad needs Num Lock", Locks{}, '7', nil},
		{"Num Lock", Locks{Locked: Mod2}, '7', Stroke{87}},
		{"Shift undoes Caps Lock", Locks{Locked: Lock}, 'a', Stroke{shiftKey, 38}},
		{"the client capitalises", Locks{Locked: Lock}, 'É', Stroke{11}},
		{"the client always capitalises", Locks{Locked: Lock}, 'é', nil},
		{"Shift Lock", Locks{Locked: Shift}, '!', Stroke{10}},
		{"Shift+Return is not a new line", Locks{Locked: Shift}, '\n', nil},
		{"Control is locked", Locks{Locked: Control}, 'a', nil},
		{"Shift is latched", Locks{Latched: Shift}, 'A', nil},
		{"the active group", Locks{Group: 1}, 'Ф', Stroke{shiftKey, 38}},
		{"not another group", Locks{Group: 1}, 'a', nil},
	} {
		if got, ok := New(fixture(), c.locks).Type(c.char); !slices.Equal(got, c.want) || ok != (c.want != nil) {
			t.Errorf("%s: Type(%q) = %v, %v; want %v", c.why, c.char, got, ok, c.want)
		}
	}
}

func TestPress(t *testing.T) {
	for _, c := range []struct {
		locks Locks
		keys  string
		want  Stroke
	}{
		{Locks{}, "shift+ctrl+A", Stroke{ctrlKey, shiftKey, 38}},
		{Locks{}, "ctrl+shift", Stroke{ctrlKey, shiftKey}},
		{Locks{}, "ctrl+plus", Stroke{ctrlKey, shiftKey, 21}},
		{Locks{}, "ctrl+shift+plus", Stroke{ctrlKey, shiftKey, 21}},
		{Locks{}, "shift+¹", Stroke{altGrKey, shiftKey, 10}},
		{Locks{}, "a+s", Stroke{38, 39}},
		{Locks{}, "a+plus", nil},
		{Locks{}, "shift+1+!", nil},
		{Locks{}, "alt+a", nil},
		{Locks{}, "F5", nil},
		{Locks{}, "ctrl+ф", nil},
		{Locks{Locked: Lock}, "a", Stroke{38}},
		{Locks{Locked: Lock}, "ctrl+a", Stroke{ctrlKey, 38}},
		{Locks{Locked: Shift}, "ctrl+a", nil},
		{Locks{Locked: Shift}, "enter", nil},
		{Locks{Locked: Shift}, "CapsLock", Stroke{capsKey}},
		{Locks{Group: 1}, "ctrl+a", Stroke{ctrlKey, 38}},
		{Locks{Group: 1}, "ctrl+s", nil},
		{Locks{Group: 1}, "a", nil},
		{Locks{Group: 1}, "shift+a", nil},
		{Locks{Group: 1}, "ф", Stroke{38}},
	} {
		chord, err := ParseChord(c.keys)
		if got, ok := New(fixture(), c.locks).Press(chord); err != nil || !slices.Equal(got, c.want) || ok != (c.want != nil) {
			t.Errorf("%+v: Press(%s) = %v, %v, %v; want %v", c.locks, c.keys, got, ok, err, c.want)
		}
	}
}

func TestKeyWithoutTheActiveGroup(t *testing.T) {
	of := func(text string) (groups []Group) {
		for _, r := range text {
			groups = append(groups, group(KeyType{}, Keysym(r)))
		}
		return groups
	}
	m := New(Keyboard{Keys: []Key{
		{Code: 10, Groups: of("abcd")},
		{Code: 11, Groups: of("efg"), OutOfRange: Wrap},
		{Code: 12, Groups: of("hij"), OutOfRange: Clamp},
		{Code: 13, Groups: of("klm"), OutOfRange: Redirect, RedirectTo: 1},
		{Code: 14, Groups: of("no"), OutOfRange: Redirect, RedirectTo: 2},
	}}, Locks{Group: 3})
	got := ""
	for r := 'a'; r <= 'z'; r++ {
		if _, ok := m.Type(r); ok {
			got += string(r)
		}
	}
	if got != "dejln" {
		t.Errorf("the fourth group types %q; want dejln", got)
	}
}

func TestSpare(t *testing.T) {
	if got := New(fixture(), Locks{}).Spare(); !slices.Equal(got, []uint8{93, 103}) {
		t.Errorf("Spare() = %v; want 93 and 103", got)
	}
}

func TestCallersCannotAlterAMap(t *testing.T) {
	m := New(fixture(), Locks{})
	first, _ := m.Type('A')
	clear(first)
	if again, _ := m.Type('A'); !slices.Equal(again, Stroke{shiftKey, 38}) {
		t.Errorf("Type('A') has become %v", again)
	}
}

func anyKeyboard(t *rapid.T) Keyboard {
	level := rapid.SampledFrom([]Level{
		{}, {Sym: 'a'}, {Sym: 'A'}, {Sym: '1'}, {Sym: '!'}, {'1', Action{Kind: ServerAction}},
		holding(symShiftL, Shift), holding(symLevel3Shift, Mod5), holding(symControlL, Control),
		holding(symLevel3Shift, Mod1), {symShiftL, Action{Kind: LockOrLatch}},
	})
	keyType := rapid.SampledFrom([]KeyType{{}, twoLevel, alphabetic, keypad, fourLevel})
	var keyboard Keyboard
	for code := range uint8(12) {
		g := Group{keyType.Draw(t, "type"), rapid.SliceOfN(level, 0, 4).Draw(t, "levels")}
		keyboard.Keys = append(keyboard.Keys, key(10+code, g))
	}
	return keyboard
}

func TestTypedStrokesAreExactAndHarmlessOnAnyKeyboard(t *testing.T) {
	planned := 0
	rapid.Check(t, func(t *rapid.T) {
		mods := Mods(rapid.Uint8().Draw(t, "locked")) & (Shift | Lock | Mod2)
		m := New(anyKeyboard(t), Locks{Locked: mods})
		want := rapid.SampledFrom([]rune("aA1!")).Draw(t, "character")
		stroke, ok := m.Type(want)
		if !ok {
			return
		}
		planned++
		typed := ""
		for _, code := range stroke {
			if r, ok := m.byCode[code].character(0, mods); ok {
				typed += string(r)
			}
			mods |= m.byCode[code].level(0, mods).Action.Mods
		}
		if typed != string(want) || mods&commandMods != 0 || m.ChangesLocks(stroke) || hasRepeat(stroke) {
			t.Fatalf("%v for %q types %q with modifiers %#x", stroke, want, typed, mods)
		}
	})
	if planned < 50 {
		t.Errorf("only %d keyboards had the character", planned)
	}
}

func BenchmarkType(b *testing.B) {
	m := New(fixture(), Locks{})
	for b.Loop() {
		m.Type('A')
	}
}
