#include "gateway/policy/order/candidate_queue.h"

#include <algorithm>
#include <tuple>

namespace ferry {

std::optional<Candidate> CandidateQueue::takeWinner() {
  const auto best = std::ranges::min_element(groups_, {}, [](const auto& group) {
    return std::tuple(-group.first->priority, group.second.top().canMove,
                      group.second.top().position);
  });
  if (best == groups_.end()) return std::nullopt;
  Candidate winner = best->second.top();
  best->second.pop();
  if (best->second.empty()) groups_.erase(best);
  return winner;
}

bool CandidateQueue::hasRival(const QueueConfig& leader) const {
  return std::ranges::any_of(groups_, [&](const auto& group) {
    return group.first != &leader && group.first->priority == leader.priority;
  });
}

}  // namespace ferry
