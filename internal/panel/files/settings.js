// Computer provisioning: a draft, the daemon's verdict on it, one attempt to save it, and the way back.

import "./tokens.js";
import { asFailure, write } from "./api.js";
import { outcomeOf } from "./command.js";
import { byId, make, onPress, redraw, setText, setUsable } from "./dom.js";
import { clock, count } from "./format.js";
import { currentRoute } from "./route.js";
import { lookUp, same } from "./setting-values.js";
import { changeRows } from "./settings-changes.js";
import { build, focusOn, keysThatDiffer, mark, readDraft, repeatedNames, wordsOf } from "./settings-form.js";
import { keep, recall } from "./settings-kept.js";
import { known, refresh, watch } from "./status.js";

/** @import {Change, Key, Problem, Values} from "./setting-values.js" */

/**
 * @typedef {object} Config
 * @property {Values} saved
 * @property {Values} running
 * @property {string[]} pending_restart
 * @property {string} restart_command
 * @property {Key[]} keys
 * @property {{id: string, at: string, changes: Change[], kept: string[]}} [last_save]
 */

/** @typedef {{changes: Change[], notes: string[], undoes?: string}} Review */

const route = "api/computer/config";
const checkDelayMs = 500;

/** @type {Config | undefined} What the draft is based on. */
let config;
let etag = "";
/** @type {Problem[]} What is wrongly written. */
let mistakes = [];
/** @type {{draft: Values, problems: Problem[]}} What the daemon found when it last tried a draft. */
let tried = { draft: {}, problems: [] };
/** @type {Set<string>} The keys that somebody else has changed too. */
const conflicts = new Set();
/** @type {Review | undefined} */
let review;
/** What the page is waiting for. Nothing can be edited meanwhile. */
let waitingFor = "";
/** What became of the last thing that the operator asked for. */
let outcome = { text: "", failed: false };
/** What the status said of the configuration when that was last read. */
let readAt = "";
let checkTimer = 0;

/**
 * Asks a question that changes nothing, so it needs no key and delays no command.
 * @param {string} path @param {object} body
 */
const ask = (path, body) => write(`${route}/${path}`, body, { queue: "reading", headers: { "Idempotency-Key": "" } });

/** @param {unknown} error */
const notRead = (error) => `The saved values could not be read. ${asFailure(error).message}`;

const changedKeys = () => (config ? keysThatDiffer(readDraft(), config.saved) : []);

/** @param {Config} next @param {string} version @param {Values} draft */
function adopt(next, version, draft) {
  // The switch is no part of a draft.
  for (const values of [next.saved, draft]) delete values.computer?.enabled;
  if (!config || !same(draft, readDraft())) build(next.keys, draft);
  config = next;
  etag = version;
  setText(byId("settings-problem"), "");
}

/** Reads the saved values, and has the daemon carry the draft over to them. */
async function reload() {
  const base = config?.saved;
  const sent = base ? { base, draft: readDraft() } : recall() ?? {};
  const { body, etag: version } = await ask("merge", sent);
  const overtaken = base !== config?.saved || ("draft" in sent && base && !same(sent.draft, readDraft()));
  if (overtaken) return false;
  adopt(body, version, body.draft);
  for (const key of body.conflicts) conflicts.add(key);
  if (!base && changedKeys().length > 0) outcome = { text: "Your unsaved draft is back.", failed: false };
  return true;
}

async function reloadUnasked() {
  try {
    if (!(await reload())) readAt = "";
    checkSoon();
  } catch (error) {
    setText(byId("settings-problem"), notRead(error));
  }
  draw();
}

function checkSoon() {
  clearTimeout(checkTimer);
  if (changedKeys().length > 0) checkTimer = setTimeout(check, checkDelayMs);
}

async function check() {
  const draft = readDraft();
  const reply = await ask("check", draft).catch(() => undefined); // Review asks again, and reports a failure
  if (!reply || !same(draft, readDraft())) return;
  mistakes = reply.body.problems;
  draw();
}

/** A finding of the last trial stands until a key that it speaks of is edited. */
function problemsNow() {
  const since = keysThatDiffer(readDraft(), tried.draft);
  const stands = (/** @type {Problem} */ { key, message }) => !since.some((one) => `${key} ${message}`.includes(one));
  const isNew = (/** @type {Problem} */ problem) => !mistakes.some((other) => same(other, problem));
  const message = "Somebody else has changed this too. Saving replaces their value with yours";
  const replaced = [...conflicts].map((key) => ({ key, message, warning: true }));
  return [...repeatedNames(), ...mistakes, ...tried.problems.filter(stands).filter(isNew), ...replaced];
}

