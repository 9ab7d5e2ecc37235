// What an adapter tells the runner through the environment of the back end's job.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "cluster_adapter/command_pool.h"

namespace ferry {

// These are set for the back end's commands, which pass them on to the runner. Each has a copy
// under kGivenPrefix, by which the runner tells what a prolog or a plugin has made of it.
inline constexpr std::array<std::string_view, 4> kGivenVariables = {"PATH", "LD_LIBRARY_PATH",
                                                                    "LC_ALL", "TZ"};
inline constexpr std::string_view kGivenPrefix = "FERRY_GIVEN_";

// In seconds: the back end's own limit on a job that has none.
inline constexpr std::string_view kBackendRunLimitVariable = "FERRY_BACKEND_RUNLIMIT";

inline void copyGivenVariables(std::vector<std::string>& environment) {
  for (const std::string_view name : kGivenVariables) {
    std::string copy = std::string(kGivenPrefix).append(name) + '=' + valueIn(environment, name);
    environment.push_back(std::move(copy));
  }
}

}  // namespace ferry
