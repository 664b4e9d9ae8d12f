package xkbtext

import (
	"strconv"
	"strings"
	"unicode"

	"odin-computerd/internal/keymap"
)

const (
	voidSymbol  keymap.Keysym = 0xffffff
	unicodeBase keymap.Keysym = 0x01000000
)

// symbol is a keysym. One that is newer than our table, or a vendor's, has only its name.
type symbol struct {
	sym     keymap.Keysym
	unknown string
}

func readSymbol(name string) symbol {
	if name == "NoSymbol" {
		return symbol{}
	}
	if sym, ok := keymap.Named(name); ok {
		return symbol{sym: sym}
	}
	if digits, ok := strings.CutPrefix(name, "0x"); ok {
		if number, err := strconv.ParseUint(digits, 16, 32); err == nil {
			return symbol{sym: keymap.Keysym(number)}
		}
	}
	if digits, ok := strings.CutPrefix(name, "U"); ok {
		switch char, err := strconv.ParseUint(digits, 16, 21); {
		case err == nil && char > unicode.MaxLatin1:
			return symbol{sym: unicodeBase + keymap.Keysym(char)}
		case err == nil:
			return symbol{sym: keymap.Keysym(char)}
		}
	}
	return symbol{sym: voidSymbol, unknown: name}
}

func (s symbol) isKeypad() bool { return s.sym >= firstKeypad && s.sym <= lastKeypad }

func (s symbol) letterCase() (small, capital, agreed bool) {
	if s.unknown != "" {
		return true, true, false
	}
	return s.sym.Case()
}
