// `bsub -f` and `-i` between real gateways.
#include <fmt/core.h>

#include "schema/bounds.h"
#include "tests/system/support/slurm_federation.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

// West sees none of the users' files, so jobs run there in private folders. Only west dials.
class Files : public RootFederation {
 protected:
  void SetUp() override {
    RootFederation::SetUp();
    if (IsSkipped()) return;
    set(east, "Peer", "ADDRESS", "");
    startWestWithoutSharedFiles();
    start();
  }

  // Submits to west, and returns the job's id once it is in `state`.
  static std::string runAway(const User& user, const std::string& arguments,
                             const std::string& state = "DONE") {
    std::string id = user.submit("bsub -q away " + arguments);
    user.await(id, state + " west");
    return id;
  }

  static std::string story(const User& user, const std::string& id) {
    return user.output("bjobs -UF " + id);
  }
};

TEST_F(Files, StandardInputComesFromTheOrigin) {
  ann.output("seq 200000 > in.1");
  runAway(ann, "-i in.%J -e copy -o /dev/null 'cat >&2'");
  EXPECT_EQ(ann.run("cmp in.1 copy").exitCode, 0);
}

TEST_F(Files, StandardInputThatTheOriginLacksIsOpenedAtTheExecutor) {
  runAway(ann, "-i /dev/zero -o out 'head -c 7 | wc -c'");
  EXPECT_THAT(ann.read("out"), HasSubstr("\n7\n"));
  EXPECT_THAT(story(ann, runAway(ann, "-i absent cat", "EXIT")),
              HasSubstr("absent: No such file or directory"));
}

TEST_F(Files, EachOperatorCopiesItsWayAndLeavesNothingBehind) {
  ann.output(
      "printf '#!/bin/sh\\necho ran\\n' > tool; chmod 750 tool; : > empty; mkdir data results;"
      "echo one > data/both; echo old > log; echo stale > made");
  runAway(ann,
          "-f 'tool > bin/t.%J' -f 'empty >' -f 'data/both ><' -f 'log << news' -f 'made <' "
          "-f 'results < mode' -o /dev/null "
          "'bin/t.1 > made; cat empty && echo two >> data/both; echo new > news; "
          "stat -c %a bin/t.1 > mode; chmod 604 mode; exit 3'",
          "EXIT");
  EXPECT_EQ(ann.fields("1", "exit_code"), "3");
  EXPECT_EQ(ann.read("made"), "ran\n");
  EXPECT_EQ(ann.read("data/both"), "one\ntwo\n");
  EXPECT_EQ(ann.read("log"), "old\nnew\n");
  EXPECT_EQ(ann.read("results/mode"), "750\n");
  EXPECT_EQ(ann.line("stat -c '%U %a' results/mode"), "ann 604");
  awaitEmptySpools();
}

TEST_F(Files, TheJobsOwnStreamsCanBeNamedAsInLsf) {
  ann.output("echo data > first");
  runAway(ann, "-f 'first > given' -i given -o out -f 'out < out' -f 'bare < out' cat");
  EXPECT_THAT(ann.read("out"), AllOf(HasSubstr("Successfully completed"), HasSubstr("\ndata\n")));
  EXPECT_EQ(ann.read("bare"), "data\n");
}

TEST_F(Files, NamesThatClimbStayInTheJobsOwnScratchFolder) {
  ann.output("echo data > in");
  runAway(ann,
          "-f 'in > ../in' -f 'res < ../../res' -f 'where < ../where' -i ../in -o /dev/null "
          "'cat > ../../res; (cd ../..; pwd -P) > ../where'");
  EXPECT_EQ(ann.read("res"), "data\n");
  EXPECT_THAT(ann.read("where"), HasSubstr("/scratch/east."));
  EXPECT_EQ(east.output("find west/spool/*/scratch -mindepth 1"), "");
}

TEST_F(Files, TheReportFollowsTheResultsAndNamesThoseThatFailed) {
  runAway(ann, "-f 'out << res' -f 'never <' -f 'no/folder < res' -o out 'echo result > res'",
          "EXIT");
  EXPECT_THAT(ann.read("out"), AllOf(testing::StartsWith("result\nSender:"),
                                     HasSubstr("Unable to copy <never> back to <never>"),
                                     HasSubstr("Unable to copy <res> back to <no/folder>")));
}

