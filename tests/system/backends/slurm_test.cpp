// Jobs on real Slurm: where they land, what Slurm is asked for, and what their origin is told.
#include <fmt/core.h>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

class OnSlurm : public SlurmFederation {
 protected:
  // Runs a job from the queue with HOSTS=none, and returns what a line of shell printed in it.
  std::string printedBy(const std::string& options, const std::string& line) {
    ann.output(fmt::format("rm -f printed; bsub -K -q away {} {}", options,
                           shellWord(fmt::format("({}) > printed", line))));
    return ann.line("cat printed");
  }

  std::string asked(const std::string& options) {
    return printedBy(options, "scontrol --oneliner show job $SLURM_JOB_ID");
  }

  // Someone who uses Slurm directly takes every CPU.
  void fillSlurm() {
    slurm->output("sbatch -J direct -n 12 -o /dev/null --wrap 'sleep 600'");
    awaitSlurm("squeue -h -n direct -o %T", "RUNNING\n");
    ann.awaitOutput("bhosts -w | grep -c '@west *closed'", "3\n");
  }

  void awaitSlurm(const std::string& line, const std::string& wanted) {
    awaitThat(line, [&] { return slurm->output(line) == wanted; });
  }
};

TEST_F(OnSlurm, AJobGetsTheFeatureMemoryAndGpuThatItAsksFor) {
  start();
  const std::string where = "echo $SLURMD_NODENAME $LSB_MCPU_HOSTS gpu=$CUDA_VISIBLE_DEVICES";
  EXPECT_EQ(printedBy("-R Mem24 -gpu num=1", where), "s2 s2 1 gpu=0");
  EXPECT_EQ(ann.fields("1", "stat first_host forward_cluster"), "DONE s2@west west");
  EXPECT_EQ(printedBy("-n 2 -gpu num=1/task", where), "s2 s2 2 gpu=0,1");
  EXPECT_EQ(printedBy("-R 'mem > 20000'", where), "s2 s2 1 gpu=");
  EXPECT_EQ(printedBy("-R 'select[!Mem24 && hname != s1]'", where), "s3 s3 1 gpu=");
  EXPECT_EQ(printedBy("-m s3@west", where), "s3 s3 1 gpu=");
  EXPECT_EQ(printedBy("-m 's1 s3+1'", where), "s3 s3 1 gpu=");
  EXPECT_EQ(printedBy("-R 'order[maxmem]'", where), "s2 s2 1 gpu=");
  EXPECT_EQ(printedBy("-R 'rusage[mem=20G]'", "echo $SLURMD_NODENAME $SLURM_MEM_PER_NODE"),
            "s2 20480");
}

TEST_F(OnSlurm, TasksAreLaidOutAsTheSpanSays) {
  start();
  const auto layout = [&](const std::string& options) {
    // A layout goes by the latest poll, which must not show the job before it. Seeing a node
    // drained proves that a poll has followed that job's end.
    awaitSlurm("squeue -h", "");
    const std::string open = "bhosts -w | awk '/@west/ && $2 == \"ok\" { print $5 }'";
    slurm->output("scontrol update NodeName=s2 State=DRAIN Reason=test");
    ann.awaitOutput(open, "0\n0\n");
    slurm->output("scontrol update NodeName=s2 State=UNDRAIN");
    ann.awaitOutput(open, "0\n0\n0\n");
    return printedBy(options, "echo $LSB_MCPU_HOSTS");
  };
  EXPECT_EQ(layout("-n 2,100"), "s1 4 s2 4 s3 4");
  EXPECT_EQ(layout("-n 4 -R 'span[stripe]'"), "s1 2 s2 1 s3 1");
  EXPECT_EQ(layout("-n 8 -R 'span[stripe]'"), "s1 3 s2 3 s3 2");
  EXPECT_EQ(layout("-n 5 -R 'span[stripe=2]'"), "s1 2 s2 2 s3 1");
  EXPECT_THAT(layout("-n 5 -R 'span[ptile=3]'"), testing::MatchesRegex("s. 3 s. 2"));
  EXPECT_THAT(layout("-n 6 -R 'span[block=3]'"), testing::MatchesRegex("s. 3 s. 3"));
  EXPECT_THAT(layout("-n 3 -R 'span[hosts=1]'"), testing::MatchesRegex("s. 3"));
  EXPECT_EQ(layout("-n 8 -R 'same[maxmem]'"), "s1 4 s3 4");
}

