#include "gateway/commands/site/grouped_hosts.h"

#include <algorithm>
#include <string_view>

#include "gateway/reports/job_facts.h"
#include "gateway/reports/job_hosts.h"
#include "gateway/syntax/words.h"

namespace ferry {

GroupedHosts::GroupedHosts(const HostList& list, std::vector<std::string>& words) {
  if (words.empty()) return;
  HostGroups groups(list);
  const auto take = [&](std::string_view word) {
    const HostGroup* group = groups.find(syntax::takeUntil(word, '@'));
    if (group == nullptr) return false;
    for (const auto& [cluster, names] : groups.hostsOf(*group)) {
      if (word.empty() || cluster.empty() || cluster == word)
        hosts_[word.empty() ? cluster : std::string(word)].insert(names.begin(), names.end());
    }
    return true;
  };
  wereNamed_ = std::erase_if(words, take) > 0;
}

GroupedHosts::GroupedHosts(Client& client, const std::string& here,
                           std::vector<std::string>& words) {
  if (std::ranges::any_of(words, [&](const std::string& word) { return word != here; }))
    *this = GroupedHosts(client.hosts(), words);
}

bool GroupedHosts::contains(const std::string& host, const std::string& cluster) const {
  const auto hasIn = [&](const std::string& owner) {
    const auto names = hosts_.find(owner);
    return names != hosts_.end() && names->second.contains(host);
  };
  return hasIn(cluster) || hasIn("");
}

bool GroupedHosts::ran(const JobView& job, const std::string& here) const {
  if (hosts_.empty()) return false;
  const std::string away = forwardCluster(job);
  return std::ranges::any_of(hostsOf(job), [&](const JobHost& host) {
    return contains(host.name, away.empty() ? here : away);
  });
}

}  // namespace ferry
