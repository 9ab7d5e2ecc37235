// The options that LSF has for IBM's Cluster Systems Manager. Each function throws Error.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

// `-nnodes`.
std::uint32_t parseHostCount(std::string_view text);

// The words of `-alloc_flags`, each of which names something that the site prepares on a host.
struct AllocationFlags {
  std::vector<std::string> hints;     // These only tune the host's speed.
  std::vector<std::string> features;  // The job's hosts must have these boolean resources.
};
AllocationFlags parseAllocationFlags(std::string_view text);

}  // namespace ferry::syntax
