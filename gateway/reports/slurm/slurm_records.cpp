#include "gateway/reports/slurm/slurm_records.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>

#include "gateway/reports/job_facts.h"
#include "gateway/reports/slurm/slurm_text.h"
#include "gateway/syntax/words.h"
#include "platform/text.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

std::string limitOr(Seconds limit, const char* none) {
  return limit == Seconds(0) ? none : fullSlurmDuration(limit);
}

std::string jobRecordHeading(const SlurmJob& job) {
  std::string line = "JobId=" + job.rawId();
  if (job.view.ref.index != 0)
    line += fmt::format(" ArrayJobId={} ArrayTaskId={}", job.arrayId(), job.taskText());
  const std::uint32_t limit =
      job.details() == nullptr ? job.foldedLimit : job.details()->arrayLimit;
  if (limit != 0 && limit < bounds::kArrayElements)
    line += fmt::format(" ArrayTaskThrottle={}", limit);
  return line + " JobName=" + job.view.spec.name;
}

void addJobState(const SlurmJob& job, SlurmRecord& record) {
  const JobView& view = job.view;
  const std::string& user = job.jobClass().user;
  const UserIds& ids = job.context.users;
  const auto time = [&](WallTime moment) { return job.context.timeText(moment, "Unknown"); };
  record.insert(
      record.end(),
      {fmt::format("UserId={}({}) GroupId={}({}) MCS_label=N/A", user, ids.uidOf(user),
                   ids.groupOf(user), ids.gidOf(user)),
       fmt::format("Priority={} Nice=0 Account={} QOS=normal", job.priority(),
                   orNull(job.jobClass().project)),
       fmt::format("JobState={} Reason={} Dependency={}", longNameOf(slurmStateOf(view)),
                   slurmReasonOf(view), orNull(job.dependency())),
       fmt::format("Requeue={:d} Restarts={} BatchFlag={:d} Reboot=0 ExitCode={}",
                   view.spec.rerunnable, restartsOf(view), job.isBatch(), slurmExitOf(view).text()),
       fmt::format("RunTime={} TimeLimit={} TimeMin=N/A", fullSlurmDuration(job.runTime()),
                   limitOr(view.spec.runLimit, "UNLIMITED")),
       fmt::format("SubmitTime={} EligibleTime={}", time(view.spec.submitted),
                   time(job.eligibleTime())),
       "AccrueTime=" + time(job.eligibleTime()),
       fmt::format("StartTime={} EndTime={} Deadline=N/A", time(job.startTime()),
                   time(job.endTime()))});
}

void addJobResources(const SlurmJob& job, SlurmRecord& record) {
  const bool started = startOf(job.view) != nullptr;
  const SlurmMemory memory = job.memory();
  record.insert(record.end(),
                {fmt::format("Partition={} AllocNode:Sid={}:0 Cluster={}", *job.jobClass().queue,
                             *job.view.spec.fromHost, job.cluster()),
                 fmt::format("ReqNodeList={} ExcNodeList=(null)", orNull(job.requiredNodes())),
                 "NodeList=" + job.nodeList()});
  if (started) record.push_back("BatchHost=" + job.batchHost());
  record.insert(record.end(),
                {fmt::format("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={} ReqB:S:C:T=0:0:*:*",
                             job.nodes(), job.cpus(), job.tasks(), job.cpusPerTask()),
                 "ReqTRES=" + job.trackedResources(),
                 "AllocTRES=" + (started ? job.trackedResources() : "(null)"),
                 fmt::format("MinCPUsNode={} MinMemory{}={} MinTmpDiskNode=0", job.cpusPerTask(),
                             memory.perCpu ? "CPU" : "Node", slurmMebibytes(memory.mebibytes, {})),
                 fmt::format("Features={} DelayBoot=00:00:00", orNull(job.features())),
                 fmt::format("OverSubscribe={} Contiguous=0 Licenses=(null) Network=(null)",
                             job.jobClass().requirement.exclusive ? "NO" : "OK")});
}

}  // namespace

SlurmRecord jobRecord(const SlurmJob& job) {
  SlurmRecord record{jobRecordHeading(job)};
  addJobState(job, record);
  addJobResources(job, record);
  const auto addIfSet = [&](const char* key, const std::string& value) {
    if (!value.empty()) record.push_back(fmt::format("{}={}", key, value));
  };
  addIfSet("Reservation", reservationNameOf(job.view));
  record.push_back("Command=" + orNull(job.command()));
  record.push_back("WorkDir=" + orNull(job.workDir()));
  addIfSet("Comment", job.comment());
  addIfSet("StdErr", job.errorFile());
  addIfSet("StdIn", job.inputFile());
  addIfSet("StdOut", job.outputFile());
  addIfSet("TresPerNode", job.gpusPer(Per::Host));
  addIfSet("TresPerTask", job.gpusPer(Per::Task));
  return record;
}

