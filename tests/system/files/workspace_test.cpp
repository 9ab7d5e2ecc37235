// A workspace travels with its jobs, and what they change comes home.
#include <csignal>

#include "tests/support/mounts.h"
#include "tests/system/support/workspace_federation.h"

namespace ferry::test {
namespace {

using Workspaces = WorkspaceFederation;

TEST_F(Workspaces, AJobFindsTheTreeUnderItsPathAndItsChangesAreHomeWhenItIsDone) {
  inProject(
      R"sh(mkdir -p src/deep empty gone/inner; echo one > src/a; echo two > src/deep/b; echo x > gone/inner/c
               printf '#!/bin/sh\necho ran\n' > run; chmod 750 run; chmod 444 src/a; chmod 700 empty
               ln -s src/a link; ln -s /nowhere dangling; : > nothing; echo odd > "$(printf 'caf\351 \n.txt')"
               touch -d '2001-02-03 04:05:06.123456789' src/a run)sh");
  startApart();
  EXPECT_EQ(runAtWest(kDescribeTree), inProject(kDescribeTree));
  EXPECT_EQ(runAtWest("pwd; /bin/pwd -P; id -un; ./run"),
            fmt::format("{0}\n{0}\nann\nran\n", ann.path("project")));

  const std::string afterwards = runAtWest(fmt::format(
      "rm -r gone link; echo more >> src/deep/b; mkdir -p new/dir; seq 30000 > new/dir/n; chmod "
      "600 run; "
      "rm nothing; mkdir nothing; rmdir empty; ln -s run empty; touch -d 2020-01-01 src/a; {}",
      kDescribeTree));
  EXPECT_EQ(inProject(kDescribeTree), afterwards);
  EXPECT_EQ(east.output("ls -A west-home/ann"), "");
}

TEST_F(Workspaces, AJobSubmittedBelowItOrThroughALinkFindsTheSamePaths) {
  ann.output("mkdir -p project/sub; echo top > project/top; ln -s project short");
  startApart();
  ann.output("cd short/sub && bsub -K -q away 'cat ../top $PWD/../top > seen; echo $PWD >> seen'");
  EXPECT_EQ(ann.read("project/sub/seen"), "top\ntop\n" + ann.path("short/sub") + '\n');
}

TEST_F(Workspaces, WestsOwnFolderOfThatPathIsNeitherSeenNorChanged) {
  east.output(
      "cd west-home/ann && mkdir project && echo old > project/data && chown -R ann project");
  inProject("echo new > data");
  startApart();
  runAtWest("cp data copy; echo changed > data");
  EXPECT_EQ(inProject("cat copy data"), "new\nchanged\n");
  EXPECT_EQ(east.output("cd west-home/ann/project; ls -A; cat data"), "data\nold\n");
}

TEST_F(Workspaces, ItIsShownWhereItsUserCanMakeNoFolderAndNothingBesideItIsLost) {
  inProject("echo here > data");
  startWestWithoutSharedFiles();
  start();
  EXPECT_EQ(runAtWest("cat data; pwd -P; ! touch ../beside 2>/dev/null"),
            "here\n" + ann.path("project") + '\n');
}

TEST_F(Workspaces, AClusterThatSeesTheFolderCopiesNothing) {
  inProject(randomFile("data", 8));
  start();
  EXPECT_LT(bytesToRun("stat -c %i data > inode"), 100'000U);
  EXPECT_EQ(inProject("cat inode"), inProject("stat -c %i data"));
}

TEST_F(Workspaces, AJobSeesTheResultsOfThoseThatItDependsOn) {
  startApart();
  const std::string first = send("echo $LSB_JOBINDEX > part.$LSB_JOBINDEX", "-H -J 'fan[1-4]'");
  const std::string paired = send("cp part.$LSB_JOBINDEX next.$LSB_JOBINDEX",
                                  fmt::format("-J 'pair[1-4]' -w 'done({}[*])'", first));
  const std::string merge = send("cat next.* > all", fmt::format("-w 'done({})'", paired));
  ann.output("bresume " + first);
  ASSERT_EQ(awaitEnd(merge), "DONE");
  EXPECT_EQ(inProject("cat all"), "1\n2\n3\n4\n");

  inProject("echo 0 > count");
  const std::string serial = send("echo $(($(cat count) + 1)) > count", "-J 'step[1-4]%1'");
  ann.output(fmt::format("bwait -w 'ended({})'", serial));
  EXPECT_EQ(inProject("cat count; ls count*"), "4\ncount\n");
}

TEST_F(Workspaces, NeitherVersionOfAFileThatChangedAtBothEndsIsLost) {
  inProject("for name in both same removed edited; do echo old > $name; done");
  startApart();
  const GatedJob job = startBetween("true",
                                    "echo job > both; echo equal > same; rm edited; echo job > "
                                    "removed; echo job > new; echo fine > other");
  inProject("echo home > both; echo equal > same; echo home > edited; rm removed; echo home > new");
  job.release();
  ASSERT_EQ(awaitEnd(job.id), "EXIT");
  EXPECT_THAT(story(job.id), AllOf(HasSubstr("TERM_DATA"), HasSubstr("both.conflict." + job.id)));
  EXPECT_EQ(
      inProject("grep . *"),
      fmt::format("both:home\nboth.conflict.{0}:job\nedited:home\nnew:home\nnew.conflict.{0}:job\n"
                  "other:fine\nremoved.conflict.{0}:job\nsame:equal\n",
                  job.id));
}

TEST_F(Workspaces, JobsThatAppendLinesToOneLogDoNotConflict) {
  inProject("echo start > history");
  startApart();
  const std::string id = send(
      "echo job $LSB_JOBINDEX >> history; echo job $LSB_JOBINDEX >> new.log; echo same >> new.log",
      "-J 'many[1-12]'");
  ann.output(fmt::format("bwait -w 'ended({})'", id));
  EXPECT_EQ(ann.output("bjobs -noheader -o stat " + id + " | sort -u"), "DONE\n");
  EXPECT_EQ(
      inProject("head -1 history; sort -u history | wc -l; wc -l < history; wc -l < new.log; ls"),
      "start\n13\n13\n24\nhistory\nnew.log\n");
}

TEST_F(Workspaces, AScriptThatAppendsToANewFileMarksItAsALog) {
  inProject("echo 'touch notes; echo $1 >> results.tsv' > run.sh; echo old > notes");
  startApart();
  const GatedJob job = startBetween("sh run.sh job", "true");
  inProject("sh run.sh home; echo new >> notes");
  job.release();
  ASSERT_EQ(awaitEnd(job.id), "DONE") << story(job.id);
  EXPECT_EQ(inProject("cat results.tsv notes; ls"),
            "home\njob\nold\nnew\nnotes\nresults.tsv\nrun.sh\n");
}

TEST_F(Workspaces, FilesThatAreWrittenAfreshAreNeverJoined) {
  inProject("mkdir log; : > empty.csv; echo id > rows.csv");
  startApart();
  const auto writes = [](const char* who) {
    return fmt::format(
        "echo {0} > empty.csv; printf 'id\\n{0}\\n' > rows.csv; echo {0} >best.log; echo {0} | dd "
        "status=none of=log/best.json; echo same | dd status=none of=log/same",
        who);
  };
  const GatedJob job = startBetween("true", writes("job"));
  inProject(writes("home"));
  job.release();
  ASSERT_EQ(awaitEnd(job.id), "EXIT");
  EXPECT_EQ(inProject("cat empty.csv rows.csv best.log log/best.json log/same | xargs"),
            "home id home home home same\n");
  EXPECT_EQ(inProject("cat *.conflict.* log/*.conflict.* | xargs"), "job job id job job\n");
}

TEST_F(Workspaces, ReplacingAFileLeavesItsOtherNamesAsTheyAre) {
  inProject(
      "echo a | tee longer > closed; chmod 644 closed; touch -d yesterday *; cp -al . ../snapshot");
  startApart();
  runAtWest("sed -i '$a b' longer; cp closed new; chmod 600 new; mv new closed");
  EXPECT_EQ(inProject("cat longer; stat -c %a closed"), "a\nb\n600\n");
  EXPECT_EQ(ann.output("cd snapshot; cat longer; stat -c %a closed"), "a\n644\n");
}

TEST_F(Workspaces, JobsThatOnlyAskGitDoNotConflict) {
  inProject(
      "git init -q; echo a > a; git add .; git -c user.name=ann -c user.email=ann@localhost commit "
      "-qm first");
  startApart();
  const GatedJob job = startBetween("git describe --always --dirty > version", "true");
  runAtWest("git status --short");
  inProject("echo b > b; git add b");
  job.release();
  ASSERT_EQ(awaitEnd(job.id), "DONE") << story(job.id);
  EXPECT_EQ(inProject("git status --short"), "A  b\n?? version\n");
}

TEST_F(Workspaces, AJobCanChangeAReadOnlyFolderThatItOpensUp) {
  inProject("mkdir -p kept gone/deep; echo 1 | tee kept/a > gone/deep/a; chmod -R a-w kept gone");
  startApart();
  const std::string afterwards = runAtWest(
      fmt::format("chmod -R u+w kept gone; echo 2 > kept/b; rm -r gone kept/a; chmod a-w kept; {}",
                  kDescribeTree));
  EXPECT_EQ(inProject(kDescribeTree), afterwards);
}

TEST_F(Workspaces, WhatAnInnerWorkspaceLeavesOutStaysAndAFolderThatIsLeftOutIsNoPartOfIt) {
  inProject(
      "mkdir -p inner/sub scratch; echo scratch/ > .ferry-workspace; echo key > "
      "inner/.ferry-workspace; touch key inner/sub/key .ferry.env");
  startApart();
  EXPECT_EQ(runAtWest("find . -type f | sort | xargs"),
            "./.ferry-workspace ./.ferry.env ./inner/.ferry-workspace ./key\n");
  const GatedJob busy = ann.startGated("-");
  const std::string id = ann.submit("cd project/scratch; bsub 'echo ran > result'");
  ann.awaitOutput("ferry why " + id, HasSubstr("does not see"));
  busy.release();
  ASSERT_EQ(awaitEnd(id), "DONE");
  EXPECT_EQ(inProject("cat scratch/result"), "ran\n");
}

TEST_F(Workspaces, AFileThatTheJobWroteAgainAsItWasIsNotLost) {
  inProject("echo same | tee removed > edited; touch -d yesterday *");
  startApart();
  const GatedJob job = startBetween("true", "echo same | tee removed > edited");
  inProject("rm removed; echo home > edited");
  job.release();
  ASSERT_EQ(awaitEnd(job.id), "EXIT");
  EXPECT_EQ(
      inProject("grep . *"),
      fmt::format("edited:home\nedited.conflict.{0}:same\nremoved.conflict.{0}:same\n", job.id));
}

TEST_F(Workspaces, AJobChangesNeitherTheMarkerNorWhatItLeavesOutAndTheRestArrives) {
  inProject("echo key > .ferry-workspace");
  startApart();
  const GatedJob job =
      startBetween("true", ": > .ferry-workspace; mkdir tmp; echo job | tee tmp/x > result");
  inProject("echo tmp/ >> .ferry-workspace");
  job.release();
  ASSERT_EQ(awaitEnd(job.id), "EXIT");
  EXPECT_THAT(story(job.id),
              HasSubstr(".ferry-workspace is not among the files that a job may change"));
  EXPECT_EQ(inProject("cat .ferry-workspace; grep -rH . *"), "key\ntmp/\nresult:job\n");
}

TEST_F(Workspaces, FerryFollowsALinkThatCameFromAJobOnlyWithinTheTree) {
  ann.output(
      "mkdir outside project/in project/real; echo safe > outside/file; ln -s ../outside "
      "project/mine");
  startApart();
  const std::string planter = send(
      "ln -s ../outside/file out; ln -s ../../outside in/x; ln -s . here; ln -s here/.. up; ln -s "
      "real logs",
      "-oo out");
  std::ignore = awaitEnd(planter);
  EXPECT_THAT(story(planter), HasSubstr("came back from a job and leads out of"));
  for (const char* options :
       {"-f 'in > given'", "-i up/outside/file", "-f 'out < made'", "-f 'in/x < dir'"}) {
    const std::string id = send("mkdir dir; echo job | tee made > dir/file", options);
    EXPECT_EQ(awaitEnd(id), "EXIT") << options;
    EXPECT_THAT(story(id), HasSubstr("came back from a job")) << options;
  }
  EXPECT_EQ(ann.output("grep -r . outside"), "outside/file:safe\n");

  inProject("touch -h out");
  for (const char* file : {"logs/a", "mine/b", "out"}) {
    EXPECT_EQ(awaitEnd(send("echo printed", fmt::format("-o {}", file))), "DONE");
    EXPECT_EQ(inProject(fmt::format("grep -c ^printed {}", file)), "1\n");
  }
}

TEST_F(Workspaces, WhatIsLeftOutStaysAtHomeOrWaitsForFetch) {
  inProject(
      R"(printf '*.tmp\r\n/big/\r\n!keep.tmp\r\n' > .ferry-workspace; mkdir big; echo a | tee big/x a.tmp keep.tmp)");
  startApart();
  const std::string id = send("ls > seen; mkdir big; echo job | tee big/y > a.tmp");
  ASSERT_EQ(awaitEnd(id), "DONE");
  EXPECT_EQ(inProject("cat seen a.tmp; ls big"), "keep.tmp\nseen\na\nx\n");
  EXPECT_THAT(story(id), HasSubstr("ferry fetch " + id));
  EXPECT_EQ(ann.output(fmt::format("ferry fetch {} got >&2; cd got; grep -r . | sort", id)),
            "a.tmp:job\nbig/y:job\n");

  EXPECT_EQ(runAtWest("cat big/x; echo made > b.tmp", "-f 'big >' -f 'b.tmp <' -f 'seen >'"),
            "a\n");
  EXPECT_EQ(inProject("cat b.tmp big/x; ls seen"), "made\na\nseen\n");
}

TEST_F(Workspaces, TheCommandsAroundAJobAndItsTasksSeeItToo) {
  startApart();
  runAtWest("blaunch 'cat before > task.$LSF_PM_TASKID'",
            "-n 2 -cwd run.%J -E 'echo pre > before' -Ep 'cat task.* > after'");
  EXPECT_EQ(inProject("cat run.1/after"), "pre\npre\n");
}

TEST_F(Workspaces, WhatAKilledOrRequeuedJobWroteComesHomeAsItWouldStayThere) {
  startApart();
  const GatedJob job = startBetween("echo run >> runs.log", "true");
  ann.output("brequeue " + job.id);
  awaitThat("it runs again", [&] { return job.runs() == "west\nwest\n"; });
  ann.output("bkill " + job.id);
  ASSERT_EQ(awaitEnd(job.id), "EXIT");
  EXPECT_EQ(inProject("cat runs.log"), "run\nrun\n");
}

TEST_F(Workspaces, ACrashOfEitherGatewayLosesAndRepeatsNothing) {
  inProject("echo start > run.log; " + randomFile("data", 24));
  startApart();
  const std::string id = send(
      "echo $LSB_JOBINDEX >> run.log; mkdir out.$LSB_JOBINDEX; split -b 300K data "
      "out.$LSB_JOBINDEX/",
      "-J 'many[1-8]'");
  for (const char* made : {"1", "3", "5"}) {
    ann.awaitOutput(fmt::format("test $(ls -d project/out.* | wc -l) -ge {} && echo so", made),
                    "so\n");
    east.stop(SIGKILL);
    west.stop(SIGKILL);
    startApart();
  }
  ann.output(fmt::format("bwait -w 'ended({})'", id));
  EXPECT_EQ(ann.output("bjobs -noheader -o stat " + id + " | sort -u"), "DONE\n");
  EXPECT_EQ(inProject("sort run.log | xargs; for out in out.*; do cat $out/* | cmp - data; done; "
                      "find . -name '.ferry.*'"),
            "1 2 3 4 5 6 7 8 start\n");
}

TEST_F(Workspaces, AClusterThatCannotMountItIsNoCandidateAndSaysSo) {
  set(west, "Gateway", "WORKSPACES", "N");
  set(west, "Gateway", "CONTAINER_RUNTIMES", "none");
  startApart();
  const GatedJob busy = ann.startGated("-");
  const std::string id = ann.submit("cd project && bsub 'echo ran > result'");
  ann.awaitOutput("ferry why " + id, HasSubstr("cannot show a copy of the workspace"));
  EXPECT_THAT(east.run("ferry doctor").out, HasSubstr("west cannot show a copy of a workspace"));
  EXPECT_THAT(inProject("ferry workspace status"), HasSubstr("cannot show a copy"));
  set(west, "Gateway", "WORKSPACES", "");
  reconfigure(west);
  ann.await(id, "DONE west");
  EXPECT_EQ(inProject("cat result"), "ran\n");
}

TEST_F(Workspaces, ANodeThatAllowsNoNamespaceGivesTheJobBack) {
  set(west, "Gateway", "WORKSPACES", "Y");
  // The kernel allows no user namespace below a changed root.
  west.start(
      "exec unshare -m sh -c 'mount --bind west-home home && mkdir root && mount --rbind / root && "
      "exec /usr/sbin/chroot root ferryd'");
  start();
  const std::string id = send("echo ran > result");
  ann.awaitOutput("ferry why " + id, HasSubstr("could not show a copy of the workspace"));
  EXPECT_EQ(inProject("ls"), "");
}

TEST_F(Workspaces, ASocketIsLeftOutASetIdBitIsDroppedAndAnUnreadableFileIsNamed) {
  inProject(
      "mkfifo pipe; echo x > tool; chmod 6755 tool; python3 -c 'import socket; "
      "socket.socket(socket.AF_UNIX).bind(\"socket\")'");
  startApart();
  EXPECT_EQ(runAtWest("ls; stat -c %a tool; cp tool mine; chmod 4755 mine; mkfifo other"),
            "tool\n755\n");
  EXPECT_EQ(inProject("stat -c '%n %a' mine tool; ls"),
            "mine 755\ntool 6755\nmine\npipe\nsocket\ntool\n");

  inProject("echo x > secret; chmod 0 secret");
  const std::string id = send("true");
  ASSERT_EQ(awaitEnd(id), "EXIT");
  EXPECT_THAT(story(id), HasSubstr("secret: Permission denied"));
}

TEST_F(Workspaces, NothingIsWrittenThroughALinkThatHomeHasInTheMeantime) {
  ann.output("mkdir outside project/out; echo safe > outside/file; echo old > project/file");
  startApart();
  const GatedJob job = startBetween("true", "echo job > out/file; echo job > file");
  inProject("rmdir out; ln -s ../outside out; ln -sf ../outside/file file");
  job.release();
  ASSERT_EQ(awaitEnd(job.id), "EXIT");
  EXPECT_EQ(ann.output("grep -r . outside"), "outside/file:safe\n");
  EXPECT_EQ(inProject("cat file.conflict.*"), "job\n");
  EXPECT_EQ(
      ann.output("cat $(bjobs -UF " + job.id + " | grep -o '/[^ ]*/changes' | head -1)/out/file"),
      "job\n");
}

TEST_F(Workspaces, AFileThatKeepsGrowingArrivesAsItOnceWas) {
  startApart();
  const auto writer =
      ann.spawn("cd project; i=0; while :; do i=$((i + 1)); echo $i; done > growing");
  ann.awaitOutput("find project -name growing -size +100k", HasSubstr("growing"));
  EXPECT_EQ(runAtWest("seq $(wc -l < growing) | cmp - growing && echo whole"), "whole\n");
}

TEST_F(Workspaces, OnAFullDiskAtHomeTheJobsFilesAreKeptAndNoneIsHalfWritten) {
  const SmallDisk disk(ann.path("small"), "size=2m,uid=61001");
  ann.output("cd small; ferry workspace init; echo old > result");
  startApart();
  const std::string id = ann.submit("cd small; bsub -q away 'head -c 4M /dev/zero > result'");
  ASSERT_EQ(awaitEnd(id), "EXIT");
  EXPECT_THAT(story(id), AllOf(HasSubstr("TERM_DATA"), HasSubstr("No space left")));
  EXPECT_EQ(ann.output("ls -A small; cat small/result"), ".ferry-workspace\nresult\nold\n");
  EXPECT_EQ(
      ann.output("wc -c < $(bjobs -UF " + id + " | grep -o '/[^ ]*/changes' | head -1)/result"),
      "4194304\n");
}

TEST_F(Workspaces, OnePastItsBoundIsRefusedWithItsLargestFolders) {
  inProject("mkdir raw; truncate -s 101G raw/sparse");
  startApart();
  expectRefused(ann.run("cd project; bsub true"),
                "has more than 100 GiB; the largest parts are raw/ (101.0 GiB)");
  inProject("echo raw/ >> .ferry-workspace");
  EXPECT_EQ(runAtWest("ls"), "");
}

TEST_F(Workspaces, AMarkerOfAnotherUserCountsOnlyInThatUsersOwnClosedFolder) {
  east.output("mkdir -m 1777 common; mkdir -m 755 bobs; chown bob bobs");
  const std::string common = machine.dir() / "common";
  const std::string bobs = machine.dir() / "bobs";
  bob.output(fmt::format("ferry workspace init {}; ferry workspace init {}", common, bobs));
  startApart();
  expectRefused(ann.run("ferry workspace status " + common), "is in no workspace", 1);
  expectRefused(ann.run("ferry workspace init " + common), "another user's", 1);
  EXPECT_THAT(ann.output("ferry workspace status " + bobs), HasSubstr("The workspace is " + bobs));
}

TEST_F(Workspaces, AJobInACopyCannotSubmitIntoIt) {
  startApart();
  EXPECT_THAT(runAtWest("! bsub true 2>&1"), HasSubstr("has only a copy of the workspace"));
}

}  // namespace
}  // namespace ferry::test
