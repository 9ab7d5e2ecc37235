// Which jobs may be forwarded, where to, how many, and as whom.
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using Rules = Federation;
using RulesForUsers = RootFederation;

constexpr const char* kBothTargets = "normal@west+1 normal@north";

std::string userMap(const std::string& row) {
  return section("UserMap", {"LOCAL REMOTE DIRECTION", row});
}

TEST_F(Rules, ATargetMustNameTheSender) {
  start();
  west.write("lsb.queues", queueSection("normal"));
  reconfigure(west);
  ann.awaitOutput("bclusters", HasSubstr("reject"));
  ann.startGated("-");
  const GatedJob job = ann.submitGated();
  ann.awaitReason(job.id, "not configured to accept jobs");

  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = allclusters"}));
  reconfigure(west);
  ann.await(job.id, "RUN west");
}

TEST_F(Rules, PreferenceComesBeforeRoomAndClustersNarrowsTheChoice) {
  addNorth();
  configureQueues({}, kBothTargets);
  start();
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  EXPECT_EQ(ann.whereRuns("-clusters north"), "north");
  EXPECT_EQ(ann.whereRuns("-clusters 'all ~east ~west'"), "north");
  expectRefused(ann.run("bsub -clusters south true"), "south");

  configureQueues({}, "normal@allclusters");
  reconfigure(east);
  EXPECT_EQ(ann.whereRuns("-q away"), "north");
}

TEST_F(Rules, AUserOutsideFwdUsersStaysHomeAlsoWithClustersAndIsRefusedByARemoteOnlyQueue) {
  configureQueues({"FWD_USERS = all ~" + ann.name()});
  start();
  const GatedJob first = ann.startGated("-");
  const GatedJob second = ann.submitGated("-clusters 'west+5 east'");
  ann.awaitReason(second.id, "FWD_USERS");
  EXPECT_THAT(ann.output("ferry why " + second.id), HasSubstr("lsb.queues:3"));
  expectRefused(ann.run("bsub -q away true"), "FWD_USERS");
  first.release();
  ann.await(second.id, "RUN -");
}

TEST_F(Rules, AreCheckedAtPlacementNotOnlyAtSubmission) {
  start();
  ann.startGated("-");
  const GatedJob job = ann.submitGated("-H");
  configureQueues({"FWD_USERS = all ~" + ann.name()});
  reconfigure(east);
  ann.output("bresume " + job.id);
  ann.awaitReason(job.id, "FWD_USERS");
  configureQueues({});
  reconfigure(east);
  ann.await(job.id, "RUN west");
}

TEST_F(Rules, AGroupThatCannotBeLookedUpHoldsJobsOrKeepsItsLastMembers) {
  east.write("egroup", "#!/bin/sh\nexec cat \"$(dirname \"$0\")/$2.members\"\n");
  east.output("chmod +x east/egroup");
  east.append("lsf.conf", "LSF_SERVERDIR=" + east.envDir() + "\n");
  east.write("lsb.users", section("UserGroup", {"GROUP_NAME GROUP_MEMBER", "travellers (!)"}));
  configureQueues({"FWD_USERS = travellers"});
  start();
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "travellers");

  east.write("travellers.members", ann.name() + "\n");
  reconfigure(east);
  ann.await(id, "DONE west");
  EXPECT_THAT(ann.output("bugroup travellers"), HasSubstr(ann.name()));

  east.output("rm east/travellers.members");
  reconfigure(east);
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  east.stop(SIGKILL);
  start();
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(RulesForUsers, FwdUsersTakesNestedGroupsAndDoesNotExemptAdministrators) {
  set(east, "Gateway", "ADMINS", "ops");
  east.write("lsb.users",
             section("UserGroup", {"GROUP_NAME GROUP_MEMBER", "inner (cat)", "outer (inner lab)"}));
  configureQueues({"FWD_USERS = outer ~ann"});
  start();
  EXPECT_EQ(cat.whereRuns("-q away"), "west");
  EXPECT_EQ(bob.whereRuns("-q away"), "west");
  expectRefused(ann.run("bsub -q away true"), "FWD_USERS");
  expectRefused(ops.run("bsub -q away true"), "FWD_USERS");
}

