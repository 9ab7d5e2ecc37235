// What the gateway relies on in every adapter. Each back end's folder here runs these tests.
#include <gmock/gmock.h>

#include <csignal>

#include "cluster_adapter/registry/backends.h"
#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"
#include "schema/logic/host_list.h"
#include "tests/unit/cluster_adapter/backend_fixture.h"

namespace ferry::test {
namespace {

using testing::AnyOf;
using testing::HasSubstr;

TEST(Registry, EveryBackEndRunsTheseTests) {
  const testing::UnitTest& program = *testing::UnitTest::GetInstance();
  std::set<std::string> suites;
  for (int i = 0; i < program.total_test_suite_count(); ++i)
    suites.insert(program.GetTestSuite(i)->name());
  for (const BackendTraits& backend : backends()) {
    const std::string name(backend.name);
    EXPECT_TRUE(suites.contains(name + "/Conformance")) << name << " needs FERRY_TEST_BACKEND";
    EXPECT_EQ(suites.contains(name + "/QueueConformance"), backend.queuesJobs) << name;
  }
}

TEST_P(Conformance, ReportsItsHostsAndAbilities) {
  const BackendCapacity found = awaitHosts();
  for (const HostClass& alike : found.hosts) {
    EXPECT_EQ(expandHostList(alike.names).size(), alike.hosts);
    EXPECT_GE(alike.slots, 4U);
    EXPECT_LE(alike.freeSlots, alike.slots);
    EXPECT_GT(alike.memoryBytes, 0U);
    EXPECT_EQ(alike.state, HostState::Open);
  }
  const JobClass everyday{.tasks = 4,
                          .requirement = backend->everydayRequirement(),
                          .limits = {Seconds(60), Seconds(60), 1 << 30},
                          .copiesFiles = true};
  EXPECT_EQ(missingAbility(everyday, found.abilities), "");
}

TEST_P(Conformance, RunsAJobOnceAsItsUserAndReportsItsExitCode) {
  const TestJob job = countedJob("id -u; echo $LSB_JOBID; exit 42");
  EXPECT_EQ(order(job, OrderKind::Prepare).spool, SpoolState::Unclaimed);
  EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Absent);
  const RunResult result = run(job);
  EXPECT_EQ(result.exitCode, 42);
  EXPECT_EQ(result.reason, EndReason::None);
  EXPECT_EQ(output(job), std::to_string(account.uid.value) + "\n1\n");
  EXPECT_EQ(runs(), 1U);
}

TEST_P(Conformance, RunsAJobThatIsLaunchedTwiceOnce) {
  const TestJob job = countedJob(waitingFor("go") + "; exit 5");
  start(job);
  const std::string first = latest[job.key()].backendId;
  const std::string second = order(job, OrderKind::Launch).backendId;
  EXPECT_NE(first, second);
  awaitState(job, SpoolState::Running);
  await([&] { return backend->hasEnded(first) || backend->hasEnded(second); });
  // The copy that has ended must not pass for the job.
  restartDriver();
  EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Active);
  giveFile("go", "");
  EXPECT_EQ(finish(job).result->exitCode, 5);
  EXPECT_EQ(runs(), 1U);
}

TEST_P(Conformance, NeverStartsARevokedJob) {
  const TestJob job = countedJob("true");
  order(job, OrderKind::Prepare);
  EXPECT_EQ(order(job, OrderKind::Revoke).spool, SpoolState::Revoked);
  const Observation launched = order(job, OrderKind::Launch);
  EXPECT_EQ(launched.spool, SpoolState::Revoked);
  await([&] { return backend->hasEnded(launched.backendId); });
  EXPECT_EQ(runs(), 0U);
}

TEST_P(Conformance, SignalsSuspendsResumesAndKills) {
  const TestJob job = makeJob("trap 'touch signalled' USR1; echo $$ > pid; " + waitingFor("never"));
  start(job);
  const pid_t pid = awaitPid("pid");
  EXPECT_EQ(order(job, OrderKind::Revoke).problem, "");
  awaitState(job, SpoolState::Running);
  order(job, OrderKind::Control, Intent::Run, SIGUSR1);
  await([&] { return std::filesystem::exists(inWork("signalled")); });
  order(job, OrderKind::Control, Intent::Stop);
  awaitState(job, SpoolState::Suspended);
  order(job, OrderKind::Control, Intent::Run);
  awaitState(job, SpoolState::Running);
  order(job, OrderKind::Control, Intent::Kill, SIGKILL);
  const RunResult result = finish(job).result.value();
  EXPECT_EQ(result.reason, EndReason::Admin);
  EXPECT_EQ(result.exitCode, 128 + SIGKILL);
  EXPECT_FALSE(isAlive(pid));
}

