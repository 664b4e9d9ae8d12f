package keymap

// Mods is a set of the eight real modifiers.
type Mods uint8

// The real modifiers. By convention Mod1 is Alt, Mod2 Num Lock, Mod4 Super and Mod5 AltGr.
const (
	Shift Mods = 1 << iota
	Lock
	Control
	Mod1
	Mod2
	Mod3
	Mod4
	Mod5

	// commandMods turn a character into a shortcut.
	commandMods = Control | Mod1 | Mod4
)

// Keyboard is a back end's description of a keyboard, in XKB's terms, with
// virtual modifiers already resolved.
type Keyboard struct {
	Keys       []Key // in rising order of Code
	StickyKeys bool  // a modifier that is tapped alone latches
}

// Key is one keycode's meanings.
type Key struct {
	Code       uint8
	Groups     []Group
	OutOfRange GroupRule // for an active group that the key lacks
	RedirectTo uint8     // the group that Redirect names, from 0
	Modifiers  Mods      // its row of the modifier map
	Irregular  bool      // it stays down, or stands in for another key
}

// GroupRule says which of a key's groups stands in for one that it lacks.
type GroupRule uint8

// The rules.
const (
	Wrap GroupRule = iota
	Clamp
	Redirect
)

// Group is a key's meanings in one layout.
type Group struct {
	Type   KeyType
	Levels []Level
}

// KeyType chooses a level from the modifiers. With no matching entry it is the first.
type KeyType struct {
	Mask    Mods // the modifiers that it looks at
	Entries []TypeEntry
}

// TypeEntry maps one combination of modifiers to a level.
type TypeEntry struct {
	Mods     Mods
	Level    uint8 // from 0
	Preserve Mods  // left for the client to apply as well
}

// Level is what clients read from a key, and what the server does with it.
type Level struct {
	Sym    Keysym
	Action Action
}

// Action is the server's part in a key press.
type Action struct {
	Kind        ActionKind
	Mods        Mods // those that SetMods holds, and those of a LockOrLatch if the back end tells
	ClearsLocks bool // tapped alone, the key unlocks those modifiers
}

// ActionKind sorts actions by what they mean for a stroke.
type ActionKind uint8

// The kinds of action. Those after SetMods do more than a stroke should.
const (
	NoAction     ActionKind = iota
	SetMods                 // holds modifiers while the key is down
	SetGroup                // shifts the group while the key is down
	LockOrLatch             // changes modifiers or the group beyond the key's release
	ServerAction            // all else: terminate, switch VT, move the pointer, set controls
)

// Locks is the part of a keyboard's state that outlasts its keys' release.
type Locks struct {
	Locked, Latched Mods
	Group           uint8 // the locked group, from 0
	LatchedGroup    int8  // an offset from Group
}

// State is a comparable digest of [Locks]. Strokes hold only for the state they were planned in.
type State uint32

// State returns the digest.
func (l Locks) State() State {
	return State(l.Locked) | State(l.Latched)<<8 | State(l.Group)<<16 | State(uint8(l.LatchedGroup))<<24
}
