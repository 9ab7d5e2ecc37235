#include "gateway/reports/slurm/accounting_fields.h"

#include <fmt/core.h>

#include <array>
#include <chrono>

#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_use.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr std::string_view kBatchStep = "batch";

bool hasStartedRun(const AccountingRow& row) { return startOf(row.job.view) != nullptr; }

Seconds timesCpus(const AccountingRow& row, Seconds time) {
  return time * static_cast<std::int64_t>(row.job.cpus());
}

Millis usedCpuTime(const AccountingRow& row) { return cpuTimeOf(row.job.view).value_or(Millis(0)); }

std::string peakMemoryText(const AccountingRow& row) {
  const std::uint64_t bytes = peakMemoryOf(row.job.view);
  if (bytes == 0 && !row.job.view.result) return "";
  return slurmBytes(bytes - (bytes % bounds::kKiB), row.job.context.sizes);
}

std::string accountedResources(const AccountingRow& row) {
  const SlurmJob& job = row.job;
  std::string text = row.isStep ? "" : fmt::format("billing={},", job.cpus());
  text += fmt::format("cpu={},", job.cpus());
  if (job.gpus() > 0) text += fmt::format("gres/gpu={},", job.gpus());
  if (job.totalMebibytes() > 0)
    text += fmt::format("mem={},", slurmMebibytes(job.totalMebibytes(), job.context.sizes));
  return fmt::format("{}node={}", text, job.nodes());
}

// Where Slurm itself ends a job, only the step shows the signal.
std::string accountedExitText(const AccountingRow& row) {
  const SlurmState state = slurmStateOf(row.job.view);
  const bool wasEnded = state == SlurmState::Cancelled || state == SlurmState::Timeout;
  return (wasEnded && !row.isStep ? SlurmExit() : slurmExitOf(row.job.view)).text();
}

SlurmState batchStepState(const JobView& job) {
  const SlurmState state = slurmStateOf(job);
  if (!job.result || state == SlurmState::OutOfMemory) return state;
  if (state == SlurmState::NodeFail || job.result->endingSignal != 0) return SlurmState::Cancelled;
  return slurmExitOf(job).code == 0 ? SlurmState::Completed : SlurmState::Failed;
}

std::string accountedStateText(const AccountingRow& row) {
  const JobView& job = row.job.view;
  SlurmState state = row.isStep ? batchStepState(job) : slurmStateOf(job);
  // Accounting has no such state, and tools take CANCELLED to mean that nothing of the job runs.
  if (state == SlurmState::Completing)
    state = hasStartedRun(row) ? SlurmState::Running : SlurmState::Pending;
  const JobEvent* kill =
      state == SlurmState::Cancelled && !row.isStep ? killRequestOf(job) : nullptr;
  const std::string uid = kill == nullptr ? "" : row.job.context.users.uidOf(kill->text);
  return fmt::format("{}{}{}", longNameOf(state), uid.empty() ? "" : " by ", uid);
}

std::string accountedStartText(const AccountingRow& row) {
  return row.job.context.timeText(hasStartedRun(row) ? row.job.startTime() : WallTime(),
                                  row.job.view.result ? "None" : "Unknown");
}

std::string limitInMinutesText(const AccountingRow& row) {
  const auto minutes = std::chrono::ceil<std::chrono::minutes>(row.job.view.spec.runLimit).count();
  return minutes == 0 ? "UNLIMITED" : std::to_string(minutes);
}

