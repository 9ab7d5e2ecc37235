#include "gateway/reports/job_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <optional>
#include <vector>

#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/reports/job_use.h"
#include "gateway/reports/limit_blocks.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/logic/abilities.h"
#include "schema/logic/lsf_words.h"

namespace ferry {
namespace job_fields {
namespace {

using In = const ShownJob&;
using FractionalMinutes = std::chrono::duration<double, std::ratio<60>>;

const JobClass& classOf(In in) { return *in.job.spec.jobClass; }

template <auto Member>
std::string classField(In in) {
  return classOf(in).*Member;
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

std::string yesOrNo(bool holds) { return holds ? "Y" : "N"; }

std::string percentage(double part, double whole) {
  return fmt::format("{:.2f}%", whole > 0 ? 100 * part / whole : 0);
}

double asSeconds(Millis time) { return std::chrono::duration<double>(time).count(); }

// What the job is.

std::string jobIndex(In in) { return std::to_string(in.job.ref.index); }
std::string longId(In in) { return toString(in.job.ref); }
std::string state(In in) { return std::string(stateName(in.job.state)); }
std::string description(In in) { return hintOf(in.job, "Jd"); }
std::string serviceClass(In in) { return hintOf(in.job, "sla"); }
std::string licenceProject(In in) { return hintOf(in.job, "Lp"); }
std::string interactive(In in) { return yesOrNo(isInteractive(classOf(in))); }
std::string exclusive(In in) { return yesOrNo(classOf(in).requirement.exclusive); }
std::string image(In in) { return in.job.details ? in.job.details->container.image : ""; }

std::string priority(In in) {
  return classOf(in).priority == 0 ? "" : std::to_string(classOf(in).priority);
}

std::string killsOrphan(In in) {
  return in.job.details ? yesOrNo(in.job.details->killsOrphan) : "";
}

std::string absolutePriority(In in) {
  const auto found = std::ranges::find(in.job.scores, "APS", &Score::name);
  return found == in.job.scores.end() ? "" : scoreText(found->name, found->thousandths);
}

// Why it waits or has ended.

std::string pendReason(In in) {
  return isWaiting(in.job) ? syntax::join(pendingReasons(in.job), "; ") + ';' : "";
}

std::string pendState(In in) {
  if (!isWaiting(in.job)) return "NOTPEND";
  return isEligible(in.job) ? "EPEND" : "IPEND";
}

std::string exitCode(In in) {
  const auto& result = in.job.result;
  const bool shown = result && result->hasExitCode && in.job.state == JobState::Exited;
  return shown ? std::to_string(result->exitCode) : "";
}

std::string exitReason(In in) { return in.job.result ? endReasonText(*in.job.result) : ""; }

// Its hosts, slots and GPUs.

std::string tasks(In in) { return std::to_string(classOf(in).tasks); }
std::string slots(In in) { return onceStarted(in, std::to_string(startedTasks(in.job))); }
std::string hostCount(In in) { return onceStarted(in, std::to_string(hostsOf(in.job).size())); }
std::string hosts(In in) { return execHosts(in.job, in.style.display.hostForm); }
std::string askedHosts(In in) { return hostChoicesText(classOf(in).requirement.hosts); }

std::string maxTasks(In in) {
  return std::to_string(std::max(classOf(in).tasks, classOf(in).maxTasks));
}

std::string pids(In in) {
  const RunStart* start = startOf(in.job);
  return start == nullptr || in.job.result ? "" : std::to_string(start->pid);
}

std::string combinedRequirement(In in) {
  return requirementText(classOf(in).requirement, in.style.display.requirementStyle);
}

std::string effectiveRequirement(In in) { return onceStarted(in, combinedRequirement(in)); }

std::string gpuCount(In in) {
  const Requirement& requirement = classOf(in).requirement;
  const GpuRequest& gpu = requirement.gpu;
  if (gpu.count == 0) return "";
  const std::uint64_t times =
      gpu.per == Per::Task ? tasksIn(requirement, startedTasks(in.job)) : hostsOf(in.job).size();
  return onceStarted(in, std::to_string(gpu.count * times));
}

std::string gpuMode(In in) {
  const GpuRequest& gpu = classOf(in).requirement.gpu;
  if (gpu.count == 0) return "";
  return gpu.exclusiveProcess ? "exclusive_process" : "shared";
}

std::string hasGpusToItself(In in) {
  const GpuRequest& gpu = classOf(in).requirement.gpu;
  return gpu.count == 0 ? "" : yesOrNo(gpu.exclusiveJob);
}

std::string givenGpus(In in) {
  const RunStart* start = startOf(in.job);
  if (start == nullptr || start->gpus.empty()) return "";
  std::vector<std::string> indexes;
  for (const std::uint32_t index : start->gpus) indexes.push_back(std::to_string(index));
  return firstHost(in.job) + ':' + syntax::join(indexes, ",");
}

// Its times.

std::string stamp(In in, WallTime time) {
  return in.style.display.withYear ? timeWithYear(time) : shortTime(time);
}

std::string duration(In in, Seconds time, std::string_view unit) {
  if (!in.style.hms) return fmt::format("{}{}", time.count(), unit);
  const std::chrono::hh_mm_ss clock(time);
  return fmt::format("{:02}:{:02}:{:02}", clock.hours().count(), clock.minutes().count(),
                     clock.seconds().count());
}

std::string submitTime(In in) { return stamp(in, in.job.spec.submitted); }
std::string beginTime(In in) { return in.job.details ? stamp(in, in.job.details->begin) : ""; }
std::string pendTime(In in) { return duration(in, stateTimes(in.job, in.style.now).pending, ""); }

std::string runTime(In in) {
  return duration(in, stateTimes(in.job, in.style.now).running, " second(s)");
}

std::string startTime(In in) {
  const RunStart* start = startOf(in.job);
  return start == nullptr ? "" : stamp(in, start->time);
}

std::string plannedStart(In in) {
  WallTime first;
  for (const Verdict& verdict : in.job.verdicts) {
    const WallTime planned = verdict.plannedStart;
    if (planned != WallTime() && (first == WallTime() || planned < first)) first = planned;
  }
  return stamp(in, first);
}

// The limit of a run that has started and not ended, or else zero.
Seconds limitOfPresentRun(In in) {
  if (startOf(in.job) == nullptr || in.job.result) return {};
  const std::optional<Extension>& extension = in.job.placement->execution.extension;
  return extension ? extension->limit() : in.job.spec.runLimit;
}

// The `L` of these three says that the figure follows from the run limit.
std::string finishTime(In in) {
  if (in.job.result) return stamp(in, in.job.result->time);
  const Seconds limit = limitOfPresentRun(in);
  return limit == Seconds() ? "" : stamp(in, startOf(in.job)->time + limit) + " L";
}

std::string timeLeft(In in) {
  const Seconds limit = limitOfPresentRun(in);
  if (limit == Seconds()) return "";
  const Seconds left =
      std::max(limit - std::chrono::floor<Seconds>(latestRunTime(in.job, in.style.now)), Seconds());
  if (in.style.hms) return duration(in, left, "") + " L";
  const std::chrono::hh_mm_ss clock(left);
  return fmt::format("{}:{} L", clock.hours().count(), clock.minutes().count());
}

std::string completion(In in) {
  if (in.job.state == JobState::Done) return percentage(1, 1);
  const Millis limit = limitOfPresentRun(in);
  if (limit == Millis()) return "";
  const Millis used = std::min(latestRunTime(in.job, in.style.now), limit);
  return percentage(asSeconds(used), asSeconds(limit)) + " L";
}

std::string estimatedRunTime(In in) try {
  const std::string typed = hintOf(in.job, "We");
  return typed.empty() ? "" : duration(in, syntax::parseRunLimit(typed), " second(s)");
} catch (const syntax::Error&) {
  // Nothing checks an unused option at submission.
  return "";
}

// Its limits.

std::string runLimit(In in) {
  const Seconds limit = in.job.spec.runLimit;
  if (limit == Seconds()) return "";
  if (in.style.hms) return duration(in, limit, "");
  return fmt::format("{:.1f}", FractionalMinutes(limit).count());
}

ShownSize memoryLimit(In in) { return memoryLimitOf(classOf(in).limits); }

template <ProcessResource kResource>
ShownSize sizeLimit(In in) {
  return in.job.details ? sizeLimitOf(in.job.details->setup.limits, kResource) : ShownSize();
}

std::string processLimit(In in) {
  return in.job.details ? countLimitOf(in.job.details->setup.limits, ProcessResource::Processes)
                        : "";
}

const WarningSignal* warningOf(In in) {
  const auto& details = in.job.details;
  return details && details->setup.warning.isSet() ? &details->setup.warning : nullptr;
}

std::string warningSignal(In in) {
  const WarningSignal* warning = warningOf(in);
  return warning == nullptr ? "" : syntax::signalName(warning->signal);
}

std::string warningTime(In in) {
  const WarningSignal* warning = warningOf(in);
  return warning == nullptr ? "" : fmt::format("{:g}", FractionalMinutes(*warning->lead).count());
}

// What it uses.

ShownSize measured(std::uint64_t bytes) {
  return {bytes == 0 ? std::nullopt : std::optional(bytes), SizeForm::Words};
}

ShownSize maxMemory(In in) { return measured(peakMemoryOf(in.job)); }
ShownSize averageMemory(In in) { return measured(averageMemoryOf(in.job)); }

ShownSize memoryNow(In in) {
  return in.job.use ? ShownSize{in.job.use->latest.memoryBytes, SizeForm::Words} : ShownSize();
}

std::string cpuUsed(In in) {
  const std::optional<Millis> time = cpuTimeOf(in.job);
  if (!time) return "";
  if (in.style.hms) return duration(in, std::chrono::ceil<Seconds>(*time), "");
  return fmt::format("{:.1f} second(s)", asSeconds(*time));
}

// The CPU time for each second of the run, up to the time at which it was measured.
std::optional<double> busyCpus(In in) {
  const std::optional<Millis> time = cpuTimeOf(in.job);
  const Millis run = latestRunTime(in.job, in.job.use ? in.job.use->latest.measured : in.style.now);
  if (!time || run == Millis()) return std::nullopt;
  return asSeconds(*time) / asSeconds(run);
}

std::string idleFactor(In in) {
  const std::optional<double> busy = busyCpus(in);
  return busy ? fmt::format("{:.2f}", *busy) : "";
}

std::string cpuEfficiency(In in) {
  const std::optional<double> busy = busyCpus(in);
  return busy ? percentage(*busy, static_cast<double>(startedTasks(in.job))) : "";
}

// As in LSF, it is zero for a job that reserves no memory.
std::string memoryEfficiency(In in) {
  const std::uint64_t peak = peakMemoryOf(in.job);
  if (peak == 0) return "";
  return percentage(static_cast<double>(peak), static_cast<double>(reservedMemoryOf(in.job)));
}

std::string processCount(In in) {
  return in.job.use ? std::to_string(in.job.use->latest.processes) : "";
}

std::string useIsStale(In in) { return in.job.use ? yesOrNo(in.job.use->stale) : ""; }

// Where it came from and went to.

std::string sourceCluster(In in) { return in.job.ref.origin; }

std::string forwardTime(In in) {
  return forwardCluster(in.job).empty() ? "" : stamp(in, in.job.placement->time);
}

std::string sourceJobId(In in) {
  return in.job.ref.origin.empty() ? "" : std::to_string(in.job.ref.id.value);
}

std::string destinationJobId(In in) {
  if (forwardCluster(in.job).empty()) return "";
  return toString(JobRef{in.job.placement->key.origin, in.job.ref.id});
}

using enum FieldNeeds;

// The order is that of LSF's manual, and so of `-o all`.
constexpr auto kFields = std::to_array<Field<ShownJob>>({
    {"JOBID ID", kUsualJobIdWidth, &fact<shownId>, Nothing, Overflow::Spill},
    {"JOBINDEX", 8, jobIndex},
    {"STAT", 5, state},
    {"USER", 7, &classField<&JobClass::user>},
    {"USER_GROUP UGROUP", 15, &classField<&JobClass::userGroup>},
    {"QUEUE", 10, &classField<&JobClass::queue>},
    {"JOB_NAME NAME", 10, &fact<jobName>, Nothing, Overflow::KeepTail},
    {"JOB_DESCRIPTION DESCRIPTION", 17, description, Details},
    {"PROJ_NAME PROJ PROJECT", 11, &classField<&JobClass::project>},
    {"APPLICATION APP", 13, &classField<&JobClass::application>},
    {"SERVICE_CLASS SLA", 13, serviceClass, Details},
    {"JOB_GROUP GROUP", 10, &classField<&JobClass::jobGroup>},
    {"JOB_PRIORITY PRIORITY", 12, priority},
    {"RSVID", 40, &classField<&JobClass::reservation>},
    {"ESUB", 20},
    {"KILL_REASON", 50},
    {"SUSPEND_REASON", 50, &fact<suspendedReason>},
    {"RESUME_REASON", 50},
    {"KILL_ISSUE_HOST", 50},
    {"SUSPEND_ISSUE_HOST", 50},
    {"RESUME_ISSUE_HOST", 50},
    {"DEPENDENCY", 15, &detail<&JobDetails::dependency>, Details},
    {"PEND_REASON", 11, pendReason, Verdicts},
    {"CHARGED_SAAP SAAP", 50},
    {"COMMAND CMD", 15, &detail<&JobDetails::command>, Details},
    {"PRE_EXEC_COMMAND PRE_CMD", 16, &detail<&JobDetails::preExec>, Details},
    {"POST_EXEC_COMMAND POST_CMD", 17, &detail<&JobDetails::postExec>, Details},
    {"RESIZE_NOTIFICATION_COMMAND RESIZE_CMD", 27},
    {"PIDS", 20, pids},
    {"EXIT_CODE", 10, exitCode},
    {"EXIT_REASON", 50, exitReason},
    {"INTERACTIVE", 11, interactive},
    {"FROM_HOST", 11, &fact<fromHost>},
    {"FIRST_HOST", 11, &fact<firstHost>},
    {"EXEC_HOST", 11, hosts},
    {"NEXEC_HOST", 10, hostCount},
    {"ASK_HOSTS ASK_HOST", 30, askedHosts},
    {"ALLOC_SLOT", 20, hosts},
    {"NALLOC_SLOT", 10, slots},
    {"HOST_FILE", 10},
    {"EXCLUSIVE", 13, exclusive},
    {"NREQ_SLOT", 10, tasks},
    {"SUBMIT_TIME", 15, submitTime},
    {"START_TIME", 15, startTime},
    {"ESTIMATED_START_TIME ESTART_TIME", 20, plannedStart, Verdicts},
    {"SPECIFIED_START_TIME SSTART_TIME", 20, beginTime, Details},
    {"SPECIFIED_TERMINATE_TIME STERMINATE_TIME", 24},
    {"TIME_LEFT", 11, timeLeft},
    {"FINISH_TIME", 16, finishTime},
    {"ESTIMATED_RUN_TIME ERTIME", 20, estimatedRunTime, Details},
    {"RU_UTIME", 12},
    {"RU_STIME", 12},
    {"%COMPLETE", 11, completion},
    {"WARNING_ACTION WARN_ACT", 15, warningSignal, Details},
    {"ACTION_WARNING_TIME WARN_TIME", 19, warningTime, Details},
    {"PENDSTATE", 9, pendState, Verdicts},
    {"PEND_TIME", 12, pendTime},
    {"EPENDTIME", 12},
    {"IPENDTIME", 12},
    {"ESTIMATED_SIM_START_TIME ESSTART_TIME", 24},
    {"EFFECTIVE_PLIMIT", 18},
    {"PLIMIT_REMAIN", 15},
    {"EFFECTIVE_EPLIMIT", 19},
    {"EPLIMIT_REMAIN", 16},
    {"CPU_USED", 10, cpuUsed},
    {"RUN_TIME", 15, runTime},
    {"IDLE_FACTOR", 11, idleFactor},
    {"EXCEPTION_STATUS EXCEPT_STAT", 16},
    {"SLOTS", 5, slots},
    {"MEM", 10, memoryNow},
    {"MAX_MEM", 10, maxMemory},
    {"AVG_MEM", 10, averageMemory},
    {"MEMLIMIT", 10, memoryLimit},
    {"SWAP", 10},
    {"SWAPLIMIT", 10, &sizeLimit<ProcessResource::MemoryAndSwap>, Details},
    {"GPU_NUM GNUM", 10, gpuCount},
    {"GPU_MODE GMODE", 20, gpuMode},
    {"J_EXCLUSIVE J_EXCL", 15, hasGpusToItself},
    {"GPU_ALLOC GALLOC", 30, givenGpus},
    {"NTHREADS", 10},
    {"HRUSAGE", 50},
    {"MIN_REQ_PROC", 12, tasks},
    {"MAX_REQ_PROC", 12, maxTasks},
    {"EFFECTIVE_RESREQ ERESREQ", 17, effectiveRequirement},
    {"COMBINED_RESREQ CRESREQ", 20, combinedRequirement},
    {"NETWORK_REQ", 15},
    {"FILELIMIT", 10, &sizeLimit<ProcessResource::FileSize>, Details},
    {"CORELIMIT", 10, &sizeLimit<ProcessResource::CoreSize>, Details},
    {"STACKLIMIT", 10, &sizeLimit<ProcessResource::StackSize>, Details},
    {"PROCESSLIMIT", 12, processLimit, Details},
    {"RUNTIMELIMIT", 12, runLimit},
    {"PLIMIT", 10},
    {"EPLIMIT", 10},
    {"INPUT_FILE", 10, &detail<&JobDetails::input>, Details},
    {"OUTPUT_FILE", 11, &outputPath<&JobDetails::output>, Details},
    {"ERROR_FILE", 10, &outputPath<&JobDetails::error>, Details},
    {"OUTPUT_DIR", 15, &detail<&JobDetails::outputDir>, Details},
    {"SUB_CWD", 10, &detail<&JobDetails::submitDir>, Details},
    {"EXEC_HOME", 10, &ofStart<&RunStart::home>},
    {"EXEC_CWD", 10, &ofStart<&RunStart::workDir>},
    {"LICPROJECT", 20, licenceProject, Details},
    {"FORWARD_CLUSTER FWD_CLUSTER", 15, &fact<forwardCluster>},
    {"FORWARD_TIME FWD_TIME", 15, forwardTime},
    {"SRCJOBID", 8, sourceJobId},
    {"DSTJOBID", 8, destinationJobId},
    {"SOURCE_CLUSTER SRCLUSTER", 15, sourceCluster},
    {"ENERGY", 10},
    {"GPFSIO", 10},
    {"CPU_PEAK", 10},
    {"CPU_PEAK_EFFICIENCY CPU_EFFICIENCY", 10},
    {"MEM_EFFICIENCY", 10, memoryEfficiency},
    {"AVERAGE_CPU_EFFICIENCY", 10, cpuEfficiency},
    {"CPU_PEAK_REACHED_DURATION", 10},
    // LSF's `-o all` has these too, though its manual does not list them.
    {"APS", 10, absolutePriority, Verdicts},
    {"IMMEDIATE_ORPHAN_TERM", 21, killsOrphan, Details},
    {"IMAGE", 20, image, Details},
    {"CTXUSER", 10},
    {"CONTAINER_NAME", 20},
    {"LONGJOBID", 12, longId, Nothing, Overflow::Spill},
    {"K8S", 10},
    {"PLAN_START_TIME", 20, plannedStart, Verdicts},
    {"BLOCK", 10},
    // These are Ferry's own.
    {"PROCESSES", 9, processCount},
    {"USAGE_STALE", 11, useIsStale},
});

}  // namespace
}  // namespace job_fields

const FieldTable<ShownJob>& jobFields() {
  static constexpr FieldTable<ShownJob> kTable{"bjobs", "JOBS", job_fields::kFields};
  return kTable;
}

}  // namespace ferry
