#include "gateway/reports/job_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/reports/job_use.h"
#include "gateway/syntax/suggestion.h"
#include "gateway/syntax/words.h"
#include "schema/logic/abilities.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace {

using In = const FieldInput&;

template <auto Member>
std::string classField(In in) {
  return (*in.job.spec.jobClass).*Member;
}

template <auto Member>
std::string detail(In in) {
  return in.job.details ? (*in.job.details).*Member : "";
}

template <auto Member>
std::string outputPath(In in) {
  return in.job.details ? ((*in.job.details).*Member).path : "";
}

template <auto Member>
std::string ofStart(In in) {
  const RunStart* start = startOf(in.job);
  return start == nullptr ? "" : start->*Member;
}

template <auto Fact>
std::string fact(In in) {
  return Fact(in.job);
}

std::string onceStarted(In in, std::string text) {
  return startOf(in.job) == nullptr ? "" : std::move(text);
}

std::string duration(In in, Seconds time, std::string_view unit) {
  if (!in.hms) return fmt::format("{}{}", time.count(), unit);
  const std::chrono::hh_mm_ss clock(time);
  return fmt::format("{:02}:{:02}:{:02}", clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count());
}

std::string none(In /*in*/) { return ""; }
std::string jobIndex(In in) { return std::to_string(in.job.ref.index); }
std::string state(In in) { return std::string(stateName(in.job.state)); }
std::string tasks(In in) { return std::to_string(in.job.spec.jobClass->tasks); }
std::string slots(In in) { return onceStarted(in, std::to_string(startedTasks(in.job))); }
std::string hostCount(In in) { return onceStarted(in, std::to_string(hostsOf(in.job).size())); }
std::string submitTime(In in) { return shortTime(in.job.spec.submitted); }
std::string sourceCluster(In in) { return in.job.ref.origin; }
std::string pendTime(In in) { return duration(in, stateTimes(in.job, in.now).pending, ""); }

std::string runTime(In in) {
  return duration(in, stateTimes(in.job, in.now).running, " second(s)");
}

std::string pendReason(In in) {
  return isWaiting(in.job) ? syntax::join(pendingReasons(in.job), "; ") + ';' : "";
}

std::string pids(In in) {
  const RunStart* start = startOf(in.job);
  return start == nullptr || in.job.result ? "" : std::to_string(start->pid);
}

std::string exitCode(In in) {
  const auto& result = in.job.result;
  const bool shown = result && result->hasExitCode && in.job.state == JobState::Exited;
  return shown ? std::to_string(result->exitCode) : "";
}

std::string exitReason(In in) { return in.job.result ? endReasonText(*in.job.result) : ""; }

std::string startTime(In in) {
  const RunStart* start = startOf(in.job);
  return start == nullptr ? "" : shortTime(start->time);
}

std::string beginTime(In in) { return in.job.details ? shortTime(in.job.details->begin) : ""; }

std::string finishTime(In in) {
  if (in.job.result) return shortTime(in.job.result->time);
  const RunStart* start = startOf(in.job);
  if (start == nullptr || in.job.spec.runLimit == Seconds()) return "";
  return shortTime(start->time + in.job.spec.runLimit) + " L";
}

std::string runLimit(In in) {
  const Seconds limit = in.job.spec.runLimit;
  if (limit == Seconds()) return "";
  if (in.hms) return duration(in, limit, "");
  return fmt::format("{:.1f}", std::chrono::duration<double, std::ratio<60>>(limit).count());
}

std::string cpuUsed(In in) {
  const std::optional<Millis> time = cpuTimeOf(in.job);
  if (!time) return "";
  if (in.hms) return duration(in, std::chrono::round<Seconds>(*time), "");
  return fmt::format("{:.1f} second(s)", std::chrono::duration<double>(*time).count());
}

std::string maxMemory(In in) {
  const std::uint64_t bytes = peakMemoryOf(in.job);
  return bytes == 0 ? "" : memorySize(bytes, in.unit);
}

std::string memoryNow(In in) {
  return in.job.use ? memorySize(in.job.use->latest.memoryBytes, in.unit) : "";
}

std::string processCount(In in) {
  return in.job.use ? std::to_string(in.job.use->latest.processes) : "";
}

std::string useIsStale(In in) {
  if (!in.job.use) return "";
  return in.job.use->stale ? "Y" : "N";
}

std::string memoryLimit(In in) {
  const std::uint64_t bytes = in.job.spec.jobClass->limits.memoryBytes;
  return bytes == 0 ? "" : shortMemorySize(bytes, in.unit);
}

std::string maxTasks(In in) {
  return std::to_string(std::max(in.job.spec.jobClass->tasks, in.job.spec.jobClass->maxTasks));
}

std::string combinedRequirement(In in) {
  return requirementText(in.job.spec.jobClass->requirement, in.requirementStyle);
}

std::string effectiveRequirement(In in) { return onceStarted(in, combinedRequirement(in)); }

std::string gpuCount(In in) {
  const GpuRequest& gpu = in.job.spec.jobClass->requirement.gpu;
  if (gpu.count == 0) return "";
  const std::uint64_t times = gpu.per == Per::Task
                                  ? tasksIn(in.job.spec.jobClass->requirement, startedTasks(in.job))
                                  : hostsOf(in.job).size();
  return onceStarted(in, std::to_string(gpu.count * times));
}

