// squeue, sacct, scancel, sinfo and scontrol, on real gateways. slurm_comparison_test.cpp sets what
// they print beside what real Slurm prints.
#include <fmt/core.h>

#include <string>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

// Runs lines in a shell that has asked for Slurm's names.
std::string withSlurmNames(const std::string& lines) {
  return "eval \"$(ferry env --slurm)\"; exec 2>&1; " + lines;
}

template <class Fixture>
class WithSlurmNames : public Fixture {
 protected:
  std::string say(const std::string& lines) { return this->ann.run(withSlurmNames(lines)).out; }
  void await(const std::string& lines, const Text& wanted) {
    this->ann.awaitOutput(withSlurmNames(lines + " || true"), wanted);
  }
};
using Queries = WithSlurmNames<Federation>;
using QueriesOfUsers = WithSlurmNames<RootFederation>;
using QueriesOverSlurm = WithSlurmNames<SlurmFederation>;

TEST_F(Queries, OnlyTheOptionOfEnvAddsTheNames) {
  const std::string names = "sacct sacctmgr sbatch scancel scontrol sinfo squeue srun sshare";
  const std::string versions = fmt::format("for n in {}; do $n --version; done | uniq -c", names);
  EXPECT_EQ(say(versions), "      9 slurm-ferry 24.11.0\n");
  EXPECT_EQ(ann.output(fmt::format("eval \"$(ferry env)\"; for n in {}; do readlink -f \"$(command "
                                   "-v $n)\"; done | grep ferry || true",
                                   names)),
            "");
  EXPECT_EQ(say("scontrol show hostnames 'n[08-10],x'; scontrol show hostlistsorted n3,n1,n2,a; "
                "scontrol show hostnames 'a,n[1-'; scontrol ping; echo $?"),
            "n08\nn09\nn10\nx\na,n[1-3]\nscontrol: error: Invalid hostlist: a,n[1-\n"
            "Slurmctld(primary) at east is DOWN\n1\n");
}

TEST_F(Queries, SqueueShowsJobsOfBothKindsAndFoldsTasksThatWait) {
  start();
  const GatedJob running = ann.startGated("-", "-J plain -W 90");
  say("sbatch -H -J sweep -a 0-9:3,20%2 -A lab --wrap true; sbatch -p away -d afterok:1 --wrap "
      "true");
  EXPECT_EQ(say("squeue -o '%.18i %.9P %.8j %.2t %.9l %.6D %r'"),
            "             JOBID PARTITION     NAME ST TIME_LIMI  NODES REASON\n"
            "                24      away     wrap PD UNLIMITED      1 Dependency\n"
            "  2_[0,3,6,9,20%2]    normal    sweep PD UNLIMITED      1 JobHeldUser\n"
            "                 1    normal    plain  R   1:30:00      1 None\n");
  // The task 3 has the id 6, and no task has the id 5.
  EXPECT_EQ(say("squeue -h -j 6,2_20,5,77 -O JobArrayID:/,JobID:/,ArrayTaskID:"),
            "2_3/6/3\n2_20/23/20\n");
  EXPECT_EQ(say("squeue -hr -A lab -n SWEEP -S -K -o %K | xargs"), "20 9 6 3 0\n");
  EXPECT_EQ(say("SQUEUE_FORMAT=%i SQUEUE_STATES=r squeue --me; squeue -j 5; echo $?"),
            "JOBID\n1\nslurm_load_jobs error: Invalid job id specified\n1\n");
  EXPECT_EQ(say("squeue -o '%i %!'; squeue -t lost; squeue -u ''; squeue --json; squeue -M south"),
            "squeue: error: Invalid format specification: !\n"
            "squeue: error: Invalid job state specified: lost\n"
            "squeue: error: --user names nothing\n"
            "squeue: error: --json is not supported by Ferry\n"
            "squeue: error: No cluster 'south' known\n");
  running.release();
  await("squeue -M west -t all -o '%i %T'", "CLUSTER: west\nJOBID STATE\n24 COMPLETED\n");
  EXPECT_EQ(say("squeue -hj 1; echo $?"), "0\n");
}

TEST_F(Queries, JobsThatLookAlikeKeepTheirOwnReasons) {
  start();
  ann.startGated("-");
  say("for o in '' '-b now+1hour' '' '-d afterany:1' '-d afterany:1'; do "
      "sbatch -M east $o --wrap true; done");
  EXPECT_EQ(say("squeue -ht PD -o %r | xargs"),
            "Resources BeginTime Resources Dependency Dependency\n");
}

