// This cluster's own jobs, from submission to the history, wherever they run.
#pragma once

#include <map>
#include <set>

#include "gateway/core/life_cycle.h"
#include "gateway/core/post.h"

namespace ferry {

class Origin {
 public:
  Origin(Context& context, Post& post);

  void restore(Job job);
  // After the last restore(): takes up the work that was under way.
  void start();

  ReplyBody submit(const Account& user, Submit submit);
  ControlOutcome control(JobId id, const Command& command);
  // Requeues a job from the history.
  ControlOutcome revive(JobView ended, const Command& command);
  // Ends or requeues every job at a silent cluster, on a person's word.
  Abandoned abandon(const std::string& executor, const std::string& user);

  // Makes a new attempt of a job from the backlog. The caller gets it to the route's cluster.
  Forward place(JobId id, const Route& route);

  // For a job that waits at a peer: where else it could go, and the call to give it back.
  std::vector<Route> otherRoutes(const Job& job);
  void recall(JobId id, const Route& towards);
  // Jobs up to that one are neither placed nor recalled.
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

  // Adds every job to the limits, which have been cleared.
  void recountLimits();
  // Ends the turn: stores the jobs that changed.
  void flush();

  [[nodiscard]] const std::map<JobId, Job>& jobs() const { return jobs_; }
  [[nodiscard]] const Job* find(JobId id) const;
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
    changed_.insert(job.id);
  }
  void count(Job& job, Sign sign);
  void countInLine(Job& job, Sign sign);
  void countLimits(const Job& job, Sign sign);
  void settleRecall(const Job& job, const Placement* before);
  Job& add(Job job);
  JobId takeId(JobId atLeast);

  [[nodiscard]] std::vector<JobId> jobsAt(const std::string& executor) const;
  [[nodiscard]] Forward forwardOf(const Job& job) const;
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
  void backOff(const Job& job, Verdict verdict, std::uint64_t chances);
  [[nodiscard]] std::optional<Verdict> whyNotSendBack(const Job& job) const;
  void holdIfOutOfRetries(Job& job, const Verdict& refusal);
  void collect(Job& job);
  void conclude(Job& job, RunResult result, KeptOutput kept = {});
  void finish(Job& job, RunResult result, KeptOutput kept = {});

  Job* jobForHolding(const std::string& executor, const Holding& holding);
  Job& adopt(const Holding& holding);

  Context& context_;
  Post& post_;
  Epoch epoch_;
  std::map<JobId, Job> jobs_;
  std::map<AttemptKey, JobId> placed_;
  std::set<JobId> changed_;
  bool identityChanged_ = false;
  std::map<std::string, std::set<JobId>> awaitingAccount_;  // Adopted jobs, by their user.
  std::map<std::string, std::set<AttemptKey>> held_;        // By executor, while reconciling.
};

// With as many tasks as its attempt may take.
std::shared_ptr<const Terms> placedTerms(const Job& job);

// Unset while the job waits here.
inline Phase phaseOf(const Job& job) {
  return job.placement ? job.placement->execution.phase : Phase::Unset;
}

}  // namespace ferry
