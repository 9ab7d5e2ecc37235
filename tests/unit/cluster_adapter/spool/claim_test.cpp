// The spool, the claim, the helpers, and what survives a restart.
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>

#include "cluster_adapter/process.h"
#include "schema/bounds.h"
#include "schema/helper.h"
#include "schema/wire/codec.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;
using Claim = DriverTest;
using Helpers = DriverTest;

TEST_F(Claim, PrepareMakesAPrivateFolderOnce) {
  TestJob job = makeJob("echo first");
  EXPECT_EQ(order(job, OrderKind::Inspect).spool, SpoolState::Missing);
  EXPECT_EQ(order(job, OrderKind::Prepare).spool, SpoolState::Unclaimed);
  struct stat folder{};
  ASSERT_EQ(::stat(spool().attempt(job.key()).c_str(), &folder), 0);
  EXPECT_EQ(folder.st_mode & ALLPERMS, 0700U);
  EXPECT_EQ(folder.st_uid, account.uid.value);

  const Observation idle = order(job, OrderKind::Inspect);
  EXPECT_EQ(idle.spool, SpoolState::Unclaimed);
  EXPECT_EQ(idle.backend, BackendState::Absent);

  job.manifest.details.command = "echo second";
  run(job);
  EXPECT_EQ(output(job), "first\n");
  EXPECT_EQ(order(job, OrderKind::Prepare).spool, SpoolState::Finished);
}

TEST_F(Claim, ManyRunnersRunTheCommandOnce) {
  const TestJob job = makeJob("echo ran >> runs; " + waitingFor("go"));
  start(job);
  std::set<pid_t> runners = {runnerOf(latest[job.key()])};
  for (int i = 0; i < 8; ++i) runners.insert(runnerOf(order(job, OrderKind::Launch)));
  awaitState(job, SpoolState::Running);
  await([&] { return std::ranges::count_if(runners, isAlive) == 1; });
  EXPECT_EQ(order(job, OrderKind::Revoke).spool, SpoolState::Running);
  giveFile("go", "");
  EXPECT_EQ(finish(job).result->exitCode, 0);

  const pid_t late = runnerOf(order(job, OrderKind::Launch));
  await([&] { return !isAlive(late); });
  EXPECT_EQ(readFile(inWork("runs")), "ran\n");
}

TEST_F(Claim, ARevokedAttemptNeverStarts) {
  const TestJob job = makeJob("touch ran");
  order(job, OrderKind::Prepare);
  EXPECT_EQ(order(job, OrderKind::Revoke).spool, SpoolState::Revoked);
  restartDriver();
  EXPECT_EQ(order(job, OrderKind::Revoke).spool, SpoolState::Revoked);
  const Observation launched = order(job, OrderKind::Launch);
  EXPECT_EQ(launched.spool, SpoolState::Revoked);
  await([&] { return !isAlive(runnerOf(launched)); });
  EXPECT_FALSE(fs::exists(inWork("ran")));
}

TEST_F(Claim, ARaceWithRevokeHasOneWinner) {
  for (int i = 0; i < 30; ++i) {
    const TestJob job = makeJob("touch ran.$LSB_JOBID");
    start(job);
    const pid_t runner = runnerOf(latest[job.key()]);
    const bool revoked = order(job, OrderKind::Revoke).spool == SpoolState::Revoked;
    await([&] { return !isAlive(runner); });
    EXPECT_NE(fs::exists(inWork(fmt::format("ran.{}", job.key().id.value))), revoked);
  }
}

TEST_F(Claim, ARunnerThatComesAfterCleanUpDoesNothing) {
  const TestJob job = makeJob("touch ran");
  order(job, OrderKind::Prepare);
  EXPECT_EQ(remove(job, CleanupKind::RemoveAttemptFolder).problem, "");
  EXPECT_EQ(remove(job, CleanupKind::RemoveAttemptFolder).problem, "");
  const Observation launched = order(job, OrderKind::Launch);
  EXPECT_EQ(launched.spool, SpoolState::Missing);
  await([&] { return !isAlive(runnerOf(launched)); });
  EXPECT_EQ(order(job, OrderKind::Revoke).spool, SpoolState::Missing);
  EXPECT_EQ(order(job, OrderKind::Control, Intent::Kill).spool, SpoolState::Missing);
  EXPECT_TRUE(fs::is_empty(spool().root));
  EXPECT_FALSE(fs::exists(inWork("ran")));
}

