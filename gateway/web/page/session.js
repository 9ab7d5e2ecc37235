// Remembers who is signed in, for as long as the tab is open.

const KEY = `ferry-session ${location.pathname}`;
const listeners = [];

// A browser may forbid storage. A reload then signs the user out.
function withStorage(use) {
  try {
    return use(sessionStorage);
  } catch (error) {
    return null;
  }
}

let current = withStorage((storage) => JSON.parse(storage.getItem(KEY)));

// Returns `{token, user, readOnly}`, or null if nobody is signed in.
export const session = () => current;

// The listener gets the cause if the gateway ended the session.
export const onSessionChange = (listener) => listeners.push(listener);

export function setSession(next, cause = "") {
  current = next;
  withStorage((storage) => (next ? storage.setItem(KEY, JSON.stringify(next)) : storage.removeItem(KEY)));
  for (const listener of listeners) listener(cause);
}
