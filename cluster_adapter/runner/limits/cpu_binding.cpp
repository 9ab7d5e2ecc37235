#include "cluster_adapter/runner/limits/cpu_binding.h"

#include <fmt/core.h>
#include <sched.h>

#include <utility>

#include "cluster_adapter/runner/limits/host_wide_name.h"

namespace ferry {
namespace {

// Past this many jobs on each CPU, a job is left to use all of them.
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

}  // namespace

CpuBinding::CpuBinding(std::uint32_t count) {
  std::vector<std::size_t> left = allowedCpus();
  for (std::size_t turn = 0; turn < kMostJobsPerCpu; ++turn) {
    for (auto cpu = left.begin(); cpu != left.end() && cpus_.size() < count;) {
      if (Fd claim = takeHostWideName(fmt::format("ferry-cpu/{}/{}", *cpu, turn))) {
        claims_.push_back(std::move(claim));
        cpus_.push_back(*cpu);
        cpu = left.erase(cpu);
      } else {
        ++cpu;
      }
    }
  }
  if (cpus_.size() < count) cpus_.insert(cpus_.end(), left.begin(), left.end());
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
