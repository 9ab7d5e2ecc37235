// Passes the core's orders to the cluster driver, together with the scripts and environments that
// they need.
#pragma once

#include <array>
#include <deque>
#include <map>

#include "cluster_adapter/cluster_driver.h"
#include "schema/changes.h"

namespace ferry {

// Content is read from the store only when earlier orders have been answered, so a burst of starts
// takes bounded memory. Small content has a lane of its own, and never waits behind large.
class OrderQueue {
 public:
  OrderQueue(const Archive& archive, ClusterDriver& driver) : archive_(archive), driver_(driver) {}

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
