// What an adapter tells the runner through the environment of the back end's job.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "cluster_adapter/command_pool.h"

namespace ferry {

// The gateway sets these for the submit command, which passes them on to the runner. Each has a
// copy under kGivenPrefix. The runner compares the two, and gives the job only what a site's prolog
// or plugin has changed.
inline constexpr std::array<std::string_view, 4> kGivenVariables = {"PATH", "LD_LIBRARY_PATH",
                                                                    "LC_ALL", "TZ"};
inline constexpr std::string_view kGivenPrefix = "FERRY_GIVEN_";

// The time limit, in seconds, that the back end puts on a job that has no run limit of its own.
inline constexpr std::string_view kBackendRunLimitVariable = "FERRY_BACKEND_RUNLIMIT";

// Adds those copies to the environment of a submit command.
inline void copyGivenVariables(std::vector<std::string>& environment) {
  for (const std::string_view name : kGivenVariables) {
    std::string copy = std::string(kGivenPrefix).append(name) + '=' + valueIn(environment, name);
    environment.push_back(std::move(copy));
  }
}

}  // namespace ferry
