#include "gateway/syntax/submit/foreign_directives.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <string>

#include "gateway/syntax/slurm/directives.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/words.h"

namespace ferry::syntax {
namespace {

struct ForeignDirective {
  std::string_view mark;
  std::string_view scheduler;
  std::string_view command;  // Ferry's that reads it, if there is one.
};

constexpr auto kForeignDirectives =
    std::to_array<ForeignDirective>({{"#BSUB", "LSF", "bsub"},
                                     {"#SBATCH", "Slurm", "ferry sbatch"},
                                     {"#PBS", "PBS"},
                                     {"#$", "Grid Engine"},
                                     {"#FLUX:", "Flux"},
                                     {"#MSUB", "Moab"},
                                     {"#COBALT", "Cobalt"},
                                     {"#OAR", "OAR"},
                                     {"#PJM", "Fujitsu's scheduler"}});

// An option must follow the mark, which tells a directive from a comment about one.
const ForeignDirective* foreignDirectiveIn(std::string_view line) {
  const auto* found = std::ranges::find_if(kForeignDirectives, [&](const ForeignDirective& kind) {
    if (upperCase(line.substr(0, kind.mark.size())) != kind.mark) return false;
    const std::string_view rest = trim(line.substr(kind.mark.size()));
    return rest.starts_with('-') && rest.find_first_not_of("- ") != kNowhere;
  });
  return found == kForeignDirectives.end() ? nullptr : found;
}

// The word that ends the here-document which this line opens, or empty.
std::string hereDocumentEnd(std::string_view line) {
  const std::size_t arrows = line.find("<<");
  if (arrows == kNowhere || line.substr(arrows).starts_with("<<<")) return "";
  line.remove_prefix(std::min(line.size(), line.find_first_not_of("<- \t", arrows)));
  std::string word(line.substr(0, line.find_first_of(" \t;|&<>)")));
  std::erase_if(word, [](char c) { return c == '\'' || c == '"' || c == '\\'; });
  return word;
}

bool isForShell(std::string_view script) {
  const std::string_view first = trim(takeUntil(script, '\n'));
  return !first.starts_with("#!") || std::ranges::any_of(splitWords(first), [](const auto& word) {
    return word.ends_with("sh");
  });
}

}  // namespace

// A script may hold the text of another that it submits itself: a shell's in a here-document, and
// another language's anywhere below its opening comments.
void refuseForeignScript(std::string_view script, Submitter submitter) {
  const bool isBsub = submitter == Submitter::Bsub;
  if (isBsub ? hasDirectives(script) : !slurmDirectives(script).empty()) return;
  const std::string_view ownMark = isBsub ? "#BSUB" : "#SBATCH";
  script = withoutByteOrderMark(script);
  const bool forShell = isForShell(trim(script));
  std::string quotedUntil;
  for (std::size_t number = 1; !script.empty(); ++number) {
    const std::string_view line = trim(takeUntil(script, '\n'));
    if (!quotedUntil.empty()) {
      if (line == quotedUntil) quotedUntil.clear();
    } else if (!line.starts_with('#')) {
      if (!forShell && !line.empty()) return;
      quotedUntil = hereDocumentEnd(line);
    } else if (const ForeignDirective* directive = foreignDirectiveIn(line);
               directive != nullptr && directive->mark != ownMark) {
      throw Error(fmt::format(
          "{} on line {}: The script is for {}, whose directives {} does not read. Write them as "
          "{} lines{}{}",
          directive->mark, number, directive->scheduler, isBsub ? "bsub" : "sbatch", ownMark,
          directive->command.empty() ? "" : ", or submit it with ", directive->command));
    }
  }
}

}  // namespace ferry::syntax
