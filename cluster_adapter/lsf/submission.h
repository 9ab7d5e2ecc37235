// What the site's `bsub` is given, and what its reply means.
#pragma once

#include "cluster_adapter/adapter.h"
#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/lsf/dialect.h"
#include "cluster_adapter/lsf/installation.h"

namespace ferry::lsf {

// Throws std::runtime_error, naming what cannot be said in this dialect or with an unknown unit.
// `hosts` are the cluster's, as far as they are known.
std::vector<std::string> bsubOptions(const Demand& demand, const std::string& tag,
                                     const Dialect& dialect, std::optional<Units> units,
                                     std::span<const HostClass> hosts = {});

// For its standard input: runnerScript(), with no line that could pass for a directive.
std::string bsubScript(const DriverSettings& settings, const std::string& folder);

BackendStatus submissionOf(const CommandOutcome& outcome);

}  // namespace ferry::lsf