TEST_F(Files, OddNamesArriveUnchanged) {
  const std::string name = "-a 'b\" %c\n$d";
  ann.output("echo odd > " + shellWord("./" + name));
  runAway(ann, fmt::format("-f {} -o out 'ls; for f in ./*; do echo more >> \"$f\"; done'",
                           shellWord(name + " ><")));
  EXPECT_THAT(ann.read("out"), HasSubstr("\n" + name + "\n"));
  EXPECT_EQ(ann.read(name), "odd\nmore\n");
}

TEST_F(Files, AnInputThatCannotBeReadFailsTheJobWithTheCause) {
  bob.output("echo private > secret; chmod 600 secret");
  ann.output("mkfifo pipe; truncate -s 15T vast");
  const std::string ran = machine.dir() / "marks/ran";
  const auto fails = [&](const std::string& option) {
    return story(ann, runAway(ann, option + " touch " + ran, "EXIT"));
  };
  EXPECT_THAT(fails("-f 'absent >'"),
              AllOf(HasSubstr(ann.path("absent")), HasSubstr("No such file or directory")));
  EXPECT_THAT(fails("-f 'pipe >'"), HasSubstr("Not a regular file"));
  EXPECT_THAT(fails("-f '" + bob.path("secret") + " > x'"), HasSubstr("Permission denied"));
  EXPECT_THAT(fails("-i " + bob.path("secret")), HasSubstr("Permission denied"));
  if (fs::space(machine.dir().path()).available < fs::file_size(ann.path("vast"))) {
    EXPECT_THAT(fails("-f 'vast >'"), HasSubstr("the spool has room for"));
  }
  EXPECT_FALSE(fs::exists(ran));
}

TEST_F(Files, AFileThatCannotComeBackIsKeptAndTheOthersStillCome) {
  const std::string id =
      runAway(ann,
              fmt::format("-f 'never <' -f '{} < result' -f 'good < result' 'echo 42 > result'",
                          bob.path("taken")),
              "EXIT");
  EXPECT_EQ(ann.read("good"), "42\n");
  EXPECT_FALSE(fs::exists(bob.path("taken")));
  const std::string kept = east.output("printf %s $PWD/east/spool/*/kept/*/back.2");
  EXPECT_EQ(readFile(kept), "42\n");
  EXPECT_THAT(story(ann, id), AllOf(HasSubstr("never"), HasSubstr("No such file or directory"),
                                    HasSubstr("Permission denied"), HasSubstr(kept)));
  EXPECT_THAT(story(bob, id), AllOf(Not(HasSubstr("never")), Not(HasSubstr("taken"))));
}

// A gateway is stopped while a file is on its way, so that what follows is surely in mid-transfer.
class LargeFile : public Files {
 protected:
  static constexpr std::uint64_t kBytes = 128 * bounds::kMiB;

  // The file is too large for the caches, and so travels as it is.
  LargeFile() {
    for (Cluster* cluster : {&east, &west}) set(*cluster, "Gateway", "CACHE_GB", "0.01");
  }

  void SetUp() override {
    Files::SetUp();
    if (!IsSkipped()) ann.output(fmt::format("head -c {} /dev/urandom > big", kBytes));
  }

  // Returns the path of the spool file that matches `pattern`, once part of it is safely there.
  std::string stopMidway(const Cluster& sender, std::string_view pattern) const {
    // The shell lets the sender run only in short bursts.
    std::string path = east.output(
        fmt::format("while kill -STOP {0}; set -- $PWD/{1}.arrived; [ ! -L \"$1\" ]; do "
                    "kill -CONT {0}; sleep 0.01; done; printf %s \"${{1%.arrived}}\"",
                    sender.pid(), pattern));
    EXPECT_LT(fs::file_size(path), kBytes);
    return path;
  }

  void restart(Cluster& cluster) {
    cluster.stop(SIGKILL);
    &cluster == &west ? startWestWithoutSharedFiles() : cluster.start();
  }

  // A transfer that began again would write over this.
  static void markArrivedPart(const std::string& path) {
    std::fstream(path, std::ios::in | std::ios::out).seekp(bounds::kMiB) << "resumed";
  }

  static constexpr std::string_view kInbound = "west/spool/*/east.*/in.1";
  static constexpr std::string_view kHomebound = "east/spool/*/kept/east.*/back.1";
};

