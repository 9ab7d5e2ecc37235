#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "gateway/commands/slurm/query_options.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/reports/slurm/node_fields.h"
#include "gateway/syntax/slurm/field_formats.h"
#include "gateway/syntax/words.h"
#include "platform/host.h"

namespace ferry {
namespace {

const char* defaultSinfoFormat(const LongArguments& arguments) {
  const bool isLong = arguments.has("long");
  if (arguments.has("summarize")) return "%#9P %.5a %.10l %.16F %N";
  if (arguments.has("Node")) {
    return isLong ? "%#9N %.6D %.#9P %.11T %4c %.8z %.6m %.8d %.6w %.8f %20E"
                  : "%#9N %.6D %.#9P %6t";
  }
  if (arguments.has("list-reasons")) return isLong ? "%20E %12U %19H %6t %N" : "%20E %9u %19H %N";
  return isLong ? "%#9P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %.11i %N"
                : "%#9P %.5a %.10l %.6D %.6t %N";
}

syntax::SlurmFormat sinfoFormat(const LongArguments& arguments) {
  if (syntax::lowerCase(arguments.value("format")) == "%all") return everyLetterOf(nodeFields());
  if (arguments.has("format")) return syntax::parseLetterFormat(arguments.value("format"));
  if (arguments.has("Format")) return syntax::parseNamedFormat(arguments.value("Format"));
  return syntax::parseLetterFormat(defaultSinfoFormat(arguments));
}

// The states that a word of --states stands for.
std::set<NodeState> nodeStatesCalled(const std::string& typed) {
  const std::vector<std::pair<std::string_view, std::set<NodeState>>> names{
      {"allocated", {NodeState::Allocated, NodeState::Mixed}},
      {"completing", {}},
      {"down", {NodeState::Down}},
      {"drained", {NodeState::Drained}},
      {"draining", {}},
      {"drng", {}},
      {"fail", {}},
      {"future", {}},
      {"idle", {NodeState::Idle, NodeState::Asleep, NodeState::Booting}},
      {"maint", {}},
      {"mixed", {NodeState::Mixed}},
      {"no_respond", {NodeState::Unknown}},
      {"planned", {}},
      {"powered_down", {NodeState::Asleep}},
      {"powering_down", {}},
      {"powering_up", {NodeState::Booting}},
      {"reserved", {}},
      {"resv", {}},
      {"unknown", {NodeState::Unknown}}};
  for (const auto& [name, states] : names) {
    if (abbreviates(typed, name)) return states;
  }
  throw syntax::Error("Invalid node state specified: " + syntax::excerpt(typed));
}

// The partitions that the options choose, each with only its chosen nodes.
std::vector<SlurmPartition> chosenPartitions(const SlurmSite& site,
                                             const LongArguments& arguments) {
  const std::vector<std::string> queues = listedWith(arguments, "partition");
  const std::set<std::string> nodes = chosenNodes(arguments, "nodes");
  const std::vector<std::string> words = listedWith(arguments, "states");
  const bool anyState = words.empty() || syntax::lowerCase(words.front()) == "all";
  std::set<NodeState> states;
  for (const std::string& word : anyState ? std::vector<std::string>() : words)
    states.merge(nodeStatesCalled(word));
  const auto isLeftOut = [&](const SlurmNode* node) {
    const bool silent = node->state() == NodeState::Unknown;
    return (!nodes.empty() && !nodes.contains(node->name)) ||
           (!anyState && !states.contains(node->state())) ||
           (arguments.has("list-reasons") && node->isUsable()) ||
           arguments.has(silent ? "responding" : "dead");
  };
  std::vector<SlurmPartition> chosen;
  for (const SlurmPartition& partition : site.partitions()) {
    if (queues.empty() || std::ranges::count(queues, partition.queue->name) > 0)
      std::erase_if(chosen.emplace_back(partition).nodes, isLeftOut);
  }
  return chosen;
}

std::string sinfoTable(const SlurmSite& site, const LongArguments& arguments) {
  SlurmListing<NodeGroup> listing(nodeFields(), sinfoFormat(arguments),
                                  syntax::parseSlurmSort(arguments.value("sort")));
  NodeGrouping grouping = arguments.has("exact") ? NodeGrouping::Exact : NodeGrouping::Loose;
  if (arguments.has("Node")) grouping = NodeGrouping::EachNode;
  const std::vector<SlurmPartition> partitions = chosenPartitions(site, arguments);
  for (const NodeGroup& group : groupNodes(partitions, listing.fields(), grouping))
    listing.add(group);
  return listing.text(!arguments.has("noheader"));
}

int runSinfo(const LongArguments& given) {
  LongArguments arguments = withVariables(
      given,
      {{"SINFO_PARTITION", "partition"}, {"SINFO_SORT", "sort"}, {"SLURM_CLUSTERS", "clusters"}});
  if (!arguments.has("Format") && !arguments.has("summarize") && !arguments.has("Node") &&
      !arguments.has("list-reasons"))
    arguments = withVariables(std::move(arguments), {{"SINFO_FORMAT", "format"}});
  refuseLongOptions(arguments, "iterate json reservation yaml");
  if (!arguments.operands.empty())
    throw syntax::Error("Unrecognized option: " + syntax::excerpt(arguments.operands.front()));
  Session session;
  const bool header = !arguments.has("noheader");
  std::vector<std::string> sections;
  for (const std::string& cluster : chosenClusters(session, arguments)) {
    sections.push_back((header ? "CLUSTER: " + cluster + '\n' : "") +
                       sinfoTable(describeSlurmSite(session, {cluster}), arguments));
  }
  if (sections.empty()) sections.push_back(sinfoTable(describeSlurmSite(session, {}), arguments));
  if (header && arguments.has("long")) print(listingDateLine(wallNow()));
  print(syntax::join(sections, header ? "\n" : ""));
  return 0;
}

}  // namespace

constexpr SlurmCommand kSinfo{
    .name = "sinfo",
    .summary = "Show the queues as partitions, with their nodes",
    .help = R"(Usage: sinfo [options]

A partition has the nodes of this cluster that its queue uses, and those of the clusters that it
sends jobs to. Lists have commas between their entries.
  -p, --partition names, -n, --nodes nodes, -M, --clusters names
  -t, --states states      such as idle,mixed
  -R, --list-reasons       only nodes that cannot be used, with the reason
  -N, --Node               a line for each node
  -s, --summarize          a line for each partition
  -e, --exact              a line for each size of node
  -l, --long               more columns
  -o, --format format      columns by letter, such as "%P %l %c %m %G"
  -O, --Format fields      columns by name, such as NodeList,Cluster,GresUsed:40
  -S, --sort letters       the order, such as -m
  -h, --noheader           no header line

Example: sinfo -N -o "%N %V %T %C"
)",
    .options =
        [] {
          return std::string(
              "all/a clusters/M: cluster/M: dead/d exact/e federation format/o: Format/O: future/F "
              "help hide iterate/i: json:: list-reasons/R local long/l noconvert Node/N nodes/n: "
              "noheader/h partition/p: reservation/T responding/r sort/S: states/t: summarize/s "
              "usage verbose/v version/V yaml::");
        },
    .run = runSinfo};

}  // namespace ferry
