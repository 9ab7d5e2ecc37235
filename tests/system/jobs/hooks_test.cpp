// A site's esub and epsub, around real submissions.
#include <filesystem>

#include "tests/system/support/federation.h"

namespace ferry::test {
namespace {

class SubmissionHooks : public Federation {
 protected:
  SubmissionHooks() { east.append("lsf.conf", "LSF_SERVERDIR=hooks\n"); }

  void install(const std::string& name, const std::string& body, unsigned mode = 0755,
               const std::string& firstLine = "#!/bin/sh\n") const {
    const std::string path = east.envDir() + "/hooks/" + name;
    writeFile(path, firstLine + body + "\n");
    std::filesystem::permissions(path, std::filesystem::perms{mode});
  }
};

TEST_F(SubmissionHooks, RunAsTheUserInOrderAndOnlyTheirErrorsAreShown) {
  east.append("lsf.conf", "LSB_ESUB_METHOD=\"site absent\"\n");
  for (const char* name : {"esub", "esub.site", "esub.own", "esub.box", "epsub", "epsub.box"}) {
    install(name, "echo \"${0##*/} $(id -un) $#:$1:$2:$LSB_SUB_JOB_ID\" >> calls; echo noise");
  }
  install("esub.loud", "echo careful >&2; exit 1", 0755, "");
  start();
  const Outcome outcome =
      ann.run("LSB_ESUB_METHOD=own bsub -a 'box(img:1, a b) site loud poe' true");
  EXPECT_EQ(outcome.out, "Job <1> is submitted to default queue <normal>.\n");
  EXPECT_EQ(outcome.err, "careful\n");
  const std::string me = " " + ann.name() + " ";
  EXPECT_EQ(ann.read("calls"), "esub" + me + "0:::\nesub.site" + me + "0:::\nesub.own" + me +
                                   "0:::\nesub.box" + me + "2:img:1:a b:\nepsub" + me +
                                   "0:::1\nepsub.box" + me + "2:img:1:a b:1\n");
  EXPECT_THAT(ann.output("bjobs -l 1"), HasSubstr("-a poe"));
}

TEST_F(SubmissionHooks, ChangeAForwardedJobAndSeeEachOthersChanges) {
  install("esub", R"(. "$LSB_SUB_PARM_FILE"
echo 'LSB_SUB_QUEUE="away"' >> "$LSB_SUB_MODIFY_FILE"
echo "LSB_SUB_COMMAND_LINE=\"echo wrapped; $LSB_SUB_COMMAND_LINE\"" >> "$LSB_SUB_MODIFY_FILE"
echo 'SITE="a b"' >> "$LSB_SUB_MODIFY_ENVFILE")");
  install("esub.next", R"(. "$LSB_SUB_PARM_FILE"
echo "LSB_SUB_PROJECT_NAME=\"$LSB_SUB_QUEUE-${SITE% *}\"" > "$LSB_SUB_MODIFY_FILE")");
  start();
  const std::string id =
      ann.submit("bsub -a next -env none -o out 'echo \"<$SITE$LSB_SUB_PARM_FILE>\"'");
  ann.await(id, "DONE west");
  EXPECT_EQ(ann.fields(id, "queue project"), "away away-a");
  EXPECT_THAT(ann.read("out"), HasSubstr("\nwrapped\n<a b>\n"));
}

TEST_F(SubmissionHooks, ReadAUsersTextAsTextAndLeaveNoFiles) {
  install("esub", R"(. "$LSB_SUB_PARM_FILE"; printf %s "$LSB_SUB_JOB_NAME" > name)");
  start();
  const std::string name = R"x("; touch a; "$(touch b)`touch c` \)x";
  ann.submit("mkdir tmp; TMPDIR=tmp bsub -H -J " + shellWord(name) + " true");
  EXPECT_EQ(ann.read("name"), name);
  EXPECT_EQ(ann.run("ls a b c; ls -A tmp | grep .").out, "");
}

TEST_F(SubmissionHooks, ThatAbortOrBreakMakeNoJob) {
  install("esub.no", "echo Name a project >&2; exit $LSB_SUB_ABORT_VALUE");
  install("esub.later", "touch ran");
  install("epsub", "touch ran");
  install("esub.killed", "kill -9 $$");
  install("esub.plain", "", 0644);
  install("esub.windows", "", 0755, "#!/bin/sh\r\n");
  install("esub.wrong", "echo LSB_SUB_RLIMIT_RUN=soon > $LSB_SUB_MODIFY_FILE");
  start();
  expectRefused(ann.run("bsub -a 'no later' true"),
                "Name a project\nRequest aborted by esub. Job not submitted.\n");
  expectRefused(ann.run("bsub -a killed true"), "esub.killed was ended by signal KILL");
  expectRefused(ann.run("bsub -a plain true"), "esub.plain cannot be run: Permission denied");
  expectRefused(ann.run("bsub -a windows true"), "CRLF");
  expectRefused(ann.run("bsub -a wrong true"), "esub.wrong: LSB_SUB_RLIMIT_RUN: soon");
  EXPECT_FALSE(std::filesystem::exists(ann.path("ran")));
  EXPECT_EQ(ann.submit("LSF_SERVERDIR=/nowhere bsub true"), "1");
  EXPECT_TRUE(std::filesystem::exists(ann.path("ran")));
}

TEST_F(SubmissionHooks, RunOnceWhileARequestIsRepeatedAndAlsoAfterARefusal) {
  install("esub", "echo esub >> calls");
  install("epsub", "echo \"$LSB_SUB_JOB_ID $LSB_SUB_JOB_QUEUE $LSB_SUB_JOB_ERR\" >> calls");
  const auto waiting = ann.spawn("unset LSB_NTRIES; script -qec 'bsub -q away true' /dev/null");
  awaitThat("bsub retries", [&] { return occurrences(waiting->output(), "Retrying") > 0; });
  start();
  EXPECT_EQ(demo::finish(*waiting).exitCode, 0);
  expectRefused(ann.run("bsub -q nowhere true"), "No such queue");
  EXPECT_EQ(ann.read("calls"), "esub\n1 away \nesub\n-1  255\n");
}

}  // namespace
}  // namespace ferry::test
