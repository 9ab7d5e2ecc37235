// The keys on priority, fair share, windows and planning, in whichever file they stand.
#pragma once

#include "gateway/config/readers/readers.h"

namespace ferry::conf {

// Of lsb.params.
ClusterPolicy readClusterPolicy(Fields& fields);

// Of one queue. `config` has the cluster's policy.
void readQueuePolicy(Fields& fields, QueueConfig& queue, const Config& config, Report& report);

// Once every queue is in `config`.
void readQueueGroups(const Records& queues, Config& config, Report& report);

}  // namespace ferry::conf
