// Draws the totals, the reasons to wait and the limits. Received jobs count, as in `bjobs -u all`.

import { troubleInWords } from "./clusters.js";
import { bar, html, show } from "./dom.js";
import { counted, joined, number, sum } from "./format.js";

const waitingIn = (tally) => tally.pending + tally.held;
const some = (count, words) => count > 0 && `${number(count)} ${words}`;

function tile(id, title, figure, note, tone = "") {
  return html("div", { id }, html("dt", {}, title),
    html("dd", { class: `figure ${tone}` }, figure), html("dd", { class: "note" }, note));
}

export function showTotals(status) {
  const { clusters, totals, received } = status;
  const reached = clusters.filter((one) => one.up);
  const lost = clusters.filter((one) => !one.up);
  const unheard = (of) => some(sum(lost, of), "stale, at a peer that is down");
  show("totals",
    tile("running", "Running", number(totals.running), joined(
      some(received.running, "from peers"), unheard((one) => one.running), some(totals.suspended, "more suspended"))),
    tile("waiting", "Waiting", number(waitingIn(totals)), joined(
      some(waitingIn(received), "from peers"), unheard((one) => one.waiting), some(totals.held, "held"))),
    tile("free", "Free slots",
      `${number(sum(reached, (one) => one.free_slots))} of ${number(sum(reached, (one) => one.slots))}`),
    tile("links", "Links up", `${reached.length - 1} of ${clusters.length - 1}`, troubleInWords(status),
      lost.length > 0 ? "bad" : ""));
}

function showBars(id, rows, whenEmpty) {
  const items = rows.map(({ label, figure, note, part, tone }) => html("li", {},
    html("span", {}, label), html("span", {}, figure), bar(part, tone), note && html("span", { class: "note" }, note)));
  show(id, ...(items.length > 0 ? items : [html("li", { class: "soft" }, whenEmpty)]));
}

export function showWaits({ waits, totals }) {
  const jobsOf = (wait) => wait.jobs + wait.received;
  const shown = waits.filter((wait) => jobsOf(wait) > 0).sort((a, b) => jobsOf(b) - jobsOf(a));
  showBars("waits", shown.map((wait) => ({
    label: wait.words,
    figure: number(jobsOf(wait)),
    note: some(wait.received, "from peers"),
    part: jobsOf(wait) / jobsOf(shown[0]),
    tone: "warn",
  })), waitingIn(totals) > 0 ? "The gateway has not yet found a reason." : "No job waits.");
}

const scopeOf = (limit) => ["users", "queues", "projects", "clusters"]
  .filter((kind) => limit[kind]).map((kind) => `${kind}: ${limit[kind]}`);

export function showLimits({ pressing_limits: limits }) {
  showBars("limits", limits.sort((a, b) => b.waiting - a.waiting).map((limit) => ({
    label: `${limit.name}: ${limit.keyword}${limit.holder ? ` of ${limit.holder}` : ""}`,
    figure: `${number(limit.used)} of ${number(limit.max)} ${limit.unit}`,
    note: joined(limit.waiting > 0 && `Holds back ${counted(limit.waiting, "job")}`, ...scopeOf(limit)),
    part: limit.max > 0 ? limit.used / limit.max : 1,
    tone: limit.waiting > 0 ? "bad" : "warn",
  })), "No limit holds a job back or is three quarters full.");
}
