"""For each keysym on stdin, prints its code point in GTK and Xlib: plain, then under Caps Lock."""

import ctypes
import locale
import sys

locale.setlocale(locale.LC_ALL, "")
gdk, xlib = ctypes.CDLL("libgdk-3.so.0"), ctypes.CDLL("libX11.so.6")
xlib.XOpenDisplay.restype = ctypes.c_void_p
display = ctypes.c_void_p(xlib.XOpenDisplay(None))
LOCK = 2


def in_xlib(keysym, modifiers):
    text = ctypes.create_string_buffer(16)
    length = xlib.XkbTranslateKeySym(display, ctypes.byref(ctypes.c_ulong(keysym)), modifiers, text, len(text), None)
    decoded = text.raw[:length].decode(errors="ignore")
    return ord(decoded) if len(decoded) == 1 else 0


for keysym in map(int, sys.stdin.read().split()):
    capital = gdk.gdk_keyval_to_upper(keysym)
    in_gtk = gdk.gdk_keyval_to_unicode
    print(in_gtk(keysym), in_xlib(keysym, 0), in_gtk(capital), in_xlib(keysym, LOCK))
