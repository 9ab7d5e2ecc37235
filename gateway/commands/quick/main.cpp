// The commands that scripts start thousands of times. They ask no name service, so unlike the other
// commands they can be linked statically, which spares each start the loading of libraries.
#include <iterator>
#include <span>
#include <string>
#include <vector>

#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/slurm/slurm_commands.h"
#include "platform/version.h"

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv, std::next(argv, argc));
  const std::string name = words.empty() ? "" : words.front().substr(words.front().rfind('/') + 1);
  const auto arguments = std::span(words).subspan(words.empty() ? 0 : 1);
  for (const ferry::SlurmCommand* command : {&ferry::kSbatch, &ferry::kSqueue}) {
    if (name == command->name) return ferry::runSlurmCommand(*command, arguments);
  }
  if (ferry::answersVersion({argv, static_cast<std::size_t>(argc)})) return 0;
  return ferry::runLsfCommand(name == "bjobs" ? ferry::kBjobs : ferry::kBsub, arguments);
}
