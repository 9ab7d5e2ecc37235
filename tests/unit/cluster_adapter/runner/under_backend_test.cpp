// The runner and blaunch, started with the variables and signals that a back end would give them.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <fstream>

#include "cluster_adapter/registry/backends.h"
#include "cluster_adapter/spool/attempt_folder.h"
#include "platform/child_process.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;
namespace fs = std::filesystem;

class UnderBackend : public DriverTest {
 protected:
  UnderBackend() {
    fs::copy_file(FERRY_RUNNER, dir / "ferry-runner");
    fs::create_directory(dir / "lsf");
    settings.runner = dir / "start";
    restartDriver();
  }

  void writeScript(const std::string& name, const std::string& text) const {
    writeFile(dir / name, "#!/bin/sh\n" + text + "\n");
    fs::permissions(dir / name, static_cast<fs::perms>(0755));
  }

  // `variables` is shell text.
  TestJob jobUnder(std::string_view adapter, const std::string& variables, std::string command) {
    writeScript("start",
                fmt::format("{} exec {} \"$1\"", variables, shellWord(dir / "ferry-runner")));
    TestJob job = makeJob(std::move(command));
    job.manifest.adapter = findBackend(adapter)->id;
    return job;
  }

  TestJob lsfJob(std::string command) {
    TestJob job = jobUnder("lsf",
                           "LSB_JOBID=777 LSB_MCPU_HOSTS='a 2 b 1 ' CUDA_VISIBLE_DEVICES=a "
                           "LSF_BINDIR=" +
                               shellWord(dir / "lsf"),
                           std::move(command));
    job.manifest.tasks = 3;
    return job;
  }
};

TEST_F(UnderBackend, ItsVariablesBeatTheSubmitters) {
  TestJob job = jobUnder(
      "slurm", "SLURMD_NODENAME=n7 CUDA_VISIBLE_DEVICES=1 TMPDIR=/node SLURM_JOB_ID=5",
      "echo $LSB_HOSTS $CUDA_VISIBLE_DEVICES ${ROCR_VISIBLE_DEVICES-none} $TMPDIR $SLURM_JOB_ID");
  job.environment =
      "CUDA_VISIBLE_DEVICES=0,1\0ROCR_VISIBLE_DEVICES=0\0TMPDIR=/login\0SLURM_JOB_ID=9\0"s;
  run(job);
  EXPECT_EQ(output(job), "n7 1 none /node 5\n");
  EXPECT_EQ(latest[job.key()].start->host, "n7");
  EXPECT_TRUE(latest[job.key()].start->hosts.empty());
}

// Once Slurm has reaped a child that is not the job's, it looks for the job's end only every 100
// ms.
TEST_F(UnderBackend, TheRunnerGivesItsParentNoOtherChild) {
  const std::string parent = R"(exec /usr/bin/python3 -c '
import os, sys
runner = os.spawnv(os.P_NOWAIT, sys.argv[3], sys.argv[3:])
print(os.wait()[0] == runner, file=open(sys.argv[1], "w"))' )";
  run(jobUnder("slurm", parent + shellWord(inWork("first")), "true"));
  await([&] { return fs::exists(inWork("first")) && !readFile(inWork("first")).empty(); });
  EXPECT_EQ(readFile(inWork("first")), "True\n");
}

TEST_F(UnderBackend, ARequestNeedsNoWakeUp) {
  const TestJob job = jobUnder("slurm", "", "echo $$ > main; exec sleep 600");
  start(job);
  awaitPid("main");
  const AttemptFolder folder(dir / "draft");
  fs::create_directory(folder.path());
  folder.addRequest({.intent = Intent::Kill, .killedBy = EndReason::Owner});
  checked(::chown(folder.file("request").c_str(), account.uid.value, account.gid.value), "chown");
  fs::rename(folder.file("request"), spool().attempt(job.key()) + "/request");
  EXPECT_EQ(finish(job).result->reason, EndReason::Owner);
}

TEST_F(UnderBackend, ItsSignalCountsAlsoIfTheCommandGetsItFirst) {
  TestJob job = jobUnder("slurm", "", "echo $$ > main; exec sleep 600");
  job.manifest.limits.runTime = Seconds(3600);
  start(job);
  const pid_t runner = runnerOf(awaitState(job, SpoolState::Running));
  ::kill(awaitPid("main"), SIGTERM);
  ::kill(runner, SIGTERM);
  const RunResult result = finish(job).result.value();
  EXPECT_EQ(result.reason, EndReason::ExternalSignal);
  EXPECT_EQ(result.exitCode, 128 + SIGTERM);
}

// The job is suspended, which stops the runner's clock and not the back end's.
TEST_F(UnderBackend, ItsSignalAtTheRunLimitIsTheRunLimit) {
  TestJob job = jobUnder("slurm", "", "exec sleep 600");
  job.manifest.limits.runTime = Seconds(2);
  start(job);
  awaitState(job, SpoolState::Running);
  order(job, OrderKind::Control, Intent::Stop);
  TestJob clock = makeJob("exec sleep 600");
  clock.manifest.limits.runTime = job.manifest.limits.runTime;
  run(clock);
  ::kill(runnerOf(latest[job.key()]), SIGTERM);
  EXPECT_EQ(finish(job).result->reason, EndReason::RunLimit);
}

