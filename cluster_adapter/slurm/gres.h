// Slurm's generic resources (GRES) and licences, as scontrol prints them.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "schema/resources.h"

namespace ferry::slurm {

struct Gres {
  std::string name;
  std::string type;
  std::uint64_t count = 0;
};

// From `gpu:a100:2(S:0,1),scratch:100G`.
std::vector<Gres> gresIn(std::string_view text);

// A node's GRES other than GPUs, under Slurm's names and in its units. One with a type counts both
// as `name` and as `name:type`.
std::vector<CountedResource> countedGres(std::string_view configured, std::string_view used);

// From `scontrol --oneliner show licenses`.
std::vector<CountedResource> licencesIn(std::string_view text);

}  // namespace ferry::slurm
