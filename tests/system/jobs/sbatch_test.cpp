// Jobs from sbatch and srun: what they find around them, on Ferry's own adapter and on real Slurm.
#include <fmt/core.h>

#include <filesystem>

#include "tests/system/support/slurm_federation.h"
#include "tests/system/support/workspace_federation.h"

namespace ferry::test {
namespace {

template <class Fixture>
class WithSbatch : public Fixture {
 protected:
  // Runs a script from the queue with HOSTS=none, and returns its output.
  std::string outputOfScript(const std::string& options, const std::string& body,
                             const std::string& firstLine = "#!/bin/bash") {
    write("job.sh", fmt::format("{}\n{}\n", firstLine, body));
    const Outcome outcome =
        this->ann.run(fmt::format("ferry sbatch -W -p away -o out {} job.sh", options));
    const std::string output = this->ann.run("cat out").out;
    return outcome.exitCode == 0
               ? output
               : fmt::format("{}{}exit {}", outcome.err, output, outcome.exitCode);
  }

  void write(const std::string& name, const std::string& text) {
    this->ann.output(fmt::format("printf %s {} > {}", shellWord(text), name));
  }
};

class Sbatch : public WithSbatch<Federation> {
 protected:
  Sbatch() { set(west, "Gateway", "SLOTS", "4"); }
};
using SbatchInWorkspace = WorkspaceFederation;
using SbatchOnSlurm = WithSbatch<SlurmFederation>;

TEST_F(Sbatch, AScriptRunsWithSlurmsDefaultsAndBjobsSeesIt) {
  start();
  write("job.sh",
        "#!/bin/sh\r\n#SBATCH -p normal -A script -J script\r\n#SBATCH -c 2 # threads\r\n#BSUB -n "
        "3\r\n"
        "echo \"$#:$1:$2\" $SLURM_JOB_ID $SLURM_JOB_NAME $SLURM_CPUS_PER_TASK "
        "${SLURM_NTASKS-none}\r\n"
        "echo errors restart $SLURM_RESTART_COUNT >&2; exit 3\r\n");
  write("slurm-1.out", "old\n");
  const Outcome outcome = ann.run(
      "SBATCH_PARTITION=away SBATCH_JOB_NAME=variable ferry sbatch --wait --job=line job.sh 'a $b' "
      "-n");
  EXPECT_EQ(outcome.out, "Submitted batch job 1\n");
  EXPECT_EQ(outcome.exitCode, 3);
  EXPECT_EQ(ann.read("slurm-1.out"), "2:a $b:-n 1 line 2 none\nerrors restart\n");
  EXPECT_EQ(ann.fields("1", "stat forward_cluster job_name project"), "EXIT west line script");
  ann.output("brequeue 1");
  ann.awaitOutput("cat slurm-1.out", HasSubstr("restart 1\n"));
  EXPECT_EQ(ann.output("ferry sbatch --parsable -M west -H --wrap true"), "2;west\n");
}

TEST_F(Sbatch, BadInputNamesItsCause) {
  start();
  write("a.sh", "#!/bin/sh\n\n#SBATCH --partiton=x\ntrue\n");
  expectRefused(ann.run("ferry sbatch a.sh"),
                "sbatch: error: #SBATCH on line 3: unrecognized option '--partiton'", 1);
  EXPECT_THAT(ann.run("script -qec 'ferry sbatch a.sh' /dev/null").out,
              HasSubstr("Did you mean --partition?"));
  expectRefused(ann.run("echo true | ferry sbatch"), "does not look like a batch script", 1);
  expectRefused(ann.run("ferry sbatch missing.sh"), "Unable to open file missing.sh", 1);
  expectRefused(ann.run("ferry sbatch -p nosuch --wrap true"), "Invalid partition name specified",
                1);
  expectRefused(ann.run("ferry sbatch -c 99 --wrap true"),
                "Requested node configuration is not available", 1);
  expectRefused(ann.run("ferry sbatch -d afterok:77 --wrap true"), "Job dependency problem", 1);
  EXPECT_EQ(ann.run("bjobs -a").out, "");
  EXPECT_THAT(outputOfScript("", "true", "#!/bin/bsah"),
              HasSubstr("ferry-runner: error: /bin/bsah: No such file"));
}

TEST_F(Sbatch, EachTaskOfAnArrayFromZeroHasItsOwnIdAndDependenciesFollowThem) {
  start();
  ann.output(
      "ferry sbatch -H -p away -a 0-4:2 --wrap 'echo $SLURM_JOB_ID $SLURM_ARRAY_JOB_ID "
      "$SLURM_ARRAY_TASK_ID "
      "$SLURM_ARRAY_TASK_MIN-$SLURM_ARRAY_TASK_MAX:$SLURM_ARRAY_TASK_STEP/$SLURM_ARRAY_TASK_COUNT; "
      "test $SLURM_ARRAY_TASK_ID != 2'");
  const auto after = [&](const std::string& options) {
    return ann.line("ferry sbatch --parsable --kill-on-invalid-dep=yes --wrap true " + options);
  };
  EXPECT_EQ(after("-d afterok:1_0:6"), "7");
  const std::string anyFailed = after("-d afternotok:1");
  const std::string allDone = after("-d afterok:1");
  const std::string paired = after("-a 0-4:2 -d aftercorr:1");
  expectRefused(ann.run("ferry sbatch -a 1-3 -d aftercorr:1 --wrap true"), "different task ids", 1);
  ann.output("bresume 1");
  ann.awaitOutput(
      fmt::format("bjobs -noheader -o stat 7 {} {} {} | xargs", anyFailed, allDone, paired),
      "DONE DONE EXIT DONE EXIT DONE\n");
  EXPECT_EQ(ann.output("cat slurm-1_0.out slurm-1_2.out slurm-1_4.out"),
            "2 1 0 0-4:2/3\n4 1 2 0-4:2/3\n6 1 4 0-4:2/3\n");
}

TEST_F(Sbatch, AForwardedScriptPassesItsOwnIdToTheCommands) {
  start();
  ann.at(west).output("bsub -K false || true");
  EXPECT_EQ(
      outputOfScript("-J mine",
                     "squeue -h -j $SLURM_JOB_ID -o %j\n"
                     "sbatch -Q -o next -d afterok:$SLURM_JOB_ID --wrap 'cat out'\necho last"),
      "mine\nlast\n");
  ann.awaitOutput("cat next 2>&1 || true", "mine\nlast\n");
  EXPECT_EQ(outputOfScript(
                "", "trap 'echo cleaned; exit 0' TERM; scancel $SLURM_JOB_ID; sleep 600 & wait"),
            "cleaned\nexit 1");
}

TEST_F(Sbatch, AForwardedScriptTellsItsOwnJobsFromItselfAndFromItsOrigins) {
  start();
  // Both gateways are about to give out the id 1.
  EXPECT_EQ(
      outputOfScript("", "child=$(sbatch --parsable -H --wrap true); scancel $child; echo $child"),
      "2\n");
  EXPECT_EQ(ann.at(west).fields("2", "stat"), "EXIT");
  EXPECT_EQ(ann.at(west).submit("bsub -H true"), "3");
  EXPECT_THAT(outputOfScript("", "scancel 3"), HasSubstr("Job 3 is ambiguous"));
  EXPECT_EQ(ann.at(west).fields("3", "stat"), "PSUSP");
  EXPECT_THAT(outputOfScript("-a 0", "scancel $SLURM_ARRAY_JOB_ID"),
              HasSubstr("has only some tasks of array"));
  EXPECT_EQ(
      outputOfScript(
          "-J chain",
          "next=$(sbatch --parsable -J chain -d singleton --wrap true); squeue -h -j $next -o %r"),
      "Dependency\n");
}

TEST_F(Sbatch, AScriptMayReadAndMoveItsOwnOutput) {
  start();
  ann.output(
      "mkdir before; cd before; ferry sbatch -W -p away -o log --wrap 'echo one; cp log copy; echo "
      "two; mv ../before ../after'");
  EXPECT_EQ(ann.output("cat after/copy after/log; ls -d before 2> /dev/null || true"),
            "one\none\ntwo\n");
}

TEST_F(SbatchInWorkspace, AScriptInACopyMayReadAndAddToItsOwnOutput) {
  startApart();
  const std::string script =
      shellWord("echo one; echo two >> logs/out; cp logs/out logs/copy; echo three");
  for (const char* run : {"first", "again, with the old output in the copy"}) {
    SCOPED_TRACE(run);
    EXPECT_EQ(inProject("ferry sbatch -QW -p away -o logs/out --wrap " + script +
                        " && ls logs && cat logs/copy logs/out"),
              "copy\nout\none\ntwo\none\ntwo\nthree\n");
  }
  EXPECT_THAT(ann.output("bjobs -UF 2"), HasSubstr("was given a copy"));
}

TEST_F(Sbatch, AJobFromBsubCanStillBeChangedAfterSlurmsDependency) {
  start();
  ann.output(
      "bsub -H true; bsub -H true; ferry scontrol update JobId=2 Dependency=afterok:1,singleton; "
      "bmod -P later 2; bresume 2");
  ann.awaitReason("2", "ependency");
  ann.output("bresume 1");
  ann.awaitOutput("bjobs -noheader -o 'stat project' 2", "DONE later\n");
}

TEST_F(Sbatch, StepsAtTheSameTimeHaveTheirOwnGpus) {
  set(west, "Gateway", "GPUS", "0 1");
  start();
  write(
      "step",
      "echo $CUDA_VISIBLE_DEVICES >> seen; until [ $(wc -l < seen) -ge 2 ]; do sleep 0.01; done\n");
  EXPECT_EQ(
      outputOfScript("-N 1 -n 4 -G 2",
                     "srun -n1 -c2 -G1 sh step & srun -n1 -G1 sh step; wait; sort -u seen | wc -l"),
      "2\n");
}

TEST_F(Sbatch, ExportChoosesTheVariablesAndAProfileKeepsTheCommands) {
  start();
  write("job.sh", "#!/bin/sh\necho $A.$B.$SLURM_OWN; srun printenv SLURM_STEP_ID\n");
  const auto seen = [&](const std::string& list) {
    return ann.output(fmt::format(
        "A=1 B=2 SLURM_OWN=3 ferry sbatch -QW -o out --export={} job.sh; cat out", list));
  };
  EXPECT_EQ(seen("ALL,A=new"), "new.2.3\n0\n");
  EXPECT_EQ(seen("B"), ".2.\n0\n");
  EXPECT_EQ(outputOfScript("", R"sh(eval "$(ferry env --slurm)"; srun printenv SLURM_JOB_ID)sh"),
            "3\n");
  EXPECT_EQ(outputOfScript("", "srun printenv SLURM_STEP_ID", "#!/bin/bash -l"), "0\n");
}

TEST_F(Sbatch, TheSitesEsubSeesAndChangesTheJob) {
  east.append("lsf.conf", "LSF_SERVERDIR=hooks\n");
  const std::string esub = east.envDir() + "/hooks/esub";
  writeFile(esub, R"(#!/bin/sh
. "$LSB_SUB_PARM_FILE"
[ "$LSB_SUB_RLIMIT_RUN" -le 3600 ] || exit $LSB_SUB_ABORT_VALUE
echo 'LSB_SUB_PROJECT_NAME="site"' > "$LSB_SUB_MODIFY_FILE"
)");
  std::filesystem::permissions(esub, std::filesystem::perms{0755});
  start();
  expectRefused(ann.run("ferry sbatch -t 61 --wrap true"), "Request aborted by esub", 1);
  EXPECT_EQ(outputOfScript("-t 60 -A own -n 2", "echo $SLURM_JOB_ACCOUNT $SLURM_NTASKS"),
            "site 2\n");
}

TEST_F(Sbatch, SrunStartsTasksWithTheirOwnVariablesAndFiles) {
  start();
  EXPECT_EQ(
      outputOfScript(
          "-n 2 -c 2",
          R"(srun -l sh -c 'echo $SLURM_PROCID/$SLURM_NTASKS $SLURM_LOCALID $SLURM_STEP_ID' | sort
echo shared > in; echo old > 1.1-01
srun -o %j.%s-%2t cat < in; cat 1.1-00 1.1-01
srun -n 4 -c 1 sh -c 'exit $SLURM_PROCID'; echo $?
srun -n 5 true
srun -K sh -c '[ $SLURM_PROCID = 0 ] || exec sleep 600; exit 9'; echo $?
srun --multi-prog list
scontrol show hostnames 'n[1-2]')"),
      "0: 0/2 0 0\n1: 1/2 1 0\nshared\nshared\n3\n"
      "srun: error: Unable to create step: More processors requested than permitted\n143\n"
      "srun: error: --multi-prog works only where Slurm runs the job\nn1\nn2\n");
}

TEST_F(Sbatch, StepsInTheBackgroundTakeTurnsOnTheJobsCpus) {
  start();
  // Each step waits to see a second one beside it, so no third can start before the first two have
  // met.
  write("step", R"(mkdir running.$1; ls -d running.* | wc -l >> counts; touch started.$1
until [ $(ls started.* | wc -l) -ge 2 ]; do sleep 0.01; done; rmdir running.$1
)");
  EXPECT_EQ(outputOfScript("-n 2",
                           "for n in 1 2 3 4 5 6; do srun -n1 --exclusive sh step $n & done; wait\n"
                           "wc -l < counts; grep -cv '^[12]$' counts; true"),
            "6\n0\n");
}

TEST_F(Sbatch, TheWarningSignalReachesTheStepsOrWithBTheScript) {
  start();
  write("step",
        "trap 'echo step warned; exit' USR1; touch ready; while :; do sleep 0.05 & wait; done\n");
  write("job.sh",
        "#!/bin/bash\ntrap 'echo script warned' USR1\nsrun bash step & until [ -e ready ]; do "
        "sleep 0.01; done\nwait; echo end\n");
  // Slurm's least limit is a minute, so bmod makes it shorter. The signal comes after half of it.
  for (const std::string target : {"", "B:"}) {
    const std::string id = ann.line(fmt::format(
        "ferry sbatch --parsable -H -p away -o out.{0} --signal={0}USR1 job.sh", target));
    ann.output(fmt::format("bmod -W 0.1 {0} && bresume {0}", id));
  }
  ann.awaitOutput("cat out. out.B: 2>&1 || true", "step warned\nend\nscript warned\nend\n");
}

TEST_F(Sbatch, SrunOutsideAJobSubmitsOneAndPassesOnItsStreams) {
  start();
  const Outcome outcome =
      ann.run("echo typed | ferry srun -p away -n 2 sh -c 'cat; echo $SLURM_NTASKS >&2; exit 4'");
  EXPECT_EQ(fmt::format("{}|{}|{}", outcome.out, outcome.err, outcome.exitCode),
            "typed\n|2\n2\n|4");
  EXPECT_EQ(ann.fields("1", "job_name forward_cluster"), "sh west");
}

TEST_F(SbatchOnSlurm, SlurmsOwnSrunWorksAndEveryTaskHasFerrysId) {
  start();
  ann.output("for n in 1 2 3 4 5 6; do bsub -H true; done");
  EXPECT_EQ(
      outputOfScript("-N 2 -n 3 -c 2 -J name -x s2",
                     R"(echo $SLURM_JOB_ID $SLURM_JOB_NODELIST $SLURM_TASKS_PER_NODE
srun sh -c 'echo $SLURM_PROCID $SLURMD_NODENAME $SLURM_JOB_ID $SLURM_JOB_NAME ${SLURM_SRUN_COMM_PORT:+real}' | sort
srun -N1 -n1 -o %x-%J-%t echo filed; cat name-7.1-0
sbcast -j $SLURM_JOB_ID name-7.1-0 $PWD/7.copy -f; cat 7.copy
squeue -h -j $SLURM_JOB_ID -o %j)",
                     "#!/bin/bash -l"),
      "7 s[1,3] 2,1\n0 s1 7 name real\n1 s1 7 name real\n2 s3 7 name real\nfiled\nfiled\nname\n");
  EXPECT_EQ(outputOfScript(
                "-C 'Mem24|nosuch' -n 2 --gpus-per-task=1 --mem-per-cpu=100",
                "srun sh -c 'echo $SLURMD_NODENAME $SLURM_MEM_PER_CPU ${#CUDA_VISIBLE_DEVICES}'"),
            "s2 100 1\ns2 100 1\n");
}

}  // namespace
}  // namespace ferry::test
