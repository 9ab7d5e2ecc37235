// Hands the core's orders to the cluster, with the scripts and environments that they need.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "cluster_adapter/cluster_driver.h"
#include "schema/changes.h"

namespace ferry {

// Content is read from the store only when there is room for it, so the memory that starts take
// does not grow with their number. Small content never waits for large.
class OrderFeed {
 public:
  OrderFeed(const Archive& archive, ClusterDriver& driver) : archive_(archive), driver_(driver) {}

  // Call after every turn has been stored, also with no orders.
  void execute(std::vector<Order> orders);
  // Call with every observation.
  void observe(const Observation& seen);

 private:
  struct Lane {
    std::deque<Order> waiting;
    std::map<AttemptKey, std::size_t> sent;
    std::size_t sentBytes = 0;
  };

  void admit(Lane& lane, std::vector<OrderWithContent>& ready) const;

  const Archive& archive_;
  ClusterDriver& driver_;
  std::array<Lane, 2> lanes_;  // For small content, and for large.
};

}  // namespace ferry
