#include "gateway/policy/limits/limits.h"

#include <algorithm>
#include <cassert>
#include <limits>
#include <tuple>

#include "gateway/policy/hosts/fit.h"
#include "schema/logic/abilities.h"
#include "schema/logic/job_groups.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

constexpr std::size_t kJobGroupIndex = std::numeric_limits<std::size_t>::max();

CounterKey counterOfJobGroup(std::string_view path) {
  return {kJobGroupIndex, {std::string(path)}};
}

Stage stageOf(Resource resource) {
  switch (resource) {
    case Resource::ForwardedTasks:
    case Resource::ForwardedJobs:
      return Stage::Forwarded;
    case Resource::PendingSlots:
    case Resource::PendingJobs:
      return Stage::Pending;
    case Resource::Dispatches:
      return Stage::Dispatched;
    default:
      return Stage::Running;
  }
}

bool countsJobs(Resource resource) {
  return resource == Resource::Jobs || resource == Resource::ForwardedJobs ||
         resource == Resource::PendingJobs || resource == Resource::Dispatches ||
         resource == Resource::PlacedJobs;
}

// How many hosts the job takes. If it leaves its layout open, this is the most that it could take.
std::uint64_t hostsOf(const JobClass& jobClass, const BackendTraits& adapter) {
  const Span span = jobClass.requirement.span;
  if (!adapter.queuesJobs || span.kind == SpanKind::OneHost) return 1;
  const bool packs =
      span.tasks > 0 && (span.kind == SpanKind::Tile || span.kind == SpanKind::Block);
  return packs ? (jobClass.tasks + span.tasks - 1) / span.tasks : jobClass.tasks;
}

std::uint64_t amountOf(const LimitConfig& limit, const Use& use, const BackendTraits& adapter) {
  const JobClass& jobClass = *use.jobClass;
  if (limit.resource == Resource::Gpus) {
    const GpuRequest& gpu = jobClass.requirement.gpu;
    return gpu.count * (gpu.per == Per::Task ? tasksIn(jobClass.requirement, jobClass.tasks)
                                             : hostsOf(jobClass, adapter));
  }
  if (limit.resource == Resource::Memory) {
    const std::uint64_t onOne =
        (usageOn(jobClass, "mem", jobClass.tasks) + bounds::kMiB - 1) / bounds::kMiB;
    const bool perHost = usageOn(jobClass, "mem", 0) > 0;
    return std::min<std::uint64_t>(onOne, std::numeric_limits<std::uint32_t>::max()) *
           (perHost ? hostsOf(jobClass, adapter) : 1);
  }
  return use.jobs * (countsJobs(limit.resource) ? 1 : use.jobClass->tasks);
}

std::string memberOf(const LimitScope& scope, std::string_view name) {
  return std::string(scope.each ? name : "");
}

bool coversAllTogether(const LimitScope& scope) {
  return scope.names.all && scope.names.excluded.empty() && scope.exceptUsers.empty() &&
         !scope.each;
}

Consumer consumer(const LimitScope& scope, const std::string& member) {
  const bool unwritten = scope.names.text.empty();
  return {.names = scope.each && unwritten ? "all" : scope.names.text,
          .each = scope.each,
          .member = member};
}

}  // namespace

void adjust(std::uint64_t& counter, Sign sign, std::uint64_t amount) {
  assert(sign == Sign::Add || counter >= amount);
  counter = sign == Sign::Add ? counter + amount : counter - amount;
}

template <class Visit>
void LimitTable::forEachCounter(const Use& use, Visit visit) const {
  const JobClass& jobClass = *use.jobClass;
  const std::vector<LimitConfig>& limits = rules_.config->limits;
  if (limits.empty()) return;
  for (const std::size_t i : rules_.membership().limitsOver(jobClass.user)) {
    const LimitConfig& limit = limits[i];
    if (stageOf(limit.resource) != use.stage || !listed(limit.queues.names, jobClass.queue) ||
        !listed(limit.projects.names, jobClass.project) ||
        !listed(limit.clusters.names, use.cluster)) {
      continue;
    }
    const Membership member = rules_.contains(limit.users.names, jobClass.user);
    if (member.no() || limit.users.exceptUsers.contains(jobClass.user)) continue;
    const CounterKey key{
        i,
        {memberOf(limit.users, jobClass.user), memberOf(limit.queues, jobClass.queue),
         memberOf(limit.projects, jobClass.project), memberOf(limit.clusters, use.cluster)}};
    visit(limit, key, member);
  }
}

