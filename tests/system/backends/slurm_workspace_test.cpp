// Workspaces and containers on the nodes of real Slurm, which do not see the user's files.
#include "tests/system/support/slurm_federation.h"
#include "tests/system/support/test_image.h"

namespace ferry::test {
namespace {

class WorkspaceOnSlurm : public RootSlurmFederation {
 protected:
  void SetUp() override {
    RootSlurmFederation::SetUp();
    if (!IsSkipped())
      ann.output("mkdir -p project/sub; cd project; echo data > input; ferry workspace init");
  }

  void runOnThreeNodes(const std::string& line) const {
    const Outcome outcome = ann.run(
        "cd project; bsub -K -q away -n 3 -R 'span[ptile=1]' -oo ../out " + shellWord(line));
    EXPECT_EQ(outcome.exitCode, 0) << outcome.err << ann.read("out");
  }
};

TEST_F(WorkspaceOnSlurm, TasksOfBlaunchAndOfSrunSeeItOnEveryNode) {
  startWithoutSharedFiles();
  runOnThreeNodes(R"(set -e; blaunch 'cp input b.$SLURMD_NODENAME'
                     srun -l -N 3 --ntasks 3 -D sub sh -c 'cat ../b.* > s.$SLURMD_NODENAME; pwd > where')");
  EXPECT_EQ(ann.output(
                "cd project; ls b.* sub/s.* | xargs; cat sub/s.* | uniq -c | xargs; cat sub/where"),
            "b.s1 b.s2 b.s3 sub/s.s1 sub/s.s2 sub/s.s3\n9 data\n" + ann.path("project/sub\n"));
}

TEST_F(WorkspaceOnSlurm, NodesThatSeeLessThanTheirGatewayGetACopyAfterAll) {
  slurmOptions.nodePrefix = SlurmSandbox::withMounts("mount -t tmpfs -o mode=755 none " +
                                                     shellWord(machine.dir() / "home"));
  start();
  runOnThreeNodes("cp input copy");
  EXPECT_EQ(ann.read("project/copy"), "data\n");
}

TEST_F(WorkspaceOnSlurm, EachTaskOfAJobInAContainerHasOneOnItsNode) {
  if (const auto why = whyNoContainers(east, "apptainer")) GTEST_SKIP() << *why;
  configureQueues(
      {fmt::format("CONTAINER = apptainer[image({})]", makeImage(ann, "apptainer", "boxed"))});
  const std::string mounts = "mount -t tmpfs -o mode=755 none " + shellWord(machine.dir() / "home");
  slurmOptions.nodePrefix = SlurmSandbox::withMounts(mounts);
  startWest(fmt::format("export {} && {}", kPathWithRuntimes, mounts));
  start();
  runOnThreeNodes(
      "blaunch 'cat input /etc/edition > b.$SLURMD_NODENAME'; blaunch 'exit 5'; echo $? > code");
  EXPECT_EQ(ann.output("cd project; ls b.* | xargs; cat b.* code | xargs"),
            "b.s1 b.s2 b.s3\ndata boxed data boxed data boxed 5\n")
      << ann.read("out");
}

}  // namespace
}  // namespace ferry::test
