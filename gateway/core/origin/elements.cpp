#include "gateway/core/origin/elements.h"

#include <algorithm>
#include <climits>

#include "schema/logic/indexes.h"

namespace ferry {
namespace {

unsigned bitOf(std::uint32_t place) { return 1U << (place % CHAR_BIT); }

bool wasTakenEarly(const Elements& elements, std::uint32_t place) {
  const std::size_t byte = place / CHAR_BIT;
  return byte < elements.takenEarly.size() &&
         (static_cast<unsigned char>(elements.takenEarly[byte]) & bitOf(place)) != 0;
}

}  // namespace

bool isInside(const Elements& elements, std::uint32_t place) {
  return elements.inside > 0 && place >= elements.next && !wasTakenEarly(elements, place);
}

std::optional<std::uint32_t> firstInside(const Elements& elements, std::uint32_t place) {
  place = std::max(place, elements.next);
  while (wasTakenEarly(elements, place)) ++place;
  if (elements.inside == 0 || place >= countIndexes(elements.indexes)) return std::nullopt;
  return place;
}

void markTakenOut(Elements& elements, std::uint32_t place) {
  std::string& bits = elements.takenEarly;
  --elements.inside;
  if (place != elements.next) {
    bits.resize(std::max<std::size_t>(bits.size(), place / CHAR_BIT + 1));
    char& byte = bits[place / CHAR_BIT];
    byte = static_cast<char>(static_cast<unsigned char>(byte) | bitOf(place));
    return;
  }
  ++elements.next;
  while (wasTakenEarly(elements, elements.next)) ++elements.next;
  // The bits are no longer needed once all of them lie behind `next`.
  if (elements.next / CHAR_BIT >= bits.size()) bits.clear();
}

Job elementOf(const Job& array, std::uint32_t index) {
  Job element = array;
  element.index = index;
  element.elements = nullptr;
  element.lastAttempt = {};
  // These requests reached only the elements that had been placed by then.
  const auto passedItBy = [](const JobEvent& event) {
    return event.kind == EventKind::SignalRequested || event.kind == EventKind::RequeueRequested;
  };
  const std::vector<JobEvent>& events = array.events;
  if (std::ranges::any_of(events, passedItBy)) std::erase_if(element.events.edit(), passedItBy);
  return element;
}

JobState unfinishedState(const ArrayStatus& status) {
  if (status.running > 0) return JobState::Running;
  if (status.suspended > 0) return JobState::Suspended;
  if (status.systemSuspended > 0) return JobState::SystemSuspended;
  return status.held > 0 && status.pending == 0 ? JobState::Held : JobState::Pending;
}

}  // namespace ferry
