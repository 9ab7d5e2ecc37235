// The nodes of a back end that is too large for a summary to name them. They differ in size, and
// in what other people's jobs leave free.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "schema/orders.h"
#include "tests/simulation/timeline.h"

namespace ferry::sim {

class UnlikeNodes {
 public:
  // The room that one task takes.
  struct Task {
    std::size_t node = 0;
    std::uint64_t memoryBytes = 0;
  };

  // The largest nodes hold any job that the simulation submits.
  explicit UnlikeNodes(Timeline& timeline);

  // Other people's jobs come and go, and leave few nodes with room.
  void crowd(Timeline& timeline);
  // Other people's jobs all end.
  void vacate();

  // The nodes as the back end reports them while those tasks run.
  [[nodiscard]] std::vector<HostClass> beside(std::span<const Task> running) const;
  // Nothing if the job must wait.
  [[nodiscard]] std::optional<std::vector<Task>> allocate(const JobManifest& job,
                                                          std::span<const Task> running) const;

 private:
  std::vector<HostClass> nodes_;
};

}  // namespace ferry::sim
