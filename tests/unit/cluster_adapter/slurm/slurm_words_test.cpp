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

TEST(SlurmWords, WhatAPluginSaysNeverMakesARefusalUnclear) {
  const auto stateFor = [](const std::string& errors) {
    return submissionOf({"sbatch", 1, "", "sbatch: error: " + errors + "\n"}).state;
  };
  const std::string failed = "\nsbatch: error: Batch job submission failed: ";
  for (const std::string plugin :
       {"project Rocket is temporarily closed", "your grant has timed out",
        "connect your account to two-factor authentication"}) {
    EXPECT_EQ(stateFor(plugin + failed + "Unspecified error"), BackendState::Absent) << plugin;
    EXPECT_EQ(stateFor(plugin + "\nsbatch: error: cli_filter plugin terminated with error"),
              BackendState::Absent)
        << plugin;
  }
  EXPECT_EQ(stateFor("ldap: Connection refused" + failed + "Access/permission denied"),
            BackendState::Absent);
  EXPECT_EQ(stateFor("a note" + failed + "Socket timed out on send/recv operation"),
            BackendState::Unknown);
  EXPECT_EQ(stateFor(failed + "Rate limit exceeded, please retry later"), BackendState::Pending);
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
      "7@5@PENDING@0@6@batch@x\n8|5|RUNNING@(null)@Priority@@0:00@5@/spool@N/A@N/A@cpu=6@\n"
      "8@5@PENDING@0@1@batch@new@ferry@Resources@@0:00@5@/spool/5/tag@1800000000@N/A@cpu=1@\n";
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
    const std::string row = "7@5@CANCELLED@" + status + "@1@batch@tag@ferry@None@" + nodesAndTime +
                            "@5@/@N/A@N/A@cpu=1@\n";
    return queueOf(row, "@", "/spool").value().jobs.at(0).state;
  };
  EXPECT_EQ(stateWith("0", "s1@0:00"), BackendState::Absent);
  EXPECT_EQ(stateWith("0", "s1@0:04"), BackendState::Absent) << "while the controller was away";
  EXPECT_EQ(stateWith("0", "@0:00"), BackendState::Cancelled);
  EXPECT_EQ(stateWith("9", "s1@1:00"), BackendState::Cancelled);
  EXPECT_EQ(stateWith("0:0", "s1@0:04"), BackendState::Absent);
  EXPECT_EQ(stateWith("0:9", "s1@1:00"), BackendState::Cancelled) << "from 23.02 on";
}

TEST(SlurmWords, APendingArrayCountsWithTheElementsThatCouldRunAtOnce) {
  const auto waiting = [](const std::string& elements) {
    const std::string row = "7@5@PENDING@0@2@batch@x@@Resources@@0:00@5@/@N/A@" + elements + "@@\n";
    return queueOf(row, "@", "/spool").value().othersWaiting.at("batch");
  };
  EXPECT_EQ(waiting("N/A"), 2);
  EXPECT_EQ(waiting("17"), 2);
  EXPECT_EQ(waiting("0-999"), 2000);
  EXPECT_EQ(waiting("1-9:2,20"), 12);
  EXPECT_EQ(waiting("0-999%10"), 20);
}

TEST(SlurmWords, WhatARunningAttemptHoldsIsRead) {
  const Queue queue = queueOf(
                          "7@5@RUNNING@0@6@batch@x@@None@n[1-2]@0:09@5@/spool/5/tag@1@N/A@"
                          "cpu=6,mem=1.50G,node=2,gres/gpu=2,gres/gpu:a100=2@\n",
                          "@", "/spool")
                          .value();
  const Grant& grant = queue.grants.at("tag");
  EXPECT_EQ(std::tie(grant.nodes, grant.cpus, grant.memoryBytes, grant.gpus),
            std::tuple("n[1-2]", 6U, 1536 * bounds::kMiB, 2U));
}

TEST(SlurmWords, TheControllerFiltersSignalsFrom2405) {
  for (const char* version : {"slurm-wlm 22.05.8\n", "slurm 23.11.1\n", ""})
    EXPECT_FALSE(filtersInController(version)) << version;
  for (const char* version : {"slurm 24.05.0\n", "slurm-wlm 24.11.5\n", "slurm 26.05.3\n"})
    EXPECT_TRUE(filtersInController(version)) << version;
}

TEST(SlurmWords, LongHostListsLeaveTheCommandLine) {
  const std::string many(200'000, 'n');
  std::vector<std::string> words = sbatchOptions({.jobClass = {.tasks = 1},
                                                  .options = {"-w", "a", "-x", "b"},
                                                  .excludedHosts = many,
                                                  .chosenHosts = many},
                                                 "tag");
  std::string script = "#!/bin/sh\nexec runner\n";
  moveLongHostLists(words, script);
  EXPECT_THAT(words, testing::Each(testing::Not(testing::ContainsRegex("nnn|^-[wx]$"))));
  EXPECT_TRUE(script == "#!/bin/sh\n#SBATCH --nodelist=" + many + "\n#SBATCH --exclude=b," + many +
                            "\nexec runner\n");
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
                             .gpu = GpuRequest{1, per == Per::Task ? per : Per::Host, "a100"}};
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
