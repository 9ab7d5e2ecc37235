// Measures all of one account's caches, and removes what was used longest ago.
#pragma once

#include "cluster_adapter/spool/files.h"
#include "cluster_adapter/spool_layout.h"
#include "schema/cache.h"

namespace ferry {

// The inventory is of what is left. Throws std::system_error.
CacheInventory trimCache(const UserSpool& spool, std::uint64_t floorBytes, const TrimCache& request,
                         const Heartbeat& heartbeat);

}  // namespace ferry
