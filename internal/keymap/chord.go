package keymap

import (
	"cmp"
	"slices"
	"strings"

	"odin-computerd/internal/fault"
	"odin-computerd/internal/spelling"
)

const (
	maxChordKeys = 6
	// maxChordBytes is ample for six of the longest names.
	maxChordBytes = 256
)

// Chord is the keys of a shortcut, modifiers first.
type Chord []Keysym

// ParseChord reads key names joined by "+", such as "ctrl+shift+s". It knows
// keysym, DOM and everyday names, and single characters. Case is ignored, so a
// capital does not imply Shift. Every error is a [fault.UnknownKey].
func ParseChord(keys string) (Chord, error) {
	if len(keys) > maxChordBytes {
		return nil, fault.New(fault.UnknownKey, "keys is %d bytes long, too long to be a shortcut", len(keys))
	}
	names := splitNames(keys, "+")
	if dashed := splitNames(keys, "-"); len(names) == 1 && startsWithModifiers(dashed) {
		names = dashed
	}
	if len(names) > maxChordKeys {
		return nil, fault.New(fault.UnknownKey, "%q has %d keys; the most is %d", keys, len(names), maxChordKeys)
	}
	chord := make(Chord, 0, len(names))
	for _, name := range names {
		key, known := keyNamed(name)
		switch {
		case name == "":
			return nil, fault.New(fault.UnknownKey, "a key's name is missing in %q", keys)
		case !known:
			return nil, fault.New(fault.UnknownKey, "unknown key %q; the nearest known name is %q",
				name, spelling.Nearest(name, knownNames()))
		case slices.Contains(chord, key):
			return nil, fault.New(fault.UnknownKey, "%q has the key %s twice", keys, Chord{key})
		}
		chord = append(chord, key)
	}
	return chord.ordered(), nil
}

// splitNames cuts at each separator that follows a name. One that stands in a
// name's place is itself the key, as in "ctrl++", and so is a lone blank.
func splitNames(keys, separator string) []string {
	var names []string
	for {
		rest := strings.TrimLeft(keys, " \t\r\n")
		if rest == "" {
			if len(keys) == 1 {
				rest = keys
			}
			return append(names, rest)
		}
		tail, after, more := strings.Cut(rest[1:], separator)
		names = append(names, strings.TrimRight(rest[:1]+tail, " \t\r\n"))
		if !more {
			return names
		}
		keys = after
	}
}

// startsWithModifiers tells "ctrl-s" from "page-down".
func startsWithModifiers(names []string) bool {
	for _, name := range names[:len(names)-1] {
		if key, _ := keyNamed(name); !key.IsModifier() {
			return false
		}
	}
	return true
}

// ordered puts the modifiers first. Other keys keep their order, which matters.
func (c Chord) ordered() Chord {
	rank := func(k Keysym) int {
		if i := slices.Index(modifierOrder[:], k); i >= 0 {
			return i
		}
		return len(modifierOrder)
	}
	return slices.SortedStableFunc(slices.Values(c), func(a, b Keysym) int { return cmp.Compare(rank(a), rank(b)) })
}

// String returns the one spelling of the chord, which ParseChord reads back.
// Stored replay hashes depend on it, so it must not change.
func (c Chord) String() string {
	names := make([]string, len(c))
	for i, key := range c.ordered() {
		names[i] = shortName(key.asKey())
	}
	return strings.Join(names, "+")
}

func shortName(k Keysym) string {
	switch k {
	case symControlL:
		return "ctrl"
	case symAltL:
		return "alt"
	case symShiftL:
		return "shift"
	case symSuperL:
		return "super"
	case symLevel3Shift:
		return "altgr"
	}
	return k.String()
}
