// The list of all of Slurm's commands. It is apart, since a program that links it links every one.
#include <algorithm>
#include <array>

#include "gateway/commands/slurm/slurm_commands.h"

namespace ferry {

std::span<const SlurmCommand* const> slurmCommands() {
  static constexpr std::array kCommands{&kSbatch, &kSrun,     &kSqueue,   &kScancel, &kSacct,
                                        &kSinfo,  &kScontrol, &kSacctmgr, &kSshare};
  return kCommands;
}

const SlurmCommand* findSlurmCommand(std::string_view name) {
  const auto commands = slurmCommands();
  const auto found = std::ranges::find(commands, name, &SlurmCommand::name);
  return found == commands.end() ? nullptr : *found;
}

}  // namespace ferry
