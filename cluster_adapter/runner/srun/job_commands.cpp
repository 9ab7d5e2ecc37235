#include "cluster_adapter/runner/srun/job_commands.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/parallel/step_launcher.h"
#include "cluster_adapter/runner/srun/slurm_variables.h"
#include "cluster_adapter/runner/srun/srun.h"
#include "cluster_adapter/runner/surroundings/container_init.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/text.h"
#include "platform/child_process.h"
#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry {
namespace {

constexpr std::string_view kSlurmCommandsFolder = "slurm-commands";
constexpr auto kSlurmCommandNames = std::to_array<std::string_view>(
    {"sacct", "sacctmgr", "sbatch", "scancel", "scontrol", "sinfo", "squeue", "srun", "sshare"});

// Ferry has none of its own for these, which read the id of the job that they are called in.
constexpr auto kSlurmToolNames =
    std::to_array<std::string_view>({"sattach", "sbcast", "sgather", "sstat"});

std::vector<std::string_view> namesInSlurmJobs() {
  std::vector<std::string_view> names(kSlurmCommandNames.begin(), kSlurmCommandNames.end());
  names.insert(names.end(), kSlurmToolNames.begin(), kSlurmToolNames.end());
  return names;
}

std::string functionVariable(std::string_view command) {
  return fmt::format("BASH_FUNC_{}%%", command);
}

// Debian's /etc/profile replaces PATH.
bool readsProfile(std::string_view script) {
  const std::vector<std::string_view> words = partsOf(script.substr(0, script.find('\n')), " \t");
  const auto asksForLogin = [](std::string_view word) {
    return word == "--login" ||
           (word.starts_with('-') && !word.starts_with("--") && mentions(word, {"l"}));
  };
  return std::ranges::any_of(words, asksForLogin) || mentions(script, {"/etc/profile"});
}

// Scripts find their first node this way, so it must work on a node that has only the runner.
bool showsHostNames(std::span<const std::string> arguments, const Variables& variables) {
  if (arguments.size() < 2 || arguments.size() > 3 || arguments[0] != "show" ||
      !isOneOf(arguments[1], {"hostname", "hostnames"}))
    return false;
  const std::string list =
      arguments.size() == 3 ? arguments[2] : valueOf(variables, "SLURM_JOB_NODELIST");
  for (const std::string& host : expandHostList(list)) fmt::print("{}\n", host);
  return true;
}

[[noreturn]] void becomeFerry(const std::string& name, std::span<const std::string> arguments,
                              const Variables& variables) {
  const std::string program = findProgram(
      "ferry", fmt::format("{}:{}:{}", parentOf(runnerProgram()), valueOf(variables, "LSF_BINDIR"),
                           valueOf(variables, "PATH")));
  if (program.empty()) throw std::runtime_error("Ferry's commands are not installed on this node");
  JobCommand command{program, {"ferry", name}, entriesOf(variables), "."};
  command.words.insert(command.words.end(), arguments.begin(), arguments.end());
  execute(std::move(command));
}

// Calls Slurm's own program with Slurm's id of the job, also in arguments such as `-j12.batch`.
[[noreturn]] void becomeSlurmTool(const std::string& name, std::span<const std::string> arguments,
                                  Variables variables) {
  const std::string real = valueOf(variables, kBackendJobIdVariable);
  const std::string program =
      real.empty()
          ? ""
          : findBackendProgram(AttemptFolder(valueOf(variables, kJobFolderVariable)), name);
  if (program.empty()) throw std::runtime_error("it works only where Slurm runs the job");
  const std::string own = std::exchange(variables["SLURM_JOB_ID"], real);
  variables["SLURM_JOBID"] = real;
  // The operands of sbcast and sgather are files, which may be named after the job.
  const bool takesFiles = isOneOf(name, {"sbcast", "sgather"});
  std::vector<std::string> words{program};
  for (std::string word : arguments) {
    const std::size_t id = std::min(word.find_first_of("0123456789"), word.size());
    const std::string before = word.substr(0, id);
    const bool namesJob =
        before == "-j" || before.starts_with("--job") ||
        (before.empty() && (!takesFiles || words.back() == "-j" || words.back() == "--jobid"));
    if (namesJob && word.substr(id, word.find('.', id) - id) == own)
      word.replace(id, own.size(), real);
    words.push_back(std::move(word));
  }
  execute({program, words, entriesOf(variables), "."});
}

}  // namespace

std::string slurmCommandsFolder(const AttemptFolder& folder) {
  return folder.file(kSlurmCommandsFolder);
}

void offerSlurmCommands(const AttemptFolder& folder, const Assignment& assignment,
                        Variables& variables) {
  const std::string programs = slurmCommandsFolder(folder);
  const std::string runner = assignment.manifest.details.container.isSet()
                                 ? std::string(kRunnerInContainer)
                                 : runnerProgramFor(::getppid());
  makeFolders(programs, S_IRWXU);
  const bool needsFunctions = readsProfile(assignment.script);
  for (const std::string_view name : namesInSlurmJobs()) {
    makeNote(pathIn(programs, name), runner);
    // Unlike a folder on the PATH, a function of bash outlasts a profile.
    if (needsFunctions)
      variables[functionVariable(name)] =
          fmt::format("() {{ {} \"$@\"; }}", shellWord(pathIn(programs, name)));
  }
  variables["PATH"].insert(0, programs + ':');
}

void forgetSlurmCommands(Variables& submitted) {
  for (const std::string_view name : namesInSlurmJobs()) {
    if (mentions(valueOf(submitted, functionVariable(name)), {kSlurmCommandsFolder}))
      submitted.erase(functionVariable(name));
  }
  const auto path = submitted.find("PATH");
  if (path == submitted.end()) return;
  for (const std::string& programs : copiedParts(path->second, ":")) {
    const std::size_t at = path->second.find(programs + ':');
    if (programs.ends_with(kSlurmCommandsFolder) && at != std::string::npos)
      path->second.erase(at, programs.size() + 1);
  }
}

std::optional<int> runAsSlurmCommand(std::span<const std::string> words) {
  const std::string name = std::filesystem::path(words.front()).filename();
  if (std::ranges::count(namesInSlurmJobs(), name) == 0) return std::nullopt;
  const Variables variables = variablesOf(ownEnvironment());
  try {
    if (name == "srun") return srun(words.subspan(1), variables);
    if (std::ranges::count(kSlurmToolNames, name) > 0)
      becomeSlurmTool(name, words.subspan(1), variables);
    if (name == "scontrol" && showsHostNames(words.subspan(1), variables)) return 0;
    becomeFerry(name, words.subspan(1), variables);
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}: error: {}\n", name, error.what());
    return 1;
  }
}

}  // namespace ferry
