// The small languages that users type.
#include <array>

#include "gateway/policy/resolution.h"
#include "gateway/policy/soundness.h"
#include "gateway/syntax/output_format.h"
#include "gateway/syntax/requirement.h"
#include "gateway/syntax/resource_options.h"
#include "gateway/syntax/script.h"
#include "gateway/syntax/submission.h"
#include "gateway/syntax/values.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/codec.h"
#include "schema/job_paths.h"
#include "schema/lsf_words.h"
#include "schema/requirement_text.h"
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

void requireSendable(const syntax::Submission& submission) {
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
    syntax::Submission submission;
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
    syntax::Submission submission;
    submission.applyDirectives(input);
    submission.setScript(clean, summary);
    requireSendable(submission);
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
  const Submit submit{.resources = {{line(), line()}, line(), line(), line()}};
  mayRefuse([&] { syntax::parseFileCopy(line()); });
  mayRefuse([&] { syntax::parseUsageRanges(line(), {}); });
  const Config config{.cluster = "east", .resources = {.dialect = {.localType = "X86_64"}}};
  Terms terms{.tasks = 4};
  try {
    Resolution(config, submit).resolve({}, terms);
  } catch (const syntax::Error&) {
    return;
  }
  // A peer accepts whatever an origin resolves, and a back end can read it as text.
  checkResourcesAreSound(terms, {});
  const std::string text = requirementText(terms.requirement);
  const syntax::StatedRequirement again = syntax::parseRequirement(text, {});
  require(again.order == terms.requirement.order && again.same == terms.requirement.same &&
              again.usage.size() == terms.requirement.usage.size(),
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
  const JobSpec spec{.terms = std::make_shared<Terms>(Terms{.user = "ann", .project = line()})};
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
