// Implements `ferry top`, a live view of the links, the backlog, the limits and the transfers.
#pragma once

namespace ferry {

// Runs until the user quits, and returns the exit code. If standard output is not a terminal, it
// prints one screen and returns.
int runTop();

}  // namespace ferry
