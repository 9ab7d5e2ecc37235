// Dependencies cost as much as the jobs and the waiters together, and not as their product.
#include <gmock/gmock.h>
#include <malloc.h>

#include <functional>

#include "gateway/core/dependencies/gates.h"
#include "schema/bounds.h"
#include "tests/simulation/memory_store.h"
#include "tests/unit/gateway/core/lone_gateway.h"

namespace ferry::test {
namespace {

class DependencyCost : public testing::Test {
 protected:
  static constexpr std::size_t kJobs = 600;

  // By the pair, each waiter would cost hundreds of lookups and over 10 KiB of each kind of bytes.
  void expectLinear(const std::function<void()>& work) {
    const std::uint64_t visitsBefore = gateway.core().jobsVisited();
    const std::uint64_t storedBefore = gateway.storedBytes;
    const std::size_t heapBefore = ::mallinfo2().uordblks;
    work();
    EXPECT_LT(gateway.core().jobsVisited() - visitsBefore, 60 * kJobs);
    EXPECT_LT(gateway.storedBytes - storedBefore, 3000 * kJobs);
    EXPECT_LT(::mallinfo2().uordblks, heapBefore + 8000 * kJobs);
  }

  [[nodiscard]] std::size_t gated() const {
    return static_cast<std::size_t>(std::ranges::count_if(
        gateway.jobs, [](const auto& entry) { return entry.second.gate != nullptr; }));
  }

  [[nodiscard]] std::size_t storedVersions() const {
    std::size_t count = 0;
    gateway.store().load([&](const LiveRecord& record) {
      count += std::holds_alternative<JobSetVersion>(record) ? 1U : 0U;
    });
    return count;
  }

  static std::vector<JobRef> idsFrom(std::uint64_t first, std::size_t count) {
    std::vector<JobRef> refs;
    while (refs.size() < count) refs.push_back({"", {first++}});
    return refs;
  }

  static Submit held(const std::string& name, const std::string& condition = "") {
    return LoneGateway::job(name, condition, true);
  }

  void submitChain() {
    gateway.submit("ann", held("step"));
    for (std::size_t n = 1; n < kJobs; ++n) gateway.submit("ann", held("step", "ended(step)"));
  }

