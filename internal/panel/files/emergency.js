// Pause, Stop and Disable. This module imports nothing and waits for nothing,
// so that they work when the rest of the page is slow or has not loaded.

/**
 * @typedef {object} Brake
 * @property {string} id
 * @property {string} name
 * @property {string} letter
 * @property {string} route
 * @property {object} body
 * @property {string} done
 * @property {AbortController} [waiting]
 */

/** @type {Brake[]} Each does all that those before it do. */
const brakes = [
  { id: "pause-all", name: "Pause", letter: "P", route: "pause", body: {}, done: "Paused" },
  { id: "stop-all", name: "Stop", letter: "S", route: "stop", body: {}, done: "Stopped" },
  { id: "disable", name: "Disable", letter: "D", route: "enabled", body: { enabled: false }, done: "Disabled" },
];

const patienceMs = 30_000;
const goodNewsMs = 6000;
let latestPress = 0;

/** @param {string} tone @param {string} text */
function say(tone, text) {
  const outcome = document.getElementById("emergency-outcome");
  if (!outcome) return;
  outcome.dataset.tone = tone;
  outcome.textContent = text;
}

/**
 * @param {Brake} brake
 * @param {{sessions: {state: string}[], warnings?: string[]}} reply
 * @returns {[string, string]}
 */
function describe(brake, { sessions, warnings = [] }) {
  if (sessions.some((session) => session.state === "quarantined")) {
    return ["bad", `${brake.done}, but a session is quarantined: a key or button may still be down.`];
  }
  if (brake.route === "enabled") {
    return [warnings.length ? "warn" : "ok", ["Disabled. No session can start.", ...warnings].join(" ")];
  }
  if (sessions.length === 0) return ["ok", "No session was running. Disable keeps new ones from starting."];
  return ["ok", `${brake.done} ${sessions.length} session${sessions.length === 1 ? "" : "s"}.`];
}

/** @param {Brake} brake @param {AbortSignal} signal @returns {Promise<[string, string]>} */
async function send(brake, signal) {
  try {
    const response = await fetch(`api/computer/${brake.route}`, {
      method: "POST",
      headers: { "Content-Type": "application/json", "Idempotency-Key": crypto.getRandomValues(new Uint32Array(4)).join("-") },
      body: JSON.stringify(brake.body),
      priority: "high",
      signal,
    });
    const reply = await response.json();
    if (response.ok) return describe(brake, reply);
    if (reply.error.code !== "internal") return ["bad", `${brake.name}: not applied. ${reply.error.message}. ${reply.error.remedy}`];
  } catch {
    // Without the daemon's own answer, nothing is known.
  }
  const command = `odin-computerd ${brake.name.toLowerCase()}`;
  return ["bad", `${brake.name}: outcome unknown. Nothing was sent again. Press it again, or run “${command}” on the daemon’s machine.`];
}

/** @param {Brake} brake */
async function pull(brake) {
  // Requests that this one outdoes give up their connections, which they would not do with `keepalive`.
  for (const weaker of brakes.slice(0, brakes.indexOf(brake) + 1)) weaker.waiting?.abort();
  const waiting = (brake.waiting = new AbortController());
  const press = ++latestPress;
  say("busy", `${brake.name} sent. Waiting for the daemon…`);
  setTimeout(() => waiting.abort(), patienceMs);
  const [tone, text] = await send(brake, waiting.signal);
  dispatchEvent(new Event("emergency"));
  if (press !== latestPress) return;
  say(tone, text);
  if (tone === "ok") setTimeout(() => press === latestPress && say("", ""), goodNewsMs);
}

// Both listeners are on the window, and capture: they need no element to exist yet, and come before a take-over's.
addEventListener("click", ({ target }) => {
  if (!(target instanceof Element)) return;
  const brake = brakes.find(({ id }) => target.closest(`#${id}`));
  if (brake) void pull(brake);
  if (target.id === "emergency-outcome" && !getSelection()?.toString()) say("", "");
}, true);

addEventListener("keydown", (event) => {
  if (!event.altKey || !event.shiftKey || event.ctrlKey || event.metaKey) return;
  // Where the layout gives no Latin letter, the key's place decides.
  const letter = /^[a-z]$/i.test(event.key) ? event.key.toUpperCase() : event.code.replace("Key", "");
  const brake = brakes.find((candidate) => candidate.letter === letter);
  if (!brake) return;
  event.preventDefault();
  event.stopImmediatePropagation();
  if (!event.repeat) void pull(brake);
}, true);
