// One `btop` or `bbot`. The constructor works out the job's new position, and apply() moves it
// there.
#pragma once

#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "gateway/core/changes/waiting_parts.h"

namespace ferry {

class Move {
 public:
  // The job must be one of this cluster's own unfinished jobs. Throws syntax::Error with the reason
  // if the move is refused.
  Move(const ChangeScope& scope, std::string caller, JobKey key, const MoveJob& request);

  // Whether the job must be recalled before apply(). A job that is moved towards the back must not
  // start meanwhile, whereas one that is moved towards the front may.
  [[nodiscard]] bool needsJobHome() const { return to_ > from_; }
  // No job may have changed since the constructor ran.
  Moved apply();

 private:
  // A QueuePosition's `at` and `shift`.
  using Place = std::pair<JobId, std::int32_t>;
  // The jobs that share one position: a single job, an element that has been moved, or the rest of
  // an array.
  struct Entry {
    Place place;
    JobId id;
    std::vector<JobKey> jobs;
  };

  [[nodiscard]] static Place placeOf(const Job& job);
  [[nodiscard]] bool isAnotherUsers(const Job& job) const;
  [[nodiscard]] bool isMoved(JobKey key) const;
  [[nodiscard]] PositionSet callersLine() const;
  [[nodiscard]] std::optional<Entry> readEntry(const PositionSet& line, bool forward);
  void buildOrder(const std::vector<WaitingPart>& parts);
  [[nodiscard]] bool passesOthers() const;
  [[nodiscard]] std::vector<Place> newPlaces();
  [[nodiscard]] std::vector<const Job*> passedJobs() const;
  void callBackPassed();

  const Context& context_;
  const SchedulingTables& tables_;
  JobTable& jobs_;
  Dispatcher& dispatcher_;
  std::string caller_;
  bool byAdmin_;
  JobKey key_;
  const MoveJob& request_;
  const Job* job_ = nullptr;  // For an element that is inside its array, this is the array.
  // The queue's waiting jobs that the caller may reorder. An administrator may reorder all, so then
  // it has only the moved job, and as many from one end of the queue as the position needs.
  std::vector<Entry> order_;
  QueuePosition read_;  // The last that readEntry() has taken.
  std::size_t from_ = 0;
  std::size_t to_ = 0;
};

}  // namespace ferry
