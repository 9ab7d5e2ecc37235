// The program and the environment of one of a scheduler's commands.
#pragma once

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/text.h"

namespace ferry {

// The gateway's own PATH, or the system's folders if it has none.
std::string gatewaysPath(const DriverSettings& settings);

// Runs `words` from BACKEND_BINDIR or else the gateway's PATH, in the C locale, as `account` or as
// the gateway if that has no name. Of the gateway's other variables it gets only LD_LIBRARY_PATH,
// TZ and `passedOn`, since a scheduler's commands take options from their environment.
CommandCall schedulerCall(const DriverSettings& settings, std::vector<std::string> words,
                          const Account& account, WordList passedOn);

}  // namespace ferry
