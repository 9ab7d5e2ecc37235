// Backups, restores, wiped and damaged stores and full disks, with real gateways.
#include <fmt/core.h>
#include <sys/mount.h>

#include "storage/store.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using testing::StartsWith;

using Stores = Federation;
using RootStores = RootFederation;

void expectDoneOnce(const User& user, const std::vector<GatedJob>& jobs) {
  for (const GatedJob& job : jobs) job.release();
  for (const GatedJob& job : jobs) {
    user.awaitOutput("bjobs -noheader -o stat " + job.id, "DONE\n");
    EXPECT_EQ(occurrences(job.runs(), "\n"), 1) << job.id;
  }
}

void stopAndVerify(Cluster& cluster) {
  EXPECT_EQ(cluster.stop(SIGTERM), 0);
  EXPECT_THAT(cluster.run("ferry store verify").out, HasSubstr("is sound"));
}

TEST_F(Stores, BackupsTakenWhileJobsFlowAreSoundAndHoldEveryAcknowledgedJob) {
  start();
  const auto submitting =
      ann.spawn("until [ -e enough ]; do bsub true >> acknowledged || exit; done");
  for (std::size_t round = 1; round <= 6; ++round) {
    std::size_t acknowledged = 0;
    awaitThat("more jobs are taken", [&] {
      acknowledged = occurrences(ann.read("acknowledged"), "\n");
      return acknowledged >= 10 * round;
    });
    for (const Cluster* cluster : {&east, &west}) {
      const std::string copy = fmt::format("{}-{}", cluster->name(), round);
      EXPECT_THAT(cluster->output("ferry backup " + copy), StartsWith("Backed up to /"));
      EXPECT_THAT(cluster->run("ferry store verify " + copy).out, HasSubstr("is sound"));
    }
    const std::string dump = east.output(fmt::format("ferry store dump east-{}", round));
    EXPECT_GE(occurrences(dump, R"({"kind":"submission")"), acknowledged);
  }
  ann.output("touch enough");
  EXPECT_EQ(demo::finish(*submitting).exitCode, 0);
  expectRefused(east.run("ferry backup east-1"), "exists already", 1);
  EXPECT_EQ(east.output("find east-1 -perm /077 -o -type f -links +1"), "");
}

TEST_F(RootStores, OnlyTheGatewaysOwnUserAndRootMayBackUp) {
  set(east, "Gateway", "ADMINS", "ops");
  start();
  expectRefused(ops.run("ferry backup copy"), "permission denied", 1);
  east.stop(SIGTERM);
  expectRefused(ops.run("ferry backup copy"), "Permission denied", 1);
  expectRefused(ops.run("ferry store dump"), "Permission denied", 1);
  EXPECT_FALSE(fs::exists(ops.path("copy")));
}

TEST_F(RootStores, RootRestoresTheStoreOfAGatewayThatRunsAsSomeoneElse) {
  const std::string asAnn = "exec setpriv --reuid ann --regid users --init-groups ferryd";
  east.output("chown -R ann east");
  east.start(asAnn);
  const std::string id = ann.submit("bsub -H true");
  east.stop(SIGTERM);
  east.output("ferry backup copy");
  for (const char* work : {"ferry restore copy", "rm -r east/state && ferry restore copy",
                           "rm east/state/store/LOCK && ferry store verify"}) {
    east.output(work);
    east.start(asAnn);
    EXPECT_EQ(ann.fields(id, "stat"), "PSUSP") << work;
    east.stop(SIGTERM);
  }
  east.output("chown -R ann copy && chmod -R a-w copy");
  east.output("setpriv --reuid ann --regid users --init-groups ferry restore copy");
}

TEST_F(Stores, MovingTheStoreAwayLetsNoSecondGatewayIn) {
  east.start();
  east.output("ferry backup copy && mv east/state/store moved");
  expectRefused(east.run("timeout 60 ferryd"), "another gateway", 1);
  expectRefused(east.run("ferry restore copy"), "stop ferryd first", 1);
}

TEST_F(Stores, ARestoreLeavesTheOutputOfAJobThatHasEndedSince) {
  start();
  const GatedJob job = ann.startGated("-", "-oo out");
  east.output("ferry backup copy");
  expectDoneOnce(ann, {job});
  const std::string output = ann.read("out");
  awaitThat("its spool folder is removed",
            [&] { return east.output("find east/spool -name claim").empty(); });
  east.stop(SIGTERM);
  east.output("ferry restore copy");
  start();
  ann.await(job.id, "EXIT -");
  EXPECT_EQ(ann.read("out"), output);
}

