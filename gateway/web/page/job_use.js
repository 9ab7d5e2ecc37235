// Draws what a running job uses, and how much of what it asked for an ended one used.

import { showChart } from "./chart.js";
import { byId, facts, show } from "./dom.js";
import { ageOf, duration, number, percent, preciseDuration, size } from "./format.js";

function showMemory({ use, requested }) {
  const limit = requested.memory_limit_bytes || requested.memory_bytes;
  const kind = requested.memory_limit_per_process ? "limit for each process" : "limit";
  const name = requested.memory_limit_bytes ? kind : "reserved";
  byId("memory-limit").hidden = !limit;
  show("memory-limit", limit && `${name} ${size(limit)}`);
  showChart("memory", {
    samples: [...use.history || [], { time: use.measured, memory_bytes: use.memory_bytes }],
    series: { ...limit && { limit: () => limit }, memory: (sample) => sample.memory_bytes },
    valueText: size,
    timeText: (time) => `${ageOf(time)} ago`,
  });
}

function showLiveUse(job) {
  const { use } = job;
  byId("use").classList.toggle("stale", use.stale);
  byId("use-age").className = use.stale ? "mark" : "note";
  show("use-age", `${use.stale ? "stale, " : ""}measured ${ageOf(use.measured)} ago`);
  show("use-figures", ...facts([
    ["Memory", size(use.memory_bytes)],
    ["Peak memory", size(use.peak_memory_bytes)],
    ["CPU time", preciseDuration(use.cpu_seconds)],
    ["Processes", number(use.processes)],
  ]));
  showMemory(job);
}

function efficiencyFacts({ efficiency: run, requested }) {
  const share = (part, whole) => (part === null ? "" : `, ${percent(part)} of ${whole}`);
  const memory = size(requested.memory_bytes || requested.memory_limit_bytes || 0);
  return facts([
    ["Run time", preciseDuration(run.run_seconds) + share(run.run_limit, duration(requested.run_limit_seconds))],
    // The start of a process would outweigh the rest of a shorter run.
    ["CPU time", preciseDuration(run.cpu_seconds) + share(run.run_seconds < 1 ? null : run.cpu, "its slots' time")],
    ["Peak memory", run.peak_memory_bytes > 0 && size(run.peak_memory_bytes) + share(run.memory, memory)],
  ]);
}

// With no job, it removes what it drew.
export function showUse(job) {
  byId("use").hidden = !(job && job.use);
  byId("efficiency").hidden = !(job && job.efficiency);
  if (job && job.use) showLiveUse(job);
  else for (const id of ["use-age", "use-figures", "memory-limit", "memory"]) show(id);
  show("efficiency-figures", ...(job && job.efficiency ? efficiencyFacts(job) : []));
}
