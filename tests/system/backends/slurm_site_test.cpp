// Jobs on real Slurm whose site has defaults, limits, plugins and administrators of its own.
#include <fmt/core.h>

#include <filesystem>

#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

class AtSlurmSite : public SlurmFederation {
 protected:
  AtSlurmSite() { set(west, "Gateway", "BACKEND_POLL", "1"); }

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
