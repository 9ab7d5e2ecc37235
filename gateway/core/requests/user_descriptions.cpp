#include "gateway/core/requests/user_descriptions.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <map>
#include <set>
#include <string_view>
#include <utility>

#include "gateway/core/requests/group_members.h"
#include "gateway/policy/order/priority.h"

namespace ferry {
namespace {

using StatusByName = std::map<std::string, UserStatus, std::less<>>;

// Every user that the directory or lsb.users names.
std::set<std::string> allUsers(const Rules& rules) {
  std::set<std::string> users = rules.directory.knownUsers();
  std::erase_if(users, [&](const std::string& name) {
    return name.ends_with('/') || rules.directory.isGroup(*rules.config, name);
  });
  return users;
}

// A group's cap comes from its own row, which limits its members together. A user's cap comes from
// their own row, or from a row that limits each member separately.
// A cap that is negative or absent is none.
template <class Cap>
void addCaps(const Config& config, GroupMembers& users, std::string_view keyword,
             Cap UserStatus::* cap, StatusByName& statuses) {
  for (const LimitConfig& limit : config.limits) {
    if (limit.keyword != keyword || limit.max > std::numeric_limits<std::int64_t>::max()) continue;
    const auto lower = [&](std::string_view name) {
      const auto status = statuses.find(name);
      if (status == statuses.end() || limit.users.exceptUsers.contains(name)) return;
      Cap& lowest = status->second.*cap;
      const auto max = static_cast<std::int64_t>(limit.max);
      if (lowest < 0 || lowest > max) lowest = max;
    };
    if (limit.users.each) {
      for (const std::size_t user : users.of(limit.users.names)) lower(users.users()[user]);
      continue;
    }
    for (const std::string_view word : limit.users.names.included) {
      lower(word);
      if (word.ends_with('/')) lower(word.substr(0, word.size() - 1));
    }
  }
}

// This gives what userPriority() gives for each user.
void addPriorities(const Config& config, GroupMembers& users, StatusByName& statuses) {
  const auto& rows = config.policy.userPriorities;
  std::map<std::size_t, std::uint32_t> ofGroup;
  for (const auto& [row, priority] : rows) {
    if (!row.ends_with('@')) continue;
    for (const std::size_t user : users.of(row.substr(0, row.size() - 1)))
      ofGroup.emplace(user, priority);
  }
  const std::uint32_t ofOthers = rows.contains("default") ? rows.at("default") : 0;
  for (std::size_t user = 0; user < users.users().size(); ++user) {
    const std::string& name = users.users()[user];
    const std::uint32_t shared = ofGroup.contains(user) ? ofGroup.at(user) : ofOthers;
    statuses.at(name).priority = rows.contains(name) ? rows.at(name) : shared;
  }
}

void addGroupTallies(const Rules& rules, const JobCounts& counts,
                     const std::vector<std::string>& groups, StatusByName& statuses) {
  if (groups.empty()) return;
  std::vector<std::string> names;
  std::vector<Tally> tallies;
  for (const auto& [user, tally] : counts.users) {
    names.push_back(user);
    tallies.push_back(tally);
  }
  GroupMembers members(rules, std::move(names));
  for (const std::string& group : groups) {
    Tally& sum = statuses.at(group).tally;
    for (const std::size_t user : members.of(group)) sum += tallies[user];
  }
}

StatusByName statusesOf(const Rules& rules, const JobCounts& counts,
                        const std::set<std::string>& names) {
  const Config& config = *rules.config;
  StatusByName statuses;
  std::vector<std::string> groups;
  std::vector<std::string> others;
  for (const std::string& name : names) {
    UserStatus& status = statuses[name] = {.name = name};
    if (rules.directory.isGroup(config, name)) {
      status.known = true;
      status.priority = groupPriority(config, name);
      groups.push_back(name);
    } else {
      status.known = rules.directory.isUser(name) || counts.users.contains(name);
      status.tally = valueAt(counts.users, name);
      others.push_back(name);
    }
  }
  GroupMembers users(rules, std::move(others));
  addCaps(config, users, "MAX_JOBS", &UserStatus::maxSlots, statuses);
  addCaps(config, users, "MAX_PEND_JOBS", &UserStatus::maxPendingJobs, statuses);
  addCaps(config, users, "MAX_PEND_SLOTS", &UserStatus::maxPendingSlots, statuses);
  addPriorities(config, users, statuses);
  addGroupTallies(rules, counts, groups, statuses);
  return statuses;
}

std::string sharesText(const std::vector<Share>& shares) {
  std::string text;
  for (const Share& share : shares) {
    text += fmt::format("{}[{}{}, {}]", text.empty() ? "" : " ", share.name,
                        share.holder == Share::For::EachMember ? "@" : "", share.shares);
  }
  return text;
}

}  // namespace

std::vector<std::string> queuesOpenTo(const Rules& rules, const std::string& name) {
  const Config& config = *rules.config;
  std::vector<std::string> users{name};
  if (rules.directory.isGroup(config, name)) {
    const std::set<std::string> everybody = allUsers(rules);
    GroupMembers members(rules, {everybody.begin(), everybody.end()});
    users.clear();
    for (const std::size_t user : members.of(name)) users.push_back(members.users()[user]);
  }
  std::vector<std::string> queues;
  for (const QueueConfig& queue : config.queues) {
    const auto mayUse = [&](const std::string& user) { return !rules.mayUse(queue, user).no(); };
    const bool takesAll = queue.users.all && queue.users.excluded.empty();
    if (takesAll || (name != "all" && !users.empty() && std::ranges::all_of(users, mayUse)))
      queues.push_back(queue.name);
  }
  return queues;
}

GroupList describeGroups(const Rules& rules) {
  const std::set<std::string> users = allUsers(rules);
  GroupMembers members(rules, {users.begin(), users.end()});
  GroupList list;
  for (const auto& [name, group] : rules.config->userGroups) {
    GroupStatus status{.name = name,
                       .admins = group.admins,
                       .known = !rules.matches(name, "").unknown(),
                       .priority = groupPriority(*rules.config, name),
                       .shares = sharesText(group.shares)};
    const auto addMember = [&](const std::string& prefix, const std::string& member) {
      const bool subgroup =
          !member.ends_with('/') && rules.directory.isGroup(*rules.config, member);
      status.members.push_back(prefix + member + (subgroup ? "/" : ""));
    };
    if (group.members.all && !group.external) status.members.emplace_back("all");
    for (const std::string& member : group.members.included) addMember("", member);
    for (const std::string& member : group.members.excluded) addMember("~", member);
    for (const std::size_t user : members.of(name)) status.users.push_back(members.users()[user]);
    if (group.external) status.members = status.users;
    list.groups.push_back(std::move(status));
  }
  return list;
}

UserList describeUsers(const Rules& rules, const JobCounts& counts, const std::string& caller,
                       const std::vector<std::string>& wanted) {
  std::set<std::string> everybody;
  if (std::ranges::find(wanted, "all") != wanted.end()) {
    everybody = allUsers(rules);
    for (const auto& [name, group] : rules.config->userGroups) everybody.insert(name);
  } else if (wanted.empty()) {
    everybody = {caller};
  }
  UserList list;
  if (everybody.empty()) {
    const StatusByName statuses = statusesOf(rules, counts, {wanted.begin(), wanted.end()});
    for (const std::string& name : wanted) list.users.push_back(statuses.at(name));
    return list;
  }
  for (auto& [name, status] : statusesOf(rules, counts, everybody))
    list.users.emplace_back(std::move(status)).known = true;
  return list;
}

}  // namespace ferry
