#include "gateway/policy/hosts/host_pages.h"

#include <algorithm>
#include <map>
#include <unordered_map>
#include <utility>

#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

constexpr std::size_t kHostPageBytes = 12 * bounds::kKiB;
constexpr std::size_t kMostNamesInRow = 64;
constexpr std::size_t kRowBytes = 40;

using HostSets = std::vector<HostMembership>;
using RowsByKind = std::map<std::pair<HostClass, HostSets>, std::vector<HostFigures>>;

std::unordered_map<std::string, HostSets> setsByHost(const BackendCapacity& capacity) {
  std::unordered_map<std::string, HostSets> sets;
  std::uint32_t set = 0;
  for (const BackendQueue& queue : capacity.queues) {
    ++set;
    for (const HostClass& alike : queue.hosts) {
      for (std::string& name : expandHostList(alike.names))
        sets[std::move(name)].push_back({set, alike.slots});
    }
  }
  return sets;
}

RowsByKind rowsByKind(const BackendCapacity& capacity) {
  std::unordered_map<std::string, HostSets> sets = setsByHost(capacity);
  RowsByKind rows;
  for (HostClass kind : capacity.hosts) {
    std::map<HostSets, std::vector<std::string>> namesBySets;
    for (std::string& name : expandHostList(std::exchange(kind.names, "")))
      namesBySets[sets[name]].push_back(std::move(name));
    HostFigures row{.freeSlots = std::exchange(kind.freeSlots, 0),
                    .freeMemoryBytes = std::exchange(kind.freeMemoryBytes, 0),
                    .freeGpus = std::exchange(kind.freeGpus, 0),
                    .state = std::exchange(kind.state, HostState::Open)};
    kind.hosts = 0;
    for (const auto& [itsSets, names] : namesBySets) {
      std::vector<HostFigures>& ofKind = rows[{kind, itsSets}];
      for (std::span rest(names); !rest.empty(); rest = rest.subspan(row.hosts)) {
        row.hosts = static_cast<std::uint32_t>(std::min(rest.size(), kMostNamesInRow));
        row.names = compressHostList(rest.first(row.hosts));
        ofKind.push_back(row);
      }
    }
  }
  return rows;
}

}  // namespace

std::vector<HostPage> hostPagesOf(const BackendCapacity& capacity, std::uint64_t sizes) {
  std::vector<HostPage> pages{{.sizes = sizes}};
  std::size_t bytes = 0;
  for (auto& [key, rows] : rowsByKind(capacity)) {
    bool pageHasKind = false;
    for (HostFigures& row : rows) {
      if (bytes >= kHostPageBytes) {
        pages.push_back({.page = pages.back().page + 1, .sizes = sizes});
        bytes = 0;
        pageHasKind = false;
      }
      if (!std::exchange(pageHasKind, true)) {
        pages.back().kinds.push_back({key.first, key.second});
        bytes += encodedBytesOf(key.first) + sizeof(HostMembership) * key.second.size();
      }
      bytes += kRowBytes + row.names.size();
      pages.back().kinds.back().hosts.push_back(std::move(row));
    }
  }
  pages.back().last = true;
  return pages;
}

std::vector<HostClass> classesInSet(std::span<const HostKind> kinds, std::uint32_t set) {
  std::vector<HostClass> classes;
  for (const HostKind& kind : kinds) {
    const auto member = std::ranges::find(kind.sets, set, &HostMembership::set);
    if (set != 0 && member == kind.sets.end()) continue;
    for (const HostFigures& row : kind.hosts) {
      HostClass& alike = classes.emplace_back(kind.kind);
      alike.names = row.names;
      alike.hosts = row.hosts;
      if (set != 0) alike.slots = std::min(alike.slots, member->slots);
      alike.freeSlots = std::min(row.freeSlots, alike.slots);
      alike.freeMemoryBytes = row.freeMemoryBytes;
      alike.freeGpus = row.freeGpus;
      alike.state = row.state;
    }
  }
  return classes;
}

std::size_t encodedBytesOf(const HostClass& alike) {
  // A text takes a pointer, and is padded to a whole word.
  constexpr std::size_t kFixedBytes = 192;
  constexpr std::size_t kBytesPerText = 16;
  std::size_t bytes = kFixedBytes + alike.names.size() + alike.type.size() + alike.model.size() +
                      alike.gpuModel.size() + alike.profile.size();
  for (const std::string& feature : alike.features) bytes += kBytesPerText + feature.size();
  for (const GpuGroup& group : alike.mixedGpus) bytes += 3 * kBytesPerText + group.model.size();
  for (const GpuAlias& alias : alike.gpuAliases)
    bytes += 2 * kBytesPerText + alias.name.size() + alias.model.size();
  for (const auto* resources : {&alike.resources, &alike.sharedResources}) {
    for (const CountedResource& one : *resources) bytes += 2 * kBytesPerText + one.name.size();
  }
  return bytes;
}

}  // namespace ferry
