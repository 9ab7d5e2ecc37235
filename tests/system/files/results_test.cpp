// DONE means that a job's results are home.
#include <fmt/core.h>

#include "schema/bounds.h"
#include "tests/system/support/other_disk.h"

namespace ferry::test {
namespace {

namespace fs = std::filesystem;

class Results : public OtherDisk {
 protected:
  void SetUp() override {
    OtherDisk::SetUp();
    if (IsSkipped()) return;
    set(east, "Gateway", "SLOTS", "4");
    startApart();
  }

  void expectDataFailure(const std::string& id, const Text& cause) const {
    ann.awaitOutput("bjobs -noheader -o stat " + id, "EXIT\n");
    EXPECT_THAT(story(id), AllOf(HasSubstr("TERM_DATA"), cause));
  }

  static constexpr std::array kPlaces{"", "-q away"};
};

TEST_F(Results, JobsNeverMeetEachOthersRemoteNorReplaceTheUsersFiles) {
  ann.output(
      "mkdir in res; for i in 1 2 3 4; do echo sample$i > in/$i; done; echo mine | tee reads > "
      "out");
  // All four are running before any reads its input.
  ann.output(
      fmt::format("bsub -K -J 'b[1-4]' -f 'in/%I > reads' -f 'res/%I < out' "
                  "'touch {0}/$LSB_JOBINDEX; until [ $(ls {0} | wc -l) = 4 ]; do sleep 0.05; done; "
                  "cat reads > out'",
                  machine.dir() / "marks"));
  EXPECT_EQ(ann.output("cat res/* reads out"), "sample1\nsample2\nsample3\nsample4\nmine\nmine\n");
  expectDataFailure(ann.submit("bsub -f 'res/5 < out' true"), HasSubstr("No such file"));
  EXPECT_FALSE(fs::exists(ann.path("res/5")));
}

TEST_F(Results, ARemoteThatIsTheJobsOwnLetsItRunInItsFolder) {
  ann.output(
      "echo unnamed > data; echo named > in; bsub -K -f 'in > in.%J' -f 'result < out.%J' 'cat "
      "data in.1 > out.1'");
  EXPECT_EQ(ann.output("cat result; ls"), "unnamed\nnamed\ndata\nin\nresult\n");
}

TEST_F(Results, AnAbsoluteRemoteReplacesNoOtherFile) {
  ann.output("echo input > in; echo mine > taken");
  expectDataFailure(ann.submit("bsub -f 'in > ~/taken' true"),
                    HasSubstr("another file has that name"));
  EXPECT_EQ(ann.read("taken"), "mine\n");
  ann.output(
      "bsub -K -J 'a[1-4]' -f 'in > ~/common' -f 'r%I < ~/out' "
      "'echo $LSB_JOBINDEX > ~/out; sleep 0.1; cat ~/common >> ~/out'");
  EXPECT_EQ(ann.output("cat r?"), "1\ninput\n2\ninput\n3\ninput\n4\ninput\n");
}

TEST_F(Results, OneThatIsMissingOrOldFailsTheJobAndItsDependents) {
  ann.output("echo old > final");
  for (const std::string place : kPlaces) {
    for (const std::string copy : {"final < typo", "final <"}) {
      const std::string id =
          ann.submit(fmt::format("bsub {} -f '{}' -oo report true", place, copy));
      expectDataFailure(id, HasSubstr("exit code 0"));
      EXPECT_THAT(ann.read("report"),
                  AllOf(HasSubstr("TERM_DATA"), Not(HasSubstr("Successfully"))));
      EXPECT_NE(ann.run("bsub -K -ti -w 'done(" + id + ")' true").exitCode, 0);
    }
    EXPECT_NE(ann.run("bsub -K " + place + " -f 'final < typo' true").exitCode, 0);
  }
  EXPECT_EQ(ann.read("final"), "old\n");
}

TEST_F(Results, OutputGetsItsFoldersOrFailsTheJob) {
  for (const std::string place : kPlaces) {
    ann.output("rm -rf logs; bsub -K " + place + " -o logs/a/out -e logs/b/err 'echo said >&2'");
    EXPECT_EQ(ann.read("logs/b/err"), "said\n");
    const std::string denied = fmt::format("{} -o {} echo said", place, bob.path("out"));
    EXPECT_NE(ann.run("bsub -K " + denied).exitCode, 0);
    const std::string id = ann.submit("bsub " + denied);
    expectDataFailure(id, AllOf(HasSubstr("Permission denied"), HasSubstr("is kept in")));
    EXPECT_THAT(ann.output("bpeek " + id), HasSubstr("\nsaid\n"));
  }
}

TEST_F(Results, AMissingInputFailsTheJobAlikeEverywhere) {
  writeFile(atWest("absent"), "OLD\n");
  for (const std::string place : kPlaces) {
    for (const std::string input : {"-f 'absent >'", "-i absent"}) {
      const std::string id = ann.submit(fmt::format("bsub {} {} cat", place, input));
      expectDataFailure(id, HasSubstr("No such file"));
      EXPECT_EQ(ann.fields(id, "exit_code"), "127");
    }
  }
}

TEST_F(Results, ACommandThatIsARelativePathTravels) {
  ann.output(R"(mkdir bin work; echo 'echo ran $1' > 'bin/split it.sh'; chmod +x bin/*)");
  for (const std::string options : {"-q away", "-f 'copy < out' -o out"}) {
    ann.output("cd work; rm -f *; bsub -K " + options +
               " -e said 'X=1 \"../bin/split it.sh\" a >&2'");
    EXPECT_EQ(ann.read("work/said"), "ran a\n") << options;
    EXPECT_EQ(ann.output("ls work | grep -c files || true"), "0\n");
  }
}

TEST_F(Results, TheFoldersOfAResultAreAsAtHome) {
  for (const std::string place : kPlaces) {
    ann.output("rm -rf old new; mkdir old; bsub -K " + place +
               " -f 'old/a <' -f 'new/b <' 'echo a > old/a && mkdir new && echo b > new/b'");
    EXPECT_EQ(ann.output("cat old/a new/b"), "a\nb\n") << place;
  }
}

class Overflow : public Results {
 protected:
  void SetUp() override {
    Results::SetUp();
    if (!IsSkipped()) busy = ann.startGated("-", "-n 4");
  }

