// Finds out whether this cluster's nodes can take workspaces and containers. A runner on a node
// that cannot do so declines the job.
#pragma once

#include "cluster_adapter/driver_settings.h"

namespace ferry {

// The runner program's argument that makes it exit with 0 only if users can mount workspaces.
inline constexpr std::string_view kProbeArgument = "--probe";

// See schema/logic/abilities.h. It waits for the runner program, which takes a few milliseconds.
std::vector<std::string> nodeAbilities(const DriverSettings& settings);

// The gateway's PATH.
std::string searchPathOf(const DriverSettings& settings);

}  // namespace ferry
