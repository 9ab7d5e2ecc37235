// Records every cluster that a gateway has ever had as a peer, one per line in a file of its
// STATE_DIR. The list distinguishes the name of a removed peer from a typing error, even in `ferry
// check` and at a start.
#pragma once

#include "gateway/config/config.h"

namespace ferry::conf {

// Returns an empty set if the file cannot be read.
std::set<std::string, std::less<>> readKnownPeers(const std::string& stateDir);

// Adds the configuration's peers to the file. Throws std::system_error.
void recordPeers(const Config& config);

}  // namespace ferry::conf
