#include "gateway/documents/site_documents.h"

#include "gateway/policy/limits/limits.h"
#include "gateway/reports/overview_report.h"
#include "platform/text.h"
#include "schema/bounds.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

Json tallyJson(const Tally& tally) {
  return {{"pending", tally.pending},
          {"held", tally.held},
          {"running", tally.running},
          {"suspended", tally.suspended}};
}

Json clusterJson(const ClusterStatus& cluster, Units units) {
  return {{"name", cluster.name},
          {"up", cluster.up},
          {"since", timeOrNull(cluster.since, units)},
          {"drained", cluster.drained},
          {"drained_there", cluster.drainedThere},
          {"problem", textOrNull(cluster.problem)},
          {"release", textOrNull(cluster.release)},
          {"slots", cluster.slots},
          {"free_slots", cluster.freeSlots},
          {"waiting", cluster.jobsWaiting},
          {"running", cluster.jobsRunning},
          {"received", cluster.jobsReceived},
          {"outbox", cluster.outboxDepth}};
}

Json flowJson(const Flow& flow) {
  const char* status = flow.status == FlowStatus::Rejected ? "rejected" : "disconnected";
  return {{"queue", printable(flow.localQueue)},
          {"direction", flow.sends ? "send" : "receive"},
          {"remote_queue", textOrNull(flow.remoteQueue)},
          {"cluster", printable(flow.cluster)},
          {"status", flow.status == FlowStatus::Ok ? "ok" : status}};
}

Json countJson(const JobCount& count) {
  Json document = tallyJson(count.jobs);
  document["queue"] = printable(count.queue);
  document["cluster"] = textOrNull(count.cluster);
  return document;
}

Json waitJson(const WaitCount& wait) {
  return {{"reason", wait.reason},
          {"words", wait.words},
          {"jobs", wait.jobs},
          {"received", wait.received}};
}

Json boundOrNull(std::int64_t bound) { return bound < 0 ? Json() : Json(bound); }

}  // namespace

Json clustersJson(const ClusterList& list, WallTime now, Units units) {
  return {
      {"time", timeOrNull(now, units)},
      {"clusters", listOf(list.clusters, [&](const auto& one) { return clusterJson(one, units); })},
      {"flows", listOf(list.flows, flowJson)},
      {"received", tallyJson(list.received)}};
}

Json overviewJson(const Overview& overview, WallTime now, Units units) {
  const auto limit = [&](const LimitRow& row) { return limitJson(row, units); };
  Json document = clustersJson(overview.federation, now, units);
  Tally totals = overview.federation.received;
  for (const JobCount& count : overview.jobs) totals += count.jobs;
  document["totals"] = tallyJson(totals);
  document["jobs"] = listOf(overview.jobs, countJson);
  document["waits"] = listOf(overview.waits, waitJson);
  document["limits"] = listOf(overview.limits, limit);
  document["pressing_limits"] = listOf(overview.pressingLimits, [&](const LimitRow& row) {
    Json pressing = limit(row);
    pressing["waiting"] = row.waitingJobs;
    return pressing;
  });
  return document;
}

Json transferJson(const TransferStatus& transfer) {
  const bool output = transfer.part == Part::Output || transfer.part == Part::Error;
  return {{"job", printable(toString(transfer.job))},
          {"kind", output ? "output" : "file"},
          {"peer", textOrNull(transfer.peer)},
          {"bytes", transfer.bytes},
          {"total_bytes", nullIfZero(transfer.totalBytes)}};
}

Json queueJson(const QueueStatus& queue) {
  return {{"name", printable(queue.name)},
          {"description", textOrNull(queue.description)},
          {"priority", queue.priority},
          {"default", queue.isDefault},
          {"open", !queue.closed},
          {"active", !queue.inactive},
          {"max_slots", boundOrNull(queue.maxSlots)},
          {"max_slots_per_user", boundOrNull(queue.maxSlotsPerUser)},
          {"slots", tallyJson(queue.tally)},
          {"users", textOrNull(queue.users)},
          {"sends_to", textOrNull(queue.sendJobsTo)},
          {"receives_from", textOrNull(queue.receiveJobsFrom)}};
}

Json limitJson(const LimitRow& row, Units units) {
  const bool inBytes = row.resource == Resource::Memory && units == Units::Report;
  const std::uint64_t scale = inBytes ? bounds::kMiB : 1;
  return {{"name", printable(row.name)},
          {"keyword", row.keyword},
          {"holder", textOrNull(holderOf(row))},
          {"used", row.used * scale},
          {"max", row.max * scale},
          {"unit", inBytes ? "bytes" : unitOf(row.resource)},
          {"users", textOrNull(row.users.names)},
          {"queues", textOrNull(row.queues.names)},
          {"projects", textOrNull(row.projects.names)},
          {"clusters", textOrNull(row.clusters.names)}};
}

}  // namespace ferry
