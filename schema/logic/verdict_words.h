// Makes verdicts, and puts them into words where a person is to read them.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>

#include "schema/verdict.h"

namespace ferry {

Obstacle obstacleOf(Cause cause);

// Makes a verdict. The arguments are names and whole numbers, and fill `{0}`, `{1}` and so on in
// the cause's row in verdict_words.cpp.
template <class... Arguments>
Verdict because(Cause cause, const Arguments&... arguments) {
  [[maybe_unused]] const auto asText = []<class Argument>(const Argument& argument) {
    if constexpr (std::is_integral_v<Argument>) {
      return std::to_string(argument);
    } else {
      return std::string(argument);
    }
  };
  return {.obstacle = obstacleOf(cause), .cause = cause, .arguments = {asText(arguments)...}};
}

// Adds the `file:line` of the rule that is the cause.
inline Verdict withSource(Verdict verdict, std::string source) {
  verdict.source = std::move(source);
  return verdict;
}

// Says which queue of which cluster the verdict is about.
inline Verdict withPlace(Verdict verdict, std::string_view cluster, std::string_view queue) {
  verdict.cluster = cluster;
  verdict.queue = queue;
  return verdict;
}

struct VerdictWords {
  std::string reason;  // Free of figures, since clients read digits in `bjobs -p` as job ids.
  std::string detail;  // The figures, if any.
  std::string remedy;  // What would change the answer, if anything.
};

VerdictWords wordsOf(const Verdict& verdict);

// Returns the arguments that say what the cause is about, such as a limit's name, and not those
// that only give details. A verdict of 0.2.0 has no cause, so its given reason is returned.
std::vector<std::string> subjectsOf(const Verdict& verdict);

// Fills in the verdict's `given` fields, for a gateway or a command of 0.2.0, which knows no
// causes.
void addGivenWords(Verdict& verdict);

}  // namespace ferry