TEST_F(UnderBackend, SoIsItsSignalAtItsOwnLimitOnAJobThatHasNone) {
  for (const char* limit :
       {"FERRY_BACKEND_RUNLIMIT=1", "SLURM_JOB_END_TIME=$(($(date +%s) + 2))"}) {
    const TestJob job = jobUnder("slurm", limit, "sleep 2; kill $PPID; sleep 600");
    EXPECT_EQ(run(job).reason, EndReason::RunLimit) << limit;
  }
}

TEST_F(UnderBackend, AKillByTheKernelInItsControlGroupIsTheMemoryLimit) {
  std::string group;
  std::ifstream groups("/proc/self/cgroup");
  for (std::string line; std::getline(groups, line);) {
    if (const std::size_t at = line.find(":memory:"); at != std::string::npos)
      group = fmt::format("/sys/fs/cgroup/memory{}/ferry-test.{}", line.substr(at + 8), ::getpid());
  }
  if (group.empty() || ::mkdir(group.c_str(), ACCESSPERMS) != 0)
    GTEST_SKIP() << "This test needs root and the memory controller of cgroup v1.";
  std::ofstream(group + "/memory.limit_in_bytes") << "64M";
  std::ofstream(group + "/memory.swappiness") << "0";
  fs::permissions(group + "/cgroup.procs", fs::perms::all);
  const auto reasonOf = [&](const std::string& command) {
    const std::string enter = "echo 0 > " + shellWord(group + "/cgroup.procs") + ";";
    return run(jobUnder("slurm", enter, command)).reason;
  };
  EXPECT_EQ(reasonOf("dd if=/dev/zero of=/dev/null bs=200M count=1"), EndReason::MemoryLimit);
  EXPECT_EQ(reasonOf("kill -9 $$"), EndReason::None);
  await([&] { return ::rmdir(group.c_str()) == 0; });
}

TEST_F(UnderBackend, WhatAJobStarterSetsIsKeptButNotLsfsOwnOrTheGateways) {
  TestJob job = jobUnder("lsf",
                         "SCRATCH=/s LSB_CHKFILENAME=x LC_ALL=C FERRY_GIVEN_LC_ALL=C TZ=UTC "
                         "FERRY_GIVEN_LD_LIBRARY_PATH= LD_LIBRARY_PATH=/site:",
                         "echo $SCRATCH ${LSB_CHKFILENAME-no} ${LC_ALL-no} $TZ $LD_LIBRARY_PATH");
  job.environment = "TZ=CET\0LD_LIBRARY_PATH=/mine\0"s;
  run(job);
  EXPECT_EQ(output(job), "/s no no CET /site:/mine\n");
}

TEST_F(UnderBackend, AJobThatOutlastsItsPatienceStillHasAResult) {
  const TestJob job = jobUnder("slurm", "", "trap '' TERM; echo $$ > main; sleep 600");
  start(job);
  const pid_t runner = runnerOf(awaitState(job, SpoolState::Running));
  awaitPid("main");
  ::kill(runner, SIGTERM);
  await([&] { return fs::exists(spool().attempt(job.key()) + "/ended"); });
  ::kill(runner, SIGKILL);
  const RunResult result = finish(job).result.value();
  EXPECT_EQ(result.reason, EndReason::ExternalSignal);
  EXPECT_EQ(result.exitCode, 128 + SIGKILL);
}

TEST_F(UnderBackend, LsfsBlaunchGetsItsOwnValuesAndTasksTheJobs) {
  writeScript("lsf/blaunch",
              "echo \"$1 $LSB_JOBID\" >> " + shellWord(inWork("calls")) +
                  "\nexport CUDA_VISIBLE_DEVICES=$1; shift; cd /; exec sh -c \"$*\"");
  TestJob job = lsfJob(
      "echo $LSB_MCPU_HOSTS; export MINE='a  b'\n"
      "blaunch 'echo $LSF_PM_TASKID $CUDA_VISIBLE_DEVICES $LSB_JOBID \"$MINE\" $(ls calls)' | "
      "sort\n"
      "$LSF_BINDIR/blaunch b exit 7; echo $?; sort calls");
  job.environment = "PATH=" + dir / "lsf" + ":/usr/bin:/bin\0"s;
  run(job);
  EXPECT_EQ(output(job),
            "a 2 b 1\n1 a 1 a  b calls\n2 a 1 a  b calls\n3 b 1 a  b calls\n7\n"
            "a 777\nb 777\nb 777\n");
  EXPECT_EQ(latest[job.key()].start->hosts, (std::vector<HostShare>{{"a", 2}, {"b", 1}}));
}

TEST_F(UnderBackend, AnLsfWithoutBlaunchIsNamed) {
  const TestJob job = lsfJob("blaunch true");
  EXPECT_EQ(run(job).exitCode, 255);
  EXPECT_THAT(output(job), HasSubstr("LSF has no blaunch of its own in <" + dir / "lsf"));
}

}  // namespace
}  // namespace ferry::test
