// This cluster's own jobs, from submission to the history, wherever they run.
#pragma once

#include <functional>
#include <map>
#include <set>
#include <utility>

#include "gateway/core/origin/elements.h"
#include "gateway/core/peers/message_router.h"
#include "gateway/core/state/life_cycle.h"

namespace ferry {

class Origin {
 public:
  Origin(Context& context, MessageRouter& router);

  void restore(Job job);
  // After the last restore(): takes up the work that was under way.
  void start();

  ReplyBody submit(const Account& user, Submit submit);
  ReplyBody submit(const Account& user, SubmitMany batch);
  // Applies `bkill`, `bstop` or the like. has() must be true of the key.
  ControlOutcome control(JobKey key, const Command& command);
  // Requeues a job from the history.
  ControlOutcome revive(JobView ended, const Command& command);
  // Ends or requeues every job at a cluster whose link is down, for `ferry abandon`.
  Abandoned abandon(const std::string& executor, const std::string& user);

  // Makes a new attempt of a job from the backlog. The caller gets it to the route's cluster.
  Forward place(JobKey key, const Route& route);

  // For a job that waits at a peer: where else it could go, and the call to give it back.
  std::vector<Route> otherRoutes(const Job& job);
  void recall(JobKey key, const Route& towards);
  // Keeps the jobs with ids up to `upTo` from being placed or recalled.
  void quarantine(JobId upTo);

  void apply(const std::string& executor, Report report);
  void collected(const AttemptKey& key, const Collected& outcome);
  void accountLookedUp(const std::string& user);

  // Reconciling with an executor, after either store was wiped or rewound.
  void beginReconciling(const std::string& executor, JobId highestIdSeen);
  void apply(const std::string& executor, Holding holding);
  void endReconciling(const std::string& executor);
  // An attempt in this cluster's own spool. Returns whether it is a job's present one now.
  bool takeStray(const Holding& holding);

  // Before scheduling: brings the backlog up to date with the arrays, and ends those that are over.
  void settleArrays();
  // Whether a killed array still has elements to end. Only a bounded number end in one turn.
  [[nodiscard]] bool hasLeftOvers() const { return !dying_.empty(); }

  // The jobs that have changed since the last call. An element's array is among them.
  std::set<JobKey> takeTouched() { return std::exchange(touched_, {}); }
  [[nodiscard]] bool hasTouched() const { return !touched_.empty(); }
  // Each of these takes an element out of its array if need be.
  void setGate(JobKey key, std::shared_ptr<const Gate> gate);
  void endAsOrphan(JobKey key);

  // Changes a job's record. has() must be true of the key, and the spec of a placed job must stay
  // as it is.
  void rewrite(JobKey key, const std::function<void(Job&)>& change);
  // Asks for a job back that has not started. Returns whether there was anything to ask.
  bool callBack(const Job& job);
  // Keeps a job, or an array and its elements, from being placed, until Sign::Remove.
  void withhold(JobKey key, Sign sign);

  // Calls back the jobs of queues that start nothing, which a peer or a back end still would.
  void followStoppedQueues();
  // Tells executors which forwarded jobs are outside their queue's RUN_WINDOW.
  void followRunWindows();

  // Adds every job to the limits and the shares, which have been cleared.
  void recountLimits();
  // Ends the turn: stores the jobs that changed.
  void flush();

  // These two do not see the elements that are inside their arrays.
  [[nodiscard]] const std::map<JobKey, Job>& jobs() const { return jobs_; }
  [[nodiscard]] const Job* find(JobKey key) const;
  // The array that the element is still inside, or null.
  [[nodiscard]] const Job* findHolder(JobKey key) const;
  [[nodiscard]] bool has(JobKey key) const {
    return jobs_.contains(key) || findHolder(key) != nullptr;
  }
  // Wherever it is, the history included.
  [[nodiscard]] std::optional<JobView> lookUp(JobKey key) const;
  // Whether the limit on its array's running elements (`%N`) keeps the job out of the backlog.
  [[nodiscard]] bool isHeldByArrayLimit(const Job& job) const;
  // The job whose present attempt has that key and is at that cluster, or null.
  [[nodiscard]] const Job* findPlaced(const std::string& executor, const AttemptKey& key) const;
  [[nodiscard]] bool isCollecting(const AttemptKey& key) const;
  [[nodiscard]] bool isForwarded(const Job& job) const;
  // All but the details, the verdicts and the state of the link.
  [[nodiscard]] JobView view(const Job& job) const;

