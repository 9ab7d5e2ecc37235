#include "cluster_adapter/runner/parallel/step_launcher.h"

#include <fmt/core.h>

#include <filesystem>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/parallel/launch_board.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/srun/slurm_variables.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/text.h"
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

constexpr std::string_view kStandInFolder = "bin-first";

// The launcher would fill in the scheduler's id and name of the job. It is left the other patterns.
std::string withJobPatternsFilled(const std::string& word, const Variables& variables) {
  if (mentions(word, {"\\"})) return word;
  return fillSlurmPatterns(word, [&](char letter, unsigned width) {
    if (letter == 'J') return jobPatternValue(variables, 'j', width).value() + ".%s";
    const std::string kept = fmt::format("%{}{}", width == 0 ? "" : std::to_string(width), letter);
    return jobPatternValue(variables, letter, width).value_or(kept);
  });
}

// Gives the launcher the scheduler's id of the job, and the tasks Ferry's.
void exchangeJobIds(StepCall& call, Variables& variables) {
  const std::string own = valueOf(variables, "SLURM_JOB_ID");
  if (!call.jobId.empty() && call.jobId != own)
    throw std::runtime_error("--jobid can name only the job that srun is called in");
  for (const std::size_t word : call.fileNames)
    call.options[word] = withJobPatternsFilled(call.options[word], variables);
  variables["SLURM_JOB_ID"] = variables["SLURM_JOBID"] = valueOf(variables, kBackendJobIdVariable);
  call.options.push_back("--jobid=" + variables["SLURM_JOB_ID"]);
  if (call.command.empty() || !call.unwrappable.empty()) return;
  // `env` searches the tasks' PATH, which --export may leave out, and never the working folder.
  std::string& program = call.command.front();
  const std::string found =
      mentions(program, {"/"}) ? program : findProgram(program, valueOf(variables, "PATH"));
  program = found.empty() ? "./" + program : found;
  std::vector<std::string> setter{"/usr/bin/env", "SLURM_JOB_ID=" + own, "SLURM_JOBID=" + own};
  for (const char* name : {"SLURM_JOB_NAME", "SLURM_JOB_PARTITION", "SLURM_JOB_ACCOUNT",
                           "SLURM_CLUSTER_NAME", "SLURM_SUBMIT_DIR", "SLURM_SUBMIT_HOST"})
    setter.push_back(fmt::format("{}={}", name, valueOf(variables, name)));
  // `env` would take a program with `=` in its path for one more variable.
  if (mentions(program, {"="})) setter.insert(setter.end(), {"/usr/bin/nice", "-n0"});
  call.command.insert(call.command.begin(), setter.begin(), setter.end());
}

}  // namespace

std::string findBackendProgram(const AttemptFolder& folder, std::string_view name) {
  return findProgram(
      name, fmt::format("{}:{}", valueOf(savedBackendVariables(folder), "PATH"), kSystemPath));
}

bool hasStepLauncher(const JobManifest& manifest) {
  return !backendNode(manifest.adapter).stepLauncher().empty() &&
         !manifest.details.container.isSet();
}

void offerStepLauncher(const AttemptFolder& folder, const JobManifest& manifest,
                       Variables& variables) {
  if (!manifest.workspaceCopy || !hasStepLauncher(manifest)) return;
  const std::string programs = folder.file(kStandInFolder);
  makeFolders(programs, S_IRWXU);
  makeNote(pathIn(programs, backendNode(manifest.adapter).stepLauncher()), runnerProgram());
  variables["PATH"].insert(0, programs + ':');
}

void becomeStepLauncher(const AttemptFolder& folder, const JobManifest& manifest,
                        std::span<const std::string> words, Variables variables) {
  const BackendNode& node = backendNode(manifest.adapter);
  const std::string real = findBackendProgram(folder, node.stepLauncher());
  if (real.empty())
    throw std::runtime_error("the scheduler's own launcher is not on the gateway's PATH");
  StepCall call = node.readStepCall(words);
  if (manifest.details.slurm) exchangeJobIds(call, variables);
  if (manifest.workspaceCopy && !call.unwrappable.empty())
    throw std::runtime_error(call.unwrappable +
                             " does not work in a copy of a workspace; use blaunch");
  JobCommand launcher{real, {real}, entriesOf(variables), "."};
  launcher.words.insert(launcher.words.end(), call.options.begin(), call.options.end());
  if (manifest.workspaceCopy && !call.command.empty()) {
    const std::string workDir = std::filesystem::current_path() / call.workDir;
    launcher.words.insert(launcher.words.end(),
                          {call.workDirOption + pathOnDisk(folder, manifest, workDir),
                           runnerProgram(), std::string(kEnterArgument), folder.path(), workDir});
  }
  launcher.words.insert(launcher.words.end(), call.command.begin(), call.command.end());
  execute(std::move(launcher));
}

}  // namespace ferry