TEST_F(LargeFile, GoesOnWhereItWasAfterEitherGatewayIsKilled) {
  const std::string id = ann.submit("bsub -q away -f 'big ><' true");
  const std::string inbound = stopMidway(east, kInbound);
  markArrivedPart(inbound);
  restart(west);
  restart(east);
  const std::string homebound = stopMidway(west, kHomebound);
  ann.output("cp big expected");
  markArrivedPart(ann.path("expected"));
  for (const std::string& path : {homebound, ann.path("expected")}) {
    std::fstream(path, std::ios::in | std::ios::out).seekp(2 * bounds::kMiB) << "twice";
  }
  restart(east);
  restart(west);
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.run("cmp big expected").exitCode, 0);
}

TEST_F(LargeFile, GoesOnWhereItWasAfterACut) {
  const std::string id =
      ann.submit("bsub -q away -f 'big >' -o out 'grep -ac resumed big; wc -c big'");
  markArrivedPart(stopMidway(east, kInbound));
  set(west, "Peer", "ADDRESS", "");
  reconfigure(west);
  ::kill(east.pid(), SIGCONT);
  ann.awaitOutput("bclusters", HasSubstr("disc"));
  set(west, "Peer", "ADDRESS", fmt::format("127.0.0.1:{}", east.port()));
  reconfigure(west);
  ann.await(id, "DONE west");
  EXPECT_THAT(ann.read("out"), HasSubstr(fmt::format("\n1\n{} big\n", kBytes)));
}

TEST_F(LargeFile, IsAppendedOnceThoughGatewaysAreKilled) {
  ann.output("echo head > log");
  const std::string id = ann.submit("bsub -q away -f 'log << big' -f 'big >' true");
  stopMidway(east, "west/spool/*/east.*/in.2");
  restart(east);
  stopMidway(west, kHomebound);
  restart(west);
  awaitThat("the append begins", [&] { return fs::file_size(ann.path("log")) > 5; });
  restart(east);
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.run("(echo head; cat big) | cmp - log").exitCode, 0);
}

TEST_F(LargeFile, StartsOverIfItChanges) {
  const std::string id = ann.submit("bsub -q away -f 'big >' -f 'seen <' 'cp big seen'");
  stopMidway(east, kInbound);
  ann.output("seq 300000 > big");
  ::kill(east.pid(), SIGCONT);
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.run("cmp big seen").exitCode, 0);
}

TEST_F(LargeFile, DoesNotKeepItsJobAtAnExecutorThatIsDrained) {
  const std::string id = ann.submit("bsub -q away -f 'big >' -f 'seen <' 'cp big seen'");
  stopMidway(east, kInbound);
  west.output("ferry drain");
  ::kill(east.pid(), SIGCONT);
  ann.awaitReason(id, "The remote gateway is drained");
  west.output("ferry drain --wait && ferry resume");
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.run("cmp big seen").exitCode, 0);
}

TEST_F(LargeFile, HoldsUpNeitherAnotherJobNorItsOwnKill) {
  const std::uintmax_t halfTheDisk = fs::space(machine.dir().path()).available / 2;
  ann.output(fmt::format("truncate -s {} endless; echo small > small", halfTheDisk));
  const std::string id = ann.submit("bsub -q away -f 'endless >' true");
  awaitThat("the transfer is under way",
            [&] { return east.run(fmt::format("ls {}.arrived", kInbound)).exitCode == 0; });
  runAway(ann, "-f 'small >' -f 'back < small' true");
  EXPECT_EQ(ann.read("back"), "small\n");
  ann.output("bkill " + id);
  ann.awaitOutput("bjobs -noheader -o stat " + id, "EXIT\n");
  awaitEmptySpools();
}

TEST_F(RootSlurmFederation, AJobStagesFilesBothWaysWithoutSeeingItsSubmissionFolder) {
  startWithoutSharedFiles();
  ann.output("seq 300000 > numbers; echo typed > keys; echo old > log");
  const std::string job = fmt::format(
      "test ! -e {} && tac in > out && echo $SLURM_JOB_ID $(cat) > news", ann.path("numbers"));
  const std::string id =
      ann.submit("bsub -q away -f 'numbers > in' -f 'reversed < out' -f 'log << news' -i keys " +
                 shellWord(job));
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.run("tac numbers | cmp - reversed").exitCode, 0);
  EXPECT_THAT(ann.read("log"), testing::MatchesRegex("old\n[0-9]+ typed\n"));
  awaitEmptySpools();
}

