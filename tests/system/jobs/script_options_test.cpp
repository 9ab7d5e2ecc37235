// The options of real job scripts that change what a job finds around it, from bsub to the node.
#include <fmt/core.h>

#include <string>

#include "tests/system/support/federation.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

using ScriptOptions = Federation;
using ScriptOptionsAsRoot = RootFederation;
using ScriptOptionsOnSlurm = SlurmFederation;
using testing::EndsWith;
using testing::StartsWith;

constexpr const char* kReportsLastLine = "The output (if any) is above this job summary.\n\n";

TEST_F(ScriptOptions, DirectOutputIsInItsFileWhileTheJobRunsAndOnlyOnce) {
  east.write("lsf.conf", "LSF_ROOT_USER=Y\nLSB_STDOUT_DIRECT=Y\n");
  start();
  for (const std::string cluster : {"-", "west"}) {
    ann.output("echo earlier > out");
    const GatedJob job = ann.startGated(cluster, cluster == "west" ? "-q away -o out" : "-oo out");
    const std::string printed = cluster == "west" ? "earlier\nbegins\n" : "begins\n";
    ann.awaitOutput("cat out", printed);
    ann.awaitOutput("bpeek " + job.id, HasSubstr("begins\n"));
    job.release();
    ann.await(job.id, "DONE " + cluster);
    const std::string text = ann.read("out");
    EXPECT_THAT(text, AllOf(StartsWith(printed + "ends\n\n-----"),
                            HasSubstr("\nSuccessfully completed.\n"), EndsWith(kReportsLastLine)));
    EXPECT_EQ(occurrences(text, "\nends\n"), 1U);
  }
  ann.output("bsub -K -o new/o -e new/e 'echo a >&2; echo b >> /dev/stderr'");
  EXPECT_EQ(ann.read("new/e"), "a\nb\n");
}

TEST_F(ScriptOptionsAsRoot, DirectOutputThatItsNodeCannotWriteArrivesAtTheEnd) {
  startWestWithoutSharedFiles();
  start();
  ann.output("LSB_STDOUT_DIRECT=Y bsub -K -q away -o out echo printed");
  EXPECT_THAT(ann.read("out"), EndsWith("The output (if any) follows:\n\nprinted\n"));
  ann.output(
      "echo in > both; bsub -K -q away -outdir r/%J -f 'x < x' -f 'both >< both' "
      "'echo made > $LSB_OUTDIR/x; echo out >> both'");
  EXPECT_EQ(ann.output("cat r/2/x r/2/both both"), "made\nin\nout\nin\n");
}

TEST_F(ScriptOptionsAsRoot, AJobWhoseDirectOutputFilledItsDiskIsNotDone) {
  ann.output("mkdir small");
  startWithMounts(east, "mount -t tmpfs -o size=64k,mode=1777 none " + ann.path("small"));
  start();
  EXPECT_NE(
      ann.run("LSB_STDOUT_DIRECT=Y bsub -K -o /dev/null -e small/e 'seq 50000 >&2; true'").exitCode,
      0);
  EXPECT_THAT(ann.output("bjobs -UF 1"),
              AllOf(HasSubstr("TERM_DATA"), HasSubstr("its disk is full")));
}

TEST_F(ScriptOptions, AQueuesNameMayEndInAnExclamationMark) {
  east.append("lsb.queues", queueSection("gpu!"));
  start();
  const std::string id = ann.submit("printf '#BSUB -q gpu!\\ntrue\\n' | bsub");
  ann.awaitOutput("bjobs -noheader -o 'stat queue' " + id, "DONE gpu!\n");
}

TEST_F(ScriptOptions, AForwardedJobHasItsLimitsItsWarningAndItsOutputFolder) {
  configureQueues({"JOB_WARNING_ACTION = URG", "STACKLIMIT = 2MB 4MB"});
  start();
  expectRefused(ann.run("bsub -S 5MB true"), "STACKLIMIT: Cannot exceed queue's hard limit(s)");
  writeFile(ann.path("job"), R"(#!/bin/bash
#BSUB -q away -H -g /lab/a -outdir results/%JG/%J
#BSUB -W 0.04 -wt 0.02 -C 0 -ul
trap 'echo $(ulimit -c) $(ulimit -s) $(ulimit -n) $LSB_JOBGROUP > $LSB_OUTDIR/seen; exit 0' USR1
cp $LSB_JOBFILENAME.shell $LSB_OUTDIR/script
while :; do sleep 0.05; done
)");
  const std::string id = ann.submit("ulimit -Sn 333; bsub < job");
  EXPECT_THAT(ann.output("bjobs -UF " + id),
              AllOf(HasSubstr("Warning Action <URG>"), HasSubstr("STACKLIMIT\n 2 M")));
  ann.output(fmt::format("bmod -wa USR1 -S 3MB {0} && bresume {0}", id));
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.read("results/lab/a/1/seen"), "0 3072 333 /lab/a\n");
  EXPECT_EQ(ann.read("results/lab/a/1/script"), ann.read("job"));
}

TEST_F(ScriptOptions, WideTasksAndWholeHostsTakeTheirSlots) {
  configureQueues({"EXCLUSIVE = Y"});
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "EXCLUSIVE = Y"}));
  start();
  const GatedJob wide = ann.startGated("west", "-R 'affinity[core(2):membind=localprefer]'");
  EXPECT_THAT(ann.output("bjobs -UF " + wide.id),
              AllOf(HasSubstr("Started 1 Task(s)"), HasSubstr("Allocated 2 Slot(s)"),
                    HasSubstr("unused: -R affinity[membind=localprefer]")));
  const std::string whole =
      ann.submit("bsub -q away -nnodes 1 -alloc_flags smt1 'echo $LSB_DJOB_NUMPROC > tasks'");
  ann.awaitReason(whole, "slots");
  wide.release();
  ann.await(whole, "DONE west");
  EXPECT_EQ(ann.read("tasks"), "2\n");
  expectRefused(ann.run("bsub -nnodes 2 true"), "No cluster that the job may use can run it");
  expectRefused(ann.run("bsub -nnodes 1 -alloc_flags nvme true"), "nvme");
}

TEST_F(ScriptOptionsOnSlurm, SlurmIsAskedForCpusOfEachTaskAndForWholeNodes) {
  start();
  const auto seenWith = [&](const std::string& options) {
    ann.output(fmt::format(
        "bsub -K -q away {} 'echo $LSB_MCPU_HOSTS / $SLURM_NTASKS $SLURM_CPUS_PER_TASK / "
        "$SLURM_JOB_CPUS_PER_NODE $CUDA_VISIBLE_DEVICES > seen'",
        options));
    return ann.line("cat seen");
  };
  using testing::MatchesRegex;
  EXPECT_THAT(seenWith("-n 2 -R 'affinity[core(3)]'"), MatchesRegex("s. 1 s. 1 / 2 3 / 3.x2."));
  EXPECT_THAT(seenWith("-n 4 -R 'span[ptile=2] affinity[core(2)]'"),
              MatchesRegex("s. 2 s. 2 / 4 2 / 4.x2."));
  EXPECT_EQ(seenWith("-n 2 -R 'affinity[core(2)]' -gpu num=1/task"), "s2 2 / 2 2 / 4 0,1");
  EXPECT_EQ(seenWith("-nnodes 2 -R Mem16"), "s1 4 s3 4 / 8 / 4(x2)");
}

}  // namespace
}  // namespace ferry::test
