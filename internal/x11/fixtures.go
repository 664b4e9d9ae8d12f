package x11

import (
	"github.com/jezek/xgb/xproto"

	"odin-computerd/internal/desktop"
)

// findFixtures notes the unmanaged windows that are shown while nothing has the
// keyboard, such as a bar or an animated background. Taken for menus, they would
// excuse every later grab, or make it look like a screen lock.
func (d *Desktop) findFixtures() error {
	scene, err := d.Scene()
	if err != nil {
		return err
	}
	if grabbed, err := d.probeKeyboard()(); grabbed || err != nil {
		return err
	}
	d.activity.Lock()
	defer d.activity.Unlock()
	for _, window := range scene.Stack {
		if window.Kind == desktop.Popup && window.Surface != scene.Focus {
			d.activity.fixtures[xproto.Window(window.Surface)] = true
		}
	}
	return nil
}

func (a *activity) isFixture(window xproto.Window) bool {
	a.Lock()
	defer a.Unlock()
	return a.fixtures[window]
}
