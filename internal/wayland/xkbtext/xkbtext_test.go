package xkbtext

import (
	"reflect"
	"slices"
	"strings"
	"testing"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/keymap"
)

// small has the spellings of several versions side by side.
const small = `xkb_keymap {
xkb_keycodes "a \"name\"" {
	minimum = 8; maximum = 708;
	<A> = 38; <B> = 56; <C> = 54; <D> = 40; <SH> = 50; <L3> = 92; <HYP> = 207; <FAR> = 700;
	indicator 1 = "Caps Lock";
	alias <ALGR> = <L3>;
};
xkb_types {
	virtual_modifiers LevelThree,Hyper=0x4000,LevelFive=Mod3,Unbound;
	type "ONE_LEVEL" { modifiers= none; level_name[Level1]= "Any"; };
	type "TWO_LEVEL" { modifiers= Shift; map[Shift]= Level2; };
	type "ALPHABETIC" { modifiers= Shift+Lock; map[Shift]= 2; map[Lock]= 2; };
	type "ODD" {
		modifiers= Lock+LevelThree+LevelFive+Hyper+Unbound;
		map[Unbound]= 2; map[Hyper]= 2; map[LevelThree]= 2; map[LevelFive]= 3;
		preserve[Lock]= Lock;
	};
};
xkb_compatibility {
	interpret.useModMapMods= AnyLevel;
	interpret 0xfe03+AnyOf(all) { virtualModifier= LevelThree; useModMapMods=level1; action= SetMods(modifiers=LevelThree,clearLocks); };
	interpret Any+AnyOf(all) { action= SetMods(modifiers=modMapMods); };
	indicator "Caps Lock" { modifiers= Lock; };
};
xkb_symbols {
	name[Group1]="One";
	key <A> { groupsRedirect= Group2, symbols[Group1]= [ a, A ], symbols[2]= [ 0x6c6, U0424 ] };
	key <B> { type= "ODD", repeat= No, symbols[1]= [ b, U20AC, SomeNewName ] };
	key <C> { [ { c, h }, ssharp ] };
	key <D> { [ ssharp, U1E9E ] };
	key <SH> { [ Shift_L ] };
	key <HYP> { symbols[1]= [ Hyper_L ], actions[1]= [ SetMods(modifiers=Hyper) ] };
	key <FAR> { [ ISO_Level3_Shift ] };
	key <ALGR> { symbols[1]= [ ISO_Level3_Shift ], actions[Group1]= [ SetMods(modifiers=LevelThree) ] };
	modifier_map Shift { <SH> };
	modifier_map Mod5 { <FAR> };
};
};
` + "\x00"

func TestEverySpellingIsRead(t *testing.T) {
	keyboard, err := Parse(small)
	check(t, err)
	for _, c := range []struct {
		locks keymap.Locks
		char  rune
		want  keymap.Stroke
	}{
		{keymap.Locks{}, 'A', keymap.Stroke{50, 38}},
		{keymap.Locks{Locked: keymap.Lock}, 'a', keymap.Stroke{50, 38}},
		{keymap.Locks{Group: 1}, 'Ф', keymap.Stroke{50, 38}},
		{keymap.Locks{}, '€', keymap.Stroke{92, 56}}, // A key above 255 binds LevelThree.
		{keymap.Locks{}, 'c', nil},
		{keymap.Locks{}, 'ẞ', keymap.Stroke{50, 40}},
		{keymap.Locks{Locked: keymap.Lock}, 'ẞ', nil}, // Only newer libraries take ß for a letter.
	} {
		if got, _ := keymap.New(keyboard, c.locks).Type(c.char); !slices.Equal(got, c.want) {
			t.Errorf("under %+v, %c is %v; want %v", c.locks, c.char, got, c.want)
		}
	}
	byCode := map[uint8]keymap.Key{}
	for _, key := range keyboard.Keys {
		byCode[key.Code] = key
	}
	odd := keymap.KeyType{Mask: keymap.Lock | keymap.Mod3 | keymap.Mod5, Entries: []keymap.TypeEntry{
		{Mods: keymap.Mod5, Level: 1}, {Mods: keymap.Mod3, Level: 2}, {Mods: keymap.Lock, Preserve: keymap.Lock},
	}}
	if got := byCode[56].Groups[0].Type; !reflect.DeepEqual(got, odd) {
		t.Errorf("the type is %+v; want %+v", got, odd)
	}
	if key := byCode[38]; key.OutOfRange != keymap.Redirect || key.RedirectTo != 1 {
		t.Errorf("the rule for a missing group is lost: %+v", key)
	}
	if got := byCode[207].Groups[0].Levels[0]; got.Action.Kind != keymap.ServerAction {
		t.Errorf("a key that sets no real modifier can be used: %+v", got)
	}
	if len(keyboard.Keys) != 7 {
		t.Errorf("got %d keys; want the 7 below 256", len(keyboard.Keys))
	}
}

func TestBadTextIsRefusedWithItsCause(t *testing.T) {
	edited := func(old, with string) string { return strings.Replace(small, old, with, 1) }
	for cause, text := range map[string]string{
		"does not begin":           "",
		"ends without":             small[:strings.Index(small, "key <SH>")],
		"cannot be read":           edited("[ a, A ]", "[ a, A )"),
		"longer than":              small + strings.Repeat(" ", MaxSize),
		"nest too deeply":          strings.Repeat("{", 1000),
		"no such statement":        edited("minimum = 8;", `include "evdev";`),
		"no keys":                  "xkb_keymap { };",
		"<NONE> has no keycode":    edited("key <A>", "key <NONE>"),
		"Other is not declared":    edited("map[Hyper]", "map[Other]"),
		"type is not defined":      edited(`type= "ODD"`, `type= "EVEN"`),
		"not a group from 1 to 32": edited("symbols[2]", "symbols[4000000000]"),
		"not a level from 1 to 64": edited("Level2", "0"),
		"too many groups or level": edited("[ a, A ]", "["+strings.Repeat("a,", 65)+"]"),
		"too many interpretations": edited("indicator \"", strings.Repeat("interpret a+AnyOf(all) {};", 600)+"indicator \""),
	} {
		if _, err := Parse(text); !fault.Is(err, fault.Unsupported) || !strings.Contains(err.Error(), cause) {
			t.Errorf("got %v; want %q", err, cause)
		}
	}
}

func FuzzParse(f *testing.F) {
	f.Add(small)
	f.Fuzz(func(t *testing.T, text string) {
		keyboard, err := Parse(text)
		if err != nil {
			return
		}
		if !slices.IsSortedFunc(keyboard.Keys, func(a, b keymap.Key) int { return int(a.Code) - int(b.Code) }) {
			t.Error("the keys are out of order")
		}
		keymap.New(keyboard, keymap.Locks{Locked: keymap.Lock, Group: 3}).Type('a')
	})
}
