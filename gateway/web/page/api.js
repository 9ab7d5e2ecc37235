// Sends requests to the gateway, and turns each way in which they can fail into a sentence.

import { session, setSession } from "./session.js";

const PATIENCE_MS = 15000;

export class ApiError extends Error {
  // `status` is 0 if the gateway itself did not answer. `challenge` is a proxy's WWW-Authenticate.
  constructor(message, status = 0, challenge = "") {
    super(message);
    this.status = status;
    this.challenge = challenge;
  }

  // A refusal is the gateway's present answer. Any other failure leaves the answer unknown.
  get isRefusal() {
    return this.status >= 400 && this.status < 500 && this.status !== 408 && this.status !== 429;
  }
}

export const jobRoute = (id) => `jobs/${encodeURIComponent(id)}`;

function parsed(bytes) {
  try {
    return JSON.parse(new TextDecoder().decode(bytes));
  } catch (error) {
    return null;
  }
}

async function exchange(route, options) {
  // The URL is built from location.origin, since fetch() refuses one that holds a user name, as the
  // page's own may behind a proxy.
  const url = new URL(`api/v1/${route}`, location.origin + location.pathname);
  try {
    const response = await fetch(url, { ...options, signal: AbortSignal.timeout(PATIENCE_MS) });
    return { response, bytes: new Uint8Array(await response.arrayBuffer()) };
  } catch (error) {
    throw new ApiError("The gateway does not answer");
  }
}

// Resolves to `{headers, bytes}`. With no token it sets no Authorization, so that the browser can send
// a proxy's password there.
export async function request(route, { token = session() && session().token, headers = {}, ...options } = {}) {
  const authorization = token ? { Authorization: `Bearer ${token}` } : {};
  const { response, bytes } = await exchange(route, { ...options, headers: { ...headers, ...authorization } });
  if (response.ok) return { headers: response.headers, bytes };
  const { error } = parsed(bytes) || {};
  if (typeof error !== "string") {
    throw new ApiError(`The gateway cannot be reached (HTTP ${response.status})`, 0,
      response.headers.get("WWW-Authenticate") || "");
  }
  if (response.status === 401 && session() && session().token === token) setSession(null, error);
  throw new ApiError(error, response.status);
}

export async function requestJson(route, options) {
  const body = parsed((await request(route, options)).bytes);
  if (!body) throw new ApiError("Something other than the gateway answers");
  return body;
}
