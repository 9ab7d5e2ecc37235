// Walks the waiting jobs in order of priority. It places each that has somewhere to go, plans for
// those that have not, and recalls each that waits in a backlog and would do better elsewhere.
#pragma once

#include "gateway/core/executor/attempt_intake.h"
#include "gateway/core/origin/dispatcher.h"
#include "gateway/core/scheduling/surveyor.h"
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

  // Looks at every bucket after ChangeTracker::reschedule(), and otherwise only at the new ones:
  // each of the others was held back when it was last looked at.
  void run();

  // When a job will have waited for its MAX_RSCHED_TIME, or plans are due.
  [[nodiscard]] std::optional<SteadyTime> deadline() const { return deadline_; }

 private:
  // Whether any job of the queue could be placed, recalled or planned now. If `user` is not empty,
  // only that user's jobs count.
  bool isWorthALook(const Backlog& backlog, const QueueConfig& queue, std::string_view user = "");
  void enterFirsts();
  void passOverAll();
  void passOver(const std::vector<const Bucket*>& buckets);
  void enter(const Backlog& backlog, const Bucket& bucket, QueuePosition position);
  std::optional<Candidate> take();
  [[nodiscard]] static const Bucket* bucketOf(const Candidate& candidate);
  [[nodiscard]] WallTime waitsSince(QueuePosition position) const;
  [[nodiscard]] std::vector<Route> routesOf(const Bucket& bucket) const;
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
  std::uint64_t placements_ = 0;
  std::optional<SteadyTime> deadline_;
};

}  // namespace ferry
