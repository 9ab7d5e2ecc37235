#include "gateway/core/requests/group_members.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "gateway/config/parse/values.h"

namespace ferry {
namespace {

void sortDistinct(GroupMembers::Members& members) {
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
}

}  // namespace

GroupMembers::GroupMembers(const Rules& rules, std::vector<std::string> users)
    : rules_(rules), users_(std::move(users)) {
  for (std::size_t user = 0; user < users_.size(); ++user) {
    const Account* account = rules.directory.findAccount(users_[user]);
    if (account == nullptr) continue;
    for (const Gid gid : account->groups) byGid_[gid].push_back(user);
  }
}

GroupMembers::Members GroupMembers::candidatesFor(std::string_view name, bool external) const {
  Members candidates;
  const auto add = [&](std::string_view user) {
    const auto found = std::lower_bound(users_.begin(), users_.end(), user);
    if (found != users_.end() && *found == user)
      candidates.push_back(static_cast<std::size_t>(found - users_.begin()));
  };
  add(name);
  if (const Group* group = rules_.directory.findGroup(name, external)) {
    std::ranges::for_each(group->members, add);
    if (const auto accounts = byGid_.find(group->gid); accounts != byGid_.end() && !external)
      candidates.insert(candidates.end(), accounts->second.begin(), accounts->second.end());
  }
  sortDistinct(candidates);
  return candidates;
}

const GroupMembers::Members& GroupMembers::of(std::string_view name) {
  if (const auto known = known_.find(name); known != known_.end()) return known->second;
  const Config& config = *rules_.config;
  const std::string_view bare = conf::withoutSlash(name);
  const auto group = config.userGroups.find(bare);
  const bool configured = group != config.userGroups.end();
  if (configured && !group->second.external)
    return known_.emplace(name, of(group->second.members)).first->second;
  Members members = candidatesFor(bare, configured);
  questions_ += members.size();
  std::erase_if(members,
                [&](std::size_t user) { return !rules_.matches(name, users_[user]).yes(); });
  return known_.emplace(name, std::move(members)).first->second;
}

GroupMembers::Members GroupMembers::of(const NameList& list) {
  Members members;
  if (list.all) {
    members.resize(users_.size());
    std::iota(members.begin(), members.end(), 0);
  } else {
    for (const std::string& name : list.included) {
      const Members& more = of(name);
      members.insert(members.end(), more.begin(), more.end());
    }
    sortDistinct(members);
  }
  if (list.excluded.empty()) return members;
  // An excluded group that could not be looked up also leaves out users who are not known to be in
  // it, so its members cannot just be taken away.
  const NameList others{.all = true, .excluded = list.excluded};
  questions_ += members.size();
  std::erase_if(members,
                [&](std::size_t user) { return !rules_.contains(others, users_[user]).yes(); });
  return members;
}

}  // namespace ferry
