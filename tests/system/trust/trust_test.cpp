// What careless or greedy users and buggy peers do, and whom it must not hurt. See
// docs/admin/security.md.
#include "tests/system/support/mock_peer.h"
#include "tests/system/support/overload.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

class CarelessUser : public RootFederation {
 protected:
  // Only root may read or write it.
  [[nodiscard]] std::string makeSecret() const {
    const std::string path = machine.dir() / "secret";
    writeFile(path, "for root's eyes\n");
    fs::permissions(path, fs::perms::owner_all);
    return path;
  }

  // Runs a script of ann's in each cluster, with $F as its spool folder. Each job must end.
  std::vector<std::string> meddle(const std::string& script) const {
    const std::string command = shellWord("F=${LSB_DJOB_HOSTFILE%/*}; " + script);
    std::vector<std::string> ids;
    for (const char* queue : {"normal", "away"})
      ids.push_back(ann.submit(fmt::format("bsub -q {} -o out {}", queue, command)));
    for (const std::string& id : ids)
      ann.awaitOutput("bjobs -noheader -o stat " + id, testing::AnyOf("DONE\n", "EXIT\n"));
    return ids;
  }

  void expectOthersAreServed() const {
    EXPECT_EQ(bob.whereRuns(), "-");
    EXPECT_EQ(bob.whereRuns("-q away"), "west");
  }
};

TEST_F(CarelessUser, ASpoolFileReplacedByALinkGivesNoMoreThanTheUsersOwnRights) {
  const std::string secret = makeSecret();
  start();
  for (const char* files : {"stdout stderr", "status result ended request sheet", "result.new"}) {
    const std::string script = fmt::format("for f in {}; do ln -sf {} $F/$f; done", files, secret);
    for (const std::string& id : meddle(script))
      EXPECT_THAT(ann.run("bpeek " + id + "; bhist -l " + id).out, Not(HasSubstr("eyes")));
  }
  EXPECT_THAT(ann.read("out"), Not(HasSubstr("eyes")));
  EXPECT_EQ(readFile(secret), "for root's eyes\n");
  expectOthersAreServed();
}

TEST_F(CarelessUser, ASpoolFileReplacedByAPipeOrAFolderHoldsUpNobody) {
  start();
  for (const char* make : {"mkfifo", "mkdir"}) {
    meddle(
        fmt::format("cd $F; for f in stdout stderr status result ended request sheet; do "
                    "rm -f $f; {} $f; done",
                    make));
  }
  expectOthersAreServed();
  awaitEmptySpools();
}

TEST_F(CarelessUser, ASpoolFolderReplacedByALinkOrAPipeLeavesOthersFilesAlone) {
  start();
  bob.output("chmod 755 . && echo mine > stdout");
  meddle(fmt::format("mv $F old$LSB_JOBID; ln -s {} $F", bob.path("")));
  meddle("mv $F old$LSB_JOBID; mkfifo $F");
  expectOthersAreServed();
  awaitEmptySpools();
  EXPECT_EQ(bob.output("ls -A; stat -c %a .; cat stdout"), "stdout\n755\nmine\n");
}

TEST_F(CarelessUser, OutputThatLostItsModeIsStillDelivered) {
  start();
  meddle("echo hello-$LSB_EXEC_CLUSTER; chmod 0 $F/*");
  EXPECT_THAT(ann.read("out"), AllOf(HasSubstr("hello-east\n"), HasSubstr("hello-west\n")));
}

TEST_F(CarelessUser, AJobThatEmptiesItsSpoolFolderStillEndsWithItsExitCode) {
  start();
  for (const std::string& id : meddle("until [ -e $F/status ]; do :; done; rm $F/*; exit 5"))
    EXPECT_EQ(ann.fields(id, "exit_code"), "5");
}

TEST_F(CarelessUser, AJobThatRemovedItsSpoolFolderCanStillBeKilled) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  west.output(fmt::format("rm -r west/spool/{}/east.*", Machine::kAnnsUid));
  ann.output("bkill " + job.id);
  ann.await(job.id, "EXIT west");
}

