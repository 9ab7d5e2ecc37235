// Translates a job's requirements into options for sbatch.
#pragma once

#include "schema/orders.h"

namespace ferry::slurm {

// Tells Ferry's jobs from those of people who use Slurm directly.
inline constexpr std::string_view kComment = "ferry";

// What sbatchOptions() can express. See abilities.h.
std::vector<std::string> abilities();

// The value that BACKEND_OPTIONS give an option such as `time` or `-t`, or empty.
std::string sitesOption(const Demand& demand, std::string_view name, std::string_view letter);

// Each option that Ferry adds is a single word, `--name=value`, so no value can be read as an
// option.
std::vector<std::string> sbatchOptions(const Demand& demand, const std::string& tag);

// Linux takes at most 128 KiB in one argument, so a long list of hosts becomes a directive.
void moveLongHostLists(std::vector<std::string>& words, std::string& script);

}  // namespace ferry::slurm
