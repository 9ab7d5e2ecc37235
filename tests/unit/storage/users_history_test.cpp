// The indexes of ended jobs by user.
#include "storage/maintenance.h"
#include "tests/unit/storage/store_fixture.h"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

AddHistory endedOfUser(const std::string& user, const AttemptKey& key) {
  return {{.ref = key.job(),
           .spec = {.jobClass = std::make_shared<JobClass>(JobClass{.user = user})},
           .lastAttempt = key}};
}

using HistoryByUser = StoreTest;

TEST_F(HistoryByUser, MergesSeveralUsersInTheOrderOfJobRef) {
  const std::vector<std::string> users{"an", "ann", std::string("ann\0", 4), "bob"};
  std::vector<Change> changes;
  std::vector<JobRef> wanted;
  for (const char* origin : {"", "west"}) {
    for (std::uint32_t n = 0; n < 200; ++n) {
      AttemptKey key = keyOf(origin, 250 + n / 2);
      key.index = n % 2 * 256;
      const std::size_t user = n * n / 7 % users.size();
      changes.emplace_back(endedOfUser(users[user], key));
      if (user == 1 || user == 2) wanted.push_back(key.job());
    }
  }
  commit(changes);
  for (const bool recentOnly : {false, true}) {
    EXPECT_EQ(historyOf({users[1], users[2], "nobody"}, {}, recentOnly), wanted);
    EXPECT_EQ(historyOf({users[1], users[2]}, wanted[20], recentOnly),
              std::vector(wanted.begin() + 21, wanted.end()));
  }
}

TEST_F(HistoryByUser, FollowsEveryWayOutOfTheHistory) {
  commit({Identity{"east", {7}}});
  for (std::uint64_t id = 1; id <= 4; ++id) commit({endedOfUser("ann", keyOf("west", id))});
  commit({finish(CleanupKind::Unlist, keyOf("west", 1)),
          finish(CleanupKind::Forget, keyOf("west", 2)), DropHistory{{"west", {3}}},
          endedOfUser("bob", keyOf("west", 4))});
  EXPECT_THAT(historyOf({"ann"}, {}, true), IsEmpty());
  EXPECT_THAT(historyOf({"ann"}, {}, false), ElementsAre(JobRef{"west", {1}}));
  EXPECT_THAT(historyOf({"bob"}, {}, true), ElementsAre(JobRef{"west", {4}}));
  store.reset();
  verifyStore(folder, [](const std::string& problem) { ADD_FAILURE() << problem; });
}

}  // namespace
}  // namespace ferry::test
