package xkb

import (
	"fmt"

	"github.com/jezek/xgb"

	"odin-computerd/internal/keymap"
)

// StateCookie is a request for the core keyboard's state that is under way.
type StateCookie struct{ cookie *xgb.Cookie }

// RequestState asks for the core keyboard's state without waiting for it.
func (e *Extension) RequestState() StateCookie {
	return StateCookie{e.ask(opGetState, fields(CoreKeyboard, 0))}
}

// Reply waits for the state. It equals a Map's State for as long as no lock has changed.
func (c StateCookie) Reply() (keymap.State, error) {
	locks, err := c.locks()
	return locks.State(), err
}

func (c StateCookie) locks() (keymap.Locks, error) {
	reply, err := await(c.cookie, replyHeader)
	if err != nil {
		return keymap.Locks{}, fmt.Errorf("read the keyboard's state: %w", err)
	}
	return keymap.Locks{
		Latched:      keymap.Mods(reply[10]),
		Locked:       keymap.Mods(reply[11]),
		Group:        reply[13],
		LatchedGroup: int8(xgb.Get16(reply[16:])),
	}, nil
}
