// Calls of `sbatch` and queries about their jobs, drawn from a seed. They use only what Ferry
// claims to do as Slurm does, and print nothing that depends on which nodes a job gets.
#pragma once

#include <cstdint>
#include <string>

namespace ferry::test {

// The three texts for /bin/sh run in a folder that holds `job.sh`, and the last two find the job's
// id in $id.
struct GeneratedSbatch {
  std::string script;
  std::string submission;  // It submits the job held, and prints its id.
  std::string whileHeld;
  std::string afterEnd;
  std::uint32_t nodes = 1;  // Each has at most four of its CPUs.
  bool isArray = false;
};

GeneratedSbatch generateSbatch(std::uint32_t seed);

}  // namespace ferry::test
