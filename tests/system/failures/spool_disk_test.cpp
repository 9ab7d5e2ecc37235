// One job cannot take the disk that the gateway and other jobs need.
#include <fmt/core.h>

#include <filesystem>

#include "tests/support/mounts.h"
#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

// East has four slots, and its store and spool on one disk of 400 MiB.
class SpoolDisk : public RootFederation {
 protected:
  void startOnDisk(const std::string& options = "size=400m") {
    disk.emplace(machine.dir() / "disk", options);
    east.output("mkdir -m 711 disk/state && ln -s ../disk/state east/state");
    set(east, "Gateway", "SPOOL_DIR", disk->path() + "/spool");
    set(east, "Gateway", "SLOTS", "4");
    start();
  }

  // As something that is no job would.
  void fillDisk() const {
    EXPECT_THAT(east.run("cat /dev/zero >> disk/filler").err, HasSubstr("No space left"));
  }
  void restartEast() {
    east.stop(SIGKILL);
    east.start();
  }
  void expectDataLoss(const std::string& id, const std::string& cause) const {
    ann.awaitOutput("bjobs -noheader -o stat " + id, "EXIT\n");
    EXPECT_THAT(ann.fields(id, "exit_reason"), AllOf(HasSubstr("TERM_DATA"), HasSubstr(cause)));
  }

  std::optional<SmallDisk> disk;
};

TEST_F(SpoolDisk, AJobThatPrintsMoreThanFitsFailsAndTheGatewayServesOn) {
  startOnDisk();
  const GatedJob other = bob.startGated("-");
  for (const char* options : {"", "-o out", "-o /dev/null -e err"}) {
    const std::string id = ann.submit(
        fmt::format("bsub {} 'echo first >&2; head -c 500M /dev/zero >&2; true'", options));
    expectDataLoss(id, "the job filled the spool's disk");
    EXPECT_EQ(bob.whereRuns(), "-");
  }
  EXPECT_THAT(ann.read("out"), AllOf(HasSubstr("TERM_DATA"), HasSubstr("\nfirst\n")));
  restartEast();
  other.release();
  bob.await(other.id, "DONE -");
}

TEST_F(SpoolDisk, OutputThatFitsOnceIsKeptWhole) {
  startOnDisk();
  const std::string id = ann.submit("bsub 'head -c 100M /dev/zero'");
  ann.await(id, "DONE -");
  EXPECT_EQ(east.output("stat -c %s disk/spool/*/kept/*/stdout"), "104857600\n");
  EXPECT_EQ(bob.whereRuns(), "-");
}

TEST_F(SpoolDisk, AnInteractiveJobIsStoppedToo) {
  startOnDisk("size=300m");
  EXPECT_NE(ann.run("bsub -I 'head -c 500M /dev/zero; true' > /dev/null").exitCode, 0);
  expectDataLoss("1", "the job filled the spool's disk");
}

TEST_F(SpoolDisk, SoIsAJobThatFillsTheSpoolWithFilesOfItsOwn) {
  startOnDisk();
  const std::string id =
      ann.submit("bsub 'while :; do cat /dev/zero >> $FERRY_JOB_SPOOL/big 2>&-; done'");
  expectDataLoss(id, "/big");
  bob.awaitOutput("bsub -K true 2>&1 && echo ran", HasSubstr("ran"));
}

TEST_F(SpoolDisk, AForwardedJobsOutputLeavesTheOriginsFloorAlone) {
  startOnDisk("size=300m");
  const std::string id = ann.submit("bsub -q away 'head -c 80M /dev/zero'");
  ann.await(id, "EXIT west");
  EXPECT_THAT(ann.output("bjobs -l " + id + " | tr -d ' \\n'"), HasSubstr("thespoolhasroomfor"));
  EXPECT_EQ(bob.whereRuns(), "-");
}

TEST_F(SpoolDisk, WithNoBlockOrInodeFreeJobsAreStoppedAndKilledAndTheGatewayRestarts) {
  startOnDisk("size=400m,nr_inodes=3000");
  const std::string first = ann.submit("bsub 'echo $$ > pid; echo begins; sleep 600'");
  const GatedJob second = bob.startGated("-");
  ann.awaitOutput("bpeek " + first, HasSubstr("begins"));
  fillDisk();
  restartEast();
  fillDisk();
  EXPECT_THAT(east.run("mkdir disk/many && cd disk/many && seq 3000 | xargs touch").err,
              HasSubstr("No space left"));

  ann.output("bstop " + first);
  ann.awaitOutput("cat /proc/$(cat pid)/stat", HasSubstr(") T "));
  ann.output("bkill " + first);
  bob.output("bkill -s KILL " + second.id);
  ann.await(first, "EXIT -");
  bob.await(second.id, "EXIT -");
  EXPECT_EQ(bob.fields(second.id, "exit_code"), "137");

  east.output("rm -r disk/filler disk/many");
  bob.awaitOutput("bsub -K true 2>&1 && echo ran", HasSubstr("ran"));
}

TEST_F(SpoolDisk, AJobWaitsForADiskThatIsFullForAMoment) {
  startOnDisk();
  const std::string id = ann.submit(
      "bsub -o out 'until [ -e go ]; do sleep 0.02; done; seq 9000; touch printed; seq 90000'");
  ann.await(id, "RUN -");
  fillDisk();
  ann.output("touch go");
  awaitThat("it prints", [&] { return std::filesystem::exists(ann.path("printed")); });
  east.output("rm disk/filler");
  ann.await(id, "DONE -");
  EXPECT_EQ(ann.line("grep -cx '[0-9][0-9]*' out"), "99000");
}

TEST_F(SpoolDisk, AJobWhoseOutputIsLostIsNotDone) {
  startOnDisk();
  const std::string id =
      ann.submit("bsub -o out 'until [ -e go ]; do sleep 0.02; done; seq 9000; true'");
  ann.await(id, "RUN -");
  fillDisk();
  ann.output("touch go");
  expectDataLoss(id, "No space left on device");
}

}  // namespace
}  // namespace ferry::test
