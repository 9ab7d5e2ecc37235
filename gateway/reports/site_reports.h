// Reports on queues, clusters, users and groups. Everything returned is safe to print.
#pragma once

#include <span>
#include <string>

#include "schema/client.h"

namespace ferry {

std::string queueTable(std::span<const QueueStatus> queues, bool wide);        // bqueues
std::string queueDetails(std::span<const QueueStatus> queues);                 // bqueues -l
std::string flowTable(const ClusterList& list);                                // bclusters
std::string clusterTable(std::span<const ClusterStatus> clusters, bool wide);  // lsclusters
std::string userTable(std::span<const UserStatus> users, bool wide);           // busers
std::string groupTable(std::span<const GroupStatus> groups, bool expanded);    // bugroup

// badmin showconf and lsadmin showconf. Of two settings with one name, the first counts.
std::string settingsReport(std::vector<Setting> settings, WallTime now,
                           std::string_view daemon = "MBD");

// ferry status
std::string statusReport(const ClusterList& list, WallTime now);

}  // namespace ferry
