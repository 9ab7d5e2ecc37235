// The adapter for a scheduler with a queue of its own, which can only be polled.
#pragma once

#include <map>
#include <span>

#include "cluster_adapter/batch_system.h"
#include "cluster_adapter/gathering.h"

namespace ferry {

// One poll covers all jobs and hosts, and queries are answered from it. A job is known by its tag
// and its user, never by its id alone, and only a poll that began after its submission had ended
// can show that it is absent.
class QueueingAdapter : public Adapter {
 public:
  QueueingAdapter(EventLoop& loop, std::unique_ptr<BatchSystem> system, Listener listener);

  void configure(const SiteSettings& settings) override;
  void submit(std::vector<BackendJob> jobs, Answer answer) override;
  void query(std::vector<BackendJob> jobs, Answer answer) override;
  void notify(std::vector<BackendJob> jobs, Answer answer) override;
  void cancel(std::vector<BackendJob> jobs, Answer answer) override;
  void forget(const AttemptKey& key) override;
  [[nodiscard]] bool runsElsewhere() const override { return true; }

 private:
  struct Tracked {
    BackendJob job;
    std::optional<BackendStatus> status;  // None: queries wait for the next poll that counts.
    std::vector<StatusReport> waiting;
    SteadyTime pollsCountFrom;
    bool unwanted = false;  // It is kept only until its copies have left the scheduler.
    bool cancelling = false;
  };
  using Rows = std::vector<const ListedJob*>;

  Tracked& track(const BackendJob& job);
  void start(const BackendJob& job, StatusReport report);
  void find(const BackendJob& job, StatusReport report);

  void pollSoon();
  void schedulePoll();
  void poll();
  void absorb(Poll found, SteadyTime began);
  void update(Tracked& tracked, BackendStatus status) const;
  void withdraw(const std::string& tag, Tracked& tracked, const Rows& rows);
  void reportCapacity(BackendCapacity capacity);

  EventLoop& loop_;
  std::unique_ptr<BatchSystem> system_;
  Listener listener_;
  std::map<std::string, Tracked, std::less<>> jobs_;  // By tag.
  BackendCapacity capacity_;
  bool answersForJobs_ = true;  // The last poll, if any, listed the jobs.

  Millis longestGap_{};
  Millis gap_{};
  Millis shortestGap_{};
  SteadyTime lastPollEnded_;
  bool polling_ = false;
  Timer nextPoll_{loop_};
  Timer firstReport_{loop_};
};

}  // namespace ferry