TEST_F(RulesForUsers, AUnixGroupCountsListedAndPrimaryMembers) {
  configureQueues({"FWD_USERS = all ~lab"});
  start();
  expectRefused(ann.run("bsub -q away true"), "FWD_USERS");
  expectRefused(bob.run("bsub -q away true"), "FWD_USERS");
  EXPECT_EQ(cat.whereRuns("-q away"), "west");
}

TEST_F(RulesForUsers, AnExcludedGroupThatIsMadeLaterBarsItsMembersAtOnce) {
  configureQueues({"FWD_USERS = all ~latecomers"});
  start();
  EXPECT_EQ(cat.whereRuns("-q away"), "west");
  east.output("echo latecomers:x:61900:bob >> " + machine.dir() / "group");
  // The gateway may learn of the group before or after it takes the job.
  if (const Outcome outcome = bob.run("bsub -q away true"); outcome.exitCode == 0) {
    bob.awaitReason("2", "is not in FWD_USERS");
  } else {
    expectRefused(outcome, "is not in FWD_USERS");
  }
  EXPECT_EQ(cat.whereRuns("-q away"), "west");
}

TEST_F(RulesForUsers, AQueueTakesOnlyItsUsersAndTheFirstDefaultThatFitsIsUsed) {
  east.append("lsb.queues", queueSection("special", {"USERS = ann"}));
  east.write("lsb.params", section("Parameters", {"DEFAULT_QUEUE = special normal"}));
  start();
  EXPECT_EQ(ann.output("bsub true"), "Job <1> is submitted to default queue <special>.\n");
  EXPECT_EQ(bob.output("bsub true"), "Job <2> is submitted to default queue <normal>.\n");
  expectRefused(bob.run("bsub -q special true"), "User cannot use the queue");
}

TEST_F(Rules, AQueueOfHigherPriorityGoesFirst) {
  east.append("lsb.queues", queueSection("urgent", {"PRIORITY = 90"}));
  start();
  const GatedJob first = ann.startGated("-");
  const GatedJob ordinary = ann.submitGated("-clusters east");
  const GatedJob urgent = ann.submitGated("-q urgent");
  first.release();
  ann.await(urgent.id, "RUN -");
  EXPECT_EQ(ann.fields(ordinary.id, "stat"), "PEND");
}

TEST_F(Rules, FwdTasksCapsWhatAProjectHasForwardedUntilAJobEnds) {
  addNorth();
  configureQueues({}, kBothTargets);
  east.write("lsb.resources", section("Limit", {"NAME = abroad", "PROJECTS = p", "FWD_TASKS = 3"}));
  start();
  const GatedJob first = ann.startGated("west", "-P p -n 2");
  const GatedJob second = ann.submitGated("-P p -n 2");
  ann.awaitReason(second.id, "abroad");
  EXPECT_THAT(ann.output("blimits -fwd"), HasSubstr("2/3"));
  EXPECT_THAT(ann.output("ferry why " + second.id), HasSubstr("lsb.resources:"));
  EXPECT_EQ(ann.whereRuns("-P other -n 2"), "north");
  EXPECT_EQ(ann.whereRuns("-P p"), "-");
  first.release();
  second.awaitStart();
}

TEST_F(Rules, FwdJobsCountsEachClusterByItself) {
  addNorth();
  configureQueues({}, kBothTargets);
  east.write("lsb.resources",
             section("Limit", {"NAME QUEUES PER_CLUSTER FWD_JOBS", "each away all 1"}));
  start();
  ann.startGated("west", "-q away");
  const GatedJob second = ann.startGated("north", "-q away");
  const GatedJob third = ann.submitGated("-q away");
  ann.awaitReason(third.id, "each");
  EXPECT_EQ(ann.whereRuns("-clusters west"), "west");
  ann.output("bkill " + second.id);
  ann.await(third.id, "RUN north");
}

TEST_F(RulesForUsers, AForwardLimitIsSharedByAGroupOrGivenToEachUser) {
  set(west, "Gateway", "SLOTS", "4");
  east.write("lsb.resources",
             section("Limit", {"NAME = together", "USERS = lab", "FWD_JOBS = 1"}) +
                 section("Limit", {"NAME = apiece", "PER_USER = cat ops", "FWD_SLOTS = 1"}));
  start();
  ann.startGated("west", "-q away");
  bob.awaitReason(bob.submitGated("-q away").id, "together");
  cat.startGated("west", "-q away");
  cat.awaitReason(cat.submitGated("-q away").id, "apiece");
  ops.startGated("west", "-q away");
}

