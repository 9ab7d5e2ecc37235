// The accounts and groups as the name service last described them, and which users a list in the
// configuration covers.
#pragma once

#include <functional>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "gateway/config/config.h"
#include "schema/records.h"

namespace ferry {

struct Membership {
  enum class Answer : std::uint8_t { No, Yes, Unknown };

  Answer answer = Answer::No;
  std::string_view group;  // With Unknown: the name that could not be looked up.

  [[nodiscard]] bool yes() const { return answer == Answer::Yes; }
  [[nodiscard]] bool no() const { return answer == Answer::No; }
  [[nodiscard]] bool unknown() const { return answer == Answer::Unknown; }
};

// Whether one word of a user list covers the user in question.
using WordMatch = std::function<Membership(std::string_view word)>;

// Yes if any of the words matches, and otherwise Unknown if any might.
template <class Words>
Membership anyMatches(const Words& words, const WordMatch& matches) {
  Membership result;
  for (const std::string_view word : words) {
    const Membership match = matches(word);
    if (match.yes()) return match;
    if (match.unknown()) result = match;
  }
  return result;
}

// Whether the list covers the name. It is for queues, projects and clusters, which have no groups.
bool listed(const NameList& list, std::string_view name);

// Nothing is ever forgotten, so the last good answer holds while a lookup fails.
class Directory {
 public:
  enum class Update : std::uint8_t { Same, Added, Replaced };
  using NameKind = ferry::NameKind;

  Update remember(const Account& account);
  Update remember(const Group& group);
  Update remember(const std::string& name, NameKind kind);

  // A name in the configuration that was missing at the last lookup may have become a group since,
  // with a new or changed account in it. Until the groups have been looked up again, contains()
  // gives Unknown for such an account if the list excludes a missing name.
  [[nodiscard]] bool wantsGroupLookup() const { return !unchecked_.empty(); }
  void groupsLookedUp();

  [[nodiscard]] const Account* findAccount(std::string_view name) const;
  // A UNIX group or, with `external`, one that `egroup` lists.
  [[nodiscard]] const Group* findGroup(std::string_view name, bool external) const;
  [[nodiscard]] std::vector<std::string> accountNames() const;

  // Whether the list covers the user. If a group that it excludes cannot be looked up, the answer
  // is never Yes.
  [[nodiscard]] Membership contains(const Config& config, const NameList& list,
                                    std::string_view user) const;
  // Whether one word of a user list names the user, or a group that the user is in.
  [[nodiscard]] Membership matches(const Config& config, std::string_view name,
                                   std::string_view user) const;

  // The second half of contains(), for a caller that knows whether the list's words include the
  // user. `matches` is asked about each word that the list excludes.
  [[nodiscard]] Membership unlessExcluded(Membership included, const NameList& list,
                                          std::string_view user, const WordMatch& matches) const;

  // The first grows with every change of a group or of a name's kind, and the second with every
  // change at all.
  [[nodiscard]] std::uint64_t groupsVersion() const { return groupsVersion_; }
  [[nodiscard]] std::uint64_t version() const { return version_; }
  // The UNIX groups, and then those of egroup.
  [[nodiscard]] std::vector<const Group*> groups() const;

  [[nodiscard]] bool isGroup(const Config& config, std::string_view name) const;
  // Nothing if the name has never been looked up. `external` asks for a group of `egroup`.
  [[nodiscard]] std::optional<NameKind> kindOf(std::string_view name, bool external) const;
  [[nodiscard]] bool isUser(std::string_view name) const;
  // Every user that an account, a group or a list has named.
  [[nodiscard]] std::set<std::string> knownUsers() const;

 private:
  Update noteOfGroups(Update update);
  [[nodiscard]] bool isMissing(std::string_view name) const;
  [[nodiscard]] Membership inGroup(std::string_view name, bool external,
                                   std::string_view user) const;

  std::map<std::string, Account, std::less<>> accounts_;
  std::map<std::string, Group, std::less<>> unixGroups_;
  std::map<std::string, Group, std::less<>> externalGroups_;
  std::map<std::string, NameKind, std::less<>> kinds_;
  std::set<std::string> missing_;  // The names of the kind Missing.
  // The accounts that are new or have changed since the groups were last looked up.
  std::set<std::string, std::less<>> unchecked_;
  std::uint64_t groupsVersion_ = 0;
  std::uint64_t version_ = 0;
};

}  // namespace ferry
