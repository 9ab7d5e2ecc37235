#include "gateway/policy/access/directory.h"

#include <algorithm>

namespace ferry {
namespace {

using Answer = Membership::Answer;

template <class Map, class Value>
Directory::Update put(Map& map, const std::string& name, const Value& value) {
  const auto [entry, added] = map.try_emplace(name, value);
  if (added) return Directory::Update::Added;
  if (entry->second == value) return Directory::Update::Same;
  entry->second = value;
  return Directory::Update::Replaced;
}

std::string_view withoutSlash(std::string_view name) {
  return name.ends_with('/') ? name.substr(0, name.size() - 1) : name;
}

}  // namespace

bool listed(const NameList& list, std::string_view name) {
  const auto has = [&](const auto& names) { return std::ranges::find(names, name) != names.end(); };
  return (list.all || has(list.included)) && !has(list.excluded);
}

Directory::Update Directory::remember(const Account& account) {
  const Update update = put(accounts_, account.name, account);
  if (update == Update::Same) return update;
  ++version_;
  if (std::ranges::any_of(missing_, [&](const std::string& name) { return isMissing(name); }))
    unchecked_.insert(account.name);
  return update;
}

Directory::Update Directory::remember(const Group& group) {
  return noteOfGroups(put(group.external ? externalGroups_ : unixGroups_, group.name, group));
}

Directory::Update Directory::remember(const std::string& name, NameKind kind) {
  if (kind == NameKind::Missing) {
    missing_.insert(name);
  } else {
    missing_.erase(name);
  }
  return noteOfGroups(put(kinds_, name, kind));
}

Directory::Update Directory::noteOfGroups(Update update) {
  if (update != Update::Same) groupsVersion_ = ++version_;
  return update;
}

void Directory::groupsLookedUp() {
  if (!unchecked_.empty()) ++version_;
  unchecked_.clear();
}

std::vector<const Group*> Directory::groups() const {
  std::vector<const Group*> all;
  for (const auto* groups : {&unixGroups_, &externalGroups_}) {
    for (const auto& [name, group] : *groups) all.push_back(&group);
  }
  return all;
}

const Account* Directory::findAccount(std::string_view name) const {
  const auto found = accounts_.find(name);
  return found == accounts_.end() ? nullptr : &found->second;
}

const Group* Directory::findGroup(std::string_view name, bool external) const {
  const auto& groups = external ? externalGroups_ : unixGroups_;
  const auto found = groups.find(name);
  return found == groups.end() ? nullptr : &found->second;
}

std::vector<std::string> Directory::accountNames() const {
  std::vector<std::string> names;
  names.reserve(accounts_.size());
  for (const auto& [name, account] : accounts_) names.push_back(name);
  return names;
}

Membership Directory::contains(const Config& config, const NameList& list,
                               std::string_view user) const {
  const WordMatch match = [&](std::string_view word) { return matches(config, word, user); };
  return unlessExcluded(list.all ? Membership{Answer::Yes} : anyMatches(list.included, match), list,
                        user, match);
}

Membership Directory::unlessExcluded(Membership included, const NameList& list,
                                     std::string_view user, const WordMatch& matches) const {
  if (included.no()) return included;
  const Membership out = anyMatches(list.excluded, matches);
  if (out.yes()) return {Answer::No};
  if (out.unknown()) return out;
  if (!unchecked_.contains(user)) return included;
  const auto missing =
      std::ranges::find_if(list.excluded, [&](const std::string& name) { return isMissing(name); });
  return missing == list.excluded.end() ? included : Membership{Answer::Unknown, *missing};
}

Membership Directory::matches(const Config& config, std::string_view name,
                              std::string_view user) const {
  const std::string_view bare = withoutSlash(name);
  if (const auto group = config.userGroups.find(bare); group != config.userGroups.end()) {
    return group->second.external ? inGroup(bare, true, user)
                                  : contains(config, group->second.members, user);
  }
  if (bare == name) {
    if (name == user) return {Answer::Yes};
    if (isUser(name) || isMissing(name)) return {Answer::No};
  }
  return inGroup(bare, false, user);
}

bool Directory::isMissing(std::string_view name) const {
  const auto kind = kinds_.find(name);
  return kind != kinds_.end() && kind->second == NameKind::Missing && !unixGroups_.contains(name);
}

Membership Directory::inGroup(std::string_view name, bool external, std::string_view user) const {
  const auto& groups = external ? externalGroups_ : unixGroups_;
  const auto found = groups.find(name);
  if (found == groups.end()) return {Answer::Unknown, name};
  const Group& group = found->second;
  const Account* account = external ? nullptr : findAccount(user);
  const bool member =
      std::ranges::binary_search(group.members, user) ||
      (account != nullptr && std::ranges::binary_search(account->groups, group.gid));
  return {member ? Answer::Yes : Answer::No};
}

bool Directory::isGroup(const Config& config, std::string_view name) const {
  const std::string_view bare = withoutSlash(name);
  return config.userGroups.contains(bare) ||
         (unixGroups_.contains(bare) && (bare != name || !isUser(name)));
}

std::optional<NameKind> Directory::kindOf(std::string_view name, bool external) const {
  const bool isKnownGroup = (external ? externalGroups_ : unixGroups_).contains(withoutSlash(name));
  const auto kind = external ? kinds_.end() : kinds_.find(name);
  if (kind != kinds_.end() && (kind->second == NameKind::User || !isKnownGroup))
    return kind->second;
  return isKnownGroup ? std::optional(NameKind::Group) : std::nullopt;
}

bool Directory::isUser(std::string_view name) const {
  const auto kind = kinds_.find(name);
  return kind == kinds_.end() ? accounts_.contains(name) : kind->second == NameKind::User;
}

std::set<std::string> Directory::knownUsers() const {
  std::set<std::string> users;
  for (const auto& [name, account] : accounts_) users.insert(name);
  for (const auto* groups : {&unixGroups_, &externalGroups_}) {
    for (const auto& [name, group] : *groups)
      users.insert(group.members.begin(), group.members.end());
  }
  for (const auto& [name, kind] : kinds_) {
    if (kind != NameKind::Group && !unixGroups_.contains(name)) users.insert(name);
    if (kind == NameKind::User) users.insert(name);
  }
  return users;
}

}  // namespace ferry
