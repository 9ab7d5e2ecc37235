// Jobs that move, run again or are given up, when a peer is busy, broken or silent.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class Outage : public Federation {
 protected:
  static void keepBacklog(const Cluster& cluster) {
    set(cluster, "Gateway", "SLOTS", "1");
    cluster.write("lsb.queues",
                  queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 5"}));
  }

  GatedJob parkAtWest() {
    GatedJob job = ann.submitGated();
    ann.at(west).awaitOutput(fmt::format("bjobs -noheader -o stat {}@east", job.id), "PEND\n");
    return job;
  }

  void silenceWest() {
    west.stop(SIGKILL);
    ann.awaitOutput("bclusters", testing::ContainsRegex("west +disc"));
  }

  static void awaitRuns(const GatedJob& job, const std::string& runs) {
    awaitThat("job " + job.id + " has run at " + runs, [&] { return job.runs() == runs; });
  }

  std::string story(const GatedJob& job) { return ann.output("bjobs -UF " + job.id); }
};

TEST_F(Outage, AJobThatWaitsAtABusyPeerComesHomeAheadOfLaterJobs) {
  keepBacklog(west);
  start();
  const GatedJob home = ann.startGated("-");
  ann.startGated("west");
  const GatedJob parked = parkAtWest();
  const GatedJob later = ann.submitGated("-clusters east");
  ann.awaitOutput("ferry why " + parked.id,
                  AllOf(HasSubstr("west (queue normal): Not enough job slots"),
                        HasSubstr("east (queue normal): Not enough job slots")));
  home.release();
  ann.await(parked.id, "RUN -");
  EXPECT_EQ(ann.fields(later.id, "stat"), "PEND");
  parked.letEnd();
  EXPECT_EQ(parked.runs(), "east\n");
  EXPECT_THAT(ann.output("bhist -l " + parked.id), HasSubstr("Job returned by cluster <west>"));
}

TEST_F(Outage, AJobThatWaitsAtABusyPeerMovesToAThirdClusterThatHasRoom) {
  keepBacklog(west);
  set(addNorth(), "Gateway", "SLOTS", "1");
  configureQueues({}, "normal@west+1 normal@north");
  start();
  ann.startGated("-");
  ann.startGated("west");
  const GatedJob third = ann.startGated("north");
  const GatedJob parked = parkAtWest();
  ann.awaitOutput("ferry why " + parked.id,
                  HasSubstr("north (queue normal): Not enough job slots"));
  third.release();
  ann.await(parked.id, "RUN north");
  parked.letEnd();
  EXPECT_EQ(parked.runs(), "north\n");
}

TEST_F(Outage, AfterMaxRschedTimeAJobWaitsInAnotherBacklog) {
  keepBacklog(west);
  keepBacklog(addNorth());
  configureQueues({"MAX_RSCHED_TIME = 2"}, "normal@west+1 normal@north");
  east.write("lsb.params", section("Parameters", {"MBD_SLEEP_TIME = 1"}));
  start();
  ann.startGated("west", "-q away");
  ann.startGated("north", "-q away");
  const GatedJob job = ann.submitGated("-q away");
  ann.awaitOutput("bhist -l " + job.id, AllOf(HasSubstr("returned by cluster <west>"),
                                              HasSubstr("Forwarded job to cluster <north>")));
  EXPECT_EQ(job.runs(), "");
}

