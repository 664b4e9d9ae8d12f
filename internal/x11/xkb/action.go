package xkb

import "odin-computerd/internal/keymap"

// Types of key action.
const (
	actionNone              = 0x00
	actionSetMods           = 0x01
	actionLatchMods         = 0x02
	actionLockMods          = 0x03
	actionSetGroup          = 0x04
	actionLatchGroup        = 0x05
	actionLockGroup         = 0x06
	actionMovePointer       = 0x07
	actionPointerButton     = 0x08
	actionLockPointerButton = 0x09
	actionSetPointerDefault = 0x0a
	actionISOLock           = 0x0b
)

const flagClearLocks = 1 << 0

// Types of key behaviour.
const (
	behaviorLock       = 1
	behaviorRadioGroup = 2
	behaviorOverlay1   = 3
	behaviorOverlay2   = 4
)

// decodeAction reads the 8 bytes of an action.
func decodeAction(wire []byte, enabled controls) keymap.Action {
	switch wire[0] {
	case actionNone:
		return keymap.Action{}
	case actionSetMods:
		clears := wire[1]&flagClearLocks != 0
		return keymap.Action{Kind: keymap.SetMods, Mods: keymap.Mods(wire[2]), ClearsLocks: clears}
	case actionSetGroup:
		return keymap.Action{Kind: keymap.SetGroup}
	case actionLatchMods, actionLockMods, actionLatchGroup, actionLockGroup, actionISOLock:
		return keymap.Action{Kind: keymap.LockOrLatch}
	case actionMovePointer, actionPointerButton, actionLockPointerButton, actionSetPointerDefault:
		// Every keypad carries these, and they lie idle until MouseKeys is on.
		if enabled&mouseKeys == 0 {
			return keymap.Action{}
		}
	}
	return keymap.Action{Kind: keymap.ServerAction}
}

// isIrregular reports whether the server alters a key's presses and releases.
func isIrregular(behavior uint8, enabled controls) bool {
	switch behavior {
	case behaviorLock, behaviorRadioGroup:
		return true
	case behaviorOverlay1:
		return enabled&overlay1 != 0
	case behaviorOverlay2:
		return enabled&overlay2 != 0
	}
	return false
}