void LimitTable::restart() {
  counters_.clear();
  if (std::ranges::none_of(rules_.config->limits, [](const LimitConfig& limit) {
        return stageOf(limit.resource) == Stage::Pending;
      }))
    return;
  JobClass jobClass;
  for (const auto& [key, pending] : pending_) {
    std::tie(jobClass.user, jobClass.queue, jobClass.project) = std::tie(key[0], key[1], key[2]);
    const PendingUse sum = pending;
    forEachCounter({Stage::Pending, &jobClass},
                   [&](const LimitConfig& limit, const CounterKey& counter, Membership member) {
                     if (member.yes())
                       counters_[counter] += countsJobs(limit.resource) ? sum.jobs : sum.slots;
                   });
  }
}

void LimitTable::limitJobGroup(const std::string& path, std::optional<std::uint32_t> most) {
  jobGroupLimits_.erase(path);
  if (!most) return;
  jobGroupLimits_[path] = {
      .name = path, .keyword = "JLIMIT", .resource = Resource::PlacedJobs, .max = *most};
}

std::uint64_t LimitTable::placedIn(std::string_view jobGroup) const {
  const auto used = counters_.find(counterOfJobGroup(jobGroup));
  return used == counters_.end() ? 0 : used->second;
}

const LimitConfig* LimitTable::limitOf(const CounterKey& counter) const {
  if (counter.first != kJobGroupIndex) return &rules_.config->limits.at(counter.first);
  const auto found = jobGroupLimits_.find(counter.second.front());
  return found == jobGroupLimits_.end() ? nullptr : &found->second;
}

std::optional<LimitBlock> LimitTable::checkJobGroups(std::string_view jobGroup) const {
  for (std::string_view path = jobGroup; !path.empty(); path = parentOfJobGroup(path)) {
    const auto limit = jobGroupLimits_.find(path);
    if (limit == jobGroupLimits_.end()) continue;
    if (const std::uint64_t used = placedIn(path); used >= limit->second.max)
      return LimitBlock{&limit->second, used, 1, "", counterOfJobGroup(path)};
  }
  return std::nullopt;
}

std::uint64_t LimitTable::roomIn(const CounterKey& counter) const {
  const LimitConfig* limit = limitOf(counter);
  const std::uint64_t max = limit == nullptr ? kUnlimited : limit->max;
  const auto used = counters_.find(counter);
  return used == counters_.end() ? max : max - std::min(max, used->second);
}

void LimitTable::count(const Use& use, Sign sign) {
  const auto change = [&](const CounterKey& key, std::uint64_t amount) {
    const auto counter = counters_.try_emplace(key).first;
    adjust(counter->second, sign, amount);
    if (counter->second == 0) counters_.erase(counter);
  };
  if (use.stage == Stage::Placed) {
    for (std::string_view path = use.jobClass->jobGroup; !path.empty();
         path = parentOfJobGroup(path))
      change(counterOfJobGroup(path), use.jobs);
    return;
  }
  if (use.stage == Stage::Pending) {
    const JobClass& jobClass = *use.jobClass;
    const auto sum = pending_.try_emplace({jobClass.user, jobClass.queue, jobClass.project}).first;
    adjust(sum->second.jobs, sign, use.jobs);
    adjust(sum->second.slots, sign, use.jobs * jobClass.tasks);
    if (sum->second.jobs == 0) pending_.erase(sum);
  }
  forEachCounter(use, [&](const LimitConfig& limit, const CounterKey& key, Membership member) {
    if (member.yes()) change(key, amountOf(limit, use, rules_.config->adapter));
  });
}

