#include <fmt/core.h>

#include <map>

#include "schema/logic/host_list.h"
#include "tests/bench/scripted_slurm/queries.h"
#include "tests/bench/scripted_slurm/row_format.h"

namespace ferry::bench {
namespace {

// The nodes of one line. They are alike in all that it shows, except for what it adds up.
struct NodeRow {
  const PartitionKind* partition = nullptr;
  std::span<const SlurmNode* const> nodes;

  [[nodiscard]] const SlurmNode& first() const { return *nodes.front(); }
  [[nodiscard]] const NodeKind& kind() const { return *first().kind; }
};

std::string namesIn(const NodeRow& row) {
  if (row.nodes.size() == 1) return row.first().name;
  std::vector<std::string> names;
  for (const SlurmNode* node : row.nodes) names.push_back(node->name);
  return compressHostList(names);
}

std::string cpusByState(const NodeRow& row) {
  std::size_t busy = 0;
  std::size_t idle = 0;
  std::size_t total = 0;
  for (const SlurmNode* node : row.nodes) {
    busy += node->allocated().cpus;
    if (node->health == NodeHealth::Up) idle += node->kind->cpus - node->allocated().cpus;
    total += node->kind->cpus;
  }
  return fmt::format("{}/{}/{}/{}", busy, idle, total - busy - idle, total);
}

std::string markedPartition(const NodeRow& row) {
  return std::string(row.partition->name) + (row.partition == kPartitionKinds.data() ? "*" : "");
}

using NodeField = Field<NodeRow>;
using Nodes = const NodeRow&;
constexpr std::array kNodeFields{
    NodeField{"NodeList", "N", namesIn},
    NodeField{"NodeHost", "n", namesIn},
    NodeField{"Nodes", "D", [](Nodes row) { return std::to_string(row.nodes.size()); }},
    NodeField{"Partition", "P", markedPartition},
    NodeField{"PartitionName", "R", [](Nodes row) { return std::string(row.partition->name); }},
    NodeField{"Available", "a", [](Nodes) { return std::string("up"); }},
    NodeField{"Time", "l",
              [](Nodes row) { return slurmDuration(3600 * row.partition->longestHours); }},
    NodeField{"DefaultTime", "L", [](Nodes) { return std::string("n/a"); }},
    NodeField{"Oversubscribe", "h", [](Nodes) { return std::string("NO"); }},
    NodeField{"MaxCPUsPerNode", "B", [](Nodes) { return std::string("UNLIMITED"); }},
    NodeField{"StateComplete", "", [](Nodes row) { return row.first().state(); }},
    NodeField{"CPUsState", "C", cpusByState},
    NodeField{"CPUs", "c", [](Nodes row) { return std::to_string(row.kind().cpus); }},
    NodeField{"Sockets", "X", [](Nodes) { return std::string("2"); }},
    NodeField{"Cores", "Y", [](Nodes row) { return std::to_string(row.kind().cpus / 2); }},
    NodeField{"Threads", "Z", [](Nodes) { return std::string("1"); }},
    NodeField{"Memory", "m", [](Nodes row) { return std::to_string(row.first().mebibytes); }},
    NodeField{"AllocMem", "",
              [](Nodes row) { return std::to_string(row.first().allocated().mebibytes); }},
    NodeField{"Disk", "d", [](Nodes) { return std::string("0"); }},
    NodeField{"Features", "f", [](Nodes row) { return row.first().features; }},
    NodeField{"features_act", "b", [](Nodes row) { return row.first().features; }},
    NodeField{"Gres", "G", [](Nodes row) { return row.first().gres(); }},
    NodeField{"GresUsed", "", [](Nodes row) { return row.first().gresUsed(); }}};

void appendGroups(const PartitionKind& partition, const SlurmNodes& nodes,
                  const RowFormat<NodeRow>& format, std::string& text) {
  std::map<std::string, std::vector<const SlurmNode*>> groups;
  for (const SlurmNode& node : nodes.all()) {
    if (std::ranges::count(node.partitions, &partition) == 0) continue;
    const std::array one{&node};
    groups[format.valuesExcept({"NodeList", "Nodes", "CPUsState"}, {&partition, one})].push_back(
        &node);
  }
  for (const auto& [values, alike] : groups) format.appendLine({&partition, alike}, text);
}

}  // namespace

std::string sinfo(const SlurmCall& call, const SlurmNodes& nodes) {
  const SlurmOptions options(
      call, "all,a exact,e Format=,O format=,o local Node,N noconvert noheader,h partition=,p");
  const RowFormat<NodeRow> format(columnsOf(call, options, "SINFO"), kNodeFields);
  const std::string wanted = options.value("partition");
  std::string text;
  if (!options.has("Node")) {
    for (const PartitionKind& partition : kPartitionKinds) {
      if (isAllowedBy(wanted, partition.name)) appendGroups(partition, nodes, format, text);
    }
    return text;
  }
  for (const SlurmNode& node : nodes.all()) {
    const std::array one{&node};
    for (const PartitionKind* partition : node.partitions) {
      if (isAllowedBy(wanted, partition->name)) format.appendLine({partition, one}, text);
    }
  }
  return text;
}

}  // namespace ferry::bench
