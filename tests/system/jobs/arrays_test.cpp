// Arrays, dependencies and start times, over two real clusters.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class Arrays : public Federation {};

TEST_F(Arrays, AThousandElementsRunOnceEachWithinTheirLimitAndAJobReadsTheirResults) {
  set(east, "Gateway", "SLOTS", "30");
  set(west, "Gateway", "SLOTS", "60");
  start();
  // The first fifty wait for the test, so that it sees the limit hold the rest back.
  writeFile(ann.path("element.sh"),
            "#BSUB -J square[1-1000]%50\n#BSUB -o log\n"
            "echo $LSB_JOBINDEX >> runs\n"
            "until [ -e go ]; do sleep 0.5; done\n"
            "echo $((LSB_JOBINDEX * LSB_JOBINDEX)) > results/$LSB_JOBINDEX\n");
  ann.submit("mkdir results && bsub < element.sh");
  ann.submit(
      "bsub -w 'done(square)' \"cat results/* | awk '{s += \\$1} END {print NR, s}' > sum\"");
  ann.awaitOutput("bjobs -noheader -r -o forward_cluster 1 | sort | uniq -c | xargs",
                  "30 - 20 west\n");
  ann.awaitReason("'1[51]'", "running element limit");
  east.stop(SIGKILL);
  writeFile(ann.path("go"), "");
  east.start();
  ann.output("bwait -w 'done(2)'");
  EXPECT_EQ(ann.read("sum"), "1000 333833500\n");
  EXPECT_EQ(ann.output("sort -n runs"), ann.output("seq 1000"));
  EXPECT_EQ(occurrences(ann.read("log"), "Successfully completed."), 1000);
}

TEST_F(Arrays, ElementsThatHaveNotStartedAreOneRecord) {
  start();
  ann.submit("bsub -H -J 'big[1-1000000]' true");
  EXPECT_EQ(ann.fields("'1[999999]'", "stat"), "PSUSP");
  east.stop(SIGTERM);
  EXPECT_EQ(occurrences(east.output("ferry store dump"), R"("kind":"job")"), 1);
}

TEST_F(Arrays, EachElementGetsItsOwnFileInAFolder) {
  start();
  ann.submit("bsub -oo given/ -J 'a[1-2]' true");
  ann.submit("bsub -H -J 'b[1-2]' true");
  ann.submit("bsub -J 'c[1-2]' -oo plain/ -J c true");
  ann.output("bmod -oo changed/ -eo changed/ 2 && bresume 2");
  ann.output("bwait -w 'done(1) && done(2) && done(3)'");
  ann.awaitOutput("echo given/* changed/* plain/*",
                  "given/1.1.out given/1.2.out changed/2.1.err changed/2.1.out changed/2.2.err "
                  "changed/2.2.out plain/3.out\n");
}

class Dependencies : public Federation {};

TEST_F(Dependencies, AChildFindsTheFileThatItsParentSentHome) {
  start();
  const GatedJob first = ann.startGated("west", "-q away");
  ann.submit("bsub -q away -w 1 -J make -f 'home.txt < there.txt' 'echo made > there.txt'");
  ann.submit("bsub -w 'done(make)' 'cp home.txt seen.txt'");
  ann.awaitReason("3", "Job dependency condition not satisfied");
  EXPECT_THAT(ann.output("ferry why 3"), HasSubstr("job 2 is PEND"));
  first.release();
  ann.await("3", "DONE -");
  EXPECT_EQ(ann.read("seen.txt"), "made\n");
}

TEST_F(Dependencies, InsideAForwardedJobItsIdMeansThatJob) {
  start();
  const User there = ann.at(west);
  there.output("bsub -K true");
  writeFile(ann.path("job"), R"job(bsub -w "done($LSB_JOBID)" 'cp home.txt seen.txt'
bsub -H true && bmod -w "exit($LSB_JOBID)" -ti 3
bwait -w "!ended($LSB_JOBID) && done(1@west)" && touch ready
until [ -e go ]; do sleep 0.05; done
echo made > there.txt
)job");
  ann.submit("bsub -q away -f \"home.txt < $PWD/there.txt\" < job");
  ann.awaitOutput("echo read?", "ready\n");
  EXPECT_THAT(there.output("ferry why 2"), HasSubstr("job 1@east is RUN"));
  EXPECT_EQ(there.fields("3", "dependency"), "exit(1@east)");
  writeFile(ann.path("go"), "");
  there.output("bwait -w 'done(2) && exit(3) && done(1@east)'");
  EXPECT_EQ(ann.read("seen.txt"), "made\n");
}

TEST_F(Dependencies, AForwardedSlurmScriptSubmitsItsSuccessor) {
  start();
  writeFile(ann.path("job"), R"(#!/bin/sh
ferry sbatch -J next -d afterok:$SLURM_JOB_ID,singleton --wrap "cat made.$SLURM_JOB_ID >> seen"
until [ -e go ]; do sleep 0.05; done
echo $SLURM_JOB_ID > made.$SLURM_JOB_ID
)");
  const User there = ann.at(west);
  ann.output("ferry sbatch -p away job");
  there.awaitOutput("ferry why 2", HasSubstr("job 1@east is RUN"));
  ann.output("ferry sbatch -p away -a 0 job");
  there.awaitOutput("ferry why 4", HasSubstr("job 2[1]@east is RUN"));
  writeFile(ann.path("go"), "");
  there.output("bwait -w 'done(4)'");
  EXPECT_EQ(ann.read("seen"), "1\n3\n");
}

