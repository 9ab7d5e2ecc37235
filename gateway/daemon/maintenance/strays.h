#pragma once

#include "cluster_adapter/site.h"
#include "gateway/daemon/clocked_core.h"
#include "gateway/daemon/log.h"
#include "storage/store.h"

namespace ferry {

// What Core::start() wants, for a core that has been restored. It blocks, for a bounded time.
std::vector<RunSheet> findStrays(const std::string& cluster, const SiteSettings& site,
                                 ClockedCore& core, const Store& store, const Log& log);

}  // namespace ferry
