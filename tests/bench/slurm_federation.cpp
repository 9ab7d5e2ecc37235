#include "tests/bench/slurm_federation.h"

#include <unistd.h>

#include <cstdio>

#include "gateway/commands/demo/demo_cluster.h"

namespace ferry::bench {
namespace {

demo::Outcome run(std::vector<std::string> words, std::vector<std::string> environment = {}) {
  environment.emplace_back("PATH=/usr/bin:/bin:/usr/sbin");
  ChildProcess process(
      {.words = std::move(words), .environment = std::move(environment), .folder = "/"});
  return demo::finish(process);
}

}  // namespace

bool SlurmFederation::isInstalled() {
  return run({"/bin/sh", "-c", "command -v slurmdbd && command -v mariadbd"}).exitCode == 0;
}

SlurmFederation::SlurmFederation(std::string folder, std::uint32_t cpus,
                                 const std::string& extraConf)
    : folder_(std::move(folder)) {
  std::vector<std::string> words{FERRY_SLURM_FEDERATION, "up", folder_, std::to_string(cpus)};
  for (const ReservedPort& port : ports_) words.push_back(std::to_string(port.number()));
  const demo::Outcome outcome =
      run(std::move(words),
          {"SANDBOX_CONF=" + extraConf, "SANDBOX_OWNER=" + std::to_string(::getpid())});
  if (outcome.exitCode != 0)
    throw std::runtime_error("the Slurm federation did not start: " + outcome.err);
}

SlurmFederation::~SlurmFederation() {
  try {
    std::fputs(run({FERRY_SLURM_FEDERATION, "down", folder_}).err.c_str(), stderr);
  } catch (const std::exception& error) {
    std::fprintf(stderr, "Stopping Slurm: %s\n", error.what());
  }
}

}  // namespace ferry::bench
