package keymap

// Keycodes of the fixture's modifiers.
const (
	ctrlKey  = 37
	shiftKey = 50
	capsKey  = 66
	altGrKey = 108
)

var (
	twoLevel   = KeyType{Shift, []TypeEntry{{Mods: Shift, Level: 1}}}
	alphabetic = KeyType{Shift | Lock, []TypeEntry{{Mods: Shift, Level: 1}, {Mods: Lock, Level: 1}}}
	keypad     = KeyType{Shift | Mod2, []TypeEntry{{Mods: Mod2, Level: 1}}}
	fourLevel  = KeyType{Shift | Mod5, []TypeEntry{{Mods: Shift, Level: 1}, {Mods: Mod5, Level: 2}, {Mods: Shift | Mod5, Level: 3}}}
)

func group(keyType KeyType, syms ...Keysym) Group {
	g := Group{Type: keyType}
	for _, sym := range syms {
		g.Levels = append(g.Levels, Level{Sym: sym})
	}
	return g
}

func key(code uint8, groups ...Group) Key { return Key{Code: code, Groups: groups} }

func holding(sym Keysym, mods Mods) Level {
	return Level{sym, Action{Kind: SetMods, Mods: mods, ClearsLocks: true}}
}

func single(code uint8, level Level) Key { return key(code, Group{Levels: []Level{level}}) }

// fixture is a small keyboard with a Latin and a Cyrillic group. Its AltGr
// becomes Compose once Shift is down.
func fixture() Keyboard {
	const cyrillicEf, cyrillicEF, kpEnd, compose, capsLock, deadAcute = 0x6c6, 0x6e6, 0xff9c, 0xff20, 0xffe5, 0xfe51
	return Keyboard{Keys: []Key{
		key(8),
		key(10, group(fourLevel, '1', '!', '¹', '¡')),
		key(11, group(twoLevel, 'é', '2')),
		key(18, group(twoLevel, '9', '(')),
		key(21, group(fourLevel, '=', '+', deadAcute)),
		single(36, Level{Sym: symReturn}),
		single(ctrlKey, holding(symControlL, Control)),
		key(38, group(alphabetic, 'a', 'A'), group(alphabetic, cyrillicEf, cyrillicEF)),
		key(39, group(alphabetic, 's', 'S'), group(alphabetic, 'x', 'X')),
		single(shiftKey, holding(symShiftL, Shift)),
		single(capsKey, Level{capsLock, Action{Kind: LockOrLatch}}),
		single(86, Level{Sym: symKPAdd}),
		key(87, group(keypad, kpEnd, symKP0+7)),
		key(93),
		key(103, group(twoLevel, NoSymbol, NoSymbol)),
		key(altGrKey, Group{twoLevel, []Level{holding(symLevel3Shift, Mod5), {Sym: compose}}}),
		{Code: 120, Modifiers: Mod3},
		{Code: 121, Irregular: true, Groups: []Group{group(KeyType{}, '~')}},
		single(187, Level{Sym: '('}),
	}}
}
