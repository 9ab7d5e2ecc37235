// Text from the gateway only ever becomes text nodes, so no name can turn into markup.
"use strict";

const REFRESH_MS = 2000;
const NEAR_CAP = 0.75;
const JOB_ID = /^\d{1,18}(\[\d+\])?(@[\w.-]+)?$/;
const STATE_TONES = {
  RUN: "good", DONE: "soft", EXIT: "bad", UNKWN: "bad",
  PEND: "warn", PSUSP: "warn", USUSP: "warn", SSUSP: "warn",
};

const byId = (id) => document.getElementById(id);
const number = (value) => value.toLocaleString();
const sum = (items, of) => items.reduce((total, item) => total + of(item), 0);
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const clockTime = (time) => new Date(time).toLocaleTimeString([], { hourCycle: "h23" });
const dayAndTime = (time) =>
  `${new Date(time).toLocaleDateString([], { month: "short", day: "numeric" })} ${clockTime(time)}`;

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.append(...children);
  return node;
}

const html = (tag, attributes, ...children) => filled(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

// Replaces an element's children only if they have changed, so that a selection, the focus and a
// screen reader keep their place.
function show(id, ...nodes) {
  const holder = byId(id);
  const fresh = filled(holder.cloneNode(), {}, nodes);
  if (fresh.isEqualNode(holder)) return;
  const focused = document.activeElement.id;
  holder.replaceChildren(...fresh.childNodes);
  if (focused && byId(focused)) byId(focused).focus({ preventScroll: true });
}

async function fetchJson(route) {
  // The URL is built from location.origin, since fetch() refuses one that holds a user name, as the
  // page's own may behind a proxy.
  const url = new URL(`api/v1/${route}`, location.origin + location.pathname);
  const response = await fetch(url, { signal: AbortSignal.timeout(15000) });
  const body = await response.json();
  if (!response.ok) throw new Error(body.error);
  return body;
}

// The clusters.

function healthOf(cluster, flows) {
  if (!cluster.up) return { word: "down", tone: "bad" };
  if (cluster.problem) return { word: "hindered", tone: "bad" };
  if (cluster.drained) return { word: "drained", tone: "warn" };
  const refuses = flows.some((flow) => flow.cluster === cluster.name && flow.status === "rejected");
  return refuses ? { word: "refusing", tone: "warn" } : { word: "up", tone: "good" };
}

function clusterBox(cluster, health, x, y, width) {
  const used = cluster.up ? cluster.slots - cluster.free_slots : 0;
  const slots = cluster.up ? `${number(used)} of ${number(cluster.slots)} busy` : "no word";
  return svg("g", { transform: `translate(${x} ${y})` },
    svg("title", {}, cluster.name),
    svg("rect", { class: `box ${health.tone}`, width, height: 70, rx: 8 }),
    svg("text", { class: "name", x: 9, y: 19 }, shortened(cluster.name, Math.floor(width / 10))),
    svg("text", { class: health.tone, x: 9, y: 35 }, health.word),
    svg("text", { class: "soft", x: 9, y: 51 }, slots),
    svg("rect", { class: "track", x: 9, y: 57, width: width - 18, height: 5, rx: 2 }),
    svg("rect", { class: "used", x: 9, y: 57, width: (width - 18) * used / (cluster.slots || 1), height: 5, rx: 2 }));
}

function link(peer, health, from, to) {
  const sent = peer.running + peer.waiting;
  const bend = from.x + Math.min(24, (to.x - from.x) / 4);
  const turn = Math.sign(to.y - from.y) * 8;
  return svg("g", {},
    svg("path", {
      class: `link ${health.tone}`,
      "stroke-width": 1.5 + Math.min(4, Math.log10(1 + sent + peer.received) * 2),
      d: `M${from.x} ${from.y} H${bend - 8} q8 0 8 ${turn} V${to.y - turn} q0 ${turn} 8 ${turn} H${to.x}`,
    }),
    svg("text", { x: to.x - 6, y: to.y - 8, "text-anchor": "end" }, `${number(sent)} out →`),
    svg("text", { x: to.x - 6, y: to.y + 18, "text-anchor": "end" }, `← ${number(peer.received)} in`));
}

function showMap({ clusters: [own, ...others], flows }) {
  const peers = others.sort((a, b) => a.up - b.up);
  const width = byId("map").clientWidth - 2;
  const boxWidth = Math.min(170, width * 0.34);
  const rowOf = (place) => 1 + place * 82;
  const ownY = rowOf(Math.max(0, Math.min(peers.length, 3) - 1) / 2);
  const described = [own, ...peers].map((one) => `${one.name} is ${healthOf(one, flows).word}`);
  show("map", svg("svg",
    { width: width + 2, height: rowOf(Math.max(1, peers.length)) - 10, role: "img", "aria-label": described.join(", ") },
    ...peers.flatMap((peer, place) => [
      link(peer, healthOf(peer, flows), { x: boxWidth + 1, y: ownY + 35 }, { x: width - boxWidth, y: rowOf(place) + 35 }),
      clusterBox(peer, healthOf(peer, flows), width - boxWidth, rowOf(place), boxWidth),
    ]),
    clusterBox(own, healthOf(own, flows), 1, ownY, boxWidth)));
}

function showProblems({ clusters, flows }) {
  const troubled = clusters.filter((one) => one.problem || !one.up).map((one) => {
    const since = !one.up && one.since ? ` (since ${dayAndTime(one.since)})` : "";
    return `${one.name}: ${one.problem || "it has not been heard from"}${since}`;
  });
  const refused = flows.filter((flow) => flow.status === "rejected").map((flow) =>
    `${flow.cluster}: its queue ${flow.remote_queue} does not receive the jobs of ${flow.queue}`);
  show("problems", ...[...troubled, ...refused].map((text) => html("li", { class: "bad" }, text)));
}

function showTotals({ clusters }) {
  const reached = clusters.filter((one) => one.up);
  const tile = (title, text, tone = "") => html("div", {}, html("dt", {}, title), html("dd", { class: tone }, text));
  show("totals",
    tile("Running", number(sum(clusters, (one) => one.running))),
    tile("Waiting", number(sum(clusters, (one) => one.waiting))),
    tile("Free slots", `${number(sum(reached, (one) => one.free_slots))} of ${number(sum(reached, (one) => one.slots))}`),
    tile("Links up", `${reached.length - 1} of ${clusters.length - 1}`, reached.length < clusters.length ? "bad" : ""));
}

// Reasons and limits.

function showBars(id, rows, whenEmpty) {
  const items = rows.map(({ label, figure, part, tone }) => {
    const bar = html("span", { class: `bar ${tone}` });
    bar.style.width = `${Math.round(Math.min(1, part) * 100)}%`;
    return html("li", {}, html("span", {}, label), html("span", {}, figure), bar);
  });
  show(id, ...(items.length > 0 ? items : [html("li", { class: "soft" }, whenEmpty)]));
}

function showWaits({ waits }) {
  const shown = waits.filter((wait) => wait.jobs > 0).sort((a, b) => b.jobs - a.jobs);
  showBars("waits", shown.map((wait) => (
    { label: wait.words, figure: number(wait.jobs), part: wait.jobs / shown[0].jobs, tone: "warn" }
  )), "No job waits.");
}

function showLimits({ limits }) {
  showBars("limits", limits.filter((limit) => limit.used >= NEAR_CAP * limit.max).map((limit) => ({
    label: `${limit.name}: ${limit.keyword}${limit.holder ? ` of ${limit.holder}` : ""}`,
    figure: `${number(limit.used)} of ${number(limit.max)}`,
    part: limit.max > 0 ? limit.used / limit.max : 1,
    tone: limit.used >= limit.max ? "bad" : "warn",
  })), "No limit is three quarters full.");
}

// Charts. `series` maps a class of the style sheet to the value that it draws.

function showChart(id, samples, series) {
  const { clientWidth: width, clientHeight: height } = byId(id);
  const [first, last] = [samples[0], samples[samples.length - 1]];
  const top = Math.max(1, ...Object.values(series).flatMap((of) => samples.map(of)));
  const left = 12 + 7.5 * number(top).length;
  const bottom = height - 20;
  const x = (time) => left + (width - left) * (time - first.time) / Math.max(1, last.time - first.time);
  const y = (value) => bottom - (bottom - 8) * value / top;
  const traces = Object.entries(series).map(([name, of]) => {
    const steps = samples.map((sample) => `H${x(sample.time).toFixed(1)} V${y(of(sample)).toFixed(1)}`);
    const d = `M${left} ${y(of(first))} ${steps.join(" ")} H${width}`;
    return svg("g", { class: name },
      svg("path", { class: "area", d: `${d} V${bottom} H${left} Z` }), svg("path", { class: "trace", d }));
  });
  const label = (text, atX, atY, anchor) => svg("text", { class: "soft", x: atX, y: atY, "text-anchor": anchor }, text);
  const now = Object.entries(series).map(([name, of]) => `${name} ${number(of(last))}`).join(", ");
  show(id, svg("svg", { width, height, role: "img", "aria-label": `Now: ${now}. At most ${number(top)}.` },
    svg("path", { class: "axis", d: `M${left} ${bottom} H${width}` }), ...traces,
    label(number(top), left - 6, 12, "end"), label("0", left - 6, bottom + 4, "end"),
    label(clockTime(first.time), left, height - 3, "start"), label(clockTime(last.time), width, height - 3, "end")));
}

function showHistory({ samples }) {
  if (samples.length === 0) return;
  showChart("capacity", samples, { capacity: (one) => one.slots, busy: (one) => one.slots - one.free_slots });
  showChart("backlog", samples, { backlog: (one) => one.waiting });
}

// The job list.

const list = { cursors: [""], next: null, staleAt: 0 };

function listRoute() {
  const typed = byId("search").value.trim();
  return `jobs?${new URLSearchParams({
    [JOB_ID.test(typed) ? "id" : "name"]: typed,
    user: byId("user").value.trim(),
    queue: byId("queue").value,
    state: byId("state").value,
    after: list.cursors[list.cursors.length - 1],
  })}`;
}

function jobRow(job) {
  const name = job.elements ? `${job.name} (${job.elements})` : job.name;
  return html("tr", {},
    html("td", {}, html("a", { id: `open-${job.id}`, href: `#job=${encodeURIComponent(job.id)}` }, job.id)),
    html("td", { class: STATE_TONES[job.state] }, job.state),
    html("td", { title: name }, name),
    html("td", {}, job.user),
    ...[job.queue, job.cluster || "-", dayAndTime(job.submitted)].map((text) => html("td", { class: "extra" }, text)));
}

async function refreshList() {
  const route = listRoute();
  const began = Date.now();
  const page = await fetchJson(route).catch((error) => ({ error }));
  if (route !== listRoute()) return;
  // A search through a large backlog is repeated less often.
  list.staleAt = began + Math.min(30000, 20 * (Date.now() - began));
  if (page.error) {
    show("found", page.error.message);
    return;
  }
  list.next = page.next;
  show("jobs", ...page.jobs.map(jobRow));
  const none = page.next ? `No match up to job ${page.next}; Later searches on.` : "No job matches.";
  const found = page.jobs.length > 0 ? `${page.jobs.length} shown, oldest first.` : none;
  show("found", found);
  byId("earlier").disabled = list.cursors.length === 1;
  byId("later").disabled = !page.next;
}

function turnTo(cursors) {
  list.cursors = cursors;
  list.next = null;
  refreshList();
}

function offerQueues({ jobs }) {
  const offered = new Set([...byId("queue").options].map((option) => option.value));
  for (const queue of new Set(jobs.map((count) => count.queue))) {
    if (!offered.has(queue)) byId("queue").append(html("option", {}, queue));
  }
}

// One job. Its id is in the address, so that it can be sent to someone.

const openedJob = () => new URLSearchParams(location.hash.slice(1)).get("job");

async function refreshJob() {
  const id = openedJob();
  if (!id) {
    byId("job").close();
    return;
  }
  const job = await fetchJson(`jobs/${encodeURIComponent(id)}`)
    .catch((error) => ({ why: error.message, timeline: [] }));
  if (id !== openedJob()) return;
  show("job-title", `Job ${id}`);
  show("job-facts", job.user ? `${job.name} · ${job.user} · queue ${job.queue} · project ${job.project}` : "");
  show("why", job.why);
  show("timeline", ...job.timeline.map((step) => html("li", {}, html("time", {}, dayAndTime(step.time)), step.text)));
  if (!byId("job").open) byId("job").showModal();
}

function leaveJob() {
  const opener = byId(`open-${openedJob()}`);
  history.replaceState(null, "", location.href.split("#")[0]);
  if (opener) opener.focus();
}

// Keeping up to date.

const pace = { paused: false, lastHeard: null };

function showLiveness(text, tone) {
  show("live", text);
  byId("live").className = tone;
}

async function refreshStatus() {
  try {
    const [status, past] = await Promise.all([fetchJson("status"), fetchJson("history")]);
    document.title = `Ferry: ${status.clusters[0].name}`;
    show("cluster", status.clusters[0].name);
    for (const part of [showTotals, showMap, showProblems, showWaits, showLimits, offerQueues]) part(status);
    showHistory(past);
    pace.lastHeard = status.time;
    showLiveness(pace.paused ? "Paused" : "Live", pace.paused ? "soft" : "good");
  } catch (error) {
    showLiveness(`No answer${pace.lastHeard ? ` since ${clockTime(pace.lastHeard)}` : ""}`, "bad");
  }
}

async function keepFresh() {
  if (!pace.paused && !document.hidden) {
    await Promise.all([refreshStatus(), Date.now() >= list.staleAt && refreshList(), refreshJob()]);
  }
  setTimeout(keepFresh, REFRESH_MS);
}

function onceQuiet(action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(action, 200);
  };
}

byId("filters").addEventListener("input", onceQuiet(() => turnTo([""])));
byId("filters").addEventListener("submit", (event) => event.preventDefault());
byId("earlier").addEventListener("click", () => list.cursors.length > 1 && turnTo(list.cursors.slice(0, -1)));
byId("later").addEventListener("click", () => list.next && turnTo([...list.cursors, list.next]));
byId("close").addEventListener("click", () => byId("job").close());
byId("job").addEventListener("close", leaveJob);
byId("pause").addEventListener("click", () => {
  pace.paused = !pace.paused;
  show("pause", pace.paused ? "Resume" : "Pause");
  refreshStatus();
});
window.addEventListener("hashchange", refreshJob);
window.addEventListener("resize", onceQuiet(refreshStatus));
keepFresh();
