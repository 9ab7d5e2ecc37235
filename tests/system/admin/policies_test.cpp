// Priority, fair share, live changes, plans and reservations, with real gateways.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ContainsRegex;

class Policies : public RootFederation {
 protected:
  Policies() { set(east, "Gateway", "ADMINS", "ops"); }

  void usePlanner() const {
    east.write("lsb.params", section("Parameters", {"ALLOCATION_PLANNER = Y"}));
  }

  void restartEast() {
    east.stop(SIGKILL);
    east.start();
  }
};

TEST_F(Policies, SharesOfThreeToOneGiveThreeQuartersOfTheForwardedStarts) {
  set(west, "Gateway", "SLOTS", "4");
  configureQueues({"FAIRSHARE = USER_SHARES[[ann, 3] [bob, 1]]"});
  start();
  ops.output("badmin qinact away");
  const std::string log = machine.dir() / "marks/starts";
  east.output("touch marks/starts; chmod 666 marks/starts");
  // Bob's are all ahead of Ann's in the line.
  for (const User* user : {&bob, &ann})
    user->submit(
        fmt::format("bsub -q away -J 'j[1-120]' -o /dev/null 'id -un >> {}; sleep 0.3'", log));
  ops.output("badmin qact away");
  awaitThat("120 jobs start", [&] { return occurrences(readFile(log), "\n") >= 120; });
  ops.output("bkill 1 2");
  const std::string starts = readFile(log).substr(0, 120 * 4);
  const double ratio = static_cast<double>(occurrences(starts, "ann")) /
                       static_cast<double>(occurrences(starts, "bob"));
  fmt::print("The ratio is {:.2f}.\n", ratio);
  EXPECT_NEAR(ratio, 3, 0.3);

  ann.awaitOutput("bjobs -u all 2>&1", "No unfinished job found\n");
  restartEast();
  EXPECT_THAT(ann.output("bqueues -l away"),
              AllOf(HasSubstr("SHARE_INFO_FOR: away/\n"),
                    ContainsRegex("ann +3 +0.9[0-9]+ +0 +0 +[0-9.]+ +[1-9][0-9]+ +0\n")));
}

// The example of docs/admin/policies.md.
TEST_F(Policies, TheApsTableOnPaperIsWhatBjobsShowsAndTheOrderOfStarts) {
  set(east, "Gateway", "SLOTS", "4");
  east.write("lsb.params", section("Parameters", {"MAX_USER_PRIORITY = 100"}));
  east.write("lsb.applications", section("Application", {"NAME = sim", "PRIORITY = 30"}));
  east.write("lsb.users",
             section("UserGroup", {"GROUP_NAME GROUP_MEMBER PRIORITY", "team (bob) 7"}) +
                 section("User", {"USER_NAME PRIORITY", "ann 4"}));
  const std::string formula =
      "APS_PRIORITY = WEIGHT[[FS, 10] [PROC, 2] [MEM, -0.01] [WORK, 2] "
      "[JPRIORITY, 0.1] [QPRIORITY, 1] [APP, 0.5] [USER, 1] [UG, 1]] "
      "LIMIT[[PROC, 6]] GRACE_PERIOD[[UG, 1h]]";
  east.write("lsb.queues",
             queueSection("normal", {"PRIORITY = 30", "QUEUE_GROUP = low", "SNDJOBS_TO = none@west",
                                     "FAIRSHARE = USER_SHARES[[ann, 6] [bob, 3]]", formula}) +
                 queueSection("low", {"PRIORITY = 10"}));
  east.start();
  ops.output("badmin qinact all");
  const std::string job = " -x -o /dev/null 'echo $LSB_JOBID >> " + machine.dir() / "marks/order'";
  east.output(
      "touch marks/order; chmod 666 marks/order; sed -i 's/^PRIORITY = .0$/&\\nEXCLUSIVE = Y/' "
      "east/lsb.queues; badmin reconfig");
  ann.submit("bsub -q low -n 4 -sp 100" + job);
  bob.submit("bsub -app sim -R 'rusage[mem=500]'" + job);
  ann.submit("bsub" + job);
  bob.submit("bsub -q low -sp 10" + job);
  bob.submit("bsub -q low" + job);
  ops.output("bmod -aps admin=50 4; bmod -aps system=5 5");
  EXPECT_EQ(ann.output("bjobs -prio -u all | awk '{ print $1, $(NF-13), $(NF-12), $(NF-11), "
                       "$(NF-10), $(NF-8), $(NF-6), $NF }'"),
            "JOBID APS FAIRSHARE FS RSRC MEM WORK ADMIN\n"
            "5 (5) 1.000 10.00 2.00 0.00 30.00 -\n"
            "2 107.00 1.000 10.00 -3.00 -5.00 100.00 -\n"
            "3 100.00 2.000 20.00 2.00 0.00 78.00 -\n"
            "4 84.00 1.000 10.00 2.00 0.00 22.00 50.00\n"
            "1 74.00 2.000 20.00 6.00 0.00 48.00 -\n");
  EXPECT_THAT(ann.output("bjobs -aps 3"), ContainsRegex("SUBMIT_TIME +APS\n3 .* 100.00\n"));
  EXPECT_THAT(ann.output("ferry why 3"), HasSubstr("Its place in line: APS 100.00, FS 20.00"));
  EXPECT_THAT(ann.output("busers; bugroup"),
              AllOf(ContainsRegex("PRIORITY\nann .* 4\n"), ContainsRegex("PRIORITY\nteam .* 7\n")));
  expectRefused(ann.run("bmod -aps admin=1 3"), "it is for administrators");
  expectRefused(ops.run("bmod -aps high 3"), "Bad APS value");
  expectRefused(ann.run("bsub -sp 101 true"), "MAX_USER_PRIORITY allows 1 to 100");

  // A change of something else keeps the administrator's value.
  bob.output("bmod -P other 4");
  restartEast();
  ops.output("badmin qact all");
  ann.await("1", "DONE -");
  EXPECT_EQ(readFile(machine.dir() / "marks/order"), "5\n2\n3\n4\n1\n");
}

