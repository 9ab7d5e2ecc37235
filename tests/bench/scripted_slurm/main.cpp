// A scripted Slurm of any size. `slurmctld NODES SEED` is its controller. Under the name of one of
// Slurm's commands, this program calls the controller that runs from the same folder.
#include <fmt/core.h>
#include <unistd.h>

#include <cstdio>
#include <filesystem>

#include "platform/fd.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "tests/bench/scripted_slurm/controller.h"

int main(int argc, char** argv) try {
  namespace bench = ferry::bench;
  bench::SlurmCall call{.words = {argv, argv + argc}, .environment = ferry::ownEnvironment()};
  std::string& name = call.words.at(0);
  name = std::filesystem::path(name).filename();
  if (name == "slurmctld")
    bench::serveSlurm(ferry::programDir(), std::stoul(call.words.at(1)),
                      std::stoull(call.words.at(2)));
  if (name == "sbatch") call.input = ferry::readUpTo(STDIN_FILENO, ferry::bounds::kMiB);
  ferry::writeAll(STDOUT_FILENO, bench::callSlurm(ferry::programDir(), call));
  return 0;
} catch (const ferry::bench::Unscripted& what) {
  fmt::print(stderr, "The scripted Slurm lacks {}\n", what.what());
  return 1;
} catch (const std::exception& error) {
  fmt::print(stderr, "{}\n", error.what());
  return 1;
}
