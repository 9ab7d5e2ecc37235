// Walks the waiting jobs in order of priority. It places each that has somewhere to go, and recalls
// each that waits in a backlog and would do better elsewhere.
#pragma once

#include <queue>

#include "gateway/core/executor.h"
#include "gateway/core/origin.h"

namespace ferry {

class Scheduler {
 public:
  Scheduler(Context& context, Post& post, Origin& origin, Executor& executor)
      : context_(context), post_(post), origin_(origin), executor_(executor) {}

  // Looks at every bucket if Context::roomChanged is set, and otherwise only at the new ones: each
  // of the others was held back when it was last looked at.
  void run();

  // When the next job will have waited at a peer for its MAX_RSCHED_TIME.
  [[nodiscard]] std::optional<SteadyTime> deadline() const { return deadline_; }

 private:
  // The head of a bucket, waiting for its turn.
  struct Candidate {
    const Backlog* backlog = nullptr;
    const QueueConfig* queue = nullptr;
    Ticket ticket;

    // The greatest goes first.
    bool operator<(const Candidate& other) const {
      return queue->priority != other.queue->priority ? queue->priority < other.queue->priority
                                                      : ticket > other.ticket;
    }
    [[nodiscard]] const Bucket& bucket() const { return *backlog->withHead(queue->name, ticket); }
  };

  void passOverAll();
  void passOver(const std::vector<const Bucket*>& buckets);
  std::optional<Candidate> take();
  void addNextInLine(Candidate previous);
  // Each acts on the bucket's head, if there is anything to do.
  bool place(const Bucket& bucket);
  void recall(const Bucket& bucket, const QueueConfig& queue);
  bool hasWaitedTooLong(const Job& job, const QueueConfig& queue);

  Context& context_;
  Post& post_;
  Origin& origin_;
  Executor& executor_;
  std::priority_queue<Candidate> candidates_;
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