struct LocalLimit {
  const char* keyword;
  const char* file;
  const char* text;
};

void PrintTo(const LocalLimit& limit, std::ostream* out) { *out << limit.keyword; }

class LocalLimits : public Federation, public testing::WithParamInterface<LocalLimit> {};

TEST_P(LocalLimits, CountOnlyWhatRunsInThisCluster) {
  set(east, "Gateway", "SLOTS", "4");
  if (*GetParam().file == '\0') {
    configureQueues({GetParam().text});
  } else {
    east.write(GetParam().file, GetParam().text);
  }
  start();
  ann.startGated("west", "-clusters west");
  const GatedJob home = ann.startGated("-");
  ann.startGated("west");
  const GatedJob held = ann.submitGated();
  ann.awaitOutput("ferry why " + held.id, HasSubstr(GetParam().keyword));
  home.release();
  ann.await(held.id, "RUN -");
}

INSTANTIATE_TEST_SUITE_P(
    Rules, LocalLimits,
    testing::Values(
        LocalLimit{"SLOTS", "lsb.resources", "Begin Limit\nPER_USER = all\nSLOTS = 1\nEnd Limit\n"},
        LocalLimit{"JOBS", "lsb.resources", "Begin Limit\nQUEUES = normal\nJOBS = 1\nEnd Limit\n"},
        LocalLimit{"QJOB_LIMIT", "", "QJOB_LIMIT = 1"},
        LocalLimit{"UJOB_LIMIT", "", "UJOB_LIMIT = 1"},
        LocalLimit{"MAX_JOBS", "lsb.users",
                   "Begin User\nUSER_NAME MAX_JOBS\ndefault 1\nEnd User\n"}));

TEST_F(Rules, TheExecutorsLimitsHoldReceivedJobsAndTheOriginSaysSo) {
  west.write("lsb.resources", section("Limit", {"NAME = guests", "PER_USER = all", "JOBS = 1"}));
  start();
  const GatedJob first = ann.startGated("west", "-q away");
  const GatedJob second = ann.submitGated("-q away");
  ann.awaitReason(second.id, "guests");
  first.release();
  ann.await(second.id, "RUN west");
}

TEST_F(Rules, MaxPendJobsRefusesMore) {
  east.write("lsb.params", section("Parameters", {"MAX_PEND_JOBS = 2", "SUB_TRY_INTERVAL = 1"}));
  start();
  ann.output("bsub -H true; bsub -H true");
  expectRefused(ann.run("LSB_NTRIES=1 bsub true"), "MAX_PEND_JOBS");
  ann.output("bkill 1");
  EXPECT_EQ(ann.whereRuns(), "-");
}

TEST_F(Rules, TheBacklogStaysAtTheOriginButForWhatTheExecutorAllows) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 2",
                                                   "IMPT_TASKBKLG = 3"}));
  start();
  const GatedJob filling = ann.startGated("west", "-q away -n 2");
  ann.output("bsub -q away -n 2 true; bsub -q away -n 2 true");
  ann.output("bsub -q away true; bsub -q away true");
  ann.at(west).awaitOutput("bjobs -noheader -o 'jobid stat'",
                           "1@east RUN\n2@east PEND\n4@east PEND\n");
  ann.awaitOutput("ferry why 5", HasSubstr("IMPT_JOBBKLG"));
  filling.release();
  ann.awaitOutput("bjobs -a -noheader -o stat | uniq", "DONE\n");
}

TEST_F(Rules, AJobTooBigForHomeIsForwardedAndOneTooBigForAllIsRefused) {
  start();
  EXPECT_EQ(ann.whereRuns("-n 2"), "west");
  expectRefused(ann.run("bsub -n 3 true"), "Too many processors requested");
}

TEST_F(Rules, AJobWaitsWhileATargetsSizeIsUnknown) {
  east.start();
  const std::string id = ann.submit("bsub -n 2 true");
  ann.awaitReason(id, "disconnected");
  start();
  ann.await(id, "DONE west");
}

