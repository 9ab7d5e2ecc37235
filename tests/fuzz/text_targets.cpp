// The small languages that users type.
#include <array>

#include "gateway/policy/admission/resolution.h"
#include "gateway/policy/admission/soundness.h"
#include "gateway/syntax/arrays.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/output_format.h"
#include "gateway/syntax/resources/requirement.h"
#include "gateway/syntax/resources/resource_options.h"
#include "gateway/syntax/slurm/directives.h"
#include "gateway/syntax/slurm/field_formats.h"
#include "gateway/syntax/slurm/job_id_words.h"
#include "gateway/syntax/slurm/moments.h"
#include "gateway/syntax/slurm/slurm_values.h"
#include "gateway/syntax/slurm/translation.h"
#include "gateway/syntax/submit/hook_parameters.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/submit/text_options.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "platform/long_options.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/requirement_text.h"
#include "schema/logic/slurm_words.h"
#include "schema/wire/codec.h"
#include "tests/fuzz/targets.h"

namespace ferry::fuzz {
namespace {

using syntax::takeUntil;

template <class Parse>
void mayRefuse(Parse parse) try {
  parse();
} catch (const syntax::Error&) {
  // The one way for a parser to fail.
}

WallTime nextAfterNewYear(const syntax::TimePattern& pattern) {
  const std::chrono::local_days newYear(std::chrono::year(2097) / 1 / 1);
  return WallTime(syntax::nextTime(pattern, newYear).time_since_epoch());
}

void requireSendable(const syntax::ParsedSubmission& submission) {
  decode<Request>(encode(Request{.body = submission.request}));
  syntax::buildEnvironment(submission.environment, {});
}

}  // namespace

// A word on each line.
void options(std::string_view input) {
  std::vector<std::string> words;
  while (!input.empty()) words.emplace_back(takeUntil(input, '\n'));
  mayRefuse([&] {
    const syntax::Arguments arguments = syntax::parseArguments(syntax::kSubmitOptions, words);
    syntax::ParsedSubmission submission{.calendar = nextAfterNewYear};
    submission.apply(arguments.options);
    submission.setCommand(syntax::joinCommand(arguments.operands));
    requireSendable(submission);
  });
}

void script(std::string_view input) {
  mayRefuse([&] {
    const std::string clean = syntax::cleanScript(input);
    const std::string summary = syntax::summarizeScript(clean);
    require(summary.size() <= bounds::kTextBytes, "a summary is past its bound");
    require(summary.find('\0') == std::string::npos, "the gateway would refuse this summary");
    syntax::ParsedSubmission submission{.calendar = nextAfterNewYear};
    submission.applyDirectives(input);
    submission.setScript(clean, summary);
    requireSendable(submission);
  });
}

void sbatch(std::string_view input) try {
  static const std::string kTable = std::string(kSlurmJobOptions).append(kSbatchOptions);
  mayRefuse([&] {
    syntax::GivenOptions given;
    for (const syntax::SlurmDirective& line : syntax::slurmDirectives(input)) {
      for (const LongOption& option :
           readLongOptions(kTable, line.words, Operands::EndOptions).options)
        given.add({option.name, option.value});
    }
    given.read("dependency", syntax::parseSlurmDependency);
    const syntax::ParsedSubmission submission = syntax::translateSlurmOptions(
        given, {.shell = "/bin/sh", .calendar = nextAfterNewYear, .defaultName = "job"});
    requireSendable(submission);
    const Submit& request = submission.request;
    require(request.tasks >= request.details.slurm->tasks, "a task has no room");
    resolveJobFile(request.details.output.path, {}, "/", "/");
  });
} catch (const BadLongOption&) {
  // The command turns this into a syntax::Error.
}

void slurmQuery(std::string_view input) {
  for (const std::string& word : syntax::splitOutsideBrackets(input)) {
    mayRefuse([&] {
      const syntax::SlurmJobId id = syntax::parseSlurmJobId(word);
      require(id.whole.id && id.tasks == ascending(id.tasks),
              "an id names nothing, or a task twice");
    });
  }
  mayRefuse([&] { syntax::parseLetterFormat(input); });
  mayRefuse([&] { syntax::parseNamedFormat(input); });
  mayRefuse([&] { syntax::parseAccountingFormat(input); });
  mayRefuse([&] { syntax::parseSlurmSort(input); });
  mayRefuse([&] { syntax::parseSlurmMoment(input, {.tm_mday = 1}); });
}

void arrayName(std::string_view input) {
  mayRefuse([&] {
    const std::vector<IndexRange> ranges = syntax::parseArrayName(input).indexes;
    for (const IndexRange& range : ranges) {
      require(range.first > 0 && range.first <= range.last && range.last <= bounds::kArrayIndex &&
                  range.step > 0,
              "the gateway would refuse this range");
    }
    if (ranges.empty() || countIndexes(ranges) > bounds::kListEntries) return;
    const std::vector<IndexRange> sorted = ascending(ranges);
    require(ascending(syntax::parseIndexList(toString(sorted))) == sorted,
            "an index list's text means something else");
    for (const IndexRange& range : ranges)
      require(placeOf(sorted, range.first).has_value(), "an index is lost");
  });
}

void dependency(std::string_view input) {
  mayRefuse([&] {
    std::size_t operands = 0;
    for (const StatedStep& stated : syntax::parseDependency(input)) {
      const ConditionTest test = stated.step.test;
      const bool joins = test == ConditionTest::And || test == ConditionTest::Or;
      const std::size_t taken = (joins ? 2U : 0U) + (test == ConditionTest::Not ? 1U : 0U);
      require(stated.text.empty() == (taken > 0), "a term names no jobs");
      require(operands >= taken, "an operator lacks an operand");
      operands = operands - taken + 1;
    }
    require(operands == 1, "a condition has no one value");
    const std::string qualified = syntax::qualifyDependency(input, {"west", {"east", {7}}});
    for (const StatedStep& stated : syntax::parseDependency(qualified))
      require(stated.id != JobId{7} || !stated.origin.empty(), "the enclosing job has no origin");
  });
}

// The value of -a on the first line, then what an esub has written.
void hooks(std::string_view input) {
  mayRefuse([&] {
    for (const syntax::HookCall& call : syntax::parseHookCalls(takeUntil(input, '\n')))
      require(call.name.find('/') == std::string::npos, "a hook's name leaves its folder");
    syntax::ParsedSubmission submission;
    submission.setCommand("true");
    syntax::applyHookChanges(syntax::parseAssignments(input), submission);
    requireSendable(submission);
    syntax::hookParameters(submission, {});
  });
}

// -W, -n and signals.
void numbers(std::string_view input) {
  mayRefuse([&] { require(syntax::parseRunLimit(input) > Seconds(0), "a run limit is lost"); });
  mayRefuse([&] {
    const auto [min, max] = syntax::parseTasks(input);
    require(1 <= min && min <= max && max <= bounds::kTasks, "tasks are out of range");
  });
  mayRefuse([&] {
    const int signal = syntax::parseSignal(input);
    require(syntax::parseSignal(syntax::signalName(signal)) == signal, "a signal is misnamed");
  });
}

void environment(std::string_view input) {
  constexpr std::array<std::string_view, 4> kInherited{"A=1", "B=x=y", "=odd", "odd"};
  // Neither a command line nor a #BSUB line can hold a NUL.
  input = takeUntil(input, '\0');
  mayRefuse([&] {
    const std::string entries =
        syntax::buildEnvironment(syntax::parseEnvironmentRules(input), kInherited);
    for (std::string_view rest = entries; !rest.empty();) {
      const std::size_t equals = takeUntil(rest, '\0').find('=');
      require(equals != 0 && equals != std::string_view::npos, "an entry is not NAME=value");
    }
  });
}

void clusters(std::string_view input) {
  mayRefuse([&] {
    for (const ClusterChoice& choice : syntax::parseClusters(input)) {
      const bool reserved = choice.cluster == "all" || choice.cluster == "others";
      require(reserved ? !choice.excluded : isValidClusterName(choice.cluster), "a bad choice");
    }
  });
}

// A line each: -R, another -R, -gpu, -m, -M, -f and RESRSV_LIMIT.
void requirement(std::string_view input) {
  const auto line = [&] { return std::string(takeUntil(input, '\n')); };
  Submit submit{.tasks = 4,
                .resources = {.requirementTexts = {line(), line()},
                              .gpuText = line(),
                              .hostsText = line(),
                              .memoryLimitText = line()}};
  mayRefuse([&] { syntax::parseFileCopy(line()); });
  mayRefuse([&] { syntax::parseUsageRanges(line(), {}); });
  const Config config{.cluster = "east", .resources = {.dialect = {.localType = "X86_64"}}};
  JobClass jobClass;
  try {
    syntax::upgradeTextOptions(submit);
    Resolution(config, submit).resolve({}, jobClass);
  } catch (const syntax::Error&) {
    return;
  }
  // The gateway accepts whatever the parsers give.
  checkStatedValuesAreSound(submit);
  // A peer accepts whatever an origin resolves, and a back end can read it as text.
  checkResourcesAreSound(jobClass, {});
  const std::string text = requirementText(jobClass.requirement);
  const StatedRequirement again = syntax::parseRequirement(text, {});
  require(again.order == jobClass.requirement.order && again.same == jobClass.requirement.same &&
              again.usage.size() == jobClass.requirement.usage.size(),
          "a requirement's text means something else");
}

void outputFormat(std::string_view input) {
  mayRefuse([&] {
    const syntax::OutputFormat format = syntax::parseOutputFormat(input);
    require(!format.fields.empty() && !format.delimiter.empty(), "a format is empty");
    for (const syntax::FieldChoice& field : format.fields)
      require(field.width <= bounds::kTextBytes, "a width is past its bound");
  });
}

void jobReference(std::string_view input) {
  mayRefuse([&] {
    const syntax::JobScope scope{"west", {"east", {7}}};
    const JobRef job = scope.resolve(input);
    const std::string origin = job.origin.empty() ? scope.cluster : job.origin;
    require(job.id && scope.resolve(toString(JobRef{origin, job.id, job.index})) == job,
            "a job's full name means another job");
  });
}

// A line each: -cwd, -o, the project and a cluster's name.
void jobPaths(std::string_view input) {
  const auto line = [&] { return std::string(takeUntil(input, '\n')); };
  const JobDetails details{.submitDir = "/a", .workDir = line(), .home = "/h", .output = {line()}};
  const JobSpec spec{.jobClass =
                         std::make_shared<JobClass>(JobClass{.user = "ann", .project = line()})};
  const AttemptKey key{.origin = line(), .id = {12}};
  const std::string folder = wantedWorkDir(key, spec, details);
  require(folder.starts_with('/'), "a working folder is not absolute");
  require(resolveJobFile(details.output.path, key, folder, details.home).starts_with('/'),
          "an output file is not absolute");
  require(!createsWorkDir(details) || details.workDir.find('%') != std::string::npos,
          "a plain folder would be created");
  const std::string name = attemptName(key);
  require(!isValidClusterName(key.origin) ||
              (name.find_first_of("/ \n") == std::string::npos && !name.starts_with('.')),
          "an attempt's name is not a plain file name");
}

}  // namespace ferry::fuzz
