#include "gateway/policy/hosts/forecast.h"

#include <algorithm>

#include "gateway/policy/hosts/fit.h"
#include "schema/logic/abilities.h"

namespace ferry {
namespace {

// A peer may send any figures, so they are capped to keep their sums from overflowing.
std::array<std::int64_t, 3> amountsOf(const ResourceHold& hold) {
  const auto capped = [](std::uint64_t amount) {
    return static_cast<std::int64_t>(std::min(amount, std::uint64_t{1} << 40U));
  };
  return {capped(hold.slots), capped(hold.memoryBytes / bounds::kMiB), capped(hold.gpus)};
}

WallTime endOf(const ResourceHold& hold) {
  return hold.until == WallTime() ? WallTime::max() : hold.until;
}

bool covers(const std::array<std::int64_t, 3>& free, const std::array<std::int64_t, 3>& wanted) {
  return std::ranges::equal(free, wanted, [](std::int64_t has, std::int64_t needs) {
    return needs == 0 || needs <= has;
  });
}

void adjustAll(ResourceHold& sum, const ResourceHold& hold, Sign sign) {
  adjust(sum.slots, sign, hold.slots);
  adjust(sum.memoryBytes, sign, hold.memoryBytes);
  adjust(sum.gpus, sign, hold.gpus);
}

ResourceHold wholeOf(std::span<const HostClass> hosts) {
  ResourceHold whole;
  for (const HostClass& alike : hosts) {
    whole.slots += std::uint64_t{alike.hosts} * alike.slots;
    whole.memoryBytes += alike.hosts * alike.memoryBytes;
    whole.gpus += std::uint64_t{alike.hosts} * alike.gpus;
  }
  return whole;
}

}  // namespace

ResourceHold holdOf(const JobClass& jobClass, std::span<const HostClass> hosts, WallTime start,
                    Seconds limit) {
  constexpr Seconds kAsGoodAsNone = std::chrono::years(10);
  constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 48U;
  const GpuRequest& gpu = jobClass.requirement.gpu;
  const bool ends = limit > Seconds(0) && limit < kAsGoodAsNone;
  return {.from = start,
          .until = ends ? std::chrono::ceil<Seconds>(start + limit + kEndingTime) : WallTime(),
          .slots = std::max<std::uint64_t>(
              jobClass.tasks, jobClass.requirement.exclusive ? wholeOf(hosts).slots : 0),
          .memoryBytes = std::min(usageOn(jobClass, "mem", jobClass.tasks), kMostBytes),
          .gpus = std::uint64_t{gpu.count} *
                  (gpu.per == Per::Task ? tasksIn(jobClass.requirement, jobClass.tasks) : 1)};
}

void HoldTotals::count(const ResourceHold& hold, Sign sign) {
  const auto sum = byEnd_.try_emplace(hold.until, ResourceHold{.until = hold.until}).first;
  adjustAll(sum->second, hold, sign);
  if (sum->second.slots == 0) byEnd_.erase(sum);
}

std::vector<ResourceHold> HoldTotals::list() const {
  std::vector<ResourceHold> holds;
  for (const auto& [until, hold] : byEnd_) {
    if (holds.size() < kMostListed) holds.emplace_back();
    holds.back().until = until;
    adjustAll(holds.back(), hold, Sign::Add);
  }
  return holds;
}

Forecast::Forecast(std::span<const HostClass> hosts, std::span<const ResourceHold> holds,
                   WallTime now) {
  std::map<WallTime, Amounts> changes{{WallTime(), amountsOf(wholeOf(hosts))}};
  for (const ResourceHold& hold : holds) {
    const WallTime end =
        endOf(hold) > now ? endOf(hold) : std::chrono::ceil<Seconds>(now + kEndingTime);
    const Amounts amounts = amountsOf(hold);
    for (std::size_t kind = 0; kind < amounts.size(); ++kind) {
      changes[std::min(hold.from, end)].at(kind) -= amounts.at(kind);
      if (end != WallTime::max()) changes[end].at(kind) += amounts.at(kind);
    }
  }
  Amounts free{};
  for (const auto& [time, change] : changes) {
    std::ranges::transform(free, change, free.begin(), std::plus());
    free_.emplace_hint(free_.end(), time, free);
  }
}

void Forecast::add(const ResourceHold& hold) {
  const auto split = [&](WallTime time) {
    return free_.try_emplace(time, std::prev(free_.upper_bound(time))->second).first;
  };
  const auto last = hold.until == WallTime() ? free_.end() : split(hold.until);
  for (auto step = split(hold.from); step != last; ++step)
    std::ranges::transform(step->second, amountsOf(hold), step->second.begin(), std::minus());
}

bool Forecast::admits(const ResourceHold& hold) const {
  return std::all_of(
      std::prev(free_.upper_bound(hold.from)), free_.lower_bound(endOf(hold)),
      [wanted = amountsOf(hold)](const auto& step) { return covers(step.second, wanted); });
}

std::optional<WallTime> Forecast::firstGap(const ResourceHold& hold) const {
  const Amounts wanted = amountsOf(hold);
  std::optional<WallTime> start;
  for (auto step = std::prev(free_.upper_bound(hold.from)); step != free_.end(); ++step) {
    if (start && hold.until != WallTime() && step->first - *start >= hold.until - hold.from) break;
    if (!covers(step->second, wanted)) {
      start.reset();
    } else if (!start) {
      start = std::max(step->first, hold.from);
    }
  }
  return start;
}

}  // namespace ferry
