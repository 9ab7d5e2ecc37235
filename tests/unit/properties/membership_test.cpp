// The index of memberships against the directory, which walks the groups each time.
#include <fmt/core.h>

#include "gateway/policy/access/rules.h"
#include "tests/unit/properties/property.h"

namespace ferry::test {
namespace {

constexpr std::array<std::string_view, 4> kMembers{"ann", "bob", "cat", "lab"};
constexpr std::array<std::string_view, 7> kSystemWords{"ann",  "bob",    "cat",    "lab",
                                                       "lab/", "absent", "unasked"};

NameList someUserList(Choices& choices, std::size_t groups) {
  const auto word = [&] {
    if (groups == 0 || choices.oneIn(2)) return std::string(choices.among(kSystemWords));
    return fmt::format("g{}{}", choices.below(groups), choices.oneIn(4) ? "/" : "");
  };
  NameList list{.all = choices.oneIn(6)};
  for (std::size_t i = list.all ? 0 : choices.below(4); i > 0; --i) list.included.push_back(word());
  if (choices.oneIn(3)) list.excluded.push_back(word());
  return list;
}

void changeDirectory(Choices& choices, Directory& directory) {
  const std::string user(choices.among(kMembers));
  const Gid gid{static_cast<std::uint32_t>(choices.below(2))};
  switch (choices.below(6)) {
    case 0:
      directory.remember(Account{.name = user, .groups = {gid}});
      break;
    case 1:
      directory.remember(Group{.name = "lab", .gid = gid, .members = {user}});
      break;
    case 2:
      directory.remember(Group{.name = "g0", .external = true, .members = {user}});
      break;
    case 3:
      directory.remember(user, choices.oneIn(3) ? NameKind::Group : NameKind::User);
      break;
    case 4:
      directory.remember("absent", NameKind::Missing);
      break;
    default:
      directory.groupsLookedUp();
  }
}

TEST(MembershipIndex, AnswersAsAWalkOfTheGroupsDoesWhileTheyChange) {
  forAll([](Choices& choices) {
    Config config;
    const std::size_t groups = choices.below(6);
    for (std::size_t i = 0; i < groups; ++i) {
      config.userGroups[fmt::format("g{}", i)] = {.members = someUserList(choices, i),
                                                  .external = i == 0 && choices.oneIn(3)};
    }
    for (int i = 0; i < 3; ++i) config.limits.push_back({.users = {someUserList(choices, groups)}});
    Rules rules{.config = std::make_shared<const Config>(std::move(config))};
    for (std::size_t steps = choices.below(12); steps > 0; --steps) {
      changeDirectory(choices, rules.directory);
      for (const std::string_view user : kMembers) {
        for (const std::string name : {"g0", "g1", "g4", "lab"}) {
          require(!rules.directory.matches(*rules.config, name + '/', user).yes() ||
                      std::ranges::count(rules.membership().namesOver(user), name) == 1,
                  "a group is missed");
        }
        for (std::size_t i = 0; i < rules.config->limits.size(); ++i) {
          const NameList& list = rules.config->limits[i].users.names;
          const Membership walked = rules.directory.contains(*rules.config, list, user);
          require(rules.contains(list, user).answer == walked.answer, "the answers differ");
          require(walked.no() || std::ranges::count(rules.membership().limitsOver(user), i) == 1,
                  "a limit is missed, or counted twice");
        }
      }
    }
  });
}

}  // namespace
}  // namespace ferry::test