TEST_F(Queries, AnElementsOwnIdIsFoundAmongManyJobs) {
  start();
  say("for n in $(seq 600); do echo '-H true'; done > many; bsub -pack many; "
      "sbatch -H -a 5,90000 --wrap true; sbatch -H --wrap true");
  EXPECT_EQ(say("squeue -h -j 606,90601,90600,90602,999999999999 -o %i | xargs"),
            "601_5 601_90000 90602\n");
}

TEST_F(Queries, SacctGivesStatesAndExitCodesWithTheBatchStep) {
  start();
  say("sbatch -p away --wrap 'exit 137'; sbatch -p away --wrap 'kill -9 $$'; "
      "sbatch -p away -J long --wrap 'touch began; exec sleep 600'; sbatch -H -a 1-3 --wrap true");
  await("ls began", "began\n");
  await("squeue -ho %t -j 1,2,3", "R\n");
  EXPECT_EQ(say("scancel 3 4_2 1 77; echo $?"), "0\n");
  await("sacct -nP -o JobID,JobIDRaw,State,ExitCode,Cluster",
        fmt::format("1|1|FAILED|137:0|west\n1.batch|1.batch|FAILED|137:0|west\n"
                    "2|2|FAILED|0:9|west\n2.batch|2.batch|CANCELLED|0:9|west\n"
                    "3|3|CANCELLED by {0}|0:0|west\n3.batch|3.batch|CANCELLED|0:15|west\n"
                    "4_[1,3]|4|PENDING|0:0|east\n4_[2]|4|CANCELLED by {0}|0:0|east\n",
                    ann.line("id -u")));
  EXPECT_EQ(say("sacct -j 3"),
            "JobID           JobName  Partition    Account  AllocCPUS      State ExitCode \n"
            "------------ ---------- ---------- ---------- ---------- ---------- -------- \n"
            "3                  long       away    default          1 CANCELLED+      0:0 \n"
            "3.batch           batch               default          1  CANCELLED     0:15 \n");
  const std::string ids = " -Xn -o jobid | xargs; ";
  EXPECT_EQ(say("sacct -s F -S now-1hour -E now" + ids + "sacct -S now+1hour" + ids +
                "sacct -S 2020-01-01 -E 01/02/20" + ids + "sacct --name LONG -M all" + ids +
                "SACCT_FORMAT=jobid,exit sacct -np -j 2.batch"),
            "1 2\n4_[1,3]\n\n3\n2.batch|0:9|\n");
  // AiiDA asks for every field that there is.
  EXPECT_EQ(say("sacct -XP -j 1 -o $(sacct -e | xargs | tr ' ' ,) | awk -F'|' '{print NF}' | uniq"),
            say("sacct -e | wc -w"));
}

TEST_F(Queries, ScancelSignalsTheStepsTheScriptOrBoth) {
  start();
  writeFile(ann.path("listen"),
            "trap \"echo $1 >> heard\" USR1; touch $1.ready\n"
            "while :; do (trap '' USR1; exec sleep 0.02) & wait $!; done 2>/dev/null\n");
  say("sbatch -p away --wrap 'srun sh listen step & set -- script; . ./listen'; sbatch -H --wrap "
      "true");
  await("ls *.ready; squeue -ho %t -j 1", "script.ready\nstep.ready\nR\n");
  say("scancel -s USR1 1");
  await("cat heard", "step\n");
  say("scancel -b -s USR1 1");
  await("cat heard", "step\nscript\n");
  say("scancel -f -s USR1 1");
  await("sort heard", "script\nscript\nstep\nstep\n");
  EXPECT_THAT(ann.output("bhist -UF 1"), HasSubstr("Signal <USR1>"));
  EXPECT_EQ(say("scancel -s TERM 2; scancel; scancel -n ''; scancel -n WRAP; scancel -t PD --me; "
                "squeue -ho %i"),
            "scancel: error: Kill job error on job id 2: Job is pending execution\n"
            "scancel: error: No job identification provided\n"
            "scancel: error: --name names nothing\n1\n");
}

