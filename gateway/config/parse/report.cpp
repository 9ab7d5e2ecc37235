#include "gateway/config/parse/report.h"

#include <fmt/core.h>

#include "gateway/config/parse/text.h"

namespace ferry {

std::string_view kindOf(const Problem& problem) {
  if (problem.isError) return "error";
  return problem.isNote ? "note" : "warning";
}

std::string toString(const Problem& problem) {
  return printable(fmt::format("{}: {}: {}", problem.source, kindOf(problem), problem.message));
}

namespace conf {

void Report::add(bool isError, const Place& place, const std::string& message) {
  std::size_t& count = isError ? errors_ : warnings_;
  if (count > kMaxProblems) return;
  const std::string text = count < kMaxProblems
                               ? message
                               : fmt::format("there are more than {} {}; the rest are not shown",
                                             kMaxProblems, isError ? "errors" : "warnings");
  if (problems_.try_emplace({place.order, text}, Problem{isError, place.source, text}).second) {
    ++count;
  }
}

void Report::note(const Place& place, const std::string& message) {
  problems_.try_emplace({place.order, message}, Problem{false, place.source, message, true});
}

std::vector<Problem> Report::problems() const {
  std::vector<Problem> ordered;
  ordered.reserve(problems_.size());
  for (const auto& [key, problem] : problems_) ordered.push_back(problem);
  return ordered;
}

}  // namespace conf
}  // namespace ferry
