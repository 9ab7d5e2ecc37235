// Arrays, dependencies, begin times and the other options that shape a job's course.
#include <fmt/core.h>
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <array>
#include <chrono>

#include "gateway/syntax/arrays.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/requeue.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/suggestion.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "tests/unit/gateway/syntax/error_of.h"

namespace ferry::syntax {
namespace {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""s;
using std::chrono_literals::operator""y;
using std::chrono::local_days;
using testing::HasSubstr;
using Ranges = std::vector<IndexRange>;
using Words = std::vector<std::string>;

TEST(ArrayNames, HaveRangesStepsAndALimit) {
  const ArrayName array = parseArrayName("my run[1-1000:2, 2001,7 - 9]%50");
  EXPECT_EQ(array.name, "my run");
  EXPECT_EQ(array.indexes, (Ranges{{1, 1000, 2}, {2001, 2001}, {7, 9}}));
  EXPECT_EQ(array.limit, 50U);
  EXPECT_EQ(parseArrayName("[3]").indexes, (Ranges{{3, 3}}));
  EXPECT_EQ(parseArrayName("a[2147483646]").indexes.at(0).last, bounds::kArrayIndex);
}

TEST(ArrayNames, WithoutABracketArePlainNames) {
  EXPECT_EQ(parseArrayName("a]%5").name, "a]%5");
  EXPECT_TRUE(parseArrayName("a]%5").indexes.empty());
}

TEST(ArrayNames, MustBeWellFormed) {
  for (const char* text :
       {"a[",    "a[]",    "a[1",     "a[0]",    "a[0-3]",  "a[5-1]", "a[1-5:0]", "a[1-]",
        "a[-1]", "a[1:2]", "a[1,,2]", "a[1,]",   "a[1, ]",  "a[x]",   "a[1 2]",   "a[1-2-3]",
        "a[1]b", "a[1]%",  "a[1]%0",  "a[1]%-1", "a[1][2]", "a[$N]"}) {
    EXPECT_THAT(errorOf(parseArrayName, text), HasSubstr("Bad job name")) << text;
  }
  EXPECT_EQ(errorOf(parseArrayName, "a[1-2147483647]"), "Job array index too large");
  EXPECT_EQ(errorOf(parseArrayName, "a[99999999999999999999999]"), "Job array index too large");
}

// A word for each step: `#12` is an id, `~` marks a prefix, and `=` a pairing.
std::string postfix(std::string_view text) {
  constexpr auto kTests = std::to_array<std::string_view>(
      {"and", "or", "not", "done", "ended", "started", "exit", "post_done", "post_err", "numdone",
       "numended", "numexit", "numhold", "numpend", "numrun", "numstart"});
  constexpr auto kComparisons = std::to_array({"", "==", "!=", "<", "<=", ">", ">="});
  Words words;
  for (const StatedStep& stated : parseDependency(text)) {
    const ConditionStep& step = stated.step;
    std::string& word = words.emplace_back(kTests.at(static_cast<std::size_t>(step.test)));
    if (stated.text.empty()) continue;
    word += stated.id ? fmt::format(":#{}", stated.id.value) : ":" + stated.name;
    if (stated.nameIsPrefix) word += "~";
    if (step.paired) word += "=";
    if (!stated.indexes.empty()) word += "[" + toString(stated.indexes) + "]";
    if (!stated.origin.empty()) word += " of " + stated.origin;
    if (step.comparison == Comparison::None) continue;
    word += kComparisons.at(static_cast<std::size_t>(step.comparison));
    word += std::to_string(step.number);
  }
  return join(words, " ");
}

TEST(DependencySyntax, NamesJobsByIdNameOrPrefix) {
  EXPECT_EQ(postfix("12"), "done:#12");
  EXPECT_EQ(postfix("\"12\""), "done:12");
  EXPECT_EQ(postfix(" ENDED ( 'my job' ) "), "ended:my job");
  EXPECT_EQ(postfix("started(step-1.a*)"), "started:step-1.a~");
  EXPECT_EQ(postfix("done"), "done:done");
  EXPECT_EQ(postfix("post_done(1)&&post_err(b)"), "post_done:#1 post_err:b and");
}

TEST(DependencySyntax, NamesElements) {
  EXPECT_EQ(postfix("done(sim[1-9:2,20])"), "done:sim[1-9:2,20]");
  EXPECT_EQ(postfix("done(\"sim[3]\") && 7[*]"), "done:sim[3] done:#7= and");
  EXPECT_EQ(postfix("exit('a b'[2], 1)"), "exit:a b[2]==1");
}

TEST(DependencySyntax, NamesReceivedJobs) {
  EXPECT_EQ(postfix("12@east && exit(12[3,5]@east, 1)"),
            "done:#12 of east exit:#12[3,5] of east==1 and");
  EXPECT_EQ(postfix("'12@east' || a@east || 12@east*"),
            "done:12@east done:a@east or done:12@east~ or");
  for (const char* text : {"a[1]@east", "12[1]@", "12[1]@a@b", "'12'[1]@east"})
    EXPECT_THAT(errorOf(parseDependency, text), HasSubstr("Bad dependency expression")) << text;
}

TEST(DependencySyntax, GivesTheEnclosingJobItsOrigin) {
  constexpr std::string_view kText = "7 && !exit( 7[2] , 7) || '7' || 70 || 7@west || (7)";
  EXPECT_EQ(qualifyDependency(kText, {"west", {"east", {7}}}),
            "7@east && !exit( 7[2]@east , 7) || '7' || 70 || 7@west || (7@east)");
  EXPECT_EQ(qualifyDependency(kText, {"east", {"east", {7}}}), kText);
  EXPECT_EQ(qualifyDependency(kText, {"west"}), kText);
}

TEST(DependencySyntax, ComparesCodesAndCounts) {
  EXPECT_EQ(postfix("exit(1) || exit(1, 3) || exit(1,!=0)"), "exit:#1 exit:#1==3 or exit:#1!=0 or");
  EXPECT_EQ(postfix("numdone(4, *) && numrun(4, <= 2) && numexit(4,>0)"),
            "numdone:#4 numrun:#4<=2 and numexit:#4>0 and");
}

TEST(DependencySyntax, BindsNotThenAndThenOr) {
  EXPECT_EQ(postfix("a || !b && c"), "done:a done:b not done:c and or");
  EXPECT_EQ(postfix("!(a || b) && !!c"), "done:a done:b or not done:c and");
}

TEST(DependencySyntax, RefusesWhatItCannotRead) {
  for (const char* text : {"",           "done()",      "done(1",
                           "done(1))",   "1 &&",        "&& 1",
                           "1 & 2",      "1 2",         "()",
                           "!",          "finished(1)", "done(1, 2)",
                           "exit(1,)",   "exit(1, >)",  "exit(1, 99999999999)",
                           "numdone(1)", "done('a)",    "numdone(1[2], *)",
                           "done(\"\")", "done(a[1)",   "done('a[1')"}) {
    EXPECT_THAT(errorOf(parseDependency, text), HasSubstr("Bad dependency expression")) << text;
  }
  EXPECT_THAT(errorOf(parseDependency, "done(1) done(2)"), HasSubstr("from `done(2)` on"));
}

TEST(DependencySyntax, HasBounds) {
  const auto nested = [](std::size_t depth) {
    return std::string(depth, '(') + "1" + std::string(depth, ')');
  };
  EXPECT_EQ(postfix(nested(bounds::kExpressionDepth)), "done:#1");
  EXPECT_THAT(errorOf(parseDependency, nested(bounds::kExpressionDepth + 1)),
              HasSubstr("64 levels"));
  EXPECT_THAT(errorOf(parseDependency, nested(30'000)), HasSubstr("64 levels"));
  EXPECT_EQ(postfix(std::string(60'001, '!') + "1"), "done:#1 not");
  EXPECT_THAT(errorOf(parseDependency, std::string(bounds::kExpressionBytes + 1, 'a')),
              HasSubstr("65536 bytes"));
}

constexpr auto kNow = local_days(2025y / 4 / 30) + 12h + 30min + 5s;

std::chrono::local_seconds next(std::string_view text) {
  return nextTime(parseBeginTime(text), kNow);
}

TEST(BeginTimes, AreTheNextThatFit) {
  EXPECT_EQ(next("12:31"), local_days(2025y / 4 / 30) + 12h + 31min);
  EXPECT_EQ(next("12:30"), local_days(2025y / 5 / 1) + 12h + 30min);
  EXPECT_EQ(next("31:0:0"), local_days(2025y / 5 / 31));
  EXPECT_EQ(next("01:02:03:04"), local_days(2026y / 1 / 2) + 3h + 4min);
  EXPECT_EQ(next("2:29:0:0"), local_days(2028y / 2 / 29));
  EXPECT_EQ(next("2020:1:1:0:0"), local_days(2020y / 1 / 1));
}

TEST(BeginTimes, MustBeOnTheCalendar) {
  for (const char* text : {"", "5", "24:00", "1:60", "1:", "0:1:1", "13:1:0:0", "2:30:0:0", "noon",
                           "2025:2:29:0:0", "25:1:1:0:0", "2025:1:1:0:0:0", "-1:5"}) {
    EXPECT_THAT(errorOf(parseBeginTime, text), HasSubstr("Bad time specification")) << text;
  }
}

TEST(RequeueCodes, AreListedOrAllButSome) {
  EXPECT_EQ(parseRequeueRule("3 1,3"), (RequeueRule{false, {1, 3}}));
  EXPECT_EQ(parseRequeueRule("ALL ~2 ~1 5 EXCLUDE(9 8)"), (RequeueRule{true, {1, 2}, {8, 9}}));
  EXPECT_EQ(parseRequeueRule("exclude (4) 1 EXCLUDE(2)"), (RequeueRule{false, {1}, {2, 4}}));
  for (const char* text : {"", "256", "-1", "~1", "any", "all 0", "all 1 ~1", "all ~1 EXCLUDE(1)",
                           "EXCLUDE", "EXCLUDE()", "EXCLUDE(1", "EXCLUDE 1)", "EXCLUDE(all)"}) {
    EXPECT_THAT(errorOf(parseRequeueRule, text), HasSubstr("Bad requeue exit values")) << text;
  }
}

Submit requestOf(const Words& words, const std::string& script) {
  ParsedSubmission submission{.calendar = [](const TimePattern& pattern) {
    return WallTime(nextTime(pattern, kNow).time_since_epoch());
  }};
  submission.applyDirectives(script);
  submission.apply(parseArguments(kSubmitOptions, words).options);
  return submission.request;
}

TEST(CourseOptions, ReachTheRequest) {
  const Submit request = requestOf({"-Ep", "tidy", "-Q", "7", "-g", "a//b/", "-Ne"},
                                   "#BSUB -J a[1-4]%2 -w 'done(1) && b' -ti -b 13:00\n"
                                   "#BSUB -E 'test -d x' -L /bin/bash -u me@x -B\n");
  const JobDetails& details = request.details;
  EXPECT_EQ(request.name, "a");
  EXPECT_EQ(details.indexes, (Ranges{{1, 4}}));
  EXPECT_EQ(details.arrayLimit, 2U);
  EXPECT_EQ(details.dependency, "done(1) && b");
  EXPECT_TRUE(details.killsOrphan);
  EXPECT_EQ(details.begin, std::chrono::sys_days(2025y / 4 / 30) + 13h);
  EXPECT_EQ((Words{details.preExec, details.postExec, details.loginShell, request.jobGroup}),
            (Words{"test -d x", "tidy", "/bin/bash", "/a/b"}));
  EXPECT_EQ(details.requeue, (RequeueRule{false, {7}}));
  EXPECT_EQ(details.mail, (MailOptions{"me@x", true, false, true}));
  EXPECT_TRUE(details.unusedOptions.empty());
}

TEST(CourseOptions, ALaterNameEndsAnEarlierArray) {
  const Submit request = requestOf({"-J", "one"}, "#BSUB -J many[1-9]%3");
  EXPECT_TRUE(request.details.indexes.empty());
  EXPECT_EQ(request.details.arrayLimit, 0U);
}

TEST(CourseOptions, AreRefusedWithTheirLine) {
  for (const std::string directive : {"-J a[2-1]", "-w 'done(1'", "-w ''", "-b 25:00", "-Q x",
                                      "-L bash", "-E ''", "-u -B", "-a ../x", "-pack f"}) {
    EXPECT_THAT(errorOf(requestOf, Words{}, "#!/bin/sh\n#BSUB " + directive),
                testing::StartsWith("#BSUB on line 2: "))
        << directive;
  }
  EXPECT_THAT(errorOf(requestOf, Words{"-u", "a@x\nBcc: b@x"}, ""), HasSubstr("Bad mail address"));
}

std::string meantBy(const std::string& directive) {
  try {
    requestOf({}, "#BSUB " + directive);
  } catch (const Mistyped& error) {
    return error.meant();
  }
  return "no error";
}

TEST(Suggestions, AreOfTheNearestNameOrNone) {
  const Words queues{"normal", "long", "short", "shorter"};
  EXPECT_EQ(closestName("nromal", queues), "normal");
  EXPECT_EQ(closestName("LONG", queues), "long");
  EXPECT_EQ(closestName("shortr", queues), "short");
  EXPECT_EQ(closestName("gpu", queues), "");
  EXPECT_EQ(closestName("", queues), "");
  EXPECT_EQ(meantBy("-cdw x"), "-cwd");
  EXPECT_EQ(meantBy("--cluster=a"), "-clusters");
  EXPECT_EQ(meantBy("-j name"), "-J");
  EXPECT_EQ(meantBy("-z"), "");
}

TEST(PackFiles, KeepTheirLineNumbers) {
  const std::vector<PackLine> lines = packLines("\xEF\xBB\xBF# two\r\n\r\n\t-J a x \r\n #\ny");
  ASSERT_EQ(lines.size(), 2U);
  EXPECT_EQ(lines[0].number, 3U);
  EXPECT_EQ(lines[0].text, "-J a x");
  EXPECT_EQ(lines[1].number, 5U);
  EXPECT_THAT(errorOf(packLines, "a\rb\r"), HasSubstr("CR alone"));
  EXPECT_THAT(errorOf(packLines, std::string_view("a\0", 2)), HasSubstr("UTF-8"));
}

}  // namespace
}  // namespace ferry::syntax
