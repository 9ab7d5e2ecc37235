#include "gateway/commands/site/host_reports.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>
#include <string_view>

#include "gateway/commands/site/grouped_hosts.h"
#include "gateway/reports/display.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

void addCluster(std::vector<ListedHost>& hosts, const ClusterHosts& cluster, bool remote) {
  const std::size_t first = hosts.size();
  for (const HostClass& alike : cluster.hosts) {
    const std::size_t room = bounds::kHosts - (hosts.size() - first);
    if (room == 0) break;
    std::vector<std::string> names = expandHostList(alike.names);
    names.resize(std::min<std::size_t>(alike.hosts, room));
    for (std::string& name : names) hosts.push_back({std::move(name), &alike, &cluster, remote});
  }
  std::ranges::sort(std::span(hosts).subspan(first), isEarlierHost, &ListedHost::name);
  std::map<std::string_view, const HostLoad*> loads;
  for (const HostLoad& load : cluster.loads) loads.emplace(load.host, &load);
  for (ListedHost& host : std::span(hosts).subspan(first)) {
    if (const auto found = loads.find(host.name); found != loads.end()) host.load = found->second;
  }
}

bool isSameName(std::string_view a, std::string_view b) {
  return a.size() == b.size() && syntax::upperCase(a) == syntax::upperCase(b);
}

// Returns the indexes in `hosts` of the hosts that `word` names. A local host hides remote ones of
// the same name.
std::vector<std::size_t> findHosts(std::span<const ListedHost> hosts, std::string_view word) {
  const std::string_view name = syntax::takeUntil(word, '@');
  std::vector<std::size_t> found;
  for (std::size_t i = 0; i < hosts.size() && !name.empty(); ++i) {
    if (!isSameName(hosts[i].name, name)) continue;
    if (!word.empty() && !isSameName(hosts[i].cluster->cluster, word)) continue;
    found.push_back(i);
    if (!hosts[i].remote) break;
  }
  return found;
}

}  // namespace

std::string shownName(const ListedHost& host) {
  return orDash(host.name) + (host.remote ? '@' + host.cluster->cluster : "");
}

HostState stateOf(const ListedHost& host) {
  return host.cluster->problem.empty() ? host.figures->state : HostState::Unavailable;
}

std::vector<ListedHost> listHosts(const HostList& list) {
  std::vector<ListedHost> hosts;
  for (const ClusterHosts& cluster : list.clusters) {
    addCluster(hosts, cluster, &cluster != &list.clusters.front());
  }
  return hosts;
}

HostSelection selectHosts(const HostList& list, std::span<const std::string> words) {
  const std::vector<ListedHost> hosts = listHosts(list);
  std::set<std::size_t> named;
  std::set<const ClusterHosts*> whole;
  std::set<const ClusterHosts*> concerned;
  std::vector<std::string> others(words.begin(), words.end());
  const GroupedHosts grouped(list, others);
  for (const std::string& word : others) {
    const auto cluster = std::ranges::find_if(
        list.clusters, [&](const ClusterHosts& one) { return isSameName(one.cluster, word); });
    if (cluster != list.clusters.end()) {
      whole.insert(&*cluster);
      concerned.insert(&*cluster);
      continue;
    }
    const std::vector<std::size_t> found = findHosts(hosts, word);
    if (found.empty()) {
      throw syntax::Error(syntax::excerpt(word) +
                          ": Bad host name, host group name or cluster name");
    }
    named.insert(found.begin(), found.end());
  }
  HostSelection selection;
  for (std::size_t i = 0; i < hosts.size(); ++i) {
    if (!words.empty() && !named.contains(i) && !whole.contains(hosts[i].cluster) &&
        !grouped.contains(hosts[i].name, hosts[i].cluster->cluster))
      continue;
    selection.hosts.push_back(hosts[i]);
    concerned.insert(hosts[i].cluster);
  }
  for (const ClusterHosts& cluster : list.clusters) {
    if (cluster.problem.empty() || (!words.empty() && !concerned.contains(&cluster))) continue;
    selection.problems.push_back(printable(
        fmt::format("Cluster <{}> is unavailable: {}", cluster.cluster, cluster.problem)));
  }
  return selection;
}

}  // namespace ferry
