// Distributes a job's tasks over hosts, as its `span` asks.
#pragma once

#include "gateway/policy/hosts/fit.h"

namespace ferry {

// `room` lists the usable hosts, best first, and HostRange::tasks there is the most that each can
// run. The result is empty if the tasks do not fit.
Layout spread(const Layout& room, const Hosts& hosts, std::uint64_t tasks, Span span);

// Finds by bisection the highest number from 1 to `most` for which `holds` is true, or 0 if there
// is none. `holds` must also be true for every number below that one.
template <class Predicate>
std::uint32_t highest(std::uint32_t most, Predicate holds) {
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
