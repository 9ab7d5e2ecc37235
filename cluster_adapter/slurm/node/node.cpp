// The runner on a node of Slurm.
#include <fmt/core.h>

#include <algorithm>

#include "cluster_adapter/runner/backend_node.h"
#include "cluster_adapter/runner/job/environment.h"
#include "cluster_adapter/slurm/node/layout.h"
#include "cluster_adapter/slurm/node/srun_words.h"
#include "cluster_adapter/slurm/node/step_use.h"
#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/logic/host_list.h"

namespace ferry::slurm {
namespace {

// MPI through blaunch costs a job step for each host. Past this, MPI's own use of srun is better.
constexpr std::size_t kMostMpiSteps = 64;
// With these, the agent on each host of a step may use all that the job has there.
constexpr std::string_view kStepOptions =
    "--job-name=blaunch --ntasks-per-node=1 --overlap --whole --mem=0 --mpi=none --export=ALL "
    "--chdir=/ --quiet --disable-status --kill-on-bad-exit=0 --wait=0";

struct Step {
  std::vector<std::string> hosts;
  std::uint32_t gpus = 0;  // 0: all that the job has there.
};

// If the job asked for GPUs by task, an agent would get only one task's. Slurm gives it all of a
// host's only in a step of that one host.
std::vector<Step> stepsFor(const AgentRequest& request, const Variables& inherited) {
  const bool byTask = inherited.contains("SLURM_GPUS_PER_TASK") ||
                      mentions(valueOf(inherited, "SLURM_TRES_PER_TASK"), {"gpu"});
  if (!byTask) return {{request.hosts}};
  std::vector<Step> steps;
  for (const auto& [host, tasks] : request.allocation) {
    if (!std::ranges::binary_search(request.hosts, host, isEarlierHost)) continue;
    steps.push_back({{host}, tasks * request.manifest.spec.jobClass->requirement.gpu->count});
  }
  return steps;
}

class SlurmNode : public BackendNode {
 public:
  [[nodiscard]] Allocation hosts(const JobManifest& manifest,
                                 const Variables& inherited) const override {
    return grantedHosts(manifest, inherited);
  }

  [[nodiscard]] std::string_view hostVariable() const override { return "SLURMD_NODENAME"; }

  [[nodiscard]] bool describesJob(std::string_view name) const override {
    return name.starts_with("SLURM_") || name == hostVariable();
  }

  // The first two tell how the runner was submitted, and would make an srun in the job drop its
  // variables. From 23.11 on, Slurm sets the rest to make every MPI call srun, whatever the job
  // has chosen.
  [[nodiscard]] bool withholds(std::string_view name) const override {
    return isOneOf(name, {"SLURM_EXPORT_ENV", "SLURM_GET_USER_ENV"}) ||
           mentions(name, {"HYDRA_BOOTSTRAP", "HYDRA_LAUNCHER_EXTRA_ARGS", "_MCA_plm_slurm_args"});
  }

  void adjustVariables(const AttemptFolder& folder, const Allocation& allocation,
                       const Variables& inherited, Variables& variables) const override {
    countSlotsAsTasks(allocation, variables);
    // Slurm's own values are those of the gateway, which ran sbatch.
    variables["SLURM_SUBMIT_DIR"] = valueOf(variables, "LS_SUBCWD");
    variables["SLURM_SUBMIT_HOST"] = valueOf(variables, "LSB_SUB_HOST");
    // The submitter's PATH may be that of a cluster that has no Slurm.
    const std::string srun = findProgram("srun", valueOf(inherited, "PATH"));
    std::string& path = variables["PATH"];
    if (!srun.empty() && findProgram("srun", path).empty()) path += ":" + parentOf(srun);
    watchSteps(folder, allocation, variables);
  }

  [[nodiscard]] MpiSteering mpiSteering(const Allocation& allocation) const override {
    return {.needsHostFile = false, .throughBlaunch = allocation.size() <= kMostMpiSteps};
  }

  [[nodiscard]] std::vector<AgentLauncher> launchers(const AgentRequest& request,
                                                     Variables& environment) const override {
    const std::string srun =
        findProgram("srun", fmt::format("{}:{}", valueOf(environment, "PATH"), kSystemPath));
    if (srun.empty()) throw std::runtime_error("Slurm's srun is not on the gateway's PATH");
    std::vector<AgentLauncher> all;
    for (const Step& step : stepsFor(request, environment)) {
      std::vector<std::string> words = copiedParts(kStepOptions, " ");
      words.insert(words.begin(), srun);
      if (step.gpus > 0) words.push_back(fmt::format("--gpus={}", step.gpus));
      words.insert(words.end(), {fmt::format("--nodes={}", step.hosts.size()),
                                 fmt::format("--ntasks={}", step.hosts.size()),
                                 "--nodelist=" + compressHostList(step.hosts)});
      words.insert(words.end(), request.agent.begin(), request.agent.end());
      all.push_back({std::move(words), step.hosts});
    }
    takeHostVariables(*this, {}, environment);
    // srun would read the job's numbers of tasks and CPUs as options for the step.
    std::erase_if(environment, [](const auto& variable) {
      const std::string& name = variable.first;
      return name.starts_with("SLURM_") && !name.starts_with("SLURM_CONF") &&
             name != "SLURM_JOB_ID";
    });
    return all;
  }

  [[nodiscard]] std::string_view stepLauncher() const override { return "srun"; }
  [[nodiscard]] StepCall readStepCall(std::span<const std::string> words) const override {
    return readSrunWords(words);
  }

  // Slurm tracks every process of a job, and signals them all.
  [[nodiscard]] bool signalsOnlyFirstGroup() const override { return false; }

  // Slurm sets SLURM_JOB_END_TIME from 23.02 on. It also reflects limits that the gateway cannot
  // see.
  [[nodiscard]] Seconds timeLeft(const Variables& inherited) const override {
    const Seconds end(leadingNumber(valueOf(inherited, "SLURM_JOB_END_TIME")));
    return std::max(end - std::chrono::floor<Seconds>(wallNow().time_since_epoch()), Seconds(0));
  }

  [[nodiscard]] bool runAsHook(const Variables& environment) const override {
    return actsAsTaskHook(environment);
  }
};

}  // namespace

const BackendNode& node() {
  static const SlurmNode instance;
  return instance;
}

}  // namespace ferry::slurm
