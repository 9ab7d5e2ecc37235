#include "gateway/policy/order/candidate_queue.h"

#include <algorithm>

namespace ferry {

std::optional<Candidate> CandidateQueue::takeWinner() {
  const auto best = std::ranges::min_element(leagues_, {}, [](const auto& league) {
    return std::pair(-league.first->priority, league.second.top().position);
  });
  if (best == leagues_.end()) return std::nullopt;
  Candidate winner = best->second.top();
  best->second.pop();
  if (best->second.empty()) leagues_.erase(best);
  return winner;
}

}  // namespace ferry
