// Works out which hosts a host group has.
#pragma once

#include <map>
#include <set>
#include <span>
#include <string>
#include <string_view>

#include "schema/resources.h"
#include "schema/site_resources.h"
#include "schema/status.h"

namespace ferry {

// Host names by cluster. The empty cluster has the names that no cluster is known to have.
using HostsByCluster = std::map<std::string, std::set<std::string>>;

// The groups must outlast it.
class HostGroups {
 public:
  explicit HostGroups(std::span<const HostGroup> groups) : groups_(groups) {}
  // With the hosts of every cluster in the list.
  explicit HostGroups(const HostList& list);

  // Call it for each cluster before hostsOf().
  void addHosts(const std::string& cluster, std::span<const HostClass> classes);

  // Null if there is no such group.
  [[nodiscard]] const HostGroup* find(std::string_view name) const;
  const HostsByCluster& hostsOf(const HostGroup& group);

 private:
  HostsByCluster hostsOf(const HostGroupMember& member);
  void addMatches(const std::string& pattern, const std::string& cluster,
                  HostsByCluster& found) const;

  std::span<const HostGroup> groups_;
  HostsByCluster known_;
  std::map<std::string, HostsByCluster> resolved_;  // By group.
};

}  // namespace ferry
