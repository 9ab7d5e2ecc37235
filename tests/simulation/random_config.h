#pragma once

#include <memory>
#include <set>

#include "gateway/config/config.h"
#include "tests/simulation/timeline.h"

namespace ferry::sim {

// No job asks for more.
inline constexpr std::uint64_t kHostMemory = std::uint64_t{4} << 30U;
inline constexpr std::uint32_t kMostTasks = 2;

// Whatever else it draws, every job can run in the end: the queue `normal` has slots of its own,
// and `away`, which has none, sends anybody's jobs to a queue that receives them.
std::shared_ptr<const Config> randomConfig(Timeline& timeline, const std::string& cluster,
                                           const std::set<std::string>& peers,
                                           const BackendTraits& adapter);

}  // namespace ferry::sim
