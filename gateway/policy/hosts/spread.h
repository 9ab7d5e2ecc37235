// What each kind of `span` does with the room that hosts have.
#pragma once

#include "gateway/policy/hosts/fit.h"

namespace ferry {

// In `room`, best first, `tasks` is the most that each host can run. Empty if they do not fit.
Layout spread(const Layout& room, const Hosts& hosts, std::uint64_t tasks, Span span);

// The highest number from 1 to `most` that `holds` for, or 0. It holds for all below that too.
template <class Holds>
std::uint32_t highest(std::uint32_t most, Holds holds) {
  std::uint32_t least = 0;
  while (least < most) {
    const std::uint32_t middle = most - (most - least) / 2;
    if (holds(middle)) {
      least = middle;
    } else {
      most = middle - 1;
    }
  }
  return least;
}

}  // namespace ferry
