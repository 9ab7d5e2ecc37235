// The GPUs of a host that suit what a job asks for.
#pragma once

#include <cstdint>
#include <string_view>

#include "schema/resources.h"

namespace ferry {

// The host's own name for the model that a job calls `name`.
std::string_view gpuModelCalled(const HostClass& host, std::string_view name);

// Whether GPUs of that model and memory serve the request. Its model must not be an alias.
bool gpuSuits(const GpuRequest& wanted, std::string_view model, std::uint64_t memoryBytes);

// Counts the host's GPUs that have the model and the memory. `chosen` is as ability::kChosenGpus.
GpuGroup suitableGpus(const HostClass& host, const GpuRequest& wanted, bool chosen);

void takeGpus(HostClass& host, std::string_view model, std::uint64_t count);

}  // namespace ferry
