#include "cluster_adapter/gridengine/cell.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "cluster_adapter/queueing/host_classes.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"

namespace ferry::gridengine {
namespace {

// A site's queues usually share a host's cores, so the host has the slots of its largest queue, and
// a job in any queue takes from them.
std::vector<HostClass> hostsOf(const std::vector<QueueInstance>& instances,
                               std::string_view queue) {
  struct Slots {
    std::uint32_t most = 0;
    std::uint32_t used = 0;
  };
  std::map<std::string_view, Slots> slots;
  for (const QueueInstance& one : instances) {
    slots[one.host].most = std::max(slots[one.host].most, one.slots);
    slots[one.host].used += one.usedSlots;
  }
  std::map<std::string_view, HostClass> hosts;
  for (const QueueInstance& one : instances) {
    if (!queue.empty() && one.queue != queue) continue;
    const HostClass first{.hosts = 1, .names = one.host, .state = one.state, .type = hostType()};
    HostClass& host = hosts.try_emplace(one.host, first).first->second;
    host.slots = std::max(host.slots, one.slots);
    host.memoryBytes = one.memoryBytes;
    host.freeMemoryBytes = std::max(host.freeMemoryBytes, one.freeMemoryBytes);
    if (one.state != HostState::Open) continue;
    const auto [most, used] = slots[one.host];
    host.state = HostState::Open;
    host.freeSlots = std::max(host.freeSlots, std::min(one.freeSlots, most - std::min(most, used)));
  }
  std::vector<HostClass> singleHosts;
  for (auto& [name, host] : hosts) singleHosts.push_back(std::move(host));
  return classesOf(std::move(singleHosts));
}

std::vector<std::string> abilitiesOf(const std::vector<ParallelEnvironment>& environments) {
  std::vector<std::string> all = runnerAbilities();
  for (const std::string_view resource :
       {"mem", "maxmem", "slots", "maxslots", "ncpus", "hname", "type"}) {
    for (const std::string_view section : {"select", "order"})
      all.push_back(fmt::format("{}[{}]", section, resource));
  }
  const WordList others{"rusage[mem]", "rusage[mem/job]", "rusage[mem/task]", ability::kHosts};
  all.insert(all.end(), others.begin(), others.end());
  if (std::ranges::count(environments, ParallelEnvironment::Rule::FixedPerHost,
                         &ParallelEnvironment::rule) > 0)
    all.emplace_back(ability::kTile);
  return all;
}

}  // namespace

Seconds Cell::runLimit(std::string_view queue) const {
  Seconds longest{};
  for (const QueueInstance& one : instances) {
    if (!queue.empty() && one.queue != queue) continue;
    if (one.runLimit == Seconds(0)) return {};
    longest = std::max(longest, one.runLimit);
  }
  return longest;
}

BackendCapacity Cell::capacity() const {
  BackendCapacity found{.hosts = hostsOf(instances, ""), .abilities = abilitiesOf(environments)};
  std::set<std::string> names{""};
  std::set<std::string_view> hosts;
  for (const QueueInstance& one : instances) {
    names.insert(one.queue);
    if (hosts.insert(one.host).second)
      found.loads.push_back(loadFromAverage(one.host, one.loadAverage, 0));
  }
  for (const std::string& name : names)
    found.queues.push_back({name, hostsOf(instances, name), runLimit(name)});
  if (instances.empty()) found.problem = "qstat: it lists no queue";
  return found;
}

std::vector<MemoryConsumable> memoryConsumablesOf(std::string_view text) {
  constexpr std::size_t kRequestable = 4;
  constexpr std::size_t kConsumable = 5;
  std::vector<MemoryConsumable> found;
  for (const std::string_view line : linesOf(text)) {
    const std::vector<std::string_view> columns = partsOf(line, " \t");
    if (columns.size() > kConsumable && columns[kRequestable] != "NO" &&
        columns[kConsumable] != "NO" &&
        isOneOf(columns[0], {kFreeMemory, "m_mem_free", "virtual_free", "h_vmem"}))
      found.push_back({std::string(columns[0]), columns[kConsumable] == "YES"});
  }
  return found;
}

ParallelEnvironment parallelEnvironmentOf(std::string_view definition, std::string_view instances) {
  std::map<std::string_view, std::string_view> values;
  for (const std::string_view line : linesOf(definition)) {
    if (const auto words = partsOf(line, " \t"); words.size() > 1) values[words[0]] = words[1];
  }
  ParallelEnvironment found{.name = std::string(values["pe_name"]),
                            .slotsPerHost = leadingNumber(values["allocation_rule"]),
                            .startsTasks = values["control_slaves"] == "TRUE"};
  if (found.slotsPerHost > 0) found.rule = ParallelEnvironment::Rule::FixedPerHost;
  if (values["allocation_rule"] == "$pe_slots") found.rule = ParallelEnvironment::Rule::OneHost;
  for (const std::string_view instance : linesOf(instances)) found.instances.emplace(instance);
  return found;
}

Seconds durationOf(std::string_view text) {
  constexpr std::array<Seconds, 4> kUnits{Seconds(1), std::chrono::minutes(1),
                                          std::chrono::hours(1), std::chrono::days(1)};
  Seconds time{};
  for (const Seconds unit : kUnits) {
    const std::size_t colon = text.rfind(':');
    time += unit * leadingNumber(text.substr(colon + 1));
    if (colon == std::string_view::npos) break;
    text = text.substr(0, colon);
  }
  return time;
}

}  // namespace ferry::gridengine
