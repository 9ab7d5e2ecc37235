// The keys about jobs' resources and limits, which several files share. A requirement that Ferry
// cannot use is a warning and not an error, and the jobs that it would have changed are refused.
#pragma once

#include <span>
#include <string_view>

#include "gateway/config/readers/readers.h"

namespace ferry::conf {

inline constexpr std::string_view kGpusRefused = "jobs that ask for a GPU are refused";

// Returns the keys that a queue and an application both have.
std::span<const Key<ResourceRules>> resourceKeys();
// Reads resourceKeys(), and the keys that Ferry does not support.
ResourceRules readResourceRules(Fields& fields, Config& config, Report& report);

// Reads RESOURCE_RESERVE_PER_TASK or its older name, in lsf.conf or lsb.params.
void readDefaultMethod(const ClusterLine& line);

// Adds the setting to those that commands list, in place of any other of that name.
void listSetting(std::vector<Setting>& settings, std::string_view name, std::string_view value);

}  // namespace ferry::conf
