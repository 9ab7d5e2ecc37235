// Jobs on real Grid Engine: what they get there, and what their origin is told.
#include <fmt/format.h>

#include <iostream>

#include <sched.h>
#include "tests/support/gridengine_sandbox.h"
#include "tests/support/mounts.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

// West hands its jobs to Grid Engine, whose hosts g1 and g2 have four slots each.
class OnGridEngine : public Federation {
 protected:
  void SetUp() override {
    if (const auto why = GridEngineSandbox::whyUnavailable()) GTEST_SKIP() << *why;
    cell.emplace();
    set(west, "Gateway", "ADAPTER", "gridengine");
    set(west, "Gateway", "SLOTS", "");
    set(west, "Gateway", "BACKEND_BINDIR", cell->binDir());
    set(west, "Gateway", "BACKEND_POLL", "1");
  }

  void TearDown() override {
    if (HasFailure() && east.isStarted()) {
      std::cout << cell->output(
                       "qstat -f -u '*' 2>&1; cd $SGE_ROOT; tail qmaster/messages execd/*/messages")
                << ann.run("bjobs -a -o 'id stat exit_reason pend_reason' | grep -v DONE").out;
    }
    Federation::TearDown();
  }

  void startWest() {
    west.start(fmt::format("{} exec ferryd", fmt::join(cell->environment(), " ")));
  }

  void startBoth() {
    startWest();
    start();
  }

  // Runs a job from the queue with HOSTS=none, and returns what a line of shell printed in it.
  std::string printedBy(const std::string& options, const std::string& line) {
    ann.output(fmt::format("rm -f printed; bsub -K -q away {} {}", options,
                           shellWord(fmt::format("({}) > printed 2>&1", line))));
    return ann.line("cat printed");
  }

  void awaitEnd(const std::string& id, const std::string& words) {
    ann.awaitOutput("bjobs -noheader -o 'stat exit_reason' " + id,
                    AllOf(HasSubstr("EXIT"), HasSubstr(words)));
  }

  std::optional<GridEngineSandbox> cell;
};

TEST_F(OnGridEngine, TasksOnEachHostSeeACopyOfTheWorkspace) {
  if (!machine.hasAccounts()) GTEST_SKIP() << "This test needs root and a mount namespace.";
  startWest();
  // From here on, this test and east have a disk that west and its hosts lack.
  ASSERT_EQ(::unshare(CLONE_NEWNS), 0);
  const SmallDisk disk(ann.path("project"), "size=4m,uid=61001");
  start();
  ann.output(
      "cd project; ferry workspace init; echo data > input; "
      "bsub -K -q away -n 8 \"blaunch 'cp input task.\\$LSF_PM_TASKID'\"");
  EXPECT_EQ(ann.output("cat project/task.* | uniq -c | xargs"), "8 data\n");
  EXPECT_THAT(ann.output("bjobs -a -UF"),
              AllOf(HasSubstr("was given a copy"), HasSubstr("g1"), HasSubstr("g2")));
}

TEST_F(OnGridEngine, ATaskGetsItsSlotsAndWholeHostsAreRefusedByName) {
  startBoth();
  EXPECT_EQ(printedBy("-R 'affinity[core(3)]' -S 3MB", "echo $LSB_DJOB_NUMPROC $NSLOTS; ulimit -s"),
            "1 3\n3072");
  configureQueues({"EXCLUSIVE = Y"});
  reconfigure(east);
  expectRefused(ann.run("bsub -q away -nnodes 1 true"), "it has no -x");
}

TEST_F(OnGridEngine, AJobFromSbatchHasSlurmsVariablesAndAnSrunOnEachHost) {
  startBoth();
  const std::string script =
      R"(echo $SLURM_JOB_NUM_NODES $SLURM_TASKS_PER_NODE $SLURM_JOB_CPUS_PER_NODE
srun -n 4 -c 2 -m cyclic sh -c 'echo $SLURM_PROCID:$SLURM_NODEID:$SLURM_LOCALID' | sort | xargs
srun -N 2 -n 2 printenv SLURMD_NODENAME | sort | xargs)";
  ann.output("ferry sbatch -W -p away -n 8 -o out --wrap " + shellWord(script));
  EXPECT_EQ(ann.read("out"), "2 4(x2) 4(x2)\n0:0:0 1:1:0 2:0:1 3:1:1\ng1 g2\n");
}

