#include "cluster_adapter/runner/job/environment.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "cluster_adapter/output/report.h"
#include "cluster_adapter/queueing/backend_variables.h"
#include "cluster_adapter/runner/job/work_folder.h"
#include "cluster_adapter/runner/limits/cpu_binding.h"
#include "cluster_adapter/runner/parallel/parallel_setup.h"
#include "cluster_adapter/runner/parallel/step_launcher.h"
#include "cluster_adapter/runner/srun/job_commands.h"
#include "cluster_adapter/runner/srun/slurm_variables.h"
#include "cluster_adapter/text.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/requirement_text.h"
#include "schema/logic/script_file.h"

namespace ferry {
namespace {

// Past this LSF leaves LSB_HOSTS out, and programs read LSB_MCPU_HOSTS.
constexpr std::size_t kHostListBytes = 4096;

// What the submitter's terminal, or a job that submits, must not pass on.
constexpr auto kNeverInherited = std::to_array<std::string_view>({"TERM",
                                                                  "LSF_PM_TASKID",
                                                                  "OLDPWD",
                                                                  "LSB_HOSTS",
                                                                  "LSB_OUTPUTFILE",
                                                                  "LSB_ERRORFILE",
                                                                  "LSB_JOBINDEX_END",
                                                                  "LSB_JOBINDEX_STEP",
                                                                  "LSB_EFFECTIVE_RSRCREQ",
                                                                  "LSB_INTERACTIVE",
                                                                  "LSB_USER_GROUP",
                                                                  "LSB_REMOTEJID",
                                                                  "LSB_REMOTEINDEX",
                                                                  "LSB_JOBEXIT_STAT",
                                                                  "LSB_JOBPEND",
                                                                  "LSB_JOBGROUP",
                                                                  "LSB_APPLICATION_NAME",
                                                                  "LSB_BIND_CPU_LIST",
                                                                  "FERRY_IN_CONTAINER",
                                                                  kBackendJobIdVariable});

Variables variablesAsSent(const Assignment& assignment) {
  return variablesOf(copiedParts(assignment.environment, std::string_view("\0", 1)));
}

Variables submittedVariables(const Assignment& assignment) {
  const JobDetails& details = assignment.manifest.details;
  Variables variables = variablesAsSent(assignment);
  Variables::node_type terminal;
  if (details.interaction != Interaction::None) terminal = variables.extract("TERM");
  // `sbatch --export` has sent only the variables that are to join those of the login.
  if (!details.loginShell.empty() && !details.slurm) variables.clear();
  forgetMpiSteering(variables);
  forgetSlurmCommands(variables);
  const bool forwarded = assignment.manifest.key.origin != assignment.manifest.cluster;
  std::erase_if(variables, [&](const auto& variable) {
    const std::string& name = variable.first;
    return name.starts_with("LSB_SUB_") || describesAnyBackendsJob(name) ||
           name == kScriptFileVariable ||
           (forwarded && (name.starts_with("FERRY_") || name.starts_with("LSF_"))) ||
           std::ranges::find(kNeverInherited, name) != kNeverInherited.end();
  });
  variables.insert(std::move(terminal));
  return variables;
}

Variables layoutVariables(const Allocation& allocation, const std::string& hostFile) {
  std::string counted;
  std::string repeated;
  for (const auto& [host, tasks] : allocation) {
    counted += fmt::format(" {} {}", host, tasks);
    for (std::uint32_t task = 0; task < tasks && repeated.size() <= kHostListBytes; ++task) {
      repeated += " " + host;
    }
  }
  const std::string total = std::to_string(totalTasks(allocation));
  Variables variables = {{"LSB_MCPU_HOSTS", counted.erase(0, 1)},
                         {"LSB_DJOB_NUMPROC", total},
                         {"LSB_MAX_NUM_PROCESSORS", total},
                         {"LSB_DJOB_HOSTFILE", hostFile},
                         {"LSB_DJOB_RANKFILE", hostFile}};
  if (repeated.size() <= kHostListBytes) variables["LSB_HOSTS"] = repeated.erase(0, 1);
  return variables;
}

// LSF's executor gives a job an id of its own, so scripts read the origin's from LSB_REMOTE*.
Variables identityVariables(const JobManifest& manifest) {
  const AttemptKey& key = manifest.key;
  const std::string id = std::to_string(key.id.value);
  const std::string index = std::to_string(key.index);
  const bool forwarded = key.origin != manifest.cluster;
  Variables variables = {{"FERRY_JOB", fmt::format("{}@{}", id, key.origin)},
                         {"LSB_JOBID", id},
                         {"LSB_JOBINDEX", index},
                         {"LSB_BATCH_JID", batchJobId(key)},
                         {"LSB_JOBNAME", manifest.spec.name}};
  if (forwarded) variables["LSB_REMOTEJID"] = id;
  if (key.index == 0) return variables;
  variables["LSB_JOBNAME"] += fmt::format("[{}]", index);
  if (forwarded) variables["LSB_REMOTEINDEX"] = index;
  const std::vector<IndexRange>& ranges = manifest.details.indexes;
  const auto own = std::ranges::lower_bound(ranges, key.index, {}, &IndexRange::last);
  if (own != ranges.end()) {
    variables["LSB_JOBINDEX_STEP"] = std::to_string(own->step);
    variables["LSB_JOBINDEX_END"] = std::to_string(ranges.back().last);
  }
  return variables;
}

// The value of LS_SUBCWD, to which scripts change to find their files. A job in a private folder
// gets that folder, since the submission folder's path would name other files on this disk.
const std::string& submissionFolderOf(const JobManifest& manifest, const RunStart& start) {
  return start.scratch ? start.workDir : manifest.details.submitDir;
}

Variables runVariables(const JobManifest& manifest, const RunStart& start) {
  const JobClass& jobClass = *manifest.spec.jobClass;
  Variables variables = {{"HOME", manifest.account.home},
                         {"USER", manifest.account.name},
                         {"LOGNAME", manifest.account.name},
                         {"PWD", start.workDir},
                         {"LS_JOBPID", std::to_string(start.pid)},
                         {"LS_SUBCWD", submissionFolderOf(manifest, start)},
                         {"LS_EXECCWD", start.workDir},
                         {"LSB_OUTDIR", outputDirOf(manifest, start)},
                         {"LSFUSER", jobClass.user},
                         {"LSB_SUB_USER", jobClass.user},
                         {"LSB_JOB_EXECUSER", manifest.account.name},
                         {"LSB_QUEUE", manifest.queue},
                         {"LSB_PROJECT_NAME", jobClass.project},
                         {"LSB_SUB_HOST", manifest.spec.fromHost},
                         {"LSB_SUB_CLUSTER", manifest.key.origin},
                         {"LSB_EXEC_CLUSTER", manifest.cluster}};
  const auto addFile = [&](const char* name, const OutputFile& file) {
    if (file.path.empty()) return;
    variables[name] = resolveJobFile(file.path, manifest.key,
                                     wantedWorkDir(manifest.key, manifest.spec, manifest.details),
                                     manifest.details.home);
  };
  if (manifest.details.interaction != Interaction::None) variables["LSB_INTERACTIVE"] = "Y";
  addFile("LSB_OUTPUTFILE", manifest.details.output);
  addFile("LSB_ERRORFILE", manifest.details.error);
  if (!jobClass.userGroup.empty()) variables["LSB_USER_GROUP"] = jobClass.userGroup;
  if (!jobClass.jobGroup.empty()) variables["LSB_JOBGROUP"] = jobClass.jobGroup;
  if (!jobClass.application.empty()) variables["LSB_APPLICATION_NAME"] = jobClass.application;
  if (const std::string& asked = manifest.details.requestedResources; !asked.empty())
    variables["LSB_SUB_RES_REQ"] = asked;
  if (std::string text = requirementText(jobClass.requirement); !text.empty()) {
    variables["LSB_EFFECTIVE_RSRCREQ"] = std::move(text);
  }
  return variables;
}

// Unless it is told otherwise, CUDA numbers GPUs by their speed, and not as nvidia-smi does.
Variables gpuVariables(const JobManifest& manifest) {
  if (!manifest.confinedToGpus) return {};
  std::string indexes;
  for (const std::uint32_t index : manifest.gpus)
    indexes += fmt::format("{}{}", indexes.empty() ? "" : ",", index);
  return {{"CUDA_VISIBLE_DEVICES", indexes}, {"CUDA_DEVICE_ORDER", "PCI_BUS_ID"}};
}

// Ferry sets these itself, or they describe the shell and the account that started the runner.
bool isRunnersOwn(std::string_view name) {
  for (const std::string_view prefix : {"FERRY_", "LSB_", "LSF_", "LS_"}) {
    if (name.starts_with(prefix)) return true;
  }
  return isOneOf(name, {"HOME", "USER", "LOGNAME", "SHELL", "TERM", "PWD", "OLDPWD", "SHLVL", "_"});
}

// The values that the gateway gave the submit command. One that has no copy counts as unchanged.
Variables givenVariables(const Variables& inherited) {
  Variables given;
  for (const std::string_view name : kGivenVariables) {
    const std::string copy = std::string(kGivenPrefix).append(name);
    given.emplace(name, valueOf(inherited, inherited.contains(copy) ? copy : name));
  }
  return given;
}

// If the back end has added folders to a search path (`before` became `after`), adds the same ones
// to the job's `own` value.
std::string extendedPath(const std::string& before, std::string after, const std::string& own) {
  if (before.empty()) return after + (after.ends_with(':') || own.empty() ? "" : ":") + own;
  const std::size_t at = after.find(before);
  if (at == std::string::npos || own.empty()) return after;
  return after.replace(at, before.size(), own);
}

void takeBackendVariables(const BackendNode& node, const Variables& inherited,
                          Variables& variables) {
  takeChanges(node, givenVariables(inherited), inherited, variables);
  takeHostVariables(node, inherited, variables);
  for (const auto& [name, value] : inherited) {
    if (node.describesJob(name) && !node.withholds(name)) variables[name] = value;
  }
}

void overwrite(Variables& variables, Variables values) {
  values.merge(variables);
  variables = std::move(values);
}

}  // namespace

Variables jobEnvironment(const AttemptFolder& folder, const Assignment& assignment,
                         const RunStart& start, const Variables& inherited) {
  const JobManifest& manifest = assignment.manifest;
  const BackendNode& node = backendNode(manifest.adapter);
  const Allocation allocation = taskAllocationOf(manifest, inherited);
  Variables variables = submittedVariables(assignment);
  if (isUnderScheduler(manifest)) takeBackendVariables(node, inherited, variables);
  overwrite(variables, variablesOf(manifest.siteEnvironment));
  overwrite(variables, identityVariables(manifest));
  overwrite(variables, gpuVariables(manifest));
  overwrite(variables, runVariables(manifest, start));
  overwrite(variables, layoutVariables(allocation, folder.file(kHostsFile)));
  variables[std::string(kJobFolderVariable)] = folder.path();
  variables["LSB_JOBFILENAME"] = folder.file(kScriptFile);
  if (manifest.details.setup.bindsToCpus) variables["LSB_BIND_CPU_LIST"] = ownCpuList();
  const std::string commands = valueOf(variables, "LSF_BINDIR");
  variables.try_emplace("PATH",
                        fmt::format("{}{}{}", commands, commands.empty() ? "" : ":", kSystemPath));
  offerBlaunch(folder, variables);
  steerMpi(node.mpiSteering(allocation), allocation, variables);
  node.adjustVariables(folder, allocation, inherited, variables);
  if (manifest.workspaceCopy)
    variables[std::string(kWorkspaceCopyVariable)] = manifest.details.workspace.root;
  offerStepLauncher(folder, manifest, variables);
  if (manifest.details.slurm) {
    addSlurmVariables(manifest, allocationOf(manifest, inherited), variables);
    variables.merge(ownSlurmVariables(variablesAsSent(assignment)));
    offerSlurmCommands(folder, assignment, variables);
  }
  return variables;
}

void takeChanges(const BackendNode& node, const Variables& before, const Variables& after,
                 Variables& variables) {
  for (const auto& [name, value] : after) {
    const auto old = before.find(name);
    if (old != before.end() && old->second == value) continue;
    if (isRunnersOwn(name) || node.describesJob(name) || node.withholds(name)) continue;
    std::string& own = variables[name];
    own = name.ends_with("PATH") && mentions(value, {"/"})
              ? extendedPath(valueOf(before, name), value, own)
              : value;
  }
}

void takeHostVariables(const BackendNode& node, const Variables& inherited, Variables& variables) {
  for (const std::string_view name :
       WordList{node.hostVariable(), "CUDA_VISIBLE_DEVICES", "ROCR_VISIBLE_DEVICES",
                "GPU_DEVICE_ORDINAL", "ZE_AFFINITY_MASK"}) {
    variables.erase(std::string(name));
    if (const auto given = inherited.find(name); given != inherited.end()) variables.insert(*given);
  }
}

}  // namespace ferry
