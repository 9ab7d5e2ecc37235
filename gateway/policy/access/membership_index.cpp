#include "gateway/policy/access/membership_index.h"

#include <algorithm>
#include <utility>

#include "gateway/config/parse/values.h"

namespace ferry {

MembershipIndex::MembershipIndex(std::shared_ptr<const Config> config, const Directory& directory)
    : config_(std::move(config)),
      directory_(&directory),
      groupsVersion_(directory.groupsVersion()) {
  for (const Group* group : directory.groups()) {
    for (const std::string& member : group->members) groupsByMember_.emplace(member, group->name);
    if (!group->external) groupsByGid_.emplace(group->gid, group->name);
  }
  for (const auto& [name, group] : config_->userGroups) {
    if (!group.external) addList(group.members, {name});
  }
  for (std::size_t limit = 0; limit < config_->limits.size(); ++limit)
    addList(config_->limits[limit].users.names, {.limit = limit});
  for (const QueueConfig& queue : config_->queues) {
    addList(queue.users, {});
    addList(queue.forwardUsers, {});
  }
  for (const auto& [name, peer] : config_->peers) addList(peer.users, {});
  addList(config_->admins, {});
}

void MembershipIndex::succeed(MembershipIndex& former) {
  former.discardUsers();
  discarded_ = std::exchange(former.discarded_, {});
}

void MembershipIndex::discardUsers() {
  if (!users_.empty()) discarded_.push_back(std::exchange(users_, {}));
}

void MembershipIndex::addList(const NameList& list, IndexedList about) {
  lists_[&list] = about;
  if (list.all) {
    listsOfAll_.push_back(&list);
    if (!about.group.empty()) openNames_.insert(about.group);
    return;
  }
  for (const std::string& word : list.included) {
    const std::string_view name = conf::withoutSlash(word);
    mentions_[name].push_back({&list, &word});
    const auto group = config_->userGroups.find(name);
    const bool isLookedUp = group == config_->userGroups.end() || group->second.external;
    if (isLookedUp && directory_->matches(*config_, word, "").unknown()) openNames_.insert(name);
  }
}

std::vector<MembershipIndex::Mention> MembershipIndex::mentionsOver(
    std::string_view user, std::vector<std::string>& reached) const {
  std::unordered_set<std::string_view> seen;
  std::vector<std::string_view> names;
  const auto reach = [&](std::string_view name) {
    if (seen.insert(name).second) names.push_back(name);
  };
  reach(user);
  std::ranges::for_each(openNames_, reach);
  for (auto [next, end] = groupsByMember_.equal_range(user); next != end; ++next)
    reach(next->second);
  if (const Account* account = directory_->findAccount(user)) {
    for (const Gid gid : account->groups) {
      for (auto [next, end] = groupsByGid_.equal_range(gid); next != end; ++next)
        reach(next->second);
    }
  }
  std::vector<Mention> found;
  while (!names.empty()) {
    const auto mentions = mentions_.find(names.back());
    reached.emplace_back(names.back());
    names.pop_back();
    if (mentions == mentions_.end()) continue;
    for (const Mention& mention : mentions->second) {
      found.push_back(mention);
      if (const std::string_view group = lists_.at(mention.list).group; !group.empty())
        reach(group);
    }
  }
  // This puts each list's words in the order written.
  std::ranges::sort(found);
  return found;
}

MembershipIndex::User& MembershipIndex::userNamed(std::string_view name) {
  if (std::exchange(usersVersion_, directory_->version()) != directory_->version()) discardUsers();
  if (const auto known = users_.find(name); known != users_.end()) return known->second;
  for (int freed = 0; freed < 2 && !discarded_.empty(); ++freed) {
    discarded_.back().erase(discarded_.back().begin());
    if (discarded_.back().empty()) discarded_.pop_back();
  }
  User& user = users_[std::string(name)];
  for (const Mention& mention : mentionsOver(name, user.names))
    user.lists[mention.list].words.emplace_back(*mention.word);
  const auto addLimit = [&](const NameList* list) {
    if (const std::optional<std::size_t> limit = lists_.at(list).limit)
      user.limits.push_back(*limit);
  };
  std::ranges::for_each(listsOfAll_, addLimit);
  for (const auto& [list, mentioned] : user.lists) addLimit(list);
  std::ranges::sort(user.limits);
  return user;
}

Membership MembershipIndex::contains(const NameList& list, std::string_view user) {
  constexpr Membership kYes{Membership::Answer::Yes};
  if (list.all && list.excluded.empty()) return kYes;
  const WordMatch match = [&](std::string_view word) { return matches(word, user); };
  if (!lists_.contains(&list))
    return directory_->unlessExcluded(list.all ? kYes : anyMatches(list.included, match), list,
                                      user, match);
  auto& lists = userNamed(user).lists;
  if (!list.all && !lists.contains(&list)) return {};
  UsersList& known = lists[&list];
  if (!known.answer)
    known.answer = directory_->unlessExcluded(list.all ? kYes : anyMatches(known.words, match),
                                              list, user, match);
  return *known.answer;
}

Membership MembershipIndex::matches(std::string_view word, std::string_view user) {
  const auto group = config_->userGroups.find(conf::withoutSlash(word));
  return group == config_->userGroups.end() || group->second.external
             ? directory_->matches(*config_, word, user)
             : contains(group->second.members, user);
}

const std::vector<std::size_t>& MembershipIndex::limitsOver(std::string_view user) {
  return userNamed(user).limits;
}

}  // namespace ferry
