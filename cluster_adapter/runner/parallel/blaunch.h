// LSF's `blaunch`, which the runner program is when it is called by that name.
#pragma once

#include <span>
#include <string>

namespace ferry {

// Runs a command on hosts of the job that this process belongs to, and returns the exit code.
int blaunch(std::span<const std::string> words);

}  // namespace ferry
