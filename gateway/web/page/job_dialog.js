// The dialog of one job. `why` comes with times in the gateway's zone, so the dialog shows no other
// zone: its own times are the gateway's `local_time`, or ages.

import { inAddress, leaveJob, onAddressChange } from "./address.js";
import { jobRoute, requestJson } from "./api.js";
import { byId, facts, html, show } from "./dom.js";
import { Feed, watchFeeds } from "./feed.js";
import { ageOf, duration, number } from "./format.js";
import { showActions, startActions } from "./job_actions.js";
import { list } from "./job_list.js";
import { output, showOutput } from "./job_output.js";
import { JobTable, jobLink, stateOf, stateOptions } from "./job_table.js";
import { showUse } from "./job_use.js";
import { onSessionChange, session } from "./session.js";
import { askForToken } from "./sign_in.js";

let openId = "";
let firstOpenId = "";
let shown = null;

const elements = new JobTable(byId("elements"), {
  filters: () => ({ array: openId, state: byId("element-state").value }),
  cells: (job) => [
    jobLink(job.id, "element"), stateOf(job), job.cluster || "-", job.exit_code === null ? "-" : String(job.exit_code),
  ].map((content) => html("td", {}, content)),
});

function publicFacts(job) {
  const arrayId = job.id.replace(/\[\d+\]/, "");
  return facts([
    ["State", stateOf(job)],
    ["Elements", job.elements],
    ["Array", arrayId !== job.id && jobLink(arrayId, "array")],
    ["User", job.user],
    ["Queue", job.queue],
    ["Project", job.project],
    ["Slots", number(job.slots)],
    ["Cluster", job.cluster],
    ["Hosts", job.hosts],
    ["Exit code", job.exit_code !== null && String(job.exit_code)],
    ["Ended by", job.end_reason],
  ]);
}

// The gateway gives `details` only to a job's owner and to administrators.
function showPrivate(job) {
  const details = job ? job.details : {};
  byId("details").hidden = !job;
  show("command", details.command);
  show("paths", ...facts([
    ["Folder", details.work_dir || details.cwd], ["Input", details.input], ["Output file", details.output],
    ["Error file", details.error], ["Depends on", details.depends], ["Resources", details.resources],
  ]));
  showUse(job);
  showOutput(job);
}

function showElements(isArray) {
  if (byId("elements").hidden !== isArray) return;
  byId("elements").hidden = !isArray;
  byId("element-state").value = "";
  elements.clear();
  if (isArray) elements.turnTo([""]);
  else elements.feed.stop();
}

function showStory({ why, timeline }) {
  const zones = new Set(timeline.map((step) => step.local_time.split(" ").pop()));
  show("zone", zones.size > 0 && `Times are in the gateway's zone, ${[...zones].join(" and ")}.`);
  show("why", why);
  show("timeline", ...timeline.map((step) => html("li", {}, html("time", {}, step.local_time), step.text)));
}

// With no job, it empties the dialog.
function draw(job, refusal = "") {
  shown = job;
  byId("job-body").hidden = !job;
  byId("job-sign-in").hidden = Boolean(session());
  show("job-refusal", refusal);
  show("job-name", job && job.name !== "-" && job.name);
  show("job-facts", ...(job ? publicFacts(job) : []));
  showStory(job || { why: "", timeline: [] });
  showActions(job);
  showPrivate(job && job.details ? job : null);
  showElements(Boolean(job && job.array));
}

const feed = new Feed({ load: () => requestJson(jobRoute(openId)), draw, refuse: (error) => draw(null, error.message) });

// Returns a sentence that stays the same, which a screen reader announces, and an age that changes.
function warning() {
  const ageNote = (one) => (one.answered ? `What is shown is ${duration(one.age)} old.` : "");
  if (feed.trouble) return [`Not live. ${feed.trouble}.`, ageNote(feed)];
  if (shown && shown.stale_since) {
    return [`Not live. ${shown.cluster || "A cluster of its elements"} is out of reach.`,
      `It was last heard from ${ageOf(shown.stale_since)} ago.`];
  }
  for (const [name, one] of [["output", output], ["list of elements", elements.feed]]) {
    if (one.trouble) return [`The ${name} is not live. ${one.trouble}.`, ageNote(one)];
  }
  return ["", ""];
}

// The dialog covers the page's own warning, so it has one too.
function showFreshness() {
  const [words, age] = warning();
  show("job-warning-words", words);
  show("job-warning-age", age);
  byId("job-warning").classList.toggle("warning", words !== "");
  byId("job-body").classList.toggle("stale", !feed.isLive || Boolean(shown && shown.stale_since));
  byId("output").classList.toggle("stale", !output.isLive);
  byId("elements").classList.toggle("stale", !elements.feed.isLive);
}

function restart() {
  draw(null);
  if (openId) feed.start();
  else feed.stop();
}

function followAddress() {
  if (inAddress("job") === openId) return;
  openId = inAddress("job");
  restart();
  if (!openId) {
    byId("job").close();
    (byId(`open-${firstOpenId}`) || byId("search")).focus();
    return;
  }
  show("job-title", `Job ${openId}`);
  if (!byId("job").open) {
    firstOpenId = openId;
    byId("job").showModal();
  }
  byId("close").focus();
}

export function startDialog() {
  byId("element-state").append(...stateOptions());
  byId("element-state").addEventListener("change", () => elements.turnTo([""]));
  byId("close").addEventListener("click", leaveJob);
  // The event comes late, by when another job may have been opened.
  byId("job").addEventListener("close", () => byId("job").open || leaveJob());
  byId("job-sign-in").addEventListener("click", () => askForToken());
  startActions(() => [feed, elements.feed, list].forEach((one) => one.refresh()));
  onAddressChange(followAddress);
  onSessionChange(restart);
  watchFeeds(showFreshness);
  followAddress();
}
