// An array is stored as one record. Its elements stay *inside* that record until one is placed or
// controlled by itself, and only then is it *taken out* and given a record of its own. An element's
// *place* is its position in the array's list of indexes, from 0.
#pragma once

#include "gateway/core/origin/job_queries.h"

namespace ferry {

bool isInside(const Elements& elements, std::uint32_t place);
// The first place from `place` on that is inside, if any.
std::optional<std::uint32_t> firstInside(const Elements& elements, std::uint32_t place);
// The element in that place must be inside.
void markTakenOut(Elements& elements, std::uint32_t place);

// The record that an element inside the array would have if it were taken out now. `index` is the
// one that users see, and not a place.
Job elementOf(const Job& array, std::uint32_t index);

// The state of the array as a whole is the first of these that any element has: running, suspended,
// suspended by the system, pending, held.
JobState unfinishedState(const ArrayStatus& status);

}  // namespace ferry
