"""Plays the person in GNOME's Remote Desktop dialog: gnome_dialog.py STEP...

A step is "interact", the number of a monitor from 0, a button's label, or
"shown" or "gone", which only wait.
"""
import sys
import time

import gi

gi.require_version("Atspi", "2.0")
from gi.repository import Atspi, GLib


def descendants(node):
    for index in range(node.get_child_count()):
        if child := node.get_child_at_index(index):
            yield child
            yield from descendants(child)


def widgets():
    desktop = Atspi.get_desktop(0)
    desktop.clear_cache()
    for index in range(desktop.get_child_count()):
        application = desktop.get_child_at_index(index)
        if application and application.get_name() == "xdg-desktop-portal-gnome":
            application.set_cache_mask(Atspi.Cache.NONE)
            yield from descendants(application)


def eventually(what, read):
    deadline = time.monotonic() + 30
    while time.monotonic() < deadline:
        try:
            if found := read():
                return found
        except GLib.Error:
            pass  # a widget went away while it was read
        GLib.MainContext.default().iteration(False)
        time.sleep(0.1)
    sys.exit(f"no sign of {what}")


def controls(role, name=None):
    return [w for w in widgets() if w.get_role() == role and name in (None, w.get_name()) and w.get_n_actions() > 0]


def turn_on(control, state):
    if not control.get_state_set().contains(state):
        control.do_action(0)
    eventually("the control's new state", lambda: control.get_state_set().contains(state))


for step in sys.argv[1:]:
    if step == "shown":
        eventually("the dialog", lambda: controls(Atspi.Role.BUTTON, "Cancel"))
    elif step == "gone":
        eventually("the dialog's end", lambda: not controls(Atspi.Role.BUTTON, "Cancel"))
    elif step == "interact":
        turn_on(eventually("the switch", lambda: controls(Atspi.Role.CHECK_BOX, "Allow Remote Interaction"))[-1], Atspi.StateType.CHECKED)
    elif step.isdigit():
        turn_on(eventually("the monitors", lambda: controls(Atspi.Role.TOGGLE_BUTTON))[int(step)], Atspi.StateType.PRESSED)
    else:
        eventually(step, lambda name=step: controls(Atspi.Role.BUTTON, name))[0].do_action(0)
