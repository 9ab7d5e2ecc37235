// Truncates the lists in a runner's report to their bounds, since a job or a peer can forge them.
#pragma once

#include "schema/attempt.h"
#include "schema/bounds.h"

namespace ferry {

inline constexpr std::size_t kShareBytes = 4 * bounds::kKiB;

// Keeps as many of the first entries as fit. An entry is kept or dropped whole, because a host list
// that is cut in the middle could name other hosts.
void boundHosts(RunStart& start);

void boundReturnedFiles(RunResult& result);

}  // namespace ferry
