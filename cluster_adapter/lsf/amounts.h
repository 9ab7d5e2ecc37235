// Converts the amounts in `rusage` for an LSF that has no methods such as `/task`.
#pragma once

#include <span>

#include "cluster_adapter/lsf/dialect.h"
#include "schema/job.h"

namespace ferry::lsf {

// Whether withBareAmounts() would reserve far too much if it were given no hosts.
bool dependsOnHosts(const JobClass& jobClass, const Dialect& dialect);

// Returns the job's requirement with amounts that, written with no method, reserve at least what
// the job needs on each host. It gains a `ptile` if `hosts` would otherwise be too small for them.
// The job must need no more than abilitiesOf(dialect).
Requirement withBareAmounts(const JobClass& jobClass, const Dialect& dialect,
                            std::span<const HostClass> hosts);

}  // namespace ferry::lsf
