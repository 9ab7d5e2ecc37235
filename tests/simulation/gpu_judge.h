// The GPUs of a simulated machine, and the promise that each job has its own.
#pragma once

#include <vector>

#include "gateway/config/config.h"
#include "tests/simulation/memory_store.h"

namespace ferry::sim {

inline bool hasGpus(const Config& config) { return !config.adapter.queuesJobs; }

// A small one, and then two large ones.
std::vector<GpuDevice> simulatedGpus();

// For an attempt that has just been given its slots. Returns what is wrong, or an empty text.
std::string_view faultInGpus(const Disk& disk, const Attempt& attempt);

}  // namespace ferry::sim
