#include "gateway/reports/mapping_check.h"

#include <fmt/core.h>

#include <map>
#include <set>
#include <system_error>

#include "gateway/config/parse/report.h"
#include "gateway/config/parse/text.h"
#include "gateway/policy/access/rules.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

class MappingCheck {
 public:
  MappingCheck(const std::shared_ptr<const Config>& config, const GroupLookups& groups, Uid uid)
      : rules_{.config = config, .gatewayUser = {.uid = uid}} {
    rules_.gatewayUser = lookUpAccount(uid).value_or(rules_.gatewayUser);
    for (const Group& group : groups.groups) rules_.directory.remember(group);
    for (const std::string& name : groups.users)
      rules_.directory.remember(name, Directory::NameKind::User);
    for (const std::string& name : groups.missing)
      rules_.directory.remember(name, Directory::NameKind::Missing);
  }

  std::optional<Problem> problemOf(const UserMapping& row) {
    const auto problem = [&](bool isError, std::string_view cause) {
      return Problem{isError, row.source,
                     fmt::format("LOCAL: {} maps nobody. {}", conf::shown(row.local), cause)};
    };
    const Name& name = lookUp(row.local);
    if (name.isGroup) return problem(true, "It is a group, and UserMap takes only accounts");
    if (!name.account) return problem(false, "This host has no such account");
    if (const auto refusal = rules_.whyNotServed(*name.account))
      return problem(true, wordsOf(*refusal).reason);
    if (row.exports) return std::nullopt;
    if (const auto refusal = rules_.refuseForEveryPeer(*name.account))
      return problem(true, wordsOf(*refusal).reason);
    const std::optional<Verdict> refusal = refusalOfEachPeer(row, *name.account);
    return refusal ? std::optional(problem(false, wordsOf(*refusal).reason)) : std::nullopt;
  }

 private:
  struct Name {
    std::optional<Account> account;
    bool isGroup = false;
  };

  const Name& lookUp(const std::string& name) {
    if (const auto known = names_.find(name); known != names_.end()) return known->second;
    const std::optional<Account> account = lookUpAccount(name);
    if (account) rules_.directory.remember(*account);
    const bool isGroup =
        !account && (rules_.config->userGroups.contains(name) || isUnixGroup(name));
    return names_[name] = {account, isGroup};
  }

  // Returns nothing if at least one peer that the row covers may use the account.
  [[nodiscard]] std::optional<Verdict> refusalOfEachPeer(const UserMapping& row,
                                                         const Account& account) const {
    std::optional<Verdict> refusal;
    for (const auto& [cluster, peer] : rules_.config->peers) {
      if (!row.cluster.empty() && row.cluster != cluster) continue;
      refusal = rules_.refuseByPeer(peer, account);
      if (!refusal || refusal->obstacle == Obstacle::GroupUnknown) return std::nullopt;
    }
    return refusal;
  }

  Rules rules_;
  std::map<std::string, Name> names_;
};

}  // namespace

std::vector<Problem> checkMappings(const std::shared_ptr<const Config>& config,
                                   const GroupLookups& groups, Uid gatewayUid) {
  if (config->userMap.empty()) return {};
  std::vector<Problem> problems;
  // A row with lists becomes many mappings, which can have the same problem.
  std::set<std::string> told;
  try {
    MappingCheck check(config, groups, gatewayUid);
    for (const UserMapping& row : config->userMap) {
      const std::optional<Problem> problem = check.problemOf(row);
      if (problem && told.insert(toString(*problem)).second) problems.push_back(*problem);
      if (problems.size() == conf::Report::kMaxProblems) break;
    }
  } catch (const std::system_error& error) {
    problems.push_back({false, config->userMap.front().source,
                        fmt::format("UserMap cannot be checked: {}", error.what())});
  }
  return problems;
}

}  // namespace ferry