TEST_F(Policies, ALiveChangeActsAtOnceSurvivesAKillAndGivesWayToTheFile) {
  east.write("lsb.resources", section("Limit", {"NAME = L1", "USERS = ann", "JOBS = 0"}));
  east.start();
  const GatedJob job = ann.submitGated();
  ann.awaitReason(job.id, "JOBS limit <L1>");
  expectRefused(ann.run("bconf update limit=L1 JOBS=1"), "User permission denied");
  expectRefused(ops.run("bconf update limit=L1 'JOBS=1;SLOTS=few'"), "rejected: SLOTS: <few>");
  ann.awaitReason(job.id, "JOBS limit <L1>");

  EXPECT_EQ(ops.line("bconf update limit=L1 'JOBS=1;JOBS_PER_SCHED_CYCLE=10' -c 'for the paper'"),
            "bconf: Request for limit <L1> accepted");
  restartEast();
  ann.await(job.id, "RUN -");
  EXPECT_THAT(ann.output("blimits -c"),
              AllOf(HasSubstr("JOBS         = 1\n"), HasSubstr("JOBS_PER_SCHED_CYCLE = 10\n")));
  EXPECT_THAT(ops.output("bconf hist"),
              ContainsRegex("\n1 .* ops +update +limit=L1 +in force +JOBS=1;.*# for the paper\n$"));

  east.write("lsb.resources", section("Limit", {"NAME = L1", "USERS = ann", "JOBS = 7"}));
  EXPECT_THAT(ops.run("badmin reconfig").err,
              HasSubstr("JOBS of limit <L1> has been edited in its file since"));
  east.write("lsb.resources", section("Limit", {"NAME = L1", "USERS = ann", "JOBS = 0"}));
  restartEast();
  EXPECT_THAT(ann.output("blimits"), ContainsRegex("L1 .* 1/0\n"));
  EXPECT_THAT(ops.output("bconf hist"), HasSubstr("partly in force"));
  job.release();
}

TEST_F(Policies, ALiveChangeReplacesACapThatTheFileGivesUnderItsOlderName) {
  east.write("lsb.resources", section("Limit", {"NAME = L1", "USERS = ann", "FWD_SLOTS = 0"}));
  start();
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "limit <L1>");
  ops.output("bconf update limit=L1 FWD_TASKS=1");
  ann.await(id, "DONE west");
}

