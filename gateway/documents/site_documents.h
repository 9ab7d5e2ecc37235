// The JSON of clusters, queues and limits.
#pragma once

#include "gateway/documents/json.h"
#include "schema/client.h"

namespace ferry {

// The values of `ferry status`.
Json clustersJson(const ClusterList& list, WallTime now, Units units);
// The same with the rest of what anybody may see of `ferry top`, so with no single job.
Json overviewJson(const Overview& overview, WallTime now, Units units);
Json transferJson(const TransferStatus& transfer);

Json queueJson(const QueueStatus& queue);
Json limitJson(const LimitRow& row, Units units);

}  // namespace ferry
