#include "gateway/core/scheduling/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/logic/lsf_words.h"

namespace ferry {

namespace {

// A new kind of job is planned at once, behind all others. One pass then puts a whole burst in
// order.
constexpr Millis kPlanningDelay{200};

// A recall can come to nothing, as when the limit that it frees lets another job plan for the room.
// So a job that keeps coming back stays longer each time.
Millis shortestStay(const Job& job) {
  constexpr std::ptrdiff_t kPromptRecalls = 3;
  constexpr std::ptrdiff_t kStayDoublings = 6;
  const std::ptrdiff_t more =
      std::ranges::count(job.events, EventKind::Returned, &JobEvent::kind) - kPromptRecalls;
  return Seconds(more < 0 ? 0 : 1U << static_cast<unsigned>(std::min(more, kStayDoublings)));
}

}  // namespace

void Scheduler::run() {
  const std::vector<const Bucket*> newBuckets = context_.backlog.takeNewBuckets();
  const auto [grew, left] = context_.backlog.takeTraffic();
  context_.roomChanged |= std::ranges::any_of(
      left, [&](QueuePosition position) { return context_.plans.find(position) != nullptr; });
  const bool parked = !context_.parked.takeNewBuckets().empty();
  const bool due = deadline_ && context_.now.steady >= *deadline_;
  if (std::exchange(context_.roomChanged, false) || parked || due) {
    passOverAll();
  } else {
    passOver(newBuckets);
    if (grew && context_.config().policy.planner) lookAgainIn(kPlanningDelay);
  }
  // The rest is this pass's own doing.
  context_.backlog.takeTraffic();
  context_.parked.takeTraffic();
}

bool Scheduler::isWorthALook(const Backlog& backlog, const QueueConfig& queue,
                             std::string_view user) {
  // A job that is recalled gives up what it uses of the limits.
  if (&backlog == &context_.parked) return hasRoom(context_.placementInputs(), queue);
  return hasRoomWithinLimits(context_.placementInputs(), queue, user) ||
         context_.plans.takeLookAt(queue);
}

void Scheduler::enterFirsts() {
  for (const QueueConfig& queue : context_.config().queues) {
    for (const Backlog* backlog : {&context_.backlog, &context_.parked}) {
      if (backlog->isEmpty(queue.name)) continue;
      for (const Bucket* first :
           backlog->firsts(queue.name, isWorthALook(*backlog, queue) ? "" : kReservedClass))
        enter(*backlog, *first, first->head());
    }
  }
}

void Scheduler::passOverAll() {
  deadline_.reset();
  Plans& plans = context_.plans;
  const std::map<QueuePosition, Plans::Plan> before = plans.all();
  plans.clear();
  enterFirsts();
  while (const std::optional<Candidate> candidate = take()) {
    const Backlog& backlog = *candidate->backlog;
    const QueueConfig& queue = *candidate->queue;
    const Bucket& bucket = *bucketOf(*candidate);
    const std::string_view user =
        hasClassesByUser(context_.config(), queue) ? std::string_view(bucket.jobClass->user) : "";
    if (!candidate->priorityClass.starts_with(kReservedClass) &&
        !isWorthALook(backlog, queue, user))
      continue;
    if (&backlog == &context_.parked) {
      recall(bucket, queue);
    } else if (candidate->behindHeadOf || !place(bucket)) {
      plan(bucket, *candidate);
    }
    if (candidate->behindHeadOf) continue;
    // A bucket that is held back keeps its head, so it is not met again.
    if (const Bucket* next =
            backlog.after(queue.name, candidate->priorityClass, candidate->position))
      enter(backlog, *next, next->head());
  }
  context_.offerChanged |= plans.all() != before;
}

void Scheduler::passOver(const std::vector<const Bucket*>& buckets) {
  for (const Bucket* bucket : buckets) enter(context_.backlog, *bucket, bucket->head());
  while (const std::optional<Candidate> candidate = take()) {
    const Bucket& bucket = *bucketOf(*candidate);
    const std::string cluster = bucket.cluster;
    const std::shared_ptr<const JobClass> jobClass = bucket.jobClass;
    if (candidate->behindHeadOf || !place(bucket)) {
      plan(bucket, *candidate);
    } else if (const Bucket* rest = context_.backlog.find(cluster, *jobClass)) {
      enter(context_.backlog, *rest, rest->head());
    }
  }
}

void Scheduler::enter(const Backlog& backlog, const Bucket& bucket, QueuePosition position) {
  const QueueConfig* queue = context_.config().findQueue(bucket.jobClass->queue);
  if (queue == nullptr) return;
  Candidate candidate{.backlog = &backlog,
                      .queue = queue,
                      .priorityClass = bucket.priorityClass,
                      .position = position,
                      .rank = rankOf(context_.rules, context_.shares,
                                     {*bucket.jobClass, waitsSince(position), context_.now.wall}),
                      .rankedAfter = placements_};
  if (position != bucket.head()) candidate.behindHeadOf = {bucket.cluster, bucket.jobClass};
  candidates_.enter(context_.config().leaderOf(*queue), std::move(candidate));
}

// A placement only lowers fair-share priorities, so a rank needs a new look only when it wins.
std::optional<Candidate> Scheduler::take() {
  while (std::optional<Candidate> winner = candidates_.takeWinner()) {
    const Bucket* bucket = bucketOf(*winner);
    if (bucket == nullptr) continue;
    if (winner->rankedAfter == placements_ ||
        context_.config().leaderOf(*winner->queue).policy.shares.empty())
      return winner;
    enter(*winner->backlog, *bucket, winner->position);
  }
  return std::nullopt;
}

const Bucket* Scheduler::bucketOf(const Candidate& candidate) {
  const Backlog& backlog = *candidate.backlog;
  if (!candidate.behindHeadOf)
    return backlog.withHead(candidate.queue->name, candidate.priorityClass, candidate.position);
  const Bucket* bucket =
      backlog.find(candidate.behindHeadOf->first, *candidate.behindHeadOf->second);
  return bucket != nullptr && bucket->positions.contains(candidate.position) ? bucket : nullptr;
}

WallTime Scheduler::waitsSince(QueuePosition position) const {
  if (position.arrival != 0) return executor_.entryAt(position).attempt.received;
  const Job* job = origin_.find(position.job);
  return (job == nullptr ? origin_.find({position.job.id}) : job)->spec.submitted;
}

std::vector<Route> Scheduler::routesOf(const Bucket& bucket) const {
  if (bucket.cluster.empty()) return routesFor(context_.placementInputs(), *bucket.jobClass);
  return {routeHere(context_.placementInputs(), *bucket.jobClass)};
}

bool Scheduler::place(const Bucket& bucket) {
  const std::shared_ptr<const JobClass> jobClass = bucket.jobClass;
  const std::vector<Route> routes = routesOf(bucket);
  const Route* route = choose(routes);
  if (route == nullptr) return false;
  const QueuePosition position = bucket.head();
  if (!route->local && Surveyor::isNeededFor(*jobClass))
    return surveyor_.begin(position.job, jobClass->user);
  const Seconds limit = context_.plans.limitOn(*route, *jobClass);
  std::shared_ptr<const JobClass> given;
  if (!bucket.cluster.empty()) {
    given = executor_.startReceived(position, *route);
  } else if (Forward forward = origin_.place(position.job, *route); route->local) {
    given = placedJobClass(*origin_.find(position.job));
    executor_.startOwn(std::move(forward), route->mayWait);
  } else {
    const Job& job = *origin_.find(position.job);
    given = placedJobClass(job);
    context_.inform(fmt::format("job {} goes to {}@{}", toString(position.job.ref()), route->queue,
                                route->cluster),
                    subjectOf(job));
    const Sequence sequence = router_.find(route->cluster)->send(std::move(forward));
    context_.capacity.peers.find(route->cluster)
        ->second.noteSent(sequence, std::string(route->queue), given, route->mayWait);
  }
  ++placements_;
  context_.dispatches.note(jobClass, context_.now.steady);
  if (!route->mayWait) context_.plans.noteStart(*given, route->cluster, limit);
  return true;
}

// The bucket's next job gets its plan in its own turn, or it would overtake those in between.
void Scheduler::plan(const Bucket& bucket, const Candidate& candidate) {
  const PlanRule rule = planRuleFor(context_.config(), *candidate.queue, *bucket.jobClass);
  if (!rule.on || !context_.plans.wantsMore()) return;
  const Millis early =
      waitsSince(candidate.position) + rule.delay.value_or(Seconds(0)) - context_.now.wall;
  if (rule.delay && early > Millis(0)) return lookAgainIn(early);
  if (const std::optional<Seconds>& horizon = context_.config().policy.horizon)
    lookAgainIn(*horizon / 2 + kPlanningDelay);
  if (!context_.plans.add(candidate.position, *bucket.jobClass, routesOf(bucket))) return;
  // If the job has not started by then, something has outstayed its limit.
  lookAgainIn(std::max<Millis>(
      context_.plans.find(candidate.position)->hold.from - context_.now.wall, kEndingTime));
  if (const std::optional<QueuePosition> next = bucket.positions.after(candidate.position))
    enter(context_.backlog, bucket, *next);
}

void Scheduler::lookAgainIn(Millis delay) {
  deadline_ = earlier(deadline_, context_.now.steady + delay);
}

void Scheduler::recall(const Bucket& bucket, const QueueConfig& queue) {
  const Channel* channel = router_.find(bucket.cluster);
  if ((channel != nullptr && !channel->settled()) || context_.recalls.isSlow(bucket.cluster))
    return;
  const Job& job = *origin_.find(bucket.head().job);
  if (!hasStayed(job, shortestStay(job))) return;
  const std::vector<Route> routes = origin_.otherRoutes(job);
  const Route* route = choose(routes);
  // To wait elsewhere is no gain until the wait here has been too long, so jobs do not bounce.
  if (route != nullptr && (!route->mayWait || hasWaitedTooLong(job, queue)))
    origin_.recall(job.key(), *route);
}

bool Scheduler::hasWaitedTooLong(const Job& job, const QueueConfig& queue) {
  constexpr Seconds kNever = std::chrono::years(10);
  const Seconds turn = context_.config().turnLength;
  if (queue.rescheduleTurns == 0 || std::cmp_greater(queue.rescheduleTurns, kNever / turn))
    return false;
  return hasStayed(job, turn * static_cast<std::int64_t>(queue.rescheduleTurns));
}

bool Scheduler::hasStayed(const Job& job, Millis time) {
  // The wall clock may have been set back since the job was placed.
  const Millis left = std::min(time, job.placement->time + time - context_.now.wall);
  if (left > Millis(0)) lookAgainIn(left);
  return left <= Millis(0);
}

}  // namespace ferry
