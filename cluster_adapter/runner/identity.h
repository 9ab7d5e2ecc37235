// Giving up root.
#pragma once

#include "schema/job.h"

namespace ferry {

// Takes the account's user and groups for good. Throws std::system_error.
void become(const Account& account);

// Becomes the CommandCall that a CommandPool has handed to this process.
[[noreturn]] void becomeBackendCommand();

}  // namespace ferry
