// bsub -E, -Ep, -L and -Q, for a job that stays and for one that is forwarded.
#include <fmt/core.h>

#include <filesystem>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

using testing::EndsWith;
using testing::StartsWith;

class AroundTheRun : public Federation, public testing::WithParamInterface<std::string> {
 protected:
  AroundTheRun() {
    east.write("lsb.params",
               section("Parameters", {"MAX_PREEXEC_RETRY = 1", "MAX_JOB_REQUEUE = 1"}));
  }

  [[nodiscard]] static std::string bsub(const std::string& rest) {
    return fmt::format("bsub -clusters {} {}", GetParam(), rest);
  }
  void awaitState(const std::string& id, const std::string& state) const {
    ann.awaitOutput("bjobs -noheader -o stat " + id, state + "\n");
  }
  // Returns the number that a command has written there.
  [[nodiscard]] std::string awaitPid(const std::string& file) const {
    ann.awaitOutput("cat " + file, EndsWith("\n"));
    return ann.line("cat " + file);
  }
  static bool lives(const std::string& pid) { return std::filesystem::exists("/proc/" + pid); }
};

TEST_P(AroundTheRun, TheThreeCommandsRunInOrderWithTheJobsVariables) {
  start();
  ann.output("echo input > in");
  const Outcome outcome = ann.run(
      "A=b " + bsub("-K -i in -o out -E 'cat; echo pre $A $LSB_EXEC_CLUSTER | tee log'"
                    " -Ep 'echo post $A $LSB_JOBEXIT_STAT | tee -a log' 'tee -a log; exit 3'"));
  EXPECT_EQ(outcome.exitCode, 3) << outcome.err;
  const std::string printed = fmt::format("pre b {}\ninput\n", GetParam());
  EXPECT_EQ(ann.read("log"), printed + "post b 768\n");
  EXPECT_THAT(ann.read("out"), EndsWith("follows:\n\n" + printed));
}

TEST_P(AroundTheRun, AFailingPreExecIsTriedAgainAndThenHoldsTheJob) {
  start();
  const std::string id = ann.submit(
      bsub("-o out -E 'echo try; test -e ready' -Ep 'echo post >> ran' 'echo job >> ran'"));
  awaitState(id, "PSUSP");
  EXPECT_EQ(ann.read("out"), "try\ntry\n");
  EXPECT_FALSE(std::filesystem::exists(ann.path("ran")));
  east.stop(SIGKILL);
  start();
  EXPECT_THAT(ann.output("bjobs -p " + id), HasSubstr("MAX_PREEXEC_RETRY"));
  ann.output(fmt::format("bmod -J renamed {0} && btop {0}", id));
  EXPECT_THAT(ann.output("bjobs -p " + id), HasSubstr("MAX_PREEXEC_RETRY"));
  ann.output("touch ready; bresume " + id);
  awaitState(id, "DONE");
  EXPECT_EQ(ann.read("ran"), "job\npost\n");
  EXPECT_EQ(occurrences(ann.read("out"), "Subject:"), 1U);
}

TEST_P(AroundTheRun, AFailedElementCanBeChangedAsTheRefusalSays) {
  start();
  const std::string element = ann.submit(bsub("-J 'a[1]' -o out test -e ready")) + "[1]";
  awaitState("'" + element + "'", "EXIT");
  const std::string change = fmt::format("bmod -W 5 '{}'", element);
  const std::string requeue = fmt::format("brequeue -e -H \"{}\"", element);
  EXPECT_THAT(ann.run(change).err, HasSubstr(requeue));
  ann.output(fmt::format("{} && {} && touch ready && bresume '{}'", requeue, change, element));
  awaitState("'" + element + "'", "DONE");
}

TEST_P(AroundTheRun, APreExecCanEndTheJob) {
  start();
  EXPECT_EQ(ann.run(bsub("-K -o out -E 'exit $LSB_EXIT_PRE_ABORT' touch ran")).exitCode, 99);
  EXPECT_THAT(ann.read("out"), HasSubstr("TERM_PRE_EXEC_FAIL"));
  EXPECT_FALSE(std::filesystem::exists(ann.path("ran")));
}

TEST_P(AroundTheRun, AKillReachesThePreExecAndLetsThePostExecCleanUp) {
  start();
  const std::string id = ann.submit(
      bsub("-E 'echo $$ > pid; exec sleep 600' -Ep 'echo $LSB_JOBEXIT_STAT > post' touch ran"));
  const std::string pid = awaitPid("pid");
  ann.output("bkill " + id);
  awaitState(id, "EXIT");
  EXPECT_THAT(ann.fields(id, "exit_reason"), HasSubstr("TERM_OWNER"));
  EXPECT_FALSE(lives(pid));
  EXPECT_FALSE(std::filesystem::exists(ann.path("ran")));
  EXPECT_EQ(ann.read("post"), "33280\n");
}

