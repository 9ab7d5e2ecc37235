#include "gateway/web/documents.h"

#include <nlohmann/json.hpp>

#include "gateway/reports/display.h"
#include "gateway/reports/job_description.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/overview_report.h"
#include "schema/logic/lsf_words.h"

namespace ferry::web {
namespace {

using Json = nlohmann::json;

// Bytes that are not UTF-8, and control characters, are escaped.
Json textOrNull(std::string_view bytes) { return bytes.empty() ? Json() : Json(printable(bytes)); }

Json timeOrNull(WallTime time) {
  return time == WallTime() ? Json() : Json(time.time_since_epoch().count());
}

template <class Items, class ToJson>
Json listOf(const Items& items, ToJson toJson) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(toJson(item));
  return list;
}

std::string dumped(const Json& document) {
  return document.dump(-1, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json clusterJson(const ClusterStatus& cluster) {
  return {{"name", cluster.name},
          {"up", cluster.up},
          {"since", timeOrNull(cluster.since)},
          {"drained", cluster.drained},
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
  return {{"queue", printable(count.queue)}, {"cluster", textOrNull(count.cluster)},
          {"pending", count.jobs.pending},   {"held", count.jobs.held},
          {"running", count.jobs.running},   {"suspended", count.jobs.suspended}};
}

Json waitJson(const WaitCount& wait) {
  return {{"reason", wait.reason}, {"words", wait.words}, {"jobs", wait.jobs}};
}

Json limitJson(const LimitRow& row) {
  return {{"name", printable(row.name)},
          {"keyword", row.keyword},
          {"holder", textOrNull(holderOf(row))},
          {"used", row.used},
          {"max", row.max}};
}

Json jobJson(const JobView& job) {
  const JobClass& jobClass = *job.spec.jobClass;
  const RunStart* start = startOf(job);
  return {{"id", printable(toString(job.ref))},
          {"name", job.spec.named ? printable(job.spec.name) : "-"},
          {"user", printable(jobClass.user)},
          {"queue", printable(jobClass.queue)},
          {"project", printable(jobClass.project)},
          {"state", stateName(job.state)},
          {"slots", jobClass.tasks},
          {"elements", textOrNull(job.array ? elementCounts(*job.array) : "")},
          {"cluster", textOrNull(job.placement ? job.placement->cluster : "")},
          {"submitted", timeOrNull(job.spec.submitted)},
          {"started", timeOrNull(start == nullptr ? WallTime() : start->time)},
          {"ended", timeOrNull(job.result ? job.result->time : WallTime())}};
}

}  // namespace

std::string statusDocument(const Overview& overview, WallTime now) {
  return dumped({{"time", timeOrNull(now)},
                 {"clusters", listOf(overview.federation.clusters, clusterJson)},
                 {"flows", listOf(overview.federation.flows, flowJson)},
                 {"jobs", listOf(overview.jobs, countJson)},
                 {"waits", listOf(overview.waits, waitJson)},
                 {"limits", listOf(overview.limits, limitJson)}});
}

std::string historyDocument(std::span<const Sample> samples) {
  const auto sampleJson = [](const Sample& sample) -> Json {
    return {{"time", timeOrNull(sample.time)},
            {"slots", sample.slots},
            {"free_slots", sample.freeSlots},
            {"waiting", sample.waiting},
            {"running", sample.running}};
  };
  return dumped({{"samples", listOf(samples, sampleJson)}});
}

std::string jobsDocument(const JobPage& page) {
  return dumped({{"jobs", listOf(page.jobs, jobJson)},
                 {"next", textOrNull(page.next ? toString(*page.next) : "")}});
}

std::string jobDocument(const ExplainedJob& explained) {
  Json document = jobJson(explained.job);
  document["timeline"] = listOf(timelineOf(explained.job), [](const Milestone& step) -> Json {
    return {{"time", timeOrNull(step.time)}, {"text", step.text}};
  });
  document["why"] = explained.why;
  return dumped(document);
}

std::string errorDocument(std::string_view words) { return dumped({{"error", printable(words)}}); }

}  // namespace ferry::web