TEST_F(OnSlurm, AnExclusiveJobHasItsNodeToItself) {
  start();
  const GatedJob alone = ann.startGated("west", "-q away -x -m s1");
  EXPECT_EQ(slurm->output("squeue -h -o '%N %C'"), "s1 4\n");
  const GatedJob other = ann.submitGated("-q away -m s1");
  ann.awaitReason(other.id, "Slurm's queue (");
  alone.release();
  other.release();
  ann.await(other.id, "DONE west");

  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east"}));
  reconfigure(west);
  ann.awaitOutput("bsub -q away -x true 2>&1", HasSubstr("does not accept exclusive jobs"));
}

TEST_F(OnSlurm, WhatNoNodeHasOrSlurmCannotExpressIsRefusedWithTheCause) {
  slurmOptions.extraConf = "PartitionName=short Nodes=s1 MaxTime=10";
  west.append("lsb.queues",
              queueSection("short", {"RCVJOBS_FROM = east", "BACKEND_QUEUE = short"}));
  east.append("lsb.queues", queueSection("short", {"HOSTS = none", "SNDJOBS_TO = short@west"}));
  start();
  const auto refusal = [&](const std::string& options) {
    return ann.run("bsub " + options + " true");
  };
  expectRefused(refusal("-q away -R 'mem > 40000'"), "select[] (mem > 40000)");
  expectRefused(refusal("-q away -R 'rusage[mem=40000]'"), "no host has more than 24 GB");
  expectRefused(refusal("-q away -R Mem80"), "select[] (Mem80)");
  expectRefused(refusal("-q away -gpu num=3"), "no host has more than 2");
  expectRefused(refusal("-q away -n 5 -R 'span[hosts=1]'"), "5 on one host");
  expectRefused(refusal("-q away -n 13"), "Too many processors requested");
  expectRefused(refusal("-q away -m s9"), "Bad host name");
  expectRefused(refusal("-q away -R 'ut < 0.5'"), "it has no select[ut]");
  expectRefused(refusal("-q away -gpu mps=yes"), "it has no -gpu mps");
  expectRefused(refusal("-q short -R Mem24"), "select[] (Mem24)");
  expectRefused(refusal("-q short -W 11"), "it allows 10 min");
  EXPECT_EQ(ann.whereRuns("-q short -W 10"), "west");

  const GatedJob home = ann.startGated("-");
  const std::string id = ann.submit("bsub -R 'select[swp >= 0]' true");
  EXPECT_THAT(ann.output("ferry why " + id),
              AllOf(HasSubstr("cannot express"), HasSubstr("select[swp]")));
  home.release();
  ann.await(id, "DONE -");
}

TEST_F(OnSlurm, UnitsAndTimesMeanWhatTheyMeantAtTheOrigin) {
  east.append("lsf.conf", "LSF_UNIT_FOR_LIMITS=GB\n");
  start();
  EXPECT_THAT(asked("-R 'select[mem>2] rusage[mem=2]' -W 1:30"),
              AllOf(HasSubstr(" MinMemoryNode=2G "), HasSubstr(" TimeLimit=01:30:00 "),
                    HasSubstr(" Requeue=0 ")));
  EXPECT_THAT(asked("-n 10 -M 2457MB -R 'rusage[mem=24576MB]'"), HasSubstr(",mem=24580M,"));
  expectRefused(ann.run("bsub -q away -R 'rusage[mem=2148]' true"),
                "the memory that the job reserves");
}

