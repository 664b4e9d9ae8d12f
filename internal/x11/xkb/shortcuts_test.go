package xkb

import (
	"slices"
	"testing"

	"odin-computerd/internal/keymap"
)

func TestShortcutsReachGTK(t *testing.T) {
	accelerators := map[string]string{
		"CTRL+A": "<Control>a", "ctrl+z": "<Control>z", "ctrl+shift+s": "<Control><Shift>s",
		"ctrl++": "<Control>plus", "ctrl+/": "<Control>slash", "ctrl+1": "<Control>1", "alt+f": "<Alt>f",
	}
	s := startServer(t)
	gtk := s.startGTK(t)
	for _, c := range []struct {
		layout string
		group  uint8
		// Locks put another symbol on these keys.
		lostToLocks []string
	}{
		{"us", 0, nil}, {"de", 0, nil}, {"fr", 0, nil}, {"us dvorak", 0, nil}, {"us -option ctrl:swapcaps", 0, nil},
		{"us,ru", 1, nil}, {"ru,us", 0, nil}, {"us,de", 1, nil}, {"us,gr", 1, nil}, {"us,ara", 1, nil},
		{"de neo", 0, []string{"ctrl++", "ctrl+/"}}, {"us,il", 1, []string{"ctrl+/"}},
	} {
		s.load(t, c.layout)
		for _, locked := range []keymap.Mods{0, keymap.Lock | keymap.Mod2} {
			s.lock(t, locked, c.group)
			m := s.keymap(t)
			for keys, want := range accelerators {
				stroke, ok := press(t, m, keys)
				if !ok && locked != 0 && slices.Contains(c.lostToLocks, keys) {
					continue
				}
				if got := gtk.receive(t, stroke).Shortcuts; !ok || !slices.Equal(got, []string{want}) {
					t.Errorf("%s, locked %#x: %s as %v gave %v", c.layout, locked, keys, stroke, got)
				}
			}
		}
	}
}

func TestLatinShortcutIsRefusedWithoutALatinGroup(t *testing.T) {
	s := startServer(t)
	gtk := s.startGTK(t)
	s.load(t, "ru")
	if stroke, ok := press(t, s.keymap(t), "ctrl+a"); ok {
		t.Errorf("ctrl+a = %v; want a refusal", stroke)
	}
	const control, whereAIs = 37, 38
	if got := gtk.receive(t, keymap.Stroke{control, whereAIs}); len(got.Shortcuts) != 0 {
		t.Errorf("GTK took %v after all, so the refusal is needless", got.Shortcuts)
	}
}

func TestNamedKeysArrive(t *testing.T) {
	s := startServer(t)
	gtk := s.startGTK(t)
	s.load(t, "de")
	for _, locked := range []keymap.Mods{0, keymap.Lock | keymap.Mod2} {
		s.lock(t, locked, 0)
		m := s.keymap(t)
		for keys, want := range map[string]string{
			"enter": "Return", "ArrowLeft": "Left", "PageDown": "Page_Down", "KP_Enter": "KP_Enter", "F5": "F5",
			"shift+tab": "ISO_Left_Tab", "cmd": "Super_L", "altgr": "ISO_Level3_Shift", "@": "at", "/": "slash",
			"ctrl+alt": "Alt_L", " ": "space", "del": "Delete",
		} {
			stroke, ok := press(t, m, keys)
			if got := gtk.receive(t, stroke).Keys; !ok || got[len(got)-1] != want {
				t.Errorf("locked %#x: %q as %v gave %v; want %s", locked, keys, stroke, got, want)
			}
		}
	}
}

func TestChangesLocksAgreesWithTheServer(t *testing.T) {
	s := startServer(t)
	for _, c := range []struct {
		layout, keys string
		locked       keymap.Mods
		want         bool
	}{
		{"us", "CapsLock", 0, true},
		{"us", "NumLock", 0, true},
		{"us", "alt+shift", 0, false},
		{"us", "shift", keymap.Lock, false},
		{"us", "KP_End", 0, false},
		{"us", "shift", keymap.Shift, true},
		{"us", "shift+a", keymap.Shift, false},
		{"us,ru -option grp:alt_shift_toggle", "alt+shift", 0, true},
		{"us,ru -option grp:alt_shift_toggle", "ctrl+shift+s", 0, false},
		{"us,ru -option grp:win_space_toggle", "super+space", 0, true},
		{"us -option shift:both_capslock", "shift+Shift_R", 0, true},
		{"lv apostrophe", "ISO_Level3_Latch", 0, true},
	} {
		s.load(t, c.layout)
		s.lock(t, c.locked, 0)
		m := s.keymap(t)
		stroke, ok := press(t, m, c.keys)
		s.send(t, stroke)
		if changed := s.state(t) != m.State(); !ok || changed != c.want || m.ChangesLocks(stroke) != c.want {
			t.Errorf("%+v as %v: predicted %v, and the state changed: %v", c, stroke, m.ChangesLocks(stroke), changed)
		}
	}
}

func TestServerActionsAreRecognised(t *testing.T) {
	s := startServer(t)
	s.load(t, "us -option terminate:ctrl_alt_bksp")
	m := s.keymap(t)
	for keys, want := range map[string]bool{
		"ctrl+alt+BackSpace": true, "ctrl+alt+F2": true, "ctrl+BackSpace": false, "alt+F2": false,
	} {
		if stroke, ok := press(t, m, keys); !ok || m.ChangesLocks(stroke) != want {
			t.Errorf("%s as %v: want ChangesLocks to be %v", keys, stroke, want)
		}
	}
}
