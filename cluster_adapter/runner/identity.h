// Changes a process from root to the user for whom it works.
#pragma once

#include "schema/job.h"

namespace ferry {

// Takes the account's user and groups for good. Throws std::system_error.
void become(const Account& account);

// Executes the CommandCall that a CommandPool has handed to this process, as that call's account.
[[noreturn]] void becomeBackendCommand();

}  // namespace ferry
