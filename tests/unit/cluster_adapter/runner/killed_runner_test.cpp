// Nothing of a job outlasts a runner that is killed.
#include <algorithm>
#include <csignal>

#include "cluster_adapter/registry/backends.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

// One process has a group of its own. The other has a session, and no parent, variable or stream.
constexpr const char* kTwoFugitives =
    "timeout 600 sh -c 'echo $$ > grouped; exec sleep 600' &\n"
    "(setsid env -i sh -c 'echo $$ > detached; exec sleep 600' <&- >/dev/null 2>&1 &)\n"
    "until [ -s grouped -a -s detached ]; do sleep 0.01; done\n";

class KilledRunner : public DriverTest {
 protected:
  std::vector<pid_t> fugitives() { return {awaitPid("grouped"), awaitPid("detached")}; }

  void awaitAbsent(const TestJob& job) {
    await([&] { return latest[job.key()].backend == BackendState::Absent; });
  }
};

TEST_F(KilledRunner, IsReportedGoneOnlyOnceItsJobIsAndOtherJobsRunOn) {
  const TestJob other = makeJob("echo $$ > other; sleep 600");
  start(other);
  const pid_t bystander = awaitPid("other");
  const TestJob job = makeJob(std::string(kTwoFugitives) + "kill -9 $PPID");
  start(job);
  awaitAbsent(job);
  EXPECT_TRUE(std::ranges::none_of(fugitives(), isAlive));
  EXPECT_TRUE(isAlive(bystander));
}

TEST_F(KilledRunner, AGatewayThatWasDownFindsNothingLeft) {
  const TestJob job = makeJob(waitingFor("go") + "\n" + kTwoFugitives + "kill -9 $PPID");
  start(job);
  const pid_t runner = runnerOf(latest[job.key()]);
  driver.reset();
  giveFile("go", "");
  await([&] { return !isAlive(runner); });
  restartDriver();
  EXPECT_EQ(order(job, OrderKind::Inspect).backend, BackendState::Absent);
  EXPECT_TRUE(std::ranges::none_of(fugitives(), isAlive));
}

TEST_F(KilledRunner, ThePostExecCommandEndsTooAndTheJobKeepsItsResult) {
  TestJob job = makeJob("exit 3");
  job.manifest.details.postExec = std::string(kTwoFugitives) + "kill -9 $PPID";
  EXPECT_EQ(run(job).exitCode, 3);
  EXPECT_TRUE(std::ranges::none_of(fugitives(), isAlive));
}

TEST_F(KilledRunner, OnANodeItsJobEndsWithNoGateway) {
  TestJob job = makeJob(std::string(kTwoFugitives) + "sleep 600");
  job.manifest.adapter = findBackend("slurm")->id;
  start(job);
  const pid_t runner = runnerOf(awaitState(job, SpoolState::Running));
  const std::vector<pid_t> left = fugitives();
  driver.reset();
  ::kill(runner, SIGKILL);
  await([&] { return std::ranges::none_of(left, isAlive); });
}

}  // namespace
}  // namespace ferry::test
