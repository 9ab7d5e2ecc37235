// The names of the limits on a job's processes, and lookups in a list of them.
#pragma once

#include <cstdint>
#include <limits>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "schema/run_setup.h"

namespace ferry {

inline constexpr std::uint64_t kNoProcessLimit = std::numeric_limits<std::uint64_t>::max();

// What a number without a unit stands for.
enum class BareUnit : std::uint8_t {
  Count,
  Kilobytes,
  UnitForLimits,  // LSF_UNIT_FOR_LIMITS.
};

struct ProcessResourceNames {
  std::string_view key;  // LSF's name for the limit, in a queue and in `bjobs -l`.
  BareUnit unit = BareUnit::Count;
};

const ProcessResourceNames& namesOf(ProcessResource resource);

// The number that getrlimit() knows the resource by. Nothing for a limit on the whole job.
std::optional<int> systemResourceOf(ProcessResource resource);

std::optional<std::uint64_t> limitOn(ProcessResource resource,
                                     std::span<const ProcessLimit> limits);

// Adds those of `defaults` whose resource has no limit yet.
void addMissingLimits(std::vector<ProcessLimit>& limits, std::span<const ProcessLimit> defaults);

}  // namespace ferry