TEST_F(Claim, JobsOutliveTheSiteAndAreFollowedByTheNext) {
  const TestJob early = makeJob(waitingFor("early") + "; exit 3");
  const TestJob late = makeJob(waitingFor("late") + "; exit 4");
  start(early);
  start(late);
  const pid_t earlyRunner = runnerOf(awaitState(early, SpoolState::Running));
  const std::string lateRunner = awaitState(late, SpoolState::Running).backendId;
  driver.reset();
  giveFile("early", "");
  await([&] { return !isAlive(earlyRunner); });

  restartDriver();
  EXPECT_EQ(order(early, OrderKind::Inspect).result.value().exitCode, 3);
  const Observation running = order(late, OrderKind::Inspect);
  EXPECT_EQ(running.spool, SpoolState::Running);
  EXPECT_EQ(running.backend, BackendState::Active);
  EXPECT_EQ(running.backendId, lateRunner);
  giveFile("late", "");
  EXPECT_EQ(finish(late).result->exitCode, 4);
}

TEST_F(Claim, AKilledRunnerIsAbsentAndTakesItsJobWithIt) {
  const TestJob job = makeJob("sleep 600 & echo $! > child; wait");
  start(job);
  const pid_t child = awaitPid("child");
  awaitState(job, SpoolState::Running);
  restartDriver();
  ::kill(runnerOf(order(job, OrderKind::Inspect)), SIGKILL);
  await([&] { return latest[job.key()].backend == BackendState::Absent; });
  EXPECT_EQ(latest[job.key()].spool, SpoolState::Running);
  await([&] { return !isAlive(child); });
}

TEST(ProcessName, TellsAProcessFromOthersWithItsPid) {
  const std::string name = processName(::getpid());
  EXPECT_EQ(livingProcess(name), ::getpid());
  const std::string boot = name.substr(name.rfind('.'));
  EXPECT_FALSE(livingProcess(fmt::format("{}.1{}", ::getpid(), boot)));
  EXPECT_FALSE(livingProcess(name.substr(0, name.rfind('.')) + ".another-boot"));
  for (const char* text : {"", "-1", "0.0.", "nonsense"}) EXPECT_FALSE(livingProcess(text)) << text;
}

