// Positions in a queue, and sets of them.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <set>
#include <tuple>

#include "schema/job.h"

namespace ferry {

// A position in a queue; the lower goes first. For one of this cluster's own jobs, `at` is its id
// and `arrival` is 0, and `btop` and `bbot` change `at` and `shift`. For a received job, `at` is
// the last own job's id when it arrived, and `arrival` counts up from 1, so it stands behind that
// job.
struct QueuePosition {
  JobId at;
  std::uint64_t arrival = 0;
  [[no_unique_address]] JobKey job;  // Set only for this cluster's own jobs.
  std::int32_t shift = 0;            // It takes the place of the padding in `job`.

  bool operator==(const QueuePosition&) const = default;
  auto operator<=>(const QueuePosition& other) const {
    return std::tie(at, arrival, shift, job) <=>
           std::tie(other.at, other.arrival, other.shift, other.job);
  }
};

// An ordered set of queue positions. Most sets have one position, which takes no further memory.
// Most other positions follow from their job's id alone, and each of those is stored as one bit.
class PositionSet {
 public:
  void insert(QueuePosition position);
  void erase(QueuePosition position);

  [[nodiscard]] bool empty() const { return first_ == kNone; }
  [[nodiscard]] std::size_t size() const { return (empty() ? 0 : 1) + (rest_ ? rest_->size : 0); }
  [[nodiscard]] bool contains(QueuePosition position) const;
  // The set must not be empty.
  [[nodiscard]] QueuePosition first() const { return first_; }
  // The first that stands behind `position`, which need not be in the set.
  [[nodiscard]] std::optional<QueuePosition> after(QueuePosition position) const;
  // The last that stands in front of it.
  [[nodiscard]] std::optional<QueuePosition> before(QueuePosition position) const;

 private:
  // No job arrives so late. std::optional would make each bucket of the backlog larger.
  static constexpr QueuePosition kNone{.arrival = UINT64_MAX};

  struct Rest {
    // One word of bits for every 64 job ids, keyed by id / 64. A word is erased when it is zero.
    std::map<std::uint64_t, std::uint64_t> plain;
    std::set<QueuePosition> others;
    std::size_t size = 0;

    void insert(QueuePosition position);
    void erase(QueuePosition position);
    [[nodiscard]] std::optional<QueuePosition> after(QueuePosition position) const;
    [[nodiscard]] std::optional<QueuePosition> plainFrom(JobId id) const;
    [[nodiscard]] std::optional<QueuePosition> before(QueuePosition position) const;
    [[nodiscard]] std::optional<QueuePosition> plainUpTo(JobId id) const;
  };

  QueuePosition first_ = kNone;
  std::unique_ptr<Rest> rest_;  // Null if it would be empty.
};

}  // namespace ferry
