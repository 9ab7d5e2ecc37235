// The records that `scontrol show` prints. Each is a list of lines of `Key=value` words.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "gateway/reports/slurm/slurm_job.h"
#include "gateway/reports/slurm/slurm_site.h"

namespace ferry {

using SlurmRecord = std::vector<std::string>;

// The job's view needs its details and verdicts.
SlurmRecord jobRecord(const SlurmJob& job);
SlurmRecord partitionRecord(const SlurmPartition& partition);
SlurmRecord nodeRecord(const SlurmNode& node, std::span<const SlurmPartition> partitions);

// Returns text that is safe to print.
std::string recordText(const SlurmRecord& record, bool oneLine);

}  // namespace ferry
