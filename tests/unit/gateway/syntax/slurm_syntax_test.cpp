// The directives and options of sbatch, and the submission that they make.
#include <fmt/core.h>
#include <gmock/gmock.h>

#include <csignal>
#include <map>

#include "gateway/syntax/slurm/constraint.h"
#include "gateway/syntax/slurm/directives.h"
#include "gateway/syntax/slurm/slurm_layout.h"
#include "gateway/syntax/slurm/slurm_values.h"
#include "gateway/syntax/slurm/translation.h"
#include "gateway/syntax/submit/foreign_directives.h"
#include "platform/long_options.h"
#include "schema/logic/indexes.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/slurm_words.h"
#include "tests/support/generated_page.h"
#include "tests/unit/gateway/syntax/error_of.h"

namespace ferry::syntax {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

GivenOptions slurmOptionsIn(std::string_view line) {
  GivenOptions given;
  const std::string table = fmt::format("{}{}", kSlurmJobOptions, kSbatchOptions);
  for (const LongOption& option :
       readLongOptions(table, splitWords(line), Operands::EndOptions).options)
    given.add({option.name, option.value});
  return given;
}

WallTime afterTheEpoch(const TimePattern& pattern) {
  return WallTime(nextTime(pattern, {}).time_since_epoch());
}

ParsedSubmission translated(std::string_view line) {
  return translateSlurmOptions(
      slurmOptionsIn(line),
      {.user = "ann", .shell = "/bin/sh", .calendar = afterTheEpoch, .defaultName = "job.sh"});
}

// The options of bsub that stand for these, less those that every job gets.
std::string asBsub(std::string_view line) {
  std::vector<std::string> words;
  for (const Option& option : translated(line).given) {
    if (option.name != "J" && option.name != "oo" && option.name != "r")
      words.push_back(
          fmt::format("-{}{}{}", option.name, option.value.empty() ? "" : " ", option.value));
  }
  return join(words, " ");
}

std::string directiveWordsIn(std::string_view script) {
  std::vector<std::string> words;
  for (const SlurmDirective& line : slurmDirectives(script)) words.push_back(join(line.words, "|"));
  return join(words, "|");
}

TEST(SlurmDirectives, AreTheSameHoweverTheFileWasSaved) {
  for (const char* script :
       {"#!/bin/sh\n#SBATCH -J 'a b' --mem=1G\n\ntrue\n",
        "\xEF\xBB\xBF#!/bin/sh\r\n#SBATCH -J \"a b\"\r\n\r\n#SBATCH --mem=1G\r\ntrue\r\n",
        "#!/bin/sh\n#SBATCH\t-J\ta\\ b\t# it's a name\n  # a note\n#SBATCH --mem=1G# more\ntrue",
        "#!/bin/sh\n##SBATCH -n 2\n #SBATCH -n 3\n#SBATCH -J a' 'b --mem=1G\ntrue\n#SBATCH -n 4\n"})
    EXPECT_EQ(directiveWordsIn(script), "-J|a b|--mem=1G") << script;
  EXPECT_EQ(errorOf(slurmDirectives, "#!/bin/sh\n\n#SBATCH -J 'a\n"),
            "#SBATCH on line 3: A quote is not closed");
  EXPECT_THAT(errorOf(slurmDirectives, "#SBATCH hetjob\n"),
              HasSubstr("heterogeneous job is not supported"));
}

TEST(SlurmDirectives, OfAnotherSchedulerAloneAreRefused) {
  EXPECT_THAT(
      errorOf(refuseForeignScript, "#!/bin/sh\n#BSUB -n 4\ntrue\n", Submitter::Sbatch),
      HasSubstr("#BSUB on line 2: The script is for LSF, whose directives sbatch does not read"));
  for (const Submitter submitter : {Submitter::Sbatch, Submitter::Bsub})
    EXPECT_EQ(
        errorOf(refuseForeignScript, "#!/bin/sh\n#BSUB -n 4\n#SBATCH -n 2\ntrue\n", submitter),
        "no error");
}

TEST(SlurmOptions, AValueIsRefusedWithItsPlace) {
  GivenOptions given;
  given.add({"time", "soon", OptionSource::Script, "#SBATCH on line 4"});
  EXPECT_THAT(errorOf(translateSlurmOptions, given, SlurmSubmitter{.defaultName = "a"}),
              testing::StartsWith("#SBATCH on line 4: --time=soon: Invalid time specification"));
  given.add({"time", "5"});
  given.add({"mem", "1G", OptionSource::Script});
  given.add({"mem-per-cpu", "2G"});
  EXPECT_THAT(translateSlurmOptions(given, {.defaultName = "a"}).request.details.slurm->variables,
              ElementsAre("SLURM_MEM_PER_CPU=2048"));
  EXPECT_THAT(errorOf(translated, "--mem=1G --mem-per-cpu=1G"),
              HasSubstr("cannot be used with --mem"));
}

TEST(SlurmOptions, TimesHaveSlurmsFormsAndAreRoundedUpToMinutes) {
  const std::map<std::string, int> minutes{{"90", 90},    {"2:01", 3},     {"1:00:00", 60},
                                           {"2-0", 2880}, {"0-6:30", 390}, {"1-1:1:1", 1502},
                                           {"0", 0},      {"UNLIMITED", 0}};
  for (const auto& [text, count] : minutes)
    EXPECT_EQ(parseSlurmTime(text), std::chrono::minutes(count)) << text;
  for (const char* text : {"", "1h", "1:2:3:4", "1-2-3", "1:", "-5", "99999999-0"})
    EXPECT_EQ(parseSlurmTime(text), std::nullopt) << text;
  const auto begin = [](std::string_view text) {
    return std::chrono::floor<Seconds>(
               translated(fmt::format("--begin={}", text)).request.details.begin.time_since_epoch())
        .count();
  };
  EXPECT_EQ(begin("now+90"), 90);
  EXPECT_EQ(begin("now+2hours"), 7200);
  EXPECT_EQ(begin("4:30pm"), 59'400);
  EXPECT_EQ(begin("teatime"), 57'600);
  EXPECT_EQ(begin("1970-01-02T00:01:05"), 86'465);
  EXPECT_THAT(errorOf(begin, "1970-02-30"), HasSubstr("Invalid time"));
}

TEST(SlurmOptions, NodesTasksAndGpusBecomeARequirement) {
  EXPECT_EQ(asBsub(""), "-n 1 -R span[hosts=1]");
  EXPECT_EQ(asBsub("-n 6 --mem-per-cpu=1G -c 2"), "-n 6 -R rusage[mem=2048MB/task]");
  EXPECT_EQ(translated("-n 6 -c 2").request.resources.slotsPerTask, 2U);
  EXPECT_EQ(asBsub("-N 3 --mem=100"), "-n 3 -R span[ptile=1] -R rusage[mem=100MB/host]");
  EXPECT_EQ(asBsub("-N 2 --tasks-per-node 4"), "-n 8 -R span[ptile=4]");
  EXPECT_EQ(asBsub("-n 8 --ntasks-per-node 4"), "-n 8 -R span[ptile=4]");
  // Five tasks at two on each would leave the fourth node out.
  EXPECT_EQ(asBsub("-N 4 -n 5"), "-n 8 -R span[ptile=2]");
  EXPECT_EQ(translated("-N 4 -n 5").request.details.slurm->tasks, 5U);
  EXPECT_EQ(asBsub("-w a[1-2]"), "-n 2 -R span[ptile=1] -m a1 a2");
  EXPECT_EQ(asBsub("--gres=gpu:a100:2,scratch:1K -L sim:3"),
            "-n 1 -R span[hosts=1] -gpu num=2/host:j_exclusive=yes:gmodel=a100 -R "
            "rusage[scratch=1024/host] -R rusage[sim=3/job]");
  EXPECT_EQ(asBsub("-n 4 --gpus-per-task=1"), "-n 4 -gpu num=1/task:j_exclusive=yes");
  EXPECT_EQ(asBsub("-N 2 -G 4 --mem-per-gpu=10"),
            "-n 2 -R span[ptile=1] -gpu num=2/host:j_exclusive=yes -R rusage[mem=20MB/host]");
  EXPECT_EQ(slurmLayoutOf(slurmOptionsIn("-G 2 --cpus-per-gpu=3")).cpusPerTask, 6U);
  EXPECT_EQ(asBsub("--mem=0 --gres=gpu:0"), "-n 1 -R span[hosts=1] -x");
  EXPECT_THAT(errorOf(translated, "-N 2 -n 9 --ntasks-per-node=4"),
              HasSubstr("--ntasks=9: It is more than"));
  EXPECT_THAT(errorOf(translated, "-n 9000000 -c 9000000"), HasSubstr("bound"));
}

TEST(SlurmOptions, TheOthersBecomeThoseOfBsub) {
  EXPECT_EQ(
      asBsub("-n 2 -p a,b -A p -M east,west -t 1-0 -H -D sub -e e --mail-type=begin,fail "
             "--mail-user=x@y --export=NONE"),
      "-q a b -P p -clusters east west -n 2 -W 1440 -H -cwd sub -eo e -B -Ne -u x@y -L /bin/sh");
  EXPECT_EQ(asBsub("-n 2 --mail-type=START,END"), "-n 2 -N");
  EXPECT_THAT(errorOf(translated, "--mail-type=START"), HasSubstr("names no event"));
  EXPECT_EQ(translated("").request.rerun, Rerun::Yes);
  EXPECT_EQ(translated("--no-requeue").request.rerun, Rerun::No);
  EXPECT_EQ(translated("--signal=B:USR1@90").request.warning,
            (WarningSignal{SIGUSR1, Seconds(90), true}));
  EXPECT_THAT(translated("--qos=long").request.details.unusedOptions, ElementsAre("--qos=long"));
  EXPECT_EQ(errorOf(translated, "--deadline=now"),
            "--deadline=now: Option is not supported by Ferry");
  const std::vector<std::string_view> inherited{"A=old", "B=2", "C=3"};
  EXPECT_EQ(buildEnvironment(parseSlurmExport("A='1,2',B"), inherited),
            std::string("A=1,2\0B=2\0", 10));
  EXPECT_EQ(buildEnvironment(parseSlurmExport("A=1,all"), inherited),
            std::string("A=1\0B=2\0C=3\0", 12));
}

TEST(SlurmOptions, AHookThatTakesAnOptionAwayLeavesTheRest) {
  ParsedSubmission submission = translated("-t 5 -c 2 -a 0-3 -J a[1] -C fast --export=A=1");
  submission.withdraw("W");
  EXPECT_EQ(submission.request.runLimit, Seconds(0));
  EXPECT_EQ(submission.request.name, "a[1]");
  EXPECT_EQ(toString(submission.request.details.indexes), "1-4");
  EXPECT_EQ(submission.request.resources.slotsPerTask, 2U);
  EXPECT_EQ(submission.request.resources.requirements.front().select.front().text, "fast");
  EXPECT_EQ(buildEnvironment(submission.environment, {}), std::string("A=1\0", 4));
}

TEST(SlurmOptions, FileNamesHaveSlurmsPatterns) {
  const auto path = [](std::string_view line, std::uint32_t index) {
    return resolveJobFile(translated(line).request.details.output.path,
                          {.id = {12}, .index = index}, "/w", "/h", "n1");
  };
  EXPECT_EQ(path("", 0), "/w/slurm-12.out");
  EXPECT_EQ(path("-a 0-9", 1), "/w/slurm-12_0.out");
  EXPECT_EQ(path("-a 1-9 -o %x-%u-%4a-%j-%N.%n", 3), "/w/job.sh-ann-0003-15-n1.0");
  EXPECT_EQ(path("-J 5%J -o %x%%j%I%{J}%", 0), "/w/5%J%j%I%{J}%");
  EXPECT_EQ(path("-o a\\%j", 0), "/w/a%j");
  const Placement forwarded{.key = {.origin = "east"},
                            .cluster = "west",
                            .execution = {.start = RunStart{.host = "Makefile"}}};
  EXPECT_EQ(hostInPaths(forwarded), "west");
}

TEST(SlurmOptions, ArraysConstraintsAndDependenciesAreReadOrRefused) {
  const SlurmArray array = parseSlurmArray("0-8:4,10%2");
  EXPECT_EQ(fmt::format("{} {} {}", toString(array.indexes), array.limit, array.tasksFromZero),
            "1-9:4,11 2 true");
  EXPECT_EQ(toString(parseSlurmArray("[3-5]").indexes), "3-5");
  for (const char* text : {"", "5-3", "1-3:0", "a", "1%x"})
    EXPECT_THAT(errorOf(parseSlurmArray, text), HasSubstr("Invalid job array"));

  std::string terms;
  for (const SelectTerm& term : parseSlurmConstraint("a100-80gb|b&(c,[d|e])").select)
    terms += term.operation == Operation::Name
                 ? term.text + ' '
                 : std::string(term.operation == Operation::Or ? "| " : "& ");
  EXPECT_EQ(terms, "a100-80gb b | c d e | & & ");
  EXPECT_THAT(parseSlurmConstraint("[d|e]").same, ElementsAre("d", "e"));
  EXPECT_THAT(errorOf(parseSlurmConstraint, "[a*2&b*1]"), HasSubstr("not supported"));
  EXPECT_THAT(errorOf(parseSlurmConstraint, "a&"), HasSubstr("Invalid feature"));
  EXPECT_THAT(errorOf(parseSlurmHosts, "n[3-1]"), HasSubstr("Invalid node name"));

  EXPECT_EQ(parseSlurmDependency("afterok:1:2_3,singleton").terms.size(), 3U);
  EXPECT_TRUE(parseSlurmDependency("after:1?afterany:2").anySuffices);
  EXPECT_THAT(errorOf(parseSlurmDependency, "afterok:"), HasSubstr("needs a job's id"));
  EXPECT_THAT(errorOf(parseSlurmDependency, "after:1+5"), HasSubstr("not supported"));
}

TEST(GeneratedPages, TheOptionsThatSbatchDoesNotUse) {
  const auto asCodeList = [](std::string_view names) {
    return "`--" + join(splitWords(names), " --") + '`';
  };
  test::expectGenerated(
      FERRY_DOCS "/reference/sbatch.md", "unused options of sbatch",
      fmt::format(
          "| | Options |\n|---|---|\n| Accepted and unused | {} |\n| Refused by name | {} |\n",
          asCodeList(kUnusedSlurmOptions), asCodeList(kRefusedSlurmOptions)));
}

}  // namespace
}  // namespace ferry::syntax
