// Job groups: their limits, their owners and their commands.
#include <fmt/core.h>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

// The rows of bjgroup, with single blanks.
std::string jobGroupRows(const User& user, const std::string& arguments = "") {
  return user.output("bjgroup " + arguments + " | tail -n +2 | tr -s ' '");
}

using JobGroups = Federation;

TEST_F(JobGroups, ALimitHoldsAcrossClustersAndARestart) {
  start();
  const std::string me = ann.name();
  EXPECT_EQ(ann.output("bgadd -L 2 /ann/dl"), "Job group </ann/dl> is added.\n");
  const GatedJob here = ann.startGated("-", "-g /ann/dl");
  const GatedJob away = ann.startGated("west", "-q away -g /ann/dl/sub");
  const GatedJob third = ann.submitGated("-q away -g /ann/dl");
  east.stop(SIGKILL);
  start();
  ann.awaitReason(third.id, "The specified job group has reached its job limit");
  EXPECT_THAT(ann.output("ferry why " + third.id),
              AllOf(HasSubstr("2 of 2 jobs in /ann/dl"), HasSubstr("bgmod -L")));
  EXPECT_EQ(ann.line("bjgroup | head -n 1 | tr -s ' '"),
            "GROUP_NAME NJOBS PEND RUN SSUSP USUSP FINISH SLA JLIMIT OWNER");
  EXPECT_EQ(jobGroupRows(ann, "-s /ann"), fmt::format("/ann 3 1 2 0 0 0 () 2/- {0}\n"
                                                      "/ann/dl 3 1 2 0 0 0 () 2/2 {0}\n"
                                                      "/ann/dl/sub 1 0 1 0 0 0 () 1/- {0}\n",
                                                      me));
  expectRefused(ann.run("bgdel /ann"), "/ann: The job group has unfinished jobs");
  EXPECT_EQ(third.runs(), "");

  here.release();
  ann.await(third.id, "RUN west");
  ann.await(here.id, "DONE -");
  EXPECT_EQ(jobGroupRows(ann, "/ann/dl"), "/ann/dl 3 0 2 0 0 1 () 2/2 " + me + '\n');
  EXPECT_EQ(jobGroupRows(ann, "-N /ann/dl"), "/ann/dl 2 0 2 0 0 0 () " + me + '\n');
  away.release();
  third.release();
  ann.await(away.id, "DONE west");
  ann.await(third.id, "DONE west");
  EXPECT_EQ(ann.output("bgdel /ann"), "Job group /ann is deleted.\n");
  EXPECT_EQ(jobGroupRows(ann, "/ann/dl"), "/ann/dl 3 0 0 0 0 3 () 0/- " + me + '\n');
}

TEST_F(JobGroups, TheyAreInABackupAndBadRequestsAreRefused) {
  start();
  expectRefused(ann.run("bjgroup"), "No job group found");
  ann.output("bgadd -L 5 /a && bgadd /a/b && bgmod -L 0 /a/b");
  expectRefused(ann.run("bgadd /a"), "The job group already exists");
  expectRefused(ann.run("bgadd -L 6 /a/c"), "cannot exceed that of job group </a>, which is 5");
  expectRefused(ann.run("bgmod -L 1 /none"), "Job group does not exist");
  expectRefused(ann.run("bgdel /none"), "Job group does not exist");
  expectRefused(ann.run("bgadd -L -1 /c"), "Bad job group limit");
  for (const char* name : {"/", "c", "'/c d'", "/$(printf %0600d 0)"})
    expectRefused(ann.run(std::string("bgadd ") + name), "Bad job group name");

  const std::string backup = machine.dir() / "backup";
  east.output("ferry backup " + backup + " && ferry store verify " + backup);
  EXPECT_EQ(ann.output("bgdel -c /a && bgdel 0"),
            "Job group /a/b is deleted.\nJob group /a is deleted.\n");
  east.stop(SIGTERM);
  east.output("ferry restore " + backup);
  start();
  const std::string id = ann.submit("bsub -g /a/b true");
  ann.awaitReason(id, "job group has reached its job limit");
  ann.output("bgmod -Ln /a/b");
  ann.await(id, "DONE -");
}

using OwnedJobGroups = RootFederation;

TEST_F(OwnedJobGroups, NobodyLimitsJobsThatOthersDidNotPutUnderThem) {
  set(east, "Gateway", "ADMINS", "ops");
  east.write("lsb.params", section("Parameters", {"DEFAULT_JOBGROUP = /site/%u/%p"}));
  start();
  for (const char* group : {"/site", "/site/ann", "/site/ann/default"})
    expectRefused(bob.run(std::string("bgadd -L 0 ") + group), "DEFAULT_JOBGROUP may put other");
  bob.output("bgadd -L 1 /site/bob/default");
  EXPECT_EQ(jobGroupRows(bob, "/site/bob"), "/site/bob 0 0 0 0 0 0 () 0/- bob\n");
  expectRefused(bob.run("bgmod -L 0 /site"), "User permission denied");

  const std::string id = ann.submit("bsub -H -P p true");
  EXPECT_EQ(ann.fields(id, "job_group"), "/site/ann/p");
  const std::string own = ann.submit("LSB_DEFAULT_JOBGROUP=/lab/%u bsub -H true");
  EXPECT_EQ(ann.fields(own, "job_group"), "/lab/ann");
  expectRefused(bob.run("bgadd -L 0 /lab"), "other users have jobs in the group");
  bob.output("bgadd -L 3 /lab/bob");
  expectRefused(ann.run("bgmod -L 0 /lab"), "other users own groups below it");
  for (const char* command : {"bgmod -Ln /lab/bob", "bgdel /lab/bob", "bgdel -u bob 0"})
    expectRefused(ann.run(command), "User permission denied; the owner is <bob>");
  ann.output("bgmod -L 1 /lab/ann");
  ops.output("bgmod -L 2 /lab/bob && bgmod -L 9 /lab");
  EXPECT_EQ(jobGroupRows(cat, "-s /lab"),
            "/lab 1 1 0 0 0 0 () 0/9 ops\n/lab/ann 1 1 0 0 0 0 () 0/1 ann\n"
            "/lab/bob 0 0 0 0 0 0 () 0/2 bob\n");
}

}  // namespace
}  // namespace ferry::test
