// What a runner arranges for a job: its warning signal, process limits, CPUs and temporary folder.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <filesystem>
#include <string>

#include "cluster_adapter/runner/limits/cpu_binding.h"
#include "schema/bounds.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

using RunSetups = DriverTest;
using enum ProcessResource;

TEST_F(RunSetups, AWarningReachesEveryProcessOrOnlyTheFirst) {
  const auto warned = [&](bool firstOnly) {
    TestJob job =
        makeJob("sleep 600 & trap 'echo warned; kill -KILL $!' USR1; wait $!; wait $!; echo $?");
    job.manifest.limits.runTime = Seconds(2);
    job.manifest.details.setup.warning = {SIGUSR1, Seconds(1), firstOnly};
    start(job);
    return job;
  };
  const TestJob all = warned(false);
  const TestJob first = warned(true);
  EXPECT_EQ(finish(all).result.value().reason, EndReason::None);
  EXPECT_EQ(finish(first).result.value().reason, EndReason::None);
  EXPECT_THAT(output(all), testing::AllOf(testing::HasSubstr("warned\n"),
                                          testing::EndsWith(fmt::format("{}\n", 128 + SIGUSR1))));
  EXPECT_THAT(output(first), testing::AllOf(testing::HasSubstr("warned\n"),
                                            testing::EndsWith(fmt::format("{}\n", 128 + SIGKILL))));
}

TEST_F(RunSetups, EachProcessHasItsLimits) {
  TestJob job = makeJob("");
  job.script = "#!/bin/bash\nulimit -c; ulimit -d; ulimit -f; ulimit -s; ulimit -n\n";
  job.manifest.details.setup.limits = {{CoreSize, 0},
                                       {DataSize, 900 * bounds::kMiB},
                                       {FileSize, 3 * bounds::kKiB},
                                       {StackSize, 4 * bounds::kMiB},
                                       {OpenFiles, 300}};
  EXPECT_EQ(run(job).exitCode, 0);
  EXPECT_EQ(output(job), "0\n921600\n3\n4096\n300\n");
}

TEST_F(RunSetups, AJobPastATotalIsKilledForThatReason) {
  const auto reasonWith = [&](ProcessLimit limit, const std::string& command) {
    TestJob job = makeJob(command);
    job.manifest.details.setup.limits = {limit};
    return run(job).reason;
  };
  const std::string three = "sleep 600 | sleep 600";
  EXPECT_EQ(reasonWith({Processes, 2}, three), EndReason::ProcessLimit);
  EXPECT_EQ(reasonWith({Threads, 2}, three), EndReason::ThreadLimit);
  EXPECT_EQ(reasonWith({MemoryAndSwap, 10 * bounds::kMiB}, "dd if=/dev/zero bs=30M | sleep 600"),
            EndReason::SwapLimit);
  // The job lasts until it has been measured.
  EXPECT_EQ(reasonWith({Processes, 2}, "until [ -e $FERRY_JOB_SPOOL/use ]; do sleep 0.05; done"),
            EndReason::None);
}

TEST_F(RunSetups, BoundJobsGetDifferentCpus) {
  if (ownCpuList().find(',') == std::string::npos) GTEST_SKIP() << "This machine has one CPU";
  const auto bound = [&](const std::string& name) {
    TestJob job = makeJob(fmt::format(
        "echo $LSB_BIND_CPU_LIST $(env -i nproc) $(grep Cpus_allowed_list /proc/self/status); "
        "echo $$ > {}; {}",
        name, waitingFor("go")));
    job.manifest.details.setup.bindsToCpus = true;
    start(job);
    awaitPid(name);
    return job;
  };
  const TestJob first = bound("first");
  const TestJob second = bound("second");
  giveFile("go", "");
  for (const TestJob& job : {first, second}) {
    finish(job);
    const std::string seen = output(job);
    EXPECT_EQ(seen, fmt::format("{0} 1 Cpus_allowed_list: {0}\n", std::stoi(seen)));
  }
  EXPECT_NE(output(first), output(second));
}

TEST_F(RunSetups, ATemporaryFolderLastsAsLongAsTheJob) {
  TestJob job = makeJob("touch $SCRATCH/left && printf %s $SCRATCH");
  job.manifest.temporaryFolders = {"SCRATCH", work};
  EXPECT_EQ(run(job).exitCode, 0);
  const std::string folder = output(job);
  EXPECT_THAT(folder, testing::StartsWith(work + "/"));
  await([&] { return !std::filesystem::exists(folder); });
}

}  // namespace
}  // namespace ferry::test
