#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <filesystem>

#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/commands/slurm/slurm_draft.h"
#include "gateway/commands/submit/submitter.h"
#include "gateway/syntax/slurm/directives.h"
#include "gateway/syntax/submit/foreign_directives.h"
#include "gateway/syntax/submit/script.h"
#include "gateway/syntax/suggestion.h"
#include "platform/child_process.h"
#include "platform/fd.h"
#include "schema/bounds.h"
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

std::string sbatchTable() { return fmt::format("{}{}", kSlurmJobOptions, kSbatchOptions); }

struct BatchScript {
  std::string text;   // As it was read.
  std::string name;   // The job's name if no option gives one.
  std::string shown;  // What listings show as its command.
  std::string path;   // Absolute, or empty if it was not read from a file.
  std::vector<std::string> arguments;
};

BatchScript readBatchScript(const LongArguments& arguments) {
  const std::vector<std::string>& words = arguments.operands;
  if (arguments.has("wrap")) {
    if (!words.empty()) throw syntax::Error("Script arguments not permitted with --wrap option");
    // The first command keeps any #SBATCH line in the user's text from being read.
    return {fmt::format("#!/bin/sh\n:\n{}\n", arguments.value("wrap")), "wrap",
            arguments.value("wrap")};
  }
  if (words.empty()) return {readUpTo(STDIN_FILENO, bounds::kScriptBytes + 1), "sbatch"};
  const std::filesystem::path path = words.front();
  BatchScript script{.name = path.filename(), .arguments = {words.begin() + 1, words.end()}};
  try {
    script.text = readUpTo(openFile(path, O_RDONLY).get(), bounds::kScriptBytes + 1);
  } catch (const std::system_error& error) {
    throw syntax::Error(
        fmt::format("Unable to open file {}: {}", words.front(), error.code().message()));
  }
  script.shown = script.path = std::filesystem::absolute(path).lexically_normal();
  for (const std::string& argument : script.arguments) script.shown += ' ' + argument;
  return script;
}

std::string runnableScript(std::string_view text) {
  if (syntax::trim(text).empty()) throw syntax::Error("Batch script is empty");
  std::string script = syntax::cleanScript(text);
  if (script.starts_with("#!")) return script;
  throw syntax::Error(
      "This does not look like a batch script. The first line must start with #! followed by the "
      "path to an interpreter, as in #!/bin/sh");
}

void addDirectives(std::string_view script, syntax::GivenOptions& given) {
  const std::string table = sbatchTable();
  for (const syntax::SlurmDirective& line : syntax::slurmDirectives(script)) {
    try {
      const LongArguments arguments = readSlurmOptions(table, line.words, Operands::EndOptions);
      if (!arguments.operands.empty()) {
        throw syntax::Error(
            fmt::format("{}: Not an option; put quotes round a value that has blanks",
                        syntax::excerpt(arguments.operands.front())));
      }
      if (arguments.has("wrap")) throw syntax::Error("--wrap is for the command line only");
      for (const LongOption& option : arguments.options)
        given.add({option.name, option.value, syntax::OptionSource::Script, line.place});
    } catch (const syntax::Error& error) {
      const auto* mistyped = dynamic_cast<const syntax::Mistyped*>(&error);
      throw syntax::Mistyped(fmt::format("{}: {}", line.place, error.what()),
                             mistyped == nullptr ? "" : mistyped->meant());
    }
  }
}

// Programs that give -M pass the cluster that is printed here to squeue and scancel.
std::string receiptOf(const Session& session, const syntax::GivenOptions& given,
                      const Submit& request, JobId id) {
  const std::vector<ClusterChoice>& chosen = request.clusters;
  const bool namesOne = chosen.size() == 1 && chosen.front().cluster != "all";
  const std::string& cluster = namesOne ? chosen.front().cluster : session.config.cluster;
  if (given.has("parsable"))
    return chosen.empty() ? fmt::format("{}\n", id.value)
                          : fmt::format("{};{}\n", id.value, cluster);
  if (given.has("quiet")) return "";
  return fmt::format("Submitted batch job {}{}{}\n", id.value, chosen.empty() ? "" : " on cluster ",
                     chosen.empty() ? "" : cluster);
}

