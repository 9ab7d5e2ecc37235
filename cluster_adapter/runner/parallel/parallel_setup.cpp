#include "cluster_adapter/runner/parallel/parallel_setup.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>

#include "platform/host.h"

namespace ferry {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view kProgramsFolder = "bin";
// Lists the variables that steerMpi() has set.
constexpr const char* kSteeredVariable = "FERRY_MPI_VARIABLES";

std::string linkedBlaunchFolder(const AttemptFolder& folder) {
  std::string programs = folder.file(kProgramsFolder);
  ::mkdir(programs.c_str(), S_IRWXU);
  makeNote(pathIn(programs, kBlaunchName), runnerProgramFor(::getppid()));
  return programs;
}

bool isSameFile(const std::string& one, const std::string& other) {
  std::error_code missing;
  return fs::equivalent(one, other, missing);
}

// Leaves the variable alone if the user has set it.
void setDefault(Variables& variables, const char* name, const std::string& value) {
  std::string& steered = variables[kSteeredVariable];
  if (std::ranges::count(copiedParts(steered, " "), name) == 0) {
    if (variables.contains(name)) return;
    steered += fmt::format("{}{}", steered.empty() ? "" : " ", name);
  }
  variables[name] = value;
}

}  // namespace

void offerBlaunch(const AttemptFolder& folder, Variables& variables) {
  std::string& commands = variables["LSF_BINDIR"];
  if (findProgram(kBlaunchName, commands).empty()) commands = linkedBlaunchFolder(folder);
  std::string& path = variables["PATH"];
  const std::string found = findProgram(kBlaunchName, path);
  if (found.empty()) {
    path += (path.empty() ? "" : ":") + commands;
  } else if (!isSameFile(found, pathIn(commands, kBlaunchName))) {
    // A scheduler's own blaunch would mistake Ferry's job id for one of its own.
    path.insert(0, linkedBlaunchFolder(folder) + ":");
  }
}

void steerMpi(MpiSteering steering, const Allocation& allocation, Variables& variables) {
  const auto steer = [&](const char* name, const std::string& value) {
    setDefault(variables, name, value);
  };
  if (steering.needsHostFile && totalTasks(allocation) > 1) {
    steer("OMPI_MCA_orte_default_hostfile", valueOf(variables, "LSB_DJOB_HOSTFILE"));
    // Open MPI 5 has other names, and will not bind more ranks than a host has cores.
    steer("PRTE_MCA_prte_default_hostfile", valueOf(variables, "LSB_DJOB_HOSTFILE"));
    steer("PRTE_MCA_hwloc_default_binding_policy", "none");
  }
  if (!steering.throughBlaunch) return;
  // Only what blaunch starts is measured and stopped with the job.
  if (!variables.contains("HYDRA_LAUNCHER") && !variables.contains("HYDRA_BOOTSTRAP")) {
    steer("HYDRA_LAUNCHER", "lsf");  // This launcher of MPICH calls blaunch.
    steer("HYDRA_ENV", "none");      // blaunch brings all variables, and each host's own GPUs.
  }
  // Open MPI 5 would take a user's choice under the old name only if the new one is not set.
  if (!variables.contains("OMPI_MCA_plm")) steer("PRTE_MCA_plm", "ssh");
  steer("PRTE_MCA_plm_ssh_agent", std::string(kBlaunchName));
  steer("PRTE_MCA_plm_ssh_no_tree_spawn", "1");
  steer("PRTE_MCA_prte_leave_session_attached", "1");
  steer("OMPI_MCA_plm", "rsh");
  steer("OMPI_MCA_plm_rsh_agent", std::string(kBlaunchName));
  steer("OMPI_MCA_plm_rsh_no_tree_spawn", "1");
  steer("OMPI_MCA_orte_leave_session_attached", "1");
}

void forgetMpiSteering(Variables& submitted) {
  for (const std::string& name : copiedParts(valueOf(submitted, kSteeredVariable), " ")) {
    submitted.erase(name);
  }
  submitted.erase(kSteeredVariable);
}

NodeSharedMemory::NodeSharedMemory(const std::string& node, Variables& variables) {
  std::string folder = "/dev/shm/ferry.XXXXXX";
  if (node.substr(0, node.find('.')) == shortHostName() || ::mkdtemp(folder.data()) == nullptr)
    return;
  folder_ = folder;
  for (const char* name :
       {"OMPI_MCA_btl_vader_backing_directory", "OMPI_MCA_btl_sm_backing_directory",
        "OMPI_MCA_osc_sm_backing_directory", "OMPI_MCA_osc_rdma_backing_directory",
        "OMPI_MCA_orte_tmpdir_base", "PRTE_MCA_prte_tmpdir_base"}) {
    setDefault(variables, name, folder_);
  }
}

NodeSharedMemory::~NodeSharedMemory() {
  std::error_code ignored;
  if (!folder_.empty()) fs::remove_all(folder_, ignored);
}

// The kernel marks the name of a file that an upgrade has replaced.
std::string runnerProgram() {
  constexpr std::string_view kReplaced = " (deleted)";
  std::string path = fs::read_symlink("/proc/self/exe");
  if (path.ends_with(kReplaced)) path.resize(path.size() - kReplaced.size());
  return path;
}

std::string runnerProgramFor(pid_t runner) {
  const std::string program = runnerProgram();
  return ::access(program.c_str(), X_OK) == 0 ? program : fmt::format("/proc/{}/exe", runner);
}

}  // namespace ferry
