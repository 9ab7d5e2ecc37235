// One row of a listing in Slurm's terms, and the facts about it that several listings show. The
// texts may contain a user's raw bytes, so pass them through printable() before showing them.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "gateway/reports/slurm/slurm_states.h"
#include "gateway/reports/slurm/slurm_text.h"
#include "gateway/reports/slurm/user_ids.h"
#include "schema/job_view.h"

namespace ferry {

// What all rows of one listing share.
struct SlurmContext {
  WallTime now;
  std::string cluster;
  JobRef enclosingJob;  // Id 0 outside jobs.
  std::string timeFormat;
  SlurmSizeStyle sizes;
  UserIds users;

  // `never` stands for the time zero.
  [[nodiscard]] std::string timeText(WallTime time, std::string_view never) const;
};

struct SlurmMemory {
  std::uint64_t mebibytes = 0;
  bool perCpu = false;  // Otherwise it is for each node.
};

// A job, a task of an array, or several tasks that have not started.
struct SlurmJob {
  const JobView& view;  // With several tasks: the first.
  const SlurmContext& context;
  std::span<const IndexRange> foldedTasks;  // Empty unless the row stands for several tasks.
  std::uint32_t foldedLimit = 0;            // With those: the array's limit, or 0.

  [[nodiscard]] const JobClass& jobClass() const { return *view.spec.jobClass; }
  // The next two are null if the job's details were not asked for, or the caller may not see them.
  [[nodiscard]] const JobDetails* details() const;
  [[nodiscard]] const SlurmRequest* request() const;

  // `12`, `12_3` or `12_[4-9%2]`. A job that a peer sent has `@origin` after the step's name,
  // except where the job looks at itself.
  [[nodiscard]] std::string id(std::string_view step = "") const;
  [[nodiscard]] std::string rawId(std::string_view step = "") const;  // A task has its own.
  [[nodiscard]] std::string arrayId() const;
  [[nodiscard]] std::string taskText() const;  // `3` or `4-9%2`. Empty outside arrays.
  // Rows are in the order of this, where no other is asked for.
  [[nodiscard]] JobRef place() const;
  // Where it is placed, or else this cluster.
  [[nodiscard]] std::string cluster() const;
  [[nodiscard]] std::uint32_t priority() const;
  [[nodiscard]] bool isBatch() const;

  // Before the start, these are the fewest that it can have.
  [[nodiscard]] std::uint64_t nodes() const;
  [[nodiscard]] std::uint64_t cpus() const;
  [[nodiscard]] std::uint64_t tasks() const;
  [[nodiscard]] std::uint64_t cpusPerTask() const;
  [[nodiscard]] std::uint64_t gpus() const;
  [[nodiscard]] SlurmMemory memory() const;
  [[nodiscard]] std::uint64_t totalMebibytes() const;
  // `cpu=2,mem=4G,node=1,billing=2`, as `squeue` and `scontrol` order them.
  [[nodiscard]] std::string trackedResources() const;
  // `gres/gpu:a100:2`, if the job asked for GPUs in that way.
  [[nodiscard]] std::string gpusPer(Per per) const;

  [[nodiscard]] std::string nodeList() const;  // Empty before the start.
  [[nodiscard]] std::string batchHost() const;
  [[nodiscard]] std::string requiredNodes() const;
  [[nodiscard]] std::string features() const;

  // Each is zero if it is not known.
  [[nodiscard]] WallTime eligibleTime() const;
  [[nodiscard]] WallTime startTime() const;  // While it waits: the planned one.
  [[nodiscard]] WallTime endTime() const;    // Before its end: when the time limit ends it.

  // These are of its last run.
  [[nodiscard]] Seconds pendingTime() const;
  [[nodiscard]] Seconds runTime() const;
  [[nodiscard]] Seconds suspendedTime() const;

  // Each is empty without details().
  [[nodiscard]] std::string command() const;
  [[nodiscard]] std::string comment() const;
  [[nodiscard]] std::string dependency() const;
  [[nodiscard]] std::string workDir() const;
  [[nodiscard]] std::string inputFile() const;
  [[nodiscard]] std::string outputFile() const;
  [[nodiscard]] std::string errorFile() const;
};

// The reservation's name, without its cluster.
std::string reservationNameOf(const JobView& job);

// Returns `(null)` for an empty text.
std::string orNull(std::string text);

}  // namespace ferry
