#include "cluster_adapter/runner/srun/step_task.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>

#include "cluster_adapter/runner/srun/slurm_variables.h"
#include "cluster_adapter/runner/srun/task_watcher.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "platform/long_options.h"
#include "schema/logic/host_list.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

constexpr std::string_view kTaskOptions =
    "places: input: output: error: export: gpus: label by-mpi no-mpi failure-file: seconds:";
// Slurm gives this exit code to a task that it could not start.
constexpr int kTaskNotStarted = 2;

TaskSetup taskSetupOf(const LongArguments& options) {
  TaskSetup setup{.input = options.value("input"),
                  .output = options.value("output"),
                  .error = options.value("error"),
                  .exported = options.value("export"),
                  .gpus = leadingNumber(options.value("gpus")),
                  .labels = options.has("label"),
                  .startedByMpi = options.has("by-mpi"),
                  .forbidsMpi = options.has("no-mpi"),
                  .failureFile = options.value("failure-file"),
                  .timeLimit = Seconds(leadingNumber(options.value("seconds")))};
  for (const std::string& place : copiedParts(options.value("places"), ","))
    setup.places.push_back(
        {leadingNumber(place), leadingNumber(place.substr(place.find(':') + 1))});
  return setup;
}

std::size_t ownRank(const TaskSetup& setup, const Variables& variables) {
  if (!setup.startedByMpi)
    return leadingNumber<std::size_t>(valueOf(variables, "LSF_PM_TASKID")) - 1;
  return leadingNumber(valueOf(
      variables, variables.contains("OMPI_COMM_WORLD_RANK") ? "OMPI_COMM_WORLD_RANK" : "PMI_RANK"));
}

void takeShareOfGpus(std::uint32_t first, std::uint32_t gpus, Variables& variables) {
  const std::vector<std::string> all = copiedParts(valueOf(variables, "CUDA_VISIBLE_DEVICES"), ",");
  if (gpus == 0 || all.size() < first + gpus) return;
  const std::span<const std::string> own = std::span(all).subspan(first, gpus);
  variables["CUDA_VISIBLE_DEVICES"] = fmt::to_string(fmt::join(own, ","));
}

// MPI's launchers and Ferry's own commands keep what they need, as Slurm's variables do.
void applyExport(const std::string& list, Variables& variables) {
  const std::vector<std::string> entries = copiedParts(list, ",");
  const bool takesAll =
      entries.empty() || std::ranges::any_of(entries, [](const std::string& entry) {
        return ::strcasecmp(entry.c_str(), "ALL") == 0;
      });
  std::erase_if(variables, [&](const auto& variable) {
    const std::string_view prefix =
        std::string_view(variable.first).substr(0, variable.first.find('_'));
    return !takesAll && std::ranges::count(entries, variable.first) == 0 &&
           !isOneOf(prefix, {"SLURM", "SLURMD", "FERRY", "CUDA", "OMPI", "PMI", "PMIX"});
  });
  // Unlike sbatch, Slurm's srun lets a variable that is set already keep its value beside ALL.
  for (auto& [name, value] : variablesOf(entries)) {
    if (!takesAll || !variables.contains(name)) variables[name] = std::move(value);
  }
}

void redirectTask(const std::string& name, int flags, int stream, const Variables& variables) {
  if (name.empty()) return;
  const std::string path = taskFilePath(name, variables);
  checked(::dup2(openFile(path, flags, DEFFILEMODE).get(), stream), path);
}

}  // namespace

std::vector<std::string> TaskSetup::words() const {
  std::string list;
  for (const Place& place : places) list += fmt::format("{}:{},", place.node, place.firstGpu);
  std::vector<std::string> all{"--places=" + list,
                               "--input=" + input,
                               "--output=" + output,
                               "--error=" + error,
                               "--export=" + exported,
                               fmt::format("--gpus={}", gpus),
                               "--failure-file=" + failureFile,
                               fmt::format("--seconds={}", timeLimit.count())};
  if (labels) all.emplace_back("--label");
  if (startedByMpi) all.emplace_back("--by-mpi");
  if (forbidsMpi) all.emplace_back("--no-mpi");
  all.emplace_back("--");
  return all;
}

