// What the core does for jobs from `sbatch`: the ids of an array's tasks, and `singleton`.
#include <gmock/gmock.h>

#include <cstddef>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "tests/unit/gateway/core/lone_gateway.h"

namespace ferry::test {
namespace {

Submit slurmArray(std::vector<IndexRange> indexes, bool tasksFromZero = false) {
  Submit job = LoneGateway::job("array", "", true);
  job.details.indexes = std::move(indexes);
  job.details.slurm = SlurmRequest{.tasksFromZero = tasksFromZero};
  return job;
}

TEST(SlurmArray, ReservesAnIdForEachIndexUpToItsHighest) {
  LoneGateway gateway;
  EXPECT_EQ(gateway.submit("ann", slurmArray({{2, 11, 4}, {1, 1}})), JobId{1});
  EXPECT_EQ(gateway.submit("ann", slurmArray({})), JobId{12});
  EXPECT_EQ(gateway.submit("ann", slurmArray({{7, 7}})), JobId{13});
  gateway.restart();
  Submit fromBsub = slurmArray({{1, 50}});
  fromBsub.details.slurm.reset();
  EXPECT_EQ(gateway.submit("ann", fromBsub), JobId{21});
  EXPECT_EQ(gateway.submit("ann", fromBsub), JobId{22});
}

TEST(SlurmArray, HasNoIndexAboveTheLargestSize) {
  Config config = LoneGateway::plainConfig();
  config.maxArraySize = 10;
  LoneGateway gateway(config);
  EXPECT_EQ(gateway.submit("ann", slurmArray({{10, 10}})), JobId{1});
  EXPECT_THAT([&] { gateway.submit("ann", slurmArray({{11, 11}}, true)); },
              testing::ThrowsMessage<std::runtime_error>(
                  testing::StrEq("Job array index too large; MAX_JOB_ARRAY_SIZE allows up to 9")));
  EXPECT_EQ(gateway.submit("ann", LoneGateway::job("next")), JobId{12});
}

TEST(SlurmArray, StaysOneThroughBmod) {
  LoneGateway gateway;
  const JobId id = gateway.submit("ann", slurmArray({{1, 3}}, true));
  for (const std::uint32_t index : {2U, 0U}) {
    const ModifyJob change{gateway.newToken(), {"", id, index}, {.queues = {"other"}}, {"q"}};
    ASSERT_TRUE(std::holds_alternative<Modified>(gateway.ask("ann", change)));
    const JobSpec& spec = gateway.jobs.at({id, index}).spec;
    EXPECT_EQ(spec.jobClass->queue, "other");
    EXPECT_TRUE(spec.fromSlurm && spec.tasksFromZero);
  }
  const JobDetails details = gateway.store().findDetails(id).value();
  EXPECT_EQ(details.slurm, SlurmRequest{.tasksFromZero = true});
  EXPECT_THAT(details.indexes, testing::ElementsAre(IndexRange{1, 3}));
}

Submit singleton(const std::string& name) {
  Submit job = LoneGateway::job(name);
  job.details.slurm = SlurmRequest();
  job.details.dependency = "singleton";
  job.dependency = {
      {.step = {ConditionTest::Ended}, .text = "singleton", .name = name, .mayMatchNone = true}};
  return job;
}

std::vector<std::uint64_t> placedIds(const LoneGateway& gateway) {
  std::vector<std::uint64_t> ids;
  for (const auto& [key, job] : gateway.jobs) {
    if (job.placement) ids.push_back(key.id.value);
  }
  return ids;
}

TEST(Singleton, WaitsForAllOfTheUsersEarlierJobsOfJustThatName) {
  Config config = LoneGateway::plainConfig();
  config.dependsOnLatest = true;
  LoneGateway gateway(config);
  gateway.submit("bob", LoneGateway::job("a*"));
  gateway.submit("ann", LoneGateway::job("ab"));
  gateway.submit("ann", singleton("a*"));
  gateway.submit("ann", LoneGateway::job("a*"));
  gateway.submit("ann", singleton("a*"));
  EXPECT_THAT(placedIds(gateway), testing::ElementsAre(1, 2, 3, 4));
  gateway.end({{4}}, 0);
  EXPECT_THAT(placedIds(gateway), testing::ElementsAre(1, 2, 3));
  gateway.end({{3}}, 1);
  EXPECT_THAT(placedIds(gateway), testing::ElementsAre(1, 2, 5));
}

// The turns have too few jobs for a shared set, then enough, and then a set that exists already.
TEST(Singleton, JobsOfOneTurnRunOneAtATime) {
  LoneGateway gateway;
  for (const std::size_t count : {3U, 30U, 3U}) {
    SubmitMany batch{std::vector(count, singleton("a"))};
    for (Submit& job : batch.jobs) job.token = gateway.newToken();
    ASSERT_EQ(std::get<SubmittedMany>(gateway.ask("ann", batch)).jobs.size(), count);
  }
  for (std::uint64_t id = 1; id <= 36; ++id) {
    if (id == 20) gateway.restart();
    ASSERT_THAT(placedIds(gateway), testing::ElementsAre(id));
    gateway.end({{id}}, 0);
  }
  gateway.submit("ann", singleton("a"));
  EXPECT_THAT(placedIds(gateway), testing::ElementsAre(37));
}

TEST(Singleton, WaitsForNoLaterJobAfterARequeueOrAChange) {
  LoneGateway gateway;
  gateway.submitMany("ann", singleton("a"), 3);
  gateway.control({{"", {2}}}, Action::Kill);
  gateway.control({{"", {2}}}, Action::Requeue);
  EXPECT_THAT(placedIds(gateway), testing::ElementsAre(1));
  const ModifyJob change{gateway.newToken(), {"", {2}}, singleton("a"), {"w"}};
  ASSERT_TRUE(std::holds_alternative<Modified>(gateway.ask("ann", change)));
  gateway.end({{1}}, 0);
  EXPECT_THAT(placedIds(gateway), testing::ElementsAre(2));
}

}  // namespace
}  // namespace ferry::test
