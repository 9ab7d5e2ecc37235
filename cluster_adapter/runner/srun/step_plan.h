// Where the tasks of one `srun` go. Failures throw std::runtime_error, with a cause for the user.
#pragma once

#include <optional>

#include "cluster_adapter/runner/parallel/allocation.h"
#include "platform/long_options.h"

namespace ferry {

// For each of the job's hosts, the numbers of the job's CPUs there that a step may take.
using FreeCpus = std::vector<std::vector<std::uint32_t>>;

struct PlacedTask {
  std::size_t host = 0;             // Its place among the job's hosts.
  std::vector<std::uint32_t> cpus;  // Never empty.
};

class StepPlan {
 public:
  // `cpus` has the job's hosts, each with its CPUs. The job's variables give the defaults.
  StepPlan(const LongArguments& options, const Variables& variables, const Allocation& cpus);

  // The tasks in the order of their ranks, or nothing if too few CPUs are free.
  [[nodiscard]] std::optional<std::vector<PlacedTask>> place(const FreeCpus& free) const;

  [[nodiscard]] FreeCpus allCpus() const;
  [[nodiscard]] std::uint32_t cpusPerTask() const { return cpusPerTask_; }

 private:
  void chooseHosts(const LongArguments& options, const Variables& variables);
  void countTasks(const LongArguments& options, const Variables& variables);
  [[nodiscard]] std::size_t placeOfHost(const std::string& name) const;
  // The host of each task, or nothing.
  [[nodiscard]] std::vector<std::size_t> hostsOfTasks(std::vector<std::uint32_t> room) const;

  const Allocation& cpus_;
  std::vector<std::size_t> allowed_;   // The hosts that it may use.
  std::vector<std::size_t> dictated_;  // With `--distribution=arbitrary`: the host of each task.
  std::uint32_t tasks_ = 0;
  std::uint32_t nodes_ = 0;  // The most hosts that it uses.
  bool needsAllNodes_ = false;
  std::uint32_t mostPerNode_ = 0;  // 0: as many as fit.
  std::uint32_t cpusPerTask_ = 1;
  bool overcommits_ = false;
  bool cyclic_ = false;
};

}  // namespace ferry
