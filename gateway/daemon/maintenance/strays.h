// Finds this cluster's own attempts that have a folder in the spool but that the store does not
// know, as after a restore from a backup.
#pragma once

#include "cluster_adapter/cluster_driver.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "gateway/daemon/maintenance/accounts.h"
#include "storage/store.h"

namespace ferry {

// Call it once the core has been loaded from the store, and pass the result to Core::start(). It
// blocks, for a bounded time.
std::vector<JobManifest> findStrays(const std::string& cluster, const DriverSettings& driver,
                                    ClockedCore& core, const Store& store, const Accounts& accounts,
                                    const Log& log);

}  // namespace ferry
