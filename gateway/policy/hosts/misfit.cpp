#include "gateway/policy/hosts/misfit.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "gateway/policy/hosts/counted_resources.h"
#include "gateway/policy/hosts/fit.h"
#include "schema/logic/abilities.h"
#include "schema/logic/gpu_models.h"
#include "schema/logic/requirement_text.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

// A requirement may be long, so a verdict quotes only this much of it.
constexpr std::size_t kQuotedBytes = 200;

std::string minutesText(Seconds time) {
  return fmt::format("{:g} min", std::chrono::duration<double, std::ratio<60>>(time).count());
}

std::optional<Verdict> pastCeiling(const RunLimits& asked, const RunLimits& ceilings) {
  const auto past = [](std::string_view key, const std::string& most, const std::string& wanted) {
    return because(Cause::AboveQueueLimit, key, most, wanted);
  };
  if (ceilings.runTime > Seconds(0) && asked.runTime > ceilings.runTime)
    return past("RUNLIMIT", minutesText(ceilings.runTime), minutesText(asked.runTime));
  if (ceilings.cpuTime > Seconds(0) && asked.cpuTime > ceilings.cpuTime)
    return past("CPULIMIT", minutesText(ceilings.cpuTime), minutesText(asked.cpuTime));
  if (ceilings.memoryBytes > 0 && asked.memoryBytes > ceilings.memoryBytes)
    return past("MEMLIMIT", sizeText(ceilings.memoryBytes), sizeText(asked.memoryBytes));
  return std::nullopt;
}

// What rules a job out before any host is looked at.
std::optional<Verdict> ruledOut(const Room& room, const JobClass& jobClass) {
  if (jobClass.tasks > room.slots) {
    return because(
        room.hostsKnown && room.hosts.classes.empty() ? Cause::QueueHasNoHosts : Cause::TooFewSlots,
        room.slots, jobClass.tasks);
  }
  if (const std::string missing = missingAbility(jobClass, room.abilities); !missing.empty())
    return because(room.abilities.empty() ? Cause::GatewayTooOld : Cause::AbilityMissing, missing);
  if (jobClass.requirement.exclusive && !room.allowsExclusive)
    return because(Cause::ExclusiveRefused);
  return pastCeiling(jobClass.limits, room.ceilings);
}

template <class Figure>
Figure mostOf(const Hosts& hosts, Figure HostClass::* figure) {
  Figure most = 0;
  for (const HostClass& alike : hosts.classes) most = std::max(most, alike.*figure);
  return most;
}

std::uint32_t mostGpus(const Hosts& hosts, const GpuRequest& wanted, HostCondition condition) {
  std::uint32_t most = 0;
  for (const HostClass& alike : hosts.classes) {
    const GpuGroup has = suitableGpus(alike, hosts.traits.partlyKnown ? GpuRequest() : wanted,
                                      hosts.traits.chosenGpus);
    most = std::max(most, condition == HostCondition::Now ? has.freeGpus : has.gpus);
  }
  return most;
}

std::string shortened(std::string text) {
  return text.size() <= kQuotedBytes ? std::move(text) : text.substr(0, kQuotedBytes) + "...";
}

// Names the resource that the most hosts have too little of.
Verdict countedShortage(const Hosts& hosts, const JobClass& jobClass, HostCondition condition) {
  const bool now = condition == HostCondition::Now;
  std::map<const Usage*, std::uint64_t> lacking;
  for (const HostClass& alike : hosts.classes) {
    if (const Usage* usage = lackingUsage(alike, jobClass, jobClass.tasks, condition))
      lacking[usage] += alike.hosts;
  }
  const Usage& usage =
      *std::ranges::max_element(lacking, {}, [](const auto& one) { return one.second; })->first;
  std::int64_t most = 0;
  for (const HostClass& alike : hosts.classes) {
    if (const CountedResource* has = findCounted(alike, usage.resource))
      most = std::max(most, now ? has->free : has->total);
  }
  return because(now ? Cause::ResourceTaken : Cause::ResourceLacking, *usage.resource,
                 requirementText({.usage = {usage}}),
                 fmt::format("{}", static_cast<double>(most) / kThousand));
}