  std::optional<GatedJob> busy;
};

TEST_F(Overflow, AJobThatCopiesInPlaceWaitsForAClusterThatSeesItsFolders) {
  writeFile(atWest("cfg"), "west's own\n");
  ann.output("echo l0 > log; echo east > cfg; mkdir deep");
  std::vector<std::string> ids;
  for (const char* job : {R"(-f '~/log <<' 'echo l1 >> ~/log')", R"(-f "$PWD/cfg >" 'cat ~/cfg')",
                          R"(-f "out < $PWD/deep/out" 'echo x > ~/deep/out')"}) {
    ids.push_back(ann.submit(std::string("bsub ") + job));
    ann.awaitOutput("ferry why " + ids.back(), HasSubstr("give each REMOTE a relative name"));
  }
  busy->release();
  for (const std::string& id : ids) ann.await(id, "DONE -");
  EXPECT_EQ(ann.output("cat log out"), "l0\nl1\nx\n");
  EXPECT_EQ(readFile(atWest("cfg")), "west's own\n");
}

TEST_F(Overflow, AJobFindsWhatItsResultHeldAsItWouldAtHome) {
  ann.output("echo old | tee history > untouched");
  ann.await(ann.submit("bsub -f 'history <' -f 'fresh <' 'echo new | tee fresh >> history'"),
            "DONE west");
  EXPECT_EQ(ann.output("cat history fresh"), "old\nnew\nnew\n");
  const Outcome idle = ann.run("bsub -K -f 'untouched <' true");
  EXPECT_NE(idle.exitCode, 0);
  EXPECT_THAT(idle.err, HasSubstr("failed: a file of -f was not copied back"));
}

TEST_F(Overflow, TheSubmissionFolderOfAScriptIsNotThePeersOldCopy) {
  writeFile(atWest("params"), "OLD\n");
  ann.output("echo NEW > params");
  ann.await(ann.submit("bsub -f 'params >' -f 'answer <' 'cd $LS_SUBCWD; cat params > answer'"),
            "DONE west");
  EXPECT_EQ(ann.read("answer"), "NEW\n");
}

TEST_F(Overflow, AFileAboveThePrivateFolderIsALeftoverAndAnInputWithANewModeIsNot) {
  ann.output("echo 'echo ran' > in");
  const std::string id = ann.submit("bsub -f 'in >' 'cp in ../result'");
  expectDataFailure(id, HasSubstr(id + ".files"));
  EXPECT_EQ(ann.read(id + ".files/result"), "echo ran\n");
  ann.await(ann.submit("bsub -f 'in >' 'chmod +x in && ./in'"), "DONE west");
}

TEST_F(Results, AJobNeverReturnsWhatAnotherLeftUnderItsAbsoluteRemote) {
  const std::string remote = machine.dir() / "open/made";
  east.output("mkdir -m 777 open");
  for (const std::string place : kPlaces) {
    ann.output(fmt::format("bsub -K {0} -f 'first < {1}' 'echo first > {1}'", place, remote));
    expectDataFailure(ann.submit(fmt::format("bsub {} -f 'second < {}' true", place, remote)),
                      HasSubstr("No such file"));
  }
  EXPECT_EQ(ann.output("cat first; ls"), "first\nfirst\n");
}

TEST_F(Results, OutputDoesNotMakeAMissingFolderForLaterJobsToRunIn) {
  ann.output("mkdir gone");
  const std::string id = ann.submit("cd gone; bsub -H -J 'a[1-3]%1' -o logs/out.%I true");
  ann.output("mv gone moved; bresume " + id);
  ann.awaitOutput("bjobs -noheader -o stat " + id, "EXIT\nEXIT\nEXIT\n");
  EXPECT_EQ(ann.run("bsub -K -cwd $PWD/nope -o $PWD/nope/out true").exitCode, 2);
  EXPECT_EQ(ann.output("ls"), "moved\n");
}

TEST_F(Results, ARunAfterARequeueStaysInTheFolderOfTheFirst) {
  ann.output("echo given > params");
  const std::string id = ann.submit(
      "bsub -f 'res < out.%J' 'cat params > out.$LSB_JOBID; [ -e began ] || { : > began; sleep "
      "600; }'");
  awaitThat("it has begun", [&] { return fs::exists(ann.path("began")); });
  ann.output("brequeue " + id);
  ann.await(id, "DONE -");
  EXPECT_EQ(ann.read("res"), "given\n");
}

TEST_F(Results, AnAppendKeepsWhatTheFileHadEverywhere) {
  ann.output("echo old > log");
  for (const std::string place : kPlaces)
    ann.output("bsub -K " + place + " -f 'log <<' 'echo new > log'");
  EXPECT_EQ(ann.read("log"), "old\nnew\nnew\n");
}

TEST_F(Results, LeftoversComeHomeWithTheirModesLinksAndTimes) {
  ann.output(
      "bsub -K -q away -J 'a[3]' 'mkdir -p d/empty; seq 200000 > d/big; : > \"odd\nname\"; "
      "ln -s /etc/passwd link; mkfifo pipe; chmod 750 d/big; touch -d @86400 d/big; chmod 500 d'");
  EXPECT_EQ(
      ann.output(
          "cd 1.3.files; seq 200000 | cmp - d/big && stat -c '%U %a %Y' d/big && readlink link && "
          "stat -c %a d && ls -A . d"),
      "ann 750 86400\n/etc/passwd\n500\n.:\nd\nlink\nodd\nname\n\nd:\nbig\nempty\n");
  EXPECT_THAT(story("1[3]"), HasSubstr(ann.path("1.3.files")));
  awaitEmptySpools();
}

TEST_F(Results, LeftoversOfAJobThatFerrySentAwayFailIt) {
  ann.startGated("-", "-n 4");
  ann.output("echo data > in");
  const std::string id = ann.submit("bsub -f 'in >' 'cp in result'");
  expectDataFailure(id, HasSubstr(id + ".files"));
  EXPECT_EQ(ann.output("cd " + id + ".files && ls && cat result"), "result\ndata\n");
}

TEST_F(Results, WhatWasNotNamedStaysForFetch) {
  for (const std::string place : kPlaces) {
    const std::string id = ann.submit(
        "bsub -K " + place + " -f 'named < a' 'echo 1 > a; mkdir d; seq 99999 > d/b; echo 3 > c'");
    EXPECT_FALSE(fs::exists(ann.path(id + ".files")));
    EXPECT_THAT(story(id), testing::ContainsRegex("kept until .*:[0-9]{2}.*ferry fetch " + id));
    expectRefused(bob.run("ferry fetch " + id), "permission denied", 1);
    ann.output(
        fmt::format("ferry fetch {0} && ferry fetch {0} && seq 99999 | cmp - {0}.files/d/b", id));
    EXPECT_EQ(ann.output("ls " + id + ".files"), "c\nd\n");

    const Outcome clash = ann.run(
        "rm -rf to by; mkdir to by; echo mine > to/c; ln -s ../by to/d; ferry fetch " + id + " to");
    EXPECT_EQ(clash.exitCode, 1);
    EXPECT_THAT(clash.err, AllOf(HasSubstr("c: Not fetched"), HasSubstr("d/b: Not fetched")));
    EXPECT_EQ(ann.output("cat to/c; ls by"), "mine\n");
  }
  expectRefused(ann.run("ferry fetch " + ann.submit("bsub -K true")), "left no files", 1);
  expectRefused(ann.run("ferry fetch " + ann.submit("bsub -H true")), "not ended", 1);
}

TEST_F(Results, LeftoversReplaceNothing) {
  ann.output(
      "mkdir 1.files mine; echo mine > 1.files/made; ln -s mine 2.files; ln -s nowhere 3.files");
  for (const std::string id : {"1", "2", "3"}) {
    ann.submit("bsub -q away 'echo theirs > made'");
    expectDataFailure(id, AllOf(HasSubstr("that name is taken"), HasSubstr("ferry fetch " + id)));
  }
  EXPECT_EQ(ann.output("cat 1.files/made; ls -A mine; ls -A | wc -l"), "mine\n4\n");
  EXPECT_EQ(ann.output("ferry fetch 3 got >&2 && cat got/made"), "theirs\n");
}

TEST_F(Results, LeftoversPastTheBoundsStayForFetch) {
  const std::string large =
      ann.submit(fmt::format("bsub -q away truncate -s {} sparse", bounds::kLeftoverBytes + 1));
  const std::string many =
      ann.submit(fmt::format("bsub -q away 'seq {} | xargs touch'", bounds::kLeftoverEntries + 1));
  expectDataFailure(large, AllOf(HasSubstr("larger than 1024 MiB"), HasSubstr("ferry fetch")));
  expectDataFailure(many, AllOf(HasSubstr("more than 10000 files"), HasSubstr("ferry fetch")));
  EXPECT_EQ(ann.output("ls -A"), "");
}

}  // namespace
}  // namespace ferry::test
