#include "gateway/policy/hosts/counted_resources.h"

#include <algorithm>
#include <cmath>
#include <vector>

namespace ferry {
namespace {

using CountedResources = CopyOnWrite<std::vector<CountedResource>>;

const CountedResource* findIn(const CountedResources& resources, std::string_view name) {
  const auto found = std::ranges::find(*resources, name, &CountedResource::name);
  return found == resources->end() ? nullptr : &*found;
}

// What `tasks` of a job's tasks need together, on `hosts` hosts.
std::int64_t amountFor(const Usage& usage, const JobClass& jobClass, std::uint64_t tasks,
                       std::uint64_t hosts) {
  constexpr double kMost = 0x1p62;
  double amount = static_cast<double>(usage.thousandths) *
                  static_cast<double>(usage.per == Per::Host ? hosts : tasks);
  if (usage.per == Per::Job) amount /= std::max(jobClass.tasks, 1U);
  return static_cast<std::int64_t>(std::min(std::ceil(amount), kMost));
}

void subtractCounted(CountedResources& resources, const JobClass& jobClass, std::uint64_t tasks,
                     std::uint64_t hosts) {
  for (const Usage& usage : jobClass.requirement.usage) {
    if (findIn(resources, usage.resource) == nullptr) continue;
    std::int64_t& free =
        std::ranges::find(resources.edit(), *usage.resource, &CountedResource::name)->free;
    free -= std::min(free, amountFor(usage, jobClass, tasks, hosts));
  }
}

}  // namespace

const CountedResource* findCounted(const HostClass& host, std::string_view name) {
  const CountedResource* own = findIn(host.resources, name);
  return own != nullptr ? own : findIn(host.sharedResources, name);
}

const Usage* lackingUsage(const HostClass& host, const JobClass& jobClass, std::uint64_t tasks,
                          HostCondition condition) {
  if (host.resources.empty() && host.sharedResources.empty()) return nullptr;
  for (const Usage& usage : jobClass.requirement.usage) {
    const CountedResource* has = findCounted(host, usage.resource);
    if (has == nullptr) continue;
    const bool isShared = findIn(host.resources, usage.resource) == nullptr;
    if (amountFor(usage, jobClass, isShared ? jobClass.tasks : tasks, 1) >
        (condition == HostCondition::Now ? has->free : has->total))
      return &usage;
  }
  return nullptr;
}

void takeFromHost(HostClass& host, const JobClass& jobClass, std::uint64_t tasks,
                  std::uint64_t times) {
  subtractCounted(host.resources, jobClass, tasks * times, times);
}

void takeFromCluster(std::span<HostClass> classes, const JobClass& jobClass, std::uint64_t jobs,
                     std::uint64_t hosts) {
  if (classes.empty()) return;
  CountedResources left = classes.front().sharedResources;
  subtractCounted(left, jobClass, jobs * jobClass.tasks, hosts);
  if (left == classes.front().sharedResources) return;
  for (HostClass& alike : classes) alike.sharedResources = left;
}

bool restateCounted(JobClass& jobClass, const HostClass& host, std::uint64_t tasks,
                    std::uint64_t hosts) {
  bool dependsOnLayout = false;
  for (Usage& usage : jobClass.requirement.usage) {
    if (findIn(host.resources, usage.resource) != nullptr) {
      dependsOnLayout |= usage.per != Per::Host;
      usage = {usage.resource, amountFor(usage, jobClass, tasks, 1), Per::Host};
    } else if (findIn(host.sharedResources, usage.resource) != nullptr) {
      dependsOnLayout |= usage.per == Per::Host;
      usage = {usage.resource, amountFor(usage, jobClass, jobClass.tasks, hosts), Per::Job};
    }
  }
  return dependsOnLayout;
}

}  // namespace ferry
