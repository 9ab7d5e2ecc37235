// Gateways that are killed, cut off, wiped or rewound.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using Recovery = Federation;

class Crash : public Federation, public testing::WithParamInterface<std::string> {
 protected:
  void killVictims() {
    if (GetParam() != "west") east.stop(SIGKILL);
    if (GetParam() != "east") west.stop(SIGKILL);
  }
};

INSTANTIATE_TEST_SUITE_P(, Crash, testing::Values("east", "west", "both"),
                         [](const auto& victims) { return victims.param; });

TEST_P(Crash, PendingRunningAndEndingJobsRunOnceAndLimitsStillCount) {
  set(east, "Gateway", "SLOTS", "4");
  set(west, "Gateway", "SLOTS", "4");
  east.write("lsb.resources",
             section("Limit", {"NAME = abroad", "PER_USER = all", "FWD_JOBS = 2"}) +
                 section("Limit", {"NAME = here", "PER_USER = all", "JOBS = 2"}));
  start();
  std::vector<GatedJob> jobs;
  for (const char* executor : {"-", "-", "west", "west"}) {
    jobs.push_back(ann.startGated(executor, "-o %J.out"));
  }
  for (int pending = 0; pending < 3; ++pending)
    jobs.push_back(ann.submitGated("-q away -o %J.out"));

  killVictims();
  jobs[0].letEnd();
  jobs[2].letEnd();
  start();
  ann.awaitOutput("bjobs -noheader -o stat 1 2 3 4 5 6 7",
                  "DONE\nRUN\nDONE\nRUN\nRUN\nPEND\nPEND\n");
  ann.awaitReason(jobs[5].id, "abroad");
  EXPECT_THAT(ann.output("blimits -fwd"), HasSubstr("2/2"));
  EXPECT_THAT(ann.output("blimits"), HasSubstr("1/2"));

  for (const GatedJob& job : jobs) job.release();
  ann.awaitOutput("bjobs -a -noheader -o stat | uniq", "DONE\n");
  for (const GatedJob& job : jobs) {
    EXPECT_EQ(occurrences(job.runs(), "\n"), 1) << job.id;
    EXPECT_EQ(occurrences(ann.read(job.id + ".out"), "begins\nends\n"), 1) << job.id;
  }
  EXPECT_THAT(ann.run("blimits; blimits -fwd").out, Not(testing::ContainsRegex("[1-9]/2")));
  awaitEmptySpools();
}

// The kills land wherever they happen to, with bsub itself among those cut off.
TEST_P(Crash, AStreamOfJobsSurvivesRepeatedKills) {
  constexpr std::size_t kJobs = 150;
  east.write("lsb.resources", section("Limit", {"PER_USER = all", "FWD_JOBS = 2"}));
  start();
  const std::unique_ptr<ChildProcess> submitting = ann.spawn(fmt::format(
      "for n in $(seq {}); do bsub -o out \"echo $n >> runs; echo said-\\$(($n))\" || exit; done",
      kJobs));
  for (std::size_t ran = 5; ran < kJobs; ran += 20) {
    awaitThat("more jobs run", [&] { return occurrences(ann.read("runs"), "\n") >= ran; });
    killVictims();
    start();
  }
  EXPECT_EQ(demo::finish(*submitting).exitCode, 0);
  ann.awaitOutput("bjobs -a -noheader -o stat | uniq -c | xargs", fmt::format("{} DONE\n", kJobs));
  const std::string each = ann.output(fmt::format("seq {}", kJobs));
  EXPECT_EQ(ann.output("sort -n runs"), each);
  EXPECT_EQ(ann.output("sed -n 's/^said-//p' out | sort -n"), each);
  ann.startGated("west", "-q away");
  ann.startGated("west", "-q away");
  EXPECT_THAT(ann.output("blimits -fwd"), HasSubstr("2/2"));
}

TEST_P(Crash, OutputOnItsWayBackIsWrittenOnce) {
  start();
  ann.output("head -c 60000000 /dev/urandom > data");
  ann.submit("bsub -q away -o out -e returned 'cat data >&2'");
  awaitThat("the output starts to arrive", [&] {
    return !east.run("find east/spool home -type f -size +1M ! -name data").out.empty();
  });
  killVictims();
  start();
  ann.await("1", "DONE west");
  EXPECT_EQ(ann.run("cmp data returned").exitCode, 0);
  EXPECT_EQ(occurrences(ann.read("out"), "Successfully completed."), 1);
}

TEST_F(Recovery, JobsOutliveAGatewayThatIsStopped) {
  start();
  const GatedJob job = ann.submitGated("", 4);
  job.awaitStart();
  EXPECT_EQ(east.stop(SIGTERM), 0);
  job.letEnd();
  start();
  ann.await(job.id, "EXIT -");
  EXPECT_EQ(ann.fields(job.id, "exit_code"), "4");
}

