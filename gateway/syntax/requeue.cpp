#include "gateway/syntax/requeue.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdint>
#include <set>
#include <string>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

using Codes = std::set<std::int32_t>;

constexpr Complaint kBadExitValues{"Bad requeue exit values"};

std::int32_t codeOf(std::string_view word, std::string_view text) {
  constexpr std::uint64_t kHighestCode = 255;
  const auto code = parseNumber(word, kHighestCode);
  if (!code)
    kBadExitValues.refuse(text, "-Q takes codes up to 255, all, ~code and EXCLUDE(code ...)");
  return static_cast<std::int32_t>(*code);
}

// Removes each `exclude(...)` from `rest`, and returns their codes.
Codes takeExcluded(std::string& rest, std::string_view text) {
  constexpr std::string_view kWord = "exclude";
  Codes codes;
  for (std::size_t at = rest.find(kWord); at != std::string::npos; at = rest.find(kWord)) {
    const std::size_t close = rest.find(')', at);
    const std::string_view list =
        trim(std::string_view(rest).substr(at, close - at).substr(kWord.size()));
    if (close == std::string::npos || !list.starts_with('(') || list.size() == 1) {
      kBadExitValues.refuse(text, "EXCLUDE takes codes in parentheses");
    }
    for (const std::string& word : splitWords(list.substr(1))) codes.insert(codeOf(word, text));
    rest[close] = ' ';
    rest.erase(at, close - at);
  }
  return codes;
}

}  // namespace

RequeueRule parseRequeueRule(std::string_view text) {
  checkBound("The argument of -Q", text.size(), bounds::kTextBytes);
  std::string rest = lowerCase(text);
  std::ranges::replace(rest, ',', ' ');
  if (trim(rest).empty()) kBadExitValues.refuse(text, "it names no code");
  const Codes elsewhere = takeExcluded(rest, text);
  bool all = false;
  Codes named;
  Codes spared;
  for (const std::string& word : splitWords(rest)) {
    if (word == "all") {
      all = true;
    } else if (word.starts_with('~')) {
      spared.insert(codeOf(word.substr(1), text));
    } else {
      named.insert(codeOf(word, text));
    }
  }
  if (!all && !spared.empty()) kBadExitValues.refuse(text, "~ needs the word all");
  if (all && named.contains(0))
    kBadExitValues.refuse(text, "with all and 0, the job would never end");
  for (const std::int32_t code : spared) {
    if (named.contains(code) || elsewhere.contains(code)) {
      kBadExitValues.refuse(text, fmt::format("{} is named both with and without ~", code));
    }
  }
  const Codes& codes = all ? spared : named;
  return {all, {codes.begin(), codes.end()}, {elsewhere.begin(), elsewhere.end()}};
}

}  // namespace ferry::syntax
