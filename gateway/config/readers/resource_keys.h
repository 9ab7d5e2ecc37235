// The keys about jobs' resources and limits, which several files share. A value that Ferry cannot
// use is a warning and not an error, and the jobs that it would have changed are refused. Only a
// bad LSF_UNIT_FOR_LIMITS is an error.
#pragma once

#include <string_view>

#include "gateway/config/parse/fields.h"

namespace ferry::conf {

// RES_REQ, GPU_REQ, RUNLIMIT, CPULIMIT and MEMLIMIT, of a queue or an application.
ResourceRules readResourceRules(Fields& fields, const ClusterResources& cluster, Report& report);

// RESRSV_LIMIT and EXCLUSIVE, which only a queue has.
void readQueueResources(Fields& fields, QueueConfig& queue, const ClusterResources& cluster,
                        Report& report);

// The units and rules of lsf.conf.
void readClusterResources(Fields& fields, Config& config);

// RESOURCE_RESERVE_PER_TASK and its older name, in lsf.conf or lsb.params.
void readDefaultMethod(Fields& fields, ClusterResources& cluster);

}  // namespace ferry::conf
