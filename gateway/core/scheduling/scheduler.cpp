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

// Judging a bucket and parking it takes some microseconds, and other users wait for the turn.
constexpr std::size_t kMostParkedInTurn = 500;

// How long a job must stay where it is placed before it may be recalled. A recall can be in vain,
// as when the limit that it frees lets another job get a plan for the room. So a job that keeps
// coming back must stay longer each time. Rounded figures can be wrong about the same job for as
// long as it waits, so towards those the stay goes on growing.
Millis shortestStay(const Job& job, const Room& target) {
  constexpr std::ptrdiff_t kPromptRecalls = 3;
  const std::ptrdiff_t doublings = target.quickPool == target.exactPool ? 6 : 16;
  const std::ptrdiff_t more =
      std::ranges::count(job.events, EventKind::Returned, &JobEvent::kind) - kPromptRecalls;
  return Seconds(more < 0 ? 0 : 1U << static_cast<unsigned>(std::min(more, doublings)));
}

}  // namespace

void Scheduler::run() {
  tables_.backlog.dropEmptyClasses();
  tables_.recallable.dropEmptyClasses();
  const std::optional<std::vector<const Bucket*>> newBuckets = tables_.backlog.takeNewBuckets();
  const auto [grew, left] = tables_.backlog.takeTurnover();
  const bool plannedJobLeft = std::ranges::any_of(
      left, [&](QueuePosition position) { return tables_.plans.find(position) != nullptr; });
  const auto newlyRecallable = tables_.recallable.takeNewBuckets();
  const bool due = deadline_ && context_.now().steady >= *deadline_;
  passOwed_ |= tables_.changes.takeReschedule();
  passOwed_ |=
      plannedJobLeft || due || !newBuckets || !newlyRecallable || !newlyRecallable->empty();
  const bool mayPass = parkStale();
  if (mayPass && passOwed_) {
    passOverAll();
  } else if (mayPass) {
    passOver(*newBuckets);
    if (grew && context_.config().policy.planner) lookAgainIn(kPlanningDelay);
  }
  workLeft_ |= passOwed_;
  // What this pass itself has moved needs no further pass.
  tables_.backlog.takeTurnover();
  tables_.recallable.takeTurnover();
}

bool Scheduler::parkStale() {
  workLeft_ = false;
  for (Side* side : {&waiting_, &placed_}) {
    while (const Bucket* bucket = side->waits.nextStale()) {
      workLeft_ = parkedInTurn_ >= kMostParkedInTurn;
      if (workLeft_) break;
      const std::vector<Route> routes = routesOf(*side, *bucket);
      passOwed_ |= choose(routes) != nullptr || context_.config().policy.planner;
      park(*side, *bucket, routes);
    }
  }
  if (!waiting_.waits.hasOutdated() && !placed_.waits.hasOutdated()) return true;
  passOwed_ = true;
  return false;
}

bool Scheduler::hasRoomFor(const Side& side, const QueueConfig& queue) const {
  // A recalled job frees what it uses of the limits, so an exhausted limit is no reason to skip it.
  return side.isPlaced ? hasRoom(tables_.placementInputs(), queue)
                       : hasRoomWithinLimits(tables_.placementInputs(), queue);
}

bool Scheduler::isWanted(Side& side, const QueueConfig& queue, const WaitList& list) {
  const PlacementInputs inputs = tables_.placementInputs();
  return side.waits.isOpen(inputs, list) ||
         (!side.isPlaced && tables_.plans.mayPlan(queue) && side.waits.isPlannable(inputs, list));
}

