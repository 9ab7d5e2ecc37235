// Lists the members of groups. Asking the Directory about each user and each group would cost their
// product, so this finds the users that a group could contain, and asks only about those.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "gateway/policy/access/rules.h"

namespace ferry {

// The rules must not change while this exists.
class GroupMembers {
 public:
  // Indexes into users(), in ascending order.
  using Members = std::vector<std::size_t>;

  // Only these users are considered. They must be sorted.
  GroupMembers(const Rules& rules, std::vector<std::string> users);

  [[nodiscard]] const std::vector<std::string>& users() const { return users_; }
  // The users for whom Directory::matches(), and Directory::contains(), say yes.
  const Members& of(std::string_view name);
  Members of(const NameList& list);

  // How many times the Directory has been asked about a user.
  [[nodiscard]] std::uint64_t questions() const { return questions_; }

 private:
  [[nodiscard]] Members candidatesFor(std::string_view name, bool external) const;

  const Rules& rules_;
  std::vector<std::string> users_;
  std::map<Gid, Members> byGid_;
  std::map<std::string, Members, std::less<>> known_;
  std::uint64_t questions_ = 0;
};

}  // namespace ferry
