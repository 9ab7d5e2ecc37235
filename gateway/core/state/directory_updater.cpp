#include "gateway/core/state/directory_updater.h"

#include <algorithm>
#include <set>
#include <utility>

namespace ferry {

bool DirectoryUpdater::remember(const Account& account) {
  const bool wasKnownAsUser = rules_.directory.isUser(account.name);
  const Directory::Update update = rules_.directory.remember(account);
  if (update == Directory::Update::Same) return false;
  ledger_.write(account);
  turn_.lookUpGroups |= rules_.directory.wantsGroupLookup();
  if (update == Directory::Update::Replaced) return true;
  // A new account matters if a rule's name now stands for a user, or if it has a job and may be in
  // a group that a rule names.
  if (!wasKnownAsUser && rules_.config->systemNames.contains(account.name)) return true;
  const auto isAccounts = [&](const Group* group) {
    return !group->external && std::ranges::binary_search(account.groups, group->gid);
  };
  return jobCounts_.users.contains(account.name) &&
         (rules_.directory.wantsGroupLookup() ||
          std::ranges::any_of(rules_.directory.groups(), isAccounts));
}

bool DirectoryUpdater::remember(const AccountAnswer& answer) {
  if (answer.account) return remember(*answer.account);
  if (!answer.failed) outdate(answer.name);
  return false;
}

bool DirectoryUpdater::remember(const NameAnswers& answers) {
  Directory& directory = rules_.directory;
  bool changed = false;
  for (const AccountAnswer& answer : answers.accounts) changed |= remember(answer);
  changed |= answers.coversMissing && directory.wantsGroupLookup();
  if (answers.coversMissing) directory.groupsLookedUp();
  const std::set<std::string_view> users(answers.users.begin(), answers.users.end());
  for (const Group& group : answers.groups) {
    outdateFormerMembers(group);
    if (directory.remember(group) != Directory::Update::Same) {
      ledger_.write(group);
      changed = true;
    }
    if (!group.external && !users.contains(group.name))
      changed |= remember(group.name, NameKind::Group);
  }
  for (const std::string& name : answers.users) changed |= remember(name, NameKind::User);
  for (const std::string& name : answers.missing) changed |= remember(name, NameKind::Missing);
  return changed;
}

bool DirectoryUpdater::remember(const std::string& name, NameKind kind) {
  if (rules_.directory.remember(name, kind) == Directory::Update::Same) return false;
  ledger_.write(KnownName{name, kind});
  return true;
}

// The account stays known, since jobs of its user may still have results to bring home.
void DirectoryUpdater::outdate(const std::string& name) {
  const Account* known = rules_.directory.findAccount(name);
  if (known == nullptr || known->outdated) return;
  Account account = *known;
  account.outdated = true;
  rules_.directory.remember(account);
  turn_.lookUpGroups |= rules_.directory.wantsGroupLookup();
  turn_.outdatedAccounts.push_back(name);
  ledger_.write(std::move(account));
}

void DirectoryUpdater::outdateFormerMembers(const Group& group) {
  const Group* former = group.external ? nullptr : rules_.directory.findGroup(group.name, false);
  if (former == nullptr || *former == group) return;
  for (const std::string& name : former->members) {
    const Account* account = rules_.directory.findAccount(name);
    if (account != nullptr && std::ranges::binary_search(account->groups, former->gid) &&
        !std::ranges::binary_search(group.members, name))
      outdate(name);
  }
}

}  // namespace ferry
