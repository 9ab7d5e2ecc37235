// Jobs on real Slurm whose site has defaults, limits, plugins and administrators of its own.
#include <fmt/core.h>

#include <filesystem>

#include "platform/reserved_port.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

class AtSlurmSite : public SlurmFederation {
 protected:
  std::string printed(const std::string& options, const std::string& line) {
    ann.output(fmt::format("rm -f printed; bsub -K -q away {} {}", options,
                           shellWord(fmt::format("({}) > printed", line))));
    return ann.line("cat printed");
  }

  std::string granted(const std::string& options, const std::string& field) {
    return printed(options, "squeue -h -j $SLURM_JOB_ID -o " + field);
  }

  std::string script(const std::string& name, const std::string& text) {
    const std::string path = machine.dir() / name;
    writeFile(path, "#!/bin/sh\n" + text + "\n");
    std::filesystem::permissions(path, static_cast<std::filesystem::perms>(0755));
    return path;
  }

  // West runs these lines of shell before each of Slurm's own commands.
  void intercept(const std::string& lines) {
    for (const char* name : {"sbatch", "squeue", "sinfo", "scancel", "scontrol"})
      script(fmt::format("wrapped/{}", name),
             fmt::format("command={0}\n{1}\nexec /usr/bin/{0} \"$@\"", name, lines));
    std::filesystem::permissions(machine.dir() / "wrapped",
                                 static_cast<std::filesystem::perms>(0755));
    set(west, "Gateway", "BACKEND_BINDIR", machine.dir() / "wrapped");
  }

  void awaitListed(const std::string& line, const std::string& wanted) {
    awaitThat(line, [&] { return slurm->output(line) == wanted; });
  }
};

TEST_F(AtSlurmSite, AJobThatRenamesItselfRunsOnAndLeftoversAreStillSwept) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -r");
  slurm->output("scontrol update JobId=1 JobName=mine");
  west.stop(SIGKILL);
  startWest();
  // It is swept no sooner than the renamed job would be.
  const std::string over = west.envDir() + "/spool/$(id -u)/over";
  ann.output(fmt::format(
      "SLURM_CONF={} sbatch -J other --comment ferry -D {} -o /dev/null --wrap 'sleep 600'",
      slurm->confFile(), over));
  awaitListed("squeue -h -t all -n other -o %T", "CANCELLED\n");
  EXPECT_EQ(slurm->output("squeue -h -o '%j %T'"), "mine RUNNING\n");
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(AtSlurmSite, AWaitingJobThatAPluginHasRenamedIsFoundAndWithdrawn) {
  intercept(R"([ $command = sbatch ] && set -- "$@" --job-name=site,name --comment=theirs --hold)");
  start();
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "JobHeld");
  ann.output("bkill " + id);
  awaitListed("squeue -h -t all -o '%j %T'", "site,name CANCELLED\n");
}

TEST_F(AtSlurmSite, AJobThatIsCancelledWhileSuspendedDoesNotRunAgain) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -r");
  slurm->output("scontrol suspend 1");
  ann.await(job.id, "SSUSP west");
  slurm->output("scancel 1");
  ann.await(job.id, "EXIT west");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(AtSlurmSite, AJobWithNoLimitGetsThePartitionsMaxTime) {
  slurmOptions.extraConf =
      "PartitionName=week Nodes=s1 DefaultTime=1 MaxTime=7-0 Default=YES\n"
      "PartitionName=ever Nodes=s1 DefaultTime=1";
  start();
  EXPECT_EQ(granted("", "%l"), "7-00:00:00");
  EXPECT_EQ(granted("-W 5", "%l"), "5:00");
  const auto with = [&](const std::string& line) {
    west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", line}));
    reconfigure(west);
    return granted("", "%l");
  };
  EXPECT_EQ(with("BACKEND_QUEUE = ever"), "UNLIMITED");
  EXPECT_EQ(with("BACKEND_OPTIONS = -t 30"), "30:00");
}

