#include "cluster_adapter/slurm/node_table.h"

#include <fmt/core.h>

#include <algorithm>

#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/slurm/fields.h"
#include "cluster_adapter/slurm/gres.h"
#include "cluster_adapter/slurm/sbatch_options.h"
#include "platform/host.h"
#include "platform/text.h"
#include "schema/bounds.h"
#include "schema/logic/amounts.h"
#include "schema/logic/host_list.h"

namespace ferry::slurm {
namespace {

// One line of `Key=value` words.
class Record {
 public:
  explicit Record(std::string_view line) {
    while (!line.empty()) {
      std::string_view value = takeField(line, " ");
      const std::string_view key = takeField(value, "=");
      // A node's line goes on with free text, such as the reason for which it was drained.
      if (key == "BootTime") break;
      fields_.emplace_back(key, value == "(null)" ? "" : value);
    }
  }

  [[nodiscard]] std::string_view text(std::string_view key) const {
    const auto found = std::ranges::find(fields_, key, &Field::first);
    return found == fields_.end() ? "" : found->second;
  }
  [[nodiscard]] std::uint32_t number(std::string_view key) const {
    return leadingNumber(text(key));
  }

 private:
  using Field = std::pair<std::string_view, std::string_view>;
  std::vector<Field> fields_;
};

HostState stateOf(std::string_view flags) {
  const std::string parts = fmt::format("+{}+", flags);
  // A node is given its job a moment before it is woken, and does not respond until it is up.
  const bool wakes = mentions(parts, {"+POWERING_UP+", "+POWER_UP+"}) ||
                     (mentions(parts, {"+POWERED_DOWN+"}) && mentions(parts, {"+ALLOC", "+MIX"}));
  if (wakes && !mentions(parts, {"+DOWN+", "+DRAIN"})) return HostState::Booting;
  const bool sleeps = mentions(parts, {"+POWER"});
  if (mentions(parts, {"+DOWN+", "+UNKNOWN+", "+FUTURE+", "+FAIL", "+INVAL"}) ||
      (!sleeps && mentions(parts, {"+NOT_RESPONDING+"})))
    return HostState::Unavailable;
  if (mentions(parts, {"+DRAIN", "+RESERVED+", "+MAINT", "+REBOOT"})) return HostState::Closed;
  return sleeps ? HostState::Asleep : HostState::Open;
}

// Counts by model, from `gpu:2` or `gpu:a100:2(S:0,1),nic:1`.
std::map<std::string, std::uint32_t> gpusOf(std::string_view resources) {
  std::map<std::string, std::uint32_t> counts;
  for (const Gres& gres : gresIn(resources)) {
    if (gres.name == "gpu" && gres.count > 0)
      counts[gres.type] += static_cast<std::uint32_t>(gres.count);
  }
  return counts;
}

void addGpus(const Record& node, HostClass& host) {
  std::map<std::string, std::uint32_t> used = gpusOf(node.text("GresUsed"));
  for (const auto& [model, count] : gpusOf(node.text("Gres"))) {
    host.gpus += count;
    host.mixedGpus.push_back({model, count, amountLeft(count, used[model])});
  }
  host.freeGpus = host.gpus;
  for (const auto& [model, count] : used) host.freeGpus = amountLeft(host.freeGpus, count);
  if (host.mixedGpus.size() != 1) return;
  host.gpuModel = host.mixedGpus.front().model;
  host.mixedGpus = {};
}

// A node that has not reported has `N/A` for both figures.
HostLoad loadOf(const Record& node) {
  HostLoad load =
      loadFromAverage(node.text("NodeName"), node.text("CPULoad"), node.number("CPUTot"));
  if (const auto megabytes = wholeNumber<std::uint32_t>(node.text("FreeMem")))
    load.freeMemoryBytes = *megabytes * bounds::kMiB;
  return load;
}

void takeOutOfService(HostClass& host) {
  if (host.state == HostState::Open || host.state == HostState::Asleep)
    host.state = HostState::Closed;
}

void setAside(std::vector<HostClass>& hosts, std::uint64_t cpus) {
  for (HostClass& host : hosts) {
    if (host.state != HostState::Open) continue;
    const auto taken = static_cast<std::uint32_t>(std::min<std::uint64_t>(cpus, host.freeSlots));
    host.freeSlots -= taken;
    cpus -= taken;
  }
}

std::string pastBound(std::size_t bound, std::string_view what) {
  return fmt::format("Slurm has more than {} {}, which is the most that Ferry supports", bound,
                     what);
}

}  // namespace

void NodeTable::readPartitions(std::string_view text) {
  partitions_.clear();
  defaultPartition_.clear();
  tooManyPartitions_ = false;
  while (!text.empty()) {
    const Record record(takeField(text, "\n"));
    const std::string name(record.text("PartitionName"));
    if (name.empty()) continue;
    tooManyPartitions_ = partitions_.size() == bounds::kPartitions;
    if (tooManyPartitions_) return;
    const Seconds longest = durationOf(record.text("MaxTime"));
    const std::string_view usual = record.text("DefaultTime");
    // With a DefaultTime of 0, which is printed in digits, Slurm takes no job that lacks a limit.
    const bool shorter =
        mentions(usual, {":"}) && (durationOf(usual) < longest || longest == Seconds(0));
    // Slurm 26.05 prints `Exclusive=NODE` where earlier releases print `OverSubscribe=EXCLUSIVE`.
    const bool whole = record.text("OverSubscribe") == "EXCLUSIVE" ||
                       record.text("ExclusiveTopo") == "YES" ||
                       isOneOf(record.text("Exclusive"), {"NODE", "TOPO"});
    partitions_[name] = {.times = {longest, shorter},
                         .up = record.text("State") == "UP",
                         .inactive = record.text("State") == "INACTIVE",
                         .givesWholeNodes = whole,
                         .mostCpus = record.number("MaxCPUsPerNode")};
    if (record.text("Default") == "YES") defaultPartition_ = name;
  }
}

NodeTable::Node NodeTable::nodeOf(std::string_view line) {
  const Record node(line);
  // CPUEfctv leaves out the CPUs of CoreSpecCount and CpuSpecList.
  const std::uint32_t cpus = node.number(node.text("CPUEfctv").empty() ? "CPUTot" : "CPUEfctv");
  const std::uint32_t memory = amountLeft(node.number("RealMemory"), node.number("MemSpecLimit"));
  HostClass host{.hosts = 1,
                 .slots = cpus,
                 .freeSlots = amountLeft(cpus, node.number("CPUAlloc")),
                 .memoryBytes = memory * bounds::kMiB,
                 .freeMemoryBytes = amountLeft(memory, node.number("AllocMem")) * bounds::kMiB,
                 .names = std::string(node.text("NodeName")),
                 .state = stateOf(node.text("State")),
                 .type = hostType(),
                 .tmpBytes = node.number("TmpDisk") * bounds::kMiB};
  for (const std::string_view feature : partsOf(node.text("AvailableFeatures"), ","))
    host.features.emplace_back(feature);
  addGpus(node, host);
  host.resources = countedGres(node.text("Gres"), node.text("GresUsed"));
  // ThreadsPerCore would mislead, since a site may define a CPU as a whole core.
  const std::uint32_t cores = node.number("Sockets") * node.number("CoresPerSocket");
  return {.host = std::move(host),
          .cpusPerCore = cores == 0 ? 1 : std::max(node.number("CPUTot") / cores, 1U),
          .keptForOthers = !isOneOf(node.text("Owner"), {"", "N/A"}) ||
                           mentions(node.text("State"), {"BLOCKED"}),
          .partitions = std::string(node.text("Partitions")),
          .load = loadOf(node)};
}

void NodeTable::readNodes(std::string_view text) {
  nodes_.clear();
  lacksPartition_ = false;
  boundPassed_ = tooManyPartitions_ ? pastBound(bounds::kPartitions, "partitions") : "";
  std::size_t members = 0;
  while (!text.empty() && boundPassed_.empty()) {
    const std::string_view line = takeField(text, "\n");
    if (!line.starts_with("NodeName=")) continue;
    Node node = nodeOf(line);
    if (node.partitions.empty()) continue;
    for (const std::string_view partition : partsOf(node.partitions, ",")) {
      ++members;
      lacksPartition_ |= !partitions_.contains(partition);
    }
    std::string name = node.host.names;
    nodes_.try_emplace(std::move(name), std::move(node));
    if (nodes_.size() > bounds::kHosts) boundPassed_ = pastBound(bounds::kHosts, "nodes");
    if (members > bounds::kPartitionMembers)
      boundPassed_ = pastBound(bounds::kPartitionMembers, "nodes, counted once in each partition");
  }
  if (!boundPassed_.empty()) nodes_.clear();
}

// squeue does not say how a job's share is divided among its nodes, so it is taken to be even.
void NodeTable::release(const Grant& grant) {
  const std::vector<std::string> names = expandHostList(grant.nodes);
  const auto count = static_cast<std::uint32_t>(names.size());
  for (const std::string& name : names) {
    const auto found = nodes_.find(name);
    if (found == nodes_.end()) continue;
    HostClass& host = found->second.host;
    host.freeSlots = std::min(host.slots, host.freeSlots + grant.cpus / count);
    host.freeMemoryBytes =
        std::min(host.memoryBytes, host.freeMemoryBytes + grant.memoryBytes / count);
    host.freeGpus = std::min(host.gpus, host.freeGpus + grant.gpus / count);
    if (host.freeSlots < host.slots) continue;
    found->second.keptForOthers = false;
    host.freeMemoryBytes = host.memoryBytes;
    host.freeGpus = host.gpus;
    for (GpuGroup& group : host.mixedGpus) group.freeGpus = group.gpus;
    if (host.resources.empty()) continue;
    for (CountedResource& gres : host.resources.edit()) gres.free = gres.total;
  }
}

HostClass NodeTable::seenFrom(const Partition& partition, HostClass host) {
  if (!partition.up) takeOutOfService(host);
  if (partition.givesWholeNodes && host.freeSlots < host.slots) host.freeSlots = 0;
  if (partition.mostCpus > 0) {
    // Slurm does not say which partition a node's busy CPUs count in, so they all count here.
    const std::uint32_t busy = host.slots - host.freeSlots;
    host.slots = std::min(host.slots, partition.mostCpus);
    host.freeSlots = host.slots - std::min(host.slots, busy);
  }
  return host;
}

BackendCapacity NodeTable::capacity(const Load& othersWaiting) const {
  if (!boundPassed_.empty()) return {.problem = boundPassed_, .tooLarge = true};
  BackendCapacity capacity{.defaultQueue = defaultPartition_, .abilities = abilities()};
  std::map<std::string_view, std::vector<HostClass>> members;
  for (const auto& [name, node] : nodes_) {
    HostClass host = node.host;
    if (node.keptForOthers) host.freeSlots = 0;
    bool active = false;
    for (const std::string_view partition : partsOf(node.partitions, ",")) {
      const auto found = partitions_.find(partition);
      if (found == partitions_.end()) continue;
      active |= !found->second.inactive;
      members[partition].push_back(seenFrom(found->second, host));
    }
    // A node that only inactive partitions have is not part of the cluster for now.
    if (!active) takeOutOfService(host);
    capacity.hosts.push_back(std::move(host));
    capacity.loads.push_back(node.load);
  }
  capacity.hosts = classesOf(std::move(capacity.hosts));
  for (auto& [name, hosts] : members) {
    if (const auto waiting = othersWaiting.find(name); waiting != othersWaiting.end())
      setAside(hosts, waiting->second);
    capacity.queues.push_back(
        {std::string(name), classesOf(std::move(hosts)), timesOf(name).longest});
  }
  if (nodes_.empty()) capacity.problem = "scontrol: it lists no node that is in a partition";
  return capacity;
}

PartitionTimes NodeTable::timesOf(std::string_view partition) const {
  const auto found = partitions_.find(partition.empty() ? defaultPartition_ : partition);
  return found == partitions_.end() ? PartitionTimes{} : found->second.times;
}

std::uint32_t NodeTable::cpusPerCore(std::string_view node) const {
  const auto found = nodes_.find(node);
  return found == nodes_.end() ? 1 : found->second.cpusPerCore;
}

}  // namespace ferry::slurm
