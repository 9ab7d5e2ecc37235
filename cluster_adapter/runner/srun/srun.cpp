#include "cluster_adapter/runner/srun/srun.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <filesystem>
#include <set>

#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/runner/parallel/blaunch.h"
#include "cluster_adapter/runner/parallel/children.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/parallel/step_launcher.h"
#include "cluster_adapter/runner/srun/slurm_variables.h"
#include "cluster_adapter/runner/srun/step_locks.h"
#include "cluster_adapter/runner/srun/step_task.h"
#include "cluster_adapter/runner/surroundings/container_init.h"
#include "cluster_adapter/runner/surroundings/surroundings.h"
#include "cluster_adapter/text.h"
#include "platform/version.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

constexpr std::string_view kSrunUsage = R"(Usage: srun [options] command [argument ...]

Starts tasks on the nodes of the job that it is called in.

Example: srun -n 4 --label hostname
)";

// Ignoring these would change what the tasks do. The other options that are not read below either
// describe a whole job, so Slurm ignores them in a step too, or only make tasks faster.
void refuseStepOptions(const LongArguments& options, const Variables& variables) {
  for (const LongOption& option : options.options) {
    const bool waitsForAll = option.name == "wait" && option.value == "0";
    const bool namesTask = isOneOf(option.name, {"input", "output", "error"}) &&
                           !option.value.empty() &&
                           option.value.find_first_not_of("0123456789") == std::string::npos;
    const bool refused =
        isOneOf(option.name, {"bcast", "container", "container-id", "epilog", "gid", "het-group",
                              "multi-prog", "network", "prolog", "pty", "resv-ports", "task-epilog",
                              "task-prolog", "test-only", "tres-per-task", "uid", "wait", "x11"}) ||
        (option.name == "jobid" && option.value != valueOf(variables, "SLURM_JOB_ID")) ||
        (option.name == "gpu-bind" && !mentions(option.value, {"none", "closest"}));
    if (namesTask || (refused && !waitsForAll))
      throw std::runtime_error(
          fmt::format("--{} works only where Slurm runs the job", option.name));
  }
  if (options.operands.empty()) throw std::runtime_error("No command given to execute");
}

// The job's hosts, each with its CPUs.
Allocation cpusOfJob(const AttemptFolder& folder, const JobManifest& manifest,
                     const Variables& variables) {
  const Requirement& requirement = manifest.spec.jobClass->requirement;
  const std::uint32_t whole =
      requirement.exclusive ? leadingCount(valueOf(variables, "SLURM_CPUS_ON_NODE")) : 0;
  Allocation cpus = allocationIn(folder);
  for (HostTasks& one : cpus)
    one.tasks = std::max(one.tasks * std::max<std::uint32_t>(requirement.slotsPerTask, 1), whole);
  return cpus;
}

// The count at the end of `2`, `a100:2` or `gpu:a100:2`.
std::uint32_t gpusIn(const std::string& text) {
  const std::string last = text.substr(text.rfind(':') + 1);
  const bool isCount = last.find_first_not_of("0123456789") == std::string::npos;
  return isCount ? leadingCount(last) : 1;
}

std::uint32_t gpusForEachTask(const LongArguments& options, const Variables& variables,
                              std::size_t tasks) {
  if (mentions(options.value("gpu-bind") + valueOf(variables, "SLURM_GPU_BIND"), {"none"}))
    return 0;
  if (options.has("gpus-per-task")) return gpusIn(options.value("gpus-per-task"));
  if (tasks == 1 && options.value("gres").starts_with("gpu")) return gpusIn(options.value("gres"));
  if (tasks == 1 && options.has("gpus")) return gpusIn(options.value("gpus"));
  return gpusIn(valueOf(variables, "SLURM_GPUS_PER_TASK"));
}

// Slurm gives each task all of the input. Here only the first can share a pipe or a terminal.
std::string inputOfStep(const LongArguments& options, std::size_t tasks) {
  if (options.has("input") && options.value("input") != "all") return options.value("input");
  std::error_code unnamed;
  const std::string path = std::filesystem::read_symlink("/proc/self/fd/0", unnamed);
  const bool reopens = tasks > 1 && std::filesystem::is_regular_file(path, unnamed) &&
                       ::lseek(STDIN_FILENO, 0, SEEK_CUR) == 0 && !mentions(path, {"%", "\\"});
  return reopens ? path : "";
}

