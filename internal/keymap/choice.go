package keymap

import "slices"

// maxShiftKeys is Shift, AltGr and the fifth-level key together.
const maxShiftKeys = 3

// levelShift is keys to hold, in order, and the modifiers that they add.
type levelShift struct {
	keys Stroke
	mods Mods
}

// choice is one way to reach a symbol.
type choice struct {
	shift levelShift
	code  uint8
}

// findLevelShifts returns each set of modifiers that can be held to reach a
// level, by its shortest route, starting with the empty one.
func (m *Map) findLevelShifts() []levelShift {
	keys := m.keysByPreference()
	shifts := []levelShift{{}}
	for i := 0; i < len(shifts) && len(shifts[i].keys) < maxShiftKeys; i++ {
		held := shifts[i]
		for _, key := range keys {
			added, ok := m.shiftsLevel(key, m.restingMods()|held.mods)
			mods := held.mods | added
			if !ok || slices.Contains(held.keys, key.Code) ||
				slices.ContainsFunc(shifts, func(s levelShift) bool { return s.mods == mods }) {
				continue
			}
			shifts = append(shifts, levelShift{slices.Concat(held.keys, Stroke{key.Code}), mods})
		}
	}
	return shifts
}

// shiftsLevel returns the modifiers that the key adds to mods, if selecting a
// level is all that it does then. After Shift, AltGr may be Compose instead.
func (m *Map) shiftsLevel(key *Key, mods Mods) (Mods, bool) {
	level := key.level(m.group, mods)
	return level.Action.Mods, level.Action.Kind == SetMods && level.Sym.selectsLevel() &&
		level.Action.Mods&commandMods == 0 && !key.Irregular
}

// keysByPreference returns the keys, the most usual first.
func (m *Map) keysByPreference() []*Key {
	keys := make([]*Key, len(m.keyboard.Keys))
	for i := range keys {
		keys[i] = &m.keyboard.Keys[i]
	}
	slices.SortStableFunc(keys, func(a, b *Key) int { return rarity(a.Code) - rarity(b.Code) })
	return keys
}

// cost ranks a choice: the more usual key wins, and then the fewer modifiers.
func (c choice) cost() int { return rarity(c.code)*(maxShiftKeys+1) + len(c.shift.keys) }

// rarity ranks an evdev keycode. Browsers, terminals and remote viewers look at
// the physical key too, and know the main block best.
func rarity(code uint8) int {
	switch {
	case code == 63, code >= 79 && code <= 91, code == 104, code == 106, code == 125, code == 129:
		return 2 // the keypad
	case code == 94, code == 97, code == 132:
		return 1 // the extra keys of ISO, Brazilian and Japanese keyboards
	case code >= 9 && code <= 78, code == 95, code == 96, code >= 105 && code <= 119, code >= 133 && code <= 135:
		return 0
	}
	return 3
}