TEST_F(OnSlurm, TheReceivingQueuesLimitsHold) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "RUNLIMIT = 20 30"}));
  start();
  EXPECT_THAT(asked(""), HasSubstr(" TimeLimit=00:20:00 "));
  expectRefused(ann.run("bsub -q away -W 31 true"),
                "RUNLIMIT is above what the queue there allows");
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "RUNLIMIT = 1:00:00"}));
  EXPECT_THAT(west.run("badmin reconfig").err, HasSubstr("Bad RUNLIMIT"));
  EXPECT_THAT(asked(""), HasSubstr(" TimeLimit=00:20:00 "));
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "TASKLIMIT = 9"}));
  west.output("badmin reconfig");
  ann.awaitReason(ann.submit("bsub -q away true"), "a key that Ferry does not support");
}

TEST_F(OnSlurm, UsersTextNeverBecomesAnOptionOrADirective) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east",
                                                   "BACKEND_OPTIONS = --account %P --nice=7"}));
  start();
  const std::string name = "-J 'a|b\n#SBATCH --hold %j \"'";
  const std::string job = asked(name + " -P '--hold;$(false)'");
  EXPECT_THAT(job, AllOf(HasSubstr(" Account=--hold;$(false) "), HasSubstr(" Nice=7 "),
                         HasSubstr(" JobName=east."), Not(HasSubstr("#SBATCH"))));
  EXPECT_EQ(printedBy(name, "printf %s \"$LSB_JOBNAME\""), "a|b\n#SBATCH --hold %j \"");
  ann.output("printf '#!/bin/sh\\n#BSUB -n 1\\n#SBATCH --hold\\ntrue\\n' | bsub -K -q away");
}

TEST_F(OnSlurm, BehindDirectUsersABoundedBacklogWaitsWithSlurmsReasonAndIsRecalled) {
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "IMPT_JOBBKLG = 2"}));
  start();
  fillSlurm();
  const GatedJob home = ann.startGated("-");
  const GatedJob first = ann.submitGated();
  const GatedJob second = ann.submitGated("-q away");
  const GatedJob third = ann.submitGated("-q away");
  ann.awaitOutput("bjobs -p " + second.id,
                  testing::ContainsRegex("Slurm's queue \\((Priority|Resources)\\)"));
  EXPECT_THAT(ann.output("ferry why " + third.id), HasSubstr("the backlog there is full"));
  awaitSlurm("squeue -h -t PD -o %k", "ferry\nferry\n");

  home.release();
  ann.await(first.id, "RUN -");
  ann.awaitReason(third.id, "Slurm's queue (");
  ann.output("bkill " + second.id);
  ann.awaitOutput("bjobs -noheader -o stat " + second.id, "EXIT\n");
  awaitSlurm("squeue -h -t PD -o %k", "ferry\n");

  for (const GatedJob* job : {&first, &third}) job->release();
  slurm->output("scancel -n direct");
  ann.await(third.id, "DONE west");
  EXPECT_EQ(first.runs() + second.runs() + third.runs(), "east\nwest\n");
}

TEST_F(OnSlurm, ItsOwnJobsWaitInSlurmAndLeaveForAPeerThatCanStartThem) {
  west.write("lsb.queues",
             queueSection("normal", {"RCVJOBS_FROM = east", "SNDJOBS_TO = normal@east"}));
  configureQueues({"RCVJOBS_FROM = west"});
  start();
  fillSlurm();
  const GatedJob blocker = ann.startGated("-");
  const User there = ann.at(west);
  const GatedJob job = there.submitGated();
  there.awaitReason(job.id, "Slurm's queue (");
  blocker.release();
  job.release();
  there.await(job.id, "DONE east");
  EXPECT_EQ(job.runs(), "east\n");
  awaitSlurm("squeue -h -o %j", "direct\n");
}

