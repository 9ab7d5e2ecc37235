#include "gateway/policy/hosts/misfit.h"

#include <fmt/core.h>

#include <algorithm>

#include "gateway/policy/hosts/fit.h"
#include "schema/logic/abilities.h"
#include "schema/logic/requirement_text.h"

namespace ferry {
namespace {

// What is quoted of a requirement, which may be long.
constexpr std::size_t kQuotedBytes = 200;

std::string minutesText(Seconds time) {
  return fmt::format("{:g} min", std::chrono::duration<double, std::ratio<60>>(time).count());
}

std::optional<Verdict> pastCeiling(const RunLimits& asked, const RunLimits& ceilings) {
  const auto past = [](std::string_view key, const std::string& most, const std::string& wanted) {
    return Verdict{.reason = fmt::format("The job's {} is above what the queue there allows", key),
                   .detail = fmt::format("it allows {}, and the job has {}", most, wanted),
                   .remedy = "give the job a lower limit"};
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
    const bool noHosts = room.hosts.classes.empty();
    return Verdict{
        .reason = "The job needs more slots than the cluster has",
        .detail = fmt::format("it has {}, and the job needs {}", room.slots, jobClass.tasks),
        .remedy = noHosts ? "give the queue there a BACKEND_QUEUE that exists and has hosts"
                          : "ask for fewer tasks, or add slots there"};
  }
  if (std::string missing = missingAbility(jobClass, room.abilities); !missing.empty()) {
    const bool older = room.abilities.empty();
    return Verdict{.reason = older ? "The cluster's gateway is too old for what the job asks"
                                   : "The cluster's back end cannot express what the job asks",
                   .detail = "it has no " + missing,
                   .remedy = older ? "upgrade Ferry there" : "submit the job without " + missing};
  }
  if (jobClass.requirement.exclusive && !room.allowsExclusive) {
    return Verdict{.reason = "The queue there does not accept exclusive jobs",
                   .remedy = "give it EXCLUSIVE = Y, or submit the job without -x"};
  }
  return pastCeiling(jobClass.limits, room.ceilings);
}

template <class Figure>
Figure mostOf(const Room& room, Figure HostClass::* figure) {
  Figure most = 0;
  for (const HostClass& alike : room.hosts.classes) most = std::max(most, alike.*figure);
  return most;
}

std::string shortened(std::string text) {
  return text.size() <= kQuotedBytes ? std::move(text) : text.substr(0, kQuotedBytes) + "...";
}

// Completes "Not enough hosts there ...".
std::pair<std::string_view, std::string> wordsFor(Lack lack, const Room& room,
                                                  const JobClass& jobClass, bool now) {
  const Requirement& wanted = jobClass.requirement;
  const std::string_view free = now ? " free" : "";
  switch (lack) {
    case Lack::NamedHost:
      return {"are named by -m", shortened(hostChoicesText(wanted.hosts))};
    case Lack::Selected:
      return {"satisfy the job's select[]", shortened(selectText(wanted.select))};
    case Lack::Slots:
      return {now ? "that suit the job have free slots" : "that suit the job have the slots",
              fmt::format("it needs {}{}", jobClass.tasks,
                          wanted.span.kind == SpanKind::OneHost ? " on one host" : "")};
    case Lack::IdleHost:
      return {"are idle, as -x needs", ""};
    case Lack::Memory:
      return {
          now ? "have the memory free that the job reserves"
              : "have the memory that the job reserves",
          fmt::format(
              "{}; no host has more than {}{}", shortened(requirementText({.usage = wanted.usage})),
              sizeText(mostOf(room, now ? &HostClass::freeMemoryBytes : &HostClass::memoryBytes)),
              free)};
    case Lack::Gpus:
      return {
          now ? "have the GPUs free that the job asks for" : "have the GPUs that the job asks for",
          fmt::format("{}; no host has more than {}{}", gpuText(wanted.gpu),
                      mostOf(room, now ? &HostClass::freeGpus : &HostClass::gpus), free)};
    case Lack::Space:
      return {"have the tmp or swp space that the job reserves",
              shortened(requirementText({.usage = wanted.usage}))};
    case Lack::Spread:
      break;
  }
  return {"allow the job's layout",
          shortened(requirementText({.same = wanted.same, .span = wanted.span}))};
}

Verdict lacking(const Room& room, const JobClass& jobClass, Moment moment) {
  const bool now = moment == Moment::Now;
  auto [what, detail] = wordsFor(lackOf(room.hosts, jobClass, moment), room, jobClass, now);
  return {.reason = fmt::format("Not enough hosts {}", what),
          .detail = std::move(detail),
          .remedy = now ? "wait for jobs there to end" : "ask for less; `lshosts` lists the hosts"};
}

}  // namespace

bool fitsEver(const Room& room, const JobClass& jobClass) {
  return !ruledOut(room, jobClass) &&
         (isPlain(jobClass) || !layOut(room.hosts, jobClass, Moment::Ever).empty());
}

bool fitsNow(const Room& room, const JobClass& jobClass) {
  return jobClass.tasks <= room.freeSlots &&
         (room.reservedSlots == 0 || !jobClass.requirement.exclusive) &&
         (isPlain(jobClass) || !layOut(room.hosts, jobClass, Moment::Now).empty());
}

Verdict whyNever(const Room& room, const JobClass& jobClass) {
  std::optional<Verdict> verdict = ruledOut(room, jobClass);
  return verdict ? std::move(*verdict) : lacking(room, jobClass, Moment::Ever);
}

Verdict whyNotNow(const Room& room, const JobClass& jobClass) {
  const bool lacksSlots = jobClass.tasks > room.freeSlots || jobClass.requirement.exclusive;
  if (lacksSlots && room.reservedSlots > 0 &&
      jobClass.tasks <= room.freeSlots + room.reservedSlots) {
    return {.reason = "The idle slots belong to an advance reservation",
            .detail = fmt::format("{} are reserved and {} free, and the job needs {}",
                                  room.reservedSlots, room.freeSlots, jobClass.tasks),
            .remedy = "wait for other jobs or the reservation to end; `brsvs` lists it"};
  }
  if (jobClass.tasks <= room.freeSlots) return lacking(room, jobClass, Moment::Now);
  return {.reason = "Not enough job slots are free",
          .detail = fmt::format("{} of {} free, and the job needs {}", room.freeSlots, room.slots,
                                jobClass.tasks),
          .remedy = "wait for jobs there to end"};
}

}  // namespace ferry
