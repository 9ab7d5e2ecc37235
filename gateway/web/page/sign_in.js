// Signing in with a token, and out again.

import { requestJson } from "./api.js";
import { byId, show } from "./dom.js";
import { onSessionChange, session, setSession } from "./session.js";

const INSECURE = "This page is not served over HTTPS, so others could read a token on its way. " +
  "Open it by https://, or at localhost through an SSH tunnel.";
const BEHIND_PASSWORD = "A proxy in front of the gateway asks for a password of its own, and a request " +
  "cannot carry both that and a token. Ask your administrator for an address without it.";

export function askForToken(cause = "") {
  byId("token-entry").hidden = !isSecureContext;
  byId("sign-in-submit").hidden = !isSecureContext;
  show("sign-in-problem", isSecureContext ? cause : INSECURE);
  if (!byId("sign-in").open) byId("sign-in").showModal();
}

async function ownerOf(token) {
  // fetch() would fail on other characters as if the gateway were away.
  if (!/^[!-~]+$/.test(token)) throw new Error("That is not a token; `ferry token create` prints one.");
  try {
    // Without the browser's own credentials, a proxy's refusal opens no prompt for a password.
    return await requestJson("me", { token, credentials: "omit" });
  } catch (error) {
    if (error.status !== 0) throw error;
    if (/^(Basic|Digest|Negotiate)/i.test(error.challenge)) throw new Error(BEHIND_PASSWORD);
    // Another kind of proxy needs its cookie.
    return requestJson("me", { token });
  }
}

async function signIn(event) {
  event.preventDefault();
  const token = byId("token").value.trim();
  byId("token").value = "";
  if (!isSecureContext) return;
  show("sign-in-problem");
  try {
    const { user, read_only: readOnly } = await ownerOf(token);
    if (!byId("sign-in").open) return;
    byId("sign-in").close();
    setSession({ token, user, readOnly });
  } catch (error) {
    show("sign-in-problem", error.message);
    byId("token").focus();
  }
}

function showSession(cause) {
  const me = session();
  show("me", me && `${me.user}${me.readOnly ? " (read-only)" : ""}`);
  show("account", me ? "Sign out" : "Sign in");
  if (cause) askForToken(`You are signed out. ${cause}.`);
}

export function startSignIn() {
  byId("account").addEventListener("click", () => (session() ? setSession(null) : askForToken()));
  byId("sign-in-form").addEventListener("submit", signIn);
  byId("sign-in-cancel").addEventListener("click", () => byId("sign-in").close());
  byId("sign-in").addEventListener("close", () => {
    byId("token").value = "";
  });
  onSessionChange(showSession);
  showSession();
}
