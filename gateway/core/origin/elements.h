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
struct Roster {
  ArrayStatus states;
  // The array's limit is a number of seats. An element needs one to be in the backlog, and keeps it
  // until its process has ended.
  std::uint32_t placed = 0;
  std::set<std::uint32_t> seated;    // In the backlog.
  std::set<std::uint32_t> standing;  // Ready, but for a seat.
  // The array's own place in the backlog, for its next element.
  std::optional<Ticket> ticket;
  std::shared_ptr<const Terms> ticketTerms;
};

std::uint32_t& counterFor(ArrayStatus& status, JobState state);

// Done elements do not show until all have ended, nor do waiting ones while any runs.
JobState unfinishedState(const ArrayStatus& status);

}  // namespace ferry
