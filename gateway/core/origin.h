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

  // Makes a new attempt of a job from the backlog. The caller gets it to the route's cluster.
  Forward place(JobId id, const Route& route);

  void apply(const std::string& executor, Report report);
  void collected(const AttemptKey& key, const Collected& outcome);
  void accountLookedUp(const std::string& user);

  // Reconciling with an executor, after either store was wiped or rewound.
  void beginReconciling(const std::string& executor);
  void apply(const std::string& executor, Holding holding);
  void apply(const std::string& executor, const HoldingsEnd& end);

  // Adds every job to the limits, which have been cleared.
  void recountLimits();
  // Ends the turn: stores the jobs that changed.
  void flush();

  [[nodiscard]] const std::map<JobId, Job>& jobs() const { return jobs_; }
  [[nodiscard]] const Job* find(JobId id) const;
  // The job whose present attempt has that key and is at that cluster, or null.
  [[nodiscard]] const Job* findPlaced(const std::string& executor, const AttemptKey& key) const;
  [[nodiscard]] bool isPlaced(const AttemptKey& key) const { return placed_.contains(key); }
  [[nodiscard]] bool isForwarded(const Job& job) const;
  // All but the details, the verdicts and the state of the link.
  [[nodiscard]] JobView view(const Job& job) const;

 private:
  // Every change to a job goes through here, so that no counter can miss one.
  template <class Mutate>
  void update(Job& job, Mutate mutate) {
    count(job, Sign::Remove);
    mutate();
    count(job, Sign::Add);
    changed_.insert(job.id);
  }
  void count(Job& job, Sign sign);
  void countLimits(const Job& job, Sign sign);
  Job& add(Job job);
  JobId takeId(JobId atLeast);

  [[nodiscard]] Forward forwardOf(const Job& job) const;
  void tellExecutor(const Job& job, Control control);
  void dismiss(const std::string& executor, const AttemptKey& key, Phase phase);
  void advance(Job& job, Execution execution);
  void takeBack(Job& job, const Report& report);
  void noteRefusal(const Job& job, const Report& report);
  void collect(Job& job);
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

// Unset while the job waits here.
inline Phase phaseOf(const Job& job) {
  return job.placement ? job.placement->execution.phase : Phase::Unset;
}

}  // namespace ferry