// Without an accounting database, scripts give the replies of a QOS with a MaxWall of two hours.
class UnderSlurmMaxWall : public AtSlurmSite {
 protected:
  void startWith(const std::string& lines) {
    slurmOptions.extraConf = "PartitionName=week Nodes=s1 DefaultTime=1 MaxTime=7-0 Default=YES";
    intercept(R"(case "$command $*" in *assoc_mgr*)
        printf '    MaxWallPJ=%s\n' '' 30 120 2880 20000; exit;; esac
      )" + lines);
    start();
  }
};

TEST_F(UnderSlurmMaxWall, AJobThatIsRefusedAsksForLess) {
  startWith(R"(case "$*" in *--time=????*)
      echo 'sbatch: error: QOSMaxWallDurationPerJobLimit' >&2; exit 1;; esac)");
  EXPECT_EQ(granted("", "%l"), "2:00:00");
}

TEST_F(UnderSlurmMaxWall, AJobThatIsKeptWaitingAsksForLess) {
  startWith(R"(case "$command $*" in
      sbatch*) set -- "$@" --hold;;
      squeue*) /usr/bin/squeue "$@" | sed s/JobHeldUser/QOSMaxWallDurationPerJobLimit/; exit;;
      *TimeLimit=120) /usr/bin/scontrol "$@" && set -- release 1;;
    esac)");
  EXPECT_EQ(granted("", "%l"), "2:00:00");
}

TEST_F(AtSlurmSite, AMemoryLimitIsAskedForUnlessTheJobReservesMemory) {
  start();
  EXPECT_EQ(granted("-M 12GB", "%m"), "12G");
  EXPECT_EQ(granted("-M 20GB", "%m,%N"), "20G,s2");
  EXPECT_EQ(granted("-M 12GB -R 'rusage[mem=1GB]'", "%m"), "1G");
  EXPECT_EQ(granted("-M 1TB", "%m"), "24G");
  EXPECT_EQ(granted("-M 20GB -n 12", "%m,%D"), "16G,3");
}

TEST_F(AtSlurmSite, WhereSlurmEnforcesMemoryAJobMayUseItsLimit) {
  slurmOptions.extraConf =
      "JobAcctGatherType=jobacct_gather/linux\nJobAcctGatherFrequency=1\n"
      "JobAcctGatherParams=OverMemoryKill";
  start();
  const std::string holds150Mb = "dd if=/dev/zero bs=150M count=1 | sleep ";
  EXPECT_EQ(ann.run("bsub -K -q away -M 1GB '" + holds150Mb + "2'").exitCode, 0);
  const std::string id = ann.submit("bsub -q away -M 100MB '" + holds150Mb + "600'");
  ann.await(id, "EXIT west");
  EXPECT_THAT(ann.fields(id, "exit_reason"), HasSubstr("memory"));
}

TEST_F(AtSlurmSite, TheGatewaysUlimitsDoNotReachAJob) {
  slurm.emplace(slurmOptions);
  west.start("ulimit -S -l 32; ulimit -S -s 1024; SLURM_CONF=" + shellWord(slurm->confFile()) +
             " exec ferryd");
  start();
  const std::string limits = "ulimit -l; ulimit -s";
  EXPECT_EQ(printed("", limits) + "\n",
            slurm->output("srun --propagate=NONE sh -c " + shellWord(limits)));
}

TEST_F(AtSlurmSite, WhatATaskPrologSetsReachesTheJobAndItsTasks) {
  slurmOptions.extraConf = "TaskProlog=" + script("prolog", R"(
      echo export SCRATCH=/scratch/$SLURMD_NODENAME
      echo export KRB5CCNAME=FILE:/tmp/site
      case $PATH in /site/bin:*) ;; *) echo export PATH=/site/bin:$PATH; esac)");
  start();
  EXPECT_EQ(printed("-m s1 -env 'all,KRB5CCNAME=home,PATH=/mine:/usr/bin,LC_ALL=POSIX'",
                    "echo $SCRATCH $KRB5CCNAME $LC_ALL; echo $PATH | cut -d : -f 1-3; "
                    "env | grep -c ^FERRY_GIVEN || :"),
            "/scratch/s1 FILE:/tmp/site POSIX\n/site/bin:/mine:/usr/bin\n0");
  EXPECT_EQ(printed("-n 2 -m 's1 s3' -R 'span[ptile=1]'", "blaunch 'echo $SCRATCH' | sort"),
            "/scratch/s1\n/scratch/s3");
}