TEST_P(AroundTheRun, AKillEndsThePostExecAndLeavesTheJobItsResult) {
  start();
  const std::string id = ann.submit(bsub("-Ep 'setsid sleep 600 & echo $! > pid; wait' true"));
  const std::string after = ann.submit(bsub(fmt::format("-w 'post_err({})' true", id)));
  const std::string pid = awaitPid("pid");
  awaitState(id, "RUN");
  ann.output("bkill " + id);
  awaitState(id, "DONE");
  EXPECT_FALSE(lives(pid));
  awaitState(after, "DONE");
}

TEST_P(AroundTheRun, ALoginShellGivesAFreshEnvironment) {
  start();
  const std::string shell = machine.dir() / "login/bash";
  std::filesystem::create_directory(machine.dir() / "login");
  std::filesystem::create_symlink("/bin/bash", shell);
  writeFile(machine.dir() / "job",
            "#!/bin/bash\necho \"<$MINE> $SHELL $LSB_JOBID ${PWD##*/}\"; command -v bjobs\n");
  ann.output("mkdir \"it's here\"; cd it*; MINE=x " +
             bsub(fmt::format("-K -o ../out -L {} < {}", shell, machine.dir() / "job")));
  EXPECT_THAT(ann.read("out"),
              AllOf(HasSubstr(fmt::format("\n<> {} 1 it's here\n", shell)), EndsWith("/bjobs\n")));

  EXPECT_EQ(ann.run(bsub("-K -o missing -L /no/such/shell true")).exitCode, 127);
  EXPECT_THAT(ann.read("missing"), HasSubstr("the login shell /no/such/shell"));
}

TEST_P(AroundTheRun, AListedExitCodeRequeuesTheJobUpToTheLimit) {
  start();
  ann.output("echo 7 > code");
  const std::string id = ann.submit(
      bsub("-Q '5 7' -o out -Ep 'echo \"<$LSB_JOBPEND>\" >> post' 'echo run; exit $(cat code)'"));
  awaitState(id, "PSUSP");
  EXPECT_EQ(ann.read("out"), "run\nrun\n");
  EXPECT_THAT(ann.output("bjobs -p " + id), HasSubstr("MAX_JOB_REQUEUE"));
  ann.output("echo 6 > code; bresume " + id);
  awaitState(id, "EXIT");
  EXPECT_EQ(ann.fields(id, "exit_code"), "6");
  EXPECT_THAT(ann.read("out"), StartsWith("run\nrun\nSender:"));
  EXPECT_EQ(ann.read("post"), "<Y>\n<Y>\n<>\n");
}

TEST_P(AroundTheRun, EachElementIsRequeuedByItself) {
  start();
  const std::string id = ann.submit(
      bsub("-J 'a[1-3]%1' -Q 'all ~2' 'i=$LSB_JOBINDEX; echo $i >> runs; test $i = 2 && exit 2;"
           " test $i = 3 || ! mkdir once'"));
  ann.awaitOutput("bjobs -a -noheader -o stat " + id, "DONE\nEXIT\nDONE\n");
  EXPECT_EQ(ann.output("sort runs"), "1\n1\n2\n3\n");
}

TEST_P(AroundTheRun, AJobThatAlwaysFailsWaitsBetweenTriesAndCanBeKilled) {
  east.write("lsb.params", "");
  start();
  const std::string id = ann.submit(bsub("-Q all false"));
  ann.awaitReason(id, "requeued job is waiting");
  ann.output("bkill " + id);
  awaitState(id, "EXIT");
  expectRefused(ann.run(bsub("-Q '1 EXCLUDE(9)' true")), "EXCLUDE");
}

INSTANTIATE_TEST_SUITE_P(At, AroundTheRun, testing::Values("east", "west"),
                         [](const auto& where) { return where.param; });

using LoginProfile = RootFederation;

TEST_F(LoginProfile, IsReadAtTheExecutorAndCannotMoveTheJob) {
  start();
  ann.output("mkdir work; echo 'module() { echo loads $1; }; export -f module; cd /' > .profile");
  writeFile(machine.dir() / "job", "#!/bin/bash\n#BSUB -L /bin/bash\nmodule ${PWD##*/}\n");
  ann.output("cd work; bsub -K -q away -o out < " + machine.dir() / "job");
  EXPECT_THAT(ann.read("work/out"), EndsWith("\nloads work\n"));
}

}  // namespace
}  // namespace ferry::test
