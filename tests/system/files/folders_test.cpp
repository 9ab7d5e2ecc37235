// Where a job may run, by what a cluster sees of its folders.
#include <fmt/core.h>

#include "tests/system/support/mock_peer.h"
#include "tests/system/support/other_disk.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

using Folders = OtherDisk;

TEST_F(Folders, AnArrayThatIsNotPortableLeavesAllItsResultsAtHome) {
  startApart();
  ann.submit("bsub -J 'sweep[1-40]' 'mkdir -p sim; echo x > sim/r$LSB_JOBINDEX'");
  ann.output("bsub -K -w 'done(sweep)' 'ls sim | wc -l > count'");
  EXPECT_EQ(ann.read("count"), "40\n");
  EXPECT_FALSE(fs::exists(atWest("sim")));
}

TEST_F(Folders, AJobNeverReadsThePeersOldCopyAndWhySaysHowItCouldGo) {
  writeFile(atWest("params"), "OLD\n");
  ann.output("echo NEW > params");
  startApart();
  const GatedJob busy = ann.startGated("-");
  const std::string id = ann.submit("bsub 'cat params > answer'");
  ann.awaitOutput("ferry why " + id,
                  AllOf(HasSubstr("does not see the user's home folder"), HasSubstr("bsub -f")));
  EXPECT_THAT(ann.output("ferry doctor"),
              AllOf(HasSubstr("west does not see the folders of 1 of the 1 user"),
                    HasSubstr("1 waiting job(s) are kept at home by their files, and 0 by")));
  // The next job needs no journey to find that out.
  const std::string next = ann.submit("bsub true");
  EXPECT_THAT(ann.output("ferry why " + next), HasSubstr("does not see"));
  EXPECT_THAT(readFile(east.logFile()), Not(HasSubstr("job " + next + " goes to")));
  // What `ferry why` proposes works.
  ann.output("bmod -clusters west " + next);
  ann.await(next, "DONE west");
  busy.release();
  ann.await(id, "DONE -");
  EXPECT_EQ(ann.read("answer"), "NEW\n");
  EXPECT_FALSE(fs::exists(atWest("answer")));
}

TEST_F(Folders, SharedOnesNeedNoSettingNorTheRightToWriteNorAHome) {
  east.output("mkdir -m 755 data && rm -r home/cat");
  start();
  ann.startGated("-");
  const auto runs = [&](const std::string& user, const std::string& environment) {
    return east.output(fmt::format(
        "cd data && {} setpriv --reuid {} --regid users --clear-groups bsub -K -o /dev/null "
        "'echo $LSB_EXEC_CLUSTER $PWD > ../marks/{}' >&2 && cat ../marks/{}",
        environment, user, user, user));
  };
  const std::string there = "west " + machine.dir() / "data" + "\n";
  EXPECT_EQ(runs("ann", "HOME=/wrong"), there);
  EXPECT_EQ(runs("cat", ""), there);
  EXPECT_THAT(ann.output("ferry doctor"), HasSubstr("west sees the folders of the 2 user"));
}

TEST_F(Folders, AnAnswerThatHasGoneStaleIsCaughtAndHoldsOnlyForThatFolder) {
  ann.output("mkdir project other");
  startWithMounts(west, "true");
  start();
  const GatedJob busy = ann.startGated("-");
  ann.await(ann.submit("cd project && bsub 'echo 1 >> runs'"), "DONE west");
  east.output(
      fmt::format("nsenter -m -t {} mount -t tmpfs none {}", west.pid(), ann.path("project")));
  const std::string id = ann.submit("cd project && bsub 'echo 2 >> runs'");
  ann.awaitReason(id, "does not see the job's folder");
  ann.await(ann.submit("cd other && bsub true"), "DONE west");
  // So does a folder that `bmod` gave it, at which the gateway has to look.
  const std::string moved = ann.submit("cd other && bsub -H 'echo 3 > moved'");
  ann.output("bmod -cwd ../project " + moved + " && bresume " + moved);
  ann.awaitReason(moved, "does not see the job's folder");
  ann.output("bmod -cwd . " + moved);
  ann.await(moved, "DONE west");
  busy.release();
  ann.await(id, "DONE -");
  EXPECT_EQ(ann.read("project/runs"), "1\n2\n");
  EXPECT_EQ(ann.read("other/moved"), "3\n");
}

TEST_F(Folders, SharedFsCountsOnlyWhenBothSidesSayIt) {
  set(east, "Peer", "SHARED_FS", "Y");
  startApart();
  ann.startGated("-");
  const std::string id = ann.submit("bsub true");
  ann.awaitReason(id, "does not see");
  set(west, "Peer", "SHARED_FS", "Y");
  reconfigure(west);
  ann.await(id, "DONE west");
}