std::string forwardTime(In in) {
  return in.job.placement && !forwardCluster(in.job).empty() ? shortTime(in.job.placement->time)
                                                             : "";
}

std::string sourceJobId(In in) {
  return in.job.ref.origin.empty() ? "" : std::to_string(in.job.ref.id.value);
}

std::string destinationJobId(In in) {
  if (!in.job.placement || forwardCluster(in.job).empty()) return "";
  return toString(JobRef{in.job.placement->key.origin, in.job.ref.id});
}

constexpr auto kFields = std::to_array<JobField>({
    {"JOBID ID", 7, fact<shownId>, FieldNeeds::Nothing, Overflow::Spill},
    {"JOBINDEX", 8, jobIndex},
    {"STAT", 5, state},
    {"USER", 7, classField<&JobClass::user>},
    {"USER_GROUP UGROUP", 15, classField<&JobClass::userGroup>},
    {"QUEUE", 10, classField<&JobClass::queue>},
    {"JOB_NAME NAME", 10, fact<jobName>, FieldNeeds::Nothing, Overflow::KeepTail},
    {"PROJ_NAME PROJ PROJECT", 11, classField<&JobClass::project>},
    {"APPLICATION APP", 13, classField<&JobClass::application>},
    {"JOB_GROUP GROUP", 10, classField<&JobClass::jobGroup>},
    {"DEPENDENCY", 15, detail<&JobDetails::dependency>, FieldNeeds::Details},
    {"PEND_REASON", 11, pendReason, FieldNeeds::Verdicts},
    {"SUSPEND_REASON", 50, fact<suspendedReason>},
    {"COMMAND CMD", 15, detail<&JobDetails::command>, FieldNeeds::Details},
    {"PRE_EXEC_COMMAND PRE_CMD", 16, detail<&JobDetails::preExec>, FieldNeeds::Details},
    {"POST_EXEC_COMMAND POST_CMD", 17, detail<&JobDetails::postExec>, FieldNeeds::Details},
    {"PIDS", 20, pids},
    {"EXIT_CODE", 10, exitCode},
    {"EXIT_REASON", 50, exitReason},
    {"FROM_HOST", 11, fact<fromHost>},
    {"FIRST_HOST", 11, fact<firstHost>},
    {"EXEC_HOST", 11, fact<execHosts>},
    {"NEXEC_HOST", 10, hostCount},
    {"SLOTS", 5, slots},
    {"NALLOC_SLOT", 10, slots},
    {"MIN_REQ_PROC", 12, tasks},
    {"MAX_REQ_PROC", 12, maxTasks},
    {"NREQ_SLOT", 10, tasks},
    {"COMBINED_RESREQ CRESREQ", 20, combinedRequirement},
    {"EFFECTIVE_RESREQ ERESREQ", 17, effectiveRequirement},
    {"GPU_NUM GNUM", 10, gpuCount},
    {"MEMLIMIT", 10, memoryLimit},
    {"SUBMIT_TIME", 15, submitTime},
    {"START_TIME", 15, startTime},
    {"SPECIFIED_START_TIME SSTART_TIME", 20, beginTime, FieldNeeds::Details},
    {"FINISH_TIME", 16, finishTime},
    {"PEND_TIME", 12, pendTime},
    {"RUN_TIME", 15, runTime},
    {"RUNTIMELIMIT", 12, runLimit},
    {"CPU_USED", 10, cpuUsed},
    {"MEM", 10, memoryNow},
    {"MAX_MEM", 10, maxMemory},
    {"PROCESSES", 9, processCount},
    {"USAGE_STALE", 11, useIsStale},
    {"INPUT_FILE", 10, detail<&JobDetails::input>, FieldNeeds::Details},
    {"OUTPUT_FILE", 11, outputPath<&JobDetails::output>, FieldNeeds::Details},
    {"ERROR_FILE", 10, outputPath<&JobDetails::error>, FieldNeeds::Details},
    {"SUB_CWD", 10, detail<&JobDetails::submitDir>, FieldNeeds::Details},
    {"EXEC_CWD", 10, ofStart<&RunStart::workDir>},
    {"EXEC_HOME", 10, ofStart<&RunStart::home>},
    {"FORWARD_CLUSTER FWD_CLUSTER", 15, fact<forwardCluster>},
    {"FORWARD_TIME FWD_TIME", 15, forwardTime},
    {"SOURCE_CLUSTER SRCLUSTER", 15, sourceCluster},
    {"SRCJOBID", 8, sourceJobId},
    {"DSTJOBID", 8, destinationJobId},
    // LSF's fields for things that no job of Ferry's has, or that Ferry does not measure.
    {"JOB_DESCRIPTION DESCRIPTION", 17, none},
    {"KILL_REASON", 50, none},
    {"AVG_MEM", 10, none},
    {"SWAP", 10, none},
});

}  // namespace

std::string JobField::title() const { return std::string(names.substr(0, names.find(' '))); }

const JobField& findJobField(std::string_view name) {
  const std::string wanted = syntax::upperCase(name);
  std::vector<std::string_view> known;
  for (const JobField& field : kFields) {
    for (std::string_view names = field.names; !names.empty();) {
      if (known.emplace_back(syntax::takeUntil(names, ' ')) == wanted) return field;
    }
  }
  throw syntax::Mistyped(
      fmt::format("<{}> in the format string is not a valid field name", syntax::excerpt(name)),
      syntax::lowerCase(syntax::closestName(name, known)));
}

}  // namespace ferry
