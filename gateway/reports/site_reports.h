// Reports on clusters and settings. Everything returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "schema/client.h"

namespace ferry {

std::string flowTable(const ClusterList& list);                                // bclusters
std::string clusterTable(std::span<const ClusterStatus> clusters, bool wide);  // lsclusters

// badmin showconf and lsadmin showconf. Of two settings with one name, the first counts.
std::string settingsReport(std::vector<Setting> settings, WallTime now,
                           std::string_view daemon = "MBD");

// ferry status
std::string statusReport(const ClusterList& list, WallTime now);

}  // namespace ferry
