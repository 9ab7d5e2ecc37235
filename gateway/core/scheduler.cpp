#include "gateway/core/scheduler.h"

#include <fmt/core.h>

#include <queue>
#include <utility>

namespace ferry {
namespace {

// The head of a bucket, waiting for its turn.
struct Candidate {
  const QueueConfig* queue = nullptr;
  Ticket ticket;

  // The greatest goes first.
  bool operator<(const Candidate& other) const {
    return queue->priority != other.queue->priority ? queue->priority < other.queue->priority
                                                    : ticket > other.ticket;
  }
};

class Pass {
 public:
  Pass(Context& context, Post& post, Origin& origin, Executor& executor)
      : context_(context), post_(post), origin_(origin), executor_(executor) {}

  void overEveryBucket() {
    for (const QueueConfig& queue : context_.config().queues) addNextInLine({&queue, {}});
    while (const std::optional<Candidate> candidate = take()) {
      if (!hasRoom(context_.situation(), *candidate->queue)) continue;
      place(bucketOf(*candidate));
      // A bucket that is held back keeps its head, so it is not met again.
      addNextInLine(*candidate);
    }
  }

  void over(const std::vector<const Bucket*>& buckets) {
    for (const Bucket* bucket : buckets) {
      if (const QueueConfig* queue = context_.config().findQueue(bucket->terms->queue))
        candidates_.push({queue, bucket->head()});
    }
    while (const std::optional<Candidate> candidate = take()) {
      const Bucket& bucket = bucketOf(*candidate);
      const bool last = bucket.tickets.size() == 1;
      if (place(bucket) && !last) candidates_.push({candidate->queue, bucket.head()});
    }
  }

 private:
  std::optional<Candidate> take() {
    if (candidates_.empty()) return std::nullopt;
    const Candidate first = candidates_.top();
    candidates_.pop();
    return first;
  }

  void addNextInLine(const Candidate& previous) {
    if (const Bucket* next = context_.backlog.after(previous.queue->name, previous.ticket)) {
      candidates_.push({previous.queue, next->head()});
    }
  }

  [[nodiscard]] const Bucket& bucketOf(const Candidate& candidate) const {
    return *context_.backlog.withHead(candidate.queue->name, candidate.ticket);
  }

  // Places the bucket's head, if it can go anywhere.
  bool place(const Bucket& bucket) {
    const std::shared_ptr<const Terms> terms = bucket.terms;
    if (!bucket.origin.empty()) {
      if (routeHere(context_.situation(), *terms).obstacle != Obstacle::None) return false;
      executor_.startReceived(bucket.head());
      return true;
    }
    const std::vector<Route> routes = routesFor(context_.situation(), *terms);
    const Route* route = choose(routes);
    if (route == nullptr) return false;
    Forward forward = origin_.place(bucket.head().job, *route);
    if (route->local) {
      executor_.startOwn(std::move(forward));
    } else {
      context_.inform(
          fmt::format("job {} goes to {}@{}", forward.key.id.value, route->queue, route->cluster));
      const Sequence sequence = post_.find(route->cluster)->send(std::move(forward));
      context_.capacity.peers.find(route->cluster)
          ->second.noteSent(sequence, std::string(route->queue), terms->tasks, route->mayWait);
    }
    return true;
  }

  Context& context_;
  Post& post_;
  Origin& origin_;
  Executor& executor_;
  std::priority_queue<Candidate> candidates_;
};

}  // namespace

void schedule(Context& context, Post& post, Origin& origin, Executor& executor) {
  const std::vector<const Bucket*> newBuckets = context.backlog.takeNewBuckets();
  Pass pass(context, post, origin, executor);
  if (std::exchange(context.roomChanged, false)) {
    pass.overEveryBucket();
  } else {
    pass.over(newBuckets);
  }
}

}  // namespace ferry
