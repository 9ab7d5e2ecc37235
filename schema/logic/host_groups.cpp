#include "schema/logic/host_groups.h"

#include <fnmatch.h>

#include <algorithm>
#include <utility>

#include "schema/logic/host_list.h"

namespace ferry {

HostGroups::HostGroups(const HostList& list) : groups_(list.hostGroups) {
  if (groups_.empty()) return;
  for (const ClusterHosts& cluster : list.clusters) addHosts(cluster.cluster, cluster.hosts);
}

void HostGroups::addHosts(const std::string& cluster, std::span<const HostClass> classes) {
  for (const HostClass& alike : classes) {
    for (std::string& name : expandHostList(alike.names)) known_[cluster].insert(std::move(name));
  }
}

const HostGroup* HostGroups::find(std::string_view name) const {
  const auto found = std::ranges::find(groups_, name, &HostGroup::name);
  return found == groups_.end() ? nullptr : &*found;
}

const HostsByCluster& HostGroups::hostsOf(const HostGroup& group) {
  const auto [entry, added] = resolved_.try_emplace(group.name);
  if (!added) return entry->second;
  HostsByCluster hosts;
  for (const HostGroupMember& member : group.members) {
    if (member.excluded) continue;
    for (auto& [cluster, names] : hostsOf(member)) hosts[cluster].merge(names);
  }
  for (const HostGroupMember& member : group.members) {
    if (!member.excluded) continue;
    for (const auto& [cluster, names] : hostsOf(member)) {
      for (const std::string& name : names) hosts[cluster].erase(name);
    }
    // A pattern also leaves out the hosts that were named, and are not known.
    if (member.isGroup) continue;
    std::erase_if(hosts[member.cluster], [&](const std::string& name) {
      return ::fnmatch(member.name.c_str(), name.c_str(), 0) == 0;
    });
  }
  std::erase_if(hosts, [](const auto& cluster) { return cluster.second.empty(); });
  return entry->second = std::move(hosts);
}

HostsByCluster HostGroups::hostsOf(const HostGroupMember& member) {
  if (member.isGroup) {
    const HostGroup* group = find(member.name);
    return group == nullptr ? HostsByCluster() : hostsOf(*group);
  }
  HostsByCluster found;
  for (const std::string& pattern : expandHostList(member.name.empty() ? "*" : member.name))
    addMatches(pattern, member.cluster, found);
  return found;
}

void HostGroups::addMatches(const std::string& pattern, const std::string& cluster,
                            HostsByCluster& found) const {
  const bool isLiteral = pattern.find('*') == std::string::npos;
  bool isKnown = false;
  for (const auto& [owner, names] : known_) {
    if (!cluster.empty() && owner != cluster) continue;
    if (isLiteral) {
      if (!names.contains(pattern)) continue;
      isKnown = true;
      found[owner].insert(pattern);
      continue;
    }
    for (const std::string& name : names) {
      if (::fnmatch(pattern.c_str(), name.c_str(), 0) == 0) found[owner].insert(name);
    }
  }
  // The host may be one that has yet to join, or its cluster may not have been heard.
  if (isLiteral && !isKnown) found[cluster].insert(pattern);
}

}  // namespace ferry