// As in Slurm, a job that was ended by a signal or never ran gives 1.
int exitCodeOfBatchJob(const JobView& ended) {
  if (ended.state == JobState::Done) return 0;
  const RunResult result = ended.result.value_or(RunResult());
  const bool byItself = result.reason == EndReason::None && result.hasExitCode;
  return byItself && result.endingSignal == 0 && result.exitCode != 0 ? result.exitCode : 1;
}

int runSbatch(const LongArguments& arguments) {
  BatchScript script = readBatchScript(arguments);
  std::string runnable = runnableScript(script.text);
  syntax::GivenOptions given;
  addDirectives(script.text, given);
  addOptionVariables("SBATCH_", given);
  addCommandLine(arguments, given);
  if (!given.has("ignore-pbs")) syntax::refuseForeignScript(script.text, syntax::Submitter::Sbatch);

  Session session;
  syntax::ParsedSubmission submission =
      draftSlurmJob(session, given,
                    {.defaultName = script.name,
                     .scriptPath = script.path,
                     .scriptArguments = std::move(script.arguments)});
  const std::string shown = script.shown.empty() ? syntax::summarizeScript(runnable) : script.shown;
  submission.setScript(std::move(runnable), shown);
  const Submitted job = submitSlurmJob(session, submission);
  try {
    print(receiptOf(session, given, submission.request, job.id));
    return given.has("wait") ? exitCodeOfBatchJob(session.client.await({{.id = job.id}})) : 0;
  } catch (const std::exception& error) {
    throw std::runtime_error(
        fmt::format("{}. Job {} was submitted all the same", error.what(), job.id.value));
  }
}

}  // namespace

constexpr SlurmCommand kSbatch{.name = "sbatch",
                               .summary = "Submit a batch script",
                               .help = R"(Usage: sbatch [options] script [argument ...]
       sbatch [options] < script
       sbatch [options] --wrap "command"

A script's #SBATCH lines give options too. SBATCH_* variables win over them, and
the command line wins over both.

  -J, --job-name=NAME       its name; the default is the script's
  -p, --partition=A,B       the first of these queues that accepts the job
  -A, --account=NAME        its project
  -M, --clusters=A,B        the clusters where it may run
  -N, --nodes=N             its nodes
  -n, --ntasks=N            its tasks; also --ntasks-per-node
  -c, --cpus-per-task=N     the CPUs of each task
      --mem=SIZE            its memory on each node; also --mem-per-cpu, --mem-per-gpu
  -t, --time=D-HH:MM:SS     its run limit
      --signal=[B:]SIG[@S]  a signal, S seconds before that limit
      --gres=gpu[:TYPE]:N   GPUs on each node; also --gpus, --gpus-per-node, --gpus-per-task
  -C, --constraint=A&B      the features of its nodes
  -w, --nodelist=LIST       its nodes by name; -x, --exclude leaves nodes out
      --exclusive           nodes to itself
  -a, --array=0-15:4%2      an array with these task ids, of which 2 run at once
  -d, --dependency=afterok:ID
                            also after, afterany, afternotok, aftercorr and singleton
  -b, --begin=TIME          start no earlier, such as now+1hour or 16:00
  -H, --hold                hold it until scontrol release
  -o, --output=FILE         the default is slurm-%j.out; also -e, --error and -i, --input
  -D, --chdir=FOLDER        its working folder
      --export=ALL,A=1      the variables that it gets
      --mail-type=END,FAIL  when to send mail; --mail-user says to whom
      --no-requeue          do not run it again if its node is lost
      --parsable            print only its id
  -W, --wait                wait for it, and exit with its exit code

Example: sbatch -J build -c 4 --mem=8G -t 30 --wrap 'make -j4'
)",
                               .options = sbatchTable,
                               .operands = Operands::EndOptions,
                               .run = runSbatch};

}  // namespace ferry
