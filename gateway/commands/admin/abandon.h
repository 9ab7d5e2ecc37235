#pragma once

#include <string>

namespace ferry {

// `ferry abandon`. Returns the exit code, or throws std::exception with a message for the user.
int runAbandon(const std::string& peer);

}  // namespace ferry
