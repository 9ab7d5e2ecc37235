#include "gateway/syntax/submit/modification.h"

#include <fmt/core.h>

#include <limits>
#include <map>
#include <utility>

#include "gateway/syntax/submit/option_table.h"
#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

// The option that has this name, or that this name resets.
const SubmitOption& optionFor(const std::string& name) {
  for (const SubmitOption& option : submitOptions()) {
    if (option.name() == name) return option;
    for (std::string_view resets = option.bmod.resets; !resets.empty();) {
      if (takeUntil(resets, ' ') == name) return option;
    }
  }
  throw Error(fmt::format("-{}: Option cannot be changed", name));
}

std::uint32_t limitOf(std::string_view text) {
  const auto limit = parseNumber(trim(text.substr(1)), std::numeric_limits<std::int32_t>::max());
  if (limit.value_or(0) == 0) {
    throw Error(fmt::format("{}: Bad job name; a limit is a whole number from 1, such as %10",
                            excerpt(text)));
  }
  return static_cast<std::uint32_t>(*limit);
}

}  // namespace

const std::vector<KnownOption>& bmodOptions() {
  static const std::vector<KnownOption> kKnown = [] {
    std::vector<KnownOption> known;
    for (const SubmitOption& option : submitOptions()) {
      known.push_back({option.name(), option.takesValue(), option.joinsWords,
                       option.bmod.scope == ModifyScope::Never});
      for (std::string_view resets = option.bmod.resets; !resets.empty();)
        known.push_back({takeUntil(resets, ' ')});
    }
    return known;
  }();
  return kKnown;
}

std::string bmodOptionsHelp() {
  std::string text;
  for (const auto& [scope, heading] :
       {std::pair(ModifyScope::Element,
                  "For a job, a whole array, or one element such as \"12[3]\""),
        {ModifyScope::Job, "For a job or a whole array"},
        {ModifyScope::Run, "For the job's owner, and for an array only while all elements wait"}}) {
    std::vector<std::string> names;
    std::string ownLines;
    for (const SubmitOption& option : submitOptions()) {
      if (option.bmod.scope != scope || option.help.empty()) continue;
      if (option.onlyInBmod) ownLines += option.helpLine();
      if (!option.onlyInBmod) names.push_back(fmt::format("-{}", option.name()));
    }
    text += fmt::format("{}:\n  {}\n{}", heading, join(names, ", "), ownLines);
  }
  return text;
}

ModifyJob parseModification(std::span<const Option> options,
                            WallTime (*calendar)(const TimePattern&)) {
  // For each option that the request will name: its uses since it was last reset.
  std::map<std::string_view, std::vector<Option>> uses;
  for (const Option& option : options) {
    const SubmitOption& known = optionFor(option.name);
    std::vector<Option>& given = uses[known.bmod.sameAs.empty() ? known.name() : known.bmod.sameAs];
    given.push_back(option);
    if (option.name != known.name()) given.clear();
  }
  if (uses.empty()) throw Error("No option is specified; bmod -h lists them");
  ModifyJob request;
  // Not ParsedSubmission::apply(), which names the file for `-o folder/`. Whether the job is an
  // array is not known here, so the file gets its name when the output is delivered.
  ParsedSubmission submission{.calendar = calendar};
  for (const auto& [name, given] : uses) {
    request.options.emplace_back(name);
    for (const Option& option : given) {
      if (name == "J" && option.value.starts_with('%')) {
        submission.request.details.arrayLimit = limitOf(option.value);
      } else {
        applyOption(option, submission);
      }
    }
  }
  request.values = std::move(submission.request);
  return request;
}

bool appliesAfterStart(const ModifyJob& request) {
  const SubmitOption* option =
      request.options.size() == 1 ? findSubmitOption(request.options.front()) : nullptr;
  return option != nullptr && option->bmod.afterStart != nullptr &&
         option->bmod.afterStart(request.values);
}

}  // namespace ferry::syntax
