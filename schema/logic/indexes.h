// An array's index list. A place is an element's number among them in ascending order, from 0.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schema/job.h"

namespace ferry {

// An index that two ranges have counts twice. No step is 0.
std::uint64_t countIndexes(std::span<const IndexRange> ranges);

// The same indexes, each once, in ranges that ascend and end on an element. If the ranges reach
// into each other, the work grows with their count, so bound that first.
std::vector<IndexRange> ascending(std::vector<IndexRange> ranges);

// These three take ascending ranges.
std::uint32_t indexAt(std::span<const IndexRange> ranges, std::uint32_t place);
// How many elements have a lower index.
std::uint32_t placesBelow(std::span<const IndexRange> ranges, std::uint32_t index);
std::optional<std::uint32_t> placeOf(std::span<const IndexRange> ranges, std::uint32_t index);

// `1-9:2,20`.
std::string toString(std::span<const IndexRange> ranges);

}  // namespace ferry
