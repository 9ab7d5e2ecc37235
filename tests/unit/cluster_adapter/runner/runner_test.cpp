// What a job finds when it starts, and how it is controlled and ended.
#include <fmt/core.h>

#include <algorithm>
#include <csignal>

#include "cluster_adapter/process.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "tests/unit/cluster_adapter/driver_fixture.h"

namespace ferry::test {
namespace {

using namespace std::string_literals;
namespace fs = std::filesystem;
using Start = DriverTest;
using Control = DriverTest;

// Leaves the job's process group and session, and loses its parent.
constexpr const char* kEscapee = "(setsid sh -c 'echo $$ > escapee; exec sleep 600' &); ";

// A shell that gets SIGINT just as it starts a command acts on it only when that command ends.
bool isSleep(pid_t pid) { return readFile(fmt::format("/proc/{}/comm", pid)) == "sleep\n"; }

bool isStopped(pid_t pid) {
  return readFile(fmt::format("/proc/{}/stat", pid)).find(") T ") != std::string::npos;
}

TEST_F(Start, GivesTheExitCodeOutputAndPlace) {
  const TestJob job = makeJob("pwd; echo oops >&2; cat; exit 7");
  const RunResult result = run(job);
  EXPECT_TRUE(result.hasExitCode);
  EXPECT_EQ(result.exitCode, 7);
  EXPECT_EQ(result.reason, EndReason::None);
  EXPECT_EQ(output(job), work + "\noops\n");
  EXPECT_EQ(output(job, Part::Error), "");
  EXPECT_EQ(result.outputBytes, work.size() + 6);
  const RunStart start = latest[job.key()].start.value();
  EXPECT_EQ(start.host, shortHostName());
  EXPECT_EQ(start.workDir, work);
  EXPECT_FALSE(start.scratch);
}

TEST_F(Start, SetsTheEnvironmentAndUmask) {
  TestJob job = makeJob("umask; cat $LSB_DJOB_HOSTFILE; env");
  job.manifest.tasks = 2;
  job.manifest.details.umask = 027;
  job.manifest.siteEnvironment = {"FERRY_ENVDIR=/west", "LSF_BINDIR=/west/bin"};
  job.environment =
      "ODD=a b=\xff$(x)\0HOME=/east\0USER=ali\0TERM=xterm\0LSB_JOBID=99\0FERRY_ENVDIR=/east\0"
      "LSF_SERVERDIR=/east\0SLURM_JOB_ID=5\0LSB_OUTPUTFILE=x\0LSB_NTRIES=3\0no-equals\0"s;
  run(job);
  const std::string host = shortHostName();
  const std::string text = output(job);
  EXPECT_TRUE(text.starts_with(fmt::format("0027\n{0}\n{0}\n", host))) << text;
  for (const std::string& line : std::vector<std::string>{
           "ODD=a b=\xff$(x)",
           "HOME=" + account.home,
           "USER=alice",
           "LOGNAME=alice",
           "LSB_JOBID=1",
           "LSB_JOBINDEX=0",
           "LSB_JOBNAME=demo",
           "LSB_QUEUE=receive",
           "LSB_PROJECT_NAME=genome",
           "LSB_SUB_CLUSTER=east",
           "LSB_EXEC_CLUSTER=west",
           "LSB_SUB_HOST=login",
           "FERRY_JOB=1@east",
           "FERRY_ENVDIR=/west",
           "LSB_NTRIES=3",
           "LSB_DJOB_NUMPROC=2",
           "LS_SUBCWD=" + work,
           "PATH=/west/bin:/usr/local/bin:/usr/bin:/bin:" + spool().attempt(job.key()) + "/bin",
           fmt::format("LSB_HOSTS={0} {0}", host),
           "LSB_MCPU_HOSTS=" + host + " 2"}) {
    EXPECT_EQ(occurrences(text, "\n" + line + "\n"), 1U) << line;
  }
  for (const char* name : {"\nTERM=", "LSF_SERVERDIR", "SLURM_JOB_ID", "LSB_OUTPUTFILE"}) {
    EXPECT_EQ(occurrences(text, name), 0U) << name;
  }
}

TEST_F(Start, LeavesALocalJobItsOwnSettings) {
  TestJob job = makeJob("echo $LSF_MINE");
  job.manifest.cluster = "east";
  job.environment = "LSF_MINE=kept\0"s;
  run(job);
  EXPECT_EQ(output(job), "kept\n");
}

TEST_F(Start, UsesExactlyOneShellWithDefaultSignals) {
  TestJob job = makeJob("echo '$A' $A; yes | head -1; grep SigBlk /proc/self/status");
  job.environment = "A=$(echo twice)\0"s;
  run(job);
  EXPECT_EQ(output(job), "$A $(echo twice)\ny\nSigBlk:\t0000000000000000\n");
}

TEST_F(Start, RunsScriptsAsPeopleSaveThem) {
  const std::string body = "echo ${BASH_VERSION:+bash}";
  const std::map<std::string, std::string> outputs = {
      {"echo no final newline", "no final newline\n"},
      {"#!/bin/bash\n" + body, "bash\n"},
      {"#! /usr/bin/env\tbash \n" + body, "bash\n"},
      {"#!/bin/bash\r\n" + body + "\r\n", "bash\n"},
      {"\xEF\xBB\xBF#!/bin/bash\n" + body, "bash\n"},
      {"\n\n#!/bin/bash\n" + body, "bash\n"},
      {"#!/bin/sh -e\necho one\nfalse\necho two\n", "one\n"},
      {"#!/bin/cat\nplain\n", "#!/bin/cat\nplain\n"},
      {"#" + std::string(bounds::kScriptBytes - 10, 'x') + "\necho big", "big\n"}};
  for (const auto& [script, expected] : outputs) {
    TestJob job = makeJob("for display only");
    job.script = script;
    run(job);
    EXPECT_EQ(output(job), expected) << script.substr(0, 80);
  }
}

TEST_F(Start, ReadsItsInputFile) {
  TestJob job = makeJob("cat");
  job.manifest.details.input = "in.%J";
  giveFile("in.1", "fed\n");
  run(job);
  EXPECT_EQ(output(job), "fed\n");
}

TEST_F(Start, SaysWhyACommandCouldNotStart) {
  TestJob noInput = makeJob("cat");
  noInput.manifest.details.input = "absent";
  TestJob noShell = makeJob("");
  noShell.script = "#!/no/such/shell\n";
  TestJob hugeVariable = makeJob("true");
  hugeVariable.environment = "A=" + std::string(3 * bounds::kMiB, 'a');
  for (const auto& [job, cause] : {std::pair(noInput, inWork("absent: No such file")),
                                   std::pair(noShell, "/no/such/shell: No such file"s),
                                   std::pair(hugeVariable, "the environment is too large"s)}) {
    const RunResult result = run(job);
    EXPECT_EQ(result.reason,
              job.key() == noInput.key() ? EndReason::InputFailed : EndReason::StartFailed);
    EXPECT_EQ(result.exitCode, 127);
    EXPECT_TRUE(result.message.starts_with(cause)) << result.message;
  }
}

TEST_F(Start, MakesAWorkingFolderThatHasAPattern) {
  TestJob job = makeJob("pwd");
  job.manifest.details.workDir = "runs/%P/%J";
  run(job);
  EXPECT_EQ(output(job), inWork("runs/genome/1\n"));
}

TEST_F(Start, FallsBackOnScratchAndKeepsItIfNotEmpty) {
  TestJob tidy = makeJob("pwd");
  tidy.manifest.details.submitDir = dir / "only-at-the-origin";
  EXPECT_FALSE(run(tidy).scratchKept);
  EXPECT_EQ(output(tidy), spool().scratch(tidy.key()) + "/ferry.cwd/ferry.cwd\n");
  EXPECT_TRUE(latest[tidy.key()].start->scratch);
  EXPECT_FALSE(fs::exists(spool().scratch(tidy.key())));

  giveFile("precious", "");
  TestJob messy = makeJob("mkdir -p a/b; touch a/b/c; chmod 0 a/b; ln -s " + work + " link");
  messy.manifest.details.submitDir = tidy.manifest.details.submitDir;
  EXPECT_TRUE(run(messy).scratchKept);
  EXPECT_EQ(remove(messy, CleanupKind::RemoveAttemptFolder).problem, "");
  EXPECT_TRUE(fs::exists(spool().scratch(messy.key()) + "/ferry.cwd/ferry.cwd/a"));
  EXPECT_EQ(remove(messy, CleanupKind::RemoveScratch).problem, "");
  EXPECT_FALSE(fs::exists(spool().scratch(messy.key())));
  EXPECT_TRUE(fs::exists(inWork("precious")));
}

TEST_F(Start, ExitsWithoutItsFolderIfToldTo) {
  TestJob job = makeJob("echo ran");
  job.manifest.details.workDir = "absent";
  job.manifest.exitIfNoWorkDir = true;
  const RunResult result = run(job);
  EXPECT_EQ(result.reason, EndReason::CwdNotExist);
  EXPECT_EQ(result.exitCode, 2);
  EXPECT_EQ(output(job), "");
}

TEST_F(Start, MeasuresCpuTimeAndMemory) {
  const RunResult result = run(makeJob("dd if=/dev/zero of=/dev/null bs=64M count=4"));
  EXPECT_GT(result.cpuTime, Millis(0));
  EXPECT_GE(result.maxMemoryBytes, 64 * bounds::kMiB);
}

TEST_F(Control, KillReachesTheWholeTree) {
  const TestJob job = makeJob(std::string(kEscapee) + "sleep 600 & echo $! > background; wait");
  start(job);
  const std::vector pids = {awaitPid("escapee"), awaitPid("background")};
  await([&] { return std::ranges::all_of(pids, isSleep); });
  order(job, OrderKind::Control, Intent::Kill);
  const RunResult result = finish(job).result.value();
  EXPECT_EQ(result.reason, EndReason::Admin);
  EXPECT_EQ(result.exitCode, 128 + SIGINT);
  EXPECT_TRUE(std::ranges::none_of(pids, isAlive));
}

TEST_F(Control, KillGrowsHarsherAndSendsEachSignalOnce) {
  TestJob job = makeJob(
      "trap 'echo INT' INT; trap 'echo TERM' TERM; echo $$ > main\n"
      "while :; do sleep 600 & wait; done");
  job.manifest.terminateInterval = Seconds(2);
  start(job);
  awaitPid("main");
  order(job, OrderKind::Control, Intent::Kill);
  order(job, OrderKind::Control, Intent::Kill);
  order(job, OrderKind::Control, Intent::Run);
  EXPECT_EQ(finish(job).result->exitCode, 128 + SIGKILL);
  EXPECT_EQ(output(job), "INT\nTERM\n");
}

TEST_F(Control, SigkillSkipsTheWait) {
  const TestJob job = makeJob("trap '' INT TERM; echo $$ > main; sleep 600");
  start(job);
  awaitPid("main");
  order(job, OrderKind::Control, Intent::Kill);
  order(job, OrderKind::Control, Intent::Kill, SIGKILL);
  EXPECT_EQ(finish(job).result->exitCode, 128 + SIGKILL);
}

TEST_F(Control, AChildMayCleanUpAfterItsShellIsKilled) {
  giveFile("child.sh",
           "trap 'sleep 0.3 && echo cleaned; exit' INT; echo $$ > child; " + waitingFor("never"));
  TestJob job = makeJob("env --default-signal sh child.sh & wait");
  start(job);
  awaitPid("child");
  order(job, OrderKind::Control, Intent::Kill);
  finish(job);
  EXPECT_EQ(occurrences(output(job), "cleaned\n"), 1U);
}

TEST_F(Control, StopAndResumeReachTheWholeTree) {
  const TestJob job = makeJob(std::string(kEscapee) + "sleep 600 & echo $! > background; wait");
  start(job);
  const std::vector pids = {awaitPid("escapee"), awaitPid("background")};
  await([&] { return std::ranges::all_of(pids, isSleep); });
  order(job, OrderKind::Control, Intent::Stop);
  EXPECT_TRUE(awaitState(job, SpoolState::Suspended).start);
  await([&] { return std::ranges::all_of(pids, isStopped); });

  restartDriver();
  order(job, OrderKind::Control, Intent::Run);
  awaitState(job, SpoolState::Running);
  await([&] { return std::ranges::none_of(pids, isStopped); });

  order(job, OrderKind::Control, Intent::Stop);
  awaitState(job, SpoolState::Suspended);
  order(job, OrderKind::Control, Intent::Kill);
  EXPECT_EQ(finish(job).result->exitCode, 128 + SIGINT);
}

TEST_F(Control, EachOrderSendsItsSignalOnce) {
  const TestJob job =
      makeJob("exec 2>/dev/null; trap 'echo got' USR1; echo $$ > main; " + waitingFor("go"));
  start(job);
  awaitPid("main");
  for (const char* expected : {"got\n", "got\ngot\n"}) {
    order(job, OrderKind::Control, Intent::Run, SIGUSR1);
    await([&] { return output(job) == expected; });
  }
  order(job, OrderKind::Control, Intent::Stop);
  awaitState(job, SpoolState::Suspended);
  giveFile("go", "");
  order(job, OrderKind::Control, Intent::Run);
  EXPECT_EQ(finish(job).result->reason, EndReason::None);
  EXPECT_EQ(output(job), "got\ngot\n");
}

TEST_F(Control, TheRunLimitEndsAJob) {
  TestJob job = makeJob("sleep 600");
  job.manifest.limits.runTime = Seconds(1);
  const RunResult result = run(job);
  EXPECT_EQ(result.reason, EndReason::RunLimit);
  EXPECT_EQ(result.exitCode, 140);
}

TEST_F(Control, TimeSuspendedIsNotTakenFromThePostExec) {
  TestJob job = makeJob(waitingFor("go"));
  job.manifest.limits.runTime = Seconds(8);
  job.manifest.terminateInterval = Seconds(1);
  job.manifest.details.postExec = "sleep 2";
  start(job);
  awaitState(job, SpoolState::Running);
  order(job, OrderKind::Control, Intent::Stop);
  awaitState(job, SpoolState::Suspended);
  const SteadyTime limitPasses = steadyNow() + job.manifest.limits.runTime;
  await([&] { return steadyNow() > limitPasses; });
  writeFile(inWork("go"), "");
  order(job, OrderKind::Control, Intent::Run);
  const RunResult result = finish(job).result.value();
  EXPECT_EQ(result.reason, EndReason::None);
  EXPECT_EQ(result.postExecCode, 0);
}

TEST_F(Control, LeftoversDrainAndThenEnd) {
  const TestJob job =
      makeJob(std::string(kEscapee) + "until [ -s escapee ]; do sleep 0.02; done; exit 5");
  const RunResult result = run(job);
  EXPECT_EQ(result.exitCode, 5);
  EXPECT_EQ(result.reason, EndReason::None);
  EXPECT_FALSE(isAlive(awaitPid("escapee")));

  TestJob piped = makeJob("");
  piped.script = "#!/bin/bash\nexec > >(sort)\necho b; echo a\n";
  run(piped);
  EXPECT_EQ(output(piped), "a\nb\n");
}

TEST_F(Control, AJobThatSignalsItsOwnGroupStillHasAResult) {
  EXPECT_EQ(run(makeJob("kill -9 0")).exitCode, 128 + SIGKILL);
}

TEST_F(Control, TerminatingTheRunnerEndsTheJobWithAResult) {
  const TestJob job = makeJob("sleep 600");
  start(job);
  ::kill(runnerOf(awaitState(job, SpoolState::Running)), SIGTERM);
  const RunResult result = finish(job).result.value();
  EXPECT_EQ(result.reason, EndReason::ExternalSignal);
  EXPECT_EQ(result.exitCode, 128 + SIGTERM);
}

TEST_F(Control, AJobStuckOnItsInputCanBeKilled) {
  TestJob job = makeJob("cat");
  job.manifest.details.input = "pipe";
  ASSERT_EQ(::mkfifo(inWork("pipe").c_str(), 0644), 0);
  start(job);
  awaitState(job, SpoolState::Running);
  order(job, OrderKind::Control, Intent::Kill);
  EXPECT_EQ(finish(job).result->reason, EndReason::Admin);
}

}  // namespace
}  // namespace ferry::test
