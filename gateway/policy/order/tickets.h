// Places in line, and sets of them.
#pragma once

#include <map>
#include <optional>
#include <set>

#include "schema/job.h"

namespace ferry {

// A place in line. This cluster's own job stands `at` its id, unless it was moved, and has no
// `arrival`; a received one stands behind the last own job that was there when it arrived.
struct Ticket {
  JobId at;
  std::uint64_t arrival = 0;
  std::int32_t shift = 0;
  JobKey job;  // An own job's.

  auto operator<=>(const Ticket&) const = default;
};

// An ordered set. Most tickets follow from their job's id, and those take a bit each.
class Tickets {
 public:
  void insert(Ticket ticket);
  void erase(Ticket ticket);

  [[nodiscard]] bool empty() const { return plain_.empty() && others_.empty(); }
  [[nodiscard]] std::size_t size() const { return size_; }
  [[nodiscard]] bool contains(Ticket ticket) const;
  // The set is not empty.
  [[nodiscard]] Ticket first() const;
  // The first that stands behind `ticket`, which need not be in the set.
  [[nodiscard]] std::optional<Ticket> after(Ticket ticket) const;

 private:
  [[nodiscard]] std::optional<Ticket> plainFrom(JobId id) const;

  std::map<std::uint64_t, std::uint64_t> plain_;  // Bits for 64 ids each, by id / 64. None is zero.
  std::set<Ticket> others_;
  std::size_t size_ = 0;
};

}  // namespace ferry
