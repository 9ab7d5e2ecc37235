// Functions on a job array's list of indexes. An element's *place* is its position among them in
// ascending order, from 0.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "schema/job.h"

namespace ferry {

// An index that is in two ranges counts twice. No step may be 0.
std::uint64_t countIndexes(std::span<const IndexRange> ranges);

// Returns the same indexes, each once, as ascending ranges whose `last` is a real index. If ranges
// overlap, the work grows with the number of indexes, so the caller must bound that first.
std::vector<IndexRange> ascending(std::vector<IndexRange> ranges);

// Adds an index at the end, as part of the last range if that ends just below it.
void appendIndex(std::vector<IndexRange>& ranges, std::uint32_t index);

// The next three functions take ranges that ascending() has returned.
std::uint32_t indexAt(std::span<const IndexRange> ranges, std::uint32_t place);
// How many elements have a lower index.
std::uint32_t placesBelow(std::span<const IndexRange> ranges, std::uint32_t index);
std::optional<std::uint32_t> placeOf(std::span<const IndexRange> ranges, std::uint32_t index);

// `1-9:2,20`.
std::string toString(std::span<const IndexRange> ranges);

}  // namespace ferry
