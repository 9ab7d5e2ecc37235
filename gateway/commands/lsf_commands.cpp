#include "gateway/commands/lsf_commands.h"

#include <fmt/core.h>

#include "gateway/commands/session.h"
#include "platform/version.h"

namespace ferry {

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
