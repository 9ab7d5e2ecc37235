// Draws the clusters, the links to them, and what is wrong with them.

import { bar, byId, html, show } from "./dom.js";
import { counted, dayAndTime, joined, number } from "./format.js";

// The worst comes first.
const TONES = { down: "bad", hindered: "bad", drained: "warn", refusing: "warn", up: "good" };
const MOST_PEERS_IN_A_COLUMN = 4;

const refusedFlows = (cluster, flows) =>
  flows.filter((flow) => flow.cluster === cluster.name && flow.status === "rejected");

function healthOf(cluster, flows) {
  if (!cluster.up) return "down";
  if (cluster.problem) return "hindered";
  if (cluster.drained || cluster.drained_there) return "drained";
  return refusedFlows(cluster, flows).length > 0 ? "refusing" : "up";
}

// Such as "1 hindered · 2 drained", for the clusters that are within reach.
export function troubleInWords({ clusters, flows }) {
  return joined(...["hindered", "drained", "refusing"].map((health) => {
    const count = clusters.filter((one) => healthOf(one, flows) === health).length;
    return count > 0 && `${count} ${health}`;
  }));
}

function problemsOf(cluster, flows) {
  const since = !cluster.up && cluster.since ? ` (since ${dayAndTime(cluster.since)})` : "";
  const problems = [
    (cluster.problem || !cluster.up) && `${cluster.problem || "it has not been heard from"}${since}`,
    cluster.drained && "it is drained by this gateway",
    cluster.drained_there && "it is drained by its own administrator",
  ].filter(Boolean);
  // A cluster with one of these refuses every queue, which would be no news.
  return problems.length > 0 ? problems : refusedFlows(cluster, flows).map((flow) =>
    `its queue ${flow.remote_queue} does not receive the jobs of ${flow.queue}`);
}

function box(cluster, health) {
  const used = cluster.slots - cluster.free_slots;
  // A cluster that takes no jobs reports no free slots, however idle it is.
  const isKnown = health === "up" || health === "refusing";
  const otherwise = cluster.up ? counted(cluster.slots, "slot") : "no figures";
  return html("div", { class: `box ${TONES[health]}` },
    html("b", { class: "name" }, cluster.name),
    html("span", { class: "health" }, health),
    html("span", { class: "soft" }, isKnown ? `${number(used)} of ${number(cluster.slots)} busy` : otherwise),
    bar(isKnown ? used / (cluster.slots || 1) : 0, "busy"));
}

function peerRow(peer, health) {
  return html("li", {},
    html("div", { class: `link ${TONES[health]} ${health}` },
      html("span", {}, `${number(peer.running + peer.waiting)} out →`),
      html("span", {}, `← ${number(peer.received)} in`)),
    box(peer, health));
}

export function showClusters({ clusters: [own, ...others], flows }) {
  const rank = (cluster) => Object.keys(TONES).indexOf(healthOf(cluster, flows));
  const peers = others.sort((a, b) => rank(a) - rank(b));
  byId("map").classList.toggle("few", peers.length > 0 && peers.length <= MOST_PEERS_IN_A_COLUMN);
  show("map", box(own, healthOf(own, flows)),
    html("ul", { "aria-label": "Peers" }, ...peers.map((peer) => peerRow(peer, healthOf(peer, flows)))));
  show("problems", ...[own, ...peers].flatMap((cluster) => problemsOf(cluster, flows).map((problem) =>
    html("li", { class: TONES[healthOf(cluster, flows)] }, `${cluster.name}: ${problem}`))));
}
