// Where `sbatch` finds options other than on its command line.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ferry::syntax {

struct SlurmDirective {
  std::string place;  // How a message names its line.
  std::vector<std::string> words;
};

// The #SBATCH lines above the script's first command, less quotes and comments. Throws Error.
std::vector<SlurmDirective> slurmDirectives(std::string_view script);

struct OptionVariable {
  std::string_view variable;  // Without SBATCH_ or SLURM_.
  std::string_view option;
  bool isSwitch = false;
};

// The variables that stand for options.
std::span<const OptionVariable> slurmOptionVariables();

}  // namespace ferry::syntax