  LoneGateway gateway;
};

TEST_F(DependencyCost, ManyJobsWaitForOneWildcard) {
  gateway.submitMany("ann", held("map"), kJobs);
  expectLinear([&] { gateway.submitMany("ann", held("reduce", "ended(ma*)"), kJobs); });
  gateway.restart();
  EXPECT_LT(gateway.core().jobsVisited(), 20 * kJobs);
  expectLinear([&] { gateway.control(idsFrom(2, kJobs - 1), Action::Kill); });
  EXPECT_EQ(gated(), kJobs);
  expectLinear([&] { gateway.control(idsFrom(1, 1), Action::Kill); });
  EXPECT_EQ(gated(), 0U);
  EXPECT_EQ(storedVersions(), 0U);
}

TEST_F(DependencyCost, EachJobWaitsForTheEarlierOnesOfItsName) {
  expectLinear([&] { submitChain(); });
  gateway.restart();
  EXPECT_LT(gateway.core().jobsVisited(), 20 * kJobs);
  expectLinear([&] {
    for (std::size_t ended = 1; ended < kJobs; ++ended) {
      gateway.control(idsFrom(ended, 1), Action::Kill);
      ASSERT_EQ(gated(), kJobs - ended - 1);
    }
  });
}

TEST_F(DependencyCost, AChainThatWasKilledIsRequeued) {
  submitChain();
  gateway.control(idsFrom(2, kJobs - 1), Action::Kill);
  expectLinear([&] {
    for (std::size_t id = 2; id <= kJobs; ++id)
      gateway.control(idsFrom(id, 1), Action::RequeueHeld);
  });
  EXPECT_EQ(gated(), kJobs - 1);
}

TEST_F(DependencyCost, AConditionThatHoldsAtOnceIsNotWorkedOutAgain) {
  gateway.submitMany("ann", held("map"), kJobs);
  gateway.control(idsFrom(1, kJobs), Action::Kill);
  expectLinear([&] {
    for (std::size_t n = 0; n < kJobs; ++n) gateway.submit("ann", held("reduce", "ended(map*)"));
  });
  EXPECT_EQ(gated(), 0U);
}

TEST_F(DependencyCost, ManyJobsWaitForEachElementOfAnArray) {
  Submit array = held("map");
  array.details.indexes = {{1, kJobs}};
  gateway.submit("ann", array);
  expectLinear([&] { gateway.submitMany("ann", held("reduce", "post_done(1)"), kJobs); });
  EXPECT_EQ(gated(), kJobs);
}

TEST_F(DependencyCost, ASetThatNobodyWaitsForLeavesTheStore) {
  gateway.submitMany("ann", held("map"), 20);
  const JobId waiter = gateway.submit("ann", held("reduce", "map"));
  const auto twoSweeps = [&] {
    for (int sweep = 0; sweep < 2; ++sweep) gateway.passTime(std::chrono::minutes(5));
  };
  twoSweeps();
  EXPECT_EQ(storedVersions(), 1U);
  gateway.control({{"", waiter}}, Action::Kill);
  twoSweeps();
  EXPECT_EQ(storedVersions(), 0U);
}

TEST_F(DependencyCost, GatesOpenOverSeveralTurns) {
  gateway.submit("ann", held("first"));
  gateway.submitMany("ann", held("next", "ended(1)"), 2500);
  gateway.mostJobsInATurn = 0;
  gateway.control(idsFrom(1, 1), Action::Kill);
  EXPECT_EQ(gated(), 0U);
  EXPECT_LE(gateway.mostJobsInATurn, 1001U);
}

TEST_F(DependencyCost, AJobOfABatchSeesTheNamesOfTheJobsBeforeIt) {
  gateway.submit("ann", held("step"));
  gateway.submitMany("ann", held("step", "ended(step)"), 3);
  gateway.control(idsFrom(1, 1), Action::Kill);
  EXPECT_EQ(gated(), 2U);
}

TEST(DependencyBound, IsForEachUserAndIsNamed) {
  Rules rules{.config = std::make_shared<Config>(Config{.cluster = "east"})};
  const Context context{rules, "host", "", [] { return 1; }, {}};
  Turn turn;
  sim::Disk disk;
  disk.history[{"", {1}}] = {.ref = {"", {1}}, .spec = {.jobClass = std::make_shared<JobClass>()}};
  const sim::DiskArchive store{disk};
  Ledger ledger{store, {}};
  SchedulingTables tables{context};
  MessageRouter router{context, turn, ledger, tables};
  const Quarantine quarantine{context, turn, ledger, router};
  const JobTable jobs{context, ledger, tables, quarantine};
  JobSets sets{ledger};
  const AttemptTable attempts{context, turn, ledger, tables, quarantine};
  const ReceivedJobs received{ledger, attempts};
  GateMaker gates{context, ledger, jobs, received, sets};

  gates.countWatched("ann", Sign::Add, bounds::kDependedOnPerUser);
  EXPECT_THAT(std::get<Failure>(gates.make("ann", "done(1)")).message,
              testing::HasSubstr("bound of 5000000 jobs"));
  EXPECT_EQ(gates.make("ann", Submit()).index(), 0U);
  EXPECT_EQ(gates.make("bob", "done(1)").index(), 0U);
  gates.countWatched("ann", Sign::Remove, 1);
  EXPECT_EQ(gates.make("ann", "done(1)").index(), 0U);
}

// A gateway of 0.2.0 ran half of the held array 4, for which job 5 waits.
TEST(ReleasedDependency, KeepsItsMeaning) {
  LoneGateway gateway(LoneGateway::plainConfig(), FERRY_FIXTURES "/format-3/gateway");
  ASSERT_NE(gateway.jobs.at({{5}}).gate, nullptr);
  gateway.control({{"", {4}}}, Action::Resume);
  gateway.end({{4}, 3}, 0);
  EXPECT_NE(gateway.jobs.at({{5}}).gate, nullptr);
  gateway.end({{4}, 4}, 0);
  EXPECT_EQ(gateway.jobs.at({{5}}).gate, nullptr);
}

}  // namespace
}  // namespace ferry::test