TEST_F(OnSlurm, AJobThatSlurmCancelsOrRefusesSaysSo) {
  start();
  fillSlurm();
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "Slurm's queue (");
  slurm->output("scancel -t PD");
  ann.await(id, "EXIT west");
  EXPECT_THAT(ann.fields(id, "exit_reason"), HasSubstr("CANCELLED"));

  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east",
                                                   "BACKEND_OPTIONS = --constraint=nothing"}));
  reconfigure(west);
  ann.awaitOutput("ferry why " + ann.submit("bsub -q away true"),
                  HasSubstr("Invalid feature specification"));
}

TEST_F(OnSlurm, AJobThatSlurmHasSuspendedCanBeKilled) {
  start();
  const std::string id = ann.submit("bsub -q away 'echo $PPID > runner; sleep 600'");
  const std::string runnersState = "test -s runner && cut -d ' ' -f 3 /proc/$(cat runner)/stat";
  ann.awaitOutput(runnersState, "S\n");
  slurm->output("scontrol suspend $(squeue -h -o %i)");
  ann.awaitOutput(runnersState, "T\n");
  ann.await(id, "SSUSP west");
  ann.output("bkill " + id);
  ann.awaitOutput("bjobs -noheader -o exit_reason " + id, HasSubstr("TERM_OWNER"));
}

TEST_F(OnSlurm, OnlyItsOwnJobsWhoseAttemptIsOverAreSweptFromSlurm) {
  start();
  const GatedJob real = ann.startGated("west", "-q away");
  const auto leave = [&](const std::string& name, const std::string& folder) {
    ann.output(fmt::format(
        "SLURM_CONF={} sbatch -J {} --comment ferry -D {} -o /dev/null --wrap 'sleep 600'",
        slurm->confFile(), name, folder));
  };
  const std::string spool = west.envDir() + "/spool/$(id -u)";
  ann.output("mkdir " + spool + "/unknown");
  leave("unknown", spool + "/unknown");
  leave("anothers", "/");
  leave("over", spool + "/over");
  awaitSlurm("squeue -h -t all -n over -o %T", "CANCELLED\n");
  EXPECT_EQ(slurm->output("squeue -h -o %T"), "RUNNING\nRUNNING\nRUNNING\n");
  real.release();
  ann.await(real.id, "DONE west");
}

TEST_F(OnSlurm, WithItsControllerDownNothingFailsAndJobsStillEndOrAreKilled) {
  start();
  const GatedJob ends = ann.submitGated("-q away", 3);
  const GatedJob killed = ann.startGated("west", "-q away");
  ann.await(ends.id, "RUN west");
  slurm->killController();
  ann.awaitOutput("ferry status", HasSubstr("its scheduler does not answer"));
  const GatedJob later = ann.submitGated("-q away");
  ann.awaitReason(later.id, "scheduler does not answer");
  EXPECT_EQ(ann.fields(ends.id, "stat"), "RUN");

  ends.release();
  ann.output("bkill " + killed.id);
  ann.awaitOutput("bjobs -noheader -o 'stat exit_code' " + ends.id, "EXIT 3\n");
  ann.awaitOutput("bjobs -noheader -o exit_reason " + killed.id, HasSubstr("TERM_OWNER"));

  slurm->revive();
  later.release();
  ann.await(later.id, "DONE west");
  EXPECT_EQ(ends.runs() + killed.runs() + later.runs(), "west\nwest\nwest\n");
}

TEST_F(OnSlurm, AJobThatSlurmTakesForRunningAfterAnOutageButNeverStartedIsPlacedAgain) {
  // The first runner never gets to its claim, as if its node had not been told.
  const std::string runner = machine.dir() / "runner";
  writeFile(
      runner,
      fmt::format("#!/bin/sh\nmkdir {} 2>/dev/null && exec sleep 600\nexec {} \"$@\"\n",
                  shellWord(ann.path("once")), shellWord(ann.line("command -v ferry-runner"))));
  west.output("chmod 755 " + shellWord(runner));
  set(west, "Gateway", "RUNNER", runner);
  start();
  const GatedJob job = ann.submitGated("-q away");
  ann.awaitOutput("ls", HasSubstr("once"));
  west.stop(SIGKILL);
  startWest();
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
  awaitSlurm("squeue -h -o %T", "");
}

