// Reports on hosts, here and at peers. Every text returned is safe to print.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "schema/client.h"

namespace ferry {

// One host of a HostList, which it points into.
struct ListedHost {
  std::string name;  // Empty if its gateway is too old to name its hosts.
  const HostClass* figures = nullptr;
  const ClusterHosts* cluster = nullptr;
  bool remote = false;
};

// This cluster's hosts and then each peer's, by name.
std::vector<ListedHost> listHosts(const HostList& list);

struct HostSelection {
  std::vector<ListedHost> hosts;
  std::vector<std::string> problems;  // Why a cluster that was asked about is unavailable.
};

// What `host`, `host@cluster` and `cluster` words name, or everything if there are no words. A bare
// name is this cluster's host if it has one. Throws syntax::Error for a word that names nothing.
HostSelection selectHosts(const HostList& list, std::span<const std::string> words);

std::string hostLoadTable(std::span<const ListedHost> hosts, bool wide);  // bhosts
std::string hostLoadDetails(std::span<const ListedHost> hosts);           // bhosts -l
std::string hostSizeTable(std::span<const ListedHost> hosts, bool wide);  // lshosts
std::string hostSizeDetails(std::span<const ListedHost> hosts);           // lshosts -l

}  // namespace ferry
