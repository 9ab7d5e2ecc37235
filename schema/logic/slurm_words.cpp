#include "schema/logic/slurm_words.h"

#include <strings.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <limits>
#include <vector>

namespace ferry {
namespace {

// The numbers between colons. Empty if the text has anything else.
std::vector<std::int64_t> clockFields(std::string_view text) {
  std::vector<std::int64_t> fields;
  for (;;) {
    std::uint32_t number = 0;
    const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
    if (error != std::errc()) return {};
    fields.push_back(number);
    text.remove_prefix(static_cast<std::size_t>(end - text.data()));
    if (text.empty()) return fields;
    if (!text.starts_with(':')) return {};
    text.remove_prefix(1);
  }
}

}  // namespace

std::optional<Seconds> parseSlurmTime(std::string_view text) {
  namespace chrono = std::chrono;
  for (const char* word : {"-1", "infinite", "unlimited"}) {
    if (::strcasecmp(std::string(text).c_str(), word) == 0) return Seconds(0);
  }
  const std::size_t dash = text.find('-');
  const bool hasDays = dash != std::string_view::npos;
  const std::vector<std::int64_t> days = clockFields(hasDays ? text.substr(0, dash) : "0");
  std::vector<std::int64_t> clock = clockFields(hasDays ? text.substr(dash + 1) : text);
  if (days.size() != 1 || clock.empty() || clock.size() > 3) return std::nullopt;
  if (!hasDays && clock.size() < 3) clock.insert(clock.begin(), 0);
  clock.resize(3);
  const Seconds time =
      chrono::ceil<chrono::minutes>(chrono::days(days[0]) + chrono::hours(clock[0]) +
                                    chrono::minutes(clock[1]) + Seconds(clock[2]));
  if (time.count() > std::numeric_limits<std::int32_t>::max()) return std::nullopt;
  return time;
}

std::string fillSlurmPatterns(std::string_view name, const PatternFiller& fill) {
  const std::string percent = fill('%', 0).value_or("%");
  const bool literal = name.find('\\') != std::string_view::npos;
  std::string filled;
  while (!name.empty()) {
    const char first = name.front();
    name.remove_prefix(1);
    if (first != '%') {
      if (first != '\\') filled += first;
      continue;
    }
    const std::size_t digits = name.find_first_not_of("0123456789");
    std::optional<std::string> value;
    if (!literal && digits != std::string_view::npos) {
      unsigned width = 0;
      const std::string_view number = name.substr(0, digits);
      std::from_chars(number.data(), number.data() + number.size(), width);
      value = name[digits] == '%' ? percent : fill(name[digits], std::min(width, kWidestPattern));
    }
    if (value) name.remove_prefix(digits + 1);
    filled += value.value_or(percent);
  }
  return filled;
}

}  // namespace ferry
