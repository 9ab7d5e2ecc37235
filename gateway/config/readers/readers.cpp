#include "gateway/config/readers/readers.h"

#include <fmt/core.h>

#include "gateway/config/files.h"
#include "gateway/config/parse/text.h"
#include "gateway/syntax/suggestion.h"

namespace ferry::conf {
namespace {

std::vector<const NameList*> userLists(const Config& config) {
  std::vector<const NameList*> lists{&config.admins};
  for (const auto& [name, peer] : config.peers) lists.push_back(&peer.users);
  for (const QueueConfig& queue : config.queues) {
    lists.push_back(&queue.users);
    lists.push_back(&queue.forwardUsers);
  }
  for (const auto& [name, group] : config.userGroups) lists.push_back(&group.members);
  for (const LimitConfig& limit : config.limits) lists.push_back(&limit.users.names);
  return lists;
}

}  // namespace

void addCap(const Entry& entry, Resource resource, const LimitConfig& scopes, Config& config) {
  const std::uint64_t max = parseCap(entry.value);
  if (max == kUnlimited) return;
  LimitConfig& limit = config.limits.emplace_back(scopes);
  limit.keyword = entry.key;
  limit.resource = resource;
  limit.max = max;
  limit.source = entry.place.source;
}

void readCap(Fields& fields, std::string_view key, Resource resource, const LimitConfig& scopes,
             Config& config) {
  fields.read(key, [&](const Entry& entry) { addCap(entry, resource, scopes, config); });
}

std::string pathIn(const ClusterLine& line) { return absolutePath(line.value, line.config.envDir); }

LimitScope scopeOf(const std::string& name, bool each) {
  return {.names = {.included = {name}, .text = name}, .each = each};
}

void checkPeer(const std::string& cluster, const Entry& entry, const Config& config,
               Report& report) {
  if (cluster == config.cluster || config.findPeer(cluster) != nullptr) return;
  std::vector<std::string_view> names{"allclusters"};
  for (const auto& [name, peer] : config.peers) names.push_back(name);
  // A peer that has been removed may have a name like that of one that stays.
  const std::string meant =
      config.knownPeers.contains(cluster) ? "" : syntax::closestName(cluster, names);
  report.add(!meant.empty(), entry.place,
             fmt::format("{}: cluster {} has no Peer section in ferry.conf{}", entry.key,
                         shown(cluster), didYouMean(meant)));
}

bool checkQueue(std::string_view queue, const Entry& entry, const Config& config, Report& report) {
  if (config.findQueue(queue) != nullptr) return true;
  std::vector<std::string_view> names;
  for (const QueueConfig& each : config.queues) names.push_back(each.name);
  const std::string meant = syntax::closestName(queue, names);
  report.add(!meant.empty(), entry.place,
             fmt::format("{}: there is no queue {}{}", entry.key, shown(queue), didYouMean(meant)));
  return false;
}

NameList readClusterList(const Entry& entry, const Config& config, Report& report) {
  NameList list = listOf(entry, ListOf::Clusters);
  for (const auto* names : {&list.included, &list.excluded}) {
    for (const std::string& cluster : *names) checkPeer(cluster, entry, config, report);
  }
  return list;
}

std::map<std::string, Source> systemNamesIn(const Config& config) {
  std::map<std::string, Source> sources;
  const auto add = [&](const std::string& name, const Source& source) {
    if (config.userGroups.contains(withoutSlash(name))) return;
    if (Source& first = sources[name]; first.empty()) first = source;
  };
  const auto addHolders = [&](const std::vector<Share>& shares, const Source& source) {
    for (const Share& share : shares) {
      if (share.holder <= Share::For::EachMember) add(share.name, source);
    }
  };
  for (const NameList* list : userLists(config)) {
    for (const std::string& name : list->included) add(name, list->source);
    for (const std::string& name : list->excluded) add(name, list->source);
  }
  for (const QueueConfig& queue : config.queues) addHolders(queue.policy.shares, queue.source);
  for (const auto& [name, group] : config.userGroups)
    addHolders(group.shares, group.members.source);
  for (const auto& [row, priority] : config.policy.userPriorities) {
    if (row != "default") add(row.substr(0, row.size() - (row.ends_with('@') ? 1 : 0)), "");
  }
  return sources;
}

}  // namespace ferry::conf
