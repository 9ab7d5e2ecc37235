#include "gateway/reports/slurm/queue_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <string>
#include <utility>

#include "gateway/reports/job_facts.h"

namespace ferry {
namespace {

// What has no time or no limit sorts last.
constexpr std::int64_t kLastRank = std::numeric_limits<std::int64_t>::max();

std::string orNotApplicable(std::string text) { return text.empty() ? "N/A" : std::move(text); }

std::int64_t idRank(const SlurmJob& job) {
  return static_cast<std::int64_t>(job.view.ref.id.value);
}

SlurmCell timeCell(const SlurmJob& job, WallTime time) {
  return {job.context.timeText(time, "N/A"),
          time == WallTime() ? kLastRank : time.time_since_epoch().count()};
}

SlurmCell endTimeCell(const SlurmJob& job) {
  if (job.endTime() == WallTime() && job.startTime() != WallTime()) return {"NONE", kLastRank};
  return timeCell(job, job.endTime());
}

SlurmCell durationCell(Seconds time) { return {shortSlurmDuration(time), time.count(), true}; }

SlurmCell nodesCell(const SlurmJob& job) { return {job.nodeList(), {}, true}; }

SlurmCell limitCell(const SlurmJob& job, Seconds used) {
  if (job.view.spec.runLimit == Seconds(0)) return {"UNLIMITED", kLastRank};
  const Seconds left = std::max(job.view.spec.runLimit - used, Seconds(0));
  return durationCell(left);
}

SlurmCell minMemoryCell(const SlurmJob& job) {
  const std::uint64_t mebibytes = job.memory().mebibytes;
  return {slurmMebibytes(mebibytes, job.context.sizes), static_cast<std::int64_t>(mebibytes)};
}

SlurmCell priorityShareCell(const SlurmJob& job) {
  constexpr double kHighest = std::numeric_limits<std::uint32_t>::max();
  return {fmt::format("{:.14f}", job.priority() / kHighest), job.priority()};
}

SlurmCell nodesOrReasonCell(const SlurmJob& job) {
  const SlurmState state = slurmStateOf(job.view);
  const bool hasReason = state == SlurmState::Pending || state == SlurmState::Failed ||
                         state == SlurmState::Timeout || state == SlurmState::OutOfMemory;
  return hasReason ? SlurmCell{fmt::format("({})", slurmReasonOf(job.view))} : nodesCell(job);
}

constexpr auto kQueueFields = std::to_array<SlurmField<SlurmJob>>({
    {"Account", 'a', "ACCOUNT", [](const SlurmJob& job) { return SlurmCell{job.jobClass().project}; }},
    {"AccrueTime", 0, "ACCRUE_TIME", [](const SlurmJob& job) { return timeCell(job, job.eligibleTime()); }, FieldSource::Both},
    {"AllocNodes", 0, "ALLOC_NODES", [](const SlurmJob& job) { return SlurmCell{job.view.spec.fromHost}; }},
    {"ArrayJobID", 'F', "ARRAY_JOB_ID", [](const SlurmJob& job) { return SlurmCell{job.arrayId(), idRank(job)}; }},
    {"ArrayTaskID", 'K', "ARRAY_TASK_ID", [](const SlurmJob& job) { return SlurmCell{orNotApplicable(job.taskText()), job.place().index}; }},
    {"BatchFlag", 0, "BATCH_FLAG", [](const SlurmJob& job) { return numberCell(job.isBatch() ? 1 : 0); }, FieldSource::Details},
    {"BatchHost", 'B', "EXEC_HOST", [](const SlurmJob& job) { return SlurmCell{job.batchHost().empty() ? "n/a" : job.batchHost()}; }},
    {"Cluster", 0, "CLUSTER", [](const SlurmJob& job) { return SlurmCell{job.cluster()}; }},
    {"Command", 'o', "COMMAND", [](const SlurmJob& job) { return SlurmCell{orNull(job.command())}; }, FieldSource::Details},
    {"Comment", 'k', "COMMENT", [](const SlurmJob& job) { return SlurmCell{orNull(job.comment())}; }, FieldSource::Details},
    {"CPUsPerTask", 0, "CPUS_PER_TASK", [](const SlurmJob& job) { return numberCell(job.cpusPerTask()); }, FieldSource::Details},
    {"cpus-per-task", 0, "CPUS_PER_TASK", [](const SlurmJob& job) { return numberCell(job.cpusPerTask()); }, FieldSource::Details},
    {"Dependency", 'E', "DEPENDENCY", [](const SlurmJob& job) { return SlurmCell{orNull(job.dependency())}; }, FieldSource::Both},
    {"EligibleTime", 0, "ELIGIBLE_TIME", [](const SlurmJob& job) { return timeCell(job, job.eligibleTime()); }, FieldSource::Both},
    {"EndTime", 'e', "END_TIME", endTimeCell, FieldSource::Both},
    {"exit_code", 0, "EXIT_CODE", [](const SlurmJob& job) { return SlurmCell{slurmExitOf(job.view).text()}; }},
    {"Feature", 'f', "FEATURES", [](const SlurmJob& job) { return SlurmCell{orNull(job.features())}; }},
    {"GroupID", 'G', "GROUP", [](const SlurmJob& job) { return SlurmCell{orNotApplicable(job.context.users.gidOf(job.jobClass().user))}; }},
    {"GroupName", 'g', "GROUP", [](const SlurmJob& job) { return SlurmCell{orNotApplicable(job.context.users.groupOf(job.jobClass().user))}; }},
    {"JobArrayID", 'i', "JOBID", [](const SlurmJob& job) { return SlurmCell{job.id(), idRank(job)}; }},
    {"JobID", 'A', "JOBID", [](const SlurmJob& job) { return SlurmCell{job.rawId(), idRank(job)}; }},
    {"MaxCPUs", 0, "MAX_CPUS", [](const SlurmJob& job) { return numberCell(std::max<std::uint64_t>(job.cpus(), job.jobClass().maxTasks)); }},
    {"MaxNodes", 0, "MAX_NODES", [](const SlurmJob& job) { return numberCell(job.nodes()); }},
    {"MinCPUs", 'c', "MIN_CPUS", [](const SlurmJob& job) { return numberCell(job.cpusPerTask()); }, FieldSource::Details},
    {"MinMemory", 'm', "MIN_MEMORY", minMemoryCell},
    {"Name", 'j', "NAME", [](const SlurmJob& job) { return SlurmCell{job.view.spec.name}; }},
    {"NodeList", 'N', "NODELIST", nodesCell, FieldSource::View, "", true},
    {"NumCPUs", 'C', "CPUS", [](const SlurmJob& job) { return numberCell(job.cpus()); }},
    {"NumNodes", 'D', "NODES", [](const SlurmJob& job) { return numberCell(job.nodes()); }},
    {"NumTasks", 0, "TASKS", [](const SlurmJob& job) { return numberCell(job.tasks()); }, FieldSource::Details},
    {"Origin", 0, "ORIGIN", [](const SlurmJob& job) { return SlurmCell{job.view.ref.origin.empty() ? job.context.cluster : job.view.ref.origin}; }},
    {"OverSubscribe", 'h', "OVER_SUBSCRIBE", [](const SlurmJob& job) { return SlurmCell{job.jobClass().requirement.exclusive ? "NO" : "OK"}; }},
    {"Partition", 'P', "PARTITION", [](const SlurmJob& job) { return SlurmCell{job.jobClass().queue}; }},
    {"PendingTime", 0, "PENDING_TIME", [](const SlurmJob& job) { return numberCell(job.pendingTime().count()); }},
    {"Priority", 'p', "PRIORITY", priorityShareCell},
    {"PriorityLong", 'Q', "PRIORITY", [](const SlurmJob& job) { return numberCell(job.priority()); }},
    {"Reason", 'r', "REASON", [](const SlurmJob& job) { return SlurmCell{std::string(slurmReasonOf(job.view))}; }, FieldSource::Verdicts},
    {"ReasonList", 'R', "NODELIST(REASON)", nodesOrReasonCell, FieldSource::Verdicts, "", true},
    {"ReqNodes", 'n', "REQ_NODES", [](const SlurmJob& job) { return SlurmCell{job.requiredNodes()}; }},
    {"Requeue", 0, "REQUEUE", [](const SlurmJob& job) { return numberCell(job.view.spec.rerunnable ? 1 : 0); }},
    {"Reservation", 'v', "RESERVATION", [](const SlurmJob& job) { return SlurmCell{orNull(reservationNameOf(job.view))}; }},
    {"RestartCnt", 0, "RESTART_COUNT", [](const SlurmJob& job) { return numberCell(restartsOf(job.view)); }},
    {"StartTime", 'S', "START_TIME", [](const SlurmJob& job) { return timeCell(job, job.startTime()); }, FieldSource::Both},
    {"State", 'T', "STATE", [](const SlurmJob& job) { return SlurmCell{std::string(longNameOf(slurmStateOf(job.view)))}; }},
    {"StateCompact", 't', "ST", [](const SlurmJob& job) { return SlurmCell{std::string(shortNameOf(slurmStateOf(job.view)))}; }},
    {"StdErr", 0, "STDERR", [](const SlurmJob& job) { return SlurmCell{orNull(job.errorFile())}; }, FieldSource::Details},
    {"StdIn", 0, "STDIN", [](const SlurmJob& job) { return SlurmCell{orNull(job.inputFile())}; }, FieldSource::Details},
    {"StdOut", 0, "STDOUT", [](const SlurmJob& job) { return SlurmCell{orNull(job.outputFile())}; }, FieldSource::Details},
    {"SubmitTime", 'V', "SUBMIT_TIME", [](const SlurmJob& job) { return timeCell(job, job.view.spec.submitted); }},
    {"TimeLeft", 'L', "TIME_LEFT", [](const SlurmJob& job) { return limitCell(job, job.runTime()); }},
    {"TimeLimit", 'l', "TIME_LIMIT", [](const SlurmJob& job) { return limitCell(job, Seconds(0)); }},
    {"TimeUsed", 'M', "TIME", [](const SlurmJob& job) { return durationCell(job.runTime()); }},
    {"tres-alloc", 0, "TRES_ALLOC", [](const SlurmJob& job) { return SlurmCell{job.trackedResources()}; }},
    {"tres", 0, "TRES_ALLOC", [](const SlurmJob& job) { return SlurmCell{job.trackedResources()}; }},
    {"tres-per-node", 'b', "TRES_PER_NODE", [](const SlurmJob& job) { return SlurmCell{orNotApplicable(job.gpusPer(Per::Host))}; }},
    {"gres", 0, "TRES_PER_NODE", [](const SlurmJob& job) { return SlurmCell{orNotApplicable(job.gpusPer(Per::Host))}; }},
    {"tres-per-task", 0, "TRES_PER_TASK", [](const SlurmJob& job) { return SlurmCell{orNotApplicable(job.gpusPer(Per::Task))}; }},
    {"UserID", 'U', "UID", [](const SlurmJob& job) { return SlurmCell{orNotApplicable(job.context.users.uidOf(job.jobClass().user))}; }},
    {"UserName", 'u', "USER", [](const SlurmJob& job) { return SlurmCell{job.jobClass().user}; }},
    {"WorkDir", 'Z', "WORK_DIR", [](const SlurmJob& job) { return SlurmCell{orNull(job.workDir())}; }, FieldSource::Details},
    unsetField<SlurmJob>("admin_comment", 0, "ADMIN_COMMENT", "(null)"),
    unsetField<SlurmJob>("Contiguous", 'O', "CONTIGUOUS", "0"),
    unsetField<SlurmJob>("Cores", 'I', "CORES_PER_SOCKET", "*"),
    unsetField<SlurmJob>("CoreSpec", 'X', "CORE_SPEC", "N/A"),
    unsetField<SlurmJob>("Deadline", 0, "DEADLINE", "N/A"),
    unsetField<SlurmJob>("DerivedEC", 0, "DERIVED_EC", "0:0"),
    unsetField<SlurmJob>("ExcNodes", 'x', "EXC_NODES", ""),
    unsetField<SlurmJob>("HetJobID", 0, "HET_JOB_ID", "N/A"),
    unsetField<SlurmJob>("HetJobOffset", 0, "HET_JOB_OFFSET", "N/A"),
    unsetField<SlurmJob>("Licenses", 'W', "LICENSES", "(null)"),
    unsetField<SlurmJob>("MinTmpDisk", 'd', "MIN_TMP_DISK", "0"),
    unsetField<SlurmJob>("Nice", 'y', "NICE", "0"),
    unsetField<SlurmJob>("PreemptTime", 0, "PREEMPT_TIME", "N/A"),
    unsetField<SlurmJob>("QOS", 'q', "QOS", "normal"),
    unsetField<SlurmJob>("SchedNodes", 'Y', "SCHEDNODES", "(null)"),
    unsetField<SlurmJob>("SCT", 'z', "S:C:T", "*:*:*"),
    unsetField<SlurmJob>("Sockets", 'H', "SOCKETS_PER_NODE", "*"),
    unsetField<SlurmJob>("system_comment", 0, "SYSTEM_COMMENT", "(null)"),
    unsetField<SlurmJob>("Threads", 'J', "THREADS_PER_CORE", "*"),
    unsetField<SlurmJob>("tres-per-job", 0, "TRES_PER_JOB", "N/A"),
    unsetField<SlurmJob>("tres-per-socket", 0, "TRES_PER_SOCKET", "N/A"),
    unsetField<SlurmJob>("WCKey", 'w', "WCKEY", "(null)"),
});

}  // namespace

std::span<const SlurmField<SlurmJob>> queueFields() { return kQueueFields; }

}  // namespace ferry
