#include "schema/logic/indexes.h"

#include <fmt/core.h>

#include <algorithm>

namespace ferry {
namespace {

std::uint32_t sizeOf(const IndexRange& range) {
  return (range.last - range.first) / range.step + 1;
}

std::vector<IndexRange> merged(std::span<const IndexRange> ranges) {
  std::vector<std::uint32_t> indexes;
  for (const IndexRange& range : ranges) {
    for (std::uint32_t place = 0; place < sizeOf(range); ++place)
      indexes.push_back(range.first + place * range.step);
  }
  std::ranges::sort(indexes);
  std::vector<IndexRange> runs;
  for (const std::uint32_t index : indexes) {
    if (!runs.empty() && index == runs.back().last) continue;
    if (!runs.empty() && runs.back().first == runs.back().last)
      runs.back().step = index - runs.back().first;
    if (!runs.empty() && index - runs.back().last == runs.back().step) {
      runs.back().last = index;
    } else {
      runs.push_back({index, index});
    }
  }
  return runs;
}

}  // namespace

std::uint64_t countIndexes(std::span<const IndexRange> ranges) {
  std::uint64_t count = 0;
  for (const IndexRange& range : ranges) count += sizeOf(range);
  return count;
}

std::vector<IndexRange> ascending(std::vector<IndexRange> ranges) {
  for (IndexRange& range : ranges) {
    range.last -= (range.last - range.first) % range.step;
    if (range.last == range.first) range.step = 1;  // So that equal ranges compare equal.
  }
  std::ranges::sort(ranges);
  const auto overlap = [](const IndexRange& a, const IndexRange& b) { return a.last >= b.first; };
  return std::ranges::adjacent_find(ranges, overlap) == ranges.end() ? ranges : merged(ranges);
}

void appendIndex(std::vector<IndexRange>& ranges, std::uint32_t index) {
  if (!ranges.empty() && ranges.back().step == 1 && ranges.back().last + 1 == index) {
    ranges.back().last = index;
  } else {
    ranges.push_back({index, index});
  }
}

std::uint32_t indexAt(std::span<const IndexRange> ranges, std::uint32_t place) {
  for (const IndexRange& range : ranges) {
    if (place < sizeOf(range)) return range.first + place * range.step;
    place -= sizeOf(range);
  }
  return 0;
}

std::uint32_t placesBelow(std::span<const IndexRange> ranges, std::uint32_t index) {
  std::uint32_t places = 0;
  for (const IndexRange& range : ranges) {
    if (range.first >= index) break;
    places += sizeOf({range.first, std::min(range.last, index - 1), range.step});
  }
  return places;
}

std::optional<std::uint32_t> placeOf(std::span<const IndexRange> ranges, std::uint32_t index) {
  const std::uint32_t place = placesBelow(ranges, index);
  return index != 0 && indexAt(ranges, place) == index ? std::optional(place) : std::nullopt;
}

std::string toString(std::span<const IndexRange> ranges) {
  std::string text;
  for (const IndexRange& range : ranges) {
    text += fmt::format("{}{}", text.empty() ? "" : ",", range.first);
    if (range.last == range.first) continue;
    text += fmt::format("-{}", range.last);
    if (range.step > 1) text += fmt::format(":{}", range.step);
  }
  return text;
}

}  // namespace ferry
