#include "gateway/reports/slurm/slurm_job.h"

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <limits>
#include <ranges>
#include <utility>
#include <vector>

#include "gateway/policy/reservations/reservations.h"
#include "gateway/reports/display.h"
#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "schema/bounds.h"
#include "schema/logic/abilities.h"
#include "schema/logic/host_list.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/requirement_text.h"
#include "schema/logic/slurm_ids.h"

namespace ferry {
namespace {

std::string withStepAndOrigin(std::string id, std::string_view step, const SlurmJob& job) {
  const JobRef& ref = job.view.ref;
  const JobRef& inside = job.context.enclosingJob;
  if (!step.empty()) id.append(".").append(step);
  if (!ref.origin.empty() && (ref.origin != inside.origin || ref.id != inside.id))
    id += '@' + ref.origin;
  return id;
}

AttemptKey keyForPaths(const SlurmJob& job) {
  const JobRef& ref = job.view.ref;
  return {.origin = ref.origin.empty() ? job.context.cluster : ref.origin,
          .id = ref.id,
          .index = ref.index};
}

std::string jobFilePath(const SlurmJob& job, const std::string& path) {
  if (path.empty()) return std::string(kNullDevice);
  const bool started = startOf(job.view) != nullptr;
  const JobDetails& details = *job.details();
  const std::string folder = details.outputDir.empty()
                                 ? job.workDir()
                                 : wantedOutputDir(keyForPaths(job), job.view.spec, details);
  return resolveJobFile(path, keyForPaths(job), folder, details.home,
                        started ? hostInPaths(*job.view.placement) : "%N");
}

// Slurm keeps whole seconds, so that a duration is the difference of the two times that it shows.
Seconds wholeSecondsBetween(WallTime from, WallTime to) {
  return elapsed(std::chrono::floor<Seconds>(from), std::chrono::floor<Seconds>(to));
}

WallTime endOrNow(const SlurmJob& job) {
  return job.view.result ? job.view.result->time : job.context.now;
}

}  // namespace

std::string SlurmContext::timeText(WallTime time, std::string_view never) const {
  return time == WallTime() ? std::string(never) : slurmTimeText(time, timeFormat, now);
}

const JobDetails* SlurmJob::details() const { return view.details ? &*view.details : nullptr; }

const SlurmRequest* SlurmJob::request() const {
  return view.details && view.details->slurm ? &*view.details->slurm : nullptr;
}

std::string SlurmJob::id(std::string_view step) const {
  std::string id = std::to_string(view.ref.id.value);
  if (view.ref.index != 0) id += foldedTasks.empty() ? '_' + taskText() : "_[" + taskText() + ']';
  return withStepAndOrigin(std::move(id), step, *this);
}

std::string SlurmJob::rawId(std::string_view step) const {
  const JobId id = slurmJobIdOf(view.spec, {view.ref.id, foldedTasks.empty() ? view.ref.index : 0});
  return withStepAndOrigin(std::to_string(id.value), step, *this);
}

std::string SlurmJob::arrayId() const {
  return withStepAndOrigin(std::to_string(view.ref.id.value), "", *this);
}

std::string SlurmJob::taskText() const {
  if (view.ref.index == 0) return "";
  if (foldedTasks.empty()) return std::to_string(taskIdOf(view.spec, view.ref.index));
  return slurmTaskList(foldedTasks) + (foldedLimit == 0 ? "" : fmt::format("%{}", foldedLimit));
}

JobRef SlurmJob::place() const {
  return {view.ref.origin, view.ref.id,
          foldedTasks.empty() ? view.ref.index : std::numeric_limits<std::uint32_t>::max()};
}

std::string SlurmJob::cluster() const {
  const std::string away = forwardCluster(view);
  return away.empty() ? context.cluster : away;
}

std::uint32_t SlurmJob::priority() const {
  return view.state == JobState::Held ? 0 : std::max(jobClass().priority, 1U);
}

bool SlurmJob::isBatch() const {
  return details() == nullptr || details()->interaction == Interaction::None;
}

std::uint64_t SlurmJob::nodes() const {
  if (startOf(view) != nullptr) return hostsOf(view).size();
  const Span& span = jobClass().requirement.span;
  if (span.tasks == 0 || (span.kind != SpanKind::Tile && span.kind != SpanKind::Stripe)) return 1;
  return (jobClass().tasks + span.tasks - 1) / span.tasks;
}

std::uint64_t SlurmJob::cpus() const {
  return startOf(view) == nullptr ? jobClass().tasks : startedTasks(view);
}

std::uint64_t SlurmJob::tasks() const {
  if (request() == nullptr) return tasksIn(jobClass().requirement, cpus());
  return request()->tasks == 0 ? nodes() : request()->tasks;
}

std::uint64_t SlurmJob::cpusPerTask() const {
  return std::max<std::uint64_t>(
      request() == nullptr ? jobClass().requirement.slotsPerTask : request()->cpusPerTask, 1);
}

std::uint64_t SlurmJob::gpus() const {
  const Requirement& requirement = jobClass().requirement;
  return requirement.gpu->count *
         (requirement.gpu->per == Per::Task ? tasksIn(requirement, cpus()) : nodes());
}

SlurmMemory SlurmJob::memory() const {
  const std::vector<Usage>& usage = jobClass().requirement.usage;
  const auto memory = std::ranges::find(usage, "mem", &Usage::resource);
  if (memory == usage.end()) return {};
  const std::uint64_t mebibytes = sizeInBytes(memory->thousandths) / bounds::kMiB;
  // The gateway turns an amount for each task of several CPUs into one for the whole job.
  if (memory->per == Per::Job && view.spec.fromSlurm) return {mebibytes / jobClass().tasks, true};
  return {memory->per == Per::Job ? mebibytes / nodes() : mebibytes, memory->per == Per::Task};
}

std::uint64_t SlurmJob::totalMebibytes() const {
  const SlurmMemory each = memory();
  return each.mebibytes * (each.perCpu ? cpus() : nodes());
}

std::string SlurmJob::trackedResources() const {
  std::string text = fmt::format("cpu={}", cpus());
  if (totalMebibytes() > 0) text += ",mem=" + slurmMebibytes(totalMebibytes(), context.sizes);
  text += fmt::format(",node={},billing={}", nodes(), cpus());
  return gpus() == 0 ? text : fmt::format("{},gres/gpu={}", text, gpus());
}

std::string SlurmJob::gpusPer(Per per) const {
  const GpuRequest& gpu = jobClass().requirement.gpu;
  if (gpu.count == 0 || gpu.per != per) return "";
  return fmt::format("gres/gpu:{}{}{}", gpu.model, gpu.model.empty() ? "" : ":", gpu.count);
}

std::string SlurmJob::nodeList() const {
  std::vector<std::string> names;
  for (JobHost& host : hostsOf(view)) names.push_back(std::move(host.name));
  return compressHostList(names);
}

std::string SlurmJob::batchHost() const {
  const RunStart* start = startOf(view);
  return start == nullptr ? "" : start->host;
}

std::string SlurmJob::requiredNodes() const {
  std::vector<std::string> names;
  for (const HostChoice& choice : *jobClass().requirement.hosts) {
    if (!choice.host.empty()) names.push_back(choice.host);
  }
  return compressHostList(names);
}

// Only a selection by features alone can be written as a constraint.
std::string SlurmJob::features() const {
  const std::vector<SelectStep>& select = jobClass().requirement.select;
  const auto isLogical = [](const SelectStep& step) {
    return step.operation == Operation::Name || step.operation == Operation::And ||
           step.operation == Operation::Or || step.operation == Operation::Not;
  };
  if (!std::ranges::all_of(select, isLogical)) return "";
  std::string text = selectText(select);
  std::erase(text, ' ');
  const auto isDoubled = [](char a, char b) { return a == b && (a == '&' || a == '|'); };
  text.erase(std::ranges::unique(text, isDoubled).begin(), text.end());
  return text;
}

WallTime SlurmJob::eligibleTime() const {
  const std::string_view reason = slurmReasonOf(view);
  if (view.state == JobState::Held || reason.starts_with("Dependency")) return {};
  return std::max(view.spec.submitted, details() == nullptr ? WallTime() : details()->begin);
}

WallTime SlurmJob::startTime() const {
  if (const RunStart* start = startOf(view)) return start->time;
  if (view.result) return view.result->time;
  for (const Verdict& verdict : view.verdicts) {
    if (verdict.plannedStart != WallTime()) return verdict.plannedStart;
  }
  return details() != nullptr && details()->begin > context.now ? details()->begin : WallTime();
}

WallTime SlurmJob::endTime() const {
  if (view.result) return view.result->time;
  if (startTime() == WallTime() || view.spec.runLimit == Seconds(0)) return {};
  return startTime() + view.spec.runLimit + suspendedTime();
}

Seconds SlurmJob::pendingTime() const {
  const RunStart* start = startOf(view);
  return wholeSecondsBetween(view.spec.submitted, start == nullptr ? endOrNow(*this) : start->time);
}

Seconds SlurmJob::runTime() const {
  const RunStart* start = startOf(view);
  if (start == nullptr) return {};
  return wholeSecondsBetween(start->time + suspendedTime(), endOrNow(*this));
}

Seconds SlurmJob::suspendedTime() const {
  if (startOf(view) == nullptr) return {};
  Seconds total{};
  WallTime resumed = endOrNow(*this);
  for (const JobEvent& event : std::views::reverse(view.events)) {
    if (event.kind == EventKind::Started) break;
    if (event.kind == EventKind::Resumed) resumed = event.time;
    if (event.kind == EventKind::Suspended)
      total += wholeSecondsBetween(event.time, std::exchange(resumed, event.time));
  }
  return total;
}

std::string SlurmJob::command() const {
  if (request() == nullptr) return details() == nullptr ? "" : details()->command;
  return request()->scriptPath;
}

std::string SlurmJob::comment() const { return request() == nullptr ? "" : request()->comment; }

std::string SlurmJob::dependency() const {
  return details() != nullptr && slurmReasonOf(view).starts_with("Dependency")
             ? details()->dependency
             : "";
}

std::string SlurmJob::workDir() const {
  return details() == nullptr ? "" : wantedWorkDir(keyForPaths(*this), view.spec, *details());
}

std::string SlurmJob::inputFile() const {
  return details() == nullptr ? "" : jobFilePath(*this, details()->input);
}

std::string SlurmJob::outputFile() const {
  if (details() == nullptr || details()->output.path.empty()) return "";
  return jobFilePath(*this, details()->output.path);
}

std::string SlurmJob::errorFile() const {
  if (details() == nullptr || details()->error.path.empty()) return outputFile();
  return jobFilePath(*this, details()->error.path);
}

std::string reservationNameOf(const JobView& job) {
  const JobClass& jobClass = *job.spec.jobClass;
  return jobClass.reservation.empty() ? "" : std::string(reservationId(jobClass));
}

std::string orNull(std::string text) { return text.empty() ? "(null)" : std::move(text); }

}  // namespace ferry
