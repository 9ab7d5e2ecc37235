// `srun` outside a job, which submits an interactive job that calls the `srun` inside it.
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "gateway/commands/slurm/slurm_commands.h"
#include "gateway/commands/slurm/slurm_draft.h"
#include "gateway/commands/submit/keyboard.h"
#include "gateway/commands/submit/submitter.h"
#include "gateway/syntax/submit/script.h"
#include "platform/fd.h"
#include "platform/shell_quoted.h"
#include "platform/slurm_folder.h"
#include "platform/spawn.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

std::string srunTable() { return fmt::format("{}{}", kSlurmJobOptions, kSrunOptions); }

// The other options describe the job, and the step finds what it needs of them in its variables.
bool isForStep(const std::string& name) {
  return std::ranges::count(longOptionNames(kSrunOptions), name) > 0 || name == "output" ||
         name == "error" || name == "input";
}

std::string stepLine(const LongArguments& arguments) {
  // A terminal can serve only one task, which then needs no launcher.
  std::string line = arguments.has("pty") ? "exec" : "exec srun";
  for (const LongOption& option : arguments.options) {
    if (arguments.has("pty") || !isForStep(option.name)) continue;
    line += ' ' + shellQuoted(fmt::format("--{}{}{}", option.name, option.value.empty() ? "" : "=",
                                          option.value));
  }
  for (const std::string& word : arguments.operands) line += ' ' + shellQuoted(word);
  return line;
}

// A job whose profile runs `ferry env --slurm` finds this program first. It wants a step, from the
// runner or, in a job that was given to Slurm directly, from Slurm.
void delegateToEnclosingJob(std::span<const std::string> words) {
  const bool inOwnJob = std::getenv("FERRY_JOB_SPOOL") != nullptr;
  const char* path = std::getenv("PATH");
  if (!inOwnJob) {
    const std::string others = path == nullptr ? "" : withoutSlurmCommandsDir(path);
    if (std::getenv("SLURM_JOB_ID") == nullptr || path == nullptr || others == path) return;
    ::setenv("PATH", others.c_str(), 1);
  }
  std::vector<std::string> line{"srun"};
  line.insert(line.end(), words.begin(), words.end());
  const std::string program = inOwnJob ? programDir() + "/ferry-runner" : "srun";
  ::execvp(program.c_str(), nullTerminated(line).data());
  throwErrno(program);
}

int runSrun(const LongArguments& arguments) {
  if (arguments.operands.empty()) throw syntax::Error("No command given to execute");
  syntax::GivenOptions given;
  addOptionVariables("SLURM_", given);
  addCommandLine(arguments, given);
  for (const char* name : {"jobid", "immediate", "x11", "het-group"}) {
    if (given.has(name)) given.refuse(name, "Option is not supported by Ferry");
  }
  Session session;
  syntax::ParsedSubmission submission = draftSlurmJob(
      session, given,
      {.defaultName = std::filesystem::path(arguments.operands.front()).filename(),
       .interaction = given.has("pty") ? Interaction::Terminal : Interaction::Streams});
  submission.setScript(fmt::format("#!/bin/sh\n{}\n", stepLine(arguments)),
                       syntax::join(arguments.operands, " "));
  const Submitted job = submitSlurmJob(session, submission);
  const JobView ended = followInteractive(session.config, job.id, submission.request.details);
  if (ended.state == JobState::Done) return 0;
  const RunResult result = ended.result.value_or(RunResult());
  if (result.reason != EndReason::None)
    printError(fmt::format("srun: error: job {}: {}", job.id.value, endReasonText(result)));
  return result.hasExitCode && result.exitCode != 0 ? result.exitCode : 1;
}

}  // namespace

constexpr SlurmCommand kSrun{.name = "srun",
                             .summary = "Run a command as parallel tasks",
                             .help = R"(Usage: srun [options] command [argument ...]

Inside a job, it starts tasks on the job's nodes. Outside, it first submits a job
with the options of sbatch, and passes on its input, output and signals.

  -n, --ntasks=N          the tasks; also -N, -c and --ntasks-per-node
  -l, --label             begin each line of output with its task's number
  -o, --output=FILE       where output goes; %t is the task; also -e and -i
  -K, --kill-on-bad-exit  end all tasks once one fails
      --pty               give the command a terminal

Example: srun -n 4 --label hostname
)",
                             .options = srunTable,
                             .operands = Operands::EndOptions,
                             .run = runSrun,
                             .delegate = delegateToEnclosingJob};

}  // namespace ferry
