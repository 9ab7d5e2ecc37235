#include <fmt/core.h>

#include <algorithm>
#include <cctype>

#include "schema/logic/host_list.h"
#include "tests/bench/scripted_slurm/queries.h"

namespace ferry::bench {
namespace {

constexpr std::string_view kSlurmConfig = R"(Configuration data as of 2025-01-01T00:00:00
ClusterName             = west
MinJobAge               = 300 sec
PrivateData             = none
SelectType              = select/cons_tres
SelectTypeParameters    = CR_CPU_MEMORY
SLURM_VERSION           = 22.05.8
)";

std::string resourcesText(const SlurmNode& node, const Allocated& amounts) {
  if (amounts.cpus == 0) return "";
  const std::string gpus = amounts.gpus == 0 ? ""
                                             : fmt::format(",gres/gpu={0},gres/gpu:{1}={0}",
                                                           amounts.gpus, node.kind->name);
  return fmt::format("cpu={},mem={}M{}", amounts.cpus, amounts.mebibytes, gpus);
}

std::string nodeLine(const SlurmNode& node, bool withDetails) {
  std::string state = node.state();
  for (char& letter : state) letter = static_cast<char>(std::toupper(letter));
  std::string partitions;
  for (const PartitionKind* partition : node.partitions)
    partitions += fmt::format("{}{}", partitions.empty() ? "" : ",", partition->name);
  const Allocated taken = node.allocated();
  return fmt::format(
      "NodeName={0} Arch=x86_64 CoresPerSocket={1}  CPUAlloc={2} CPUEfctv={3} CPUTot={3} "
      "CPULoad={2}.00 AvailableFeatures={4} ActiveFeatures={4} Gres={5} NodeAddr={0} "
      "NodeHostName={0} Version=22.05.8 OS=Linux 6.1.0 #1 SMP  RealMemory={6} AllocMem={7} "
      "FreeMem={8} Sockets=2 Boards=1 State={9} ThreadsPerCore=1 TmpDisk=0 Weight=1 Owner=N/A "
      "MCS_label=N/A Partitions={10}  BootTime=2025-01-01T00:00:00 "
      "SlurmdStartTime=2025-01-01T00:00:00 LastBusyTime=2025-01-01T00:00:00 CfgTRES={11} "
      "AllocTRES={12} CapWatts=n/a CurrentWatts=0 AveWatts=0 ExtSensorsJoules=n/s "
      "ExtSensorsWatts=0 ExtSensorsTemp=n/s\n",
      node.name, node.kind->cpus / 2, taken.cpus, node.kind->cpus, node.features,
      node.gres() + (withDetails ? " GresDrain=N/A GresUsed=" + node.gresUsed() : ""),
      node.mebibytes, taken.mebibytes, node.mebibytes - taken.mebibytes, state, partitions,
      resourcesText(node, {node.kind->cpus, node.mebibytes, node.kind->gpus}),
      resourcesText(node, taken));
}

std::string partitionLine(const PartitionKind& partition, const SlurmNodes& nodes) {
  std::vector<std::string> names;
  std::size_t cpus = 0;
  for (const SlurmNode& node : nodes.all()) {
    if (std::ranges::count(node.partitions, &partition) == 0) continue;
    names.push_back(node.name);
    cpus += node.kind->cpus;
  }
  const std::size_t days = partition.longestHours / 24;
  return fmt::format(
      "PartitionName={} AllowGroups=ALL AllowAccounts=ALL AllowQos=ALL AllocNodes=ALL Default={} "
      "QoS=N/A DefaultTime=NONE DisableRootJobs=NO ExclusiveUser=NO GraceTime=0 Hidden=NO "
      "MaxNodes=UNLIMITED MaxTime={}{:02}:00:00 MinNodes=0 LLN=NO MaxCPUsPerNode=UNLIMITED "
      "Nodes={} PriorityJobFactor=1 PriorityTier=1 RootOnly=NO ReqResv=NO OverSubscribe=NO "
      "OverTimeLimit=NONE PreemptMode=OFF State=UP TotalCPUs={} TotalNodes={} "
      "SelectTypeParameters=NONE JobDefaults=(null) DefMemPerNode=UNLIMITED "
      "MaxMemPerNode=UNLIMITED\n",
      partition.name, &partition == kPartitionKinds.data() ? "YES" : "NO",
      days == 0 ? "" : fmt::format("{}-", days), partition.longestHours % 24,
      compressHostList(names), cpus, names.size());
}

}  // namespace

std::string scontrol(const SlurmCall& call, const SlurmNodes& nodes) {
  const SlurmOptions options(call, "all,a details,d local oneliner,o");
  const std::vector<std::string>& words = options.operands();
  const std::string topic = words.size() == 2 && words[0] == "show" ? words[1] : "";
  if (topic == "federation") return "";
  if (topic == "config") return std::string(kSlurmConfig);
  if (topic.starts_with("res")) return "No reservations in the system\n";
  if (topic.starts_with("lic")) return "No licenses configured in Slurm.\n";
  std::string text;
  if (options.has("oneliner") && topic.starts_with("node")) {
    for (const SlurmNode& node : nodes.all()) text += nodeLine(node, options.has("details"));
  } else if (options.has("oneliner") && topic.starts_with("part")) {
    for (const PartitionKind& partition : kPartitionKinds) text += partitionLine(partition, nodes);
  } else {
    for (const std::string& word : call.words) text += word + ' ';
    throw Unscripted(text);
  }
  return text;
}

}  // namespace ferry::bench
