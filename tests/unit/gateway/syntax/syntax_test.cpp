#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <csignal>

#include "gateway/syntax/output_format.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "tests/unit/gateway/syntax/error_of.h"

namespace ferry::syntax {
namespace {

using std::chrono_literals::operator""h;
using std::chrono_literals::operator""min;
using std::chrono_literals::operator""s;
using std::string_literals::operator""s;
using testing::HasSubstr;
using Words = std::vector<std::string>;
using Options = std::vector<Option>;

Arguments parse(const Words& words) {
  return parseArguments({.supported = "a J= o: oo: n: noheader", .hints = "X", .refused = "b: r"},
                        words);
}

ParsedSubmission submit(const Words& words, const std::string& script = "") {
  ParsedSubmission submission;
  submission.applyDirectives(script);
  submission.apply(parseArguments(kSubmitOptions, words).options);
  return submission;
}

std::string refusal(const Words& words, const std::string& script = "") {
  return errorOf(submit, words, script);
}

std::string environmentOf(const Words& words, const std::string& script = "") {
  const std::vector<std::string_view> inherited{"B=2", "A=x=1", "broken", "A=again"};
  std::string text = buildEnvironment(submit(words, script).environment, inherited);
  std::ranges::replace(text, '\0', ' ');
  return text;
}

TEST(Options, PreferAWholeNameToJoinedLetters) {
  EXPECT_EQ(parse({"-oo", "f", "-noheader"}).options, (Options{{"oo", "f"}, {"noheader"}}));
}

TEST(Options, MayBeJoinedAsClientsJoinThem) {
  EXPECT_EQ(parse({"-aJ", "*x*"}).options, (Options{{"a"}, {"J", "*x*"}}));
  EXPECT_EQ(parse({"-n2", "-Jname"}).options, (Options{{"n", "2"}, {"J", "name"}}));
  EXPECT_EQ(parse({"-o exit_code"}).options, (Options{{"o", "exit_code"}}));
}

TEST(Options, TakeAValueThatLooksLikeAnOption) {
  EXPECT_EQ(parse({"-J", "-h", "-J", "--"}).options, (Options{{"J", "-h"}, {"J", "--"}}));
}

TEST(Options, MayFollowOperandsUnlessTheOperandIsACommand) {
  EXPECT_EQ(parse({"1", "-a", "2", "--", "-a"}).operands, (Words{"1", "2", "-a"}));
  const Words words{"-H", "ls", "-h", "-q"};
  EXPECT_EQ(parseArguments(kSubmitOptions, words).operands, (Words{"ls", "-h", "-q"}));
}

TEST(Options, NameTheMistake) {
  EXPECT_EQ(errorOf(parse, Words{"-az"}), "-az: Illegal option");
  EXPECT_EQ(errorOf(parse, Words{"-output", "f"}), "-output: Illegal option");
  EXPECT_EQ(errorOf(parse, Words{"-bogus"}), "-bogus: Illegal option");
  EXPECT_EQ(errorOf(parse, Words{"-a b"}), "-a b: Illegal option");
  EXPECT_EQ(errorOf(parse, Words{"-ar"}), "-r: Option is not supported by Ferry");
  EXPECT_EQ(errorOf(parse, Words{"-J"}), "-J: Option requires an argument");
}

TEST(Options, DoNotTakeALongerNameForALetterWithAValue) {
  const auto parseSubmit = [](const Words& words) { return parseArguments(kSubmitOptions, words); };
  for (const std::string word : {"-gpu=1", "-env=none", "-oo/tmp/x", "-Keo/tmp/x"})
    EXPECT_THAT(errorOf(parseSubmit, Words{word}), HasSubstr(word + ": Illegal option"));
  EXPECT_EQ(parseSubmit({"-o/tmp/x", "-oout/x", "-Jd=1"}).options,
            (Options{{"o", "/tmp/x"}, {"o", "out/x"}, {"J", "d=1"}}));
}

TEST(RunLimit, IsInMinutes) {
  EXPECT_EQ(parseRunLimit("210"), 210min);
  EXPECT_EQ(parseRunLimit("3:30"), 210min);
  EXPECT_EQ(parseRunLimit("00:08"), 8min);
  EXPECT_EQ(parseRunLimit("1:0/hostA"), 1h);
  EXPECT_EQ(parseRunLimit("1.5"), 90s);
}

TEST(RunLimit, RefusesSecondsAndNonsense) {
  for (const char* text : {"01:00:00", "", "0", "-1", "1:", ":5", "1h", "1e3", "nan", "1.2.3",
                           "99999999999999999999999"}) {
    EXPECT_THAT(errorOf(parseRunLimit, text), HasSubstr("Bad RUNLIMIT")) << text;
  }
}

TEST(Tasks, AreARange) {
  EXPECT_EQ(parseTasks("4").max, 4U);
  EXPECT_EQ(parseTasks("2, 8").min, 2U);
  for (const char* text : {"0", "-1", "4,2", "4,", "x", "1,2,3", "2.5"}) {
    EXPECT_THAT(errorOf(parseTasks, text), HasSubstr("Bad argument for option -n")) << text;
  }
  EXPECT_THAT(errorOf(parseTasks, "4294967297"), HasSubstr("bound of 10000000 tasks"));
}

TEST(Clusters, HavePreferencesAndExclusions) {
  using Choices = std::vector<ClusterChoice>;
  EXPECT_EQ(parseClusters("a+2 b\tc+ others+1"),
            (Choices{{"a", 2}, {"b", 0}, {"c", 1}, {"others", 1}}));
  EXPECT_EQ(parseClusters("all ~a"), (Choices{{"all"}, {"a", 0, true}}));
  for (const char* text : {"", "~a", "all ~a+1", "all ~all", "a+x", "a a", "+1", "a,b"}) {
    EXPECT_THAT(errorOf(parseClusters, text), HasSubstr("-clusters")) << text;
  }
}

TEST(JobRefs, AreResolvedWhereTheCommandRuns) {
  const JobScope inside{"west", {"east", JobId{7}}};
  EXPECT_EQ(inside.resolve("7"), (JobRef{"east", JobId{7}}));
  EXPECT_EQ(inside.resolve("7@west"), (JobRef{"", JobId{7}}));
  EXPECT_EQ(inside.resolve("8"), (JobRef{"", JobId{8}}));
  const JobScope atHome{"east", {"east", JobId{7}}};
  EXPECT_EQ(atHome.resolve("7"), (JobRef{"", JobId{7}}));
}

TEST(JobRefs, MustBeWellFormed) {
  for (const std::string text : {"x", "", "0", "1@", "@a", "1x", "1@a@b", "18446744073709551616"}) {
    EXPECT_EQ(errorOf(parseJobRef, text), text + ": Illegal job ID");
  }
  for (const std::string text : {"1[", "1[]", "1[0]", "1[x]", "1[2", "1[2]3", "1[3-2]", "[2]",
                                 "1[2]%3", "1[2][3]", "1@a[2]", "1[99999999999]"}) {
    EXPECT_EQ(errorOf(parseJobRef, text), text + ": Illegal job ID");
  }
  EXPECT_THAT(errorOf(parseJobRef, "1[2-3]"), HasSubstr("Only one job or element"));
}

TEST(JobRefs, NameElementsUpToABound) {
  const JobScope inside{"west", {"east", JobId{7}, 2}};
  const auto all = [&](std::string_view text) { return inside.resolveAll(splitWords(text)); };
  EXPECT_EQ(parseJobRef("7[3]@east"), (JobRef{"east", JobId{7}, 3}));
  EXPECT_EQ(all("7[3] 7 8[*] 9[20,1-4:2,3]@west"), (std::vector<JobRef>{{"east", JobId{7}, 3},
                                                                        {"east", JobId{7}},
                                                                        {"", JobId{8}},
                                                                        {"", JobId{9}, 1},
                                                                        {"", JobId{9}, 3},
                                                                        {"", JobId{9}, 20}}));
  EXPECT_THAT(errorOf(all, "1[1-2000000000]"), HasSubstr("The list of jobs"));
  EXPECT_THAT(errorOf(all, "1[1-2] 2[1-999999]"), HasSubstr("The list of jobs"));
}

TEST(Signals, GoByNameOrNumber) {
  EXPECT_EQ(parseSignal("SIGTERM"), SIGTERM);
  EXPECT_EQ(parseSignal("usr1"), SIGUSR1);
  EXPECT_EQ(parseSignal("9"), SIGKILL);
  for (const char* text : {"0", "65", "SIG", "FOO", ""}) {
    EXPECT_THAT(errorOf(parseSignal, text), HasSubstr("Illegal signal value")) << text;
  }
}

TEST(Environment, IsChosenByItsRules) {
  EXPECT_EQ(environmentOf({}), "A=x=1 B=2 ");
  EXPECT_EQ(environmentOf({"-env", "none"}), "");
  EXPECT_EQ(environmentOf({"-env", "all, ~A, C = 3 "}), "B=2 C=3 ");
  EXPECT_EQ(environmentOf({"-env", "B, MISSING, C='x, y', D="}), "B=2 C=x, y D= ");
}

TEST(Environment, RulesAddUpAndTheCommandLineWins) {
  EXPECT_EQ(environmentOf({"-env", "B=3", "-env", "all"}), "A=x=1 B=3 ");
  EXPECT_EQ(environmentOf({"-env", "C=2"}, "#BSUB -env none\n#BSUB -env C=1,D=1"), "C=2 D=1 ");
  EXPECT_EQ(environmentOf({"-env", "none"}, "#BSUB -env all,C=1"), "");
}

TEST(Environment, RefusesWhatItCannotRead) {
  for (const char* text : {"", "~A", "A B", "A='x", "A='x' y", "=1", "A,,B"}) {
    EXPECT_THAT(errorOf(environmentOf, Words{"-env", text}, ""s), HasSubstr("option -env")) << text;
  }
  EXPECT_EQ(errorOf(environmentOf,
                    Words{"-env", "A=" + std::string(bounds::kEnvironmentBytes, 'x')}, ""s),
            "The environment is past the bound of 4 MiB");
}

TEST(Directives, AreReadAsPeopleWriteThem) {
  const Submit request = submit({},
                                "\xEF\xBB\xBF#BSUB-J first\r\n"
                                "# caf\xE9\r\n"
                                "##BSUB -H\n"
                                " #BSUB -H\n"
                                "#BSUB\t-W 15 -n 2,2  # don't wait\t\r\n"
                                "#BSUB\n"
                                "date\n"
                                "#BSUB -q \"a b \" -P 'p#1' -o $HOME/x#y")
                             .request;
  EXPECT_EQ(request.name, "first");
  EXPECT_FALSE(request.hold);
  EXPECT_EQ(request.runLimit, 15min);
  EXPECT_EQ(request.tasks, 2U);
  EXPECT_EQ(request.queues, (Words{"a", "b"}));
  EXPECT_EQ(request.project, "p#1");
  EXPECT_EQ(request.details.output.path, "$HOME/x#y");
}

TEST(Directives, LoseToLaterOnesAndToTheCommandLine) {
  const Submit request =
      submit({"-J", "c", "-o", "log/"}, "#BSUB -J a -n 2 -oo f -e g\n#BSUB -n 3 -eo h").request;
  EXPECT_EQ(request.name, "c");
  EXPECT_EQ(request.tasks, 3U);
  EXPECT_EQ(request.details.output.path, "log/%J.out");
  EXPECT_FALSE(request.details.output.overwrite);
  EXPECT_EQ(request.details.error.path, "h");
  EXPECT_TRUE(request.details.error.overwrite);
}

TEST(Directives, AreRefusedWithTheirLine) {
  EXPECT_EQ(refusal({}, "#!/bin/sh\n\n#BSUB -XF"),
            "#BSUB on line 3: -XF: Option is not supported by Ferry");
  EXPECT_EQ(refusal({}, "#BSUB -J 'a"), "#BSUB on line 1: A quote is not closed");
  EXPECT_THAT(refusal({}, "#BSUB -J my job"), HasSubstr("line 1: job: Not an option"));
  EXPECT_THAT(refusal({}, "#BSUB -h"), HasSubstr("command line only"));
  EXPECT_THAT(refusal({}, "#BSUB -J a\0b"s), HasSubstr("NUL"));
}

TEST(Submissions, ListEachHintOnce) {
  EXPECT_EQ(
      submit({"-sla", "b", "-n", "2,4"}, "#BSUB -We 5 -sla a -n 1,9").request.details.unusedOptions,
      (Words{"-We 5", "-sla b"}));
}

TEST(Submissions, RefuseByNameWhatWouldChangeTheJob) {
  for (const std::string option :
       {"-s", "-is", "-stage", "-IS", "-IX", "-XF", "-hostfile", "-k", "-cn_mem", "-t"}) {
    EXPECT_EQ(refusal({option, "1"}), option + ": Option is not supported by Ferry");
  }
}

TEST(Submissions, HaveBounds) {
  EXPECT_EQ(refusal({"-J", std::string(bounds::kTextBytes, 'x')}), "no error");
  EXPECT_THAT(refusal({"-J", std::string(bounds::kTextBytes + 1, 'x')}), HasSubstr("4094 bytes"));
  EXPECT_THAT(refusal({"-P", std::string(bounds::kNameBytes + 1, 'x')}), HasSubstr("511 bytes"));
  EXPECT_EQ(refusal({"-o", ""}), "-o: Option's argument is empty");
  EXPECT_THROW(ParsedSubmission().setCommand(std::string(bounds::kTextBytes + 1, 'x')), Error);
  EXPECT_EQ(errorOf(cleanScript, std::string(bounds::kScriptBytes + 1, 'x')),
            "The script is past the bound of 16 MiB");
}

TEST(Scripts, RunHoweverTheyWereSaved) {
  EXPECT_EQ(cleanScript("\xEF\xBB\xBF\r\n\r\n#!/bin/bash\r\necho a\r\n"), "#!/bin/bash\necho a\n");
  EXPECT_EQ(cleanScript("exit\r\n\0\r\n"s), "exit\r\n\0\r\n"s);
  const std::string largest(bounds::kScriptBytes, 'x');
  EXPECT_EQ(cleanScript(largest).size(), bounds::kScriptBytes);
}

TEST(Scripts, ThatCannotRunSayWhy) {
  EXPECT_EQ(errorOf(cleanScript, ""), "No command is specified");
  EXPECT_EQ(errorOf(cleanScript, "#!/bin/sh\r\n#BSUB -J a\r\n"), "No command is specified");
  EXPECT_THAT(errorOf(cleanScript, "#!/bin/sh\rdate\r"), HasSubstr("CR alone"));
  EXPECT_THAT(errorOf(cleanScript, "\xFF\xFE#\0"s), HasSubstr("UTF-16"));
  EXPECT_THAT(errorOf(cleanScript, "\177ELF\0\n"s), HasSubstr("binary file"));
}

TEST(Scripts, AreSummarizedOnOneLine) {
  EXPECT_EQ(summarizeScript("#!/bin/sh\n\n a \nb\n"), "#!/bin/sh;a;b");
  EXPECT_EQ(summarizeScript(std::string(bounds::kMiB, 'x')).size(), bounds::kTextBytes);
}

TEST(Scripts, SavedForWindowsAreRecognized) {
  EXPECT_TRUE(isSavedForWindows("#!/bin/sh\r\ndate\r\n"));
  EXPECT_TRUE(isSavedForWindows("\xEF\xBB\xBF#!/bin/sh\n"));
  EXPECT_FALSE(isSavedForWindows("#!/bin/sh\necho '\r\n'\n"));
}

TEST(Commands, AreReadByOneShell) {
  EXPECT_EQ(joinCommand(Words{"pwd; ls"}), "pwd; ls");
  EXPECT_EQ(joinCommand(Words{"cat", "in.$LSB_JOBID", ">", "$(date)"}),
            "cat in.$LSB_JOBID > $(date)");
  EXPECT_EQ(joinCommand(Words{"sh", "-c", "echo $A", "", "it's", "print(1)"}),
            R"(sh -c 'echo $A' '' 'it'\''s' 'print(1)')");
}

TEST(OutputFormats, HaveWidthsUnitsAndADelimiter) {
  const OutputFormat format = parseOutputFormat(" id stat: name:-20 max_mem::gb delimiter=' | '");
  EXPECT_EQ(
      format.fields,
      (std::vector<FieldChoice>{
          {"id"}, {"stat", true}, {"name", true, 20, true}, {"max_mem", true, 0, false, 'G'}}));
  EXPECT_EQ(format.delimiter, " | ");
  EXPECT_EQ(parseOutputFormat("max_mem:G").fields[0],
            (FieldChoice{.name = "max_mem", .unit = 'G'}));
  EXPECT_EQ(parseOutputFormat("DELIMITER=, id").delimiter, ",");
  for (const char* text : {"", "id:x", "id:0", "id:99999", "id:5:Q", "id delimiter='"}) {
    EXPECT_THAT(errorOf(parseOutputFormat, text), HasSubstr("-o")) << text;
  }
}

}  // namespace
}  // namespace ferry::syntax
