#include "cluster_adapter/runner/limits/process_limits.h"

#include <fmt/core.h>
#include <sys/resource.h>

#include <algorithm>
#include <cstdint>

#include "cluster_adapter/runner/limits/figures.h"
#include "cluster_adapter/runner/processes/process_tree.h"
#include "schema/bounds.h"
#include "schema/logic/process_limits.h"

namespace ferry {
namespace {

void setSoftLimit(int resource, std::uint64_t amount) {
  rlimit limit{};
  checked(::getrlimit(resource, &limit), "getrlimit");
  limit.rlim_cur = std::min<rlim_t>(amount, limit.rlim_max);
  checked(::setrlimit(resource, &limit), "setrlimit");
}

}  // namespace

void limitEachProcess(const JobManifest& manifest) {
  const RunLimits& limits = manifest.limits;
  if (limits.memoryBytes > 0 && limits.memoryRule == MemoryRule::PerProcess)
    setSoftLimit(RLIMIT_RSS, limits.memoryBytes);
  for (const ProcessLimit& limit : manifest.details.setup.limits) {
    if (const auto resource = systemResourceOf(limit.resource))
      setSoftLimit(*resource, limit.amount);
  }
}

bool limitsTotals(const RunSetup& setup) {
  return std::ranges::any_of(
      setup.limits, [](const ProcessLimit& limit) { return !systemResourceOf(limit.resource); });
}

EndReason passedTotal(const RunSetup& setup, const Consumption& use) {
  if (!limitsTotals(setup)) return EndReason::None;
  std::uint64_t threads = use.processes;
  std::uint64_t bytes = use.memoryBytes;
  for (const ProcessFacts& process : ProcessTree::members()) {
    const Figures status(fmt::format("/proc/{}/status", process.pid));
    threads += std::max<std::uint64_t>(status["Threads:"], 1) - 1;
    bytes += status["VmSwap:"] * bounds::kKiB;
  }
  const auto passes = [&](ProcessResource resource, std::uint64_t amount) {
    return amount > limitOn(resource, setup.limits).value_or(kNoProcessLimit);
  };
  if (passes(ProcessResource::Processes, use.processes)) return EndReason::ProcessLimit;
  if (passes(ProcessResource::Threads, threads)) return EndReason::ThreadLimit;
  return passes(ProcessResource::MemoryAndSwap, bytes) ? EndReason::SwapLimit : EndReason::None;
}

void sumHostLimits(JobManifest& manifest, std::size_t hosts) {
  RunSetup& setup = manifest.details.setup;
  if (!setup.limitsEachHost) return;
  const auto sum = [&](std::uint64_t& bytes) {
    bytes = std::min(bytes, kNoProcessLimit / hosts) * hosts;
  };
  sum(manifest.limits.memoryBytes);
  for (ProcessLimit& limit : setup.limits) {
    if (limit.resource == ProcessResource::MemoryAndSwap) sum(limit.amount);
  }
}

}  // namespace ferry
