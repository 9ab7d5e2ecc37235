#include "gateway/syntax/submit/modification.h"

#include <fmt/core.h>

#include <array>
#include <limits>
#include <map>
#include <utility>

#include "gateway/syntax/submit/submission.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

// Options that set the same thing as another.
constexpr auto kAliases = std::to_array<std::pair<std::string_view, std::string_view>>(
    {{"oo", "o"}, {"eo", "e"}, {"Ne", "N"}, {"rn", "r"}, {"cluster", "clusters"}});

// -n is an option of its own, and -rn says more than the default does.
bool resets(const Option& option) {
  return option.name.ends_with('n') && option.name != "n" && option.name != "rn";
}

std::string subjectOf(const Option& option) {
  std::string name = option.name;
  if (resets(option)) name.pop_back();
  for (const auto& [alias, subject] : kAliases) {
    if (name == alias) return std::string(subject);
  }
  return name;
}

std::uint32_t limitOf(std::string_view text) {
  const auto limit = parseNumber(trim(text.substr(1)), std::numeric_limits<std::int32_t>::max());
  if (limit.value_or(0) == 0) {
    throw Error(fmt::format("{}: Bad job name; a limit is a whole number from 1, such as %10",
                            excerpt(text)));
  }
  return static_cast<std::uint32_t>(*limit);
}

void applyOne(const Option& option, ParsedSubmission& submission) {
  if (option.name == "Z") {
    submission.setCommand(option.value);
  } else if (option.name == "aps") {
    if (trim(option.value).empty()) throw Error("-aps: Option's argument is empty");
    submission.request.aps = option.value;
  } else if (option.name == "J" && option.value.starts_with('%')) {
    submission.request.details.arrayLimit = limitOf(option.value);
  } else {
    submission.apply({&option, 1});
  }
}

// Whether the job is an array is not known here, so delivery names the files in a folder.
void leaveFoldersUnnamed(ParsedSubmission& submission) {
  JobDetails& details = submission.request.details;
  for (const Option& option : submission.given) {
    if (subjectOf(option) == "o") details.output.path = option.value;
    if (subjectOf(option) == "e") details.error.path = option.value;
  }
}

}  // namespace

ModifyJob parseModification(std::span<const Option> options,
                            WallTime (*calendar)(const TimePattern&)) {
  std::map<std::string, std::vector<Option>> bySubject;
  for (const Option& option : options) {
    std::vector<Option>& given = bySubject[subjectOf(option)];
    if (resets(option)) {
      given.clear();
    } else {
      given.push_back(option);
    }
  }
  if (bySubject.empty()) throw Error("No option is specified");
  ModifyJob request;
  ParsedSubmission submission{.calendar = calendar};
  for (const auto& [subject, given] : bySubject) {
    request.options.push_back(subject);
    for (const Option& option : given) applyOne(option, submission);
  }
  leaveFoldersUnnamed(submission);
  request.values = std::move(submission.request);
  return request;
}

}  // namespace ferry::syntax
