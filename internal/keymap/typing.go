package keymap

import (
	"slices"
	"unicode"
)

// Type returns the stroke that delivers exactly r in the active group under
// the current locks, and changes neither. It uses no dead key, and never
// Control, Alt or Super. \n is Return and \t is Tab.
func (m *Map) Type(r rune) (Stroke, bool) {
	best, ok := m.characters()[r]
	if !ok {
		return nil, false
	}
	return slices.Concat(best.shift.keys, Stroke{best.code}), true
}

// findCharacters returns the cheapest way to each character that can be typed.
func (m *Map) findCharacters() map[rune]choice {
	found := map[rune]choice{}
	if m.Latched() || m.restingMods()&commandMods != 0 {
		return found
	}
	for _, shift := range m.shifts() {
		mods := m.restingMods() | shift.mods
		for i := range m.keyboard.Keys {
			key := &m.keyboard.Keys[i]
			r, ok := key.character(m.group, mods)
			if !ok || !m.onlySends(key, mods) || slices.Contains(shift.keys, key.Code) ||
				isCommand(key.level(m.group, mods).Sym, r, mods) {
				continue
			}
			this := choice{shift, key.Code}
			if best, known := found[r]; !known || this.cost() < best.cost() {
				found[r] = this
			}
		}
	}
	return found
}

// isCommand reports whether Shift makes the key more than its character, as
// with Shift+Return in a chat, or Shift and the keypad's plus in xterm.
func isCommand(sym Keysym, r rune, mods Mods) bool {
	return mods&Shift != 0 && (unicode.IsControl(r) || sym == symKPAdd || sym == symKPSubtract)
}
