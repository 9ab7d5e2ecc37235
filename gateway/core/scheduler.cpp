#include "gateway/core/scheduler.h"

#include <fmt/core.h>

#include <utility>

#include "schema/lsf_words.h"

namespace ferry {

void Scheduler::run() {
  const std::vector<const Bucket*> newBuckets = context_.backlog.takeNewBuckets();
  const bool parked = !context_.parked.takeNewBuckets().empty();
  const bool due = deadline_ && context_.now.steady >= *deadline_;
  if (std::exchange(context_.roomChanged, false) || parked || due) {
    passOverAll();
  } else {
    passOver(newBuckets);
  }
}

void Scheduler::passOverAll() {
  deadline_.reset();
  for (const QueueConfig& queue : context_.config().queues) {
    addNextInLine({&context_.backlog, &queue});
    addNextInLine({&context_.parked, &queue});
  }
  while (const std::optional<Candidate> candidate = take()) {
    if (!hasRoom(context_.situation(), *candidate->queue)) continue;
    if (candidate->backlog == &context_.parked) {
      recall(candidate->bucket(), *candidate->queue);
    } else {
      place(candidate->bucket());
    }
    // A bucket that is held back keeps its head, so it is not met again.
    addNextInLine(*candidate);
  }
}

void Scheduler::passOver(const std::vector<const Bucket*>& buckets) {
  for (const Bucket* bucket : buckets) {
    if (const QueueConfig* queue = context_.config().findQueue(bucket->terms->queue)) {
      candidates_.push({&context_.backlog, queue, bucket->head()});
    }
  }
  while (const std::optional<Candidate> candidate = take()) {
    const Bucket& bucket = candidate->bucket();
    const std::string cluster = bucket.cluster;
    const std::shared_ptr<const Terms> terms = bucket.terms;
    if (!place(bucket)) continue;
    if (const Bucket* rest = context_.backlog.find(cluster, *terms))
      candidates_.push({candidate->backlog, candidate->queue, rest->head()});
  }
}

std::optional<Scheduler::Candidate> Scheduler::take() {
  if (candidates_.empty()) return std::nullopt;
  const Candidate first = candidates_.top();
  candidates_.pop();
  return first;
}

void Scheduler::addNextInLine(Candidate previous) {
  if (const Bucket* next = previous.backlog->after(previous.queue->name, previous.ticket)) {
    previous.ticket = next->head();
    candidates_.push(previous);
  }
}

bool Scheduler::place(const Bucket& bucket) {
  const std::shared_ptr<const Terms> terms = bucket.terms;
  if (!bucket.cluster.empty()) {
    const Route here = routeHere(context_.situation(), *terms);
    if (here.obstacle != Obstacle::None && !here.mayWait) return false;
    executor_.startReceived(bucket.head(), here);
    return true;
  }
  const std::vector<Route> routes = routesFor(context_.situation(), *terms);
  const Route* route = choose(routes);
  if (route == nullptr) return false;
  const JobKey job = bucket.head().job;
  Forward forward = origin_.place(job, *route);
  if (route->local) {
    executor_.startOwn(std::move(forward), route->mayWait);
    return true;
  }
  context_.inform(
      fmt::format("job {} goes to {}@{}", toString(job.ref()), route->queue, route->cluster));
  const Sequence sequence = post_.find(route->cluster)->send(std::move(forward));
  PeerCapacity& capacity = context_.capacity.peers.find(route->cluster)->second;
  capacity.noteSent(sequence, std::string(route->queue), placedTerms(*origin_.find(job)),
                    route->mayWait);
  return true;
}

void Scheduler::recall(const Bucket& bucket, const QueueConfig& queue) {
  const Channel* channel = post_.find(bucket.cluster);
  if ((channel != nullptr && !channel->settled()) || context_.recalls.isSlow(bucket.cluster))
    return;
  const Job& job = *origin_.find(bucket.head().job);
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
  const Millis left = job.placement->time +
                      turn * static_cast<std::int64_t>(queue.rescheduleTurns) - context_.now.wall;
  if (left > Millis(0)) deadline_ = earlier(deadline_, context_.now.steady + left);
  return left <= Millis(0);
}

}  // namespace ferry
