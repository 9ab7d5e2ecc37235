// The adapter for a scheduler with a queue of its own, which can only be polled.
#pragma once

#include <deque>
#include <map>

#include "cluster_adapter/gathering.h"
#include "cluster_adapter/queueing/batch_system.h"
#include "cluster_adapter/queueing/spool_news.h"

namespace ferry {

// One poll covers all jobs and hosts, and queries are answered from it. A job is known by its tag
// and its user, never by its id alone, and only a poll that began after its submission had ended
// can show that it is absent. While the scheduler is away or its queue is full, submissions wait
// here as Pending.
//
// A scheduler with SparingPolls is polled once in each poll interval. In between, its jobs are
// listed at most once, and only if some have been submitted. Others are polled after each change.
class QueueingAdapter : public Adapter {
 public:
  QueueingAdapter(EventLoop& loop, std::unique_ptr<BatchSystem> system, Listener listener);

  void configure(const DriverSettings& settings) override;
  void submit(std::vector<BackendJob> jobs, Answer answer) override;
  void query(std::vector<BackendJob> jobs, Answer answer) override;
  void notify(std::vector<BackendJob> jobs, Answer answer) override;
  void cancel(std::vector<BackendJob> jobs, Answer answer) override;
  void extend(std::vector<BackendJob> jobs, Answer answer) override;
  void book(const Booking& booking, Booked done) override;
  void forget(const AttemptKey& key) override;
  [[nodiscard]] bool runsElsewhere() const override { return true; }

 private:
  struct Tracked {
    BackendJob job;
    std::optional<BackendStatus> status;  // If unset, queries wait for the next poll.
    std::vector<StatusReport> waiting;
    SteadyTime pollsCountFrom;  // A poll that began earlier says nothing about this job.
    std::size_t sending = 0;    // Its submissions that have not been answered.
    bool unwanted = false;      // It is kept only until its copies have left the scheduler.
    bool killed = false;
    bool cancelling = false;
  };
  struct PendingLaunch {
    BackendJob job;
    StatusReport report;  // Empty once it has been answered as held.
    SteadyTime notBefore;
    Millis delay{};  // How long it last waited after the scheduler turned it away.
  };
  using Rows = std::vector<const ListedJob*>;

  Tracked& track(const BackendJob& job);
  void start(const BackendJob& job, StatusReport report);
  void sendSubmissions();
  void send(PendingLaunch submission);
  void defer(PendingLaunch submission);
  void hastenNextOf(Uid user);
  [[nodiscard]] std::string whyHeld() const;
  void holdSubmissions();
  void find(const BackendJob& job, StatusReport report);

  void pollSoon();
  void listSoon();
  void schedulePoll();
  void poll();
  void listJobs();
  void applyRows(const Poll& found, SteadyTime began);
  void applyPoll(const std::string& tag, Tracked& tracked, const Rows& rows);
  void update(Tracked& tracked, BackendStatus status) const;
  void withdraw(const std::string& tag, Tracked& tracked, const Rows& rows);
  void remove(const std::string& tag, Tracked& tracked, const std::string& id);
  void sweep(const std::vector<ListedJob>& rows);
  void reportEstimateSoon();
  void reportCapacity(BackendCapacity capacity);

  EventLoop& loop_;
  std::unique_ptr<BatchSystem> system_;
  SparingPolls* const sparing_ = system_->sparingPolls();
  Listener listener_;
  std::map<std::string, Tracked, std::less<>> jobs_;  // By tag.
  std::map<std::string, SteadyTime> leftovers_;       // By id: when each is next looked at.
  BackendCapacity capacity_;
  bool booksReservations_ = false;
  bool lastPollSucceeded_ = true;  // The last poll, if any, listed the jobs.

  std::deque<PendingLaunch> unsent_;
  std::size_t sending_ = 0;
  std::uint64_t highestId_ = 0;
  bool inDoubt_ = true;         // While set, submissions wait for the next poll's answer.
  Timer holdAfterLoss_{loop_};  // Runs for BatchSystem::restAfterLoss().

  Millis longestGap_{};
  Millis gap_{};
  Millis shortestGap_{};
  SteadyTime lastPollEnded_;
  bool polling_ = false;
  bool listingWanted_ = false;
  bool listedSincePoll_ = false;
  Timer nextPoll_{loop_};
  SteadyTime noEstimateBefore_;
  Timer nextEstimate_{loop_};
  std::optional<SpoolNews> news_;
  Timer firstReport_{loop_};
};

}  // namespace ferry
