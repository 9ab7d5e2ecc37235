#include "gateway/link/send_window.h"

#include <algorithm>
#include <cmath>
#include <utility>

namespace ferry::link {
namespace {

constexpr Millis kTargetQueueing{400};
constexpr std::size_t kLeastWindowBytes = 6 * bounds::kKiB;
constexpr std::size_t kMostWindowBytes = 16 * bounds::kMiB;
// With no queueing, the window grows by this many bytes for each that arrives.
constexpr double kFastestGrowth = 3;
// That growth fades quickly as a queue forms, and the window then changes only gently. It learns of
// a change a round trip late, so a stronger reaction would swing and leave the link idle.
constexpr double kGrowthFading = 16;
constexpr double kGentleGain = 0.05;
constexpr double kFastestShrinking = -0.5;

}  // namespace

void SendWindow::noteReceipt(std::size_t received, std::uint32_t delay, bool wasFull) {
  queueing_ = Millis(static_cast<std::int32_t>(delay - lowestDelay_.value_or(delay)));
  if (queueing_ <= Millis(0)) {
    lowestDelay_ = delay;
    queueing_ = {};
  }
  const double slack = 1 - std::chrono::duration<double>(queueing_) / kTargetQueueing;
  if (slack > 0 && !wasFull) return;
  // A delay that the smallest window does not cure is not ours: the route has changed, or the
  // clocks have drifted.
  if (slack < 0 && bytes_ == kLeastWindowBytes)
    lowestDelay_ = delay - static_cast<std::uint32_t>(kTargetQueueing.count() / 2);
  const double gain = std::max(kGentleGain * slack, kFastestShrinking) +
                      kFastestGrowth * std::pow(std::max(slack, 0.0), kGrowthFading);
  bytes_ = static_cast<std::size_t>(
      std::clamp(static_cast<double>(bytes_) + gain * static_cast<double>(received),
                 double{kLeastWindowBytes}, double{kMostWindowBytes}));
}

void SendWindow::noteInFlight(std::size_t inFlight) {
  peakInFlight_ = std::max(peakInFlight_, inFlight);
}

void SendWindow::tick() {
  const std::size_t needed = std::max(kInitialBytes, 2 * std::exchange(peakInFlight_, 0));
  bytes_ = std::min(bytes_, std::max(needed, bytes_ * 2 / 3));
}

}  // namespace ferry::link
