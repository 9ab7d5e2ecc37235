#pragma once

#include "cluster_adapter/cluster_driver.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "storage/store.h"

namespace ferry {

// What Core::start() wants, for a core that has been restored. It blocks, for a bounded time.
std::vector<JobManifest> findStrays(const std::string& cluster, const DriverSettings& driver,
                                    ClockedCore& core, const Store& store, const Log& log);

}  // namespace ferry
