// Translates a job's requirements into the options and the script for qsub.
#pragma once

#include "cluster_adapter/driver_settings.h"
#include "cluster_adapter/gridengine/cell.h"

namespace ferry::gridengine {

// Throws std::runtime_error, with a cause for the user, if the cell cannot run the job or
// BACKEND_OPTIONS has an option that is Ferry's to set.
std::vector<std::string> qsubOptions(const Demand& demand, const std::string& tag,
                                     const Cell& cell);

// The script that runs the attempt in `folder`. If the runner fails or the host has no such spool,
// it exits with 100, which keeps the job in Grid Engine's list in the error state.
std::string jobScript(const DriverSettings& settings, const std::string& folder);

}  // namespace ferry::gridengine