TEST_F(Dependencies, AForwardedSlurmScriptRequeuesItselfUnlessItMayNotRunAgain) {
  start();
  writeFile(ann.path("job"), R"(#!/bin/sh
echo "run ${SLURM_RESTART_COUNT:-0} at $LSB_EXEC_CLUSTER" >> "$1"
[ -n "$SLURM_RESTART_COUNT" ] || ferry scontrol requeue $SLURM_JOB_ID || exit 7
)");
  ann.output("ferry sbatch -p away job plain; ferry sbatch -p away --no-requeue job once");
  ann.output("ferry sbatch -p away -a 0 job task");
  ann.output("bwait -w 'ended(1) && ended(2) && ended(3)'");
  EXPECT_EQ(ann.output("bjobs -a -noheader -o 'stat exit_code'"), "DONE -\nEXIT 7\nDONE -\n");
  EXPECT_EQ(ann.read("plain"), "run 0 at west\nrun 1 at west\n");
  EXPECT_EQ(ann.read("once"), "run 0 at west\n");
  EXPECT_EQ(ann.read("task"), "run 0 at west\nrun 1 at west\n");
}

TEST_F(Dependencies, AReceivedJobWhoseResultsDoNotGetHomeHasExited) {
  start();
  const User there = ann.at(west);
  ann.submit("bsub -q away -J 'a[1-1]' -f 'never.txt <' true");
  ann.await("'1[1]'", "EXIT west");
  there.output("bwait -w 'exit(1[1]@east, 0)'");
  expectRefused(there.run("bwait -w 'done(1[1]@east)'"), "never satisfied", 2);
  expectRefused(there.run("bsub -w 1@east true"), "only at its own cluster");
  expectRefused(there.run("bsub -w '1[1-2]@east' true"), "does not have element 2");
  expectRefused(there.run("bsub -w 2@east true"), "No matching job found");
}

TEST_F(Dependencies, AParentThatHasLeftBjobsStillCounts) {
  east.write("lsb.params", section("Parameters", {"CLEAN_PERIOD = 1"}));
  start();
  ann.submit("bsub -q away -J early 'exit 3'");
  ann.awaitOutput("bjobs -a 2>&1; true", HasSubstr("No job found"));
  ann.submit("bsub -w 'exit(early, >2) && ended(1)' 'touch ran'");
  ann.output("bwait -w 'done(2)'");
  EXPECT_EQ(ann.output("ls ran"), "ran\n");
}

TEST_F(Dependencies, AParentThatDoesNotExistIsRefused) {
  start();
  expectRefused(ann.run("bsub -w 'done(7)' true"), "No matching job found");
  expectRefused(ann.run("bsub -w 'done(nobody)' true"), "No matching job found");
  expectRefused(ann.run("bsub -w 'done(1' true"), "Bad dependency expression");
}

TEST_F(Dependencies, AnArrayThatIsKilledWithItsPartnerEnds) {
  start();
  ann.submit("bsub -H -J 'a[1-600]' true");
  ann.submit("bsub -J 'b[1-600]' -w 'ended(a[*])' true");
  ann.submit("bsub -w 'ended(b)' true");
  ann.output("bkill 1 2");
  ann.await("3", "DONE -");
}

TEST_F(Dependencies, AConditionThatWouldCostTooMuchIsRefused) {
  start();
  ann.submit("bsub -H -J 'a[1-1000000]' true");
  expectRefused(ann.run("bsub -w '1[1-999999:2,2-1000000:2]' true"), "100000 jobs");
  std::string ids = "1[1]";
  for (int index = 2; index <= 1001; ++index) ids += fmt::format("&&1[{}]", index);
  expectRefused(ann.run(fmt::format("bsub -J 'b[1-2000]' -w '{}' true", ids)),
                "pairs of an element and a job");
  ann.submit("bsub -J 'b[1-2000]' -w '1[1-1001] && 1[1-1000000]' true");
}

TEST_F(Dependencies, OnlyTheJobsThatANameMeansCountTowardsTheBound) {
  east.write("lsb.params", section("Parameters", {"JOB_DEP_LAST_SUB = 1"}));
  start();
  ann.submit("bsub -H -J 'prep[1-60000]' true");
  ann.submit("bsub -H -J 'prep[1-60000]' true");
  ann.submit("bsub -w 'post_done(prep)' true");
  expectRefused(ann.run("bsub -w 'post_done(prep*)' true"), "100000 jobs");
}

TEST_F(Dependencies, AJobWaitsForItsStartTimeThroughARestart) {
  start();
  ann.submit("bsub -b $(date -d tomorrow +%Y:%m:%d:%H:%M) true");
  east.stop(SIGKILL);
  east.start();
  EXPECT_EQ(ann.whereRuns(), "-");
  ann.awaitReason("1", "specified start time");
}

}  // namespace
}  // namespace ferry::test
