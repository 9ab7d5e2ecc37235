// What Slurm's commands print, and what it means.
#pragma once

#include <map>

#include "cluster_adapter/batch_system.h"
#include "cluster_adapter/command_pool.h"

namespace ferry::slurm {

// From sbatch.
BackendStatus submissionOf(const CommandOutcome& outcome);

// From `scontrol show federation`. Empty outside a federation.
std::string federatedName(std::string_view text);

// CPUs by partition.
using Load = std::map<std::string, std::uint64_t, std::less<>>;

struct Queue {
  std::vector<ListedJob> jobs;
  Load othersWaiting;  // Jobs from outside Ferry that lack nothing but room.
};

// For squeue, with `mark` after each field.
std::string jobFormat(std::string_view mark);
// Nothing if the text is not whole rows.
std::optional<Queue> queueOf(std::string_view text, std::string_view mark,
                             std::string_view spoolDir);

// For `sinfo --Node`.
std::string nodeFormat();
BackendCapacity capacityOf(std::string_view text, const Load& othersWaiting);

}  // namespace ferry::slurm