constexpr auto kAccountingFields = std::to_array<AccountingField>({
    {"Account", 10, RowKinds::All, [](const AccountingRow& row) -> std::string { return row.job.jobClass().project; }},
    {"AdminComment", 15},
    {"AllocCPUS", 10, RowKinds::All, [](const AccountingRow& row) { return std::to_string(row.job.cpus()); }},
    {"AllocNodes", 10, RowKinds::All, [](const AccountingRow& row) { return std::to_string(hasStartedRun(row) ? row.job.nodes() : 0); }},
    {"AllocTRES", 10, RowKinds::All, [](const AccountingRow& row) { return hasStartedRun(row) ? accountedResources(row) : ""; }},
    {"AssocID", 7},
    {"AveCPU", 10, RowKinds::Step, [](const AccountingRow& row) { return row.job.view.result ? fullSlurmDuration(std::chrono::floor<Seconds>(usedCpuTime(row))) : ""; }},
    {"AveCPUFreq", 10},
    {"AveDiskRead", 14},
    {"AveDiskWrite", 14},
    {"AvePages", 10},
    {"AveRSS", 10, RowKinds::Step, peakMemoryText},
    {"AveVMSize", 10},
    {"BlockID", 16},
    {"Cluster", 10, RowKinds::All, [](const AccountingRow& row) { return row.job.cluster(); }},
    {"Comment", 14, RowKinds::Job, [](const AccountingRow& row) { return row.job.comment(); }, FieldSource::Details},
    {"Constraints", 19, RowKinds::Job, [](const AccountingRow& row) { return row.job.features(); }},
    {"ConsumedEnergy", 14},
    {"ConsumedEnergyRaw", 17},
    {"Container", 19, RowKinds::Job, [](const AccountingRow& row) { return row.job.details() == nullptr ? "" : row.job.details()->container.image; }, FieldSource::Details},
    {"CPUTime", 10, RowKinds::All, [](const AccountingRow& row) { return fullSlurmDuration(timesCpus(row, row.job.runTime())); }},
    {"CPUTimeRAW", 10, RowKinds::All, [](const AccountingRow& row) { return std::to_string(timesCpus(row, row.job.runTime()).count()); }},
    {"DBIndex", 10},
    {"DerivedExitCode", 15, RowKinds::Job, [](const AccountingRow&) { return SlurmExit().text(); }},
    {"Elapsed", 10, RowKinds::All, [](const AccountingRow& row) { return fullSlurmDuration(row.job.runTime()); }},
    {"ElapsedRaw", 10, RowKinds::All, [](const AccountingRow& row) { return std::to_string(row.job.runTime().count()); }},
    {"Eligible", 19, RowKinds::All, [](const AccountingRow& row) { return row.job.context.timeText(row.isStep ? row.job.startTime() : row.job.eligibleTime(), "Unknown"); }, FieldSource::Both},
    {"End", 19, RowKinds::All, [](const AccountingRow& row) { return row.job.context.timeText(row.job.view.result ? row.job.endTime() : WallTime(), "Unknown"); }},
    {"ExitCode", 8, RowKinds::All, accountedExitText},
    {"Extra", 14},
    {"FailedNode", 8},
    {"Flags", 19},
    {"GID", 6, RowKinds::Job, [](const AccountingRow& row) { return row.job.context.users.gidOf(row.job.jobClass().user); }},
    {"Group", 9, RowKinds::Job, [](const AccountingRow& row) { return row.job.context.users.groupOf(row.job.jobClass().user); }},
    {"JobID", -12, RowKinds::All, [](const AccountingRow& row) { return row.job.id(row.isStep ? kBatchStep : ""); }},
    {"JobIDRaw", -12, RowKinds::All, [](const AccountingRow& row) { return row.job.rawId(row.isStep ? kBatchStep : ""); }},
    {"JobName", 10, RowKinds::All, [](const AccountingRow& row) { return row.isStep ? std::string(kBatchStep) : row.job.view.spec.name; }},
    {"Layout", 9},
    {"Licenses", 10},
    {"MaxDiskRead", 12},
    {"MaxDiskReadNode", 15},
    {"MaxDiskReadTask", 15},
    {"MaxDiskWrite", 12},
    {"MaxDiskWriteNode", 16},
    {"MaxDiskWriteTask", 16},
    {"MaxPages", 8},
    {"MaxPagesNode", 12},
    {"MaxPagesTask", 14},
    {"MaxRSS", 10, RowKinds::Step, peakMemoryText},
    {"MaxRSSNode", 10, RowKinds::Step, [](const AccountingRow& row) { return peakMemoryText(row).empty() ? "" : row.job.batchHost(); }},
    {"MaxRSSTask", 10, RowKinds::Step, [](const AccountingRow& row) { return std::string(peakMemoryText(row).empty() ? "" : "0"); }},
    {"MaxVMSize", 10},
    {"MaxVMSizeNode", 14},
    {"MaxVMSizeTask", 14},
    {"McsLabel", 12},
    {"MinCPU", 10},
    {"MinCPUNode", 10},
    {"MinCPUTask", 10},
    {"NCPUS", 10, RowKinds::All, [](const AccountingRow& row) { return std::to_string(row.job.cpus()); }},
    {"NNodes", 8, RowKinds::All, [](const AccountingRow& row) { return std::to_string(row.job.nodes()); }},
    {"NodeList", 15, RowKinds::All, [](const AccountingRow& row) { return hasStartedRun(row) ? row.job.nodeList() : "None assigned"; }},
    {"NTasks", 8, RowKinds::Step, [](const AccountingRow&) { return std::string("1"); }},
    {"Partition", 10, RowKinds::Job, [](const AccountingRow& row) -> std::string { return row.job.jobClass().queue; }},
    {"Planned", 10, RowKinds::Job, [](const AccountingRow& row) { return fullSlurmDuration(row.job.pendingTime()); }},
    {"PlannedCPU", 10, RowKinds::Job, [](const AccountingRow& row) { return fullSlurmDuration(timesCpus(row, row.job.pendingTime())); }},
    {"PlannedCPURAW", 13, RowKinds::Job, [](const AccountingRow& row) { return std::to_string(timesCpus(row, row.job.pendingTime()).count()); }},
    {"Priority", 10, RowKinds::Job, [](const AccountingRow& row) { return std::to_string(row.job.priority()); }},
    {"QOS", 10, RowKinds::Job, [](const AccountingRow&) { return std::string("normal"); }},
    {"QOSRAW", 6},
    {"Reason", 22, RowKinds::Job, [](const AccountingRow& row) { return std::string(row.job.view.result ? "None" : slurmReasonOf(row.job.view)); }, FieldSource::Verdicts},
    {"ReqCPUFreq", 10},
    {"ReqCPUFreqGov", 13},
    {"ReqCPUFreqMax", 13},
    {"ReqCPUFreqMin", 13},
    {"ReqCPUS", 8, RowKinds::All, [](const AccountingRow& row) { return std::to_string(row.job.jobClass().tasks); }},
    {"ReqMem", 10, RowKinds::Job, [](const AccountingRow& row) { return slurmMebibytes(row.job.totalMebibytes(), row.job.context.sizes); }},
    {"ReqNodes", 8, RowKinds::All, [](const AccountingRow& row) { return std::to_string(row.job.nodes()); }},
    {"ReqTRES", 10, RowKinds::Job, accountedResources},
    {"Reservation", 20, RowKinds::Job, [](const AccountingRow& row) { return reservationNameOf(row.job.view); }},
    {"ReservationId", 8},
    {"Reserved", 10, RowKinds::Job, [](const AccountingRow& row) { return fullSlurmDuration(row.job.pendingTime()); }},
    {"Restarts", 8, RowKinds::Job, [](const AccountingRow& row) { return std::to_string(restartsOf(row.job.view)); }},
    {"Start", 19, RowKinds::All, accountedStartText},
    {"State", 10, RowKinds::All, accountedStateText},
    {"StdErr", 20, RowKinds::Job, [](const AccountingRow& row) { return row.job.errorFile(); }, FieldSource::Details},
    {"StdIn", 20, RowKinds::Job, [](const AccountingRow& row) { return row.job.inputFile(); }, FieldSource::Details},
    {"StdOut", 20, RowKinds::Job, [](const AccountingRow& row) { return row.job.outputFile(); }, FieldSource::Details},
    {"Submit", 19, RowKinds::All, [](const AccountingRow& row) { return row.job.context.timeText(row.isStep ? row.job.startTime() : row.job.view.spec.submitted, "Unknown"); }},
    {"SubmitLine", 20},
    {"Suspended", 10, RowKinds::All, [](const AccountingRow& row) { return fullSlurmDuration(row.job.suspendedTime()); }},
    {"SystemComment", 15},
    {"SystemCPU", 10},
    {"Timelimit", 10, RowKinds::Job, [](const AccountingRow& row) { return row.job.view.spec.runLimit == Seconds(0) ? "UNLIMITED" : fullSlurmDuration(row.job.view.spec.runLimit); }},
    {"TimelimitRaw", 10, RowKinds::Job, limitInMinutesText},
    {"TotalCPU", 10, RowKinds::All, [](const AccountingRow& row) { return slurmCpuTime(usedCpuTime(row)); }},
    {"TRESUsageInAve", 14},
    {"TRESUsageInMax", 14},
    {"TRESUsageInMaxNode", 18},
    {"TRESUsageInMaxTask", 18},
    {"TRESUsageInMin", 14},
    {"TRESUsageInMinNode", 18},
    {"TRESUsageInMinTask", 18},
    {"TRESUsageInTot", 14},
    {"TRESUsageOutAve", 15},
    {"TRESUsageOutMax", 15},
    {"TRESUsageOutMaxNode", 19},
    {"TRESUsageOutMaxTask", 19},
    {"TRESUsageOutMin", 15},
    {"TRESUsageOutMinNode", 19},
    {"TRESUsageOutMinTask", 19},
    {"TRESUsageOutTot", 15},
    {"UID", 6, RowKinds::Job, [](const AccountingRow& row) { return row.job.context.users.uidOf(row.job.jobClass().user); }},
    {"User", 9, RowKinds::Job, [](const AccountingRow& row) -> std::string { return row.job.jobClass().user; }},
    {"UserCPU", 10},
    {"WCKey", 10},
    {"WCKeyID", 10},
    {"WorkDir", 20, RowKinds::Job, [](const AccountingRow& row) { return row.job.workDir(); }, FieldSource::Details},
});

}  // namespace

std::span<const AccountingField> accountingFields() { return kAccountingFields; }

}  // namespace ferry
