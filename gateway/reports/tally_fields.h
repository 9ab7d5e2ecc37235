// The fields that count slots, for any item that has a Tally: a queue, an application or a user.
#pragma once

#include <optional>
#include <string>

#include "schema/status.h"

namespace ferry {

template <class Item>
struct TallyFields {
  static std::string all(const Item& item) { return std::to_string(item.tally.total()); }
  // As in LSF, a held job counts as pending.
  static std::string pending(const Item& item) {
    return std::to_string(item.tally.pending + item.tally.held);
  }
  static std::string running(const Item& item) { return std::to_string(item.tally.running); }
  static std::string suspended(const Item& item) { return std::to_string(item.tally.suspended); }
  static std::string suspendedBySystem(const Item& item) {
    return std::to_string(item.tally.systemSuspended);
  }
  static std::string suspendedByUser(const Item& item) {
    return std::to_string(item.tally.suspended - item.tally.systemSuspended);
  }
  // Ferry sets no slots aside for a pending job.
  static std::string reserved(const Item& /*item*/) { return "0"; }
  static std::string pendingJobs(const Item& item) {
    return std::to_string(item.tally.waitingJobs);
  }

  // A cap that is negative or absent is not set.
  template <auto Cap>
  static std::string cap(const Item& item) {
    const std::optional<std::int64_t> most = item.*Cap;
    return most < 0 ? "" : std::to_string(*most);
  }
};

}  // namespace ferry
