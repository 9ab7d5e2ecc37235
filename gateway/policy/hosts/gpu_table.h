// The GPUs of the gateway's own machine, and which of them jobs hold.
#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "gateway/policy/limits/limits.h"

namespace ferry {

// What one job holds.
struct GpuUse {
  std::span<const std::uint32_t> indexes;
  bool suspended = false;
  std::uint64_t reservedBytes = 0;  // On each.
};

class GpuTable {
 public:
  // Uses stay counted, also those of GPUs that are not among these.
  void setDevices(std::vector<GpuDevice> devices) { devices_ = std::move(devices); }
  [[nodiscard]] bool empty() const { return devices_.empty(); }

  void count(const GpuUse& use, Sign sign);

  // The indexes of the first free GPUs that suit the job, as many as it needs if there are so many.
  [[nodiscard]] std::vector<std::uint32_t> choose(const JobClass& jobClass) const;
  // Gives the host the figures of these GPUs.
  void describe(HostClass& host) const;
  [[nodiscard]] std::vector<GpuStatus> statuses() const;

 private:
  struct Holders {
    std::uint64_t jobs = 0;
    std::uint64_t suspended = 0;
    std::uint64_t reservedBytes = 0;
  };

  std::vector<GpuDevice> devices_;
  std::map<std::uint32_t, Holders> held_;  // By index. An entry is erased with its last job.
};

}  // namespace ferry
