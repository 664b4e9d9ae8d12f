// What is on the stage, from the top down, and where keys go.

import GLib from "gi://GLib";
import Meta from "gi://Meta";
import St from "gi://St";
import * as Main from "resource:///org/gnome/shell/ui/main.js";

/** @import Clutter from "gi://Clutter" */
/** @typedef {{x: number, y: number, width: number, height: number}} Rect */

/**
 * A window, or a part of the shell that takes input.
 * @typedef {object} Surface
 * @property {number} id
 * @property {"normal" | "dialog" | "splash" | "popup" | "tooltip" | "shell"} kind
 * @property {Rect} frame
 * @property {Rect} [content] The frame without the title bar that an X11 window is given.
 * @property {Rect} [buffer] What a Wayland client draws, shadows included.
 * @property {string} [title]
 * @property {string} [class]
 * @property {number} [pid]
 */

const MAX_TEXT = 512;
const TALLEST_TOOLTIP = 80;
/** A window that has not drawn for this many microseconds is no longer being opened. */
const OPENING_TIME = 5_000_000;

const POPUP_TYPES = [Meta.WindowType.DROPDOWN_MENU, Meta.WindowType.POPUP_MENU, Meta.WindowType.COMBO, Meta.WindowType.OVERRIDE_OTHER];
const PASSING_TYPES = [Meta.WindowType.TOOLTIP, Meta.WindowType.NOTIFICATION, Meta.WindowType.DND];

/** @type {(rect: Rect) => Rect} */
const plain = ({ x, y, width, height }) => ({ x, y, width, height });

/** @type {(text: string | null) => string} */
const clipped = (text) => (text ?? "").slice(0, MAX_TEXT);

/** @param {Clutter.Actor} actor */
function extentOf(actor) {
  const { origin, size } = actor.get_transformed_extents();
  const [x, y] = [Math.floor(origin.x), Math.floor(origin.y)];
  return { x, y, width: Math.ceil(origin.x + size.width) - x, height: Math.ceil(origin.y + size.height) - y };
}

/**
 * Yields the shown windows, and the outermost of the shell's actors that take input.
 * @param {Clutter.Actor} parent
 * @returns {Generator<Clutter.Actor>}
 */
function* fromTheTop(parent) {
  for (const actor of parent.get_children().reverse()) {
    if (!actor.mapped || actor instanceof Meta.BackgroundGroup) {
      continue;
    }
    if (actor instanceof Meta.WindowActor) {
      // The prompt about a window that does not respond is that window's child.
      yield* actor.get_children().filter((child) => child instanceof St.Widget && child.mapped);
      if (!actor.is_destroyed()) {
        yield actor;
      }
    } else if (actor.reactive) {
      yield actor;
    } else {
      yield* fromTheTop(actor);
    }
  }
}

/**
 * Wayland has one role for tooltips and menus. A menu grabs, or else is tall.
 * @param {Meta.Window} popup
 */
function looksLikeTooltip(popup) {
  const wayland = popup.get_client_type() === Meta.WindowClientType.WAYLAND;
  return wayland && !global.stage.get_grab_actor() && popup.get_frame_rect().height <= TALLEST_TOOLTIP;
}

/**
 * @param {Meta.Window} window
 * @returns {Surface["kind"]}
 */
function kindOf(window) {
  const type = window.get_window_type();
  if (PASSING_TYPES.includes(type)) {
    return "tooltip";
  }
  if (POPUP_TYPES.includes(type) || window.is_override_redirect()) {
    return looksLikeTooltip(window) ? "tooltip" : "popup";
  }
  if (type === Meta.WindowType.SPLASHSCREEN) {
    return "splash";
  }
  return window.get_transient_for() || type === Meta.WindowType.DIALOG || type === Meta.WindowType.MODAL_DIALOG ? "dialog" : "normal";
}

/** The overview, a menu of the top bar, a password prompt and the like take every key and click. */
function shellHasEverything() {
  return Main.modalCount > 0 || Main.overview.visible || global.stage.get_grab_actor() instanceof St.Widget;
}

export class Scene {
  /** @type {WeakMap<object, number>} */
  #ids = new WeakMap();
  #lastID = 0;
  /** @type {WeakMap<Meta.Window, number>} When each window's opening is, or was, over. */
  #openBy = new WeakMap();

  report() {
    /** @type {Set<Meta.Window>} */
    const shown = new Set();
    const stack = [...fromTheTop(global.stage)].map((actor) => {
      const window = actor instanceof Meta.WindowActor && actor.get_meta_window();
      if (!window) {
        return this.#shellPart(actor, extentOf(actor));
      }
      shown.add(window);
      return this.#window(window);
    });
    let focus = this.#focus();
    if (shellHasEverything()) {
      const everything = this.#shellPart(global.stage, { x: 0, y: 0, width: global.stage.width, height: global.stage.height });
      stack.unshift(everything);
      focus = everything.id;
    }
    const windows = global.display.list_all_windows();
    const opening = windows.filter((window) => this.#isOpening(window, shown.has(window)));
    const hidden = windows.filter((window) => !shown.has(window) && !opening.includes(window) && !window.is_skip_taskbar());
    return { stack, hidden: hidden.map((window) => this.#window(window)), focus, opening: opening.length > 0 };
  }

  /** @param {object} thing */
  #id(thing) {
    const id = this.#ids.get(thing) ?? ++this.#lastID;
    this.#ids.set(thing, id);
    return id;
  }

  #focus() {
    // The top bar can have the keys without a grab.
    const holder = global.stage.get_key_focus() instanceof St.Widget ? global.stage : global.display.get_focus_window();
    return holder ? this.#id(holder) : 0;
  }

  /** @type {(actor: Clutter.Actor, frame: Rect) => Surface} */
  #shellPart(actor, frame) {
    return { id: this.#id(actor), kind: "shell", frame };
  }

  /** @type {(window: Meta.Window) => Surface} */
  #window(window) {
    const frame = window.get_frame_rect();
    const wayland = window.get_client_type() === Meta.WindowClientType.WAYLAND;
    return {
      id: this.#id(window),
      kind: kindOf(window),
      frame: plain(frame),
      ...(wayland ? { buffer: plain(window.get_buffer_rect()) } : { content: plain(window.frame_rect_to_client_rect(frame)) }),
      title: clipped(window.get_title()),
      class: clipped(window.get_wm_class() || window.find_root_ancestor().get_wm_class()),
      pid: window.get_pid(),
    };
  }

  /** @type {(window: Meta.Window, shown: boolean) => boolean} */
  #isOpening(window, shown) {
    const now = GLib.get_monotonic_time();
    if (shown || window.minimized || !window.located_on_workspace(global.workspace_manager.get_active_workspace())) {
      this.#openBy.set(window, 0);
    } else if (!this.#openBy.has(window)) {
      this.#openBy.set(window, now + OPENING_TIME);
    }
    // While a window grows into place, its pixels are not where its frame is.
    const growing = shown && /** @type {Clutter.Actor} */ (window.get_compositor_private()).get_transition("scale-y") !== null;
    return growing || now < (this.#openBy.get(window) ?? 0);
  }
}
