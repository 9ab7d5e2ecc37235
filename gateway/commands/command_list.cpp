// The list of all LSF commands. It is apart, since a program that links it links every command.
#include <algorithm>
#include <array>

#include "gateway/commands/lsf_commands.h"

namespace ferry {

std::span<const LsfCommand* const> lsfCommands() {
  static constexpr std::array kCommands{
      &kBsub,      &kBjobs,   &kBkill,   &kBstop,   &kBresume, &kBrequeue,   &kBmod,    &kBswitch,
      &kBtop,      &kBbot,    &kBpeek,   &kBhist,   &kBqueues, &kBhosts,     &kLshosts, &kLsload,
      &kBclusters, &kBlimits, &kBugroup, &kBusers,  &kLsid,    &kLsclusters, &kBadmin,  &kBwait,
      &kBacct,     &kBapp,    &kBparams, &kLsadmin, &kBconf,   &kBrsvadd,    &kBrsvmod, &kBrsvdel,
      &kBrsvs,     &kBgadd,   &kBgmod,   &kBgdel,   &kBjgroup, &kBmgroup};
  return kCommands;
}

const LsfCommand* findLsfCommand(std::string_view name) {
  const auto commands = lsfCommands();
  const auto found = std::ranges::find(commands, name, &LsfCommand::name);
  return found == commands.end() ? nullptr : *found;
}

}  // namespace ferry
