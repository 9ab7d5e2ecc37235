#include "gateway/syntax/submit/submission.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/syntax/submit/foreign_directives.h"
#include "gateway/syntax/submit/option_table.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr std::size_t kMaxScriptOptions = 10'000;

// As in LSF, a folder stands for a file in it that is named after the job. Each element of an array
// gets its own file, whether -J comes before -o or after it.
void nameOutputFiles(std::span<const Option> given, JobDetails& details) {
  const std::string job = details.indexes.empty() ? "%J" : "%J.%I";
  for (const auto& [name, path] : given) {
    const bool isFolder = path.ends_with('/');
    if (name == "o" || name == "oo") details.output.path = isFolder ? path + job + ".out" : path;
    if (name == "e" || name == "eo") details.error.path = isFolder ? path + job + ".err" : path;
  }
}

}  // namespace

const std::vector<KnownOption>& bsubOptions() {
  static const std::vector<KnownOption> kKnown = [] {
    std::vector<KnownOption> known;
    for (const SubmitOption& option : submitOptions()) {
      if (!option.onlyInBmod)
        known.push_back({option.name(), option.takesValue(), option.joinsWords});
    }
    return known;
  }();
  return kKnown;
}

std::string bsubOptionsHelp() {
  std::string text;
  for (const SubmitOption& option : submitOptions()) {
    if (!option.onlyInBmod && !option.help.empty()) text += option.helpLine();
  }
  return text;
}

void ParsedSubmission::apply(std::span<const Option> options) {
  for (const Option& option : options) {
    applyOption(option, *this);
    given.push_back(option);
  }
  nameOutputFiles(given, request.details);
  if (waits && isInteractive()) throw Error("-K: Option cannot be used with -I, -Ip or -Is");
}

void ParsedSubmission::withdraw(std::string_view option) {
  const auto isWithdrawn = [&](const Option& one) { return one.name == option; };
  if (std::erase_if(given, isWithdrawn) == 0) return;
  ParsedSubmission rest{.request = presets ? *presets : Submit(),
                        .environment = presetEnvironment,
                        .scriptFile = scriptFile,
                        .calendar = calendar,
                        .presets = presets,
                        .presetEnvironment = presetEnvironment};
  rest.apply(given);
  rest.request.script = std::move(request.script);
  rest.request.details.command = std::move(request.details.command);
  // Parsing -b again might give a later time, and a hook may have set the time without -b.
  if (option != "b") rest.request.details.begin = request.details.begin;
  *this = std::move(rest);
}

void ParsedSubmission::applyDirectives(std::string_view script) {
  refuseForeignScript(script, Submitter::Bsub);
  std::size_t options = 0;
  forEachDirective(script, [&](std::span<const std::string> words) {
    const Arguments arguments = parseArguments(kSubmitOptions, words);
    checkBound("The script", options += arguments.options.size(), kMaxScriptOptions, "options");
    if (!arguments.operands.empty()) {
      throw Error(fmt::format("{}: Not an option; put quotes round a value that has blanks",
                              excerpt(arguments.operands.front())));
    }
    apply(arguments.options);
  });
}

void ParsedSubmission::setCommand(std::string command) {
  if (trim(command).empty()) throw Error("No command is specified");
  checkBound("The command line", command.size(), bounds::kTextBytes);
  request.details.command = std::move(command);
}

void ParsedSubmission::setScript(std::string script, std::string_view shown) {
  checkBound("The script", script.size(), bounds::kScriptBytes);
  request.details.command = shown.substr(0, bounds::kTextBytes);
  request.script = std::move(script);
}

}  // namespace ferry::syntax
