// The hosts that a job was given, as its back end tells the runner.
#pragma once

#include "cluster_adapter/runner/job/variables.h"
#include "schema/orders.h"

namespace ferry {

struct HostTasks {
  std::string host;
  std::uint32_t tasks = 0;

  bool operator==(const HostTasks&) const = default;
};

using Allocation = std::vector<HostTasks>;

// The result is never empty, has each host once, and has the runner's first. `inherited` is the
// environment that the back end gave the runner. If that names no hosts, all tasks are on this one.
Allocation allocationOf(const JobManifest& manifest, const Variables& inherited);

// That one counts slots. This one counts the user's tasks, which may have several slots each.
Allocation taskAllocationOf(const JobManifest& manifest, const Variables& inherited);

// The number that `text` starts with, but no more than the tasks that a job may have.
std::uint32_t leadingCount(std::string_view text);

std::uint32_t totalTasks(const Allocation& allocation);

// Compresses the allocation for RunStart::hosts. If it is too irregular for the bounds on that, its
// hosts are sorted by their tasks, and then the last ones are dropped.
std::vector<HostShare> sharesOf(const Allocation& allocation);

}  // namespace ferry
