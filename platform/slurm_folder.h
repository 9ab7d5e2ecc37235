// Where Ferry's commands with Slurm's names are.
#pragma once

#include <string>

#include "platform/host.h"

namespace ferry {

// They have a folder apart from the other programs, so that they hide a real Slurm's commands only
// from users who ask for that.
inline std::string slurmCommandsDir() { return programDir() + "-slurm"; }

// Returns the search path without that folder, for finding a real Slurm's commands.
inline std::string withoutSlurmCommandsDir(const std::string& path) {
  const std::string entry = ':' + slurmCommandsDir() + ':';
  std::string rest = ':' + path + ':';
  while (rest.find(entry) != std::string::npos) rest.replace(rest.find(entry), entry.size(), ":");
  return rest.size() < 2 ? "" : rest.substr(1, rest.size() - 2);
}

}  // namespace ferry
