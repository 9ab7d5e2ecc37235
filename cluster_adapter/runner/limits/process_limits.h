// The limits of `bsub -C`, `-p` and the like, on a job's node.
#pragma once

#include <cstddef>

#include "cluster_adapter/runner/limits/usage.h"
#include "schema/orders.h"

namespace ferry {

// Sets the limits that the operating system keeps for each process. One above the node's hard limit
// is lowered to that. Throws std::system_error.
void limitEachProcess(const JobManifest& manifest);

// Whether the job has a limit that the runner must measure.
bool limitsTotals(const RunSetup& setup);

// The limit of those that the job has passed, or None. `use` covers all of its hosts, while threads
// and swap are known only for the descendants of this process.
EndReason passedTotal(const RunSetup& setup, const Consumption& use);

// Under `bsub -hl`, turns the limits for each host into limits for the sum of that many.
void sumHostLimits(JobManifest& manifest, std::size_t hosts);

}  // namespace ferry
