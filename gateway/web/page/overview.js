// Feeds everything above the list of jobs.

import { requestJson } from "./api.js";
import { showChart } from "./chart.js";
import { showClusters } from "./clusters.js";
import { byId, show } from "./dom.js";
import { Feed } from "./feed.js";
import { showLimits, showTotals, showWaits } from "./figures.js";
import { clockTime, number, setGatewayClock } from "./format.js";
import { offerQueues } from "./job_list.js";
import { askForToken } from "./sign_in.js";

let samples = [];

function showHistory() {
  const chart = (id, series) => showChart(id, { samples, series, valueText: number, timeText: clockTime });
  chart("capacity", { capacity: (one) => one.slots, busy: (one) => one.slots - one.free_slots });
  chart("backlog", { backlog: (one) => one.waiting + one.received_waiting });
}

function draw([status, past]) {
  byId("refusal").hidden = true;
  byId("content").hidden = false;
  setGatewayClock(status.time);
  document.title = `Ferry: ${status.clusters[0].name}`;
  show("cluster", status.clusters[0].name);
  for (const part of [showTotals, showClusters, showWaits, showLimits]) part(status);
  offerQueues([...status.jobs, ...status.flows].map((one) => one.queue));
  samples = past.samples;
  showHistory();
}

function refuse(error) {
  const needsToken = error.status === 401;
  const words = needsToken ? "This gateway shows nothing without a token." : error.message;
  // Somebody who has closed the question is not asked again.
  if (needsToken && byId("refusal").hidden && !byId("sign-in").open) askForToken(words);
  show("refusal", words);
  byId("refusal").hidden = false;
  byId("content").hidden = true;
}

export const overview = new Feed({
  load: () => Promise.all([requestJson("status"), requestJson("history")]), draw, refuse,
});

new ResizeObserver(showHistory).observe(byId("capacity"));
