"""A GTK 3 application for the tests: form.py plain|csd|table|tower|crowd|twins.

It runs each line of its input as a Python expression and prints the value as
JSON, so a test can change a widget and ask what the widgets really hold.
"""
import json
import sys

import gi

gi.require_version("Atk", "1.0")
gi.require_version("Gtk", "3.0")
from gi.repository import Atk, GLib, Gtk  # noqa: E402

clicked = []
widgets = {}


def named(name, widget):
    widget.get_accessible().set_name(name)
    widgets[name] = widget
    return widget


def button(label):
    widgets[label] = Gtk.Button(label=label)
    widgets[label].connect("clicked", lambda _: clicked.append(label))
    return widgets[label]


def column(*children):
    box = Gtk.Box(orientation=Gtk.Orientation.VERTICAL)
    for child in children:
        box.add(child)
    return box


def scrolled(name, child, height):
    widgets[name] = Gtk.ScrolledWindow(height_request=height, overlay_scrolling=False)
    widgets[name].add(child)
    return widgets[name]


def menu(*labels):
    items = Gtk.Menu()
    for label in labels:
        item = Gtk.MenuItem(label=label)
        item.connect("activate", lambda _, label=label: clicked.append(label))
        items.add(item)
    items.show_all()
    return items


def window(child, title="Private title"):
    top = Gtk.Window(title=title, default_width=360)
    top.add(child)
    return top


def text(name):
    widget = widgets[name]
    return (widget.get_buffer() if isinstance(widget, Gtk.TextView) else widget).props.text


def select(name, start, end):
    widget = widgets[name]
    widget.grab_focus()
    if isinstance(widget, Gtk.TextView):
        buffer = widget.get_buffer()
        buffer.select_range(buffer.get_iter_at_offset(start), buffer.get_iter_at_offset(end))
    else:
        widget.select_region(start, end)


def move(name, destination):
    widgets[name].get_parent().remove(widgets[name])
    widgets[destination].add(widgets[name])


def scroll(name, fraction, pixels):
    position = widgets[name].get_vadjustment()
    position.set_value(position.props.upper * fraction + pixels)


def open_dialog():
    dialog = Gtk.Dialog(title="Private title", transient_for=main)
    dialog.get_content_area().add(button("In dialog"))
    dialog.show_all()


def form():
    bar, title = Gtk.MenuBar(), Gtk.MenuItem(label="File")
    title.set_submenu(menu(*[f"Item {i}" for i in range(30)]))
    bar.add(title)
    context = widgets["context"] = menu("Cut", "Paste")
    target = button("Target")
    target.connect("button-press-event", lambda _, event: event.button == 3 and context.popup_at_pointer(event))
    widgets["city"] = Gtk.Entry()
    widgets["label"] = Gtk.Label(label="City", mnemonic_widget=widgets["city"])
    # Left visible, so that it would tell its text to anyone who asked.
    password = named("password", Gtk.Entry(text="hunter2"))
    password.get_accessible().set_role(Atk.Role.PASSWORD_TEXT)
    deaf = named("deaf", Gtk.Entry(text="kept"))
    deaf.connect("insert-text", lambda entry, *_: entry.stop_emission_by_name("insert-text"))
    described = Gtk.CheckButton(active=True)
    described.get_accessible().set_description("Described")
    hidden = button("Hidden")
    hidden.set_no_show_all(True)
    left = widgets["left"] = column(
        target, button("Other"), hidden, described, widgets["label"], widgets["city"],
        scrolled("list", column(*[button(f"Row {i}") for i in range(20)]), 85),
        scrolled("pad", named("notes", Gtk.TextView()), 50))
    right = widgets["right"] = column(
        named("name", Gtk.Entry()), password, named("masked", Gtk.Entry(text="hunter2", visibility=False)), deaf,
        named("fixed", Gtk.Entry(text="fixed", editable=False)), named("off", Gtk.Entry(sensitive=False)),
        named("short", Gtk.Entry(max_length=3)))
    both = Gtk.Box(homogeneous=True)
    both.add(left)
    both.add(right)
    return column(bar, both)


def table():
    store = widgets["store"] = Gtk.ListStore(int)
    for i in range(1_000_000):
        store.insert_with_valuesv(-1, [0], [i])
    tree = widgets["tree"] = Gtk.TreeView(fixed_height_mode=True)
    for heading in ("Left", "Right"):
        view = Gtk.TreeViewColumn(heading, Gtk.CellRendererText(), text=0)
        view.props.sizing, view.props.fixed_width = Gtk.TreeViewColumnSizing.FIXED, 120
        tree.append_column(view)
    tree.set_model(store)
    tree.get_selection().connect("changed", lambda s: clicked.append(str(store[s.get_selected()[1]][0])))
    return scrolled("rows", tree, 300)


def tower():
    return scrolled("rows", column(*[button(f"Row {i}") for i in range(1100)]), 300)


def crowd():
    grid = Gtk.Grid()
    for i in range(400):
        grid.attach(Gtk.Label(label=str(i)), i % 20, i // 20, 1, 1)
    return column(grid, named("last", Gtk.Entry()))


def obey(source, _):
    line = source.readline()
    if not line:
        Gtk.main_quit()
        return False
    print(json.dumps(eval(line), default=lambda _: None, ensure_ascii=False), flush=True)
    return True


kind = sys.argv[1]
main = window({"table": table, "tower": tower, "crowd": crowd, "twins": lambda: button("First")}.get(kind, form)())
if kind == "csd":
    main.set_titlebar(Gtk.HeaderBar(title="Private title", show_close_button=True))
main.move(33, 21)
main.show_all()
if kind == "twins":
    twin = window(button("Second"))
    twin.move(33, 21)
    twin.show_all()
GLib.io_add_watch(sys.stdin, GLib.PRIORITY_DEFAULT_IDLE, GLib.IO_IN | GLib.IO_HUP, obey)
Gtk.main()
