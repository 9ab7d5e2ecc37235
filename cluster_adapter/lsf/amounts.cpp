#include "cluster_adapter/lsf/amounts.h"

#include <algorithm>
#include <limits>

#include "schema/logic/abilities.h"
#include "schema/logic/requirement_text.h"

namespace ferry::lsf {
namespace {

std::int64_t timesOrMost(std::int64_t amount, std::int64_t factor) {
  return std::min(amount, std::numeric_limits<std::int64_t>::max() / factor) * factor;
}

std::int64_t roundedUpShare(std::int64_t amount, std::int64_t parts) {
  return amount / parts + (amount % parts > 0 ? 1 : 0);
}

// What a host needs for `here` of the job's tasks. A site's own resource may be shared between
// hosts, and LSF then counts it once, so an amount of that is never divided.
std::int64_t amountOnHost(const Usage& usage, std::uint32_t tasks, std::uint32_t here) {
  if (usage.per == Per::Task) return timesOrMost(usage.thousandths, here);
  if (usage.per == Per::Host || here == tasks || !isSizeResource(usage.resource))
    return usage.thousandths;
  return roundedUpShare(timesOrMost(usage.thousandths, here), tasks);
}

// The most tasks that LSF might put on one host.
std::uint32_t mostOnOneHost(const JobClass& jobClass, std::span<const HostClass> hosts) {
  const std::uint32_t tasks = std::max(jobClass.tasks, 1U);
  const Span span = jobClass.requirement.span;
  if (isOnOneHost(jobClass)) return tasks;
  if ((span.kind == SpanKind::Tile || span.kind == SpanKind::Stripe) && span.tasks > 0)
    return std::min(tasks, span.tasks);
  if (hosts.empty()) return tasks;
  return std::clamp(std::ranges::max_element(hosts, {}, &HostClass::slots)->slots, 1U, tasks);
}

// Whether the hosts that have the memory for `each` tasks could run the whole job. With `tiled`,
// each of them must run just so many.
bool haveRoomFor(std::span<const HostClass> hosts, const Usage& memory, std::uint32_t tasks,
                 std::uint32_t each, bool tiled) {
  const std::uint64_t bytes = sizeInBytes(amountOnHost(memory, tasks, each));
  std::uint64_t room = 0;
  for (const HostClass& alike : hosts) {
    if (alike.memoryBytes >= bytes && (!tiled || alike.slots >= each))
      room += std::uint64_t{alike.hosts} * (tiled ? each : alike.slots);
  }
  return room >= tasks;
}

// Returns the largest `ptile` with which the job fits, or 0 if it needs none or none helps.
std::uint32_t tileForMemory(const JobClass& jobClass, std::span<const HostClass> hosts,
                            std::uint32_t most) {
  const std::vector<Usage>& all = jobClass.requirement.usage;
  const auto memory = std::ranges::find(all, "mem", &Usage::resource);
  if (memory == all.end() || memory->per == Per::Host || isOnOneHost(jobClass) ||
      jobClass.requirement.span.kind != SpanKind::Any ||
      haveRoomFor(hosts, *memory, jobClass.tasks, most, false))
    return 0;
  std::uint32_t each = hosts.empty() ? 0 : most;
  while (each > 0 && !haveRoomFor(hosts, *memory, jobClass.tasks, each, true)) --each;
  return each;
}

}  // namespace

bool dependsOnHosts(const JobClass& jobClass, const Dialect& dialect) {
  return !dialect.methods && !dialect.reservesPerTask && !isOnOneHost(jobClass) &&
         std::ranges::any_of(jobClass.requirement.usage,
                             [](const Usage& usage) { return usage.per != Per::Host; });
}

Requirement withBareAmounts(const JobClass& jobClass, const Dialect& dialect,
                            std::span<const HostClass> hosts) {
  Requirement requirement = jobClass.requirement;
  const std::uint32_t tasks = std::max(jobClass.tasks, 1U);
  if (dialect.reservesPerTask) {
    for (Usage& usage : requirement.usage) {
      if (usage.per != Per::Task) usage.thousandths = roundedUpShare(usage.thousandths, tasks);
    }
    return requirement;
  }
  std::uint32_t most = mostOnOneHost(jobClass, hosts);
  if (const std::uint32_t tile = tileForMemory(jobClass, hosts, most); tile > 0) {
    requirement.span = {SpanKind::Tile, tile};
    most = tile;
  }
  for (Usage& usage : requirement.usage) usage.thousandths = amountOnHost(usage, tasks, most);
  return requirement;
}

}  // namespace ferry::lsf
