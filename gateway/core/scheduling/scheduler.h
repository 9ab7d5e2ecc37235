// Walks the waiting jobs in order of priority. It places each that has somewhere to go, plans for
// those that have not, and recalls each that waits in a backlog and would do better elsewhere.
#pragma once

#include "gateway/core/executor/attempt_intake.h"
#include "gateway/core/origin/dispatcher.h"
#include "gateway/core/scheduling/surveyor.h"
#include "gateway/policy/order/backlog_walk.h"
#include "gateway/policy/order/candidate_queue.h"

namespace ferry {

class Scheduler {
 public:
  Scheduler(const Context& context, Turn& turn, SchedulingTables& tables, MessageRouter& router,
            const JobTable& jobs, Dispatcher& dispatcher, const AttemptTable& attempts,
            AttemptIntake& intake, Surveyor& surveyor)
      : context_(context),
        turn_(turn),
        tables_(tables),
        router_(router),
        jobs_(jobs),
        dispatcher_(dispatcher),
        attempts_(attempts),
        intake_(intake),
        surveyor_(surveyor) {}

  // Looks at the buckets of every open wait list after ChangeTracker::reschedule(), and otherwise
  // only at the new ones. It does a bounded amount of work on jobs that stay where they are, and
  // leaves the rest to later turns.
  void run();

  // When a job will have waited for its MAX_RSCHED_TIME, plans are due, or work is left.
  [[nodiscard]] std::optional<SteadyTime> deadline() const {
    return workLeft_ ? context_.now().steady : deadline_;
  }
  // Call it at the end of each turn.
  void endTurn() { parkedInTurn_ = 0; }
  // How often a bucket's routes have been worked out.
  [[nodiscard]] std::uint64_t judgements() const { return judgements_; }

 private:
  // What one pass keeps for one of the two backlogs.
  struct Side {
    bool isPlaced = false;
    WaitIndex& waits;
    BacklogWalk walk;
    std::vector<const WaitList*> parkedFrom;
  };

  Side& sideOf(bool isPlaced) { return isPlaced ? placed_ : waiting_; }
  // Parks stale buckets again. Returns whether that is far enough on for a pass.
  bool parkStale();
  [[nodiscard]] bool hasRoomFor(const Side& side, const QueueConfig& queue) const;
  // Whether a job of the list could be placed, recalled or planned now.
  bool isWanted(Side& side, const QueueConfig& queue, const WaitList& list);
  void enterFirsts(Side& side);
  void passOverAll();
  void visit(const Candidate& candidate, const Bucket& bucket);
  void passOver(const std::vector<const Bucket*>& buckets);
  void enter(bool isPlaced, const Bucket& bucket, QueuePosition position);
  void enterNext(const Candidate& candidate);
  // Whether the candidate's rank still holds. If not, it has been entered again.
  bool hasFreshRank(const Candidate& candidate, const Bucket& bucket);
  // Whether the candidate has been entered again, because it can move and must first be compared
  // with those of equal queues.
  bool meetsRivals(Candidate candidate, const Bucket& bucket);
  [[nodiscard]] const Bucket* bucketOf(const Candidate& candidate) const;
  [[nodiscard]] WallTime waitsSince(QueuePosition position) const;
  std::vector<Route> routesOf(const Side& side, const Bucket& bucket);
  void park(Side& side, const Bucket& bucket, std::span<const Route> routes);
  void noteRoomTaken();
  // place() and recall() act on the bucket's head, and plan() on the candidate's job. place()
  // returns whether the job has left the bucket.
  bool place(const Bucket& bucket);
  void recall(const Bucket& bucket, const QueueConfig& queue);
  void plan(const Bucket& bucket, const Candidate& candidate);
  bool hasWaitedTooLong(const Job& job, const QueueConfig& queue);
  // Whether the job has been placed for at least `time`. If not, a pass is scheduled for when it
  // has.
  bool hasStayed(const Job& job, Millis time);
  void lookAgainIn(Millis delay);

  const Context& context_;
  Turn& turn_;
  SchedulingTables& tables_;
  MessageRouter& router_;
  const JobTable& jobs_;
  Dispatcher& dispatcher_;
  const AttemptTable& attempts_;
  AttemptIntake& intake_;
  Surveyor& surveyor_;
  CandidateQueue candidates_;
  Side waiting_{false, tables_.backlogWaits};
  Side placed_{true, tables_.recallableWaits};
  std::uint64_t placements_ = 0;
  std::uint64_t judgements_ = 0;
  std::size_t parkedInTurn_ = 0;
  bool passOwed_ = false;
  bool workLeft_ = false;
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
