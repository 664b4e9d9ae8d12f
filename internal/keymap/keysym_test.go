package keymap

import (
	"testing"
	"unicode"
)

func TestKeysymNamesAndCharacters(t *testing.T) {
	for _, c := range []struct {
		sym  Keysym
		name string
		char rune
	}{
		{0, "NoSymbol", 0},
		{'A', "A", 'A'},
		{0x27, "apostrophe", '\''},
		{0x6c1, "Cyrillic_a", 'а'},
		{0x20ac, "EuroSign", '€'},
		{0xff0d, "Return", '\n'},
		{0xff56, "Page_Down", 0},
		{0xffb7, "KP_7", '7'},
		{0xffae, "KP_Decimal", 0},
		{0xfe51, "dead_acute", 0},
		{0xabd, "decimalpoint", 0},
		{0xad5, "permille", 0},
		{0x100002e, "U002E", '.'},
		{0x100001b, "U001B", 0},
		{0x101f4a9, "U1F4A9", '💩'},
		{0x1008ff26, "XF86Back", 0},
		{0x100810f4, "XF86BrightnessAuto", 0},
		{0x12345678, "0x12345678", 0},
	} {
		if char, ok := c.sym.Rune(); c.sym.String() != c.name || char != c.char || ok != (c.char != 0) {
			t.Errorf("%#x is %s, %q, %v; want %s, %q", uint32(c.sym), c.sym, char, ok, c.name, c.char)
		}
	}
}

func TestEveryCharacterHasAKeysymThatGivesItBack(t *testing.T) {
	const controls, surrogates, expandedByCompose, outOfRange = 65 - 2, 2048, 9, 2
	refused := 0
	for r := rune(-1); r <= unicode.MaxRune+1; r++ {
		sym, ok := ForRune(r)
		if !ok {
			refused++
		} else if back, _ := sym.Rune(); back != r {
			t.Fatalf("ForRune(%U) = %v, which types %U", r, sym, back)
		}
	}
	if want := controls + surrogates + expandedByCompose + outOfRange; refused != want {
		t.Errorf("%d values have no keysym; want %d", refused, want)
	}
}