TEST_F(OnGridEngine, AJobRunsAsItsUserWhateverTheFilesOfDefaultsSay) {
  cell->output(
      "cd $SGE_ROOT/default/common; echo '-h -t 1-3 -b y -r y -l h_rt=1 -v MINE=site' > "
      "sge_request; echo '-s p -u nobody' > sge_qstat");
  writeFile(ann.path(".sge_request"), "-now y -q none -S /bin/false -N other\n");
  writeFile(ann.path("job"), R"(#!/bin/sh
echo "$(id -un) $MINE $JOB_NAME $SGE_ND $QUEUE $NSLOTS $LSB_HOSTS"
echo ran >> runs
exit 99
)");
  startBoth();
  // SGE_ND is also in the environment of sge_execd. To Grid Engine, 99 means "run me again".
  const std::string id =
      ann.submit("MINE=a JOB_NAME=b SGE_ND=c bsub -q away -m g2 -o job.out < job");
  ann.await(id, "EXIT west");
  EXPECT_EQ(ann.fields(id, "exit_code first_host"), "99 g2@west");
  EXPECT_THAT(ann.read("job.out"), HasSubstr(ann.name() + " a b c all.q 1 g2\n"));
  EXPECT_EQ(ann.read("runs"), "ran\n");
}

TEST_F(OnGridEngine, AJobIsStoppedResumedAndKilledFromEitherSide) {
  cell->output("qconf -mattr queue notify 1 all.q");
  writeFile(ann.path("job"), R"(set -- $LSB_MCPU_HOSTS
trap : USR1
blaunch -z "$1 $3" 'trap "echo USR1 >> heard" USR1; trap "echo INT >> heard; exit" INT
  echo $$ > pid.$LSF_PM_TASKID; while :; do sleep 600 & wait; done'
)");
  startBoth();
  const std::string id = ann.submit("bsub -q away -n 8 < job");
  ann.awaitOutput("cat pid.1 pid.2 | wc -l", "2\n");
  const std::string states = "for p in $(cat pid.?); do cut -d ' ' -f 3 /proc/$p/stat; done";
  const auto awaitBoth = [&](const std::string& state, const Text& letters) {
    ann.await(id, state + " west");
    ann.awaitOutput(states, letters);
  };
  cell->output("qalter -N renamed 1");
  ann.output("bstop " + id);
  awaitBoth("USUSP", "T\nT\n");
  ann.output("bresume " + id);
  awaitBoth("RUN", "S\nS\n");
  cell->output("qmod -sj 1");
  // Grid Engine stops a job only on its first host.
  awaitBoth("SSUSP", testing::StartsWith("T\n"));
  cell->output("qmod -usj 1");
  awaitBoth("RUN", "S\nS\n");
  ann.output("bkill -s USR1 " + id);
  ann.awaitOutput("cat heard", "USR1\nUSR1\n");
  ann.output("bkill " + id);
  awaitEnd(id, "TERM_OWNER");
  // If qrsh ends first, Grid Engine kills the other host's task before that is warned.
  EXPECT_THAT(ann.read("heard"), testing::MatchesRegex("USR1\nUSR1\n(INT\n){1,2}"));
  // An orphan stays a zombie, since the test's own process adopts it.
  ann.awaitOutput(states + " | grep -v Z", "");
}

TEST_F(OnGridEngine, ItsOwnKillsShowTheirCauses) {
  cell->output("qconf -mattr queue notify 1 all.q; qconf -mattr queue h_rt 6 all.q@g1");
  cell->output(
      "qconf -sq all.q | sed 's/^qname.*/qname brief/; s/^hostlist.*/hostlist g1/' > "
      "$SGE_ROOT/brief; qconf -Aq $SGE_ROOT/brief");
  west.append("lsb.queues",
              queueSection("brief", {"RCVJOBS_FROM = east", "BACKEND_QUEUE = brief"}));
  east.append("lsb.queues", queueSection("brief", {"HOSTS = none", "SNDJOBS_TO = brief@west"}));
  startBoth();
  expectRefused(ann.run("bsub -q brief -W 1 true"), "it allows");
  const GatedJob deleted = ann.startGated("west", "-q away -m g2");
  const GatedJob suspended = ann.startGated("west", "-q away -m g2");
  const GatedJob overlong = ann.submitGated("-q brief");
  cell->output("qdel 1; qmod -sj 2");
  awaitEnd(deleted.id, "TERM_EXTERNAL_SIGNAL");
  ann.await(suspended.id, "SSUSP west");
  ann.output("bkill " + suspended.id);
  awaitEnd(suspended.id, "TERM_OWNER");
  awaitEnd(overlong.id, "TERM_RUNLIMIT");
}