TEST_F(Stores, TheToolsExplainThemselvesAndRefuseWhatIsUnsafe) {
  for (const char* name :
       {"backup", "restore", "store", "store verify", "store dump", "store salvage"}) {
    EXPECT_THAT(east.output(fmt::format("ferry {} --help", name)), HasSubstr("Example: ferry"));
  }
  expectRefused(east.run("ferry backup"), "DIR is required", 2);
  expectRefused(east.run("ferry store mend"), "verify, dump or salvage", 2);
  expectRefused(east.run("ferry backup copy"), "there is no store", 1);
  start();
  east.output("ferry backup copy");
  for (const char* name : {"restore copy", "store verify", "store dump", "store salvage"}) {
    expectRefused(east.run(fmt::format("ferry {}", name)), "stop ferryd first", 1);
  }
  west.stop(SIGTERM);
  expectRefused(west.run("ferry restore copy"), "cluster <east>", 1);
  west.start();
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(Stores, ARestoredOriginRunsNothingTwiceAndGivesNoIdThatThePeerHasSeen) {
  east.start();
  const GatedJob finished = ann.submitGated("-q away");
  const GatedJob running = ann.submitGated("-q away");
  const GatedJob pending = ann.submitGated("-q away -n 2");
  const GatedJob runningHere = ann.submitGated("-H");
  east.output("ferry backup copy");
  start();
  expectDoneOnce(ann, {finished});
  running.awaitStart();
  ann.output("bresume " + runningHere.id);
  runningHere.awaitStart();
  const GatedJob later = ann.startGated("west", "-q away");
  east.stop(SIGKILL);
  west.stop(SIGTERM);

  EXPECT_THAT(east.output("ferry restore copy"), HasSubstr("is kept in"));
  east.start();
  ann.awaitReason(pending.id, "rewound");
  start();
  ann.await(later.id, "RUN west");
  const GatedJob next = ann.submitGated("-q away");
  EXPECT_GT(std::stoi(next.id), std::stoi(later.id));
  expectDoneOnce(ann, {finished, running, pending, runningHere, later, next});
  stopAndVerify(east);
  stopAndVerify(west);
}

TEST_F(Stores, ARestoredExecutorRunsNothingTwice) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 5"}));
  start();
  const GatedJob finished = ann.startGated("west", "-q away");
  const GatedJob running = ann.startGated("west", "-q away");
  const GatedJob ranSince = ann.submitGated("-q away");
  const GatedJob startedSince = ann.submitGated("-q away");
  const GatedJob pending = ann.submitGated("-q away");
  ann.await(pending.id, "PEND west");
  ann.at(west).awaitOutput("bjobs -noheader -o stat | wc -l", "5\n");
  west.output("ferry backup copy");
  expectDoneOnce(ann, {finished, ranSince});
  startedSince.awaitStart();
  const GatedJob later = ann.submitGated("-q away");
  ann.await(later.id, "PEND west");
  west.stop(SIGKILL);

  west.output("ferry restore copy");
  start();
  expectDoneOnce(ann, {running, startedSince, pending, later});
  EXPECT_EQ(ann.whereRuns("-q away -n 2"), "west");
  EXPECT_EQ(finished.runs() + ranSince.runs(), "west\nwest\n");
  stopAndVerify(east);
  stopAndVerify(west);
}

TEST_F(Stores, AWipedStoreTakesBackTheJobThatStillRunsHere) {
  start();
  const GatedJob job = ann.startGated("-", "-o out");
  east.stop(SIGKILL);
  east.output("rm -r east/state");
  start();
  ann.await(job.id, "RUN -");
  const GatedJob next = ann.startGated("west");
  EXPECT_NE(next.id, job.id);
  expectDoneOnce(ann, {job, next});
  EXPECT_THAT(ann.read("out"), HasSubstr("begins\nends\n"));
  stopAndVerify(east);
}

TEST_F(Stores, AnIdGivenTwiceIsReportedAndTheTwoJobsStayApart) {
  start();
  GatedJob earlier = ann.startGated("west", "-q away -J earlier");
  east.stop(SIGKILL);
  west.stop(SIGTERM);
  east.output("rm -r east/state");
  east.start();
  const GatedJob later = ann.submitGated("-q away -J later");
  ASSERT_EQ(later.id, earlier.id);
  start();
  ann.awaitOutput("bjobs -noheader -o 'jobid job_name stat'", "1 later RUN\n2 earlier RUN\n");
  EXPECT_THAT(readFile(east.logFile()), HasSubstr("id 1 was given to two jobs"));
  ann.output("bkill 1");
  ann.await("1", "EXIT west");
  earlier.id = "2";
  expectDoneOnce(ann, {earlier});
  stopAndVerify(east);
}