void Scheduler::enterFirsts(Side& side) {
  Backlog& backlog = side.waits.backlog();
  std::map<std::string_view, std::vector<const WaitList*>> open;
  for (const WaitList* list : side.waits.wake(tables_.placementInputs()))
    open[list->queue()].push_back(list);
  for (const QueueConfig& queue : context_.config().queues) {
    if (backlog.isEmpty(queue.name)) continue;
    side.walk.add(backlog.reserved(queue.name));
    const bool plans = !side.isPlaced && tables_.plans.mayPlan(queue);
    std::vector<const WaitList*> lists = plans ? side.waits.listsOf(queue.name) : open[queue.name];
    if (const WaitList& unjudged = backlog.unjudged(queue.name); !unjudged.buckets().empty())
      lists.push_back(&unjudged);
    if (lists.empty() || (!plans && !hasRoomFor(side, queue))) continue;
    for (const WaitList* list : lists) {
      if (isWanted(side, queue, *list)) side.walk.add(*list);
    }
  }
  for (const Bucket* first : side.walk.firsts()) enter(side.isPlaced, *first, first->head());
}

void Scheduler::passOverAll() {
  deadline_.reset();
  passOwed_ = false;
  Plans& plans = tables_.plans;
  const std::map<QueuePosition, Plans::Plan> before = plans.all();
  plans.clear();
  for (Side* side : {&waiting_, &placed_}) {
    side->parkedFrom.clear();
    enterFirsts(*side);
  }
  const std::size_t parkedAtMost = parkedInTurn_ + kMostParkedInTurn;
  while (const std::optional<Candidate> candidate = candidates_.takeWinner()) {
    if (const Bucket* bucket = bucketOf(*candidate)) {
      visit(*candidate, *bucket);
    } else if (!candidate->behindHeadOf) {
      enterNext(*candidate);
    }
    passOwed_ = parkedInTurn_ >= parkedAtMost;
    if (passOwed_) break;
  }
  candidates_ = {};
  for (Side* side : {&waiting_, &placed_}) {
    side->walk = {};
    // These lists are full of jobs that cannot move. It is far cheaper to sort them out in any
    // order first, than to begin a pass again in each turn.
    if (!passOwed_) continue;
    for (const WaitList* list : side->parkedFrom) side->waits.noteOutdated(*list);
  }
  if (plans.all() != before) tables_.changes.readvertise();
}

void Scheduler::visit(const Candidate& candidate, const Bucket& bucket) {
  Side& side = sideOf(candidate.isPlaced);
  const QueueConfig& queue = *candidate.queue;
  if (!candidate.behindHeadOf && !isWanted(side, queue, *bucket.list)) return enterNext(candidate);
  if (!hasFreshRank(candidate, bucket) || meetsRivals(candidate, bucket)) return;
  const bool isReserved = !bucket.jobClass->reservation.empty();
  if (!isReserved && !hasRoomFor(side, queue) &&
      (side.isPlaced || !tables_.plans.takeLookAt(queue))) {
    // Of this priority class, only jobs with a reservation can still move.
    const WaitList* reserved = &side.waits.backlog().reserved(queue.name);
    const auto isOfReserved = [&](const WaitList& list) { return &list == reserved; };
    const Bucket* next =
        candidate.behindHeadOf ? nullptr : side.walk.after(candidate.key, isOfReserved);
    if (next != nullptr) enter(side.isPlaced, *next, next->head());
    return;
  }
  if (side.isPlaced) {
    recall(bucket, queue);
  } else if (candidate.behindHeadOf || !place(bucket)) {
    plan(bucket, candidate);
  }
  // A bucket that is held back keeps its head, so it is not met again.
  if (!candidate.behindHeadOf) enterNext(candidate);
}

void Scheduler::passOver(const std::vector<const Bucket*>& buckets) {
  for (const Bucket* bucket : buckets) enter(false, *bucket, bucket->head());
  while (const std::optional<Candidate> candidate = candidates_.takeWinner()) {
    const Bucket* bucket = bucketOf(*candidate);
    if (bucket == nullptr || !hasFreshRank(*candidate, *bucket) || meetsRivals(*candidate, *bucket))
      continue;
    const std::string cluster = bucket->cluster;
    const std::shared_ptr<const JobClass> jobClass = bucket->jobClass;
    if (candidate->behindHeadOf || !place(*bucket)) {
      plan(*bucket, *candidate);
    } else if (const Bucket* rest = tables_.backlog.find(cluster, *jobClass)) {
      enter(false, *rest, rest->head());
    }
  }
  waiting_.parkedFrom.clear();
}

