#include "gateway/policy/hosts/group_choices.h"

#include <algorithm>
#include <set>
#include <string>
#include <utility>

#include "gateway/syntax/words.h"
#include "schema/logic/host_list.h"

namespace ferry {

void resolveHostGroups(HostGroups& groups, Requirement& requirement) {
  std::vector<HostChoice> choices;
  for (const HostChoice& choice : requirement.hosts) {
    const HostGroup* group = choice.members.empty() ? groups.find(choice.host) : nullptr;
    if (group == nullptr) {
      choices.push_back(choice);
      continue;
    }
    const std::size_t before = choices.size();
    for (const auto& [cluster, hosts] : groups.hostsOf(*group)) {
      if (!choice.cluster.empty() && !cluster.empty() && cluster != choice.cluster) continue;
      std::vector<std::string> names(hosts.begin(), hosts.end());
      sortHosts(names);
      choices.push_back(choice);
      if (!cluster.empty()) choices.back().cluster = cluster;
      choices.back().members = compressHostList(names);
    }
    if (choices.size() == before)
      throw syntax::Error(group->name + ": The host group has no hosts; bmgroup lists its members");
  }
  requirement.hosts = std::move(choices);
}

void resolveHostGroups(const Config& config, const Capacity& capacity, Requirement& requirement) {
  HostGroups groups(config.hostGroups);
  const auto isGroup = [&](const HostChoice& word) { return groups.find(word.host) != nullptr; };
  if (std::ranges::none_of(requirement.hosts, isGroup)) return;
  groups.addHosts(config.cluster, capacity.local.backend().hosts);
  for (const auto& [name, peer] : capacity.peers) {
    if (peer.summary()) groups.addHosts(name, peer.hosts());
  }
  resolveHostGroups(groups, requirement);
}

std::vector<HostChoice> withoutHostGroups(std::span<const HostChoice> choices,
                                          std::span<const HostClass> classes) {
  const auto isGroup = [](const HostChoice& choice) { return !choice.members.empty(); };
  std::vector<HostChoice> words(choices.begin(), choices.end());
  if (std::erase_if(words, isGroup) == 0) return words;
  std::set<std::string> unnamed;
  for (const HostClass& alike : classes) {
    for (std::string& name : expandHostList(alike.names)) unnamed.insert(std::move(name));
  }
  for (const HostChoice& word : words) unnamed.erase(word.host);
  for (const HostChoice& group : choices) {
    for (std::string& name : expandHostList(group.members)) {
      if (unnamed.erase(name) > 0)
        words.push_back({std::move(name), group.cluster, group.preference, group.first});
    }
  }
  return words;
}

}  // namespace ferry
