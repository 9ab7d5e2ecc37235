// The jobs whose turn may come next in one pass of the scheduler.
#pragma once

#include <map>
#include <optional>
#include <queue>

#include "gateway/policy/order/backlog.h"
#include "gateway/policy/order/priority.h"

namespace ferry {

struct Candidate {
  bool isPlaced = false;  // The job waits elsewhere, and can only be recalled.
  const QueueConfig* queue = nullptr;
  const WaitList* list = nullptr;
  BucketKey key;
  QueuePosition position;
  // Set for a job that is not the head of its bucket, to the bucket's cluster and job class. Such a
  // job cannot start, since the head could not, and may only get a plan.
  std::optional<std::pair<std::string, std::shared_ptr<const JobClass>>> behindHeadOf;
  Rank rank;
  std::uint64_t rankedAfter = 0;  // The scheduler's count of placements when `rank` was computed.
  bool canMove = false;           // It has been judged, and could start, move or get a plan.

  // The greatest goes first.
  bool operator<(const Candidate& other) const {
    return rank != other.rank ? rank < other.rank : position > other.position;
  }
};

// Ranks are compared only within one queue or QUEUE_GROUP. Between those, the queue's PRIORITY
// decides, and then the queue positions of the first jobs that can move. So a job that is held back
// changes the order of no others, whether or not the scheduler meets it.
class CandidateQueue {
 public:
  void enter(const QueueConfig& leader, Candidate candidate) {
    groups_[&leader].push(std::move(candidate));
  }
  // Of equal queues, one whose first candidate is not yet known to be able to move comes first.
  std::optional<Candidate> takeWinner();
  // Whether another queue of the same PRIORITY has a candidate.
  [[nodiscard]] bool hasRival(const QueueConfig& leader) const;

 private:
  // The candidates of each queue or QUEUE_GROUP, by its leading queue. No entry is empty.
  std::map<const QueueConfig*, std::priority_queue<Candidate>> groups_;
};

}  // namespace ferry
