#include "gateway/documents/job_documents.h"

#include "gateway/reports/display.h"
#include "gateway/reports/job_description.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/reports/job_use.h"
#include "platform/host.h"
#include "schema/logic/indexes.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

Json arrayJson(const ArrayStatus& array) {
  return {{"indexes", textOrNull(toString(array.indexes))},
          {"limit", nullIfZero(array.limit)},
          {"pending", array.pending},
          {"held", array.held},
          {"running", array.running},
          {"suspended", array.suspended + array.systemSuspended},
          {"done", array.done},
          {"exited", array.exited}};
}

Json useJson(const ShownUse& use, Units units) {
  Json document{{"measured", timeOrNull(use.latest.measured, units)},
                {"stale", use.stale},
                {"cpu_seconds", inSeconds(use.latest.cpuTime)},
                {"memory_bytes", use.latest.memoryBytes},
                {"peak_memory_bytes", use.latest.peakBytes},
                {"processes", use.latest.processes}};
  if (use.history.empty()) return document;
  document["history"] = listOf(use.history, [&](const MemorySample& sample) -> Json {
    return {{"time", timeOrNull(sample.time, units)}, {"memory_bytes", sample.bytes}};
  });
  return document;
}

Json requestedJson(const JobView& job) {
  const RunLimits& limits = job.spec.jobClass->limits;
  return {{"run_limit_seconds", nullIfZero(job.spec.runLimit.count())},
          {"cpu_limit_seconds", nullIfZero(limits.cpuTime.count())},
          {"memory_limit_bytes", nullIfZero(limits.memoryBytes)},
          {"memory_limit_per_process", limits.memoryRule == MemoryRule::PerProcess},
          {"memory_bytes", nullIfZero(reservedMemoryOf(job))}};
}

Json efficiencyJson(const Efficiency& run) {
  const auto share = [](double part, double whole) {
    return whole > 0 ? Json(part / whole) : Json();
  };
  return {
      {"run_seconds", inSeconds(run.runTime)},
      {"cpu_seconds", inSeconds(run.cpuTime)},
      {"peak_memory_bytes", run.peakBytes},
      {"cpu", share(inSeconds(run.cpuTime), inSeconds(run.slotTime))},
      {"memory", share(static_cast<double>(run.peakBytes), static_cast<double>(run.askedBytes))},
      {"run_limit", share(inSeconds(run.runTime), inSeconds(run.runLimit))}};
}

Json detailsJson(const JobDetails& details, const RunStart* start) {
  return {{"command", printable(details.command)},
          {"cwd", printable(details.submitDir)},
          {"work_dir", textOrNull(start == nullptr ? "" : start->workDir)},
          {"input", textOrNull(details.input)},
          {"output", textOrNull(details.output.path)},
          {"error", textOrNull(details.error.path)},
          {"depends", textOrNull(details.dependency)},
          {"resources", textOrNull(details.requestedResources)}};
}

void addForUsers(Json& document, const JobView& job, Units units) {
  const std::optional<Efficiency> efficiency = efficiencyOf(job);
  document["group"] = textOrNull(job.spec.jobClass->jobGroup);
  document["hosts"] = textOrNull(execHosts(job));
  document["end_reason"] = textOrNull(job.result ? endReasonText(*job.result) : "");
  document["requested"] = requestedJson(job);
  document["use"] = job.use ? useJson(*job.use, units) : Json();
  document["efficiency"] = efficiency ? efficiencyJson(*efficiency) : Json();
  document["details"] = job.details ? detailsJson(*job.details, startOf(job)) : Json();
}

Json reasonJson(const Verdict& verdict, Units units) {
  const VerdictWords words = wordsOf(verdict);
  return {{"cluster", textOrNull(verdict.cluster)},
          {"queue", textOrNull(verdict.queue)},
          {"reason", printable(words.reason)},
          {"detail", textOrNull(detailOf(verdict))},
          {"remedy", textOrNull(words.remedy)},
          {"source", textOrNull(verdict.source)},
          {"planned_start", timeOrNull(verdict.plannedStart, units)}};
}

}  // namespace

Json jobJson(const JobView& job, Reader reader, Units units) {
  const JobClass& jobClass = *job.spec.jobClass;
  const RunStart* start = startOf(job);
  Json document{
      {"id", printable(toString(job.ref))},
      {"name", job.spec.named ? printable(job.spec.name) : "-"},
      {"user", printable(jobClass.user)},
      {"queue", printable(jobClass.queue)},
      {"project", printable(jobClass.project)},
      {"state", stateName(job.state)},
      {"slots", jobClass.tasks},
      {"elements", textOrNull(job.array ? elementCounts(*job.array) : "")},
      {"array", job.array ? arrayJson(*job.array) : Json()},
      {"cluster", textOrNull(job.placement ? job.placement->cluster : "")},
      {"submitted", timeOrNull(job.spec.submitted, units)},
      {"started", timeOrNull(start == nullptr ? WallTime() : start->time, units)},
      {"ended", timeOrNull(job.result ? job.result->time : WallTime(), units)},
      {"stale_since", timeOrNull(job.staleSince, units)},
      {"exit_code", job.result && job.result->hasExitCode ? Json(job.result->exitCode) : Json()}};
  if (reader == Reader::User) addForUsers(document, job, units);
  return document;
}

Json explainedJobJson(const JobView& job, const std::string& why, Reader reader, Units units) {
  Json document = jobJson(job, reader, units);
  document["timeline"] = listOf(timelineOf(job), [&](const Milestone& step) -> Json {
    return {{"time", timeOrNull(step.time, units)},
            {"local_time", longTime(step.time) + strftimeLocal(" %Z", step.time)},
            {"text", step.text}};
  });
  document["reasons"] =
      listOf(job.verdicts, [&](const Verdict& verdict) { return reasonJson(verdict, units); });
  document["why"] = why;
  return document;
}

}  // namespace ferry