TEST_F(CarelessUser, AnothersPlaceInAnOpenSpoolCannotBeTakenToReadTheirJob) {
  start();
  west.output("chmod 1777 west/spool");
  const std::string place = fmt::format("{}/spool/{}", west.envDir(), Machine::kAnnsUid);
  bob.output(fmt::format("chmod 777 . && ln -s {} {}", bob.path(""), place));
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitOutput("ferry why " + id, HasSubstr("is not a folder of uid"));
  EXPECT_EQ(bob.output("ls -A; stat -c %U ."), "bob\n");
}

TEST_F(CarelessUser, AnOutputPathIsWrittenWithTheUsersRightsWhereverItLeads) {
  const std::string secret = makeSecret();
  start();
  ann.output(fmt::format("ln -s {} link && ln -s {} closed", secret, east.envDir()));
  for (const char* queue : {"normal", "away"}) {
    for (const char* files : {"-oo link", "-o /dev/null -eo link", "-o closed/new"}) {
      const std::string id =
          ann.submit(fmt::format("! bsub -K -q {} {} 'echo x >&2'", queue, files));
      EXPECT_THAT(ann.output("bjobs -UF " + id), HasSubstr("Permission denied")) << files;
    }
  }
  EXPECT_EQ(readFile(secret), "for root's eyes\n");
  EXPECT_FALSE(fs::exists(east.envDir() + "/new"));
}

// With LD_DEBUG_OUTPUT, each program that is started with these variables leaves a file.
TEST_F(CarelessUser, LdPreloadReachesTheJobAndNoOtherProcess) {
  start();
  const std::string traces = machine.dir() / "marks";
  const std::string options = fmt::format(
      "-o out -env 'all, LD_PRELOAD=libm.so.6, LD_DEBUG=files, LD_DEBUG_OUTPUT={}/ld'", traces);
  for (const auto& [cluster, where] : {std::pair(&east, "-"), std::pair(&west, "west")}) {
    const GatedJob job = ann.startGated(where, options);
    // The gateway, its helpers and their runners.
    const std::string environments = east.output(fmt::format(
        "show() {{ grep -Eqx 'ferryd|ferry-runner' /proc/$1/comm || return 0; "
        "cat /proc/$1/comm /proc/$1/environ; "
        "for child in $(cat /proc/$1/task/*/children); do show $child; done; }}; show {}",
        cluster->pid()));
    EXPECT_GE(occurrences(environments, "ferry-runner\n"), 2U);
    EXPECT_EQ(occurrences(environments, "LD_"), 0U);
    if (cluster == &west) job.release();
  }
  ann.await("2", "DONE west");
  EXPECT_NE(east.output("grep -l 'libm.so.6.*needed by' marks/ld.*"), "");
  EXPECT_EQ(east.output("find marks -name 'ld.*' ! -user ann"), "");
}

// The test's own account is the greedy one.
TEST_F(CarelessUser, AFloodOfConnectionsLeavesRoomForOthersAndIsForgiven) {
  east.start("exec prlimit --nofile=256 " + capped(kGatewayMiB) + "ferryd");
  start();
  std::vector<Fd> flood(600);
  for (Fd& socket : flood) socket = connectTo(east);
  EXPECT_THAT(std::get<Failure>(replyOn(flood.back()).body).message,
              HasSubstr("too many connections"));
  expectOthersAreServed();
  EXPECT_LT(occurrences(readFile(east.logFile()), "turned away"), 100U);
  flood.clear();
  EXPECT_THAT(east.output("bqueues"), HasSubstr("away"));
}

// A mock takes north's place, and east's queues send only there.
class BuggyPeer : public Federation {
 protected:
  BuggyPeer() {
    addNorth();
    configureQueues({}, "normal@north");
    east.start(cappedGateway());
    peer.emplace(*north, east);
  }

  static Execution ended(std::uint64_t outputBytes) {
    return {.phase = Phase::Ended,
            .result = RunResult{.hasExitCode = true, .outputBytes = outputBytes}};
  }

  std::optional<MockPeer> peer;
};

