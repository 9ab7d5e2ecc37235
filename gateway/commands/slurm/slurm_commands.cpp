#include "gateway/commands/slurm/slurm_commands.h"

#include <fmt/core.h>

#include <exception>

#include "gateway/commands/session.h"
#include "gateway/reports/slurm/slurm_text.h"
#include "gateway/syntax/suggestion.h"

namespace ferry {

LongArguments readSlurmOptions(std::string_view table, std::span<const std::string> words,
                               Operands operands) try {
  return readLongOptions(table, words, operands);
} catch (const BadLongOption& error) {
  const std::string meant = syntax::closestName(error.name(), longOptionNames(table));
  throw syntax::Mistyped(error.what(), meant.empty() || error.name().empty() ? "" : "--" + meant);
}

int runSlurmCommand(const SlurmCommand& command, std::span<const std::string> words) try {
  if (command.delegate != nullptr) command.delegate(words);
  const LongArguments arguments = readSlurmOptions(command.options(), words, command.operands);
  if (arguments.has("help")) {
    print(fmt::format("{}: {}.\n\n{}", command.name, command.summary, command.help));
  } else if (arguments.has("usage")) {
    print(fmt::format("{}\n", command.help.substr(0, command.help.find("\n\n"))));
  } else if (arguments.has("version")) {
    print(slurmVersionLine());
  } else {
    return command.run(arguments);
  }
  return 0;
} catch (const std::exception& error) {
  printError(fmt::format("{}: error: {}", command.name, error.what()));
  offerSuggestion(error);
  return 1;
}

}  // namespace ferry