Verdict whatIsLacking(const Room& room, const JobClass& jobClass, HostCondition condition) {
  const Requirement& wanted = jobClass.requirement;
  const bool now = condition == HostCondition::Now;
  const Hosts hosts = now ? room.freeFor(jobClass) : room.everFor(jobClass);
  switch (shortageOf(hosts, jobClass, condition)) {
    case Shortage::NamedHost:
      return because(Cause::NamedHostsLacking, shortened(hostChoicesText(wanted.hosts)));
    case Shortage::Selected:
      return because(Cause::SelectedHostsLacking, shortened(selectText(wanted.select)));
    case Shortage::Slots:
      if (wanted.span.kind == SpanKind::OneHost)
        return because(now ? Cause::OneHostTaken : Cause::OneHostLacking, jobClass.tasks);
      return because(now ? Cause::HostSlotsTaken : Cause::HostSlotsLacking, jobClass.tasks);
    case Shortage::IdleHost:
      return because(Cause::IdleHostsLacking);
    case Shortage::Memory:
      return because(
          now ? Cause::MemoryTaken : Cause::MemoryLacking,
          shortened(requirementText({.usage = wanted.usage})),
          sizeText(mostOf(hosts, now ? &HostClass::freeMemoryBytes : &HostClass::memoryBytes)));
    case Shortage::Gpus:
      return because(now ? Cause::GpusTaken : Cause::GpusLacking, gpuText(wanted.gpu),
                     mostGpus(hosts, wanted.gpu, condition));
    case Shortage::Space:
      return because(Cause::SpaceLacking, shortened(requirementText({.usage = wanted.usage})));
    case Shortage::Counted:
      return countedShortage(hosts, jobClass, condition);
    case Shortage::Spread:
      break;
  }
  return because(Cause::LayoutImpossible,
                 shortened(requirementText({.same = wanted.same, .span = wanted.span})));
}

Verdict lacking(const Room& room, const JobClass& jobClass, HostCondition condition) {
  Verdict verdict = whatIsLacking(room, jobClass, condition);
  verdict.obstacle = condition == HostCondition::Now ? Obstacle::NoSlots : Obstacle::TooBig;
  return verdict;
}

// The coarsest rounding can hide what an idle cluster has, and no later figures would show it.
bool fitsIdleHosts(const Room& room, const JobClass& jobClass) {
  return room.quickPool != room.exactPool && room.freeSlots >= room.slots &&
         !layOut(room.exactPool->left(), jobClass, HostCondition::Now).empty();
}

}  // namespace

bool fitsEver(const Room& room, const JobClass& jobClass) {
  return !ruledOut(room, jobClass) &&
         (isPlain(jobClass) || !room.hostsKnown ||
          !layOut(room.everFor(jobClass), jobClass, HostCondition::Ever).empty());
}

bool fitsNow(const Room& room, const JobClass& jobClass) {
  // The rounded figures are quicker to try, and at a peer they are newer than the host list.
  if (room.quickPool != room.exactPool && needsHostDetails(jobClass) &&
      !fitsNow(room, withoutDetails(jobClass)))
    return false;
  return jobClass.tasks <= room.freeSlots &&
         (room.reservedSlots == 0 || !jobClass.requirement.exclusive) &&
         (isPlain(jobClass) ||
          !layOut(room.freeFor(jobClass), jobClass, HostCondition::Now).empty() ||
          fitsIdleHosts(room, jobClass));
}

Verdict whyNever(const Room& room, const JobClass& jobClass) {
  std::optional<Verdict> verdict = ruledOut(room, jobClass);
  return verdict ? std::move(*verdict) : lacking(room, jobClass, HostCondition::Ever);
}

Verdict whyNotNow(const Room& room, const JobClass& jobClass) {
  const bool lacksSlots = jobClass.tasks > room.freeSlots || jobClass.requirement.exclusive;
  if (lacksSlots && room.reservedSlots > 0 &&
      jobClass.tasks <= room.freeSlots + room.reservedSlots) {
    return because(Cause::SlotsReserved, room.reservedSlots, room.freeSlots, jobClass.tasks);
  }
  if (jobClass.tasks <= room.freeSlots && room.quickPool != room.exactPool &&
      needsHostDetails(jobClass) && !fitsNow(room, withoutDetails(jobClass)))
    return whyNotNow(room, withoutDetails(jobClass));
  if (jobClass.tasks <= room.freeSlots) return lacking(room, jobClass, HostCondition::Now);
  return because(Cause::TooFewFreeSlots, room.freeSlots, room.slots, jobClass.tasks);
}

}  // namespace ferry
