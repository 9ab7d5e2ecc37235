// The program that wraps every job.
#pragma once

#include <csignal>
#include <string>

#include "schema/types.h"

namespace ferry {

// Makes a runner read its folder's request. It does no harm to a runner that is not yet listening,
// and reaches one that has been stopped.
inline constexpr int kWakeSignal = SIGCONT;
// How often a runner polls its request file under a scheduler, which may not deliver that signal.
inline constexpr Millis kRequestPoll = Seconds(1);

// Runs the attempt in the folder `path` if this process wins its claim, and writes its result.
// Does nothing if the folder is gone or the claim is taken. Throws if the spool cannot be used.
void runAttempt(const std::string& path);

}  // namespace ferry
