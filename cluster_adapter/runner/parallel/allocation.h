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

// Never empty. Each host is there once, and the runner's is first.
using Allocation = std::vector<HostTasks>;

// `inherited` is the environment that the back end gave the runner. If that names no hosts, all
// tasks are on this one.
Allocation allocationOf(const JobManifest& manifest, const Variables& inherited);

std::uint32_t totalTasks(const Allocation& allocation);

// For RunStart::hosts, within its bounds. A layout that is too irregular for them loses its order,
// and then its last hosts.
std::vector<HostShare> sharesOf(const Allocation& allocation);

// Makes Slurm's variables count one task for each slot, which is what srun and mpirun go by.
void countSlotsAsSlurmTasks(const Allocation& allocation, Variables& variables);

}  // namespace ferry