void TaskSetup::addVariables(std::size_t rank, Variables& variables) const {
  const std::uint32_t node = places.at(rank).node;
  std::vector<std::size_t> ranksHere;
  for (std::size_t other = 0; other < places.size(); ++other) {
    if (places[other].node == node) ranksHere.push_back(other);
  }
  variables["SLURM_PROCID"] = std::to_string(rank);
  variables["SLURM_LOCALID"] =
      std::to_string(std::ranges::find(ranksHere, rank) - ranksHere.begin());
  variables["SLURM_NODEID"] = std::to_string(node);
  variables["SLURM_GTIDS"] = fmt::to_string(fmt::join(ranksHere, ","));
  variables["SLURMD_NODENAME"] = expandHostList(valueOf(variables, "SLURM_STEP_NODELIST")).at(node);
}

std::string taskFilePath(const std::string& name, const Variables& variables) {
  if (::strcasecmp(name.c_str(), "none") == 0) return std::string(kNullDevice);
  return fillSlurmPatterns(name, [&](char letter, unsigned width) -> std::optional<std::string> {
    const auto padded = [&](const char* variable) {
      return fmt::format("{:0>{}}", valueOf(variables, variable), width);
    };
    if (letter == 't') return padded("SLURM_PROCID");
    if (letter == 'n') return padded("SLURM_NODEID");
    if (letter == 's') return padded("SLURM_STEP_ID");
    if (letter == 'N') return valueOf(variables, "SLURMD_NODENAME");
    if (letter == 'J') return padded("SLURM_JOB_ID") + '.' + valueOf(variables, "SLURM_STEP_ID");
    return jobPatternValue(variables, letter, width);
  });
}

int runStepTask(std::span<const std::string> words) try {
  const LongArguments options = readLongOptions(kTaskOptions, words, Operands::EndOptions);
  const TaskSetup setup = taskSetupOf(options);
  Variables variables = variablesOf(ownEnvironment());
  const std::size_t rank = ownRank(setup, variables);
  setup.addVariables(rank, variables);
  variables["SLURM_TASK_PID"] = std::to_string(::getpid());
  takeShareOfGpus(setup.places.at(rank).firstGpu, setup.gpus, variables);
  // MPICH and its relatives take a process with no launcher for a whole job of one task. With a
  // descriptor that is not open they fail.
  if (setup.forbidsMpi && !variables.contains("PMI_PORT")) variables.try_emplace("PMI_FD", "1023");
  redirectTask(setup.input, O_RDONLY, STDIN_FILENO, variables);
  redirectTask(setup.output, O_WRONLY | O_CREAT | O_APPEND, STDOUT_FILENO, variables);
  redirectTask(setup.error.empty() ? setup.output : setup.error, O_WRONLY | O_CREAT | O_APPEND,
               STDERR_FILENO, variables);

  // Slurm also looks for the program in the working folder.
  const std::string& name = options.operands.at(0);
  std::string program =
      mentions(name, {"/"}) ? name : findProgram(name, valueOf(variables, "PATH"));
  if (program.empty()) program = "./" + name;
  applyExport(setup.exported, variables);
  JobCommand command{program, options.operands, entriesOf(variables), "."};
  if (!setup.labels && setup.failureFile.empty() && setup.timeLimit == Seconds(0))
    execute(std::move(command));
  const std::size_t width = std::to_string(setup.places.size() - 1).size();
  return watchTask(std::move(command),
                   {.label = setup.labels ? fmt::format("{:{}}: ", rank, width) : "",
                    .failureFile = setup.failureFile,
                    .timeLimit = setup.timeLimit});
} catch (const std::exception& error) {
  fmt::print(stderr, "srun: error: {}\n", error.what());
  return kTaskNotStarted;
}

}  // namespace ferry
