// Jobs forwarded to a gateway that hands them to scripted LSF commands.
#include <fmt/core.h>

#include "tests/support/scripted_lsf.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::ElementsAre;
using testing::IsSupersetOf;

// West's LSF is a relative whose unit is GB. Ferry's own commands come first on west's PATH.
class BehindLsf : public Federation {
 protected:
  explicit BehindLsf(LsfFlavour flavour = LsfFlavour::Relative)
      : lsf(flavour, "LSF_UNIT_FOR_LIMITS=GB\n") {
    set(west, "Gateway", "ADAPTER", "lsf");
    set(west, "Gateway", "SLOTS", "");
    set(west, "Gateway", "BACKEND_POLL", "1");
    west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "BACKEND_QUEUE = long",
                                                     "BACKEND_OPTIONS = -P %P"}));
  }

  void startWest() {
    west.start(fmt::format("PATH=$PATH:{} LSF_ENVDIR={} exec ferryd", lsf.binDir(), lsf.envDir()));
  }
  // NOLINTNEXTLINE(bugprone-derived-method-shadowing-base-method): the base must not call this one.
  void start() {
    startWest();
    Federation::start();
    ann.awaitOutput("lshosts", HasSubstr("bigmem"));
  }

  void awaitState(const std::string& id, const std::string& state) const {
    awaitThat("LSF's job " + id + " is " + state, [&] { return lsf.stateOf(id) == state; });
  }
  // Returns when west has acted on a list that was made after this call.
  void awaitPoll() const {
    const std::size_t before = lsf.calls("lshosts").size();
    awaitThat("west polls", [&] { return lsf.calls("lshosts").size() > before + 2; });
  }

  ScriptedLsf lsf;
};

class BehindIbmLsf : public BehindLsf {
 protected:
  BehindIbmLsf() : BehindLsf(LsfFlavour::Ibm) {
    set(west, "Gateway", "BACKEND_ABILITIES", "lsf10 gpu");
  }
};

TEST_F(BehindLsf, AJobRunsThroughTheSitesOwnBsubAndItsTextStaysOutOfIt) {
  start();
  writeFile(machine.dir() / "job",
            "#BSUB -q away -n 6 -W 1:30 -J '-x y'\necho \"$LSB_JOBID $LSB_MCPU_HOSTS\"; exit 3\n");
  EXPECT_EQ(ann.run("bsub -K -P 'a b' -o out < " + machine.dir() / "job").exitCode, 3);
  EXPECT_EQ(ann.fields("1", "stat exit_code forward_cluster"), "EXIT 3 west");
  EXPECT_THAT(ann.read("out"), HasSubstr("\n1 n1 4 n2 2\n"));
  EXPECT_THAT(
      lsf.calls("bsub"),
      ElementsAre(ElementsAre("-P", "a b", "-J", testing::StartsWith("east."), "-o", "/dev/null",
                              "-q", "long", "-n", "6", "-R", "select[type == any]", "-W", "90")));
  awaitEmptySpools();
}

TEST_F(BehindLsf, SizesArriveInTheSitesUnit) {
  start();
  EXPECT_EQ(ann.whereRuns("-q away -R 'select[mem>2000 && bigmem] rusage[mem=2048:tmp=1000]'"),
            "west");
  EXPECT_THAT(
      lsf.calls("bsub").at(0),
      IsSupersetOf({"select[mem > 2 && bigmem && type == any] rusage[mem=2.048:tmp=1.00]"}));
  expectRefused(ann.run("bsub -q away -R 'rusage[mem=2148G]' true"), "memory");
}

TEST_F(BehindLsf, SeveralTasksWithMemoryReserveWhatTheyAskedFor) {
  start();
  EXPECT_EQ(ann.whereRuns("-q away -n 2 -R 'rusage[mem=100]'"), "west");
  EXPECT_THAT(lsf.calls("bsub").at(0), IsSupersetOf({"select[type == any] rusage[mem=0.10]"}));
  // No host has more than eight slots.
  EXPECT_EQ(ann.whereRuns("-q away -n 10 -R 'rusage[mem=500/task]'"), "west");
  EXPECT_THAT(lsf.calls("bsub").at(1), IsSupersetOf({"select[type == any] rusage[mem=4.00]"}));
}

TEST_F(BehindLsf, AJobThatWaitsWithoutAReasonIsRecalledThoughJsonCrashes) {
  lsf.begin(LsfFault::JsonCrash);
  lsf.begin(LsfFault::Hold);
  start();
  const GatedJob home = ann.startGated("-");
  const GatedJob recalled = ann.submitGated();
  const std::string stays = ann.submit("bsub -q away true");
  for (const std::string& id : {recalled.id, stays}) ann.awaitReason(id, "waits in LSF's queue");
  home.release();
  ann.await(recalled.id, "RUN -");
  awaitThat("LSF's copy is withdrawn",
            [&] { return lsf.stateOf("101") == "EXIT" || lsf.stateOf("102") == "EXIT"; });
  recalled.release();
  lsf.end(LsfFault::Hold);
  ann.await(stays, "DONE west");
  EXPECT_EQ(recalled.runs(), "east\n");
  EXPECT_EQ(lsf.calls("bsub").size(), 2U);
}

