// The buttons that hold, resume, requeue and kill the user's own job.

import { jobRoute, request } from "./api.js";
import { byId, enable, isEnabled, show } from "./dom.js";
import { counted } from "./format.js";
import { session } from "./session.js";

// The states in which each applies.
const ACTIONS = {
  hold: ["PEND", "RUN", "SSUSP", "UNKWN"],
  resume: ["PSUSP", "USUSP"],
  requeue: ["RUN", "USUSP", "SSUSP", "UNKWN", "DONE", "EXIT"],
  kill: ["PEND", "PSUSP", "RUN", "USUSP", "SSUSP", "UNKWN"],
};
// An action on an array leaves out its ended elements. Both kinds of suspended ones share a count.
const ELEMENT_STATES = { pending: ["PEND"], held: ["PSUSP"], running: ["RUN"], suspended: ["USUSP", "SSUSP"] };
// These lose work that has been done, so the user is asked first.
const DESTRUCTIVE = {
  kill: {
    verb: "Kill",
    elementsOf: (array) => counted(array.pending + array.held + array.running + array.suspended, "unfinished element"),
  },
  requeue: { verb: "Requeue", elementsOf: (array) => counted(array.running + array.suspended, "started element") },
};

let job = null;
let isSending = false;
// The key of each request for which it is not known whether the gateway took it, by route.
const unanswered = new Map();

function statesOf({ array, state }) {
  if (!array) return [state];
  return Object.entries(ELEMENT_STATES).flatMap(([count, states]) => (array[count] > 0 ? states : []));
}

function applies(action) {
  // Only a job's origin can requeue it.
  if (action === "requeue" && job.id.includes("@")) return false;
  return statesOf(job).some((state) => ACTIONS[action].includes(state));
}

function showButtons() {
  for (const action of Object.keys(ACTIONS)) enable(byId(action), Boolean(job) && !isSending && applies(action));
}

function showOutcome(words, tone = "") {
  show("outcome", words);
  byId("outcome").className = tone;
}

// With no job, or another user's, it hides the buttons.
export function showActions(shown) {
  const me = session();
  const next = shown && me && !me.readOnly && shown.user === me.user ? shown : null;
  if (!next || !job || next.id !== job.id) {
    showOutcome("");
    byId("confirm").close();
    unanswered.clear();
  }
  job = next;
  byId("actions").hidden = !job;
  showButtons();
}

async function send(action) {
  const { id } = job;
  const route = `${jobRoute(id)}/${action}`;
  // A repeat has the same key, so that it takes effect once even if only the answer was lost.
  if (!unanswered.has(route)) unanswered.set(route, crypto.randomUUID());
  isSending = true;
  showButtons();
  showOutcome("Asking the gateway…");
  const error = await request(route, { method: "POST", headers: { "Idempotency-Key": unanswered.get(route) } })
    .then(() => null, (failure) => failure);
  isSending = false;
  showButtons();
  if (!job || job.id !== id) return;
  if (!error || error.isRefusal) unanswered.clear();
  if (!error) showOutcome(`The gateway has taken the request to ${action} job ${id}.`);
  else if (error.isRefusal) showOutcome(error.message, "bad");
  else showOutcome(`${error.message}, so the request may or may not have arrived. It is safe to repeat.`, "bad");
}

function askFirst(action) {
  const { array } = job;
  const { verb, elementsOf } = DESTRUCTIVE[action];
  const elements = array ? `, with its ${elementsOf(array)}` : "";
  show("confirm-question", `${verb} job ${job.id}${elements}?`);
  show("confirm-yes", `${verb} it`);
  byId("confirm-yes").value = action;
  byId("confirm").showModal();
}

// `afterwards` is called once a request is over.
export function startActions(afterwards) {
  for (const action of Object.keys(ACTIONS)) {
    byId(action).addEventListener("click", () => {
      if (!isEnabled(byId(action))) return;
      if (action in DESTRUCTIVE) askFirst(action);
      else send(action).then(afterwards);
    });
  }
  byId("confirm-no").addEventListener("click", () => byId("confirm").close());
  byId("confirm-yes").addEventListener("click", () => {
    byId("confirm").close();
    send(byId("confirm-yes").value).then(afterwards);
  });
}
