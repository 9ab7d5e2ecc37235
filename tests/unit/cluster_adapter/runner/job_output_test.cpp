// What a job prints reaches the spool whole and in order, however it prints it.
#include <gmock/gmock.h>

#include <csignal>

#include "cluster_adapter/registry/backends.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

using JobOutput = DriverTest;

TEST_F(JobOutput, OpeningAStreamByNameErasesNothing) {
  const TestJob job = makeJob(
      "echo 1; echo 2 > /dev/stderr; echo 3 >&2; echo 4 > /dev/stdout; echo 5 | tee /dev/fd/2;"
      "echo 6 > /proc/self/fd/1; echo 7 | dd of=/dev/stdout status=none");
  EXPECT_EQ(run(job).exitCode, 0);
  EXPECT_EQ(output(job), "1\n2\n3\n4\n5\n5\n6\n7\n");
}

TEST_F(JobOutput, NorWithErrorsApartOrBeforeTheCommandOrInAnInteractiveJob) {
  for (const Interaction interaction :
       {Interaction::None, Interaction::Streams, Interaction::Terminal}) {
    TestJob job = makeJob("echo b >&2; echo c > /dev/stdout; echo d > /dev/stderr");
    job.manifest.details.preExec = "echo a > /dev/stdout";
    job.manifest.details.output.path = "out";
    job.manifest.details.error.path = "err";
    job.manifest.details.interaction = interaction;
    run(job);
    EXPECT_EQ(output(job), "a\nc\n");
    EXPECT_EQ(output(job, Part::Error), "b\nd\n");
  }
}

TEST_F(JobOutput, TheTwoStreamsKeepTheirOrderThroughMuchOutput) {
  const TestJob job = makeJob(
      "for n in $(seq 1 2 4000); do echo $n; echo $((n + 1)) >&2; done; exec seq 4001 500000");
  std::string expected;
  for (int line = 1; line <= 500'000; ++line) expected += std::to_string(line) + "\n";
  EXPECT_EQ(run(job).outputBytes, expected.size());
  EXPECT_TRUE(output(job) == expected);
}

TEST_F(JobOutput, ASuspendedJobShowsAllThatItHasPrinted) {
  const TestJob job = makeJob("printf 'no line end'; echo $$ > main; " + waitingFor("go") +
                              "; echo ' then' > /dev/stderr");
  start(job);
  awaitPid("main");
  order(job, OrderKind::Control, Intent::Stop);
  awaitState(job, SpoolState::Suspended);
  await([&] { return output(job) == "no line end"; });
  giveFile("go", "");
  order(job, OrderKind::Control, Intent::Run);
  finish(job);
  EXPECT_EQ(output(job), "no line end then\n");
}

TEST_F(JobOutput, WhatAKilledRunnerHadNotReadIsSaved) {
  TestJob job = makeJob(waitingFor("go") + "; echo last words; echo $$ > printed; sleep 600");
  job.manifest.adapter = findBackend("slurm")->id;
  start(job);
  const pid_t runner = runnerOf(awaitState(job, SpoolState::Running));
  ::kill(runner, SIGSTOP);
  giveFile("go", "");
  awaitPid("printed");
  ::kill(runner, SIGKILL);
  await([&] { return output(job) == "last words\n"; });
}

}  // namespace
}  // namespace ferry::test