TEST_F(BehindLsf, AQueuesLimitOnAUsersSlotsIsARefusal) {
  west.write("lsb.queues",
             queueSection("normal", {"RCVJOBS_FROM = east", "BACKEND_QUEUE = small"}));
  start();
  const std::string id = ann.submit("bsub -q away -n 2 true");
  ann.awaitOutput("ferry why " + id,
                  AllOf(HasSubstr("could not launch"), HasSubstr("enough per-user job slots")));
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
}

TEST_F(BehindLsf, AReservationIsRefusedAndLeavesNothingWhereLsfHasNone) {
  start();
  expectRefused(west.run("brsvadd -s -n 1 -b $(date -d '+1 hour' +%Y:%m:%d:%H:%M) "
                         "-e $(date -d '+2 hours' +%Y:%m:%d:%H:%M)"),
                "this LSF has no reservations");
  ann.at(west).awaitOutput("brsvs 2>&1 || true", HasSubstr("No reservation"));
}

TEST_F(BehindLsf, WhatItCannotExpressIsRefusedByName) {
  start();
  expectRefused(ann.run("bsub -q away -n 4 -R 'span[stripe]' true"), "span[stripe]");
  expectRefused(ann.run("bsub -q away -R 'select[maxslots>0]' true"), "select[maxslots]");
  expectRefused(ann.run("bsub -q away -gpu - true"), "-gpu");
  EXPECT_TRUE(lsf.calls("bsub").empty());
}

TEST_F(BehindLsf, AJobThatAFailedBsubHasQueuedIsNotSubmittedAgain) {
  start();
  lsf.begin(LsfFault::Hold);
  lsf.begin(LsfFault::LoseReply);
  const GatedJob job = ann.submitGated("-q away");
  awaitState("101", "PEND");
  awaitPoll();
  lsf.end(LsfFault::Hold);
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
  EXPECT_EQ(lsf.calls("bsub").size(), 1U);
}

TEST_F(BehindLsf, AJobThatLsfForgotIsSubmittedAgain) {
  start();
  lsf.begin(LsfFault::Forget);
  EXPECT_EQ(ann.whereRuns("-q away"), "west");
  EXPECT_EQ(lsf.calls("bsub").size(), 2U);
}

TEST_F(BehindLsf, AnOldJobWithTheSameIdDoesNotEndANewOne) {
  lsf.addJob("101", ann.name(), "DONE", "east.0000000000000001.1.0.1");
  lsf.begin(LsfFault::Hold);
  start();
  const GatedJob job = ann.submitGated("-q away", 4);
  awaitState("101", "PEND");
  awaitPoll();
  EXPECT_EQ(ann.fields(job.id, "stat"), "PEND");
  lsf.end(LsfFault::Hold);
  job.release();
  ann.await(job.id, "EXIT west");
  EXPECT_EQ(ann.fields(job.id, "exit_code"), "4");
  EXPECT_EQ(lsf.calls("bsub").size(), 1U);
}

TEST_F(BehindLsf, AJobThatIsPurgedUnseenKeepsItsExitCode) {
  start();
  const GatedJob job = ann.submitGated("-q away", 5);
  job.awaitStart();
  west.stop(SIGKILL);
  job.release();
  awaitState("101", "DONE");
  lsf.purge("101");
  startWest();
  ann.await(job.id, "EXIT west");
  EXPECT_EQ(ann.fields(job.id, "exit_code"), "5");
  EXPECT_EQ(job.runs(), "west\n");
}

TEST_F(BehindLsf, AJobThatLsfSuspendsShowsSsuspUntilItIsResumed) {
  start();
  const GatedJob job = ann.startGated("west", "-q away");
  lsf.suspend("101");
  ann.await(job.id, "SSUSP west");
  EXPECT_EQ(ann.at(west).fields(job.id + "@east", "stat"), "SSUSP");
  west.stop(SIGKILL);
  startWest();
  awaitPoll();
  EXPECT_EQ(ann.fields(job.id, "stat"), "SSUSP");
  lsf.resume("101");
  ann.await(job.id, "RUN west");

  lsf.suspend("101");
  ann.await(job.id, "SSUSP west");
  ann.output("bstop " + job.id);
  lsf.resume("101");
  ann.await(job.id, "USUSP west");
  ann.output("bresume " + job.id);
  job.release();
  ann.await(job.id, "DONE west");
  EXPECT_EQ(job.runs(), "west\n");
  EXPECT_THAT(ann.output("bhist -UF " + job.id), HasSubstr("Suspended by the cluster's scheduler"));
}

