#include "tests/bench/site/slurm_process.h"

#include <filesystem>
#include <sstream>

#include "gateway/commands/demo/demo_cluster.h"
#include "tests/bench/scripted_slurm/controller.h"
#include "tests/support/machine.h"

namespace ferry::bench {
namespace {

// Returns the controller's path.
std::string installSlurm(const std::filesystem::path& folder) {
  std::filesystem::create_directories(folder);
  std::filesystem::copy_file(test::builtPrograms() + "/../tests/bin/ferry_scripted_slurm",
                             folder / "slurmctld");
  for (const char* command : {"sbatch", "scancel", "scontrol", "sinfo", "squeue"})
    std::filesystem::create_symlink("slurmctld", folder / command);
  return folder / "slurmctld";
}

}  // namespace

SlurmProcess::SlurmProcess(std::string folder, std::size_t nodes, std::uint64_t seed)
    : folder_(std::move(folder)),
      controller_({.words = {installSlurm(folder_), std::to_string(nodes), std::to_string(seed)}}) {
  demo::awaitThat("the scripted Slurm is ready", [&] { return !controller_.errors().empty(); });
  counts();
}

SlurmProcess::Counts SlurmProcess::counts() {
  if (controller_.wait(0))
    throw std::runtime_error("the scripted Slurm ended: " + controller_.errors());
  Counts counts;
  std::istringstream(callSlurm(folder_, {.words = {"counts"}})) >> counts.submissions >>
      counts.unfinished >> counts.queries;
  return counts;
}

}  // namespace ferry::bench
