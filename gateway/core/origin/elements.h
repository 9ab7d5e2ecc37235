// Which of an array's elements are still inside it, and how those that are not are doing.
#pragma once

#include <set>

#include "gateway/policy/order/backlog.h"
#include "schema/records.h"

namespace ferry {

bool isInside(const Elements& elements, std::uint32_t place);
// The first place from `place` on that is inside, if any.
std::optional<std::uint32_t> firstInside(const Elements& elements, std::uint32_t place);
// The place is inside.
void takeOut(Elements& elements, std::uint32_t place);

// What an element is while it is inside the array.
Job elementOf(const Job& array, std::uint32_t index);

// The unfinished elements that have been taken out of one array. None of it is stored.
struct ActiveElements {
  ArrayStatus states;
  // An element counts against the array's limit (`%N`) from when it enters the backlog until its
  // process has ended.
  std::uint32_t placed = 0;
  std::set<std::uint32_t> eligible;   // In the backlog.
  std::set<std::uint32_t> overLimit;  // Ready, but held back by the array's limit.
  // The array's own place in the backlog, for its next element.
  std::optional<QueuePosition> position;
  std::shared_ptr<const JobClass> positionJobClass;
};

std::uint32_t& counterFor(ArrayStatus& status, JobState state);

// Done elements do not show until all have ended, nor do waiting ones while any runs.
JobState unfinishedState(const ArrayStatus& status);

}  // namespace ferry
