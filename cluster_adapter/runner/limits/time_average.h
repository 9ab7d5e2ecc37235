// The average over time of a figure that is measured at uneven intervals.
#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>

#include "platform/time.h"

namespace ferry {

class TimeAverage {
 public:
  // Each value is taken to hold until the next one is added.
  void add(SteadyTime time, std::uint64_t value) {
    if (lastTime_) {
      const auto span = static_cast<double>(std::max(time - *lastTime_, Millis(0)).count());
      sum_ += static_cast<double>(last_) * span;
      span_ += span;
    }
    lastTime_ = time;
    last_ = value;
  }

  // It is 0 before the first value.
  [[nodiscard]] std::uint64_t value() const {
    return span_ > 0 ? static_cast<std::uint64_t>(sum_ / span_) : last_;
  }

 private:
  std::optional<SteadyTime> lastTime_;
  std::uint64_t last_ = 0;
  double sum_ = 0;
  double span_ = 0;
};

}  // namespace ferry
