// Finds the hosts that the listing commands show, among this cluster's and its peers'.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "schema/client.h"

namespace ferry {

// One host of a HostList. It points into that list, which must outlive it.
struct ListedHost {
  std::string name;  // Empty if its gateway is too old to name its hosts.
  const HostClass* figures = nullptr;
  const ClusterHosts* cluster = nullptr;
  bool remote = false;
  const HostLoad* load = nullptr;  // It is null if the list has none for this host.
};

std::string shownName(const ListedHost& host);  // `host`, or `host@cluster` at a peer.
HostState stateOf(const ListedHost& host);

// Returns this cluster's hosts and then each peer's, sorted by name within each cluster.
std::vector<ListedHost> listHosts(const HostList& list);

struct HostSelection {
  std::vector<ListedHost> hosts;
  std::vector<std::string> problems;  // Why a cluster that was asked about is unavailable.
};

// Returns the hosts that words of the forms `host`, `host@cluster`, `cluster` and `group` name, or
// all hosts if there are no words. A bare host name means this cluster's host if it has one of that
// name. Throws syntax::Error for a word that names nothing.
HostSelection selectHosts(const HostList& list, std::span<const std::string> words);

}  // namespace ferry