TEST_F(Stores, ADamagedLogStopsTheGatewayAndSalvageKeepsTheRest) {
  start();
  const GatedJob here = ann.startGated("-");
  const GatedJob away = ann.startGated("west");
  const GatedJob held = ann.submitGated("-H");
  const std::string lost = ann.submit("bsub -H -J damaged-here true");
  east.stop(SIGKILL);
  const std::string log = east.output("printf %s $PWD/east/state/store/*.log");
  std::string bytes = readFile(log);
  bytes.at(bytes.find("damaged-here")) = 'D';
  writeFile(log, bytes);

  expectRefused(east.run("ferryd"), "ferry store salvage", 1);
  expectRefused(east.run("ferry backup copy"), "damaged", 1);
  EXPECT_EQ(east.run("ferry store verify").exitCode, 1);
  const Outcome dump = east.run("ferry store dump");
  EXPECT_EQ(dump.exitCode, 1);
  EXPECT_EQ(occurrences(dump.out, R"({"kind":"job")"), 3);
  EXPECT_THAT(east.output("ferry store salvage"), HasSubstr("writes are lost"));
  EXPECT_EQ(east.output("cat east/state/store.old-*/*.log"), bytes);
  start();
  EXPECT_GT(std::stoi(ann.submit("bsub true")), std::stoi(lost));
  ann.output("bresume " + held.id);
  expectDoneOnce(ann, {here, away, held});
}

TEST_F(Stores, RunningJobsSurviveTheSalvageOfAStoreThatLostTheirRecords) {
  set(east, "Gateway", "SLOTS", "3");
  start();
  const std::vector<GatedJob> jobs{ann.startGated("-"), ann.startGated("-"), ann.startGated("-"),
                                   ann.startGated("west"), ann.startGated("west")};
  east.stop(SIGKILL);
  {
    Store store(east.envDir() + "/state/store");
    std::vector<Change> losses{DropJob{{2}}, DropJob{{4}}};
    store.load([&](const LiveRecord& record) {
      const auto* attempt = std::get_if<Attempt>(&record);
      if (attempt == nullptr || attempt->key.id != JobId{1}) return;
      losses.emplace_back(DropAttempt{attempt->key});
      losses.emplace_back(DropContent{attempt->spec.environment->hash});
    });
    store.commit(losses);
  }
  EXPECT_THAT(east.output("ferry store salvage"),
              AllOf(HasSubstr("the spool will be asked"), HasSubstr("belongs to no job"),
                    HasSubstr("has no script or environment")));
  start();
  expectDoneOnce(ann, jobs);
  stopAndVerify(east);
}

TEST_F(Stores, AHalfDeletedStoreDoesNotBecomeANewOne) {
  east.start();
  const std::string id = ann.submit("bsub -H true");
  east.stop(SIGTERM);
  east.start();
  east.stop(SIGTERM);
  east.output("ferry backup copy");
  for (const char* files : {"*.log", "*.sst", "CURRENT", "MANIFEST-*", "[0-9CM]*"}) {
    east.output(fmt::format("rm east/state/store/{}", files));
    expectRefused(east.run("timeout 60 ferryd"), "ferry store salvage", 1);
    east.output("ferry restore copy");
  }
  east.output("rm -r east/state && ferry restore copy");
  east.start();
  EXPECT_EQ(ann.fields(id, "stat"), "PSUSP");
}

TEST_F(Stores, AStoreOfANewerFormatIsRefusedAndLeftAsItIs) {
  east.output(fmt::format("mkdir -p east/state && cp -r {} east/state/store",
                          shellWord(FERRY_FIXTURES "/future-store")));
  const std::string listing = "cd east/state/store && cksum [!L]*";
  const std::string before = east.output(listing);
  expectRefused(east.run("timeout 60 ferryd"), "a newer Ferry wrote it", 1);
  EXPECT_EQ(east.output(listing), before);
}

TEST_F(RootStores, BelowTheFloorSubmissionsAreRefusedAndRunningJobsFinish) {
  const std::string state = east.envDir() + "/state";
  fs::create_directories(state);
  ASSERT_EQ(::mount("none", state.c_str(), "tmpfs", 0, "size=48m,mode=711"), 0);
  const std::shared_ptr<void> mounted(nullptr,
                                      [&](void*) { ::umount2(state.c_str(), MNT_DETACH); });
  set(east, "Gateway", "MIN_FREE_MB", "36");
  start();
  const GatedJob here = ann.startGated("-");
  const GatedJob away = ann.startGated("west");

  // Together these are larger than the whole disk.
  ann.output(
      "for n in $(seq 40); do (echo true; head -c 1000000 /dev/urandom | base64) > $n.sh; done;"
      "for n in $(seq 40); do bsub -H < $n.sh >> replies 2>&1 & done; wait");
  EXPECT_THAT(ann.read("replies"), AllOf(HasSubstr("is submitted"), HasSubstr("MIN_FREE_MB")));
  // A flush or a merge holds a second copy for a moment.
  awaitThat("the floor holds", [&] { return fs::space(state).available > 32U << 20U; });

  set(east, "Gateway", "MIN_FREE_MB", "46");
  reconfigure(east);
  expectRefused(ann.run("bsub true"), state + " has less than MIN_FREE_MB (46)");
  expectDoneOnce(ann, {here, away});
  ASSERT_EQ(::mount("none", state.c_str(), nullptr, MS_REMOUNT, "size=128m"), 0);
  EXPECT_EQ(ann.whereRuns(), "-");
  // Before its disk is taken away.
  EXPECT_EQ(east.stop(SIGTERM), 0);
}

}  // namespace
}  // namespace ferry::test
