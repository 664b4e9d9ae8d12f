"""Answers questions about a keyboard with the real libxkbcommon, a line of JSON for each.

As on a desktop, the compositor's side compiles the keymap from its names and works
out the modifiers, and the client's side knows only the text and those modifiers.
"""

import ctypes
import itertools
import json
import sys
from ctypes import c_char_p, c_uint32, c_void_p

lib = ctypes.CDLL("libxkbcommon.so.0")
TEXT_V1, UP, DOWN = 1, 0, 1
DEPRESSED, LATCHED, LOCKED, LAYOUT_EFFECTIVE = 1, 2, 4, 128
SHIFT, LEVEL3 = 0x01, 0x80


def function(name, result, *arguments):
    found = getattr(lib, "xkb_" + name)
    found.restype, found.argtypes = result, arguments
    return found


context = function("context_new", c_void_p, c_uint32)(0)
from_names = function("keymap_new_from_names", c_void_p, c_void_p, c_void_p, c_uint32)
from_string = function("keymap_new_from_string", c_void_p, c_void_p, c_char_p, c_uint32, c_uint32)
as_string = function("keymap_get_as_string", c_char_p, c_void_p, c_uint32)
new_state = function("state_new", c_void_p, c_void_p)
update_key = function("state_update_key", c_uint32, c_void_p, c_uint32, c_uint32)
update_mask = function("state_update_mask", c_uint32, c_void_p, *[c_uint32] * 6)
mods = function("state_serialize_mods", c_uint32, c_void_p, c_uint32)
layout = function("state_serialize_layout", c_uint32, c_void_p, c_uint32)
character = function("state_key_get_utf32", c_uint32, c_void_p, c_uint32)
one_sym = function("state_key_get_one_sym", c_uint32, c_void_p, c_uint32)


def serialise(keymap, terse):
    """Terse is how newer versions write for a compositor: numbers for keysyms, and nothing unused."""
    if terse and hasattr(lib, "xkb_keymap_get_as_string2"):
        return function("keymap_get_as_string2", c_char_p, c_void_p, c_uint32, c_uint32)(keymap, TEXT_V1, 0)
    return as_string(keymap, TEXT_V1)


def state_of(compositor):
    return mods(compositor, DEPRESSED), mods(compositor, LATCHED), mods(compositor, LOCKED), 0, 0, layout(compositor, LAYOUT_EFFECTIVE)


def play(stroke, compositor, client):
    """Returns what the client reads, and U+FFFD if the stroke leaves the state changed."""
    before, text = state_of(compositor), ""
    for code in stroke:
        update_mask(client, *state_of(compositor))
        text += chr(character(client, code)).strip("\0")
        update_key(compositor, code, DOWN)
    for code in reversed(stroke):
        update_key(compositor, code, UP)
    return text.replace("\r", "\n") + ("" if state_of(compositor) == before else "\ufffd")


def reachable(client, locked, group):
    """Yields the keysyms on the levels that Shift and AltGr choose."""
    for held, code in itertools.product((0, SHIFT, LEVEL3, SHIFT | LEVEL3), range(8, 256)):
        update_mask(client, held, 0, locked, 0, 0, group)
        yield one_sym(client, code)


for line in sys.stdin:
    ask = json.loads(line)
    if "Layout" in ask:
        names = (c_char_p * 5)(b"evdev", b"pc105", *(ask[name].encode() for name in ("Layout", "Variant", "Options")))
        ours = from_names(context, names, 0)
        written = serialise(ours, ask["Terse"]) if ours else b""
        theirs = from_string(context, written, TEXT_V1, 0)
        answer = written.decode()
    else:
        sender, receiver = new_state(ours), new_state(theirs)
        update_mask(sender, 0, 0, ask["Locked"], 0, 0, ask["Group"])
        answer = {
            "Read": [play(stroke, sender, receiver) for stroke in ask["Strokes"]],
            "Reachable": sorted(set(reachable(receiver, ask["Locked"], ask["Group"]))),
        }
    print(json.dumps(answer), flush=True)
