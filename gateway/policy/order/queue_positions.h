// Positions in a queue, and sets of them.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "schema/job.h"

namespace ferry {

// A position in a queue. This cluster's own job stands `at` its id, unless it was moved, and has no
// `arrival`; a received one stands behind the last own job that was there when it arrived.
struct QueuePosition {
  JobId at;
  std::uint64_t arrival = 0;
  std::int32_t shift = 0;
  JobKey job;  // An own job's.

  auto operator<=>(const QueuePosition&) const = default;
};

// An ordered set. Most queue positions follow from their job's id, and those take a bit each.
class PositionSet {
 public:
  void insert(QueuePosition position);
  void erase(QueuePosition position);

  [[nodiscard]] bool empty() const { return plain_.empty() && others_.empty(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool contains(QueuePosition position) const;
  // The set is not empty.
  [[nodiscard]] QueuePosition first() const;
  // The first that stands behind `position`, which need not be in the set.
  [[nodiscard]] std::optional<QueuePosition> after(QueuePosition position) const;

 private:
  [[nodiscard]] std::optional<QueuePosition> plainFrom(JobId id) const;

  std::map<std::uint64_t, std::uint64_t> plain_;  // Bits for 64 ids each, by id / 64. None is zero.
  std::set<QueuePosition> others_;
  std::size_t size_ = 0;
};

}  // namespace ferry
