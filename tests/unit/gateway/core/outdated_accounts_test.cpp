// Which stored accounts may no longer stand in for a slow lookup.
#include <gmock/gmock.h>

#include "gateway/core/state/directory_updater.h"
#include "tests/unit/gateway/core/lone_gateway.h"

namespace ferry::test {
namespace {

TEST(OutdatedAccounts, AreThoseDeletedOrTakenOutOfAGroupUntilTheyAreSeenAgain) {
  LoneGateway gateway;
  const auto config = std::make_shared<const Config>(LoneGateway::plainConfig());
  const auto see = [&](const std::string& name) {
    gateway.core().accountLookedUp({name, Account{.name = name, .groups = {{50}}}});
  };
  const auto outdated = [&] {
    gateway.settle();
    gateway.restart();
    std::vector<std::string> names;
    for (const Account& account : gateway.core().knownAccounts()) {
      if (account.outdated) names.push_back(account.name);
    }
    return names;
  };
  for (const char* name : {"ann", "bob", "cat", "dan"}) see(name);
  gateway.core().reconfigure(config, {.groups = {{"lab", false, {50}, {"ann", "bob"}}}});
  gateway.core().reconfigure(config, {.groups = {{"lab", false, {50}, {"ann"}}}});
  gateway.core().accountLookedUp({"cat"});
  gateway.core().accountLookedUp({.name = "dan", .failed = true});
  EXPECT_THAT(outdated(), testing::ElementsAre("bob", "cat"));
  see("cat");
  EXPECT_THAT(outdated(), testing::ElementsAre("bob"));
}

TEST(NewAccounts, HaveJobsCountedAgainOnlyIfTheyHaveOneAndARuleMayCoverThem) {
  const LoneGateway gateway;
  Rules rules{.config = std::make_shared<const Config>(LoneGateway::plainConfig())};
  Turn turn;
  Ledger ledger(gateway.store(), {});
  JobCounts counts;
  counts.users = {{"ann", {}}, {"bob", {}}};
  DirectoryUpdater updater(rules, turn, ledger, counts);
  EXPECT_TRUE(updater.remember(NameAnswers{.groups = {{"lab", false, {50}}}}));
  EXPECT_TRUE(updater.remember(Account{.name = "ann", .groups = {{50}}}));
  EXPECT_FALSE(updater.remember(Account{.name = "bob", .groups = {{60}}}));
  EXPECT_FALSE(updater.remember(Account{.name = "cat", .groups = {{50}}}));
}

}  // namespace
}  // namespace ferry::test