TEST_F(Recovery, CommandsWaitForTheGatewayAndNeverInventAnEmptyList) {
  const Outcome impatient = ann.run("LSB_NTRIES=1 bjobs");
  EXPECT_NE(impatient.exitCode, 0);
  EXPECT_THAT(impatient.out + impatient.err, Not(HasSubstr("No unfinished job")));
  const std::unique_ptr<ChildProcess> waiting = ann.spawn("bsub -K exit 6");
  start();
  EXPECT_EQ(demo::finish(*waiting).exitCode, 6);
}

TEST_F(Recovery, ASecondGatewayOnTheSameFolderIsRefusedAndTheFirstServesOn) {
  start();
  const Outcome second = east.run("ferryd");
  EXPECT_NE(second.exitCode, 0);
  EXPECT_THAT(second.err, HasSubstr("another gateway"));
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(Recovery, WithTheLinkDownAJobKeepsItsStateAndAKillWaits) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  west.stop(SIGKILL);
  ann.awaitOutput("bclusters", HasSubstr("disc"));
  EXPECT_EQ(ann.fields(job.id, "stat"), "RUN");
  EXPECT_THAT(ann.output("bjobs -UF " + job.id), HasSubstr("stale"));
  ann.output("bkill " + job.id);
  east.stop(SIGKILL);
  east.start();
  EXPECT_EQ(ann.fields(job.id, "stat"), "RUN");
  start();
  ann.await(job.id, "EXIT west");
  EXPECT_THAT(ann.output("bjobs -UF " + job.id), HasSubstr("TERM_OWNER"));
}

TEST_F(Recovery, ALongSilenceMakesAJobUnknownButNeverRunsItAgain) {
  set(east, "Gateway", "UNKNOWN_AFTER", "1");
  start();
  const GatedJob home = ann.startGated("-");
  const GatedJob away = ann.startGated("west");
  west.stop(SIGKILL);
  ann.await(away.id, "UNKWN west");
  home.release();
  EXPECT_EQ(ann.whereRuns(), "-");
  start();
  ann.await(away.id, "RUN west");
  away.release();
  ann.await(away.id, "DONE west");
  EXPECT_EQ(away.runs(), "west\n");
}

TEST_F(Recovery, AJobWhoseRunnerDiesEndsAsLostAndIsNotRunAgain) {
  start();
  ann.submit("bsub -q away 'echo $PPID >> runner; exec sleep 1000'");
  awaitThat("the job starts", [&] { return ann.read("runner").ends_with('\n'); });
  ann.output("kill -9 $(cat runner)");
  ann.await("1", "EXIT west");
  EXPECT_EQ(occurrences(ann.read("runner"), "\n"), 1);
  EXPECT_EQ(ann.whereRuns("-q away -n 2"), "west");
}

TEST_F(Recovery, AnExecutorWithAWipedStoreFindsItsJobsInTheSpool) {
  start();
  const GatedJob running = ann.startGated("west", "-q away -o %J.out");
  const GatedJob ending = ann.startGated("west", "-q away -o %J.out");
  west.stop(SIGKILL);
  west.output("rm -r west/state");
  ending.letEnd();
  start();
  ann.await(ending.id, "DONE west");
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  running.release();
  ann.await(running.id, "DONE west");
  EXPECT_EQ(running.runs() + ending.runs(), "west\nwest\n");
  EXPECT_THAT(ann.read(running.id + ".out"), HasSubstr("begins\nends\n"));
}

TEST_F(Recovery, AnExecutorThatLostItsSpoolTooNeverRunsAJobAgain) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  west.stop(SIGKILL);
  west.output("rm -r west/state west/spool");
  start();
  ann.await(job.id, "EXIT west");
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(Recovery, AnOriginWithAWipedStoreLearnsOfItsJobsFromTheExecutor) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -o out");
  east.stop(SIGKILL);
  east.output("rm -r east/state");
  start();
  ann.await(job.id, "RUN west");
  const GatedJob next = ann.startGated("west", "-q away");
  EXPECT_NE(next.id, job.id);
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
  // Only the executor remembers the -o path, and a peer never chooses where the origin writes.
  EXPECT_EQ(ann.read("out"), "");
  EXPECT_THAT(ann.output("bpeek " + job.id), HasSubstr("begins\nends\n"));
}

TEST_F(Recovery, AnOriginRestoredFromABackupDoesNotForwardARunningJobAgain) {
  east.start();
  const GatedJob job = ann.submitGated("-q away");
  east.stop(SIGTERM);
  east.output("cp -a east/state backup");
  start();
  job.awaitStart();
  ann.await(job.id, "RUN west");
  east.stop(SIGKILL);
  east.output("rm -r east/state; mv backup east/state");
  start();
  ann.await(job.id, "RUN west");
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(ann.whereRuns("-q away -n 2"), "west");
  EXPECT_EQ(job.runs(), "west\n");
}

}  // namespace
}  // namespace ferry::test
