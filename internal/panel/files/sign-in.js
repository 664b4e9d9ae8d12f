// Signing in and out. The token is traded for a cookie, and kept nowhere.

import { asFailure, write } from "./api.js";
import { notify, outcomeOf } from "./command.js";
import { byId, onPress, setText } from "./dom.js";
import { known, refresh, watch } from "./status.js";

const form = byId("sign-in");
const token = byId("token", HTMLInputElement);
const problem = byId("sign-in-problem");

if (location.hash === "#link-expired") {
  setText(problem, "That link has expired or was already used. Ask for a new one, or use a token.");
  history.replaceState(null, "", location.pathname);
}

form.addEventListener("submit", async (event) => {
  event.preventDefault();
  setText(problem, "");
  try {
    await write("api/panel/sign-in", { token: token.value.trim() });
    token.value = "";
    await refresh();
    if (known.signedOut) setText(problem, known.problem);
  } catch (error) {
    setText(problem, asFailure(error).message);
    token.select();
  }
});

onPress(byId("sign-out"), async () => {
  try {
    await write("api/panel/sign-out", {});
    location.replace(location.pathname);
  } catch (error) {
    notify("Sign out", "bad", outcomeOf("Sign out", error));
  }
});

watch(() => {
  const appearing = known.signedOut && form.hidden;
  document.body.classList.toggle("signed-out", known.signedOut);
  form.hidden = !known.signedOut;
  if (appearing) token.focus();
});
