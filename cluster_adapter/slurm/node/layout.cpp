#include "cluster_adapter/slurm/node/layout.h"

#include <algorithm>
#include <numeric>

#include "cluster_adapter/runner/srun/slurm_variables.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"

namespace ferry::slurm {
namespace {

using Counts = std::vector<std::uint32_t>;  // One for each host.

// `2,1(x2)` is 2, 1, 1.
Counts countsIn(std::string_view text) {
  Counts counts;
  for (const std::string& part : copiedParts(text, ",")) {
    const std::size_t mark = part.find("(x");
    const std::size_t times = mark == std::string::npos ? 1 : leadingCount(part.substr(mark + 2));
    counts.resize(std::min(counts.size() + times, bounds::kHosts), leadingCount(part));
  }
  return counts;
}

// Gives each host in turn up to `most` tasks, within its CPUs in `room`, until no tasks are left.
Counts filledInOrder(std::uint32_t tasks, std::uint32_t most, const Counts& room) {
  Counts counts;
  for (const std::uint32_t cpus : room) tasks -= counts.emplace_back(std::min({tasks, most, cpus}));
  return counts;
}

std::uint32_t sumOf(const Counts& counts) { return std::reduce(counts.begin(), counts.end()); }

Counts striped(std::uint32_t tasks, const Counts& room) {
  Counts counts = filledInOrder(tasks, tasks / static_cast<std::uint32_t>(room.size()), room);
  std::uint32_t left = tasks - sumOf(counts);
  for (std::size_t i = 0; i < room.size() && left > 0; ++i) {
    if (counts[i] == room[i]) continue;
    ++counts[i];
    --left;
  }
  return counts;
}

// Slurm cannot be asked for LSF's layouts exactly, so it may spread the tasks otherwise, or grant
// too many. This lays the tasks out as the job asked, within the CPUs that it was granted.
Counts laidOut(const JobManifest& manifest, Counts granted, const Variables& inherited) {
  const Requirement& requirement = manifest.spec.jobClass->requirement;
  const Span span = requirement.span;
  const std::uint32_t tasks = manifest.tasks;
  Counts cpus = countsIn(valueOf(inherited, "SLURM_JOB_CPUS_PER_NODE"));
  if (requirement.fillsHosts && cpus.size() == granted.size()) return cpus;
  Counts wanted;
  if (span.kind == SpanKind::Tile && cpus.size() == granted.size()) {
    wanted = filledInOrder(tasks, span.tasks, cpus);
  } else if (span.kind == SpanKind::Stripe && cpus.size() == granted.size()) {
    wanted = striped(tasks, cpus);
  }
  // A block is one task of several CPUs to Slurm.
  if (span.kind == SpanKind::Block || requirement.slotsPerTask > 1) {
    const std::uint32_t width = leadingCount(valueOf(inherited, "SLURM_CPUS_PER_TASK"));
    for (std::uint32_t& count : granted) count *= std::max(width, 1U);
  }
  return sumOf(wanted) == tasks ? wanted : filledInOrder(tasks, tasks, granted);
}

}  // namespace

Allocation grantedHosts(const JobManifest& manifest, const Variables& inherited) {
  const std::vector<std::string> hosts = expandHostList(valueOf(inherited, "SLURM_JOB_NODELIST"));
  Counts counts = countsIn(valueOf(inherited, "SLURM_TASKS_PER_NODE"));
  if (hosts.empty() || counts.size() != hosts.size()) return {};
  counts = laidOut(manifest, std::move(counts), inherited);
  Allocation allocation;
  for (std::size_t i = 0; i < hosts.size(); ++i) allocation.push_back({hosts[i], counts[i]});
  return allocation;
}

void countSlotsAsTasks(const Allocation& allocation, Variables& variables) {
  std::map<std::string, std::uint32_t> tasks;
  for (const HostTasks& one : allocation) tasks[one.host] = one.tasks;
  Counts counts;
  for (const std::string& host : expandHostList(valueOf(variables, "SLURM_JOB_NODELIST"))) {
    counts.push_back(tasks[host]);
  }
  const std::string total = std::to_string(totalTasks(allocation));
  if (counts.empty() || std::ranges::count(counts, 0) > 0) return;
  variables["SLURM_TASKS_PER_NODE"] = slurmCountsText(counts);
  variables.erase("SLURM_NTASKS_PER_NODE");  // srun complains of it if the last host has fewer.
  if (valueOf(variables, "SLURM_NTASKS") == total) return;
  variables["SLURM_NTASKS"] = variables["SLURM_NPROCS"] = total;
  variables.erase("SLURM_CPUS_PER_TASK");
  variables.erase("SLURM_TRES_PER_TASK");
}

}  // namespace ferry::slurm