TEST_P(Conformance, FindsItsJobsAgainAfterARestart) {
  const TestJob early = makeJob(waitingFor("early") + "; exit 3");
  const TestJob late = makeJob(waitingFor("late") + "; exit 4");
  start(early);
  start(late);
  awaitState(early, SpoolState::Running);
  const std::string id = awaitState(late, SpoolState::Running).backendId;
  const pid_t earlyRunner = claimant(early);
  driver.reset();
  giveFile("early", "");
  await([&] { return !isAlive(earlyRunner); });

  restartDriver();
  EXPECT_EQ(order(early, OrderKind::Inspect).result.value().exitCode, 3);
  const Observation found = order(late, OrderKind::Inspect);
  EXPECT_EQ(found.backend, BackendState::Active);
  EXPECT_EQ(found.backendId, id);
  giveFile("late", "");
  EXPECT_EQ(finish(late).result->exitCode, 4);
}

TEST_P(Conformance, NoticesARunnerThatIsLost) {
  const TestJob job = makeJob(waitingFor("never"));
  start(job);
  awaitState(job, SpoolState::Running);
  ::kill(claimant(job), SIGKILL);
  EXPECT_EQ(awaitBackend(job, BackendState::Absent).spool, SpoolState::Running);
}

TEST_P(Conformance, NamesAMissingRunnerAndRunsTheJobOnceItIsThere) {
  const TestJob job = countedJob("exit 6");
  const std::string runner = std::exchange(settings.runner, dir / "no-runner");
  driver->reconfigure(settings);
  order(job, OrderKind::Prepare);
  Observation failed = order(job, OrderKind::Launch);
  if (failed.problem.empty()) failed = awaitBackend(job, BackendState::Absent);
  EXPECT_THAT(failed.problem + failed.backendReason,
              AnyOf(HasSubstr("RUNNER"), HasSubstr(settings.runner)));
  EXPECT_EQ(failed.spool, SpoolState::Unclaimed);

  settings.runner = runner;
  driver->reconfigure(settings);
  EXPECT_EQ(run(job).exitCode, 6);
  EXPECT_EQ(runs(), 1U);
}

TEST_P(Conformance, TakesAwkwardPathsAsTheyAre) {
  const std::string directive = backend->badDirectives();
  const std::string odd = dir / ("-a b 'c' \"d\" $e `f` %J %j \\ \n" + directive + "\n");
  settings.spoolDir = odd + "/spool";
  restartDriver();
  std::filesystem::create_symlink(settings.runner, odd + "/runner");
  settings.runner = odd + "/runner";
  driver->reconfigure(settings);
  EXPECT_EQ(run(countedJob("exit 7")).exitCode, 7);
}

TEST_P(Conformance, ExtendsARunLimitOnlyIfItsTraitsSaySo) {
  TestJob job = makeJob(waitingFor("go") + "; exit 12");
  JobClass limited = *job.manifest.spec.jobClass;
  limited.limits.runTime = job.manifest.limits.runTime = std::chrono::minutes(10);
  job.manifest.spec.jobClass = std::make_shared<const JobClass>(limited);
  start(job);
  awaitState(job, SpoolState::Running);
  awaitBackend(job, BackendState::Active);

  job.manifest.limits.runTime *= 2;
  const std::string problem = order(job, OrderKind::Extend).problem;
  const bool extends = settings.adapter.extendsRunLimits;
  EXPECT_EQ(problem.empty(), extends) << problem;
  // The runner must never count on time that the back end has not granted.
  EXPECT_EQ(AttemptFolder(spool().attempt(job.key())).request().runLimit,
            extends ? job.manifest.limits.runTime : Seconds(0));
  giveFile("go", "");
  EXPECT_EQ(finish(job).result->exitCode, 12);
}

TEST_P(Conformance, BooksAReservationOnlyIfItsTraitsSaySo) {
  const auto book = [&](const Booking& booking) {
    std::optional<std::string> problem;
    driver->book(booking, [&](std::string answer) { problem = std::move(answer); });
    await([&] { return problem.has_value(); });
    return *problem;
  };
  const BackendCapacity found = awaitHosts();
  const bool books = settings.adapter.booksReservations && backend->hasReservations();
  EXPECT_EQ(std::ranges::count(found.abilities, "-U") > 0, books);
  Booking booking{.name = "held",
                  .users = {account.name},
                  .hosts = {{expandHostList(found.hosts.front().names).front(), 1}},
                  .begin = wallNow() + std::chrono::hours(1),
                  .end = wallNow() + std::chrono::hours(2)};
  // The gateway repeats either request until it has heard the answer.
  for (const bool cancels : {false, false, true, true}) {
    booking.cancels = cancels;
    const std::string problem = book(booking);
    EXPECT_EQ(problem.empty(), books || cancels) << problem;
  }
}

