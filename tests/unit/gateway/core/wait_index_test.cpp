// The scheduler with wait lists decides as one that judges every job, and with far less work.
#include <gtest/gtest.h>

#include <algorithm>

#include "tests/simulation/random_run.h"
#include "tests/unit/gateway/core/lone_gateway.h"

namespace ferry::test {
namespace {

class IndexedScheduler : public testing::TestWithParam<std::uint64_t> {};

// A trace has every placement, message and fault with its time, and samples of the reasons and of
// the limits' counters.
TEST_P(IndexedScheduler, LeavesTheSameTraceAsOneThatJudgesEveryJob) {
  for (std::uint64_t seed = GetParam(); seed < GetParam() + 50; ++seed) {
    const std::vector<std::string> plain = sim::runSeed(seed, true, true).trace;
    const std::vector<std::string> indexed = sim::runSeed(seed, true, false).trace;
    ASSERT_GT(plain.size(), sim::kLeastJobs);
    const auto [wanted, got] = std::ranges::mismatch(plain, indexed);
    EXPECT_EQ(got == indexed.end() ? "the end" : *got, wanted == plain.end() ? "the end" : *wanted)
        << "seed " << seed;
  }
}
INSTANTIATE_TEST_SUITE_P(Seeds, IndexedScheduler, testing::Values(1, 51, 101, 151));

constexpr std::size_t kLabs = 5;

// Each lab may run one job. The queue has fair share and APS, and jobs are planned.
Config labsConfig() {
  Config config = LoneGateway::plainConfig();
  for (std::size_t i = 0; i < kLabs; ++i) {
    const std::string lab = fmt::format("lab{}", i);
    config.userGroups[lab] = {.name = lab, .members = {.included = {fmt::format("user{}", i)}}};
    config.userGroups["department"].members.included.push_back(lab);
    config.limits.push_back({.name = lab,
                             .keyword = "JOBS",
                             .resource = Resource::Jobs,
                             .max = 1,
                             .users = {.names = {.included = {lab}}}});
  }
  QueuePolicy& policy = config.queues.front().policy;
  policy.shares = {{Share::For::Name, "department", 3}, {Share::For::EachOther, "default", 1}};
  ApsFormula& formula = policy.aps.emplace();
  formula[Factor::Resources].weight = formula[Factor::Processors].weight = 1;
  policy.plan = {.on = true};
  config.policy.planner = true;
  return config;
}

std::uint64_t judgementsOfAShortJobBeside(std::uint32_t waitingInEachLab) {
  LoneGateway gateway(labsConfig());
  for (std::size_t lab = 0; lab < kLabs; ++lab) {
    const std::string user = fmt::format("user{}", lab);
    SubmitMany batch{std::vector(waitingInEachLab, LoneGateway::job("long"))};
    for (std::uint32_t i = 0; i < waitingInEachLab; ++i) {
      batch.jobs[i].token = gateway.newToken();
      batch.jobs[i].tasks = 1 + i % 7;
      batch.jobs[i].runLimit = Seconds(1000 + i);
    }
    EXPECT_EQ(std::get<SubmittedMany>(gateway.ask(user, batch)).jobs.size(), waitingInEachLab);
  }
  gateway.passTime(Seconds(1));
  const std::uint64_t before = gateway.core().judgements();
  const JobId job = gateway.submit("visitor", LoneGateway::job("short"));
  gateway.end({job}, 0);
  gateway.passTime(Seconds(1));
  EXPECT_FALSE(gateway.jobs.contains({job}));
  return gateway.core().judgements() - before;
}

TEST(WaitLists, AShortJobCostsTheSameBesideAnyNumberOfUnlikeJobsThatItCannotHelp) {
  const std::uint64_t few = judgementsOfAShortJobBeside(10);
  EXPECT_LE(few, 5U);
  EXPECT_EQ(judgementsOfAShortJobBeside(200), few);
}

TEST(ChangedAccounts, BringTheirJobsUnderTheLimitsOfTheirGroups) {
  Config config = LoneGateway::plainConfig();
  config.limits.push_back({.name = "lab",
                           .keyword = "JOBS",
                           .resource = Resource::Jobs,
                           .max = 1,
                           .users = {.names = {.included = {"lab"}}}});
  LoneGateway gateway(config);
  const auto inForce = std::make_shared<const Config>(config);
  gateway.core().reconfigure(inForce, {.groups = {{"lab", false, {50}, {"ann"}}}});
  const JobId first = gateway.submit("bob", LoneGateway::job("first"));
  gateway.core().reconfigure(inForce, {.accounts = {{"bob", Account{"bob", {7}, {50}, {{50}}}}}});
  const JobId second = gateway.submit("ann", LoneGateway::job("second"));
  EXPECT_FALSE(gateway.jobs.at({second}).placement);
  gateway.end({first}, 0);
  EXPECT_TRUE(gateway.jobs.at({second}).placement);
}

TEST(ChangedAccounts, OfOneSweepHaveTheJobsCountedAgainOnce) {
  const auto visitsFor = [](std::size_t accounts) {
    LoneGateway gateway;
    gateway.submitMany("ann", LoneGateway::job("runs"), 10);
    const auto config = std::make_shared<const Config>(LoneGateway::plainConfig());
    NameAnswers answers;
    for (std::size_t i = 0; i < accounts; ++i)
      answers.accounts.push_back({std::to_string(i), Account{.name = std::to_string(i)}});
    gateway.core().reconfigure(config, answers);
    for (AccountAnswer& answer : answers.accounts) answer.account->groups = {{50}};
    const std::uint64_t before = gateway.core().jobsVisited();
    gateway.core().reconfigure(config, answers);
    return gateway.core().jobsVisited() - before;
  };
  EXPECT_GE(visitsFor(1), 10);
  EXPECT_EQ(visitsFor(100), visitsFor(1));
}

}  // namespace
}  // namespace ferry::test