TEST_F(AtSlurmSite, TheSubmitDirIsTheUsers) {
  start();
  EXPECT_EQ(printed("", "echo $SLURM_SUBMIT_DIR"), ann.line("pwd"));
}

TEST_F(AtSlurmSite, AFederationIsFoundThoughTheControllerWasDownAtFirst) {
  const std::string up = shellWord(ann.path("up"));
  // With its controller down, `scontrol show federation` prints nothing, and succeeds.
  intercept(fmt::format(R"(case "$command $*" in
      *federation) ! test -e {0} || echo 'Self: sandbox:127.0.0.1:1 ID:1'; exit 0;;
      sbatch*--clusters=sandbox) set -- $(echo "$@" | sed s/--clusters=/--wckey=/) --comment=kept;;
    esac
    test -e {0} || exit 1)",
                        up));
  start();
  ann.awaitOutput("ferry status", HasSubstr("its scheduler does not answer"));
  ann.output("touch up");
  ann.awaitOutput("bhosts -w | grep -c '@west *ok'", "3\n");
  EXPECT_EQ(granted("", "%k"), "kept");
}

TEST_F(AtSlurmSite, TheDoctorNamesTheBoundThatSlurmIsPast) {
  intercept(R"(case "$*" in *'show partition') seq -f PartitionName=p%g 1001; exit;; esac)");
  start();
  const std::string bound = "Slurm has more than 1000 partitions";
  EXPECT_THAT(west.run("ferry doctor").out, AllOf(HasSubstr(bound), HasSubstr("divide the cluster"),
                                                  Not(HasSubstr("does not answer"))));
  EXPECT_THAT(east.run("ferry doctor").out,
              AllOf(HasSubstr(bound), HasSubstr("`ferry doctor` there")));
}

TEST_F(AtSlurmSite, ASelectMayLeaveOutThousandsOfNodesWithIrregularNames) {
  const ReservedPort unused;
  std::string nodes;
  for (std::uint32_t i = 0; i < 2500; ++i) {
    nodes += fmt::format(
        "NodeName=a-node-with-a-very-long-name-in-the-second-hall-{:08x}-ib NodeAddr=127.0.0.1 "
        "Port={} State=CLOUD\n",
        i * 2'654'435'761U, unused.number());
  }
  const std::string file = machine.dir() / "nodes.conf";
  writeFile(file, nodes + "PartitionName=all Nodes=ALL\n");
  std::filesystem::permissions(file, static_cast<std::filesystem::perms>(0644));
  slurmOptions.extraConf = "PrivateData=cloud\nInclude " + file;
  start();
  EXPECT_EQ(
      printed("-R 'select[!Mem16 && maxmem > 1000]'",
              "echo $SLURMD_NODENAME $(squeue -h -j $SLURM_JOB_ID -o %x | grep -o hall- | wc -l)"),
      "s2 2500");
}

// The counts are the controller's own, and no poll falls due during these tests.
class SparingSlurm : public AtSlurmSite {
 protected:
  SparingSlurm() { set(west, "Gateway", "BACKEND_POLL", "3600"); }

  // The requests so far for all jobs or all nodes.
  std::string wholeQueries() {
    return slurm->output(
        "sdiag | grep -E 'REQUEST_(JOB|NODE)_INFO ' | grep -o '.*count:[0-9]*' | sort");
  }
};

TEST_F(SparingSlurm, JobsStartEndAndAreKilledWithoutAQueryOfTheWholeCluster) {
  start();
  const std::string before = wholeQueries();
  ASSERT_THAT(before, HasSubstr("REQUEST_JOB_INFO"));
  ann.output("bsub -K -q away true");
  const GatedJob running = ann.startGated("west", "-q away -n 12");
  const std::string pending = ann.submit("bsub -q away true");
  awaitListed("squeue -h -t all -j 3 -o %T 2>&1; :", "PENDING\n");
  ann.output("bkill " + pending);
  awaitListed("squeue -h -t all -j 3 -o %T", "CANCELLED\n");
  ann.output("bkill " + running.id);
  ann.await(running.id, "EXIT west");
  EXPECT_EQ(wholeQueries(), before);
}

TEST_F(SparingSlurm, TheSlotsOfAJobThatHasEndedAreFreeBeforeTheNextPoll) {
  start();
  const GatedJob job = ann.startGated("west", "-q away -n 12");
  const std::string first = wholeQueries();
  reconfigure(west);
  awaitThat("a poll sees the job", [&] { return wholeQueries() != first; });
  ann.awaitOutput("bhosts -w | grep -c '@west *closed'", "3\n");
  job.release();
  ann.awaitOutput("bhosts -w | awk '/@west/ { print $2, $5 }' | uniq", "ok 0\n");
}

TEST_F(SparingSlurm, AJobThatHasTakenOverAnIdIsNotCancelled) {
  // The job that Ferry is told of is somebody's own, as after Slurm has given an id out again.
  intercept(fmt::format(R"(case "$command $*" in
      sbatch*) exec /usr/bin/sbatch --parsable --hold -D / -o /dev/null --wrap true;;
      *--jobs=*) /usr/bin/squeue "$@"; touch {}; exit;;
    esac)",
                        shellWord(ann.path("asked"))));
  start();
  const std::string id = ann.submit("bsub -q away true");
  awaitListed("squeue -h -o %T", "PENDING\n");
  ann.output("bkill " + id);
  ann.awaitOutput("ls", HasSubstr("asked"));
  ann.submit("bsub -q away true");
  awaitListed("squeue -h -o %T", "PENDING\nPENDING\n");
}

