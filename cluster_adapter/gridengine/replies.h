// What qsub and qstat print, and what it means.
#pragma once

#include <map>
#include <optional>

#include "cluster_adapter/command_pool.h"
#include "cluster_adapter/gridengine/cell.h"
#include "cluster_adapter/queueing/batch_system.h"

namespace ferry::gridengine {

// A job's name is this and its tag, since a name cannot start with a digit as a cluster's can.
inline constexpr std::string_view kNamePrefix = "ferry.";
// The variable of a job's context that also holds its tag, in case the job is renamed.
inline constexpr std::string_view kTagVariable = "ferry";

// From `qsub -terse`.
BackendStatus submissionOf(const CommandOutcome& outcome);

struct JobRow {
  std::string tag;  // Empty if its name does not start with kNamePrefix.
  std::string user;
  std::string state;        // Grid Engine's letters, such as `hqw`.
  bool hostIsAway = false;  // The master has no contact with a host that the job was given.
};
using JobRows = std::map<std::string, JobRow, std::less<>>;  // By id.

struct Listing {
  JobRows jobs;
  std::vector<QueueInstance> instances;
};

// The resources that listingOf() reads, for `qstat -F`.
std::string listedResources(const std::vector<MemoryConsumable>& memory);
// From `qstat -xml`. Nothing unless the text is a whole list.
std::optional<Listing> listingOf(std::string_view xml);

struct JobDetail {
  std::string tag;    // From its context.
  std::string error;  // Why it is in the error state.
};
using JobDetailsById = std::map<std::string, JobDetail, std::less<>>;

// From `qstat -xml -j IDS`: those of the jobs that exist. Nothing unless the text says which do,
// since that command exits with 0 even if the master does not answer.
std::optional<JobDetailsById> detailsOf(std::string_view xml);

}  // namespace ferry::gridengine
