// One `btop` or `bbot`.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "gateway/core/requests/waiting_parts.h"

namespace ferry {

class Move {
 public:
  // For a job that the origin has. Throws syntax::Error with the refusal.
  Move(const ChangeScope& scope, std::string caller, JobKey key, const MoveJob& request);

  // A job that is to go later must not start meanwhile. One that is to go sooner may.
  [[nodiscard]] bool needsJobHome() const { return to_ > from_; }
  // No job may have changed since the constructor ran.
  Moved apply();

 private:
  // A QueuePosition's `at` and `shift`.
  using Place = std::pair<JobId, std::int32_t>;
  // What has one position: a job, an element that has been moved, or the rest of an array.
  struct Entrant {
    Place place;
    std::vector<JobKey> jobs;
  };

  [[nodiscard]] static Place placeOf(const Job& job);
  [[nodiscard]] bool isOthers(const Job& job) const;
  void lineUp(const std::vector<WaitingPart>& parts);
  [[nodiscard]] bool passesOthers() const;
  [[nodiscard]] std::vector<Place> newPlaces() const;
  void callBackPassed();

  const Context& context_;
  const SchedulingTables& tables_;
  JobTable& jobs_;
  Dispatcher& dispatcher_;
  std::string caller_;
  bool byAdmin_;
  JobKey key_;
  const MoveJob& request_;
  const Job* job_ = nullptr;  // The array's, for an element that is inside it.
  // The queue's waiting jobs that the caller may reorder.
  std::vector<Entrant> order_;
  std::size_t from_ = 0;
  std::size_t to_ = 0;
};

}  // namespace ferry
