// What a cluster will have free, as far as run limits, reservations and plans tell.
#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>

#include "gateway/policy/limits/limits.h"

namespace ferry {

// A job's slots come free a little after its run limit.
inline constexpr Seconds kEndingTime{5};

// What the job takes from `start` on, in a cluster that has a single host. A `limit` of 0 means
// that the job has no run limit.
ResourceHold holdOf(const JobClass& jobClass, std::span<const HostClass> hosts, WallTime start,
                    Seconds limit);

// Adds up the holds of the jobs that have slots, by the time at which they end.
class HoldTotals {
 public:
  static constexpr std::size_t kMostListed = 256;

  void count(const ResourceHold& hold, Sign sign);
  // Returns at most kMostListed holds. If there are more, those that end last are merged into one.
  [[nodiscard]] std::vector<ResourceHold> list() const;

 private:
  std::map<WallTime, ResourceHold> byEnd_;
};

class Forecast {
 public:
  // A hold that should be over by `now` is expected to end at any moment.
  Forecast(std::span<const HostClass> hosts, std::span<const ResourceHold> holds, WallTime now);

  void add(const ResourceHold& hold);
  [[nodiscard]] bool admits(const ResourceHold& hold) const;
  // The earliest time, from `hold.from` on, at which there is room for the hold's whole length.
  // Nothing if there never is.
  [[nodiscard]] std::optional<WallTime> firstGap(const ResourceHold& hold) const;

 private:
  using Amounts = std::array<std::int64_t, 3>;  // Slots, MiB and GPUs.

  std::map<WallTime, Amounts> free_;  // What is free from each time until the next.
};

}  // namespace ferry
