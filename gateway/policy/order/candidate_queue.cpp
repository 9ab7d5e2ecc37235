#include "gateway/policy/order/candidate_queue.h"

#include <algorithm>

namespace ferry {

std::optional<Candidate> CandidateQueue::takeWinner() {
  const auto best = std::ranges::min_element(groups_, {}, [](const auto& group) {
    return std::pair(-group.first->priority, group.second.top().position);
  });
  if (best == groups_.end()) return std::nullopt;
  Candidate winner = best->second.top();
  best->second.pop();
  if (best->second.empty()) groups_.erase(best);
  return winner;
}

}  // namespace ferry
