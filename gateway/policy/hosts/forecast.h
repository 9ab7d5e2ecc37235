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

// What the job takes of a cluster of one host, from `start` on. A limit of 0 is none.
Hold holdOf(const JobClass& jobClass, std::span<const HostClass> hosts, WallTime start,
            Seconds limit);

// The holds of the jobs that have slots.
class Holds {
 public:
  static constexpr std::size_t kMostListed = 256;

  void count(const Hold& hold, Sign sign);
  // Past the bound, the latest count as ending together.
  [[nodiscard]] std::vector<Hold> list() const;

 private:
  std::map<WallTime, Hold> byEnd_;
};

class Forecast {
 public:
  // A hold that should be over by `now` is expected to end at any moment.
  Forecast(std::span<const HostClass> hosts, std::span<const Hold> holds, WallTime now);

  void add(const Hold& hold);
  [[nodiscard]] bool admits(const Hold& hold) const;
  // The first time from its own on to which the hold can be moved, if there is any.
  [[nodiscard]] std::optional<WallTime> firstGap(const Hold& hold) const;

 private:
  using Amounts = std::array<std::int64_t, 3>;  // Slots, MiB and GPUs.

  std::map<WallTime, Amounts> free_;  // From each time until the next.
};

}  // namespace ferry