TEST_F(Policies, ARunWindowSuspendsAForwardedJobUntilItOpens) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  ops.output(
      "bconf update queue=away RUN_WINDOW=$(date -d '+2 hours' +%H:00)-$(date -d '+4 hours' "
      "+%H:00)");
  ann.await(job.id, "SSUSP west");
  EXPECT_THAT(ann.output("ferry why " + job.id),
              HasSubstr("The run windows of the queue are closed"));
  EXPECT_THAT(ann.output("bqueues away"), HasSubstr("Open:Inact"));
  ops.output("bconf update queue=away RUN_WINDOW=");
  ann.await(job.id, "RUN west");
  job.release();
  ann.await(job.id, "DONE west");
}

TEST_F(Policies, AJobOutlivesItsBaseLimitWhenIdleAndIsRequeuedAfterTheGraceWhenContended) {
  usePlanner();
  configureQueues(
      {"PLAN = Y", "EXTENDABLE_RUNLIMIT = BASE[4s] INCREMENT[4s] GRACE[3s] REQUEUE[Y]"});
  east.start();
  const std::string id = ann.submit(
      "bsub 'trap \"date +%s >> stopped; exit 9\" USR2; date +%s >> started; sleep 600 & wait'");
  ann.awaitOutput("bjobs -UF " + id, HasSubstr("Its run limit is 0.2 min"));
  EXPECT_EQ(ann.run("cat stopped").out, "");

  const std::string rival = ann.submit("bsub -W 1 true");
  ann.awaitOutput("bjobs -plan -noheader", ContainsRegex("^" + rival + " .* east "));
  ann.await(rival, "DONE -");
  const std::string story = ann.output("bhist -UF " + id);
  EXPECT_THAT(story, HasSubstr("requeued (it exited with 9 in cluster east at its run limit)"));
  // 12 seconds or more were granted in steps of 4, and then came the grace of 3.
  const int ran = std::stoi(ann.read("stopped")) - std::stoi(ann.read("started"));
  EXPECT_GE(ran, 14);
  ann.output("bkill " + id);
}

TEST_F(Policies, AReservationKeepsItsSlotsForItsUsersAcrossARestart) {
  set(east, "Gateway", "SLOTS", "2");
  east.start();
  const std::string when = " -b $(date +%Y:%m:%d:%H:%M) -e $(date -d '+2 hours' +%H:%M)";
  expectRefused(ann.run("brsvadd -u ann -n 1" + when), "User permission denied");
  expectRefused(ops.run("brsvadd -u ann -n 3" + when), "not enough hosts in service");
  expectRefused(ops.run("brsvadd -u ann -n 1 -t 8:00-25:00"), "Bad time window");
  EXPECT_EQ(ops.line("brsvadd -u ann -n 2" + when), "Reservation \"ann#0\" is created");
  expectRefused(ops.run("brsvadd -s -n 1" + when), "other reservations have them");
  restartEast();

  const std::string outsider = bob.submit("bsub true");
  bob.awaitReason(outsider, "advance reservation");
  expectRefused(bob.run("bsub -U 'ann#0' true"), "User <bob> cannot use the reservation");
  expectRefused(ann.run("bsub -U none true"), "Specified reservation does not exist");
  const GatedJob job = ann.startGated("-", "-U 'ann#0'");
  EXPECT_THAT(ann.output("brsvs"),
              ContainsRegex("\nann#0 +user +ann +1/2 +[^ ]+:1/2 +[0-9/]+-[0-9/]+\n$"));
  EXPECT_EQ(ops.line("brsvmod -u 'ann bob' -e +30 'ann#0'"), "Reservation ann#0 is modified");
  bob.output("bmod -U 'ann#0' " + outsider);
  bob.await(outsider, "DONE -");

  EXPECT_EQ(ops.line("brsvdel 'ann#0'"), "Reservation ann#0 is being deleted");
  ann.await(job.id, "EXIT -");
  ann.awaitOutput("brsvs 2>&1", "No reservation found\n");
}

}  // namespace
}  // namespace ferry::test
