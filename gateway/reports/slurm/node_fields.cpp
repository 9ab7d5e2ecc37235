#include "gateway/reports/slurm/node_fields.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <limits>
#include <map>
#include <set>
#include <string>
#include <string_view>
#include <utility>

#include "gateway/reports/slurm/slurm_job.h"
#include "gateway/reports/slurm/slurm_text.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

// The letters of the fields that add nodes up, and of those that show a range of sizes.
constexpr std::string_view kSummingLetters = "ACDFN";
constexpr std::string_view kRangeLetters = "cdmzX";

SlurmCell ofFirstNode(const NodeGroup& row, SlurmCell (*cell)(const SlurmNode&)) {
  return row.nodes.empty() ? SlurmCell{"n/a"} : cell(*row.nodes.front());
}

template <class Amount>
SlurmCell sizeRangeCell(const NodeGroup& row, Amount HostClass::* amount, std::uint64_t unit) {
  std::set<std::uint64_t> sizes;
  for (const SlurmNode* node : row.nodes) sizes.insert(node->host->*amount / unit);
  SlurmCell cell = numberCell(sizes.empty() ? 0 : *sizes.begin());
  if (sizes.size() > 1) cell.text += '+';
  return cell;
}

SlurmCell partitionTimeCell(Seconds time, const char* none) {
  if (time == Seconds(0)) return {none, std::numeric_limits<std::int64_t>::max()};
  return {shortSlurmDuration(time), time.count()};
}

SlurmCell availabilityCell(const NodeGroup& row) {
  const std::string_view state = row.partition->state();
  return {state == "INACTIVE" ? "inact" : syntax::lowerCase(state)};
}

SlurmCell cpuCountsCell(const NodeGroup& row) {
  std::uint64_t allocated = 0;
  std::uint64_t usable = 0;
  std::uint64_t total = 0;
  for (const SlurmNode* node : row.nodes) {
    allocated += node->allocatedCpus();
    usable += node->isUsable() ? node->host->slots : 0;
    total += node->host->slots;
  }
  return {fmt::format("{}/{}/{}/{}", allocated, usable - allocated, total - usable, total)};
}

SlurmCell busyAndIdleCell(const NodeGroup& row) {
  const auto busy = std::ranges::count_if(
      row.nodes, [](const SlurmNode* node) { return node->allocatedCpus() > 0; });
  return {
      fmt::format("{}/{}", busy, std::ranges::count_if(row.nodes, &SlurmNode::isUsable) - busy)};
}

SlurmCell nodeCountsCell(const NodeGroup& row) {
  return {
      fmt::format("{}/{}/{}", busyAndIdleCell(row).text,
                  std::ssize(row.nodes) - std::ranges::count_if(row.nodes, &SlurmNode::isUsable),
                  row.nodes.size())};
}

