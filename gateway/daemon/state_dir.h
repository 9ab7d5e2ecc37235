// Creates and locks STATE_DIR, which holds the store, the socket and the gateway's lock file.
#pragma once

#include <string>

#include "platform/fd.h"

namespace ferry {

inline std::string storeIn(const std::string& stateDir) { return stateDir + "/store"; }

// Makes the folder if it is missing, and keeps other gateways and `ferry restore` out of it until
// the descriptor is closed, even if the store is moved meanwhile. Throws StoreInUse.
Fd occupyStateDir(const std::string& stateDir);

// Does the same for `ferry restore`, but creates no lock file. If root creates the folder, it is
// given to the owner of the configuration folder.
Fd borrowStateDir(const std::string& stateDir, const std::string& envDir);

}  // namespace ferry
