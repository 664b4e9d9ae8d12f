"""Lists the characters of one group (from 0) of a display's layout, as JSON.

"listed" is what xkbcomp shows. "reachable" has, for each set of locked modifiers
on the command line, what some key gives in both GTK and Xlib.
"""

import ctypes
import itertools
import json
import re
import subprocess
import sys
import unicodedata
from ctypes import byref, c_uint, c_ulong, c_void_p

xkbcommon, gdk, xlib = map(ctypes.CDLL, ("libxkbcommon.so.0", "libgdk-3.so.0", "libX11.so.6"))
SHIFT, LEVEL5, LEVEL3 = 0x01, 0x20, 0x80
display, group, locks = sys.argv[1], int(sys.argv[2]), map(int, sys.argv[3:])


def text_of(keysyms):
    characters = {chr(xkbcommon.xkb_keysym_to_utf32(keysym)) for keysym in keysyms if not 0xFF80 <= keysym <= 0xFFBD}
    return "".join(sorted(c for c in characters if unicodedata.category(c) != "Cc"))


def listed():
    keymap = subprocess.run(["xkbcomp", "-w", "0", display, "-"], capture_output=True, check=True, text=True).stdout
    for key in re.findall(r"key\s+<[^>]+>\s*\{(.*?)\};", keymap[keymap.index("xkb_symbols") :], re.S):
        if groups := re.findall(r"(?:^\s*|symbols\[Group\d\]=\s*)\[([^\]]*)\]", key):
            for name in groups[group % len(groups)].replace(",", " ").split():
                yield xkbcommon.xkb_keysym_from_name(name.encode(), 0)


def reachable(locked):
    for held in itertools.product((0, SHIFT), (0, LEVEL3), (0, LEVEL5)):
        for code in range(8, 256):
            state, in_gtk, in_xlib, used = locked | sum(held), c_uint(), c_ulong(), c_uint()
            gdk.gdk_keymap_translate_keyboard_state(gdk_keymap, code, state, group, byref(in_gtk), None, None, None)
            xlib.XkbLookupKeySym(x_display, code, state | group << 13, byref(used), byref(in_xlib))
            xlib.XkbTranslateKeySym(x_display, byref(in_xlib), state & ~used.value, ctypes.create_string_buffer(16), 16, None)
            if in_gtk.value == in_xlib.value:
                yield in_gtk.value


gdk.gdk_init(None, None)
gdk.gdk_keymap_get_default.restype = xlib.XOpenDisplay.restype = c_void_p
gdk_keymap, x_display = c_void_p(gdk.gdk_keymap_get_default()), c_void_p(xlib.XOpenDisplay(None))
json.dump({"listed": text_of(listed()), "reachable": {locked: text_of(reachable(locked)) for locked in locks}}, sys.stdout)