std::optional<LimitBlock> LimitTable::check(const Use& use,
                                            const std::optional<Use>& givenUp) const {
  if (use.stage == Stage::Placed) return checkJobGroups(use.jobClass->jobGroup);
  std::map<CounterKey, std::uint64_t> freed;
  if (givenUp) {
    forEachCounter(*givenUp,
                   [&](const LimitConfig& limit, const CounterKey& key, Membership member) {
                     if (member.yes())
                       freed[key] = amountOf(limit, *givenUp, rules_.config->adapter);
                   });
  }
  std::optional<LimitBlock> block;
  forEachCounter(use, [&](const LimitConfig& limit, const CounterKey& key, Membership member) {
    if (block) return;
    const auto counter = counters_.find(key);
    std::uint64_t used = counter == counters_.end() ? 0 : counter->second;
    if (const auto own = freed.find(key); own != freed.end()) used -= own->second;
    const std::uint64_t wanted = amountOf(limit, use, rules_.config->adapter);
    if (wanted == 0) return;
    // A job can wait for a group to become known, but a submission cannot.
    const bool blocks = member.unknown() ? use.stage != Stage::Pending : used + wanted > limit.max;
    if (blocks) block = {&limit, used, wanted, member.group, key};
  });
  return block;
}

bool LimitTable::isExhausted(Stage stage, std::string_view queue, std::string_view cluster) const {
  if (rules_.config->limits.empty()) return false;
  // Every job takes at least as much as this one, which asks for no memory and no GPU.
  const JobClass least{.queue = std::string(queue), .tasks = 1};
  const Use use{stage, &least, cluster};
  bool spent = false;
  forEachCounter(use, [&](const LimitConfig& limit, const CounterKey& key, Membership member) {
    if (!member.yes() || !coversAllTogether(limit.projects) || !coversAllTogether(limit.users))
      return;
    const auto counter = counters_.find(key);
    const std::uint64_t used = counter == counters_.end() ? 0 : counter->second;
    spent |= used >= limit.max && amountOf(limit, use, rules_.config->adapter) > 0;
  });
  return spent;
}

LimitRow LimitTable::rowOf(const CounterKey& counter) const {
  const LimitConfig& limit = *limitOf(counter);
  const std::array<std::string, 4> members =
      counter.first == kJobGroupIndex ? std::array<std::string, 4>() : counter.second;
  const auto used = counters_.find(counter);
  return {.name = limit.name,
          .keyword = limit.keyword,
          .source = limit.source,
          .users = consumer(limit.users, members[0]),
          .queues = consumer(limit.queues, members[1]),
          .projects = consumer(limit.projects, members[2]),
          .clusters = consumer(limit.clusters, members[3]),
          .resource = limit.resource,
          .used = used == counters_.end() ? 0 : used->second,
          .max = limit.max};
}

std::vector<LimitRow> LimitTable::rows() const {
  std::vector<LimitRow> rows;
  for (std::size_t i = 0; i < rules_.config->limits.size(); ++i) {
    const auto first = counters_.lower_bound({i, {}});
    const auto last = counters_.lower_bound({i + 1, {}});
    if (first == last) rows.push_back(rowOf({i, {}}));
    for (auto counter = first; counter != last; ++counter) rows.push_back(rowOf(counter->first));
  }
  return rows;
}

std::string_view unitOf(Resource resource) {
  if (resource == Resource::Memory) return "MB";
  if (resource == Resource::Gpus) return "GPUs";
  return countsJobs(resource) ? "jobs" : "slots";
}

Verdict describe(const LimitBlock& block) {
  const LimitConfig& limit = *block.limit;
  if (!block.unknownGroup.empty()) {
    return withSource(because(Cause::LimitsGroupUnknown, block.unknownGroup, limit.name),
                      limit.source);
  }
  if (limit.resource == Resource::PlacedJobs)
    return because(Cause::JobGroupLimitReached, limit.name, block.used, limit.max);
  Cause cause =
      limit.resource == Resource::Dispatches ? Cause::DispatchLimitReached : Cause::LimitReached;
  if (block.wanted > limit.max) cause = Cause::LimitTooLow;
  return withSource(because(cause, limit.keyword, limit.name, block.used, limit.max,
                            unitOf(limit.resource), block.wanted),
                    limit.source);
}

}  // namespace ferry
