// Works out what this cluster offers to a peer.
#pragma once

#include "gateway/core/state/scheduling_tables.h"

namespace ferry {

// `revision` is the peer's, and `promisedSlots` are those of received jobs that have not been
// answered yet. The summary has a HostDigest if the host classes would make it large.
Summary summaryFor(const Context& context, const SchedulingTables& tables, const std::string& peer,
                   std::uint16_t revision, std::uint64_t promisedSlots);

}  // namespace ferry
