#include "gateway/syntax/submit/hook_calls.h"

#include <algorithm>
#include <cctype>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"

namespace ferry::syntax {
namespace {

constexpr Complaint kBadHookCall{"Bad esub name or arguments"};

bool fitsAHookName(unsigned char c) {
  return std::isalnum(c) != 0 || c == '_' || c == '-' || c == '.';
}

// Consumes `(a, b)`. Inner parentheses and their commas belong to an argument.
std::vector<std::string> takeArguments(std::string_view& rest, std::string_view text) {
  std::vector<std::string> arguments;
  std::size_t depth = 0;
  std::size_t start = 1;
  for (std::size_t at = 0; at < rest.size(); ++at) {
    if (rest[at] == '(') ++depth;
    if (rest[at] == ')') --depth;
    if (depth > 1 || (depth == 1 && rest[at] != ',')) continue;
    arguments.emplace_back(trim(rest.substr(start, at - start)));
    start = at + 1;
    if (depth == 1) continue;
    rest.remove_prefix(start);
    if (arguments.size() == 1 && arguments.front().empty()) arguments.clear();
    return arguments;
  }
  kBadHookCall.refuse(text, "a parenthesis is not closed");
}

}  // namespace

std::vector<HookCall> parseHookCalls(std::string_view text) {
  checkBound("The list of esubs", text.size(), bounds::kTextBytes);
  std::vector<HookCall> calls;
  for (std::string_view rest = trim(text); !rest.empty(); rest = trim(rest)) {
    HookCall call{.name = {rest.begin(), std::ranges::find_if_not(rest, fitsAHookName)}};
    if (call.name.empty())
      kBadHookCall.refuse(text, "a name holds letters, digits, '_', '-' and '.'");
    rest = trim(rest.substr(call.name.size()));
    if (rest.starts_with('(')) call.arguments = takeArguments(rest, text);
    calls.push_back(std::move(call));
  }
  return calls;
}

}  // namespace ferry::syntax