TEST_F(Claim, DamagedSpoolFilesReadAsMissingAndLongOnesAreCut) {
  const TestJob job = makeJob("true");
  run(job);
  const std::string result = pathIn(spool().attempt(job.key()), kResultFile);
  const auto spoolFile = [](std::size_t messageBytes) {
    const RunResult forged{.exitCode = 1000, .message = std::string(messageBytes, 'x')};
    return "ferry-spool 1\n" + encode(RunStatus{.result = forged});
  };
  writeFile(result, spoolFile(20'000));
  const RunResult cut = order(job, OrderKind::Inspect).result.value();
  EXPECT_EQ(cut.message.size(), bounds::kTextBytes);
  EXPECT_EQ(cut.exitCode, 255);

  for (const std::string& bytes :
       {std::string(), std::string("ferry-spool 1\nnonsense"), spoolFile(bounds::kMiB)}) {
    writeFile(result, bytes);
    EXPECT_EQ(order(job, OrderKind::Inspect).spool, SpoolState::Running);
  }
  fs::remove(result);
  ASSERT_EQ(::mkfifo(result.c_str(), 0666), 0);
  EXPECT_EQ(order(job, OrderKind::Inspect).spool, SpoolState::Running);
}

TEST_F(Claim, AJobCannotLockItsRunnerOutOfItsFolder) {
  const TestJob job = makeJob("chmod 0 \"$(dirname \"$0\")\"; touch locked; sleep 600");
  start(job);
  await([&] { return fs::exists(inWork("locked")); });
  EXPECT_EQ(order(job, OrderKind::Control, Intent::Kill, SIGKILL).problem, "");
  EXPECT_EQ(finish(job).result->reason, EndReason::Admin);
}

TEST_F(Helpers, ReportCapacityAtTheStartAndOnChange) {
  await([&] { return !capacity.empty(); });
  EXPECT_EQ(capacity[0].slots, 4U);
  settings.slots = 9;
  settings.features = {"Mem24"};
  driver->reconfigure(settings);
  await([&] { return capacity[0].slots == 9; });
  EXPECT_EQ(capacity[0].freeSlots, 9U);
  EXPECT_EQ(capacity[0].features, settings.features);
}

TEST_F(Helpers, AreReplacedWhenTheyDieOrHang) {
  const TestJob job = makeJob(waitingFor("go"));
  order(job, OrderKind::Prepare);
  for (const pid_t helper : helpers()) ::kill(helper, SIGKILL);
  await([&] { return order(job, OrderKind::Prepare).problem.empty(); });

  const std::vector<pid_t> stopped = helpers();
  ASSERT_EQ(stopped.size(), 1U);
  ::kill(stopped[0], SIGSTOP);
  settings.patience = Millis(200);
  driver->reconfigure(settings);
  EXPECT_EQ(order(job, OrderKind::Prepare).problem, "the file system did not answer for 0.2 s");
  await([&] { return !isAlive(stopped[0]); });

  settings.patience = Seconds(30);
  driver->reconfigure(settings);
  giveFile("go", "");
  EXPECT_EQ(run(job).exitCode, 0);
}

TEST_F(Helpers, NameAProgramThatIsMissing) {
  const TestJob job = makeJob("true");
  settings.runner = dir / "no-runner";
  driver->reconfigure(settings);
  order(job, OrderKind::Prepare);
  const Observation launched = order(job, OrderKind::Launch);
  EXPECT_EQ(launched.problem, "cannot run " + settings.runner + ": No such file or directory");
  EXPECT_EQ(launched.spool, SpoolState::Unclaimed);

  settings.helperProgram = dir / "no-helper";
  restartDriver();
  const Observation inspected = order(job, OrderKind::Inspect);
  EXPECT_NE(inspected.problem.find("no-helper"), std::string::npos);
  EXPECT_EQ(inspected.spool, SpoolState::Unknown);
  EXPECT_EQ(inspected.backend, BackendState::Unknown);
}

TEST_F(Helpers, RefuseASpoolThatCannotBeUsed) {
  fs::create_directory_symlink(work, spool().root);
  EXPECT_NE(order(makeJob("true"), OrderKind::Prepare).problem.find("is not a folder of uid"),
            std::string::npos);
  EXPECT_TRUE(fs::is_empty(work));

  giveFile("plain", "");
  settings.spoolDir = inWork("plain");
  EXPECT_THROW(restartDriver(), std::runtime_error);
}

TEST_F(Helpers, PassNoDescriptorOfTheGatewayOn) {
  const Fd inheritable(::open("/dev/zero", O_RDONLY));
  const TestJob job = makeJob("exec ls /proc/self/fd");
  run(job);
  EXPECT_EQ(output(job), "0\n1\n2\n3\n");  // The last is the folder that `ls` reads.
}

TEST_F(Helpers, RunEachJobAsItsOwnAccount) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can act as other users";
  // Users need not be able to reach the program.
  fs::create_directory(dir / "private");
  fs::permissions(dir / "private", fs::perms::owner_all);
  settings.helperProgram = dir / "private/ferry-runner";
  fs::copy_file(FERRY_RUNNER, settings.helperProgram);
  restartDriver();

  TestJob first = makeJob("id -u; id -G");
  first.manifest.account.groups = {{61100}, {61200}};
  run(first);
  EXPECT_EQ(output(first), "61001\n61100 61200\n");

  TestJob second = makeJob("id -G; cat " + spool().attempt(first.key()) + "/stdout 2>/dev/null");
  second.manifest.account = {.name = "bob", .uid = {61002}, .gid = {61102}, .groups = {{61102}}};
  EXPECT_EQ(run(second).exitCode, 1);
  EXPECT_EQ(output(second), "61102\n");

  TestJob invalid = makeJob("true");
  invalid.manifest.account.uid = {static_cast<uid_t>(-1)};
  EXPECT_TRUE(order(invalid, OrderKind::Prepare).problem.starts_with("cannot act as alice"));
}

TEST_F(Helpers, NameASpoolThatTheUserCannotReach) {
  if (::geteuid() != 0) GTEST_SKIP() << "only root can act as other users";
  fs::permissions(dir.path(), fs::perms::owner_all);
  EXPECT_EQ(order(makeJob("true"), OrderKind::Prepare).problem,
            "the job's user cannot reach or make the spool folder " + spool().root +
                ": Permission denied");
}

TEST_F(Claim, ARunnerStartedAsRootLeavesAUsersJobAlone) {
  if (::geteuid() != 0) GTEST_SKIP() << "needs root";
  const TestJob job = makeJob("true");
  order(job, OrderKind::Prepare);
  int status = 0;
  ::waitpid(startRunnerProgram(FERRY_RUNNER, spool().attempt(job.key())), &status, 0);
  EXPECT_EQ(WEXITSTATUS(status), 1);
  EXPECT_EQ(order(job, OrderKind::Inspect).spool, SpoolState::Unclaimed);
}

}  // namespace
}  // namespace ferry::test