/** @param {Config} from */
function drawPending({ pending_restart: pending, running, saved, keys, restart_command: command }) {
  const waiting = pending.filter((name) => keys.some(({ key, restart }) => key === name && restart));
  const body = byId("pending-rows");
  const changes = waiting.map((key) => ({ key, from: lookUp(running, key), to: lookUp(saved, key) }));
  byId("pending").hidden = waiting.length === 0 || !known.status?.pending_restart?.length;
  redraw(body, changes, () => changeRows(body, changes));
  setText(byId("restart-command"), command);
}

/** @param {Config["last_save"]} last */
function drawLastSave(last) {
  byId("last-save").hidden = !last || Boolean(review);
  if (last) setText(byId("last-save-text"), `The last save, at ${clock(last.at)}, changed ${count(last.changes.length, "value")}.`);
}

function drawReview() {
  byId("fields").hidden = Boolean(review);
  byId("token-card").hidden = Boolean(review);
  byId("draft-buttons").hidden = Boolean(review);
  byId("review").hidden = !review;
  if (!review) return;
  const { changes, notes, undoes } = review;
  setText(byId("review-title"), undoes ? "Undo the last save" : "Review the draft");
  setText(byId("review-after"), undoes ? "Restored" : "Draft");
  setText(byId("keep-editing"), undoes ? "Cancel" : "Keep editing");
  setText(byId("save"), undoes ? "Undo" : "Save");
  setText(byId("review-effect"), `${effectOf(changes)} Tokens, the on and off switch and the file’s other lines stay as they are.`);
  redraw(byId("review-rows"), review, () => changeRows(byId("review-rows"), changes));
  redraw(byId("review-notes"), notes, () => notes.map((note) => make("li", "caveat", note)));
}

/** @param {Change[]} changes */
function effectOf(changes) {
  const waiting = changes.filter(({ restart }) => restart).length;
  if (waiting === 0) return "New sessions get this, and running ones keep what they have.";
  if (waiting === changes.length) return "This takes effect when the daemon restarts.";
  return `New sessions get this, apart from ${count(waiting, "value")} that only a restart puts in force.`;
}

function draw() {
  setUsable(byId("reload"), !waitingFor);
  if (!config) return;
  const changed = changedKeys();
  if (changed.length === 0) {
    mistakes = [];
    tried.problems = [];
    conflicts.clear();
  }
  const problems = problemsNow();
  const unplaced = mark(changed, problems).filter(({ warning }) => !warning);
  const wrong = problems.filter(({ warning }) => !warning).length;
  keep(changed.length ? { base: config.saved, draft: readDraft() } : undefined);
  drawPending(config);
  drawLastSave(config.last_save);
  drawReview();
  const unsaved = count(changed.length, "unsaved change") + (wrong ? `, with ${count(wrong, "mistake")}` : "");
  const state = [outcome.text || (changed.length ? unsaved : "No changes"), ...unplaced.map((problem) => wordsOf(problem))];
  setText(byId("draft-state"), waitingFor || state.join(". "));
  byId("draft-state").classList.toggle("problem", !waitingFor && (outcome.text ? outcome.failed : wrong > 0));
  byId("fields").inert = Boolean(waitingFor);
  setUsable(byId("open-review"), changed.length > 0 && !waitingFor);
  setUsable(byId("discard"), changed.length > 0 && !waitingFor);
  setUsable(byId("keep-editing"), !waitingFor);
  setUsable(byId("undo"), !waitingFor);
  setUsable(byId("save"), known.current && !waitingFor);
}

/**
 * Holds the form still during the work, and reports its failure.
 * @param {string} doing @param {(error: unknown) => string} explain @param {() => Promise<unknown>} work
 */
async function whileWaiting(doing, explain, work) {
  waitingFor = doing;
  outcome = { text: "", failed: false };
  clearTimeout(checkTimer);
  draw();
  try {
    await work();
  } catch (error) {
    review = undefined;
    outcome = { text: explain(error), failed: true };
  }
  waitingFor = "";
  draw();
}

/** A reload that the page began by itself may have come in between. */
const reloadAsked = async () => (await reload()) || reload();

