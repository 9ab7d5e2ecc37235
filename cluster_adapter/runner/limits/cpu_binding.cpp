#include "cluster_adapter/runner/limits/cpu_binding.h"

#include <fmt/core.h>
#include <sched.h>

#include <set>
#include <string_view>
#include <utility>

#include "cluster_adapter/runner/limits/host_wide_name.h"

namespace ferry {
namespace {

constexpr std::string_view kCpuNameStart = "ferry-cpu/";
// Past this many jobs on a CPU, further ones are not counted.
constexpr std::size_t kMostJobsPerCpu = 64;
// A cpu_set_t has room for 1024 CPUs, and Linux may have 8192.
constexpr std::size_t kCpuSets = 8;
constexpr std::size_t kCpuMaskBytes = kCpuSets * sizeof(cpu_set_t);

std::vector<std::size_t> allowedCpus() {
  std::vector<cpu_set_t> mask(kCpuSets);
  checked(::sched_getaffinity(0, kCpuMaskBytes, mask.data()), "sched_getaffinity");
  std::vector<std::size_t> cpus;
  for (std::size_t cpu = 0; cpu < kCpuSets * CPU_SETSIZE; ++cpu) {
    if (CPU_ISSET_S(cpu, kCpuMaskBytes, mask.data())) cpus.push_back(cpu);
  }
  return cpus;
}

std::string cpuName(std::size_t cpu, std::size_t turn) {
  return fmt::format("{}{}/{}", kCpuNameStart, cpu, turn);
}

}  // namespace

// Each job on a CPU holds one of that CPU's numbered names. A name that another runner takes
// meanwhile counts as one more job there.
CpuBinding::CpuBinding(std::uint32_t count) {
  std::set<std::string> taken = hostWideNames(kCpuNameStart);
  std::set<std::pair<std::size_t, std::size_t>> byJobs;  // A CPU's jobs, and the CPU.
  for (const std::size_t cpu : allowedCpus()) {
    std::size_t jobs = 0;
    for (std::size_t turn = 0; turn < kMostJobsPerCpu; ++turn)
      jobs += taken.count(cpuName(cpu, turn));
    byJobs.emplace(jobs, cpu);
  }
  while (cpus_.size() < count && !byJobs.empty()) {
    const auto [jobs, cpu] = byJobs.extract(byJobs.begin()).value();
    std::size_t turn = 0;
    while (!taken.insert(cpuName(cpu, turn)).second) ++turn;
    Fd claim = takeHostWideName(cpuName(cpu, turn));
    if (!claim && jobs < kMostJobsPerCpu) {
      byJobs.emplace(jobs + 1, cpu);
      continue;
    }
    claims_.push_back(std::move(claim));
    cpus_.push_back(cpu);
  }
}

void CpuBinding::enter() const {
  std::vector<cpu_set_t> mask(kCpuSets);
  for (const std::size_t cpu : cpus_) CPU_SET_S(cpu, kCpuMaskBytes, mask.data());
  checked(::sched_setaffinity(0, kCpuMaskBytes, mask.data()), "sched_setaffinity");
}

std::string ownCpuList() {
  std::string list;
  for (const std::size_t cpu : allowedCpus())
    list += fmt::format("{}{}", list.empty() ? "" : ",", cpu);
  return list;
}

}  // namespace ferry
