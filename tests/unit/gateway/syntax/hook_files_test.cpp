// What an esub is called with, what it reads, and what becomes of what it writes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include "gateway/syntax/submit/hook_parameters.h"
#include "schema/bounds.h"
#include "tests/unit/gateway/syntax/error_of.h"

namespace ferry::syntax {
namespace {

using testing::HasSubstr;
using Words = std::vector<std::string>;

ParsedSubmission changed(const std::string& options, const std::string& changes) {
  ParsedSubmission submission;
  submission.applyDirectives("#BSUB " + options);
  submission.setCommand("sim 1");
  applyHookChanges(parseAssignments(changes), submission);
  return submission;
}

std::string valueIn(const std::string& text) { return parseAssignments(text).at(0).value; }

TEST(HookCalls, HaveArguments) {
  EXPECT_EQ(parseHookCalls(" a box(img:1, f(x,y),) c ()"),
            (std::vector<HookCall>{{"a"}, {"box", {"img:1", "f(x,y)", ""}}, {"c"}}));
  for (const char* text : {"a/b", "../a", "a(b", "(b)", "a)", "a;b"}) {
    EXPECT_THAT(errorOf(parseHookCalls, text), HasSubstr("Bad esub name")) << text;
  }
}

TEST(HookFiles, AreReadAsShellsAndProgramsWriteThem) {
  EXPECT_EQ(
      parseAssignments("# c\r\n\r\n A = 1 \r\nB='x y'\r\nC=\nD=\"\""),
      (std::vector<Assignment>{{"A", "1", false}, {"B", "x y"}, {"C", "", false}, {"D", ""}}));
  EXPECT_EQ(valueIn(R"(A="echo "$B" \$C")"), R"(echo "$B" \$C)");
  const std::string awkward = "say \"$(hi)\" `x` \\ \n\nagain";
  EXPECT_EQ(valueIn(formatAssignments(std::vector<Assignment>{{"A", awkward}})), awkward);
  EXPECT_EQ(errorOf(parseAssignments, "A=1\nhello"), "Line 2: hello: Not of the form NAME=value");
  EXPECT_EQ(errorOf(parseAssignments, "A=\"1\n"), "Line 1: A quote is not closed");
}

TEST(HookFiles, ShowTheSubmissionInLsfsUnits) {
  const ParsedSubmission submission =
      changed("-q 'a b' -x -n 2,4 -W 1:30 -M 2GB -oo $o -f 'a > b'", "");
  EXPECT_EQ(formatAssignments(hookParameters(submission, {.limitUnit = bounds::kMiB})),
            "LSB_SUB_QUEUE=\"a b\"\nLSB_SUB_NUM_PROCESSORS=2\nLSB_SUB_MAX_NUM_PROCESSORS=4\n"
            "LSB_SUB_EXCLUSIVE=Y\nLSB_SUB_RLIMIT_RUN=5400\nLSB_SUB_RLIMIT_RSS=2048\n"
            "LSB_SUB_OUT_FILE=\"\\$o\"\nLSB_SUB_OTHER_FILES_0=\"a > b\"\n"
            "LSB_SUB_COMMANDNAME=\"sim\"\nLSB_SUB_COMMAND_LINE=\"sim 1\"\n");
}

TEST(HookChanges, SetAndResetOptionsAndLeaveTheRest) {
  const Submit request = changed("-q a -J 'n[1-3]' -H -x -oo f -P p -n 4 -f 'a > b' -W 1",
                                 "LSB_SUB_BEGIN_TIME=1000\nLSB_SUB_QUEUE=\"b\"\nLSB_SUB_HOLD=N\n"
                                 "LSB_SUB_PROJECT_NAME=SUB_RESET\nLSB_SUB_OUT_FILE=g\n"
                                 "LSB_SUB_NUM_PROCESSORS=2\nLSB_SUB_RLIMIT_RUN=100\n"
                                 "LSB_SUB_OTHER_FILES=SUB_RESET\nLSB_SUB_RERUNNABLE=Y\n")
                             .request;
  EXPECT_EQ(request.queues, Words{"b"});
  EXPECT_EQ(
      (Words{request.name, request.project, request.details.output.path, request.details.command}),
      (Words{"n", "", "g", "sim 1"}));
  EXPECT_EQ(request.details.indexes.size(), 1U);
  EXPECT_TRUE(request.details.output.overwrite && request.resources.exclusive && !request.hold);
  EXPECT_EQ(request.tasks, 2U);
  EXPECT_EQ(request.resources.maxTasks, 0U);
  EXPECT_EQ(request.runLimit, Seconds(100));
  EXPECT_EQ(request.details.begin, WallTime(Seconds(1000)));
  EXPECT_EQ(request.rerun, Rerun::Yes);
  EXPECT_TRUE(request.details.copies.empty());
}

TEST(HookChanges, ReplaceTheRequirementOrAddToSeveral) {
  const std::string two = "-R select[a] -R select[b]";
  EXPECT_EQ(changed(two, "LSB_SUB_RES_REQ=c").request.resources.requirementTexts, Words{"c"});
  EXPECT_EQ(changed(two, "LSB_SUB_RES_REQ=\"select[a] select[b] span[hosts=1]\"")
                .request.resources.requirementTexts,
            (Words{"select[a]", "select[b]", "span[hosts=1]"}));
}

TEST(HookChanges, ThatCannotHoldAreNamed) {
  for (const std::string name : {"LSB_SUB_NUM_PROCESSORS", "LSB_SUB_HOLD", "LSB_SUB_RLIMIT_RSS"}) {
    EXPECT_THAT(errorOf(changed, "", name + "=lots"), HasSubstr(name + ": "));
  }
  ParsedSubmission script;
  script.setScript("#!/bin/sh\ndate\n", "#!/bin/sh;date");
  EXPECT_EQ(applyHookChanges(parseAssignments("LSB_SUB_ADDITIONAL=x"), script),
            Words{"LSB_SUB_ADDITIONAL"});
  EXPECT_THROW(
      applyHookChanges(parseAssignments("LSB_SUB_COMMAND_LINE=nice #!/bin/sh;date"), script),
      Error);
}

}  // namespace
}  // namespace ferry::syntax