// Slurm's srun tells the tasks of an MPI program where the others are. Elsewhere only that MPI's
// own launcher can, so this returns it for such a program, and otherwise nothing.
std::string mpiLauncherFor(const LongArguments& options, const Variables& variables) {
  const std::string kind =
      options.has("mpi") ? options.value("mpi") : valueOf(variables, "SLURM_MPI_TYPE");
  if (kind == "none") return "";
  const std::string path = valueOf(variables, "PATH");
  const std::string& name = options.operands.front();
  const std::string found = mentions(name, {"/"}) ? "" : findProgram(name, path);
  const Fd file(::open((found.empty() ? name : found).c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  const bool isProgram =
      file && S_ISREG(statusOf(file).st_mode) && readUpTo(file.get(), 4) == "\177ELF";
  // The names of a program's libraries are near its beginning.
  const std::string head = isProgram ? readUpTo(file.get(), 4 * bounds::kMiB) : "";
  const std::string_view library = firstMentioned(head, {"libmpich", "libmpi.so", "libmpi_"});
  if (library.empty() && kind.empty()) return "";
  std::string launcher = findProgram("mpiexec", path);
  // Debian installs several MPIs side by side, and `mpiexec` is then only the default one's.
  const std::string own = launcher + (library == "libmpich" ? ".mpich" : ".openmpi");
  return !launcher.empty() && !library.empty() && exists(own) ? own : launcher;
}

class OwnStep {
 public:
  OwnStep(const AttemptFolder& folder, const JobManifest& manifest, const LongArguments& options,
          Variables variables)
      : folder_(folder),
        options_(options),
        variables_(std::move(variables)),
        cpus_(cpusOfJob(folder, manifest, variables_)),
        gpu_(manifest.spec.jobClass->requirement.gpu),
        locks_(folder) {}

  int run() {
    const StepPlan plan(options_, variables_, cpus_);
    // A step that is started by another's task would wait for ever for that one's CPUs.
    const bool shares = options_.has("overlap") || variables_.contains("SLURM_STEP_ID") ||
                        variables_.contains("SLURM_OVERLAP");
    std::vector<PlacedTask> tasks =
        shares ? plan.place(plan.allCpus()).value() : locks_.reserve(plan);
    const std::string mpiLauncher = mpiLauncherFor(options_, variables_);
    // MPI's launchers number the tasks host by host.
    if (!mpiLauncher.empty()) std::ranges::stable_sort(tasks, {}, &PlacedTask::host);
    const std::string stem =
        folder_.file(fmt::format("step-{}", describe(tasks, plan.cpusPerTask())));
    setup_.startedByMpi = !mpiLauncher.empty();
    setUpTasks(stem);
    if (setup_.gpus > 0) giveGpus(tasks, shares);
    emptyOutputFiles();
    return mpiLauncher.empty() ? launchByBlaunch() : launchByMpi(mpiLauncher, stem + ".hosts");
  }

 private:
  // Sets the step's variables and the places of its tasks, and returns its id.
  std::uint32_t describe(const std::vector<PlacedTask>& tasks, std::uint32_t cpusPerTask) {
    std::map<std::size_t, std::uint32_t> tasksOn;
    for (const PlacedTask& task : tasks) ++tasksOn[task.host];
    std::vector<std::string> nodes;
    std::vector<std::uint32_t> counts;
    std::map<std::size_t, std::uint32_t> nodeIds;
    for (const auto& [host, count] : tasksOn) {
      nodeIds[host] = static_cast<std::uint32_t>(nodes.size());
      nodes.push_back(cpus_[host].host);
      counts.push_back(count);
    }
    for (const PlacedTask& task : tasks) {
      hosts_.push_back(cpus_[task.host].host);
      setup_.places.push_back({nodeIds[task.host]});
    }
    const std::uint32_t id = locks_.takeStepId();
    const auto set = [&](WordList names, const std::string& value) {
      for (const std::string_view name : names) variables_[std::string(name)] = value;
    };
    set({"SLURM_STEP_ID", "SLURM_STEPID"}, std::to_string(id));
    set({"SLURM_STEP_NODELIST"}, compressHostList(nodes));
    set({"SLURM_STEP_NUM_NODES", "SLURM_NNODES"}, std::to_string(nodes.size()));
    set({"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NPROCS"}, std::to_string(tasks.size()));
    set({"SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"}, slurmCountsText(counts));
    if (options_.has("cpus-per-task")) set({"SLURM_CPUS_PER_TASK"}, std::to_string(cpusPerTask));
    return id;
  }

  void setUpTasks(const std::string& stem) {
    const auto file = [&](std::string_view option) {
      return options_.value(option) == "all" ? "" : options_.value(option);
    };
    setup_.input = inputOfStep(options_, hosts_.size());
    setup_.output = file("output");
    setup_.error = file("error");
    setup_.exported = options_.value("export");
    setup_.gpus = gpusForEachTask(options_, variables_, hosts_.size());
    setup_.labels = options_.has("label");
    setup_.forbidsMpi = hosts_.size() > 1 && options_.value("mpi") != "none";
    if (options_.has("kill-on-bad-exit") && options_.value("kill-on-bad-exit") != "0" &&
        hosts_.size() > 1)
      setup_.failureFile = stem + ".failed";
    const std::optional<Seconds> limit =
        options_.has("time") ? parseSlurmTime(options_.value("time")) : Seconds(0);
    if (!limit) throw std::runtime_error("Invalid --time specification");
    setup_.timeLimit = *limit;
  }

  void giveGpus(const std::vector<PlacedTask>& tasks, bool sharesThem) {
    std::vector<std::uint32_t> gpus;
    for (const HostTasks& one : allocationIn(folder_))
      gpus.push_back(gpu_.count * (gpu_.per == Per::Task ? one.tasks : 1));
    std::vector<std::uint32_t> taken(gpus.size());
    std::vector<std::uint32_t> firsts;
    for (const PlacedTask& task : tasks) {
      firsts.push_back(taken[task.host]);
      taken[task.host] += setup_.gpus;
      if (taken[task.host] > gpus[task.host])
        throw std::runtime_error("Unable to create step: it asks for more GPUs than the job has");
    }
    if (!sharesThem) firsts = locks_.reserveGpus(tasks, setup_.gpus, gpus);
    for (std::size_t rank = 0; rank < tasks.size(); ++rank)
      setup_.places[rank].firstGpu = firsts[rank];
  }

  // The tasks append, since several may share a file.
  void emptyOutputFiles() const {
    const std::string mode = options_.has("open-mode") ? options_.value("open-mode")
                                                       : valueOf(variables_, "SLURM_OPEN_MODE");
    if (mode.starts_with('a') || mode.starts_with('A') ||
        (setup_.output.empty() && setup_.error.empty()))
      return;
    Variables ofTask = variables_;
    std::set<std::string> paths;
    for (std::size_t rank = 0; rank < hosts_.size(); ++rank) {
      setup_.addVariables(rank, ofTask);
      for (const std::string& name : {setup_.output, setup_.error}) {
        if (!name.empty()) paths.insert(taskFilePath(name, ofTask));
      }
    }
    for (const std::string& path : paths) openFile(path, O_WRONLY | O_CREAT | O_TRUNC, DEFFILEMODE);
  }

  [[nodiscard]] std::vector<std::string> withTask(std::vector<std::string> words) const {
    words.push_back(variables_.contains(kInContainerVariable) ? std::string(kRunnerInContainer)
                                                              : runnerProgramFor(::getpid()));
    words.emplace_back(kStepTaskArgument);
    std::ranges::move(setup_.words(), std::back_inserter(words));
    words.insert(words.end(), options_.operands.begin(), options_.operands.end());
    return words;
  }

  [[nodiscard]] int launchByBlaunch() const {
    return blaunch(withTask({"-no-shell", "-z", fmt::to_string(fmt::join(hosts_, " ")), "--"}),
                   entriesOf(variables_));
  }

  int launchByMpi(const std::string& launcher, const std::string& hostFile) {
    writeFile(hostFile, fmt::format("{}\n", fmt::join(hosts_, "\n")), S_IRUSR | S_IWUSR);
    // Open MPI would check the file against the job's tasks, and bind each task to one core.
    variables_["SLURM_NODELIST"] = variables_["SLURM_STEP_NODELIST"];
    variables_.erase("OMPI_MCA_orte_default_hostfile");
    variables_.erase("PRTE_MCA_prte_default_hostfile");
    variables_.try_emplace("OMPI_MCA_hwloc_base_binding_policy", "none");
    Children children;
    children.start(withTask({launcher, "-hostfile", hostFile, "-n", std::to_string(hosts_.size())}),
                   variables_, true, [] {});
    return awaitChildren(children, folder_);
  }

  const AttemptFolder& folder_;
  const LongArguments& options_;
  Variables variables_;
  Allocation cpus_;
  GpuRequest gpu_;
  StepLocks locks_;
  std::vector<std::string> hosts_;  // By rank.
  TaskSetup setup_;
};

}  // namespace

int srun(std::span<const std::string> words, Variables variables) {
  ::prctl(PR_SET_NAME, "srun");
  const AttemptFolder folder(valueOf(variables, kJobFolderVariable));
  if (folder.path().empty()) throw std::runtime_error("this srun works only inside its job");
  const JobManifest manifest = assignmentOfRunningJob(folder).manifest;
  if (hasStepLauncher(manifest)) becomeStepLauncher(folder, manifest, words, std::move(variables));
  const LongArguments options = readLongOptions(fmt::format("{}{}", kSlurmJobOptions, kSrunOptions),
                                                words, Operands::EndOptions);
  if (options.has("help") || options.has("usage") || options.has("version")) {
    fmt::print("{}", options.has("version") ? fmt::format("{}\n", versionText())
                                            : std::string(kSrunUsage));
    return 0;
  }
  refuseStepOptions(options, variables);
  if (const std::string workDir = options.value("chdir"); !workDir.empty()) {
    checked(::chdir(workDir.c_str()), workDir);
    variables["PWD"] = std::filesystem::current_path();
  }
  return OwnStep(folder, manifest, options, std::move(variables)).run();
}

// Slurm's srun passes the signal on to its tasks. Ferry's leaves that to the runner.
void signalSteps(int signal) {
  std::set<pid_t> inSteps;
  for (const ProcessFacts& process : ProcessTree::members()) {
    if (!inSteps.contains(process.parent) && readProcFile(process.pid, "comm") != "srun\n")
      continue;
    inSteps.insert(process.pid);
    ::kill(process.pid, signal);
  }
}

}  // namespace ferry
