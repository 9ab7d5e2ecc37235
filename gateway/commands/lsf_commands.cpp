#include "gateway/commands/lsf_commands.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "gateway/commands/session.h"
#include "platform/version.h"

namespace ferry {

std::span<const LsfCommand* const> lsfCommands() {
  static constexpr std::array kCommands{
      &kBsub,    &kBjobs,   &kBkill,   &kBstop, &kBresume,    &kBrequeue, &kBmod,    &kBswitch,
      &kBtop,    &kBbot,    &kBpeek,   &kBhist, &kBqueues,    &kBhosts,   &kLshosts, &kBclusters,
      &kBlimits, &kBugroup, &kBusers,  &kLsid,  &kLsclusters, &kBadmin,   &kBwait,   &kBacct,
      &kBapp,    &kBparams, &kLsadmin, &kBconf, &kBrsvadd,    &kBrsvmod,  &kBrsvdel, &kBrsvs};
  return kCommands;
}

const LsfCommand* findLsfCommand(std::string_view name) {
  const auto commands = lsfCommands();
  const auto found = std::ranges::find(commands, name, &LsfCommand::name);
  return found == commands.end() ? nullptr : *found;
}

int runLsfCommand(const LsfCommand& command, std::span<const std::string> words) {
  try {
    const syntax::Arguments arguments = syntax::parseArguments(command.options, words);
    if (arguments.has("h")) {
      std::string help(command.help);
      if (command.optionsHelp != nullptr) help.replace(help.find("{}"), 2, command.optionsHelp());
      print(fmt::format("{}: {}.\n\n{}", command.name, command.summary, help));
      return 0;
    }
    if (arguments.has("V")) {
      print(fmt::format("{}\n", versionText()));
      return 0;
    }
    return command.run(arguments);
  } catch (const std::exception& error) {
    std::string_view message = error.what();
    if (message.ends_with('.')) message.remove_suffix(1);
    printError(fmt::format("{}{}", message, command.failureEnding));
    offerSuggestion(error);
    return kFailed;
  }
}

}  // namespace ferry
