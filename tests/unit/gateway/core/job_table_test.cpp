#include "gateway/core/origin/job_table.h"

#include <gmock/gmock.h>

#include "gateway/core/origin/retries.h"
#include "tests/simulation/memory_store.h"

namespace ferry {
namespace {

class JobTableTest : public testing::Test {
 protected:
  const Job& add(std::optional<Elements> elements = std::nullopt) {
    Job job{.id = jobs.takeId({}),
            .spec = {
                .jobClass = std::make_shared<JobClass>(JobClass{"ann", "normal", "default", "", 1}),
                .revision = kRevision}};
    if (elements) job.elements = std::make_shared<Elements>(std::move(*elements));
    return jobs.add(std::move(job));
  }

  void place(JobKey key) {
    jobs.setPlacement(jobs.takeOut(key),
                      {.key = {"east", {}, key.id, key.index, {1}}, .cluster = "west"});
    jobs.settleArrays();
  }

  // The job that the scheduler would look at first.
  [[nodiscard]] std::optional<JobKey> first() const {
    const auto buckets = tables.backlog.sample("normal", 1);
    return buckets.empty() ? std::nullopt : std::optional(buckets.front()->head().job);
  }

  std::vector<Change> endTurn() {
    jobs.flush();
    return ledger.take();
  }

  Rules rules{.config = std::make_shared<Config>(Config{.cluster = "east"})};
  Context context{rules, "host", "", [] { return 1; }, {}};
  Turn turn;
  sim::Disk disk;
  sim::DiskArchive store{disk};
  Ledger ledger{store, {}};
  SchedulingTables tables{context};
  MessageRouter router{context, turn, ledger, tables};
  Quarantine quarantine{context, turn, ledger, router};
  JobTable jobs{context, ledger, tables, quarantine};
};

TEST_F(JobTableTest, TheBacklogAndTheCountsFollowEveryChange) {
  const Job& job = add();
  EXPECT_EQ(first(), job.key());
  jobs.update(job, [](Job& record) { record.intent = Intent::Stop; });
  EXPECT_EQ(first(), std::nullopt);
  EXPECT_EQ(tables.jobCounts.users.at("ann").held, 1U);
  jobs.remove(job);
  EXPECT_EQ(tables.jobCounts.users.at("ann").total(), 0U);
}

TEST_F(JobTableTest, AJobIsStoredOnceInATurnHoweverOftenItChanges) {
  const Job& job = add();
  for (const Intent intent : {Intent::Stop, Intent::Run})
    jobs.update(job, [&](Job& record) { record.intent = intent; });
  const auto isJob = [](const Change& change) { return std::holds_alternative<Job>(change); };
  EXPECT_EQ(std::ranges::count_if(endTurn(), isJob), 1);
  EXPECT_EQ(endTurn().size(), 0U);
}

TEST_F(JobTableTest, AJobIsWithheldUntilEachWhoWithholdsItHasLetGo) {
  const JobKey key = add().key();
  jobs.withhold(key, Sign::Add);
  jobs.withhold(key, Sign::Add);
  jobs.withhold(key, Sign::Remove);
  EXPECT_EQ(first(), std::nullopt);
  jobs.withhold(key, Sign::Remove);
  EXPECT_EQ(first(), key);
}

TEST_F(JobTableTest, AnArrayOffersItsElementsInOrderUpToItsLimit) {
  const JobId id = add(Elements{.indexes = {{10, 50, 10}}, .limit = 2, .inside = 5}).id;
  jobs.settleArrays();
  EXPECT_EQ(first(), (JobKey{id, 10}));
  place({id, 10});
  EXPECT_EQ(first(), (JobKey{id, 20}));
  place({id, 20});
  EXPECT_EQ(first(), std::nullopt);
  EXPECT_EQ(jobs.all().size(), 3U);
  jobs.remove(*jobs.find({id, 10}));
  jobs.settleArrays();
  EXPECT_EQ(first(), (JobKey{id, 30}));
}

TEST_F(JobTableTest, ARetryRecordsWhyTheJobWaits) {
  Job job{.placement = std::make_shared<Placement>()};
  const RunResult failed{.exitCode = 1, .reason = EndReason::PreExecFailed};
  for (std::uint32_t retry = 0; retry < context.config().preExecRetries; ++retry) {
    prepareRetry(context, job, failed);
    EXPECT_EQ(job.gate->beginCause, Cause::PausedAfterPreExec);
    EXPECT_EQ(job.intent, Intent::Run);
  }
  prepareRetry(context, job, failed);
  EXPECT_EQ(job.heldFor, Cause::HeldAfterPreExec);
  EXPECT_EQ(job.intent, Intent::Stop);
}

}  // namespace
}  // namespace ferry