async function tryDraft() {
  await reloadAsked();
  const draft = readDraft();
  /** @type {{problems: Problem[], changes: Change[]}} */
  const { problems, changes } = (await ask("try", draft)).body;
  const isWritten = changes.length > 0 || problems.length === 0;
  mistakes = isWritten ? [] : problems;
  tried = { draft, problems: isWritten ? problems : [] };
  const all = problemsNow();
  if (all.some(({ warning }) => !warning)) return;
  if (changes.length > 0) {
    review = { changes, notes: all.map((problem) => (problem.key.includes(".") ? `${problem.key}: ` : "") + wordsOf(problem)) };
    return;
  }
  discard();
  outcome = { text: "These are the saved values already.", failed: false };
}

async function openReview() {
  await whileWaiting("Trying the draft…", (error) => `The draft could not be tried. ${asFailure(error).message}`, tryDraft);
  const first = problemsNow().find(({ warning }) => !warning);
  if (review) byId("review").focus();
  else if (!first || !focusOn(first.key)) byId("open-review").focus();
}

async function openUndo() {
  await whileWaiting("Reading the saved values…", notRead, async () => {
    await reloadAsked();
    const last = config?.last_save;
    const notes = last?.kept.map((key) => `${key} has been changed again since, and stays as it is.`) ?? [];
    if (last) review = { changes: last.changes, notes, undoes: last.id };
    else outcome = { text: "Nothing of the last save is left to undo.", failed: false };
  });
  byId(review ? "review" : "reload").focus();
}

/** @param {Review} reviewed */
async function commit({ changes, undoes }) {
  if (undoes) {
    await write(`${route}/undo`, { id: undoes });
    await reloadUnasked();
  } else {
    const { body, etag: version } = await write(route, readDraft(), { method: "PUT", headers: { "If-Match": etag } });
    adopt(body, version, body.saved);
  }
  dispatchEvent(new Event("settings-saved"));
  review = undefined;
  const stillWaiting = changes.map((change) => ({ ...change, restart: config?.pending_restart.includes(change.key) }));
  const isInForce = changes.every(({ restart }) => restart) && !stillWaiting.some(({ restart }) => restart);
  const effect = isInForce ? "That is what the daemon runs with." : effectOf(stillWaiting);
  outcome = { text: `${undoes ? "Undone" : "Saved"}. ${effect}`, failed: false };
}

async function save() {
  if (!review) return;
  const reviewed = review;
  const name = reviewed.undoes ? "Undo" : "Save";
  const explain = (/** @type {unknown} */ error) => {
    if (reviewed.undoes) return outcomeOf(name, error);
    if (asFailure(error).fault?.code !== "config_conflict") return `${outcomeOf(name, error)} Your edits are kept.`;
    return "Save: not applied. The file has changed meanwhile. Review again, which keeps both your edits and the others.";
  };
  await whileWaiting(reviewed.undoes ? "Undoing…" : "Saving…", explain, () => commit(reviewed));
  const focused = document.activeElement;
  const refreshed = refresh();
  if (!outcome.failed) await refreshed; // which shows the card of what waits for a restart
  const hasGoneOn = document.activeElement !== focused && document.activeElement !== document.body;
  if (hasGoneOn) return;
  if (outcome.failed && !reviewed.undoes) byId("open-review").focus();
  else (["pending", "last-save"].map((id) => byId(id)).find((card) => !card.hidden) ?? byId("reload")).focus();
}

function discard() {
  if (config) build(config.keys, config.saved);
}

function edited() {
  outcome = { text: "", failed: false };
  checkSoon();
  draw();
}

byId("fields").addEventListener("input", edited);
byId("fields").addEventListener("rows", edited);
onPress(byId("open-review"), openReview);
onPress(byId("undo"), openUndo);
onPress(byId("save"), save);
onPress(byId("keep-editing"), () => {
  const wasUndo = review?.undoes;
  review = undefined;
  draw();
  if (wasUndo || !focusOn(changedKeys()[0] ?? "")) byId("undo").focus();
});
onPress(byId("discard"), () => {
  discard();
  edited();
});
onPress(byId("reload"), async () => {
  await whileWaiting("Reading the saved values…", notRead, reloadAsked);
  checkSoon();
});

addEventListener("beforeunload", (event) => {
  if (changedKeys().length > 0) event.preventDefault();
});

watch(() => {
  const { status, current } = known;
  if (currentRoute().page !== "provisioning" || !status) {
    readAt = "";
    if (!waitingFor) review = undefined;
    if (!status) outcome = { text: "", failed: false };
    return;
  }
  const now = JSON.stringify([current, status.pending_restart, status.warnings]);
  if (now !== readAt && !review && !waitingFor) {
    readAt = now;
    if (current) void reloadUnasked();
  }
  draw();
});