TEST_F(Outage, AClusterThatCannotLaunchIsBackedOffAndTheJobIsHeldInTheEnd) {
  set(west, "Gateway", "RUNNER", "/bin/false");
  east.append("lsf.conf", "LSB_MC_INITFAIL_RETRY=1\n");
  start();
  const GatedJob job = ann.submitGated("-q away");
  ann.awaitOutput("bjobs -p " + job.id,
                  AllOf(HasSubstr("PSUSP"), HasSubstr("LSB_MC_INITFAIL_RETRY")));
  EXPECT_THAT(story(job), HasSubstr("too many failed launches (the last at west: "));
  EXPECT_EQ(occurrences(readFile(east.logFile()), "job 1 goes to"), 2);

  set(west, "Gateway", "RUNNER", "");
  reconfigure(west);
  ann.output("bresume " + job.id);
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(Outage, ABrokenClusterDoesNotKeepJobsFromAGoodOne) {
  set(west, "Gateway", "RUNNER", "/bin/false");
  addNorth();
  configureQueues({}, "normal@west+1 normal@north");
  start();
  ann.output("for n in $(seq 12); do bsub -q away true; done");
  ann.awaitOutput("bjobs -a -noheader -o 'stat forward_cluster' | uniq -c | xargs",
                  "12 DONE north\n");
}

TEST_F(Outage, AKillOfAnUnknownJobWaitsInTheOutboxAcrossARestart) {
  set(east, "Gateway", "UNKNOWN_AFTER", "1");
  start();
  const GatedJob job = ann.startGated("west", "-q away -r");
  silenceWest();
  ann.await(job.id, "UNKWN west");
  EXPECT_THAT(ann.output("ferry why " + job.id), HasSubstr("`ferry abandon west`"));
  ann.output("bkill " + job.id);
  east.stop(SIGKILL);
  east.start();
  ann.await(job.id, "UNKWN west");
  EXPECT_THAT(ann.output("ferry status"), testing::ContainsRegex("west +down[^\n]* 1\n"));
  start();
  ann.await(job.id, "EXIT west");
  EXPECT_THAT(story(job), HasSubstr("TERM_OWNER"));
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(Outage, RemovingAJobEndsItAtOnceAndKillsItWhenItsClusterReturns) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -r -n 2");
  silenceWest();
  EXPECT_EQ(ann.line("bkill -r " + job.id), "Job <1> is being terminated");
  EXPECT_EQ(ann.fields(job.id, "stat"), "EXIT");
  EXPECT_THAT(story(job), HasSubstr("TERM_FORCE_OWNER"));
  start();
  EXPECT_EQ(ann.whereRuns("-q away -n 2"), "west");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(Outage, AbandoningAPeerLosesItsJobsAndRunsTheRerunnableAgain) {
  addNorth();
  configureQueues({"RERUNNABLE = Y"}, "normal@west+1 normal@north");
  start();
  const GatedJob once = ann.startGated("west", "-q away -rn");
  const GatedJob again = ann.startGated("west", "-q away");
  expectRefused(east.run("ferry abandon west"), "The link to <west> is up", 1);
  expectRefused(east.run("ferry abandon south"), "No such peer", 1);
  silenceWest();
  EXPECT_THAT(east.output("ferry abandon west"),
              AllOf(HasSubstr("1 job(s) sent there have ended here"),
                    HasSubstr("1 job(s) sent there wait here to run again")));
  EXPECT_THAT(story(once), AllOf(HasSubstr("<EXIT>"), HasSubstr("gave up on cluster west"),
                                 Not(HasSubstr("Re-runnable"))));
  awaitRuns(again, "west\nnorth\n");
  EXPECT_THAT(story(again), AllOf(HasSubstr("Re-runnable"), HasSubstr("has been requeued")));

  start();
  EXPECT_EQ(ann.whereRuns("-q away -n 2 -clusters west"), "west");
  again.release();
  ann.await(again.id, "DONE north");
  EXPECT_EQ(once.runs(), "west\n");
}

TEST_F(RootFederation, OnlyAnAdministratorAbandonsAndOnlyAnOwnerRequeues) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  expectRefused(ann.run("ferry abandon west"), "User permission denied", 1);
  expectRefused(bob.run("brequeue " + job.id), "User permission denied");
  expectRefused(bob.run("bkill -r " + job.id), "User permission denied");
}

TEST_F(Outage, ARunningJobIsRequeuedAndEachRunAddsItsOutput) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -o out");
  expectRefused(ann.at(west).run("brequeue 1@east"),
                "only at the cluster that it was submitted to");
  EXPECT_EQ(ann.line("brequeue " + job.id), "Job <1> is being requeued");
  awaitRuns(job, "west\nwest\n");
  ann.await(job.id, "RUN west");
  ann.output("brequeue -H " + job.id);
  ann.await(job.id, "PSUSP -");
  job.release();
  ann.output("bresume " + job.id);
  ann.await(job.id, "DONE west");
  EXPECT_EQ(occurrences(ann.read("out"), "\nbegins\n"), 3);
  EXPECT_EQ(occurrences(ann.read("out"), "\nends\n"), 1);
  EXPECT_EQ(occurrences(ann.read("out"), "TERM_REQUEUE_OWNER"), 2);
  EXPECT_EQ(occurrences(ann.output("bhist -l " + job.id), "Dispatched"), 3);
  awaitEmptySpools();
}

TEST_F(Outage, EndedJobsAreRequeuedByTheirState) {
  start();
  ann.submit("echo 'echo ran $WORD' | WORD=well bsub -q away -o good");
  ann.submit("bsub -o bad 'echo tried; test -e mended'");
  ann.awaitOutput("bjobs -noheader -o stat 1 2", "DONE\nEXIT\n");
  ann.output("touch mended");
  EXPECT_EQ(ann.line("brequeue -e 0"), "Job <2> is being requeued");
  ann.await("2", "DONE -");
  expectRefused(ann.run("brequeue -e 1"), "Job is DONE");
  ann.output("brequeue -d 1");
  ann.await("1", "DONE west");
  EXPECT_EQ(occurrences(ann.read("good"), "\nran well\n"), 2);
  EXPECT_EQ(occurrences(ann.read("bad"), "\ntried\n"), 2);
}

TEST_F(Outage, AnExecutorsRebootLosesItsRunningJobsAndRunsTheRerunnableAgain) {
  start();
  const std::string command =
      "'echo $PPID $$ >> $LSB_JOBID.pids; test -e rebooted || exec sleep 1000'";
  ann.submit("bsub -q away " + command);
  ann.submit("bsub -q away -r " + command);
  ann.awaitOutput("bjobs -noheader -o stat; cat *.pids | wc -l", "RUN\nRUN\n2\n");
  west.stop(SIGKILL);
  // A job may die with its runner, before its own turn comes.
  ann.output("kill -9 $(cat 1.pids 2.pids); touch rebooted");
  start();
  ann.await("1", "EXIT west");
  ann.await("2", "DONE west");
  EXPECT_THAT(ann.output("bjobs -UF 1"), HasSubstr("TERM_ZOMBIE"));
  EXPECT_THAT(ann.output("bjobs -UF 2"), HasSubstr("requeued (it was lost"));
  EXPECT_EQ(occurrences(ann.read("1.pids"), "\n"), 1);
  EXPECT_EQ(occurrences(ann.read("2.pids"), "\n"), 2);
}

}  // namespace
}  // namespace ferry::test
