#include "cluster_adapter/queueing/host_classes.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "schema/logic/host_list.h"

namespace ferry {

std::vector<HostClass> classesOf(std::vector<HostClass> singleHosts) {
  std::ranges::sort(singleHosts, isEarlierHost, &HostClass::names);
  std::map<HostClass, std::size_t> places;
  std::vector<HostClass> classes;
  std::vector<std::vector<std::string>> names;
  for (HostClass& host : singleHosts) {
    std::string name = std::exchange(host.names, "");
    if (name.empty() || name.find_first_of(",[]") != std::string::npos) continue;
    if (host.state != HostState::Open) host.freeSlots = 0;
    std::ranges::sort(host.features);
    const auto [place, added] = places.try_emplace(host, classes.size());
    if (added) {
      classes.push_back(std::move(host));
      names.emplace_back();
    }
    names[place->second].push_back(std::move(name));
  }
  for (std::size_t i = 0; i < classes.size(); ++i) {
    classes[i].hosts = static_cast<std::uint32_t>(names[i].size());
    classes[i].names = compressHostList(names[i]);
  }
  return classes;
}

HostLoad loadFromAverage(std::string_view host, std::string_view average, std::uint32_t cpus) {
  constexpr double kMostAverage = 1e9;
  HostLoad load{.host = std::string(host)};
  double length = -1;
  std::from_chars(average.data(), average.data() + average.size(), length);
  if (!std::isfinite(length) || length < 0 || length > kMostAverage) return load;
  const auto thousandths = static_cast<std::uint64_t>(std::llround(length * kThousand));
  load.shortRunQueue = load.runQueue = load.longRunQueue = thousandths;
  if (cpus > 0) load.utilisation = std::min<std::uint64_t>(thousandths / cpus, kThousand);
  return load;
}

void markProfiles(BackendCapacity& capacity, std::span<const HostClass> profiles) {
  const auto mark = [&](std::vector<HostClass>& classes) {
    for (HostClass& alike : classes) {
      const auto kind = std::ranges::find_if(profiles, [&](const HostClass& one) {
        return std::ranges::binary_search(alike.features, one.profile);
      });
      if (kind == profiles.end()) continue;
      alike.profile = kind->profile;
      alike.bootTime = kind->bootTime;
    }
  };
  mark(capacity.hosts);
  for (BackendQueue& queue : capacity.queues) mark(queue.hosts);
}

void addSleepers(BackendCapacity& capacity, std::span<const HostClass> profiles) {
  for (HostClass sleepers : profiles) {
    for (const HostClass& alike : capacity.hosts) {
      if (alike.profile == sleepers.profile && alike.state != HostState::Unavailable)
        sleepers.hosts -= std::min(sleepers.hosts, alike.hosts);
    }
    sleepers.names = fmt::format("{}-asleep[1-{}]", sleepers.profile, sleepers.hosts);
    if (sleepers.hosts > 0) capacity.hosts.push_back(std::move(sleepers));
  }
}

}  // namespace ferry