TEST_F(Federation, FilesAreCopiedDirectlyAtHomeAndNeverOntoThemselves) {
  start();
  ann.output("echo one > same; echo old > log; mkdir work; ln same work/linked");
  ann.await(ann.submit("bsub -cwd work -f 'same >< linked' -f 'same > copy.%J' -f 'log << copy.%J' "
                       "'echo two >> linked'"),
            "DONE -");
  EXPECT_EQ(ann.read("same"), "one\ntwo\n");
  EXPECT_EQ(ann.read("log"), "old\none\n");
  EXPECT_EQ(ann.output("ls work"), "linked\n");
}

TEST_F(Federation, AFileThatBothClustersSeeUnknowinglyIsLeftAlone) {
  start();
  ann.output("echo data > in; echo old > log");
  const std::string before = ann.output("stat -c %i in");
  ann.await(ann.submit("bsub -q away -f 'in >' -f 'log <<' 'cat in >> log'"), "DONE west");
  EXPECT_EQ(ann.output("stat -c %i in"), before);
  EXPECT_EQ(ann.read("log"), "old\ndata\n");
}

TEST_F(Federation, JobsThatAllWriteOneUnknowinglySharedFileLoseAndRepeatNothing) {
  start();
  std::vector<std::string> ids(16);
  for (std::string& id : ids) {
    const char* copy = (&id - ids.data()) % 2 == 0 ? "-f 'a <' 'echo $LSB_JOBID >> a'"
                                                   : "-f 'b <<' 'echo $LSB_JOBID >> b'";
    id = ann.submit(std::string("bsub -q away ") + copy);
  }
  for (const std::string& id : ids) ann.await(id, "DONE west");
  EXPECT_EQ(ann.output("sort -n a"), ann.output("seq 1 2 16"));
  EXPECT_EQ(ann.output("sort -n b"), ann.output("seq 2 2 16"));
}

TEST_F(SlurmFederation, ASharedInputKeepsAnEditMadeAfterItWasRead) {
  start();
  ann.output("echo old > params");
  const GatedJob full = ann.startGated("west", "-q away -n 12");
  const std::string id = ann.submit("bsub -q away -f 'params >' true");
  ann.awaitReason(id, "Slurm's queue");
  awaitThat("the input has travelled",
            [&] { return east.run("ls west/spool/*/*/in.1.arrived").exitCode == 0; });
  // As an editor would.
  ann.output("echo edited > saved; mv saved params");
  full.release();
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.read("params"), "edited\n");
}

TEST_F(Federation, ARequeuedRunReturnsNoFiles) {
  start();
  for (const auto& [queue, place] : {std::pair{"", "-"}, std::pair{"-q away", "west"}}) {
    const std::string begun = ann.path("begun");
    ann.output("rm -f begun log; echo first > state");
    const std::string id = ann.submit(
        fmt::format("bsub {0} -f 'state ><' -f 'log << line' "
                    "'echo run | tee line >> state; test -e {1} || {{ touch {1}; sleep 600; }}'",
                    queue, begun));
    awaitThat("the job has begun", [&] { return fs::exists(begun); });
    ann.output("brequeue " + id);
    ann.await(id, fmt::format("DONE {}", place));
    EXPECT_EQ(ann.read("state"), "first\nrun\n");
    EXPECT_EQ(ann.read("log"), "run\n");
  }
}

TEST_F(Federation, FilesWithoutASizeArriveWholeAndPrintedOnesFollowTheUmask) {
  start();
  for (const auto& [queue, place] : {std::pair{"", "-"}, std::pair{"-q away", "west"}}) {
    const std::string id = ann.submit(fmt::format(
        "rm -f printed given; umask 027; bsub {} -i /proc/version -f '/proc/version > in' "
        "-f 'given < in' -f 'printed < o.%J' -o o.%J cat",
        queue));
    ann.await(id, fmt::format("DONE {}", place));
    for (const std::string name : {"printed", "given"}) {
      EXPECT_EQ(ann.read(name), ann.output("cat /proc/version")) << name;
    }
    EXPECT_EQ(ann.line("stat -c %a printed"), "640");
  }
}

}  // namespace
}  // namespace ferry::test
