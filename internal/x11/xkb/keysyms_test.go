package xkb

import (
	"fmt"
	"strings"
	"testing"
	"unicode"

	"odin-computerd/internal/keymap"
)

// typedBy returns what the planner expects of a key that has only that symbol,
// and so leaves Caps Lock to the client.
func typedBy(sym keymap.Keysym, locked keymap.Mods) (rune, bool) {
	key := keymap.Key{Code: 38, Groups: []keymap.Group{{Levels: []keymap.Level{{Sym: sym}}}}}
	m := keymap.New(keymap.Keyboard{Keys: []keymap.Key{key}}, keymap.Locks{Locked: locked})
	r, _ := sym.Rune()
	if _, ok := m.Type(r); ok {
		return r, true
	}
	_, ok := m.Type(unicode.ToUpper(r))
	return unicode.ToUpper(r), ok
}

func TestKeysymsMeanTheSameInGTKAndXlib(t *testing.T) {
	var syms []keymap.Keysym
	var input strings.Builder
	for _, base := range []keymap.Keysym{0, 0x1000000, 0x1010000} {
		for sym := base; sym <= base+0xffff; sym++ {
			if r, ok := sym.Rune(); ok && !unicode.IsControl(r) {
				syms = append(syms, sym)
				fmt.Fprintln(&input, uint32(sym))
			}
		}
	}
	cmd := startServer(t).command(t.Context(), python, "testdata/decode_keysyms.py")
	cmd.Stdin = strings.NewReader(input.String())
	out, err := cmd.Output()
	check(t, err)

	answers := strings.NewReader(string(out))
	for _, sym := range syms {
		var gtk, xlib, gtkCaps, xlibCaps rune
		_, err := fmt.Fscanln(answers, &gtk, &xlib, &gtkCaps, &xlibCaps)
		check(t, err)
		if want, ok := typedBy(sym, 0); !ok || gtk != want || xlib != want {
			t.Errorf("%v: planned %U (%v), GTK %U, Xlib %U", sym, want, ok, gtk, xlib)
		}
		if want, ok := typedBy(sym, keymap.Lock); ok && (gtkCaps != want || xlibCaps != want) {
			t.Errorf("%v (%#x) under Caps Lock: planned %U, GTK %U, Xlib %U", sym, uint32(sym), want, gtkCaps, xlibCaps)
		}
	}
	t.Logf("%d keysyms", len(syms))
}
