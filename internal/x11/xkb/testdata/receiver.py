"""A GTK 3 text view. Prints its window's ID, then a report at each Escape."""

import json

import gi

gi.require_versions({"Gdk": "3.0", "GdkX11": "3.0", "Gtk": "3.0"})
from gi.repository import Gdk, GdkX11, Gtk  # GdkX11 gives windows get_xid

SHORTCUTS = "<Control>a <Control>z <Control><Shift>s <Control>plus <Control>slash <Control>1 <Alt>f".split()
shortcuts, keys = [], []


def on_key(_window, event):
    if event.keyval != Gdk.KEY_Escape:
        keys.append(Gdk.keyval_name(event.keyval))
        return False
    text = view.get_buffer()
    print(json.dumps({"text": text.props.text, "shortcuts": shortcuts, "keys": keys}), flush=True)
    text.set_text("")
    shortcuts.clear()
    keys.clear()
    return True


def recorder(name):
    def record(*_):
        shortcuts.append(name)
        return True

    return record


window, view, group = Gtk.Window(), Gtk.TextView(), Gtk.AccelGroup()
for shortcut in SHORTCUTS:
    group.connect(*Gtk.accelerator_parse(shortcut), 0, recorder(shortcut))
window.add_accel_group(group)
window.add(view)
window.connect("key-press-event", on_key)
window.connect("map-event", lambda *_: print(window.get_window().get_xid(), flush=True))
window.show_all()
Gtk.main()