 private:
  // Every change to a job goes through here, so that no counter can miss one.
  template <class Mutate>
  void update(Job& job, Mutate mutate) {
    const std::shared_ptr<const Placement> before = job.placement;
    count(job, Sign::Remove);
    mutate();
    settleRecall(job, before.get());
    count(job, Sign::Add);
    changed_.insert(job.key());
  }
  void count(Job& job, Sign sign);
  void countInBacklog(Job& job, Sign sign);
  void countLimits(const Job& job, Sign sign);
  void countShares(const Job& job, Sign sign);
  void charge(const Job& job, const RunResult& result);
  void settleRecall(const Job& job, const Placement* before);
  // The caller then offers the environment to the ledger.
  ReplyBody takeIn(const Account& user, Submit submit, const ContentRef& environment,
                   std::string_view variables);
  // Nothing unless the submission has been taken before.
  [[nodiscard]] std::optional<ReplyBody> answerToRepeat(const Account& user,
                                                        const Submit& submit) const;
  Job& add(Job job);
  JobId takeId(JobId atLeast);
  [[nodiscard]] bool isReady(const Job& job) const;
  void indexName(const Job& job, bool former = false);

  // Arrays.
  template <class Mutate>
  void updateElements(Job& array, Mutate mutate) {
    Elements elements = *array.elements;
    mutate(elements);
    update(array, [&] { array.elements = std::make_shared<const Elements>(std::move(elements)); });
  }
  // Returns the job's own record, first taking it out of its array if it is an element that has
  // none. has() must be true of the key.
  Job& own(JobKey key);
  void countActiveElement(const Job& element, Sign sign);
  void countAgainstArrayLimit(const Job& element, Sign sign);
  void applyArrayLimit(JobId id);
  void setPosition(ActiveElements& active, const Job* array);
  void endKilledElements();
  void noteEnded(JobId array, const RunResult& result, Sign sign);
  // The array's record, brought back from the history if it has ended. Null if it is not there.
  Job* reopenArray(JobId id);
  ControlOutcome controlArray(Job& array, const Command& command);
  ControlOutcome controlJob(Job& job, const Command& command);
  [[nodiscard]] ArrayStatus statusOf(const Job& array) const;

  [[nodiscard]] std::vector<JobKey> jobsAt(const std::string& executor) const;
  void tellExecutor(const Job& job, Control control);
  ControlOutcome remove(Job& job, const Command& command);
  ControlOutcome requeue(Job& job, const Command& command);
  void giveUp(Job& job, RunResult result);
  void disown(const Job& job, EndReason reason);
  [[nodiscard]] static bool runsAgain(const Job& job, const RunResult& result);
  void backToWaiting(Job& job, std::string cause);

  void dismiss(const std::string& executor, const AttemptKey& key, Phase phase);
  void advance(Job& job, Execution execution);
  void takeBack(Job& job, const Report& report);
  void noteSight(const Job& job, Sight sight);
  void backOff(const Job& job, Verdict verdict, std::uint64_t capacityGeneration);
  [[nodiscard]] std::optional<Verdict> whyNotSendBack(const Job& job) const;
  void holdIfOutOfRetries(Job& job, const Verdict& refusal);
  void collect(Job& job);
  void conclude(Job& job, RunResult result, KeptOutput kept = {});
  void finish(Job& job, RunResult result, KeptOutput kept = {});

  Job* jobForHolding(const std::string& executor, const Holding& holding);
  Job* jobForToken(const Holding& holding);
  Job& adopt(const Holding& holding);

  Context& context_;
  MessageRouter& router_;
  Epoch epoch_;
  std::map<JobKey, Job> jobs_;
  std::map<AttemptKey, JobKey> placed_;
  std::set<JobKey> changed_;
  std::set<JobKey> touched_;
  std::multiset<JobKey> withheld_;
  std::map<JobId, ActiveElements> activeElements_;
  std::set<JobId> unsettled_;  // Arrays.
  std::set<JobId> dying_;      // Killed arrays with elements inside.
  std::size_t endedInTurn_ = 0;
  bool identityChanged_ = false;
  std::map<std::string, std::set<JobKey>> awaitingAccount_;  // Adopted jobs, by their user.
  std::map<std::string, std::set<AttemptKey>> held_;         // By executor, while reconciling.
};

// Of a job that has no -J.
std::string defaultName(std::string_view command);

// With as many tasks as its attempt may take.
std::shared_ptr<const JobClass> placedJobClass(const Job& job);

inline QueuePosition positionOf(const Job& job) {
  return {.at = job.standsAt ? job.standsAt : job.id, .shift = job.shift, .job = job.key()};
}

// Unset while the job waits here.
inline Phase phaseOf(const Job& job) {
  return job.placement ? job.placement->execution.phase : Phase::Unset;
}

// For a job or an element, not for an array.
inline JobState unfinishedState(const Job& job) {
  return job.placement ? unfinishedState(job.placement->execution, job.intent)
                       : unfinishedState(Phase::Unset, job.intent);
}

}  // namespace ferry
