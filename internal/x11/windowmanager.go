package x11

import (
	"github.com/jezek/xgb/xproto"

	"odin-computerd/internal/desktop"
)

// windowManager returns its pid, or 0.
func (d *Desktop) windowManager() int {
	if check := d.properties.requestWords(d.conn.root, d.atom("_NET_SUPPORTING_WM_CHECK"))(); len(check) > 0 {
		return d.properties.requestPID(xproto.Window(check[0]))()
	}
	return 0
}

// The EWMH's source indication for a request made on a person's behalf.
const fromPager = 2

func (d *Desktop) askWindowManager(window desktop.Window, kind string, words ...uint32) error {
	const mask = xproto.EventMaskSubstructureRedirect | xproto.EventMaskSubstructureNotify
	return d.properties.sendMessage(d.conn.root, xproto.Window(window.ID), mask, kind, words...)
}

// Activate implements desktop.Activator.
func (d *Desktop) Activate(window desktop.Window) error {
	return d.askWindowManager(window, "_NET_ACTIVE_WINDOW", fromPager)
}

// Maximize asks for the window to fill its monitor.
func (d *Desktop) Maximize(window desktop.Window) error {
	return d.Arranger().setMaximized(window, addState)
}
