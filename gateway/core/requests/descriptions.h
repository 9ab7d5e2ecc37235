// The clusters, queues, limits, groups and users, as commands see them.
#pragma once

#include "gateway/core/peers/message_router.h"
#include "gateway/core/state/live_edits.h"

namespace ferry {

ClusterList describeClusters(const Context& context, const SchedulingTables& tables,
                             const MessageRouter& router);

DatasetPlaces locateDataset(const Context& context, const SchedulingTables& tables,
                            const MessageRouter& router, const std::string& caller,
                            const LocateDataset& request);

// Answers every topic except Overview. The caller's right to ask must have been checked.
ReplyBody describe(const Context& context, const SchedulingTables& tables, const LiveEdits& edits,
                   const MessageRouter& router, const std::string& caller, const Describe& request);

}  // namespace ferry