TEST_F(OnGridEngine, AJobGetsItsSlotsMemoryAndRunLimit) {
  cell->output(
      "qconf -sc | sed '/^virtual_free/s/NO/YES/' > $SGE_ROOT/resources; qconf -Mc "
      "$SGE_ROOT/resources; "
      "qconf -aattr exechost complex_values virtual_free=4G g1 g2");
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east",
                                                   "BACKEND_OPTIONS = -l h_rt=50 -v SITE=%P"}));
  startBoth();
  EXPECT_THAT(printedBy("-n 3 -P lab -W 2 -R 'span[hosts=1] rusage[mem=600]'",
                        "echo $PE $SITE $LSB_MCPU_HOSTS; " + cell->binDir() +
                            "/qstat -j $JOB_ID | grep ^hard"),
              testing::MatchesRegex("smp lab g. 3\n.* virtual_free=200M,h_rt=120"));
  EXPECT_EQ(printedBy("-n 8", "echo $PE; blaunch 'echo $HOSTNAME' | sort | uniq -c | xargs"),
            "mpi\n4 g1 4 g2");
}

TEST_F(OnGridEngine, WhatItCannotExpressIsRefusedByName) {
  startBoth();
  const auto refusal = [&](const std::string& options) {
    return ann.run("bsub -q away " + options + " true");
  };
  expectRefused(refusal("-gpu num=1"), "it has no -gpu");
  expectRefused(refusal("-R 'rusage[tmp=10]'"), "it has no rusage[tmp]");
  expectRefused(refusal("-R bigmem"), "it has no select[bool]");
  expectRefused(refusal("-n 4 -R 'span[ptile=2]'"), "it has no span[ptile]");
  expectRefused(refusal("-U held@west"), "it has no -U");
  expectRefused(refusal("-m g3"), "Bad host name");
  expectRefused(west.run("brsvadd -u ann -n 1 -m g1 -b $(date -d '+1 hour' +%Y:%m:%d:%H:%M) "
                         "-e $(date -d '+2 hours' +%Y:%m:%d:%H:%M)"),
                "Ferry cannot book reservations");
}

TEST_F(OnGridEngine, HostsShowTheirSlotsAndStatesAndAFailedLaunchItsCause) {
  set(west, "Gateway", "RUNNER", "/no/such/runner");
  cell->output("qsub -b y -o /dev/null -j y -q all.q@g1 sleep 600; qmod -d all.q@g2");
  startBoth();
  ann.awaitOutput("bhosts -w | awk '/@west/ { print $1, $2, $4 }'",
                  testing::MatchesRegex("g1@west ok 4\ng2@west closed.* 4\n"));
  ann.awaitOutput("bhosts -w | awk '/g1@west/ { print $5 }'", "1\n");
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "could not launch the job");
  ann.awaitOutput("ferry why " + id, HasSubstr("could not run RUNNER"));
}

TEST_F(OnGridEngine, ABurstRunsOnceThroughKillsOfTheMasterAndBothGateways) {
  constexpr std::size_t kJobs = 200;
  startBoth();
  const auto submitting = ann.spawn(fmt::format(
      "for n in $(seq {}); do bsub -q away \"echo $n >> runs\" > /dev/null || exit; done", kJobs));
  const auto runs = [&] { return occurrences(ann.read("runs"), "\n"); };
  const auto killAfter = [&](std::size_t count, const std::function<void()>& kill) {
    awaitThat(fmt::format("{} jobs have run", count), [&] { return runs() >= count; });
    kill();
    EXPECT_LT(runs(), kJobs);
  };
  killAfter(20, [&] { west.stop(SIGKILL); });
  startWest();
  killAfter(50, [&] { east.stop(SIGKILL); });
  east.start();
  killAfter(90, [&] {
    cell->killMaster();
    west.stop(SIGKILL);
    east.stop(SIGKILL);
  });
  startBoth();
  cell->revive();

  EXPECT_EQ(demo::finish(*submitting).exitCode, 0);
  // Each wait is for a minute at most, and the hosts take half of one to find their master again.
  for (const std::size_t count : {std::size_t{130}, kJobs})
    awaitThat(fmt::format("{} jobs have run", count), [&] { return runs() >= count; });
  ann.awaitOutput("bjobs -a -noheader -o 'stat forward_cluster' | sort | uniq -c | xargs",
                  fmt::format("{} DONE west\n", kJobs));
  awaitThat("Grid Engine has no job left", [&] { return cell->output("qstat -u '*'").empty(); });
  EXPECT_EQ(ann.output("sort -n runs"), ann.output(fmt::format("seq {}", kJobs)));
}

}  // namespace
}  // namespace ferry::test
