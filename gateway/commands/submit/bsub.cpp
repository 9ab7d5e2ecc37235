#include "gateway/commands/lsf_commands.h"
#include "gateway/commands/submit/submitter.h"
#include "gateway/syntax/words.h"

namespace ferry {
namespace {

int runBsub(const syntax::Arguments& arguments) {
  Session session;
  if (!arguments.has("pack")) return submitJob(session, draftJob(arguments, session.config));
  if (arguments.options.size() > 1 || !arguments.operands.empty()) {
    throw syntax::Error("-pack: Option stands alone; put options and commands in the file");
  }
  return submitPack(session, arguments.value("pack"));
}

}  // namespace

constexpr LsfCommand kBsub{.name = "bsub",
                           .summary = "Submit a job",
                           .help = R"(Usage: bsub [options] command [argument ...]
       bsub [options] script [argument ...]
       bsub [options] < script
       bsub -pack file

A script's #BSUB lines give options too. The command line wins.
{}
Example: bsub -J build -n 4 -o build.%J.out make -j4
)",
                           .options = syntax::kSubmitOptions,
                           .run = runBsub,
                           .failureEnding = ". Job not submitted.",
                           .optionsHelp = syntax::bsubOptionsHelp};

}  // namespace ferry
