#include "cluster_adapter/runner/parallel/allocation.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/bounds.h"
#include "schema/logic/host_list.h"
#include "schema/logic/run_bounds.h"

namespace ferry {
namespace {

using Counts = std::vector<std::uint32_t>;  // One for each host.

// Of all shares together, which travel in every report of the job.
constexpr std::size_t kAllNamesBytes = 32 * bounds::kKiB;

std::uint32_t leadingCount(std::string_view text) {
  return std::min(leadingNumber(text), bounds::kTasks);
}

// `2,1(x2)` is 2, 1, 1.
Counts slurmCounts(std::string_view text) {
  Counts counts;
  for (const std::string& part : copiedParts(text, ",")) {
    const std::size_t mark = part.find("(x");
    const std::size_t times = mark == std::string::npos ? 1 : leadingCount(part.substr(mark + 2));
    counts.resize(std::min(counts.size() + times, bounds::kHosts), leadingCount(part));
  }
  return counts;
}

std::string slurmCountsText(const Counts& counts) {
  std::string text;
  for (auto run = counts.begin(); run != counts.end();) {
    const auto end = std::find_if(run, counts.end(), [&](auto count) { return count != *run; });
    text += fmt::format("{}{}", text.empty() ? "" : ",", *run);
    if (end - run > 1) text += fmt::format("(x{})", end - run);
    run = end;
  }
  return text;
}

// `most` tasks on each host in turn, as far as it has room and tasks are left.
Counts dealt(std::uint32_t tasks, std::uint32_t most, const Counts& room) {
  Counts counts;
  for (const std::uint32_t cpus : room) tasks -= counts.emplace_back(std::min({tasks, most, cpus}));
  return counts;
}

std::uint32_t sumOf(const Counts& counts) { return std::reduce(counts.begin(), counts.end()); }

Counts striped(std::uint32_t tasks, const Counts& room) {
  Counts counts = dealt(tasks, tasks / static_cast<std::uint32_t>(room.size()), room);
  std::uint32_t left = tasks - sumOf(counts);
  for (std::size_t i = 0; i < room.size() && left > 0; ++i) {
    if (counts[i] == room[i]) continue;
    ++counts[i];
    --left;
  }
  return counts;
}

// Slurm has no words for LSF's layouts, so it may spread the tasks otherwise, or grant too many.
Counts laidOut(const JobManifest& manifest, Counts granted, const Variables& inherited) {
  const Span span = manifest.spec.jobClass->requirement.span;
  const std::uint32_t tasks = manifest.tasks;
  const Counts cpus = slurmCounts(valueOf(inherited, "SLURM_JOB_CPUS_PER_NODE"));
  Counts wanted;
  if (span.kind == SpanKind::Tile && cpus.size() == granted.size()) {
    wanted = dealt(tasks, span.tasks, cpus);
  } else if (span.kind == SpanKind::Stripe && cpus.size() == granted.size()) {
    wanted = striped(tasks, cpus);
  } else if (span.kind == SpanKind::Block) {  // A block is one task of several CPUs to Slurm.
    const std::uint32_t width = leadingCount(valueOf(inherited, "SLURM_CPUS_PER_TASK"));
    for (std::uint32_t& count : granted) count *= std::max(width, 1U);
  }
  return sumOf(wanted) == tasks ? wanted : dealt(tasks, tasks, granted);
}

Allocation slurmAllocation(const JobManifest& manifest, const Variables& inherited) {
  const std::vector<std::string> hosts = expandHostList(valueOf(inherited, "SLURM_JOB_NODELIST"));
  Counts counts = slurmCounts(valueOf(inherited, "SLURM_TASKS_PER_NODE"));
  if (hosts.empty() || counts.size() != hosts.size()) return {};
  counts = laidOut(manifest, std::move(counts), inherited);
  Allocation allocation;
  for (std::size_t i = 0; i < hosts.size(); ++i) allocation.push_back({hosts[i], counts[i]});
  // Not std::ranges: Clang 14, which builds the fuzzers, cannot compile a subrange.
  std::stable_partition(allocation.begin(), allocation.end(),
                        [here = valueOf(inherited, "SLURMD_NODENAME")](const HostTasks& one) {
                          return one.host == here;
                        });
  return allocation;
}

Allocation lsfAllocation(const Variables& inherited) {
  const std::vector<std::string> words = copiedParts(valueOf(inherited, "LSB_MCPU_HOSTS"), " \t");
  Allocation allocation;
  std::map<std::string, std::size_t> places;
  for (std::size_t i = 0; i + 1 < words.size(); i += 2) {
    const auto [place, isNew] = places.try_emplace(words[i], allocation.size());
    if (isNew) allocation.push_back({words[i]});
    allocation[place->second].tasks += leadingCount(words[i + 1]);
  }
  return allocation;
}

// The gateway would drop a share past its bound, so that one is halved.
void addShares(std::span<const std::string> names, std::uint32_t tasks,
               std::vector<HostShare>& shares) {
  std::string list = compressHostList(names);
  if (list.size() <= kShareBytes || names.size() == 1)
    return shares.push_back({std::move(list), tasks});
  addShares(names.first(names.size() / 2), tasks, shares);
  addShares(names.subspan(names.size() / 2), tasks, shares);
}

std::vector<HostShare> runsOf(const Allocation& allocation) {
  std::vector<HostShare> shares;
  for (auto next = allocation.begin(); next != allocation.end();) {
    const std::uint32_t tasks = next->tasks;
    std::vector<std::string> names;
    for (; next != allocation.end() && next->tasks == tasks; ++next) names.push_back(next->host);
    addShares(names, tasks, shares);
  }
  return shares;
}

bool isWithinBounds(const std::vector<HostShare>& shares) {
  std::size_t bytes = 0;
  for (const HostShare& share : shares) bytes += share.names.size();
  return shares.size() <= bounds::kListEntries && bytes <= kAllNamesBytes;
}

}  // namespace

Allocation allocationOf(const JobManifest& manifest, const Variables& inherited) {
  Allocation allocation;
  std::string here;
  if (manifest.adapter == AdapterKind::Slurm) {
    allocation = slurmAllocation(manifest, inherited);
    here = valueOf(inherited, "SLURMD_NODENAME");
  } else if (manifest.adapter == AdapterKind::Lsf) {
    allocation = lsfAllocation(inherited);
    if (!allocation.empty()) here = allocation.front().host;
  }
  std::erase_if(allocation, [](const HostTasks& one) { return one.tasks == 0; });
  if (allocation.size() > 1) return allocation;
  return {{here.empty() ? shortHostName() : here, manifest.tasks}};
}

std::uint32_t totalTasks(const Allocation& allocation) {
  std::uint32_t tasks = 0;
  for (const HostTasks& one : allocation) tasks += one.tasks;
  return tasks;
}

std::vector<HostShare> sharesOf(const Allocation& allocation) {
  std::vector<HostShare> shares = runsOf(allocation);
  if (isWithinBounds(shares)) return shares;
  Allocation sorted = allocation;
  std::ranges::stable_sort(sorted.begin() + 1, sorted.end(), std::greater(), &HostTasks::tasks);
  for (shares = runsOf(sorted); !isWithinBounds(shares); shares = runsOf(sorted)) {
    sorted.resize(sorted.size() * 3 / 4);
  }
  return shares;
}

void countSlotsAsSlurmTasks(const Allocation& allocation, Variables& variables) {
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

}  // namespace ferry
