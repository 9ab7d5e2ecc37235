// What Slurm's commands print, and what it means.
#pragma once

#include <map>

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/queueing/batch_system.h"
#include "cluster_adapter/slurm/node_table.h"

namespace ferry::slurm {

// The messages after which sbatch keeps retrying for two minutes.
std::vector<std::string> retryingWords();

// From sbatch.
BackendStatus submissionOf(const CommandOutcome& outcome);

// From `scontrol show federation`. Empty outside a federation, and also if the controller did not
// answer, which that command does not report.
std::string federatedName(std::string_view text);

// From `scancel --version`: whether `--ctld` has the controller apply scancel's filters.
bool filtersInController(std::string_view version);

struct Queue {
  std::vector<ListedJob> jobs;
  // Jobs from outside Ferry that wait only for free CPUs.
  Load othersWaiting;
  std::map<std::string, std::string> names;  // By id, of those whose name is not their tag.
  std::map<std::string, Grant> grants;       // By tag, of the attempts that run.
};

// For squeue, with `mark` after each field.
std::string jobFormat(std::string_view mark);
// Nothing if the text is not whole rows. A job whose working folder is that of an attempt in
// `spoolDir` has that attempt's tag, since a user or a plugin can change a name at any time.
std::optional<Queue> queueOf(std::string_view text, std::string_view mark,
                             std::string_view spoolDir);

// Whether a refusal or a pending reason blames the MaxWall of a QOS or an association.
bool blamesMaxWall(std::string_view words);
// From `scontrol show assoc_mgr`: the longest MaxWall below `limit`, where 0 is no limit.
std::optional<Seconds> maxWallBelow(std::string_view text, Seconds limit);

}  // namespace ferry::slurm
