#include "cluster_adapter/runner/limits/host_pressure.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <string>

#include "cluster_adapter/runner/limits/host_wide_name.h"

namespace ferry {
namespace {

constexpr std::string_view kNameStart = "ferry-over-limit/";
constexpr std::uint64_t kHundred = 100;

bool reaches(std::uint64_t total, std::uint64_t free, std::uint32_t percent) {
  return percent == 0 ||
         (total > 0 && (total - std::min(free, total)) * kHundred >= total * percent);
}

}  // namespace

bool isHostFull(const MemoryControl& control, const Figures& memory) {
  return reaches(memory["MemTotal:"], memory["MemAvailable:"], control.memoryPercent) &&
         reaches(memory["SwapTotal:"], memory["SwapFree:"], control.swapPercent);
}

// The new name is bound before the old one is closed, so the job is always listed. Zero padding
// makes the names sort by their excess.
void ExcessNotice::setExcess(std::uint64_t bytes) {
  std::string name = bytes == 0 ? "" : fmt::format("{}{:020}/{}", kNameStart, bytes, ::getpid());
  if (name == name_) return;
  // If this fails, the other runners overlook this job and it still judges itself.
  socket_ = bytes == 0 ? Fd() : takeHostWideName(name);
  name_ = std::move(name);
}

bool ExcessNotice::isWorst() const {
  const std::set<std::string> names = hostWideNames(kNameStart);
  return !name_.empty() && names.upper_bound(name_) == names.end();
}

}  // namespace ferry
