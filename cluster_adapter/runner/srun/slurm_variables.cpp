#include "cluster_adapter/runner/srun/slurm_variables.h"

#include <fmt/core.h>
#include <sched.h>

#include <algorithm>
#include <chrono>
#include <numeric>

#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/logic/host_list.h"
#include "schema/logic/indexes.h"
#include "schema/logic/slurm_ids.h"
#include "schema/logic/slurm_words.h"

namespace ferry {
namespace {

// A job that has its hosts to itself may use all of their CPUs, whatever it asked for.
std::uint32_t cpusOfWholeHost(const JobManifest& manifest) {
  if (!manifest.spec.jobClass->requirement.exclusive) return 0;
  cpu_set_t usable{};
  if (manifest.hostSlots > 0 || ::sched_getaffinity(0, sizeof usable, &usable) != 0)
    return manifest.hostSlots;
  return static_cast<std::uint32_t>(CPU_COUNT(&usable));
}

void addSlurmIdentity(const JobManifest& manifest, Variables& variables) {
  const AttemptKey& key = manifest.key;
  if (variables.contains("SLURM_JOB_ID"))
    variables[kBackendJobIdVariable] = variables["SLURM_JOB_ID"];
  variables["SLURM_JOB_ID"] = variables["SLURM_JOBID"] =
      std::to_string(slurmJobIdOf(manifest.spec, {key.id, key.index}).value);
  variables["SLURM_JOB_NAME"] = manifest.spec.name;
  variables["SLURM_JOB_PARTITION"] = manifest.spec.jobClass->queue;
  variables["SLURM_JOB_ACCOUNT"] = manifest.spec.jobClass->project;
  variables["SLURM_JOB_USER"] = manifest.account.name;
  variables["SLURM_JOB_UID"] = std::to_string(manifest.account.uid.value);
  variables["SLURM_JOB_GID"] = std::to_string(manifest.account.gid.value);
  variables["SLURM_CLUSTER_NAME"] = manifest.cluster;
  variables["SLURM_SUBMIT_DIR"] = valueOf(variables, "LS_SUBCWD");
  variables["SLURM_SUBMIT_HOST"] = manifest.spec.fromHost;
  variables["SLURM_TASK_PID"] = valueOf(variables, "LS_JOBPID");
  variables["ENVIRONMENT"] = "BATCH";
  const std::vector<IndexRange>& ranges = manifest.details.indexes;
  if (key.index == 0 || ranges.empty()) return;
  const auto taskId = [&](std::uint32_t index) {
    return std::to_string(taskIdOf(manifest.spec, index));
  };
  variables["SLURM_ARRAY_JOB_ID"] = std::to_string(key.id.value);
  variables["SLURM_ARRAY_TASK_ID"] = taskId(key.index);
  variables["SLURM_ARRAY_TASK_MIN"] = taskId(ranges.front().first);
  variables["SLURM_ARRAY_TASK_MAX"] = taskId(ranges.back().last);
  variables["SLURM_ARRAY_TASK_STEP"] = std::to_string(ranges.size() == 1 ? ranges.front().step : 1);
  variables["SLURM_ARRAY_TASK_COUNT"] = std::to_string(countIndexes(ranges));
}

// Programs read these to save their state before the time is up.
void addSlurmTimes(const JobManifest& manifest, Variables& variables) {
  const auto start = std::chrono::floor<Seconds>(wallNow()).time_since_epoch();
  // Slurm gives a job that has no limit a year.
  const Seconds limit =
      manifest.limits.runTime > Seconds(0) ? manifest.limits.runTime : std::chrono::days(365);
  variables["SLURM_JOB_START_TIME"] = std::to_string(start.count());
  variables["SLURM_JOB_END_TIME"] = std::to_string((start + limit).count());
}

// What Slurm itself has said of the nodes stays, since it may have granted more than was asked.
void addSlurmNodes(const JobManifest& manifest, const Allocation& slots, Variables& variables) {
  std::vector<std::string> hosts;
  std::vector<std::uint32_t> cpus;
  for (const auto& [host, count] : slots) {
    hosts.push_back(host);
    cpus.push_back(std::max(count, cpusOfWholeHost(manifest)));
  }
  const std::string nodes = std::to_string(hosts.size());
  const std::string list = compressHostList(hosts);
  variables.merge(Variables{{"SLURM_JOB_NODELIST", list},
                            {"SLURM_NODELIST", list},
                            {"SLURM_JOB_NUM_NODES", nodes},
                            {"SLURM_NNODES", nodes},
                            {"SLURM_JOB_CPUS_PER_NODE", slurmCountsText(cpus)},
                            {"SLURM_CPUS_ON_NODE", std::to_string(cpus.front())},
                            {"SLURMD_NODENAME", hosts.front()},
                            {"SLURM_NODEID", "0"},
                            {"SLURM_PROCID", "0"},
                            {"SLURM_LOCALID", "0"},
                            {"SLURM_GTIDS", "0"}});
  const std::string gpus = valueOf(variables, "CUDA_VISIBLE_DEVICES");
  if (manifest.spec.jobClass->requirement.gpu->count == 0 || gpus.empty()) return;
  variables.try_emplace("SLURM_JOB_GPUS", gpus);
  variables.try_emplace("SLURM_GPUS_ON_NODE", std::to_string(partsOf(gpus, ",").size()));
}

void addSlurmTasks(const JobManifest& manifest, const Allocation& slots, Variables& variables) {
  const SlurmRequest& request = manifest.details.slurm.value();
  // Slurm has set these from the options that its adapter chose, and not from the user's.
  for (const char* name :
       {"SLURM_NTASKS", "SLURM_NPROCS", "SLURM_NTASKS_PER_NODE", "SLURM_CPUS_PER_TASK",
        "SLURM_TRES_PER_TASK", "SLURM_MEM_PER_NODE", "SLURM_MEM_PER_CPU", "SLURM_GPUS_PER_TASK"})
    variables.erase(name);
  for (auto& [name, value] : variablesOf(request.variables)) {
    if (name.starts_with("SLURM_")) variables[name] = std::move(value);
  }
  const std::uint32_t width = std::max(request.cpusPerTask, 1U);
  std::vector<std::uint32_t> room;
  for (const HostTasks& one : slots) {
    const std::uint32_t cpus =
        request.tasks > 0 ? one.tasks : std::max(one.tasks, cpusOfWholeHost(manifest));
    room.push_back(std::max(cpus / width, 1U));
  }
  if (request.cpusPerTask > 0)
    variables["SLURM_CPUS_PER_TASK"] = std::to_string(request.cpusPerTask);
  if (request.tasks > 0) {
    // `bmod` may have taken slots away.
    room = dealTasks(request.tasks, room);
    variables["SLURM_NTASKS"] = variables["SLURM_NPROCS"] =
        std::to_string(std::reduce(room.begin(), room.end()));
  }
  variables["SLURM_TASKS_PER_NODE"] = slurmCountsText(room);
}

}  // namespace

Variables ownSlurmVariables(const Variables& submitted) {
  Variables own;
  if (submitted.contains("SLURM_JOB_ID")) return own;
  for (const auto& [name, value] : submitted) {
    // These lead to the submitter's Slurm, which need not be the one that runs the job.
    const bool isForClient =
        name.starts_with("SLURM_CONF") || isOneOf(name, {"SLURM_JWT", "SLURM_CLUSTERS"});
    if (name.starts_with("SLURM_") && !isForClient) own.emplace(name, value);
  }
  return own;
}

void addSlurmVariables(const JobManifest& manifest, const Allocation& slots, Variables& variables) {
  addSlurmIdentity(manifest, variables);
  addSlurmTimes(manifest, variables);
  addSlurmNodes(manifest, slots, variables);
  addSlurmTasks(manifest, slots, variables);
}

std::vector<std::uint32_t> dealTasks(std::uint32_t tasks, const std::vector<std::uint32_t>& room) {
  std::vector<std::uint32_t> counts(room.size());
  for (bool dealt = true; dealt;) {
    dealt = false;
    for (std::size_t host = 0; host < room.size() && tasks > 0; ++host) {
      if (counts[host] == room[host]) continue;
      ++counts[host];
      --tasks;
      dealt = true;
    }
  }
  return counts;
}

std::string slurmCountsText(const std::vector<std::uint32_t>& counts) {
  std::string text;
  for (auto run = counts.begin(); run != counts.end();) {
    const auto end = std::find_if(run, counts.end(), [&](auto count) { return count != *run; });
    text += fmt::format("{}{}", text.empty() ? "" : ",", *run);
    if (end - run > 1) text += fmt::format("(x{})", end - run);
    run = end;
  }
  return text;
}

std::optional<std::string> jobPatternValue(const Variables& variables, char letter,
                                           unsigned width) {
  const auto padded = [&](const char* name) {
    return fmt::format("{:0>{}}", valueOf(variables, name), width);
  };
  const bool inArray = variables.contains("SLURM_ARRAY_JOB_ID");
  if (letter == 'j') return padded("SLURM_JOB_ID");
  if (letter == 'A') return padded(inArray ? "SLURM_ARRAY_JOB_ID" : "SLURM_JOB_ID");
  if (letter == 'a') return inArray ? padded("SLURM_ARRAY_TASK_ID") : std::string(kNoTaskId);
  if (letter == 'x') return valueOf(variables, "SLURM_JOB_NAME");
  if (letter == 'u') return valueOf(variables, "USER");
  return std::nullopt;
}

}  // namespace ferry