class WithSlurmFull : public AtSlurmSite {
 protected:
  // While the file `full` exists, sbatch does `refusal`, and notes each try in it.
  void startFull(const std::string& refusal) {
    intercept(fmt::format("if [ $command = sbatch -a -e {0} ]; then echo >> {0}; {1}; fi",
                          shellWord(ann.path("full")), refusal));
    start();
    ann.output("touch full");
  }
};

TEST_F(WithSlurmFull, JobsWaitAndCanBeRecalledOrKilled) {
  startFull("echo 'sbatch: error: QOSMaxSubmitJobPerUserLimit' >&2; exit 1");
  const GatedJob home = ann.startGated("-");
  const GatedJob recalled = ann.submitGated();
  const GatedJob waits = ann.submitGated("-q away");
  const std::string killed = ann.submit("bsub -q away true");
  for (const std::string& id : {recalled.id, waits.id, killed})
    ann.awaitReason(id, "not accepted for now: QOSMaxSubmitJobPerUserLimit");
  ann.output("bkill " + killed);
  ann.await(killed, "EXIT -");
  home.release();
  ann.await(recalled.id, "RUN -");
  // With the first, these are the three tries after which a failed launch is given up.
  ann.output(": > full");
  ann.awaitOutput("test $(wc -l < full) -ge 2 && echo tried", "tried\n");
  EXPECT_EQ(ann.fields(waits.id, "stat forward_cluster"), "PEND west");

  ann.output("rm full");
  for (const GatedJob* job : {&recalled, &waits}) job->release();
  ann.await(waits.id, "DONE west");
  EXPECT_EQ(recalled.runs() + waits.runs(), "east\nwest\n");
  EXPECT_EQ(slurm->output("squeue -h -t all -o %i"), "1\n");
}

TEST_F(AtSlurmSite, AJobWaitsWhileSlurmHasItsMostJobs) {
  slurmOptions.extraConf = "MaxJobCount=2";
  start();
  slurm->output("for n in 1 2; do timeout 1 sbatch -H -o /dev/null --wrap true; done; :");
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "not accepted for now");
  ann.output("bkill " + id);
  ann.await(id, "EXIT -");
}

TEST_F(AtSlurmSite, AJobWaitsWhileItsPartitionIsDrained) {
  start();
  slurm->output("scontrol update partition=batch state=drain");
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitReason(id, "not accepted for now");
  slurm->output("scontrol update partition=batch state=up");
  ann.await(id, "DONE west");
}

}  // namespace
}  // namespace ferry::test
