// Counts input events by device, and never looks at what they hold.
//
// Mutter hands an application's events over before any filter of an extension
// runs. It does call an idle watch first, while the event is still the current one.

import Clutter from "gi://Clutter";

/**
 * A device that a remote-desktop client sends through.
 * @typedef {object} VirtualDevice
 * @property {number} id
 * @property {boolean} keyboard
 * @property {number} keymap How many times the keymap had changed when the device came.
 * @property {number} events
 */

export class Activity {
  #idleMonitor = global.backend.get_core_idle_monitor();
  // GNOME 46 has only the function, and 51 only the context.
  #seat = (global.stage.context?.get_backend() ?? Clutter.get_default_backend()).get_default_seat();
  /** @type {Map<Clutter.InputDevice, VirtualDevice>} */
  #devices = new Map();
  #lastID = 0;
  #events = 0;
  #keymap = 0;
  #watch = 0;
  #keymapHandler = global.backend.connect("keymap-changed", () => this.#keymap++);
  #seatHandlers = [
    this.#seat.connect("device-added", (_, device) => this.#add(device)),
    this.#seat.connect("device-removed", (_, device) => this.#devices.delete(device)),
  ];

  close() {
    global.backend.disconnect(this.#keymapHandler);
    this.#seatHandlers.forEach((handler) => this.#seat.disconnect(handler));
    if (this.#watch !== 0) {
      this.#idleMonitor.remove_watch(this.#watch);
    }
  }

  report() {
    this.#arm();
    return { events: this.#events, devices: [...this.#devices.values()] };
  }

  /**
   * Returns the device's entry, unless it is a real one.
   * @param {Clutter.InputDevice} device
   */
  #add(device) {
    if (!this.#devices.has(device) && !device.get_device_node()) {
      const keyboard = device.get_device_type() === Clutter.InputDeviceType.KEYBOARD_DEVICE;
      this.#devices.set(device, { id: ++this.#lastID, keyboard, keymap: this.#keymap, events: 0 });
    }
    return this.#devices.get(device);
  }

  #arm() {
    this.#watch ||= this.#idleMonitor.add_user_active_watch(() => this.#count());
  }

  // A watch fires once. One event of a real device is all that a reader needs to
  // know of, so the person's own typing and pointing cost nothing until the next report.
  #count() {
    this.#watch = 0;
    const event = Clutter.get_current_event();
    const source = event?.get_source_device();
    // A device's first events can come before the signal that it was added.
    const virtual = source && this.#add(source);
    if (event) {
      this.#events++;
    }
    if (virtual) {
      virtual.events++;
    }
    if (virtual || !event) {
      this.#arm();
    }
  }
}
