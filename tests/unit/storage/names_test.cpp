// What arrays and dependencies keep in the store.
#include "tests/unit/storage/store_fixture.h"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::IsEmpty;

JobSpec specNamed(const std::string& name) {
  JobSpec spec = anySpec();
  spec.name = name;
  spec.named = true;
  return spec;
}

AddHistory endedAs(const std::string& name, std::uint64_t id) {
  AddHistory change = ended(keyOf("", id));
  change.job.spec = specNamed(name);
  return change;
}

class Names : public StoreTest {
 protected:
  [[nodiscard]] std::vector<std::uint64_t> named(const std::string& name, bool asPrefix = false,
                                                 NameScope scope = NameScope::Listed) const {
    std::vector<std::uint64_t> ids;
    for (const JobId id : store->findNamed({"ann", name}, asPrefix, scope, 10))
      ids.push_back(id.value);
    return ids;
  }
};

TEST_F(Names, AreEachUsersOwnAndMatchWholeOrByTheirStart) {
  commit({JobName{"ann", "map", {1}}, JobName{"ann", "map2", {2}}, JobName{"ann", "map", {3}},
          JobName{"bob", "map", {4}}, JobName{"an", "nmap", {5}}});
  EXPECT_THAT(named("map"), ElementsAre(1, 3));
  EXPECT_THAT(named("map", true), ElementsAre(1, 3, 2));
  EXPECT_THAT(named("ma"), IsEmpty());
  EXPECT_EQ(store->findNamed({"ann", ""}, true, NameScope::Listed, 2).size(), 2);
}

TEST_F(Names, TheLatestIsFoundUntilTheHistoryForgetsIt) {
  commit({JobName{"ann", "map", {1}}, JobName{"ann", "map", {2}}, endedAs("map", 1),
          endedAs("map", 2)});
  commit({finish(CleanupKind::Unlist, keyOf("", 1)), finish(CleanupKind::Unlist, keyOf("", 2))});
  EXPECT_THAT(named("map"), IsEmpty());
  EXPECT_THAT(named("map", false, NameScope::Latest), ElementsAre(2));
  commit({finish(CleanupKind::Forget, keyOf("", 1))});
  EXPECT_THAT(named("map", false, NameScope::Latest), ElementsAre(2));
  commit({finish(CleanupKind::Forget, keyOf("", 2))});
  EXPECT_THAT(named("map", false, NameScope::Latest), IsEmpty());
}

TEST_F(StoreTest, ElementsFollowTheirArrayAndAreForgottenOneByOne) {
  const auto element = [](std::uint32_t index) {
    AttemptKey key = keyOf("", 5);
    key.index = index;
    return AddHistory{{.ref = key.job(), .spec = anySpec(), .lastAttempt = key}};
  };
  commit({StoredSubmission{.id = {5}}, element(256), element(0), element(2), ended(keyOf("", 6))});
  EXPECT_THAT(store->endedIndexes({"", {5}}), ElementsAre(0, 2, 256));
  commit({finish(CleanupKind::Forget, element(2).job.lastAttempt)});
  EXPECT_THAT(store->endedIndexes({"", {5}}), ElementsAre(0, 256));
  EXPECT_TRUE(store->findSubmission({5}));
}

}  // namespace
}  // namespace ferry::test
