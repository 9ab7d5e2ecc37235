// The limits on a running job's memory and CPU time.
#include <fmt/core.h>

#include <csignal>

#include "cluster_adapter/runner/limits/control_group.h"
#include "cluster_adapter/runner/limits/host_pressure.h"
#include "cluster_adapter/runner/parallel/launch_board.h"
#include "schema/bounds.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

using bounds::kMiB;

// Fills this much memory, writes its pid to the file `name`, and keeps both until it is ended.
std::string holding(int megabytes, std::string_view name = "held") {
  return fmt::format(
      "dd if=/dev/zero bs={}M count=1 status=none | "
      "{{ head -c 1 >/dev/null; echo $$ > {}; exec sleep 600; }}",
      megabytes, name);
}

class Limits : public DriverTest {
 protected:
  TestJob limited(std::string command, std::uint64_t megabytes, MemoryRule rule) {
    TestJob job = makeJob(std::move(command));
    job.manifest.limits = {.memoryBytes = megabytes * kMiB, .memoryRule = rule};
    return job;
  }
};

TEST_F(Limits, ASoftLimitIsOnlyTheOperatingSystems) {
  const TestJob job = limited("ulimit -m; dd if=/dev/zero of=/dev/null bs=100M count=4 status=none",
                              50, MemoryRule::PerProcess);
  const RunResult result = run(job);
  EXPECT_EQ(result.reason, EndReason::None);
  EXPECT_EQ(result.exitCode, 0);
  EXPECT_GE(result.maxMemoryBytes, 100 * kMiB);
  EXPECT_EQ(output(job), "51200\n");
}

TEST_F(Limits, AJobLimitCountsAllProcessesTogether) {
  const RunResult result =
      run(limited(fmt::format("{0} & {0} & {0} & wait", holding(25)), 50, MemoryRule::PerJob));
  EXPECT_EQ(result.reason, EndReason::MemoryLimit);
  EXPECT_GT(result.maxMemoryBytes, 50 * kMiB);
}

TEST_F(Limits, AHardLimitKillsAtOnceWhateverTheHostsState) {
  TestJob job = limited("trap '' INT TERM; " + holding(100), 50, MemoryRule::Hard);
  job.manifest.memoryControl = {.memoryPercent = 100, .interval = Seconds(600)};
  const RunResult result = run(job);
  EXPECT_EQ(result.reason, EndReason::MemoryLimit);
  EXPECT_EQ(result.exitCode, 128 + SIGKILL);
}

TEST_F(Limits, AHardLimitCatchesAJobThatEndsBeforeItIsMeasured) {
  const RunResult result =
      run(limited("dd if=/dev/zero of=/dev/null bs=20M count=1", 16, MemoryRule::Hard));
  EXPECT_EQ(result.reason, EndReason::MemoryLimit);
  EXPECT_EQ(result.exitCode, 128 + SIGKILL);
}

// The limit on CPU time ends the job, so it has been measured all along.
TEST_F(Limits, PagesThatForkedProcessesShareCountOnce) {
  TestJob job = limited(
      "text=$(head -c 8000000 /dev/zero | tr '\\0' x); mkfifo never\n"
      "for i in $(seq 20); do read line < never & done; while :; do :; done",
      80, MemoryRule::Hard);
  job.manifest.limits.cpuTime = Seconds(1);
  const RunResult result = run(job);
  EXPECT_EQ(result.reason, EndReason::CpuLimit);
  EXPECT_EQ(result.exitCode, 128 + SIGXCPU);
  EXPECT_LT(result.maxMemoryBytes, 80 * kMiB);
}

TEST_F(Limits, TheCpuLimitWarnsAndThenKills) {
  TestJob job = makeJob("trap 'echo XCPU' XCPU; trap 'echo INT; exit 3' INT; while :; do :; done");
  job.manifest.limits.cpuTime = Seconds(1);
  job.manifest.terminateInterval = Seconds(1);
  const RunResult result = run(job);
  EXPECT_EQ(result.reason, EndReason::CpuLimit);
  EXPECT_GE(result.cpuTime, Seconds(1));
  EXPECT_EQ(output(job), "XCPU\nINT\n");
}

