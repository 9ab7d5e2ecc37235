// The accounts and groups as the name service last described them, and which users a list in the
// configuration covers.
#pragma once

#include <map>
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

// Whether the list covers the name. It is for queues, projects and clusters, which have no groups.
bool listed(const NameList& list, std::string_view name);

// Nothing is ever forgotten, so the last good answer holds while a lookup fails.
class Directory {
 public:
  enum class Update : std::uint8_t { Same, Added, Replaced };
  enum class NameKind : std::uint8_t { User, Missing, Group };

  Update remember(const Account& account);
  Update remember(const Group& group);
  Update remember(const std::string& name, NameKind kind);

  // A name in the configuration that was missing at the last lookup may have become a group since,
  // with a new or changed account in it. Until the groups have been looked up again, contains()
  // gives Unknown for such an account if the list excludes a missing name.
  [[nodiscard]] bool wantsGroupLookup() const { return !unchecked_.empty(); }
  void groupsLookedUp() { unchecked_.clear(); }

  [[nodiscard]] const Account* findAccount(std::string_view name) const;
  [[nodiscard]] std::vector<std::string> accountNames() const;

  // Whether the list covers the user. If a group that it excludes cannot be looked up, the answer
  // is never Yes.
  [[nodiscard]] Membership contains(const Config& config, const NameList& list,
                                    std::string_view user) const;
  // Whether one word of a user list names the user, or a group that the user is in.
  [[nodiscard]] Membership matches(const Config& config, std::string_view name,
                                   std::string_view user) const;

  [[nodiscard]] bool isGroup(const Config& config, std::string_view name) const;
  [[nodiscard]] bool isUser(std::string_view name) const;
  // Every user that an account, a group or a list has named.
  [[nodiscard]] std::set<std::string> knownUsers() const;

 private:
  [[nodiscard]] Membership matchesAny(const Config& config, const std::vector<std::string>& names,
                                      std::string_view user) const;
  [[nodiscard]] bool isMissing(std::string_view name) const;
  [[nodiscard]] Membership inGroup(std::string_view name, bool external,
                                   std::string_view user) const;

  std::map<std::string, Account, std::less<>> accounts_;
  std::map<std::string, Group, std::less<>> unixGroups_;
  std::map<std::string, Group, std::less<>> externalGroups_;
  std::map<std::string, NameKind, std::less<>> kinds_;
  // The accounts that are new or have changed since the groups were last looked up.
  std::set<std::string, std::less<>> unchecked_;
};

}  // namespace ferry
