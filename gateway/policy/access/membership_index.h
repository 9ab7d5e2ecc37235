// Gives the same answers as Directory::contains() and Directory::matches(), at a cost that follows
// the number of groups that the user is in, and not the number or size of all groups.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>
#include <unordered_set>

#include "gateway/policy/access/directory.h"

namespace ferry {

// It works upwards from a user to the lists that might cover them, and remembers each answer. It
// is valid for one configuration and one Directory::groupsVersion().
class MembershipIndex {
 public:
  MembershipIndex(std::shared_ptr<const Config> config, const Directory& directory);

  // Takes over the work of freeing what the other index remembers.
  void succeed(MembershipIndex& former);

  [[nodiscard]] bool isFor(const Config& config, const Directory& directory) const {
    return &config == config_.get() && &directory == directory_ &&
           directory.groupsVersion() == groupsVersion_;
  }

  Membership contains(const NameList& list, std::string_view user);
  Membership matches(std::string_view word, std::string_view user);
  // The user's own name, and those of all groups that the user might be in.
  const std::vector<std::string>& namesOver(std::string_view user) { return userNamed(user).names; }
  // The indexes, ascending, of the limits whose USERS might cover the user.
  const std::vector<std::size_t>& limitsOver(std::string_view user);

 private:
  // One word that a list includes.
  struct Mention {
    const NameList* list = nullptr;
    const std::string* word = nullptr;

    auto operator<=>(const Mention&) const = default;
  };
  struct IndexedList {
    std::string_view group;  // Not empty: the list is the members of this group.
    std::optional<std::size_t> limit;
  };
  struct UsersList {
    std::vector<std::string_view> words;  // Those that might match the user.
    std::optional<Membership> answer;
  };
  struct User {
    std::unordered_map<const NameList*, UsersList> lists;  // No other list covers the user.
    std::vector<std::size_t> limits;
    std::vector<std::string> names;
  };

  using Users = std::map<std::string, User, std::less<>>;

  void discardUsers();
  void addList(const NameList& list, IndexedList about);
  User& userNamed(std::string_view name);
  // Also appends each name that it reaches to `reached`.
  std::vector<Mention> mentionsOver(std::string_view user, std::vector<std::string>& reached) const;

  std::shared_ptr<const Config> config_;
  const Directory* directory_;
  std::uint64_t groupsVersion_;
  std::unordered_map<const NameList*, IndexedList> lists_;
  std::unordered_map<std::string_view, std::vector<Mention>> mentions_;  // By name, without `/`.
  // The groups of the name service that list a user, and those that have a gid.
  std::unordered_multimap<std::string_view, std::string_view> groupsByMember_;
  std::multimap<Gid, std::string_view> groupsByGid_;
  std::vector<const NameList*> listsOfAll_;
  // Names that might cover anybody: groups of `all`, and those that have not been looked up.
  std::unordered_set<std::string_view> openNames_;
  Users users_;
  // Freeing all of a large site's users at once would hold up a turn, so each new one frees two.
  std::vector<Users> discarded_;
  std::uint64_t usersVersion_ = 0;
};

}  // namespace ferry