TEST_F(OnSlurm, AnSbatchThatFailsAfterQueuingTheJobMakesNoSecondOne) {
  const std::string bin = machine.dir() / "slurm-bin";
  std::filesystem::create_directory(bin);
  writeFile(bin + "/sbatch",
            "#!/bin/sh\n/usr/bin/sbatch \"$@\" >/dev/null\n"
            "echo 'sbatch: error: Socket timed out on send/recv operation' >&2\nexit 1\n");
  east.output(
      fmt::format("cd {} && chmod 755 . sbatch && ln -s /usr/bin/squeue /usr/bin/sinfo "
                  "/usr/bin/scancel /usr/bin/scontrol .",
                  shellWord(bin)));
  set(west, "Gateway", "BACKEND_BINDIR", bin);
  start();
  fillSlurm();
  const GatedJob job = ann.submitGated("-q away");
  ann.awaitReason(job.id, "Slurm's queue (");
  job.release();
  slurm->output("scancel -n direct");
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
  EXPECT_EQ(occurrences(slurm->output("squeue -h -t all -o %k"), "ferry"), 1);
}

TEST_F(OnSlurm, ABurstSurvivesTheDeathOfTheControllerAndOfTheGateway) {
  constexpr int kJobs = 500;
  slurmOptions.cpus = 16;
  start();
  const std::string runs = ann.path("runs");
  const auto burst =
      ann.spawn(fmt::format("for n in $(seq {}); do bsub -q away -o /dev/null 'echo $LSB_JOBID >> "
                            "runs; exit $((LSB_JOBID % 7))'; done",
                            kJobs));
  const auto awaitRuns = [&](std::size_t count) {
    for (std::size_t seen = 0; seen < count;) {
      awaitThat("more jobs run", [&] {
        // As its administrator would: Slurm drains a node that meets one id twice.
        slurm->output(
            "for n in $(sinfo -h -N -t drain -o %N); do scontrol update node=$n state=resume; "
            "done");
        return occurrences(readFile(runs), "\n") > seen;
      });
      seen = occurrences(readFile(runs), "\n");
    }
  };
  awaitRuns(kJobs / 5);
  slurm->killController();
  west.stop(SIGKILL);
  startWest();
  slurm->revive();
  awaitRuns(kJobs / 2);
  west.stop(SIGKILL);
  startWest();
  east.stop(SIGKILL);
  east.start();
  EXPECT_EQ(demo::finish(*burst).exitCode, 0);
  awaitRuns(kJobs);
  ann.awaitOutput("bjobs -noheader -o id", "");

  std::string ids;
  std::string endings;
  for (int id = 1; id <= kJobs; ++id) {
    ids += fmt::format("{}\n", id);
    endings +=
        id % 7 == 0 ? fmt::format("{} DONE -\n", id) : fmt::format("{} EXIT {}\n", id, id % 7);
  }
  EXPECT_EQ(ann.output("sort -n runs"), ids);
  EXPECT_EQ(ann.output("bjobs -a -noheader -o 'id stat exit_code'"), endings);
}

using UsersOnSlurm = RootSlurmFederation;

TEST_F(UsersOnSlurm, AJobIsSubmittedAsItsUserWithTheirGroups) {
  start();
  ann.output(
      "bsub -K -q away 'echo $(id -un) $(id -Gn) $(squeue -h -j $SLURM_JOB_ID -o %u:%g) > who'");
  EXPECT_EQ(ann.read("who"), "ann users lab ann:users\n");
}

}  // namespace
}  // namespace ferry::test