TEST_F(BuggyPeer, TheFoldersThatItReportsNeverDecideWhereOutputGoes) {
  ann.output("mkdir elsewhere; bsub -q away -o out -e '~/err' true");
  peer->greet();
  Execution execution = ended(6);
  execution.start = {.workDir = ann.path("elsewhere"), .home = ann.path("elsewhere")};
  peer->post(Report{peer->takeJob().key, execution});
  peer->serveOutput("hello\n");
  ann.await("1", "DONE north");
  EXPECT_THAT(ann.read("out"), HasSubstr("hello\n"));
  EXPECT_EQ(ann.output("ls err; ls -A elsewhere"), "err\n");
}

TEST_F(BuggyPeer, AJobThatOnlyItKnowsHasItsOutputKeptAndWrittenNowhere) {
  const JobClass jobClass{.user = ann.name(), .queue = "away", .project = "default", .tasks = 1};
  peer->greet({{.key = {"east", {5}, {40}, 0, {1}},
                .spec = {.jobClass = std::make_shared<JobClass>(jobClass), .token = {1}},
                .details = JobDetails{.command = "true",
                                      .submitDir = machine.home("ann"),
                                      .output = {ann.path("chosen")},
                                      .error = {"chosen"}},
                .queue = "normal",
                .execution = ended(6)}});
  peer->serveOutput("hello\n");
  ann.await("40", "DONE north");
  EXPECT_THAT(ann.output("bpeek 40"), HasSubstr("hello\n"));
  EXPECT_EQ(ann.output("ls -A"), "");
  EXPECT_EQ(ann.submit("bsub true"), "41");
}

TEST_F(BuggyPeer, AHugeSizeCostsOnlyWhatItSends) {
  ann.output("bsub -q away -o out true");
  peer->greet();
  peer->post(Report{peer->takeJob().key, ended(std::uint64_t{1} << 62U)});
  peer->serveOutput("hello\n");
  ann.await("1", "EXIT north");
  EXPECT_THAT(ann.output("bjobs -UF 1"), HasSubstr("could not be copied"));
}

TEST_F(BuggyPeer, WhatOnlyANewerReleaseKnowsDoesNotHoldUpTheLink) {
  ann.output("bsub -q away true");
  peer->greet();
  const AttemptKey key = peer->takeJob().key;
  peer->deliver(UnknownKind{});
  // NOLINTNEXTLINE(clang-analyzer-optin.core.EnumCastOutOfRange): a later release's reason.
  const RunResult result{
      .hasExitCode = true, .reason = static_cast<EndReason>(200), .message = "a new way to end"};
  peer->deliver(Report{key, {.phase = Phase::Ended, .result = result}});
  ann.await("1", "EXIT north");
  EXPECT_THAT(ann.output("bjobs -UF 1"), HasSubstr("a new way to end"));
  EXPECT_THAT(readFile(east.logFile()),
              AllOf(HasSubstr("passed over a message"), Not(HasSubstr("link to north is down"))));
}

TEST_F(BuggyPeer, ItsLongTextsAreCutBeforeTheyAreKept) {
  ann.output("bsub -q away true");
  peer->greet();
  const std::string flood(bounds::kMiB / 2, '!');
  peer->deliver(
      Report{peer->takeJob().key,
             {.phase = Phase::Running,
              .start = RunStart{.host = flood, .workDir = flood},
              .refusal = Verdict{.cluster = flood, .queue = flood, .givenReason = flood}}});
  const Reply reply = askDirectly(east, ListJobs{.jobs = {{"", {1}}}});
  EXPECT_LT(encode(reply).size(), flood.size() / 10);
}

TEST_F(BuggyPeer, OneThatNeverAcknowledgesIsCutOffBeforeItsOutboxGrowsLarge) {
  peer->greet();
  // Each of these is answered by a Release.
  for (std::uint64_t id = 1; id <= 20'000; ++id)
    peer->post(Report{{"east", {5}, {id}, 0, {1}}, {.phase = Phase::Returned}});
  awaitThat("east gives up",
            [&] { return occurrences(readFile(east.logFile()), "acknowledges none") > 0; });
  const Reply reply = askDirectly(east, Describe{Topic::Clusters});
  for (const ClusterStatus& cluster : std::get<ClusterList>(reply.body).clusters)
    EXPECT_LT(cluster.outboxDepth, 10'000U) << cluster.name;
  EXPECT_EQ(ann.whereRuns(), "-");
}

}  // namespace
}  // namespace ferry::test