TEST_F(BehindLsf, EachElementIsAJobOfItsOwnInLsf) {
  start();
  ann.output("bsub -q away -J 'a[3-4]' -o out.%I 'echo $LSB_JOBNAME $LSB_JOBINDEX'");
  ann.awaitOutput("bjobs -a -noheader -o stat 1", "DONE\nDONE\n");
  EXPECT_THAT(ann.read("out.4"), HasSubstr("\na[4] 4\n"));
  EXPECT_THAT(lsf.calls("bsub"),
              testing::UnorderedElementsAre(testing::Contains(testing::EndsWith(".1.3.1")),
                                            testing::Contains(testing::EndsWith(".1.4.1"))));
}

TEST_F(BehindLsf, ARefusalShowsAtTheOrigin) {
  start();
  lsf.begin(LsfFault::Esub);
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitOutput("ferry why " + id, HasSubstr("Request aborted by esub"));
}

TEST_F(BehindLsf, WithOnlyFerrysCommandsTheJobWaitsAndSaysWhatToSet) {
  Federation::start();
  const std::string id = ann.submit("bsub -q away true");
  ann.awaitOutput("ferry why " + id, HasSubstr("BACKEND_BINDIR"));
  set(west, "Gateway", "BACKEND_BINDIR", lsf.binDir());
  set(west, "Gateway", "BACKEND_ENVDIR", lsf.envDir());
  reconfigure(west);
  ann.await(id, "DONE west");
}

TEST_F(BehindLsf, BlaunchSaysThatARelativeHasNoLauncher) {
  start();
  EXPECT_EQ(ann.run("bsub -K -q away -n 2 -o out blaunch true").exitCode, 255);
  EXPECT_THAT(ann.read("out"), HasSubstr("has no blaunch of its own"));
}

TEST_F(BehindIbmLsf, BlaunchReachesEachHostThroughTheSitesOwn) {
  start();
  writeFile(machine.dir() / "job", "blaunch 'echo $LSB_JOBID.$LSF_PM_TASKID' | sort | xargs\n");
  ann.output("bsub -K -q away -n 5 -o out < " + machine.dir() / "job");
  EXPECT_THAT(ann.read("out"), HasSubstr("\n1.1 1.2 1.3 1.4 1.5\n"));
  EXPECT_EQ(lsf.calls("blaunch").size(), 2U);
}

TEST_F(BehindIbmLsf, TasksOfSeveralSlotsBecomeBlocksAndWholeHostsExclusiveTiles) {
  configureQueues({"EXCLUSIVE = Y"});
  west.write("lsb.queues", queueSection("normal", {"RCVJOBS_FROM = east", "EXCLUSIVE = Y"}));
  start();
  ann.output("bsub -K -q away -n 3 -R 'affinity[core(2)]' 'echo $LSB_MCPU_HOSTS > seen'");
  EXPECT_EQ(ann.read("seen"), "n1 2 n2 1\n");
  EXPECT_THAT(lsf.calls("bsub").at(0), IsSupersetOf({"6", "select[type == any] span[block=2]"}));
  ann.output("bsub -K -q away -nnodes 2 -n 4 true");
  EXPECT_THAT(lsf.calls("bsub").at(1),
              IsSupersetOf({"4", "select[type == any] span[ptile=2]", "-x"}));
}

TEST_F(BehindIbmLsf, SrunReachesEachHostThroughTheSitesBlaunch) {
  start();
  ann.output(
      "ferry sbatch -W -p away -n 5 -o out --wrap 'srun printenv SLURM_PROCID | sort | xargs'");
  EXPECT_EQ(ann.read("out"), "0 1 2 3 4\n");
  EXPECT_EQ(lsf.calls("blaunch").size(), 2U);
}

// The runner measures them as its own processes, so a note would count them twice.
TEST_F(BehindIbmLsf, AgentsThatTheLauncherForksLeaveNoNotes) {
  start();
  writeFile(machine.dir() / "job",
            "blaunch n1 true; echo notes: $(ls $FERRY_JOB_SPOOL/launches)\n");
  ann.output("bsub -K -q away -o out < " + machine.dir() / "job");
  EXPECT_THAT(ann.read("out"), HasSubstr("\nnotes:\n"));
}

TEST_F(BehindIbmLsf, OptionalAbilitiesAreUsedAndAPendingJobIsExplainedAndKilled) {
  start();
  lsf.begin(LsfFault::Hold);
  const std::string id =
      ann.submit("bsub -q away -n 4 -gpu num=1 -R 'span[block=2] rusage[mem=1G/task]' true");
  ann.awaitReason(id, "requirements not satisfied");
  EXPECT_THAT(
      lsf.calls("bsub").at(0),
      IsSupersetOf({"select[type == any] rusage[mem=1.00/task] span[block=2]", "-gpu", "-rn"}));
  ann.output("bkill " + id);
  ann.awaitOutput("bjobs -noheader -o stat " + id, "EXIT\n");
  awaitState("101", "EXIT");
}

}  // namespace
}  // namespace ferry::test