TEST_F(Queries, ScontrolShowsHoldsAndChangesJobs) {
  start();
  writeFile(ann.path("job.sh"),
            "#!/bin/sh\necho $((SLURM_JOB_END_TIME - SLURM_JOB_START_TIME)) >> runs\n");
  const GatedJob running = ann.startGated("-");
  say("sbatch -M east -t 10 --mem 2G -o o-%j --comment 'a b' job.sh; sbatch -H -a 1-3 --wrap true");
  EXPECT_EQ(
      say("scontrol hold 1,2 && scontrol update jobid=2 TimeLimit+=1:00:00 name=new Account=lab "
          "Dependency=afterok:1 && scontrol update job 3 ArrayTaskThrottle=2; squeue -ho '%i %r'"),
      "2 JobHeldUser\n3_[1-3%2] JobHeldUser\n1 None\n");
  EXPECT_THAT(
      say("scontrol release 2; scontrol show job 2"),
      AllOf(testing::StartsWith("JobId=2 JobName=new\n"), HasSubstr(" Account=lab "),
            HasSubstr("\n   JobState=PENDING Reason=Dependency Dependency=afterok:1\n"),
            HasSubstr(" TimeLimit=01:10:00 "), HasSubstr(" MinMemoryNode=2G "),
            HasSubstr("\n   Command=" + ann.path("job.sh") + '\n'), HasSubstr("\n   Comment=a b\n"),
            HasSubstr("\n   StdOut=" + ann.path("o-2") + "\n\n")));
  EXPECT_EQ(
      say("scontrol suspend 2; scontrol requeue 77; scontrol update job=2 Nice=5; scontrol top 2"),
      "Job is pending execution for job 2\nInvalid job id specified for job 77\n"
      "scontrol: error: scontrol update Nice is not supported by Ferry\n"
      "scontrol: error: scontrol top is not supported by Ferry\n");
  say("scontrol suspend 1");
  await("scontrol release 1; squeue -ho %T -j 1", "SUSPENDED\n");
  say("scontrol resume 1");
  running.release();
  await("squeue -ho %T -t all -j 2", "COMPLETED\n");
  say("scontrol requeue 2");
  await("squeue -h -t CD -j 2 -O RestartCnt:; cat runs", "1\n4200\n4200\n");
  EXPECT_THAT(say("scontrol show config"), HasSubstr("\nMinJobAge               = 3600 sec\n"));
}

TEST_F(QueriesOfUsers, AnotherUsersTextStaysPrivateAndTheirJobsSafe) {
  start();
  say("bsub -H echo secret; sbatch -H -J public --comment secret -o secret --wrap 'echo secret'");
  const auto asBob = [&](const std::string& lines) { return bob.run(withSlurmNames(lines)).out; };
  EXPECT_THAT(
      asBob("squeue -o %all; squeue -O StdOut:,Comment:; sacct -a -P -o all; scontrol show job"),
      AllOf(HasSubstr("public"), Not(HasSubstr("secret")), Not(HasSubstr(ann.path("")))));
  EXPECT_EQ(
      asBob("squeue -h -u 61001 -o '%j %u %U %g'; squeue -h --me -j 1; sacct -n; scancel -t PD; "
            "scancel 2; echo $?"),
      "- ann 61001 users\npublic ann 61001 users\n"
      "scancel: error: Kill job error on job id 2: Access/permission denied\n1\n");
  EXPECT_EQ(say("squeue -ho %t"), "PD\nPD\n");
}

TEST_F(QueriesOverSlurm, SinfoShowsAPeersNodesAsThatSlurmDoes) {
  // The gateway must find the real commands even if Ferry's come first on its PATH.
  slurm.emplace(slurmOptions);
  west.start("eval \"$(ferry env --slurm)\"; SLURM_CONF=" + shellWord(slurm->confFile()) +
             " exec ferryd");
  start();
  say("sbatch -p away -w s2 -c 3 --wrap 'exec sleep 600'");
  await("sinfo -h -p away -t mixed -o %N", "s2\n");
  for (const char* options : {"-o '%.5a %.10l %.6D %.6t %N'", "-N -o '%N %T %C %m %f %G'",
                              "-o '%F %c %m'", "-e -S -m -O Memory:.8,NodeAI:8/,NodeList"}) {
    EXPECT_EQ(say(fmt::format("sinfo -p away {}", options)),
              slurm->output(fmt::format("sinfo {}", options)))
        << options;
  }
  EXPECT_EQ(say("sinfo -M west -s"),
            "CLUSTER: west\nPARTITION AVAIL  TIMELIMIT   NODES(A/I/O/T) NODELIST\n"
            "normal*      up   infinite          1/2/0/3 s[1-3]\n"
            "away         up   infinite          1/2/0/3 s[1-3]\n");
  EXPECT_THAT(say("scontrol -o show node s2; scontrol show partition away"),
              AllOf(HasSubstr(" CPUAlloc=3 "), HasSubstr(" State=MIXED "),
                    HasSubstr(" Partitions=normal,away "),
                    HasSubstr("\n   State=UP TotalCPUs=12 TotalNodes=3 ")));
  EXPECT_EQ(say("sinfo -h -p normal -o '%V %D' | sort"), "east 1\nwest 3\n");
}

}  // namespace
}  // namespace ferry::test
