// The jobs whose turn may come next in one pass of the scheduler.
#pragma once

#include <map>
#include <optional>
#include <queue>

#include "gateway/policy/order/backlog.h"
#include "gateway/policy/order/priority.h"

namespace ferry {

struct Candidate {
  const Backlog* backlog = nullptr;
  const QueueConfig* queue = nullptr;
  std::string priorityClass;
  QueuePosition position;
  // Set for a job behind its bucket's head, which cannot start and may only be planned.
  std::optional<std::pair<std::string, std::shared_ptr<const JobClass>>> behindHeadOf;
  Rank rank;
  std::uint64_t rankedAfter = 0;  // So many placements.

  // The greatest goes first.
  bool operator<(const Candidate& other) const {
    return rank != other.rank ? rank < other.rank : position > other.position;
  }
};

// Ranks count within a queue or QUEUE_GROUP. Between them, PRIORITY decides and then the queue
// position.
class CandidateQueue {
 public:
  void enter(const QueueConfig& leader, Candidate candidate) {
    leagues_[&leader].push(std::move(candidate));
  }
  std::optional<Candidate> takeWinner();

 private:
  std::map<const QueueConfig*, std::priority_queue<Candidate>> leagues_;  // None is empty.
};

}  // namespace ferry