constexpr auto kNodeFields = std::to_array<SlurmField<NodeGroup>>({
    {"AllocMem", 0, "ALLOCMEM", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return numberCell(node.allocatedMebibytes()); }); }},
    {"Available", 'a', "AVAIL", availabilityCell},
    {"Cluster", 'V', "CLUSTER", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{node.cluster->cluster}; }); }},
    {"CPUs", 'c', "CPUS", [](const NodeGroup& row) { return sizeRangeCell(row, &HostClass::slots, 1); }},
    {"CPUsState", 'C', "CPUS(A/I/O/T)", cpuCountsCell},
    {"DefaultTime", 'L', "DEFAULTTIME", [](const NodeGroup& row) { return partitionTimeCell(row.partition->queue->defaults.runTime, "n/a"); }},
    {"Disk", 'd', "TMP_DISK", [](const NodeGroup& row) { return sizeRangeCell(row, &HostClass::tmpBytes, bounds::kMiB); }},
    {"Features", 'f', "AVAIL_FEATURES", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{orNull(node.features())}; }); }},
    {"features_act", 'b', "ACTIVE_FEATURES", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{orNull(node.features())}; }); }},
    {"Gres", 'G', "GRES", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{orNull(node.gres())}; }); }},
    {"GresUsed", 0, "GRES_USED", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{orNull(node.usedGres())}; }); }},
    {"Groups", 'g', "GROUPS", [](const NodeGroup& row) { return SlurmCell{row.partition->allowedGroups()}; }},
    {"Memory", 'm', "MEMORY", [](const NodeGroup& row) { return sizeRangeCell(row, &HostClass::memoryBytes, bounds::kMiB); }},
    {"NodeAddr", 'o', "NODE_ADDR", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{node.name}; }); }},
    {"NodeAI", 'A', "NODES(A/I)", busyAndIdleCell},
    {"NodeAIOT", 'F', "NODES(A/I/O/T)", nodeCountsCell},
    {"NodeHost", 'n', "HOSTNAMES", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{node.name}; }); }},
    {"NodeList", 'N', "NODELIST", [](const NodeGroup& row) { return SlurmCell{nodeListOf(row.nodes)}; }},
    {"Nodes", 'D', "NODES", [](const NodeGroup& row) { return numberCell(row.nodes.size()); }},
    {"Partition", 'P', "PARTITION", [](const NodeGroup& row) { return SlurmCell{row.partition->queue->name + (row.partition->queue->isDefault ? "*" : "")}; }},
    {"PartitionName", 'R', "PARTITION", [](const NodeGroup& row) { return SlurmCell{row.partition->queue->name}; }},
    {"PriorityTier", 'p', "PRIO_TIER", [](const NodeGroup& row) { return numberCell(row.partition->queue->priority); }},
    {"Reason", 'E', "REASON", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{node.isUsable() ? "none" : node.reason()}; }); }},
    {"SocketCoreThread", 'z', "S:C:T", [](const NodeGroup& row) { return SlurmCell{sizeRangeCell(row, &HostClass::slots, 1).text + ":1:1"}; }},
    {"Sockets", 'X', "SOCKETS", [](const NodeGroup& row) { return sizeRangeCell(row, &HostClass::slots, 1); }},
    {"StateCompact", 't', "STATE", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{std::string(namesOf(node.state()).brief)}; }); }},
    {"StateComplete", 0, "STATECOMPLETE", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{syntax::lowerCase(namesOf(node.state()).record)}; }); }},
    {"StateLong", 'T', "STATE", [](const NodeGroup& row) { return ofFirstNode(row, [](const SlurmNode& node) { return SlurmCell{std::string(namesOf(node.state()).full)}; }); }},
    {"Time", 'l', "TIMELIMIT", [](const NodeGroup& row) { return partitionTimeCell(row.partition->queue->ceilings.runTime, "infinite"); }},
    unsetField<NodeGroup>("AllocNodes", 'S', "ALLOCNODES", "all"),
    unsetField<NodeGroup>("Comment", 0, "COMMENT", "(null)"),
    unsetField<NodeGroup>("Cores", 'Y', "CORES", "1"),
    unsetField<NodeGroup>("CPUsLoad", 'O', "CPU_LOAD", "N/A"),
    unsetField<NodeGroup>("FreeMem", 'e', "FREE_MEM", "N/A"),
    unsetField<NodeGroup>("MaxCPUsPerNode", 'B', "MAX_CPUS_PER_NODE", "UNLIMITED"),
    unsetField<NodeGroup>("OverSubscribe", 'h', "OVERSUBSCRIBE", "NO"),
    unsetField<NodeGroup>("PreemptMode", 'M', "PREEMPT_MODE", "OFF"),
    unsetField<NodeGroup>("PriorityJobFactor", 'I', "PRIO_JOB_FACTOR", "1"),
    unsetField<NodeGroup>("Reservation", 'i', "RESERVATION", ""),
    unsetField<NodeGroup>("Root", 'r', "ROOT", "no"),
    unsetField<NodeGroup>("Size", 's', "JOB_SIZE", "1-infinite"),
    unsetField<NodeGroup>("Threads", 'Z', "THREADS", "1"),
    unsetField<NodeGroup>("TimeStamp", 'H', "TIMESTAMP", "Unknown"),
    unsetField<NodeGroup>("User", 'u', "USER", "Unknown"),
    unsetField<NodeGroup>("UserLong", 'U', "USER", "Unknown"),
    unsetField<NodeGroup>("Version", 'v', "VERSION", "N/A"),
    unsetField<NodeGroup>("Weight", 'w', "WEIGHT", "1"),
});

bool separatesNodes(const SlurmField<NodeGroup>& field, NodeGrouping grouping) {
  return kSummingLetters.find(field.letter) == std::string_view::npos &&
         (grouping != NodeGrouping::Loose ||
          kRangeLetters.find(field.letter) == std::string_view::npos);
}

// The nodes in the order of their rows.
std::vector<const SlurmNode*> byNodeState(std::vector<const SlurmNode*> nodes) {
  std::ranges::stable_sort(nodes, {}, &SlurmNode::state);
  return nodes;
}

}  // namespace

std::span<const SlurmField<NodeGroup>> nodeFields() { return kNodeFields; }

std::vector<NodeGroup> groupNodes(std::span<const SlurmPartition> partitions,
                                  const std::vector<const SlurmField<NodeGroup>*>& fields,
                                  NodeGrouping grouping) {
  const bool namesPartitions = std::ranges::any_of(
      fields, [](const SlurmField<NodeGroup>* field) { return field->title == "PARTITION"; });
  std::vector<NodeGroup> groups;
  std::map<std::vector<std::string>, std::size_t> places;
  std::set<std::pair<std::size_t, const SlurmNode*>> members;
  for (const SlurmPartition& partition : partitions) {
    if (grouping == NodeGrouping::EachNode) {
      for (const SlurmNode* node : partition.nodes) groups.push_back({&partition, {node}});
      continue;
    }
    if (partition.nodes.empty() && namesPartitions) groups.push_back({&partition});
    for (const SlurmNode* node : byNodeState(partition.nodes)) {
      std::vector<std::string> key;
      for (const SlurmField<NodeGroup>* field : fields) {
        if (separatesNodes(*field, grouping)) key.push_back(field->of({&partition, {node}}).text);
      }
      const auto [place, isNew] = places.try_emplace(std::move(key), groups.size());
      if (isNew) groups.push_back({&partition});
      if (members.emplace(place->second, node).second) groups[place->second].nodes.push_back(node);
    }
  }
  // The site keeps its nodes in one list, in the order of their names.
  if (grouping == NodeGrouping::EachNode)
    std::ranges::stable_sort(groups, {},
                             [](const NodeGroup& group) { return group.nodes.front(); });
  return groups;
}

}  // namespace ferry