// In one test, since the jobs of all tests on this machine would compete.
TEST_F(Limits, AFullHostGivesUpTheJobFurthestPastItsLimitOrAll) {
  const auto offender = [&](std::string command, MemoryControl control) {
    TestJob job = limited(std::move(command), 10, MemoryRule::PerJob);
    job.manifest.memoryControl = control;
    start(job);
    return job;
  };
  const MemoryControl worst{.memoryPercent = 1, .interval = Seconds(1)};
  // It outlasts its SIGINT, and so stays the worst.
  const TestJob large = offender(
      "trap 'echo $$ > chosen' INT; (trap '' INT; " + holding(90) + ") & wait; wait", worst);
  awaitPid("held");
  const TestJob roomy = offender(holding(30, "roomy"), {.memoryPercent = 100, .killsAll = true});
  const TestJob small = offender(holding(30, "small"), worst);
  awaitPid("roomy");
  awaitPid("small");
  awaitPid("chosen");
  const TestJob any =
      offender(holding(20), {.memoryPercent = 1, .interval = Seconds(3), .killsAll = true});
  EXPECT_EQ(finish(any).result->reason, EndReason::MemoryLimit);
  EXPECT_EQ(latest[small.key()].spool, SpoolState::Running);

  order(roomy, OrderKind::Control, Intent::Kill);
  EXPECT_EQ(finish(roomy).result->reason, EndReason::Admin);
  order(large, OrderKind::Control, Intent::Kill, SIGKILL);
  EXPECT_EQ(finish(large).result->reason, EndReason::MemoryLimit);
  EXPECT_EQ(finish(small).result->reason, EndReason::MemoryLimit);
}

TEST(LaunchedMemory, IsAddedUpOnlyOnceEveryNoteIsRenewed) {
  const TempDir dir;
  const AttemptFolder folder(dir.path());
  const PostedOrder order(folder, {{"a", "b"}, {"true"}});
  LaunchedUse launched(folder);
  Millis cpuTime{};
  const auto note = [&](std::size_t place, std::uint64_t bytes) {
    noteUse(order.path(), place, {++cpuTime, bytes});
  };
  const auto with = [&](std::uint64_t bytesHere) {
    launched.read();
    return launched.confirmMemory(bytesHere);
  };
  note(0, 100);
  EXPECT_EQ(with(0), 100U);
  EXPECT_EQ(with(100), 100U) << "they may be taking turns";
  note(0, 0);
  EXPECT_EQ(with(100), 100U);

  note(0, 100);
  note(1, 100);
  EXPECT_EQ(with(100), 100U);
  note(0, 100);
  EXPECT_EQ(with(100), 100U);
  note(1, 100);
  EXPECT_EQ(with(100), 300U);
  EXPECT_EQ(with(0), 200U);
}

TEST(HostPressure, NeedsBothMemoryAndSwapUnlessSwapIsZero) {
  const TempDir dir;
  writeFile(dir / "meminfo",
            "MemTotal: 1000 kB\nMemFree: 1 kB\nMemAvailable: 100 kB\nSwapTotal: 200 kB\n"
            "SwapFree: 100 kB\n");
  const Figures memory(dir / "meminfo");
  EXPECT_TRUE(isHostFull({.memoryPercent = 90}, memory));
  EXPECT_FALSE(isHostFull({.memoryPercent = 91}, memory));
  EXPECT_TRUE(isHostFull({.memoryPercent = 90, .swapPercent = 50}, memory));
  EXPECT_FALSE(isHostFull({.memoryPercent = 90, .swapPercent = 51}, memory));
}

// Plain files stand in for the kernel's.
TEST(ControlGroupFiles, AreWrittenAndReadInTheKernelsFormat) {
  const TempDir dir;
  for (const char* name : {"memory.max", "memory.oom.group", "cgroup.procs"})
    writeFile(dir / name, "");
  writeFile(dir / "memory.stat", "anon 4096\nfile 900000\nshmem 8192\n");
  writeFile(dir / "memory.events", "max 3\noom 0\noom_kill 1\n");
  const ControlGroup group(dir.path(), {.memoryBytes = kMiB, .memoryRule = MemoryRule::Hard});
  group.join();
  EXPECT_EQ(readFile(dir / "memory.max"), "1048576");
  EXPECT_EQ(readFile(dir / "memory.oom.group"), "1");
  EXPECT_EQ(readFile(dir / "cgroup.procs"), "0");
  EXPECT_EQ(group.memoryBytes(), 12288U);
  EXPECT_FALSE(group.ranOut()) << "that kill was for the host's sake";
  writeFile(dir / "memory.events", "max 3\noom 1\noom_kill 1\n");
  EXPECT_TRUE(group.ranOut());
}

}  // namespace
}  // namespace ferry::test
