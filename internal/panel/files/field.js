// One setting of the draft, with its label and help, and the settings that are made of others.

import { make } from "./dom.js";
import { announce, button, linesEditor, newId, scalarEditor, textInput, verbatimEditor, wordsEditor } from "./setting-controls.js";
import { asMapping, isBlank, labelOf, nameOf, same } from "./setting-values.js";

/** @import {Editor, Slot} from "./setting-controls.js" */
/** @import {Key} from "./setting-values.js" */

/** @type {Record<string, string>} */
const entryNouns = {
  apps: "application",
  computers: "computer",
  env: "variable",
  agent_seeds: "seed",
  upstreams: "upstream",
  mcp_servers: "MCP server",
};

export class Field {
  /**
   * In a named computer, the members of a group that are left blank are inherited.
   * @param {Key} key @param {unknown} value
   * @param {{inherits?: boolean, membersInherit?: boolean, editor?: Editor}} options
   */
  constructor(key, value, { inherits = false, membersInherit = false, editor } = {}) {
    this.key = key;
    this.editor = editor ?? editorFor(key, value, inherits, membersInherit);
    const { element } = this.editor;
    const isControl = element.matches("input, select, textarea");
    const isNested = key.kind === "group" || key.kind === "object";
    const id = key.key.includes(".") ? `setting-${key.key.replace(".", "-")}` : newId();
    const usual = isBlank(key.default) || isNested || key.kind === "boolean" ? "" : ` Default: ${key.default}.`;
    const label = make(isControl ? "label" : "span", "label", labelOf(key.key), " ", make("code", "", key.key));
    const help = Object.assign(make("p", "muted", key.help + usual), { id: `${id}-help` });
    const note = Object.assign(make("div", "notes"), { id: `${id}-notes` });
    element.id = id;
    element.setAttribute("aria-describedby", `${note.id} ${help.id}`);
    if (label instanceof HTMLLabelElement) {
      label.htmlFor = id;
    } else {
      label.id = `${id}-label`;
      element.role = "group";
      element.setAttribute("aria-labelledby", label.id);
    }
    this.about = make("div", "about", label, help);
    this.row = make("div", isNested ? "field nested" : "field", this.about, make("div", "value", element, note));
    const control = isControl ? element : element.querySelector("input, textarea");
    /** @type {Slot} */
    this.slot = { row: this.row, note, control: !isNested && control instanceof HTMLElement ? control : undefined };
    if (!isControl) this.slot.control?.setAttribute("aria-describedby", note.id);
  }

  read() {
    return this.editor.read();
  }

  /** @param {string} path @returns {[string, Slot][]} */
  slots(path) {
    return [[path, this.slot], ...(this.editor.slots?.(path) ?? [])];
  }
}

/** @param {Key} key @param {unknown} value @param {boolean} inherits @param {boolean} membersInherit @returns {Editor} */
function editorFor(key, value, inherits, membersInherit) {
  const { members } = key;
  const name = nameOf(key.key);
  switch (key.kind) {
    case "list":
      return key.ordered ? wordsEditor(value, name === "command") : linesEditor(value);
    case "group":
      return groupEditor(members ?? [], value, membersInherit ? "inherited" : "kept");
    case "object":
      return entriesEditor(name, value, (entry) => (members ? groupEditor(members, entry, "dropped") : verbatimEditor(entry)));
    default:
      return scalarEditor(key, value, inherits);
  }
}

/** @param {Key[]} members @param {unknown} value @param {"kept" | "dropped" | "inherited"} blanks @returns {Editor} */
function groupEditor(members, value, blanks) {
  const given = asMapping(value);
  const fields = members.map((member) => new Field(member, given[member.key], { inherits: blanks === "inherited" }));
  /** @param {Field} field */
  function counts(field) {
    const now = field.read();
    return now !== undefined && (blanks === "kept" || !isBlank(now) || same(now, given[field.key.key]));
  }
  return {
    element: make("div", "members", ...fields.map((field) => field.row)),
    read: () => Object.fromEntries(fields.filter(counts).map((field) => [field.key.key, field.read()])),
    slots: (path) => fields.flatMap((field) => field.slots(`${path}.${field.key.key}`)),
  };
}

/**
 * Values by the names that the operator gives them.
 * @param {string} keyName @param {unknown} value @param {(entry: unknown) => Editor} editorOfEntry
 * @returns {Editor}
 */
export function entriesEditor(keyName, value, editorOfEntry) {
  const noun = entryNouns[keyName] ?? "entry";
  /** @type {{name: HTMLInputElement, editor: Editor, slot: Slot}[]} */
  const entries = [];
  const add = button("add", `Add ${/^([aeiou]|MCP)/.test(noun) ? "an" : "a"} ${noun}`, () => {
    append("", undefined).focus();
    announce(add);
  });
  const element = make("div", "entries", add);

  /** @param {string} initialName @param {unknown} initial */
  function append(initialName, initial) {
    const name = Object.assign(textInput(), { value: initialName, placeholder: "Name", ariaLabel: `Name of the ${noun}` });
    const editor = editorOfEntry(initial);
    const isPair = !editor.slots;
    const note = Object.assign(make("div", "notes"), { id: newId() });
    const row = make("div", isPair ? "member pair" : "member");
    const entry = { name, editor, slot: { row, note, control: name, isName: true } };
    const remove = button("quiet remove", "Remove", () => {
      entries.splice(entries.indexOf(entry), 1);
      row.remove();
      add.focus();
      announce(add);
    });
    const relabel = () => {
      row.ariaLabel = `The ${noun} ${name.value}`;
      remove.ariaLabel = `Remove the ${noun} ${name.value}`;
    };
    row.role = "group";
    relabel();
    name.addEventListener("input", relabel);
    name.setAttribute("aria-describedby", note.id);
    if (isPair) {
      editor.element.ariaLabel = `Value of the ${noun}`;
      if (!editor.element.hasAttribute("placeholder")) editor.element.setAttribute("placeholder", "Value");
      row.append(make("div", "member-head", name, editor.element, remove), note);
    } else {
      row.append(make("div", "member-head", name, remove), note, editor.element);
    }
    entries.push(entry);
    add.before(row);
    return name;
  }

  for (const [name, entry] of Object.entries(asMapping(value))) append(name, entry);
  /** A row that was added and left empty is no entry. */
  const filled = () => entries.filter(({ name, editor }) => name.value.trim() || !isBlank(editor.read()));
  return {
    element,
    read() {
      if (value === undefined && filled().length === 0) return undefined;
      return Object.fromEntries(filled().map(({ name, editor }) => [name.value.trim(), editor.read()]));
    },
    slots: (path) => entries.flatMap((entry) => {
      const own = filled().includes(entry) ? `${path}.${entry.name.value.trim()}` : `${path}.(new)`;
      return [/** @type {[string, Slot]} */ ([own, entry.slot]), ...(entry.editor.slots?.(own) ?? [])];
    }),
  };
}
