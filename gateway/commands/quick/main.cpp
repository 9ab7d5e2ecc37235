// bsub and bjobs, which scripts start thousands of times. They ask no name service, so unlike the
// other commands they can be linked statically, which spares each start the loading of libraries.
#include <iterator>

#include "gateway/commands/lsf_commands.h"
#include "platform/version.h"

int main(int argc, char** argv) {
  if (ferry::answersVersion({argv, static_cast<std::size_t>(argc)})) return 0;
  const std::vector<std::string> words(argv, std::next(argv, argc));
  const bool lists =
      !words.empty() && words.front().substr(words.front().rfind('/') + 1) == "bjobs";
  return ferry::runLsfCommand(lists ? ferry::kBjobs : ferry::kBsub,
                              std::span(words).subspan(words.empty() ? 0 : 1));
}