SlurmRecord partitionRecord(const SlurmPartition& partition) {
  const QueueStatus& queue = *partition.queue;
  std::uint64_t cpus = 0;
  std::uint64_t gpus = 0;
  std::uint64_t mebibytes = 0;
  for (const SlurmNode* node : partition.nodes) {
    cpus += node->host->slots;
    gpus += node->host->gpus;
    mebibytes += node->host->memoryBytes / bounds::kMiB;
  }
  const std::string groups = partition.allowedGroups();
  return {"PartitionName=" + queue.name,
          fmt::format("AllowGroups={} AllowAccounts=ALL AllowQos=ALL",
                      groups == "all" ? "ALL" : groups),
          fmt::format("AllocNodes=ALL Default={} QoS=N/A", queue.isDefault ? "YES" : "NO"),
          fmt::format("DefaultTime={} DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO",
                      limitOr(queue.defaults.runTime, "NONE")),
          fmt::format("MaxNodes=UNLIMITED MaxTime={} MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED",
                      limitOr(queue.ceilings.runTime, "UNLIMITED")),
          "Nodes=" + orNull(nodeListOf(partition.nodes)),
          fmt::format("PriorityJobFactor=1 PriorityTier={} RootOnly=NO ReqResv=NO OverSubscribe=NO",
                      queue.priority),
          "OverTimeLimit=NONE PreemptMode=OFF",
          fmt::format("State={} TotalCPUs={} TotalNodes={} SelectTypeParameters=NONE",
                      partition.state(), cpus, partition.nodes.size()),
          "JobDefaults=(null)",
          "DefMemPerNode=UNLIMITED MaxMemPerNode=UNLIMITED",
          fmt::format("TRES=cpu={},mem={},node={},billing={}{}", cpus,
                      slurmMebibytes(mebibytes, {}), partition.nodes.size(), cpus,
                      gpus == 0 ? "" : fmt::format(",gres/gpu={}", gpus))};
}

SlurmRecord nodeRecord(const SlurmNode& node, std::span<const SlurmPartition> partitions) {
  const HostClass& host = *node.host;
  const std::uint64_t mebibytes = host.memoryBytes / bounds::kMiB;
  std::vector<std::string> names;
  for (const SlurmPartition& partition : partitions) {
    if (std::ranges::binary_search(partition.nodes, &node)) names.push_back(partition.queue->name);
  }
  const auto resources = [](std::uint64_t cpus, std::uint64_t memory, std::uint64_t gpus) {
    return fmt::format("cpu={},mem={}{}", cpus, slurmMebibytes(memory, {}),
                       gpus == 0 ? "" : fmt::format(",gres/gpu={}", gpus));
  };
  SlurmRecord record{
      fmt::format("NodeName={} Arch={} CoresPerSocket=1", node.name,
                  orNull(syntax::lowerCase(host.type))),
      fmt::format("CPUAlloc={} CPUEfctv={} CPUTot={} CPULoad=N/A", node.allocatedCpus(), host.slots,
                  host.slots),
      "AvailableFeatures=" + orNull(node.features()),
      "ActiveFeatures=" + orNull(node.features()),
      "Gres=" + orNull(node.gres()),
      fmt::format("NodeAddr={0} NodeHostName={0} Cluster={1}", node.name, node.cluster->cluster),
      fmt::format("RealMemory={} AllocMem={} FreeMem=N/A Sockets={} Boards=1", mebibytes,
                  node.allocatedMebibytes(), host.slots),
      fmt::format("State={} ThreadsPerCore=1 TmpDisk={} Weight=1 Owner=N/A MCS_label=N/A",
                  namesOf(node.state()).record, host.tmpBytes / bounds::kMiB),
      "Partitions=" + syntax::join(names, ","),
      "CfgTRES=" + resources(host.slots, mebibytes, host.gpus),
      "AllocTRES=" + (node.allocatedCpus() == 0
                          ? ""
                          : resources(node.allocatedCpus(), node.allocatedMebibytes(),
                                      host.gpus - std::min(host.freeGpus, host.gpus)))};
  if (!node.isUsable()) record.push_back("Reason=" + node.reason());
  return record;
}

std::string recordText(const SlurmRecord& record, bool oneLine) {
  std::vector<std::string> lines;
  for (const std::string& line : record) lines.push_back(printable(line));
  return oneLine ? syntax::join(lines, " ") + '\n' : syntax::join(lines, "\n   ") + "\n\n";
}

}  // namespace ferry
