// A site at work: its users submit at east, and west hands their jobs to a scripted Slurm.
#pragma once

#include <optional>

#include "tests/bench/site/backlog.h"
#include "tests/bench/site/bystander.h"
#include "tests/bench/site/slurm_process.h"

namespace ferry::bench {

// Throws Unavailable unless the machine has accounts of its own.
void requireAccounts(const test::Machine& machine);

class Site {
 public:
  // Returns once east knows west's nodes, and a first job has run.
  explicit Site(const Plan& given);

  // Runs a job with memory in the busiest queue, as a user whose lab has no backlog.
  void runShortJob();
  // Returns once Slurm has every job that east has placed.
  void settle();
  // Throws if east has lost a job, or a short job has not run exactly once.
  void checkJobs() const;

  const Plan& plan;
  const SiteSize size{plan};
  test::Machine machine;
  SlurmProcess slurm{machine.dir() / "slurm", size.nodes, plan.seed};
  Cluster west{machine.binDir(), machine.dir().path(), "west", 1};
  Cluster east{machine.binDir(), machine.dir().path(), "east", 1};
  SiteBacklog backlog{size, plan.seed, east, machine.dir() / "work"};
  std::optional<Bystander> bystander;
  // East's unfinished jobs, less all that `backlog` has submitted.
  std::int64_t furtherJobs = 0;

 private:
  std::optional<client::Gateway> shortJobsGateway_;
  std::size_t shortJobs_ = 0;
};

}  // namespace ferry::bench
