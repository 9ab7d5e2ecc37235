// The scripted Slurm's queue: other people's jobs, and those that are submitted to it.
#pragma once

#include <ctime>
#include <map>
#include <set>

#include "tests/bench/scripted_slurm/call.h"
#include "tests/bench/scripted_slurm/nodes.h"

namespace ferry::bench {

struct SlurmJob {
  std::size_t id = 0;
  uid_t uid = 0;
  gid_t gid = 0;
  std::string name;
  std::string comment = "(null)";
  std::string folder;
  const PartitionKind* partition = nullptr;
  Allocated asks;
  std::size_t minutes = 0;
  std::string_view state = "PENDING";
  std::string_view reason = "Priority";
  SlurmNode* node = nullptr;
  std::time_t submitted = 0;
  std::time_t started = 0;
  std::time_t ended = 0;
  int waitStatus = 0;
};

// A short job runs its script, as its user, once one node of its partition has room for it.
class SlurmJobs {
 public:
  // `nodes` must outlive this.
  SlurmJobs(SlurmNodes& nodes, std::uint64_t seed);

  // These return what the command prints.
  std::string sbatch(const SlurmCall& given);
  std::string scancel(const SlurmCall& call);

  // Notes the jobs that have ended, and starts those that now fit.
  void advance();
  // Forgets the jobs that ended more than MinJobAge ago.
  void purge();

  [[nodiscard]] const std::map<std::size_t, SlurmJob>& all() const { return jobs_; }
  // These two leave other people's jobs out.
  [[nodiscard]] std::size_t submissions() const { return submissions_; }
  [[nodiscard]] std::size_t unfinished() const { return submissions_ - ends_; }

 private:
  struct Launch {
    std::string script;
    std::vector<std::string> environment;
    std::set<std::string> excluded;
    std::set<std::string> required;
  };

  SlurmJob& add(SlurmJob job);
  bool start(SlurmJob& job, Launch& launch);
  void end(SlurmJob& job, std::string_view state);
  void signal(SlurmJob& job, const SlurmOptions& options);

  SlurmNodes& nodes_;
  std::map<std::size_t, SlurmJob> jobs_;
  std::map<std::size_t, Launch> toStart_;
  std::map<pid_t, std::size_t> running_;
  std::size_t lastId_ = 0;
  std::size_t submissions_ = 0;
  std::size_t ends_ = 0;
};

}  // namespace ferry::bench
