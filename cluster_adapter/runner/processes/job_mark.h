// Finds a job's processes after the runner or agent that they descend from has died.
#pragma once

#include <string_view>

namespace ferry {

// The mark is the soft RLIMIT_LOCKS, which Linux does not enforce. Unlike a group, a session, a
// descriptor or a variable, every descendant keeps it, and it needs no privilege. `owner` is a
// processName(). Does nothing where that resource has a hard limit.
void markAsProcessOf(std::string_view owner);

bool isMarked();

// Kills the processes on this machine that have the mark of `owner`, if that is dead. False if some
// are still there after a second. Throws std::system_error.
bool endProcessesOf(std::string_view owner);

}  // namespace ferry
