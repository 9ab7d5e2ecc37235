// Finds the NVIDIA GPUs of the gateway's machine.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "cluster_adapter/command_pool.h"

namespace ferry::local {

struct FoundGpu {
  GpuDevice device;
  std::string uuid;
};

// Reads nvidia-smi's rows of index, uuid, memory.total, driver_version, name and perhaps
// compute_cap. Lines of any other form are passed over.
std::vector<FoundGpu> gpusListedIn(std::string_view text);

// The GPUs that jobs may have: those of GPUS, or else those found that the gateway's own
// CUDA_VISIBLE_DEVICES allows.
std::vector<GpuDevice> usableGpus(const DriverSettings& settings,
                                  const std::vector<FoundGpu>& found);

class GpuFinder {
 public:
  using Done = std::function<void(std::vector<FoundGpu>, std::string problem)>;

  explicit GpuFinder(EventLoop& loop) : commands_(loop) {}

  // Calls `done` at once if there is no nvidia-smi to ask, or GPUS is `none`.
  void find(const DriverSettings& settings, const Done& done);

 private:
  CommandPool commands_;
};

}  // namespace ferry::local
