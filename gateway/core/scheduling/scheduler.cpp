#include "gateway/core/scheduling/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "schema/logic/lsf_words.h"

namespace ferry {

namespace {

// A job in a new bucket is planned at once, but behind all existing plans. After this delay, one
// full pass plans it in its proper order, together with any jobs that came in the same burst.
constexpr Millis kPlanningDelay{200};

// How long a job must stay where it is placed before it may be recalled. A recall can be in vain,
// as when the limit that it frees lets another job get a plan for the room. So a job that keeps
// coming back must stay longer each time.
Millis shortestStay(const Job& job) {
  constexpr std::ptrdiff_t kPromptRecalls = 3;
  constexpr std::ptrdiff_t kStayDoublings = 6;
  const std::ptrdiff_t more =
      std::ranges::count(job.events, EventKind::Returned, &JobEvent::kind) - kPromptRecalls;
  return Seconds(more < 0 ? 0 : 1U << static_cast<unsigned>(std::min(more, kStayDoublings)));
}

}  // namespace

void Scheduler::run() {
  const std::vector<const Bucket*> newBuckets = tables_.backlog.takeNewBuckets();
  const auto [grew, left] = tables_.backlog.takeTurnover();
  const bool plannedJobLeft = std::ranges::any_of(
      left, [&](QueuePosition position) { return tables_.plans.find(position) != nullptr; });
  const bool anyNewlyRecallable = !tables_.recallable.takeNewBuckets().empty();
  const bool due = deadline_ && context_.now().steady >= *deadline_;
  if (tables_.changes.takeReschedule() || plannedJobLeft || anyNewlyRecallable || due) {
    passOverAll();
  } else {
    passOver(newBuckets);
    if (grew && context_.config().policy.planner) lookAgainIn(kPlanningDelay);
  }
  // What this pass itself has moved needs no further pass.
  tables_.backlog.takeTurnover();
  tables_.recallable.takeTurnover();
}

bool Scheduler::isWorthALook(const Backlog& backlog, const QueueConfig& queue,
                             std::string_view user) {
  // A recalled job frees what it uses of the limits, so an exhausted limit is no reason to skip it.
  if (&backlog == &tables_.recallable) return hasRoom(tables_.placementInputs(), queue);
  return hasRoomWithinLimits(tables_.placementInputs(), queue, user) ||
         tables_.plans.takeLookAt(queue);
}

void Scheduler::enterFirsts() {
  for (const QueueConfig& queue : context_.config().queues) {
    for (const Backlog* backlog : {&tables_.backlog, &tables_.recallable}) {
      if (backlog->isEmpty(queue.name)) continue;
      for (const Bucket* first :
           backlog->firsts(queue.name, isWorthALook(*backlog, queue) ? "" : kReservedClass))
        enter(*backlog, *first, first->head());
    }
  }
}

void Scheduler::passOverAll() {
  deadline_.reset();
  Plans& plans = tables_.plans;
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
    if (&backlog == &tables_.recallable) {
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
  if (plans.all() != before) tables_.changes.readvertise();
}

void Scheduler::passOver(const std::vector<const Bucket*>& buckets) {
  for (const Bucket* bucket : buckets) enter(tables_.backlog, *bucket, bucket->head());
  while (const std::optional<Candidate> candidate = take()) {
    const Bucket& bucket = *bucketOf(*candidate);
    const std::string cluster = bucket.cluster;
    const std::shared_ptr<const JobClass> jobClass = bucket.jobClass;
    if (candidate->behindHeadOf || !place(bucket)) {
      plan(bucket, *candidate);
    } else if (const Bucket* rest = tables_.backlog.find(cluster, *jobClass)) {
      enter(tables_.backlog, *rest, rest->head());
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
                      .rank = rankOf(context_.rules(), tables_.shares,
                                     {*bucket.jobClass, waitsSince(position), context_.now().wall}),
                      .rankedAfter = placements_};
  if (position != bucket.head()) candidate.behindHeadOf = {bucket.cluster, bucket.jobClass};
  candidates_.enter(context_.config().leaderOf(*queue), std::move(candidate));
}

// A placement can only lower fair-share priorities, so a stale rank is too high, never too low. It
// is therefore enough to compute a rank again when its candidate comes out on top.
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
  if (position.arrival != 0) return attempts_.at(position).attempt.received;
  const Job* job = jobs_.find(position.job);
  return (job == nullptr ? jobs_.find({position.job.id}) : job)->spec.submitted;
}

std::vector<Route> Scheduler::routesOf(const Bucket& bucket) const {
  if (bucket.cluster.empty()) return routesFor(tables_.placementInputs(), *bucket.jobClass);
  return {routeHere(tables_.placementInputs(), *bucket.jobClass)};
}

bool Scheduler::place(const Bucket& bucket) {
  const std::shared_ptr<const JobClass> jobClass = bucket.jobClass;
  const std::vector<Route> routes = routesOf(bucket);
  const Route* route = choose(routes);
  if (route == nullptr) return false;
  const QueuePosition position = bucket.head();
  if (!route->local && Surveyor::isNeededFor(*jobClass))
    return surveyor_.begin(position.job, jobClass->user);
  const Seconds limit = tables_.plans.limitOn(*route, *jobClass);
  std::shared_ptr<const JobClass> given;
  if (!bucket.cluster.empty()) {
    given = intake_.startReceived(position, *route);
  } else if (Forward forward = dispatcher_.place(position.job, *route); route->local) {
    given = placedJobClass(*jobs_.find(position.job));
    intake_.startOwn(std::move(forward), route->mayWait);
  } else {
    const Job& job = *jobs_.find(position.job);
    given = placedJobClass(job);
    turn_.inform(fmt::format("job {} goes to {}@{}", toString(position.job.ref()), route->queue,
                             route->cluster),
                 subjectOf(job));
    const Sequence sequence = router_.find(route->cluster)->send(std::move(forward));
    tables_.capacity.peers.find(route->cluster)
        ->second.noteSent(sequence, std::string(route->queue), given, route->mayWait);
  }
  ++placements_;
  tables_.dispatches.note(jobClass, context_.now().steady);
  if (!route->mayWait) tables_.plans.noteStart(*given, route->cluster, limit);
  return true;
}

// Plans one job. The bucket's next job becomes a candidate and is not planned here, or it would
// overtake the jobs that rank between the two.
void Scheduler::plan(const Bucket& bucket, const Candidate& candidate) {
  const PlanRule rule = planRuleFor(context_.config(), *candidate.queue, *bucket.jobClass);
  if (!rule.on || !tables_.plans.wantsMore()) return;
  const Millis early =
      waitsSince(candidate.position) + rule.delay.value_or(Seconds(0)) - context_.now().wall;
  if (rule.delay && early > Millis(0)) return lookAgainIn(early);
  if (const std::optional<Seconds>& horizon = context_.config().policy.horizon)
    lookAgainIn(*horizon / 2 + kPlanningDelay);
  if (!tables_.plans.add(candidate.position, *bucket.jobClass, routesOf(bucket))) return;
  // If the job has not started at its planned time, another job has overrun its limit, and the
  // plans must be made again.
  lookAgainIn(std::max<Millis>(
      tables_.plans.find(candidate.position)->hold.from - context_.now().wall, kEndingTime));
  if (const std::optional<QueuePosition> next = bucket.positions.after(candidate.position))
    enter(tables_.backlog, bucket, *next);
}

void Scheduler::lookAgainIn(Millis delay) {
  deadline_ = earlier(deadline_, context_.now().steady + delay);
}

void Scheduler::recall(const Bucket& bucket, const QueueConfig& queue) {
  const Channel* channel = router_.find(bucket.cluster);
  if ((channel != nullptr && !channel->settled()) || tables_.recalls.isSlow(bucket.cluster)) return;
  const Job& job = *jobs_.find(bucket.head().job);
  if (!hasStayed(job, shortestStay(job))) return;
  const std::vector<Route> routes = dispatcher_.otherRoutes(job);
  const Route* route = choose(routes);
  // A job moves to another backlog only after MAX_RSCHED_TIME, so that jobs do not bounce between
  // backlogs.
  if (route != nullptr && (!route->mayWait || hasWaitedTooLong(job, queue)))
    dispatcher_.recall(job, *route);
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
  const Millis left = std::min(time, job.placement->time + time - context_.now().wall);
  if (left > Millis(0)) lookAgainIn(left);
  return left <= Millis(0);
}

}  // namespace ferry
