#include "cluster_adapter/runner/parallel/allocation.h"

#include <algorithm>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"
#include "schema/logic/run_bounds.h"

namespace ferry {
namespace {

// The bound on the host names of all shares together, since they travel in every report of the job.
constexpr std::size_t kAllNamesBytes = 32 * bounds::kKiB;

// Lists each host once, at its first place, with the sum of its tasks.
Allocation merged(const Allocation& listed) {
  Allocation allocation;
  std::map<std::string_view, std::size_t> places;
  for (const HostTasks& one : listed) {
    const auto [place, isNew] = places.try_emplace(one.host, allocation.size());
    if (isNew) allocation.push_back({one.host});
    allocation[place->second].tasks += one.tasks;
  }
  return allocation;
}

// The gateway would drop a share whose host list is past its bound, so such a share is split in
// two.
void addShares(std::span<const std::string> names, std::uint32_t tasks,
               std::vector<HostShare>& shares) {
  std::string list = compressHostList(names);
  if (list.size() <= kShareBytes || names.size() == 1)
    return shares.push_back({std::move(list), tasks});
  addShares(names.first(names.size() / 2), tasks, shares);
  addShares(names.subspan(names.size() / 2), tasks, shares);
}

std::vector<HostShare> runsOf(const Allocation& allocation) {
  std::vector<HostShare> shares;
  for (auto next = allocation.begin(); next != allocation.end();) {
    const std::uint32_t tasks = next->tasks;
    std::vector<std::string> names;
    for (; next != allocation.end() && next->tasks == tasks; ++next) names.push_back(next->host);
    addShares(names, tasks, shares);
  }
  return shares;
}

bool isWithinBounds(const std::vector<HostShare>& shares) {
  std::size_t bytes = 0;
  for (const HostShare& share : shares) bytes += share.names.size();
  return shares.size() <= bounds::kListEntries && bytes <= kAllNamesBytes;
}

}  // namespace

Allocation allocationOf(const JobManifest& manifest, const Variables& inherited) {
  const BackendNode& node = backendNode(manifest.adapter);
  Allocation allocation = merged(node.hosts(manifest, inherited));
  std::string here = valueOf(inherited, node.hostVariable());
  if (here.empty()) here = allocation.empty() ? shortHostName() : allocation.front().host;
  std::erase_if(allocation, [](const HostTasks& one) { return one.tasks == 0; });
  if (allocation.size() <= 1) {
    const std::uint32_t all = allocation.empty() ? manifest.hostSlots : allocation.front().tasks;
    const bool fills = manifest.spec.jobClass->requirement.fillsHosts;
    return {{here, std::max(manifest.tasks, fills ? all : 0)}};
  }
  // Not std::ranges: Clang 14, which builds the fuzzers, cannot compile a subrange.
  std::stable_partition(allocation.begin(), allocation.end(),
                        [&](const HostTasks& one) { return one.host == here; });
  return allocation;
}

Allocation taskAllocationOf(const JobManifest& manifest, const Variables& inherited) {
  Allocation allocation = allocationOf(manifest, inherited);
  if (const std::uint32_t each = manifest.spec.jobClass->requirement.slotsPerTask; each > 1) {
    for (HostTasks& one : allocation) one.tasks = std::max(one.tasks / each, 1U);
  }
  return allocation;
}

std::uint32_t leadingCount(std::string_view text) {
  return std::min(leadingNumber(text), bounds::kTasks);
}

std::uint32_t totalTasks(const Allocation& allocation) {
  std::uint32_t tasks = 0;
  for (const HostTasks& one : allocation) tasks += one.tasks;
  return tasks;
}

std::vector<HostShare> sharesOf(const Allocation& allocation) {
  std::vector<HostShare> shares = runsOf(allocation);
  if (isWithinBounds(shares)) return shares;
  Allocation sorted = allocation;
  std::ranges::stable_sort(sorted.begin() + 1, sorted.end(), std::greater(), &HostTasks::tasks);
  for (shares = runsOf(sorted); !isWithinBounds(shares); shares = runsOf(sorted)) {
    sorted.resize(sorted.size() * 3 / 4);
  }
  return shares;
}

}  // namespace ferry
