// The clusters that a gateway has ever had as peers, one a line in a file of its STATE_DIR. They
// tell the name of a removed peer from a typing error, also for `ferry check` and at a start.
#pragma once

#include "gateway/config/config.h"

namespace ferry::conf {

// Those of the file, if it can be read.
std::set<std::string, std::less<>> readKnownPeers(const std::string& stateDir);

// Adds the configuration's peers to the file. Throws std::system_error.
void recordPeers(const Config& config);

}  // namespace ferry::conf
