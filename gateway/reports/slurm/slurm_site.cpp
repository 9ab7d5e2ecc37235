#include "gateway/reports/slurm/slurm_site.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <set>
#include <utility>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

std::string gresTextOf(const HostClass& host, bool onlyUsed) {
  std::vector<GpuGroup> groups = host.mixedGpus;
  if (groups.empty() && host.gpus > 0) groups = {{host.gpuModel, host.gpus, host.freeGpus}};
  std::vector<std::string> words;
  for (const GpuGroup& group : groups) {
    words.push_back(
        fmt::format("gpu:{}{}{}", group.model, group.model.empty() ? "" : ":",
                    group.gpus - (onlyUsed ? std::min(group.freeGpus, group.gpus) : 0)));
  }
  return syntax::join(words, ",");
}

std::set<std::string> peersOfQueue(const std::string& queue, const std::vector<Flow>& flows) {
  std::set<std::string> peers;
  for (const Flow& flow : flows) {
    if (flow.sends && flow.localQueue == queue) peers.insert(flow.cluster);
  }
  return peers;
}

}  // namespace

NodeStateNames namesOf(NodeState state) {
  constexpr std::array<NodeStateNames, 8> kNames{{{"idle~", "idle~", "IDLE+POWERED_DOWN"},
                                                  {"idle#", "idle#", "IDLE+POWERING_UP"},
                                                  {"unk*", "unknown*", "UNKNOWN+NOT_RESPONDING"},
                                                  {"down", "down", "DOWN"},
                                                  {"drain", "drained", "IDLE+DRAIN"},
                                                  {"mix", "mixed", "MIXED"},
                                                  {"alloc", "allocated", "ALLOCATED"},
                                                  {"idle", "idle", "IDLE"}}};
  return kNames.at(static_cast<std::size_t>(state));
}

NodeState SlurmNode::state() const {
  if (!cluster->problem.empty()) return NodeState::Unknown;
  switch (host->state) {
    case HostState::Closed:
      return NodeState::Drained;
    case HostState::Unavailable:
      return NodeState::Down;
    case HostState::Asleep:
      return NodeState::Asleep;
    case HostState::Booting:
      return NodeState::Booting;
    default:
      if (host->freeSlots >= host->slots) return NodeState::Idle;
      return host->freeSlots == 0 ? NodeState::Allocated : NodeState::Mixed;
  }
}

bool SlurmNode::isUsable() const {
  return state() != NodeState::Unknown && state() != NodeState::Down &&
         state() != NodeState::Drained;
}

std::uint64_t SlurmNode::allocatedCpus() const {
  const bool isBusy = state() == NodeState::Mixed || state() == NodeState::Allocated;
  return isBusy ? host->slots - host->freeSlots : 0;
}

std::uint64_t SlurmNode::allocatedMebibytes() const {
  if (allocatedCpus() == 0) return 0;
  return (host->memoryBytes - std::min(host->freeMemoryBytes, host->memoryBytes)) / bounds::kMiB;
}

std::string SlurmNode::features() const { return syntax::join(host->features, ","); }

std::string SlurmNode::gres() const { return gresTextOf(*host, false); }

std::string SlurmNode::usedGres() const { return gresTextOf(*host, true); }

std::string SlurmNode::reason() const {
  if (state() == NodeState::Unknown) return cluster->cluster + ": " + cluster->problem;
  if (state() == NodeState::Drained) return "closed";
  return state() == NodeState::Down ? "unavailable" : "";
}

std::string_view SlurmPartition::state() const {
  if (queue->closed) return queue->inactive ? "INACTIVE" : "DRAIN";
  return queue->inactive ? "DOWN" : "UP";
}

std::string SlurmPartition::allowedGroups() const {
  return queue->users.empty() ? "all" : syntax::join(syntax::splitWords(queue->users), ",");
}

SlurmSite::SlurmSite(QueueList queues, HostList hosts, const std::vector<Flow>& flows,
                     const std::vector<std::string>& clusters)
    : queues_(std::move(queues)), hosts_(std::move(hosts)) {
  for (const ClusterHosts& cluster : hosts_.clusters) {
    if (!clusters.empty() && std::ranges::count(clusters, cluster.cluster) == 0) continue;
    for (const HostClass& host : cluster.hosts) {
      for (std::string& name : expandHostList(host.names))
        nodes_.push_back({std::move(name), &cluster, &host});
    }
  }
  std::ranges::stable_sort(nodes_, isEarlierHost, &SlurmNode::name);
  for (const QueueStatus& queue : queues_.queues) {
    std::set<std::string> ownHosts;
    for (const std::string& list : queue.hostLists) {
      for (std::string& name : expandHostList(list)) ownHosts.insert(std::move(name));
    }
    const std::set<std::string> peers = peersOfQueue(queue.name, flows);
    SlurmPartition& partition = partitions_.emplace_back(SlurmPartition{&queue});
    for (const SlurmNode& node : nodes_) {
      if (node.cluster == &hosts_.clusters.front() ? ownHosts.contains(node.name)
                                                   : peers.contains(node.cluster->cluster))
        partition.nodes.push_back(&node);
    }
  }
}

std::string nodeListOf(const std::vector<const SlurmNode*>& nodes) {
  std::vector<std::string> names;
  for (const SlurmNode* node : nodes) names.push_back(node->name);
  sortHosts(names);
  return compressHostList(names);
}

}  // namespace ferry
