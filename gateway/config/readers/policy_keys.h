// A queue's keys on priority, fair share, windows and planning.
#pragma once

#include <span>

#include "gateway/config/readers/readers.h"

namespace ferry::conf {

using QueueLine = KeyLine<QueueConfig>;

// Their readers rely on the cluster's policy, and on the queue's factors starting as the cluster's.
std::span<const Key<QueueConfig>> queuePolicyKeys();

// Applies each QUEUE_GROUP, once every queue is in `config`.
void readQueueGroups(const Records& queues, Config& config, Report& report);

}  // namespace ferry::conf
