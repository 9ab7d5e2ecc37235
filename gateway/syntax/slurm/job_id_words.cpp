#include "gateway/syntax/slurm/job_id_words.h"

#include <algorithm>
#include <cstdint>
#include <limits>
#include <optional>
#include <utility>

#include "gateway/syntax/words.h"
#include "schema/bounds.h"
#include "schema/logic/indexes.h"
#include "schema/logic/job_paths.h"

namespace ferry::syntax {
namespace {

std::optional<IndexRange> parseNamedTasks(std::string_view text) {
  const bool hasStep = text.find(':') != kNowhere;
  std::string_view ends = takeUntil(text, ':');
  const bool hasLast = ends.find('-') != kNowhere;
  const auto first = parseNumber(takeUntil(ends, '-'), bounds::kArrayIndex);
  const auto last = hasLast ? parseNumber(ends, bounds::kArrayIndex) : first;
  const auto step = hasStep ? parseNumber(text, bounds::kArrayIndex) : 1;
  if (!first || !last || *last < *first || step.value_or(0) == 0) return std::nullopt;
  return IndexRange{static_cast<std::uint32_t>(*first), static_cast<std::uint32_t>(*last),
                    static_cast<std::uint32_t>(*step)};
}

// Returns an empty list for bad text.
std::vector<IndexRange> parseNamedTaskList(std::string_view text) {
  if (text.starts_with('[') && text.ends_with(']')) {
    // `squeue` prints an array's limit there, and users pass on what it prints.
    text = text.substr(1, std::min(text.find('%'), text.size() - 1) - 1);
  } else if (!parseNumber(text, bounds::kArrayIndex)) {
    return {};
  }
  std::vector<IndexRange> tasks;
  while (!text.empty()) {
    const std::optional<IndexRange> range = parseNamedTasks(takeUntil(text, ','));
    if (!range) return {};
    tasks.push_back(*range);
  }
  checkBound("The list of tasks", countIndexes(tasks), bounds::kArrayElements, "tasks");
  return ascending(std::move(tasks));
}

}  // namespace

SlurmJobId parseSlurmJobId(std::string_view text) {
  std::string_view origin = trim(text);
  const bool hasOrigin = origin.find('@') != kNowhere;
  std::string_view step = takeUntil(origin, '@');
  const bool hasStep = step.find('.') != kNowhere;
  std::string_view tasks = takeUntil(step, '.');
  const bool hasTasks = tasks.find('_') != kNowhere && !tasks.ends_with("_*");
  const auto number = parseNumber(takeUntil(tasks, '_'), std::numeric_limits<std::int64_t>::max());
  SlurmJobId id{.whole = JobRef{std::string(origin), JobId{number.value_or(0)}},
                .step = std::string(step)};
  if (hasTasks) id.tasks = parseNamedTaskList(tasks);
  const bool isStep = step == "batch" || step == "extern" || step == "interactive" ||
                      parseNumber(step, std::numeric_limits<std::uint32_t>::max()).has_value();
  if (!id.whole.id || (hasTasks ? id.tasks.empty() : tasks.size() > 1) || (hasStep && !isStep) ||
      (hasOrigin && !isValidClusterName(origin)))
    throw Error("Invalid job id: " + excerpt(text));
  return id;
}

std::vector<std::string> splitOutsideBrackets(std::string_view list) {
  std::vector<std::string> words(1);
  bool inBrackets = false;
  for (const char letter : list) {
    if (letter == '[' || letter == ']') inBrackets = letter == '[';
    if (inBrackets || (letter != ',' && kBlanks.find(letter) == kNowhere)) {
      words.back() += letter;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  return words;
}

}  // namespace ferry::syntax
