"""A window over the whole screen: poster.py text|photographs FOLDER_OF_PHOTOGRAPHS.

Each line of input asks for a "small" change or a "full" repaint, and is
answered once that is drawn. A 4K screen is drawn at twice the size.
"""
import glob
import random
import sys

import cairo
import gi

gi.require_version("Gtk", "3.0")
gi.require_version("Gdk", "3.0")
from gi.repository import Gdk, GdkPixbuf, GLib, Gtk

WORDS = open("/usr/share/common-licenses/GPL-3").read().split()
PHOTOGRAPHS = sorted(glob.glob(sys.argv[2] + "/*.jpg"))


def text(canvas, width, height, page):
    scale, words = 2 if width > 2000 else 1, random.Random(page)
    canvas.set_source_rgb(1, 1, 1)
    canvas.paint()
    canvas.set_source_rgb(0.1, 0.1, 0.1)
    canvas.select_font_face("DejaVu Sans")
    canvas.set_font_size(14 * scale)
    for y in range(16 * scale, height, 18 * scale):
        canvas.move_to(4, y)
        canvas.show_text(" ".join(words.choices(WORDS, k=width // (30 * scale))))


def photographs(canvas, width, height, page):
    for i, path in enumerate(PHOTOGRAPHS[page::2]):
        tile = GdkPixbuf.Pixbuf.new_from_file_at_scale(path, -(-width // 3), height // 2, False)
        Gdk.cairo_set_source_pixbuf(canvas, tile, i % 3 * tile.get_width(), i // 3 * tile.get_height())
        canvas.paint()


class Poster(Gtk.Window):
    def __init__(self, paint):
        super().__init__(title="Poster", app_paintable=True)
        area = Gdk.Display.get_default().get_monitor(0).get_geometry()
        self.pages = [cairo.ImageSurface(cairo.FORMAT_RGB24, area.width, area.height) for _ in range(2)]
        for page, surface in enumerate(self.pages):
            paint(cairo.Context(surface), area.width, area.height, page)
        self.changes, self.asked = 0, False
        self.connect("draw", self.on_draw)
        self.set_default_size(area.width, area.height)
        self.fullscreen()
        self.show()
        GLib.io_add_watch(sys.stdin, GLib.IO_IN, self.on_line)

    def on_line(self, *_):
        self.changes, self.asked = self.changes + 1, True
        if sys.stdin.readline().strip() == "full":
            self.pages.reverse()
            self.queue_draw()
        self.queue_draw_area(300, 290, 80, 20)
        return True

    def on_draw(self, _, canvas):
        canvas.set_source_surface(self.pages[0])
        canvas.paint()
        canvas.set_source_rgb(0.8, 0, 0)
        canvas.set_font_size(14)
        canvas.move_to(304, 305)
        canvas.show_text(str(self.changes))
        if self.asked:
            self.asked = False
            GLib.idle_add(self.answer)

    def answer(self):
        self.get_display().sync()
        print("drawn", flush=True)


poster = Poster({"text": text, "photographs": photographs}[sys.argv[1]])
Gtk.main()
