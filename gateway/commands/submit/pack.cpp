// Implements `bsub -pack`.
#include <fcntl.h>
#include <fmt/core.h>

#include <system_error>
#include <vector>

#include "gateway/commands/submit/submitter.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/words.h"
#include "platform/fd.h"
#include "schema/bounds.h"

namespace ferry {
namespace {

std::string readPack(const std::string& path) try {
  return readUpTo(openFile(path, O_RDONLY).get(), bounds::kScriptBytes + 1);
} catch (const std::system_error& error) {
  throw syntax::Error(fmt::format("{}: {}", path, error.code().message()));
}

syntax::ParsedSubmission draftLine(std::string_view line, const ClientConfig& config) {
  const syntax::Arguments arguments =
      syntax::parseArguments(syntax::kSubmitOptions, syntax::wordsOfLine(line));
  const auto refuse = [](std::string_view option) {
    throw syntax::Error(fmt::format(
        "-{}: Option cannot be used in a pack; submit that job with a bsub of its own", option));
  };
  for (const std::string_view option : {"h", "V", "pack"}) {
    if (arguments.has(option)) refuse(option);
  }
  if (arguments.operands.empty()) throw syntax::Error("No command is specified");
  syntax::ParsedSubmission submission = draftJob(arguments, config);
  if (submission.waits) refuse("K");
  if (submission.isInteractive()) refuse("I");
  return submission;
}

}  // namespace

int submitPack(Session& session, const std::string& path) {
  if (syntax::trim(session.config.setting("LSB_MAX_PACK_JOBS")) == "0") {
    throw syntax::Error("Pack submission is disabled by LSB_MAX_PACK_JOBS=0");
  }
  const std::string pack = readPack(path);
  const std::vector<syntax::PackLine> lines = syntax::packLines(pack);
  if (lines.empty())
    throw syntax::Error(
        path + ": The pack holds no job; give each job a line of bsub's options and a command");
  const bool skipsErrors = session.config.enabled("LSB_PACK_SKIP_ERROR");
  std::size_t parsed = 0;
  std::size_t submitted = 0;
  for (const syntax::PackLine& line : lines) {
    ++parsed;
    bool goesOn = false;
    try {
      goesOn = submitJob(session, draftLine(line.text, session.config)) == 0;
      if (goesOn) ++submitted;
    } catch (const std::exception& error) {
      printError(fmt::format("Line {}: {}. Job not submitted.", line.number, error.what()));
      offerSuggestion(error);
      goesOn = skipsErrors && dynamic_cast<const GatewayAway*>(&error) == nullptr;
    }
    if (goesOn || parsed == lines.size()) continue;
    printError(fmt::format("The lines after line {} were not submitted.", line.number));
    break;
  }
  printError(fmt::format("{} lines parsed, {} jobs submitted, {} errors found.", parsed, submitted,
                         parsed - submitted));
  return submitted == lines.size() ? 0 : kFailed;
}

}  // namespace ferry
