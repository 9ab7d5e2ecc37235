// The list of jobs and its filters.

import { inAddress, onAddressChange, saveList, savedPages } from "./address.js";
import { byId, html } from "./dom.js";
import { dayAndTime } from "./format.js";
import { JobTable, jobLink, stateOf, stateOptions } from "./job_table.js";

const FILTERS = ["search", "user", "queue", "state"];
const TYPING_PAUSE_MS = 200;

const filtersBy = (valueOf) => Object.fromEntries(FILTERS.map((name) => [name, valueOf(name)]));
const typedFilters = () => filtersBy((name) => byId(name).value.trim());

let applied = null;

export function offerQueues(queues) {
  const offered = new Set([...byId("queue").options].map((option) => option.value));
  for (const queue of new Set(queues)) {
    if (!offered.has(queue)) byId("queue").append(html("option", { value: queue }, queue));
  }
}

const table = new JobTable(byId("list"), {
  filters: () => applied,
  onTurn: (pages) => saveList(applied, pages),
  cells: (job) => [
    html("td", {}, jobLink(job.id, "open")),
    html("td", {}, stateOf(job)),
    html("td", { class: "name" }, html("bdi", {}, job.name), job.elements && html("div", { class: "note" }, job.elements)),
    html("td", {}, job.user),
    html("td", { class: "extra" }, job.queue),
    html("td", {}, job.cluster || "-"),
    html("td", { class: "extra time" }, dayAndTime(job.submitted)),
  ],
});

export const list = table.feed;

const isApplied = (filters) => applied && FILTERS.every((name) => filters[name] === applied[name]);

function followAddress() {
  if (isApplied(filtersBy(inAddress))) return;
  offerQueues([inAddress("queue")]);
  for (const name of FILTERS) byId(name).value = inAddress(name);
  applied = typedFilters();
  table.turnTo(savedPages());
}

function followTyping() {
  if (isApplied(typedFilters())) return;
  applied = typedFilters();
  table.turnTo([""]);
}

export function startList() {
  let timer = 0;
  byId("state").append(...stateOptions());
  byId("filters").addEventListener("input", () => {
    clearTimeout(timer);
    timer = setTimeout(followTyping, TYPING_PAUSE_MS);
  });
  // Leaving a field applies it at once, so the address has it before a job is opened.
  byId("filters").addEventListener("change", followTyping);
  byId("filters").addEventListener("submit", (event) => event.preventDefault());
  byId("skip").addEventListener("click", () => byId("search").focus());
  onAddressChange(followAddress);
  followAddress();
}
