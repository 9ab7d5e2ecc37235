// Jobs in real Apptainer and podman containers, at home and at a peer with other disks.
#include "platform/hash.h"
#include "tests/system/support/test_image.h"
#include "tests/system/support/workspace_federation.h"

namespace ferry::test {
namespace {

class InContainer : public WorkspaceFederation, public testing::WithParamInterface<std::string> {
 protected:
  void SetUp() override {
    WorkspaceFederation::SetUp();
    if (IsSkipped()) return;
    if (const auto why = whyNoContainers(east, GetParam())) GTEST_SKIP() << *why;
    image = makeImage(ann, GetParam(), "first");
    configureQueues({fmt::format("CONTAINER = {}[image({})]", GetParam(), image)});
  }

  void TearDown() override {
    WorkspaceFederation::TearDown();
    for (const Cluster* cluster : {&east, &west}) {
      const std::string spool = fmt::format("{}/spool/{}", cluster->envDir(), Machine::kAnnsUid);
      east.output(fmt::format("rm -rf /tmp/ferry-{:016x}", digestOf(spool)));
    }
  }

  void startBoth(const std::string& mounts = "mount --bind west-home home") {
    startWithMounts(west, fmt::format("export {} && {}", kPathWithRuntimes, mounts));
    east.start(fmt::format("{} exec ferryd", kPathWithRuntimes));
    start();
  }

  std::string image;
};

TEST_P(InContainer, AJobRunsAtAPeerAsItsUserWithItsWorkspaceAndTheImageTravelsOnce) {
  inProject("echo data > input");
  startBoth();
  const std::string line =
      "cat /etc/edition input > result; echo $IMAGE_SAYS $LSB_EXEC_CLUSTER $(id -u) $(pwd -P); "
      "cat; test ! -e /etc/debian_version";
  EXPECT_EQ(runAtWest(line, "-i input"),
            fmt::format("hello west {} {}\ndata\n", Machine::kAnnsUid, ann.path("project")));
  EXPECT_EQ(inProject("cat result; stat -c %U result"), "first\ndata\nann\n");
  EXPECT_LT(bytesToRun("true"), 200'000U);

  makeImage(ann, GetParam(), "second");
  EXPECT_EQ(runAtWest("cat /etc/edition"), "second\n");
  ann.output("cd project; bsub -K -clusters east 'cat /etc/edition > at-home'");
  EXPECT_EQ(inProject("cat at-home"), "second\n");
}

TEST_P(InContainer, ExitCodesSignalsAndLimitsWorkInside) {
  startBoth();
  EXPECT_EQ(ann.run("cd project; bsub -K -q away 'exit 7'").exitCode, 7);

  const std::string id = send(
      "trap 'echo got USR1' USR1; trap 'echo tidy > tidied; exit 3' INT; echo ready; while :; do "
      "sleep 0.1; done");
  ann.awaitOutput("bpeek " + id, HasSubstr("ready"));
  ann.output("bkill -s USR1 " + id);
  ann.awaitOutput("bpeek " + id, HasSubstr("got USR1"));
  ann.output("bstop " + id);
  ann.await(id, "USUSP west");
  ann.output(fmt::format("bresume {0}; bkill {0}", id));
  ASSERT_EQ(awaitEnd(id), "EXIT");
  EXPECT_EQ(ann.fields(id, "exit_code") + ' ' + inProject("cat tidied"), "3 tidy\n");

  const std::string hungry = send("held=$(yes | head -c 300000000); sleep 100", "-M '150M!'");
  ASSERT_EQ(awaitEnd(hungry), "EXIT");
  EXPECT_THAT(story(hungry), HasSubstr("TERM_MEMLIMIT"));
}

TEST_P(InContainer, TheWorkspaceIsShownWhereItsUserCanMakeNoFolderAndTasksRunInside) {
  east.output("mkdir -m 755 site; mkdir site/deep; chown ann site/deep");
  startBoth("mount --bind west-home home && mount -t tmpfs -o mode=755 none site");
  const std::string folder = machine.dir() / "site/deep/work";
  ann.output(
      fmt::format("mkdir {0}; cd {0}; ferry workspace init; bsub -K -q away -n 2 \"blaunch 'cat "
                  "/etc/edition > task.\\$LSF_PM_TASKID'\"",
                  folder));
  EXPECT_EQ(ann.output(fmt::format("cat {}/task.*", folder)), "first\nfirst\n");
}

TEST_P(InContainer, AJobNeverRunsWithoutItsRuntimeOrItsImage) {
  set(west, "Gateway", "CONTAINER_RUNTIMES", "none");
  east.write("lsb.applications",
             section("Application",
                     {"NAME = chosen",
                      fmt::format("CONTAINER = {}[image($LSB_CONTAINER_IMAGE)]", GetParam())}));
  startBoth();
  expectRefused(ann.run("bsub -q away true"), GetParam() + " container");
  expectRefused(ann.run("bsub -app chosen true"), "LSB_CONTAINER_IMAGE");
  ann.output("LSB_CONTAINER_IMAGE=image bsub -K -app chosen 'cp /etc/edition seen'");
  EXPECT_EQ(ann.read("seen"), "first\n");
  const std::string id = ann.submit("LSB_CONTAINER_IMAGE=/missing.sif bsub -app chosen touch ran");
  ASSERT_EQ(awaitEnd(id), "EXIT");
  EXPECT_THAT(story(id), HasSubstr("/missing.sif: No such file"));
}

INSTANTIATE_TEST_SUITE_P(Of, InContainer, testing::Values("apptainer", "podman"),
                         [](const auto& one) { return one.param; });

}  // namespace
}  // namespace ferry::test
