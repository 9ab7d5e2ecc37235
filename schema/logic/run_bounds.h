// Cuts the lists in what a runner reports, which a job or a peer can forge, to their bounds.
#pragma once

#include "schema/attempt.h"
#include "schema/bounds.h"

namespace ferry {

inline constexpr std::size_t kShareBytes = 4 * bounds::kKiB;

// Keeps the first shares that fit. One that is cut in the middle would name other hosts.
void boundHosts(RunStart& start);

void boundReturnedFiles(RunResult& result);

}  // namespace ferry
