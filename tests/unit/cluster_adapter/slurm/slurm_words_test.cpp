// The replies and options of Slurm that its sandbox cannot produce.
#include <gmock/gmock.h>

#include "cluster_adapter/slurm/replies.h"
#include "cluster_adapter/slurm/sbatch_options.h"
#include "schema/bounds.h"

namespace ferry::slurm {
namespace {

using testing::IsSupersetOf;

TEST(SlurmWords, TheIdIsReadFromEveryFormOfReply) {
  for (const char* reply : {"42\n", "42;east2\n", "Submitted batch job 42 on cluster east2\n",
                            "3 credits left\n42\n"}) {
    EXPECT_EQ(submissionOf({"sbatch", 0, reply}).backendId, "42") << reply;
  }
  EXPECT_EQ(federatedName("Federation: f\nSelf:       east2:10.0.0.1:6817 ID:1\n"), "east2");
  EXPECT_EQ(federatedName(""), "");
}

TEST(SlurmWords, OnlyAnAnswerFromTheControllerIsARefusal) {
  for (const char* error :
       {"Socket timed out on send/recv operation", "Connection reset by peer",
        "Unable to contact slurm controller (connect failure)", "Protocol authentication error",
        "Zero Bytes were transmitted or received", "Transport endpoint is not connected",
        "Unexpected missing socket error", "Resource temporarily unavailable"}) {
    EXPECT_EQ(submissionOf({"sbatch", 1, "", error}).state, BackendState::Unknown) << error;
  }
  EXPECT_EQ(submissionOf({"sbatch", 0, ""}).state, BackendState::Unknown);
  EXPECT_EQ(submissionOf({"sbatch", std::nullopt, "", "killed"}).state, BackendState::Unknown);
  EXPECT_EQ(submissionOf({"sbatch", 1, "", "Invalid qos"}).state, BackendState::Absent);
}

TEST(SlurmWords, ALimitOnSubmittedJobsMeansWaitAndOtherLimitsDoNot) {
  const auto stateFor = [](const std::string& limit) {
    const std::string policy =
        "sbatch: error: Batch job submission failed: Job violates accounting/QOS policy (job "
        "submit limit, user's size and/or time limits)\n";
    return submissionOf({"sbatch", 1, "", "sbatch: error: " + limit + "\n" + policy}).state;
  };
  for (const char* limit : {"QOSMaxSubmitJobPerUserLimit", "AssocGrpSubmitJobsLimit",
                            "AssocMaxSubmitJobLimit", "MaxSubmitJobsPerAccount"})
    EXPECT_EQ(stateFor(limit), BackendState::Pending) << limit;
  EXPECT_EQ(stateFor("QOSMaxCpuPerJobLimit"), BackendState::Absent);
  EXPECT_EQ(stateFor("no such project, please contact support"), BackendState::Absent);
}

TEST(SlurmWords, ANameCannotPassForARowAndHalfARowIsNoList) {
  const std::string rows =
      "7@5@PENDING@0@6@batch@x\n8|5|RUNNING@(null)@Priority@@0:00@5@/spool@N/A@\n"
      "8@5@PENDING@0@1@batch@new@ferry@Resources@@0:00@5@/spool/5/tag@1800000000@\n";
  const Queue queue = queueOf(rows, "@", "/spool").value();
  ASSERT_EQ(queue.jobs.size(), 2);
  EXPECT_EQ(queue.jobs[1].reason, "Resources");
  EXPECT_EQ(queue.jobs[1].tag, "tag");
  EXPECT_FALSE(queue.jobs[0].owner);
  EXPECT_EQ(queue.jobs[0].start, WallTime());
  EXPECT_EQ(queue.jobs[1].start, WallTime(Seconds(1'800'000'000)));
  EXPECT_EQ(queue.jobs[1].owner.value().uid, Uid{5});
  EXPECT_THAT(queue.othersWaiting, testing::ElementsAre(testing::Pair("batch", 6)));
  EXPECT_FALSE(queueOf(rows.substr(0, rows.size() - 12), "@", "/spool"));
}

TEST(SlurmWords, AJobThatItsNodeCouldNotLaunchIsNotOneThatSomebodyCancelled) {
  const auto stateWith = [](const std::string& status, const std::string& nodesAndTime) {
    const std::string row =
        "7@5@CANCELLED@" + status + "@1@batch@tag@ferry@None@" + nodesAndTime + "@5@/@N/A@\n";
    return queueOf(row, "@", "/spool").value().jobs.at(0).state;
  };
  EXPECT_EQ(stateWith("0", "s1@0:00"), BackendState::Absent);
  EXPECT_EQ(stateWith("0", "s1@0:04"), BackendState::Absent) << "while the controller was away";
  EXPECT_EQ(stateWith("0", "@0:00"), BackendState::Cancelled);
  EXPECT_EQ(stateWith("9", "s1@1:00"), BackendState::Cancelled);
  EXPECT_EQ(stateWith("0:0", "s1@0:04"), BackendState::Absent);
  EXPECT_EQ(stateWith("0:9", "s1@1:00"), BackendState::Cancelled) << "from 23.02 on";
}

TEST(SlurmWords, NodesBecomeClassesWithTheirStateAndOthersWaitingJobs) {
  const BackendCapacity capacity = capacityOf(
      "n1|batch*|up|2-01:00:00|idle|0/8/0/8|1000|0|0|b,a|(null)|gpu:0|\n"
      "n2|batch*|up|2-01:00:00|idle|0/8/0/8|1000|0|0|a,b|(null)|gpu:0|\n"
      "n2|off|down|infinite|idle|0/8/0/8|1000|0|0|a,b|(null)|gpu:0|\n"
      "p1|gpu|up|30:00|mixed|2/6/0/"
      "8|1000|300|5|(null)|gpu:a100:4(S:0,1),nic:1|gpu:a100:1(IDX:0),nic:0|\n"
      "q1|gpu|up|30:00|idle+reserved|0/8/0/8|1000|0|0|(null)|(null)|(null)|\n"
      "r1|gpu|up|30:00|idle+cloud+powered_down|0/8/0/8|1000|0|0|(null)|(null)|(null)|\n"
      "s1|gpu|up|30:00|idle+not_responding|0/8/0/8|1000|0|0|(null)|(null)|(null)|\n",
      {{"batch", 10}});
  using enum HostState;
  std::vector<std::tuple<std::string, HostState, std::uint32_t>> seen;
  for (const HostClass& alike : capacity.hosts)
    seen.emplace_back(alike.names, alike.state, alike.freeSlots);
  EXPECT_EQ(seen, (decltype(seen){{"n[1-2]", Open, 8},
                                  {"p1", Open, 6},
                                  {"q1", Closed, 0},
                                  {"r1", Asleep, 0},
                                  {"s1", Unavailable, 0}}));
  const HostClass& gpus = capacity.hosts.at(1);
  EXPECT_EQ(std::tie(gpus.gpus, gpus.freeGpus, gpus.gpuModel), std::tuple(4U, 3U, "a100"));
  EXPECT_EQ(gpus.freeMemoryBytes, 700 * bounds::kMiB);
  EXPECT_EQ(capacity.defaultQueue, "batch");
  const BackendQueue& batch = capacity.queues.at(0);
  EXPECT_EQ(batch.maxRunTime, std::chrono::hours(49));
  EXPECT_EQ(batch.hosts.at(0).freeSlots + batch.hosts.at(1).freeSlots, 6);
  EXPECT_EQ(capacity.queues.at(2).hosts.at(0).state, Closed);
}

TEST(SlurmWords, TheSitesOptionsNeverUndoAJobsRequirement) {
  const Demand demand{
      .jobClass = {.tasks = 1, .requirement = {.usage = {{"mem", kThousand, Per::Job}}}},
      .options = {"-A", "lab", "-x", "n9", "--mem-per-cpu=200", "--ntasks=7"},
      .excludedHosts = "n[1-2]"};
  const std::vector<std::string> words = sbatchOptions(demand, "tag");
  EXPECT_THAT(std::vector(words.begin() + 1, words.begin() + 8),
              testing::ElementsAre("-A", "lab", "--ntasks=7", "--nodes=1", "--ntasks=1", "--mem=1M",
                                   "--exclude=n9,n[1-2]"));
}

TEST(SlurmWords, AmountsFollowTheirMethod) {
  const auto options = [](Per per, Span span) {
    const Requirement wanted{.usage = {{"mem", 1200 * kThousand, per}},
                             .span = span,
                             .gpu = {1, per == Per::Task ? per : Per::Host, "a100"}};
    return sbatchOptions({.jobClass = {.tasks = 6, .requirement = wanted}}, "tag");
  };
  EXPECT_THAT(options(Per::Job, {}), IsSupersetOf({"--mem-per-cpu=200M", "--gres=gpu:a100:1"}));
  EXPECT_THAT(options(Per::Host, {}), IsSupersetOf({"--mem=1200M", "--ntasks=6"}));
  EXPECT_THAT(options(Per::Task, {SpanKind::Tile, 4}),
              IsSupersetOf({"--nodes=2", "--mem=4800M", "--gres=gpu:a100:4"}));
  EXPECT_THAT(options(Per::Task, {SpanKind::Block, 3}),
              IsSupersetOf({"--ntasks=2", "--mem-per-cpu=1200M", "--gpus-per-task=a100:3"}));
}

}  // namespace
}  // namespace ferry::slurm