void Scheduler::enter(bool isPlaced, const Bucket& bucket, QueuePosition position) {
  const QueueConfig* queue = context_.config().findQueue(bucket.jobClass->queue);
  if (queue == nullptr) return;
  const WallTime now = context_.now().wall;
  // Looking the job up would cost as much as the rest of its rank.
  const auto& aps = context_.config().leaderOf(*queue).policy.aps;
  const WallTime since = aps && hasGrace(*aps) ? waitsSince(position) : now;
  Candidate candidate{
      .isPlaced = isPlaced,
      .queue = queue,
      .list = bucket.list,
      .key = bucket.key(),
      .position = position,
      .rank = rankOf(context_.rules(), tables_.shares, {*bucket.jobClass, since, now}),
      .rankedAfter = placements_};
  if (position != bucket.head()) candidate.behindHeadOf = {bucket.cluster, bucket.jobClass};
  candidates_.enter(context_.config().leaderOf(*queue), std::move(candidate));
}

void Scheduler::enterNext(const Candidate& candidate) {
  Side& side = sideOf(candidate.isPlaced);
  const QueueConfig& queue = *candidate.queue;
  const Bucket* next = side.walk.after(
      candidate.key, [&](const WaitList& list) { return isWanted(side, queue, list); });
  // Placing one element of an array may have let the next into a new bucket.
  const Bucket* made = side.waits.backlog().unjudged(queue.name).after(candidate.key);
  if (next == nullptr || (made != nullptr && made->key() < next->key())) next = made;
  if (next != nullptr) enter(candidate.isPlaced, *next, next->head());
}

// A placement can only lower fair-share priorities, so a stale rank is too high, never too low. It
// is therefore enough to compute a rank again when its candidate comes out on top.
bool Scheduler::hasFreshRank(const Candidate& candidate, const Bucket& bucket) {
  if (candidate.rankedAfter == placements_ ||
      context_.config().leaderOf(*candidate.queue).policy.shares.empty())
    return true;
  enter(candidate.isPlaced, bucket, candidate.position);
  return false;
}

bool Scheduler::meetsRivals(Candidate candidate, const Bucket& bucket) {
  const QueueConfig& leader = context_.config().leaderOf(*candidate.queue);
  if (candidate.canMove || !candidates_.hasRival(leader)) return false;
  const std::vector<Route> routes = routesOf(sideOf(candidate.isPlaced), bucket);
  candidate.canMove = (!candidate.behindHeadOf && choose(routes) != nullptr) ||
                      (!candidate.isPlaced && tables_.plans.mayPlan(*bucket.jobClass, routes));
  if (candidate.canMove) candidates_.enter(leader, candidate);
  return candidate.canMove;
}

const Bucket* Scheduler::bucketOf(const Candidate& candidate) const {
  if (!candidate.behindHeadOf) return candidate.list->find(candidate.key);
  const Bucket* bucket =
      tables_.backlog.find(candidate.behindHeadOf->first, *candidate.behindHeadOf->second);
  return bucket != nullptr && bucket->positions.contains(candidate.position) ? bucket : nullptr;
}

WallTime Scheduler::waitsSince(QueuePosition position) const {
  if (position.arrival != 0) return attempts_.at(position).attempt.received;
  const Job* job = jobs_.find(position.job);
  return (job == nullptr ? jobs_.find({position.job.id}) : job)->spec.submitted;
}

std::vector<Route> Scheduler::routesOf(const Side& side, const Bucket& bucket) {
  ++judgements_;
  if (side.isPlaced) return dispatcher_.otherRoutes(*jobs_.find(bucket.head().job));
  if (bucket.cluster.empty()) return routesFor(tables_.placementInputs(), *bucket.jobClass);
  return {routeHere(tables_.placementInputs(), *bucket.jobClass)};
}

