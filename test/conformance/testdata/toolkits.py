"""A small form: toolkits.py 3|4 [bar]. Its title tells how far from its middle Pad or Inner was pressed."""
import itertools
import sys

import gi

gi.require_versions({"Gdk": sys.argv[1] + ".0", "Gtk": sys.argv[1] + ".0"})
from gi.repository import Gdk, GLib, Gtk

# Square, so that a shadow all round has the shape of a larger scale.
window = Gtk.Window(title="Form", default_width=360, default_height=360)
column = Gtk.Box(orientation=Gtk.Orientation.VERTICAL, spacing=6)
secret = Gtk.Entry(text="swordfish", visibility=False)
presses = itertools.count(1)


def report_press(button, event):
    if event.type == Gdk.EventType.BUTTON_PRESS:
        dx, dy = event.x - button.get_allocated_width() / 2, event.y - button.get_allocated_height() / 2
        window.set_title(f"Form press {next(presses)} {dx:.1f} {dy:.1f}")


if sys.argv[1] == "4":
    column.append(secret)
    window.set_child(column)
    window.present()
else:
    if "bar" in sys.argv:
        window.set_titlebar(Gtk.HeaderBar(title="Form", show_close_button=True))
        window.set_default_size(360, 313)
    pad = Gtk.Button(label="Pad", halign=Gtk.Align.END)
    pad.connect("button-press-event", report_press)
    inner = Gtk.Button(label="Inner", visible=True)
    inner.connect("button-press-event", report_press)
    more = Gtk.MenuButton(label="More", popover=Gtk.Popover(child=inner), halign=Gtk.Align.CENTER)
    grow = Gtk.Button(label="Grow")
    grow.connect("clicked", lambda _: window.fullscreen())
    for child in (secret, more, grow):
        column.add(child)
    column.pack_end(pad, False, False, 0)
    window.add(column)
    window.show_all()
Gtk.Settings.get_default().props.gtk_cursor_blink = False
Gtk.Settings.get_default().props.gtk_enable_animations = False
GLib.MainLoop().run()
