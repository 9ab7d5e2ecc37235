#include "schema/logic/host_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <optional>
#include <tuple>

#include "schema/bounds.h"

namespace ferry {
namespace {

constexpr std::size_t kMaxDigits = 18;

// Host names that differ only in a number that counts up. If `width` is 0, there is no number, and
// the run is the single name `prefix`.
struct Run {
  std::string_view prefix;
  std::string_view suffix;
  std::size_t width = 0;
  std::uint64_t first = 0;
  std::uint64_t count = 1;

  [[nodiscard]] std::string number(std::uint64_t at) const {
    return width == 0 ? "" : fmt::format("{:0{}}", first + at, width);
  }
};

std::optional<std::uint64_t> numberOf(std::string_view digits) {
  std::uint64_t number = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), number);
  if (error != std::errc() || end != digits.end() || digits.size() > kMaxDigits)
    return std::nullopt;
  return number;
}

std::string_view take(std::string_view& text, std::size_t end) {
  const std::string_view taken = text.substr(0, end);
  text.remove_prefix(std::min(taken.size() + 1, text.size()));
  return taken;
}

std::vector<Run> runsOf(std::string_view list) {
  std::vector<Run> runs;
  std::uint64_t room = bounds::kHosts;
  const auto add = [&](Run run) {
    run.count = std::min(run.count, room);
    room -= run.count;
    if (run.prefix.size() + run.suffix.size() > bounds::kNameBytes)
      room = 0;
    else if (run.count > 0)
      runs.push_back(run);
  };
  while (!list.empty() && room > 0) {
    const std::size_t comma = list.find(',');
    const std::size_t end = std::min(comma, list.substr(0, comma).find('['));
    const bool ranged = end != comma;
    const std::string_view prefix = take(list, end);
    if (!ranged) {
      if (!prefix.empty()) add({prefix});
      continue;
    }
    if (list.find(']') == std::string_view::npos) break;
    std::string_view ranges = take(list, list.find(']'));
    const std::string_view suffix = take(list, list.find(','));
    while (!ranges.empty()) {
      std::string_view to = take(ranges, ranges.find(','));
      const std::string_view from = take(to, to.find('-'));
      const auto first = numberOf(from);
      const auto last = to.empty() ? first : numberOf(to);
      if (!first || !last || *last < *first) return runs;
      add({prefix, suffix, from.size(), *first, *last - *first + 1});
    }
  }
  return runs;
}

Run runOf(std::string_view name) {
  std::size_t start = name.size();
  while (start > 0 && name[start - 1] >= '0' && name[start - 1] <= '9') --start;
  const std::optional<std::uint64_t> number = numberOf(name.substr(start));
  return number ? Run{name.substr(0, start), "", name.size() - start, *number} : Run{name};
}

std::string textOf(std::span<const Run> runs) {
  std::string list;
  while (!runs.empty()) {
    const Run& head = runs.front();
    std::string ranges;
    std::uint64_t names = 0;
    do {
      const Run& run = runs.front();
      ranges += (names == 0 ? "" : ",") + run.number(0);
      if (run.count > 1) ranges += "-" + run.number(run.count - 1);
      names += run.count;
      runs = runs.subspan(1);
    } while (!runs.empty() && head.width > 0 && runs.front().width > 0 &&
             runs.front().prefix == head.prefix && runs.front().suffix == head.suffix);
    if (!list.empty()) list += ',';
    list.append(head.prefix).append(names == 1 ? ranges : "[" + ranges + "]").append(head.suffix);
  }
  return list;
}

}  // namespace

std::vector<std::string> expandHostList(std::string_view list) {
  std::vector<std::string> names;
  for (const Run& run : runsOf(list)) {
    for (std::uint64_t at = 0; at < run.count; ++at)
      names.emplace_back(run.prefix).append(run.number(at)).append(run.suffix);
  }
  return names;
}

std::string compressHostList(std::span<const std::string> names) {
  std::vector<Run> runs;
  for (const std::string& name : names) {
    const Run run = runOf(name);
    const bool follows = !runs.empty() && run.width > 0 && runs.back().prefix == run.prefix &&
                         runs.back().number(runs.back().count) == run.number(0);
    if (follows) {
      ++runs.back().count;
    } else {
      runs.push_back(run);
    }
  }
  return textOf(runs);
}

std::pair<std::string, std::string> splitHostList(std::string_view list, std::size_t count) {
  std::vector<Run> head;
  std::vector<Run> tail;
  for (Run run : runsOf(list)) {
    const std::uint64_t taken = std::min<std::uint64_t>(count, run.count);
    count -= taken;
    if (taken > 0) head.emplace_back(run).count = taken;
    run.first += taken;
    run.count -= taken;
    if (run.count > 0) tail.push_back(run);
  }
  return {textOf(head), textOf(tail)};
}

bool isEarlierHost(std::string_view a, std::string_view b) {
  const Run one = runOf(a);
  const Run other = runOf(b);
  return std::tie(one.prefix, one.first, a) < std::tie(other.prefix, other.first, b);
}

void sortHosts(std::vector<std::string>& names) {
  std::vector<std::tuple<std::string_view, std::uint64_t, std::string_view>> keys;
  keys.reserve(names.size());
  for (const std::string& name : names) {
    const Run run = runOf(name);
    keys.emplace_back(run.prefix, run.first, name);
  }
  if (std::ranges::is_sorted(keys)) return;
  std::ranges::sort(keys);
  std::vector<std::string> sorted;
  sorted.reserve(keys.size());
  for (const auto& [prefix, number, name] : keys) sorted.emplace_back(name);
  names = std::move(sorted);
}

}  // namespace ferry