TEST_F(Folders, TwoMountsOfOneFolderAreSharedAndMountsOfTwoAreNot) {
  if (!fs::exists("/dev/fuse")) GTEST_SKIP() << "This test needs FUSE.";
  east.output("mkdir -p served/work mounted && chown ann served/work && cp -a served copy");
  const auto mounted = [&](const std::string& source) {
    return fmt::format("bindfs {0}/{1} {0}/mounted", machine.dir().path(), source);
  };
  const auto submit = [&] {
    return east.output("unshare -m sh -c " +
                       shellWord(mounted("served") +
                                 " && (cd mounted/work && setpriv --reuid ann --regid users "
                                 "--clear-groups bsub true); umount -l mounted"));
  };
  startWithMounts(west, mounted("served"));
  start();
  ann.startGated("-");
  submit();
  ann.await("2", "DONE west");
  west.stop(SIGTERM);
  startWithMounts(west, mounted("copy"));
  submit();
  ann.awaitReason("3", "does not see the job's folder");
}

TEST_F(Folders, AMissingCwdEndsTheJobWhereverItGoes) {
  startApart();
  for (const std::string options : {"-cwd /no/such/folder", "-q away -cwd /no/such/folder",
                                    "-q away -cwd missing", "-cwd missing -f 'result < made'"}) {
    const Outcome outcome =
        ann.run(fmt::format("bsub -K {} -oo out 'touch {}'", options, machine.dir() / "marks/ran"));
    EXPECT_EQ(outcome.exitCode, 2) << options;
    EXPECT_THAT(ann.output("cat out; rm out"), HasSubstr("TERM_CWD_NOTEXIST")) << options;
  }
  EXPECT_FALSE(fs::exists(machine.dir() / "marks/ran"));
  EXPECT_FALSE(fs::exists(ann.path("missing")));
}

TEST_F(Folders, AnAbsoluteCwdOfAJobThatWasSentAwayIsTheExecutorsOwn) {
  east.output("install -d -o ann west-home/ann/only-there");
  startApart();
  ann.output(fmt::format("bsub -K -clusters west -cwd {} -o out 'echo there > made; echo said'",
                         ann.path("only-there")));
  EXPECT_EQ(readFile(atWest("only-there/made")), "there\n");
  EXPECT_THAT(ann.read("out"), HasSubstr("\nsaid\n"));
  EXPECT_FALSE(fs::exists(ann.path("only-there")));
}

TEST_F(Folders, EachWayOfBeingPortableLeadsToAPrivateFolder) {
  east.append("lsb.queues",
              queueSection("loose", {"SNDJOBS_TO = normal@west", "PORTABLE_JOBS = y"}));
  writeFile(atWest("params"), "OLD\n");
  startApart();
  ann.startGated("-");
  ann.output("touch in");
  for (const std::string options :
       {"-q away", "-clusters west", "-m west", "-f 'in >'", "-q loose"}) {
    const std::string id = ann.submit("bsub " + options + " 'test ! -e params'");
    ann.await(id, "DONE west");
    EXPECT_THAT(story(id), HasSubstr("private folder")) << options;
  }
  ann.awaitReason(ann.submit("bsub -clusters 'east west' true"), "does not see");
}

TEST_F(Folders, APeerOfTheLastReleaseIsSentOnlyWhatIsSafeThere) {
  east.start();
  ann.startGated("-");
  const std::string bound = ann.submit("bsub true");
  const std::string withProgram = ann.submit("bsub -q away ./program");
  const std::string safe = ann.submit("HF_TOKEN=hidden bsub -q away true");
  MockPeer peer(west, east);
  peer.revision = 0;
  peer.greet();
  const Forward forward = peer.takeJob();
  EXPECT_EQ(std::to_string(forward.key.id.value), safe);
  EXPECT_THAT(forward.details->workDir, testing::StartsWith("/dev/null/"));
  EXPECT_THAT(peer.read(forward.key, Part::Environment).bytes,
              AllOf(HasSubstr("PATH="), Not(HasSubstr("hidden"))));
  for (const std::string& id : {bound, withProgram}) ann.awaitReason(id, "release is too old");
}

TEST_F(RootSlurmFederation, TheNodeDecidesWhatAClusterSeesAndNotItsGateway) {
  slurmOptions.nodePrefix =
      SlurmSandbox::withMounts("mount -t tmpfs none " + shellWord(ann.path("project")));
  ann.output("mkdir project");
  start();
  const GatedJob busy = ann.startGated("-");
  const std::string id = ann.submit("cd project && bsub 'echo $LSB_EXEC_CLUSTER > where'");
  ann.awaitReason(id, "does not see the job's folder");
  ann.await(ann.submit("bsub true"), "DONE west");
  busy.release();
  ann.await(id, "DONE -");
  EXPECT_EQ(ann.read("project/where"), "east\n");
}

}  // namespace
}  // namespace ferry::test
