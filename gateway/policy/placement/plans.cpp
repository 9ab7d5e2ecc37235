#include "gateway/policy/placement/plans.h"

#include <algorithm>

namespace ferry {
namespace {

// The budget of one pass. The core reads no clock, so the budget counts tries, each of which walks
// one forecast of bounded length for each route.
constexpr std::size_t kMostTries = 100;
constexpr std::size_t kMostLooks = 500;
constexpr Seconds kFurthestPlan = std::chrono::years(10);

// The PLAN rules of the cluster, the queue and the application. Each is null if it is not set.
std::array<const PlanRule*, 3> rulesFor(const Config& config, const QueueConfig& queue,
                                        const JobClass& jobClass) {
  const ClusterPolicy& policy = config.policy;
  const auto application = policy.applicationPlans.find(jobClass.application);
  return {policy.plan ? &*policy.plan : nullptr, queue.policy.plan ? &*queue.policy.plan : nullptr,
          application == policy.applicationPlans.end() ? nullptr : &application->second};
}

}  // namespace

PlanRule planRuleFor(const Config& config, const QueueConfig& queue, const JobClass& jobClass) {
  PlanRule rule;
  for (const PlanRule* level : rulesFor(config, queue, jobClass)) {
    if (level == nullptr) continue;
    rule.on = level->on && config.policy.planner && jobClass.reservation.empty();
    if (level->delay) rule.delay = level->delay;
  }
  return rule;
}

std::optional<Extension> firstExtension(const Config& config, const JobClass& jobClass) {
  const QueueConfig* queue = config.findQueue(jobClass.queue);
  if (queue == nullptr || !queue->policy.extendable) return std::nullopt;
  const ExtendableLimit& rule = *queue->policy.extendable;
  const Seconds own = jobClass.limits.runTime;
  if (own > Seconds(0) && own <= rule.base + rule.grace) return std::nullopt;
  return Extension{.granted = rule.base, .grace = rule.grace, .requeues = rule.requeues};
}

void Plans::clear() {
  plans_.clear();
  clusters_.clear();
  made_.clear();
  forecasts_.clear();
  tries_ = looks_ = 0;
}

bool Plans::wantsMore() const { return rules_.config->policy.planner && tries_ < kMostTries; }

bool Plans::mayPlan(const QueueConfig& queue) const {
  const Config& config = *rules_.config;
  return wantsMore() && looks_ < kMostLooks && !rules_.startsNothing(queue.name) &&
         (!config.policy.applicationPlans.empty() || planRuleFor(config, queue, {}).on) &&
         (isPlannable(config.cluster) ||
          std::ranges::any_of(
              queue.targets, [&](const Target& one) { return isPlannable(one.cluster); }));
}

bool Plans::mayPlan(const JobClass& jobClass, std::span<const Route> routes) const {
  const Config& config = *rules_.config;
  return wantsMore() && planRuleFor(config, *config.findQueue(jobClass.queue), jobClass).on &&
         std::ranges::any_of(routes, [this](const Route& route) {
           return route.obstacle == Obstacle::NoSlots && isPlannable(route.cluster);
         });
}

bool Plans::takeLookAt(const QueueConfig& queue) {
  if (!mayPlan(queue)) return false;
  ++looks_;
  return true;
}

std::span<const HostClass> Plans::hostsOf(std::string_view cluster) const {
  if (cluster == rules_.config->cluster) return capacity_.local.backend().hosts;
  return capacity_.findPeer(cluster)->hosts();
}

Forecast Plans::forecastWithoutPlans(std::string_view cluster) const {
  return {hostsOf(cluster),
          cluster == rules_.config->cluster ? capacity_.local.allHolds()
                                            : capacity_.findPeer(cluster)->allHolds(now_.wall),
          now_.wall};
}

Forecast& Plans::forecastOf(std::string_view cluster) const {
  const auto found = forecasts_.find(cluster);
  return found != forecasts_.end()
             ? found->second
             : forecasts_.emplace(cluster, forecastWithoutPlans(cluster)).first->second;
}

bool Plans::isPlannable(std::string_view cluster) const {
  if (cluster == rules_.config->cluster) return !queuesJobs(*rules_.config);
  const PeerCapacity* peer = capacity_.findPeer(cluster);
  return peer != nullptr && peer->summary() && peer->summary()->plannable;
}

Seconds Plans::limitOn(const Route& route, const JobClass& jobClass) const {
  const std::optional<Extension> extension =
      route.local ? firstExtension(*rules_.config, jobClass) : std::nullopt;
  if (extension) return extension->limit();
  return jobClass.limits.runTime == Seconds(0) ? route.room.ceilings.runTime
                                               : jobClass.limits.runTime;
}

// Returns whether one more plan is within the MAX_JOBS of each level's PLAN. With `commit`, it also
// counts that plan.
bool Plans::countAgainstCaps(const QueueConfig& queue, const JobClass& jobClass, bool commit) {
  bool within = true;
  for (const PlanRule* level : rulesFor(*rules_.config, queue, jobClass)) {
    if (level == nullptr || level->maxJobs == 0) continue;
    within = within && made_[level] < level->maxJobs;
    if (commit) ++made_[level];
  }
  return within;
}

bool Plans::add(QueuePosition position, const JobClass& jobClass, std::span<const Route> routes) {
  const QueueConfig& queue = *rules_.config->findQueue(jobClass.queue);
  if (!wantsMore() || !countAgainstCaps(queue, jobClass, false)) return false;
  std::optional<Plan> best;
  bool tried = false;
  for (const Route& route : routes) {
    if (route.obstacle != Obstacle::NoSlots || !isPlannable(route.cluster)) continue;
    tried = true;
    ResourceHold hold = holdOf(jobClass, hostsOf(route.cluster),
                               std::chrono::floor<Seconds>(now_.wall), limitOn(route, jobClass));
    const std::optional<WallTime> start = forecastOf(route.cluster).firstGap(hold);
    if (!start || (best && best->hold.from <= *start)) continue;
    if (hold.until != WallTime()) hold.until += *start - hold.from;
    hold.from = *start;
    best = {std::string(route.cluster), hold, rules_.config->leaderOf(queue).priority};
  }
  if (tried) ++tries_;
  const Seconds horizon = rules_.config->policy.horizon.value_or(kFurthestPlan);
  if (!best || best->hold.from > now_.wall + horizon) return false;
  countAgainstCaps(queue, jobClass, true);
  forecastOf(best->cluster).add(best->hold);
  clusters_.insert(best->cluster);
  plans_[position] = std::move(*best);
  return true;
}

void Plans::noteStart(const JobClass& jobClass, std::string_view cluster, Seconds limit) {
  const auto forecast = forecasts_.find(cluster);
  if (forecast != forecasts_.end() && jobClass.reservation.empty())
    forecast->second.add(holdOf(jobClass, hostsOf(cluster), now_.wall, limit));
}

const Plans::Plan* Plans::find(QueuePosition position) const {
  const auto found = plans_.find(position);
  return found == plans_.end() ? nullptr : &found->second;
}

bool Plans::keepsOut(const Route& route, const JobClass& jobClass) const {
  if (!hasAny(route.cluster) && !route.room.expectsReservation) return false;
  const ResourceHold hold =
      holdOf(jobClass, hostsOf(route.cluster), now_.wall, limitOn(route, jobClass));
  // A job with no run limit overlaps any future reservation, so a recurring one would keep it out
  // for ever. Only a plan keeps such a job out.
  if (hold.until == WallTime() && !hasAny(route.cluster)) return false;
  return !forecastOf(route.cluster).admits(hold);
}

bool Plans::needs(const ResourceHold& more, std::int32_t priority) const {
  const std::string& cluster = rules_.config->cluster;
  Forecast forecast = forecastWithoutPlans(cluster);
  for (const auto& [position, plan] : plans_) {
    if (plan.cluster == cluster && plan.priority >= priority) forecast.add(plan.hold);
  }
  return !forecast.admits(more);
}

}  // namespace ferry