TEST_F(RulesForUsers, AnExecutorWithoutTheAccountRefusesAndOthersAreTried) {
  addNorth();
  configureQueues({}, kBothTargets);
  startWithMounts(west, "grep -v ^ann passwd > fewer && mount --bind fewer /etc/passwd");
  start();
  EXPECT_EQ(ann.whereRuns("-q away"), "north");
  EXPECT_EQ(bob.whereRuns("-q away"), "west");
  ann.awaitReason(ann.submit("bsub -clusters west true"), "account");
}

TEST_F(RulesForUsers, APeersJobsRunOnlyAsTheAccountsThatItIsAllowed) {
  set(west, "Gateway", "ADMINS", "ops");
  set(west, "Peer", "USERS", "all ~bob");
  east.append("lsf.conf", "LSF_ROOT_USER=Y\n");
  start();
  bob.awaitReason(bob.submit("bsub -q away true"), "USERS");
  ops.awaitReason(ops.submit("bsub -q away true"), "USERS");
  const User low(machine, east, "low");
  low.awaitReason(low.submit("bsub -q away true"), "MIN_UID");
  east.output("bsub -q away true");
  awaitThat("root's job is refused",
            [&] { return occurrences(east.output("bjobs -p"), "LSF_ROOT_USER") > 0; });
  expectRefused(west.run("bsub true"), "LSF_ROOT_USER");
  EXPECT_EQ(ann.whereRuns("-q away"), "west");

  set(west, "Peer", "USERS", "bob ops low");
  set(west, "Gateway", "MIN_UID", "500");
  west.append("lsf.conf", "LSF_ROOT_USER=Y\n");
  reconfigure(west);
  ann.awaitOutput("bjobs -noheader -o stat 1 2 3", "DONE\nDONE\nDONE\n");
}

TEST_F(RulesForUsers, UserMapNeedsBothSides) {
  east.write("lsb.users", userMap("ann cat@west export"));
  west.write("lsb.users", userMap("cat bob@east import"));
  set(west, "Peer", "USERS", "bob cat");
  start();
  const std::string id = ann.submit("bsub -q away -o out -e who id -un");
  ann.awaitReason(id, "UserMap");
  bob.output("bsub -K -q away -e who 'id -un >&2'");
  EXPECT_EQ(bob.read("who"), "bob\n");

  west.write("lsb.users", userMap("cat ann@east import"));
  reconfigure(west);
  ann.await(id, "DONE west");
  EXPECT_THAT(ann.read("out"), HasSubstr("\ncat\n"));
  EXPECT_EQ(ann.line("stat -c %U out"), "ann");
}

TEST_F(RulesForUsers, AGatewayThatIsNotRootServesOnlyItsOwnUser) {
  east.output("chown -R ann east");
  east.start("exec setpriv --reuid ann --regid users --init-groups --pdeathsig KILL ferryd");
  west.start();
  EXPECT_EQ(ann.whereRuns(), "-");
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  expectRefused(bob.run("bsub true"), "ermission denied");
}

TEST_F(Rules, ReconfigurationDisturbsNoJobAndKeepsTheRulesInForceOnAnError) {
  start();
  const GatedJob home = ann.startGated("-");
  const GatedJob away = ann.startGated("west");
  configureQueues({"FWD_USER = nobody"});
  for (const char* command : {"ferry check", "badmin ckconfig", "badmin reconfig"}) {
    const Outcome outcome = east.run(command);
    EXPECT_NE(outcome.exitCode, 0) << command;
    EXPECT_THAT(outcome.out + outcome.err, HasSubstr("lsb.queues:3")) << command;
  }
  EXPECT_EQ(ann.whereRuns(), "west");

  configureQueues({}, "normal@north");
  addNorth().start();
  reconfigure(east);
  reconfigure(west);
  EXPECT_EQ(ann.whereRuns(), "north");
  home.release();
  away.release();
  ann.await(home.id, "DONE -");
  ann.await(away.id, "DONE west");
  EXPECT_EQ(home.runs() + away.runs(), "east\nwest\n");
}

}  // namespace
}  // namespace ferry::test