TEST_P(QueueConformance, CountsRunningJobsAgainstItsFreeSlots) {
  awaitHosts();
  const std::uint32_t idle = freeSlots();
  const TestJob job = makeJob(waitingFor("go"));
  start(job);
  await([&] { return freeSlots() == idle - 1; });
  giveFile("go", "");
  await([&] { return freeSlots() == idle; });
}

TEST_P(QueueConformance, TakesARevokedJobOutOfTheQueue) {
  scheduler().holdJobs();
  const TestJob revoked = countedJob("true");
  const TestJob kept = makeJob("exit 8");
  start(revoked);
  start(kept);
  const std::string id = awaitBackend(revoked, BackendState::Pending).backendId;
  EXPECT_TRUE(scheduler().isQueued(id));
  // The new ClusterDriver knows the job by its tag alone.
  restartDriver();
  EXPECT_EQ(order(revoked, OrderKind::Revoke).spool, SpoolState::Revoked);
  await([&] { return !scheduler().isQueued(id); });
  EXPECT_EQ(order(kept, OrderKind::Inspect).backend, BackendState::Pending);
  scheduler().releaseJobs();
  EXPECT_EQ(finish(kept).result->exitCode, 8);
  EXPECT_EQ(runs(), 0U);
}

TEST_P(QueueConformance, ReportsJobsThatTheBackEndEnded) {
  const TestJob running = makeJob("echo $$ > pid; " + waitingFor("never"));
  start(running);
  awaitPid("pid");
  scheduler().holdJobs();
  const TestJob pending = countedJob("true");
  start(pending);
  const std::string id = latest[pending.key()].backendId;
  scheduler().cancel(id);
  const Observation cancelled = awaitBackend(pending, BackendState::Cancelled);
  EXPECT_EQ(cancelled.spool, SpoolState::Unclaimed);
  EXPECT_THAT(cancelled.backendReason, HasSubstr("job " + id));

  scheduler().cancel(latest[running.key()].backendId);
  EXPECT_EQ(finish(running).result->exitCode, 128 + SIGTERM);
}

TEST_P(QueueConformance, ReportsAForgottenJobAndSparesTheNextWithItsId) {
  scheduler().holdJobs();
  const TestJob forgotten = countedJob("true");
  start(forgotten);
  const std::string id = latest[forgotten.key()].backendId;
  scheduler().forget(id);
  scheduler().holdJobs();
  const TestJob next = makeJob("exit 9");
  start(next);
  await([&] { return !latest[next.key()].backendId.empty(); });
  ASSERT_EQ(latest[next.key()].backendId, id);
  EXPECT_EQ(awaitBackend(forgotten, BackendState::Absent).spool, SpoolState::Unclaimed);

  EXPECT_EQ(order(forgotten, OrderKind::Revoke).spool, SpoolState::Revoked);
  // A query about a job that is new to the adapter waits for a poll.
  for (int polls = 0; polls < 2; ++polls) order(makeJob("true"), OrderKind::Inspect);
  scheduler().releaseJobs();
  EXPECT_EQ(finish(next).result->exitCode, 9);
  EXPECT_EQ(runs(), 0U);
}

TEST_P(QueueConformance, KnowsNothingWhileTheBackEndIsDownAndLosesNothing) {
  const TestJob ending = makeJob(waitingFor("go") + "; exit 10");
  const TestJob unsent = countedJob("exit 11");
  start(ending);
  awaitState(ending, SpoolState::Running);
  const std::size_t classes = awaitHosts().hosts.size();
  scheduler().takeDown();
  EXPECT_EQ(awaitBackend(ending, BackendState::Unknown).spool, SpoolState::Running);
  awaitProblem();
  EXPECT_GE(capacity.size(), classes);
  EXPECT_EQ(freeSlots(), 0U);
  start(unsent);
  EXPECT_EQ(latest[unsent.key()].backend, BackendState::Pending);
  EXPECT_THAT(latest[unsent.key()].backendReason, HasSubstr("does not answer"));
  giveFile("go", "");
  EXPECT_EQ(finish(ending).result->exitCode, 10);

  scheduler().bringUp();
  EXPECT_EQ(finish(unsent).result->exitCode, 11);
  EXPECT_EQ(runs(), 1U);
}

}  // namespace
}  // namespace ferry::test