void Scheduler::park(Side& side, const Bucket& bucket, std::span<const Route> routes) {
  if (!bucket.jobClass->reservation.empty()) return;
  PlacementInputs inputs = tables_.placementInputs();
  if (side.isPlaced) inputs.givenUp = {Stage::Forwarded, bucket.jobClass.get(), bucket.cluster};
  const bool isOwn = side.isPlaced || bucket.cluster.empty();
  const WaitList* from = bucket.list;
  if (!side.waits.park(inputs, bucket, routes,
                       isOwn ? Backlogged::OwnJob : Backlogged::ReceivedJob))
    return;
  ++parkedInTurn_;
  if (side.parkedFrom.empty() || side.parkedFrom.back() != from) side.parkedFrom.push_back(from);
}

void Scheduler::noteRoomTaken() {
  waiting_.waits.noteRoomTaken();
  placed_.waits.noteRoomTaken();
}

bool Scheduler::place(const Bucket& bucket) {
  const std::shared_ptr<const JobClass> jobClass = bucket.jobClass;
  const std::vector<Route> routes = routesOf(waiting_, bucket);
  const Route* route = choose(routes);
  if (route == nullptr) {
    park(waiting_, bucket, routes);
    return false;
  }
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
  noteRoomTaken();
  tables_.dispatches.note(jobClass, context_.now().steady);
  if (!route->mayWait) tables_.plans.noteStart(*given, route->cluster, limit);
  return true;
}

// Plans one job. The bucket's next job becomes a candidate and is not planned here, or it would
// overtake the jobs that rank between the two.
void Scheduler::plan(const Bucket& bucket, const Candidate& candidate) {
  const PlanRule rule = planRuleFor(context_.config(), *candidate.queue, *bucket.jobClass);
  if (!rule.on || !tables_.plans.wantsMore()) return;
  const std::vector<Route> routes = routesOf(waiting_, bucket);
  if (!tables_.plans.mayPlan(*bucket.jobClass, routes)) return;
  const Millis early =
      waitsSince(candidate.position) + rule.delay.value_or(Seconds(0)) - context_.now().wall;
  if (rule.delay && early > Millis(0)) return lookAgainIn(early);
  if (const std::optional<Seconds>& horizon = context_.config().policy.horizon)
    lookAgainIn(*horizon / 2 + kPlanningDelay);
  if (!tables_.plans.add(candidate.position, *bucket.jobClass, routes)) return;
  noteRoomTaken();
  // If the job has not started at its planned time, another job has overrun its limit, and the
  // plans must be made again.
  lookAgainIn(std::max<Millis>(
      tables_.plans.find(candidate.position)->hold.from - context_.now().wall, kEndingTime));
  if (const std::optional<QueuePosition> next = bucket.positions.after(candidate.position))
    enter(false, bucket, *next);
}

void Scheduler::lookAgainIn(Millis delay) {
  deadline_ = earlier(deadline_, context_.now().steady + delay);
}

void Scheduler::recall(const Bucket& bucket, const QueueConfig& queue) {
  const Channel* channel = router_.find(bucket.cluster);
  if ((channel != nullptr && !channel->settled()) || tables_.recalls.isSlow(bucket.cluster)) return;
  const Job& job = *jobs_.find(bucket.head().job);
  std::vector<Route> routes = routesOf(placed_, bucket);
  if (choose(routes) == nullptr) return park(placed_, bucket, routes);
  // Where its data is missing too, the copying would only begin again.
  if (job.placement->execution.slowInputs)
    std::erase_if(routes, [&](const Route& other) {
      return !other.local &&
             (other.dataDelay > 0 || other.mayWait || job.spec.jobClass->folders->datasets.empty());
    });
  const Route* route = choose(routes);
  if (route == nullptr) return;
  if (!hasStayed(job, shortestStay(job, route->room))) return;
  // A job moves to another backlog only after MAX_RSCHED_TIME, so that jobs do not bounce between
  // backlogs.
  if (route->mayWait && !hasWaitedTooLong(job, queue)) return;
  dispatcher_.recall(job, *route);
  noteRoomTaken();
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
