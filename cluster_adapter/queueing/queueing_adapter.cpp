#include "cluster_adapter/queueing/queueing_adapter.h"

#include <algorithm>
#include <span>
#include <utility>

#include "cluster_adapter/text.h"
#include "platform/host.h"
#include "schema/logic/abilities.h"
#include "schema/logic/job_paths.h"

namespace ferry {
namespace {

constexpr std::size_t kMostSending = 8;
constexpr Millis kQuickestGap{200};
// Polling takes at most a quarter of the time, however slowly the scheduler answers.
constexpr int kIdleTimePerPoll = 3;
// Estimates of the capacity take at most a twentieth of the time, however many hosts there are.
constexpr int kIdleTimePerEstimate = 19;
// How long a job may take to show up in a poll after the command that submitted it has failed.
constexpr Millis kSettlingTime = Seconds(1);
// A gateway serves its users even if its back end does not answer.
constexpr Millis kFirstReportWait = Seconds(2);
// The longest wait before a job that the scheduler has turned away is submitted again.
constexpr Millis kLongestDeferral = Seconds(60);

bool isLive(const ListedJob* row) {
  return row->state != BackendState::Absent && row->state != BackendState::Cancelled;
}

bool belongsTo(const ListedJob& row, const Account& account) {
  return row.user == account.name || row.user == std::to_string(account.uid.value);
}

// A tag has several rows if it was submitted more than once. A live row wins, and one that has
// ended counts only if it is that of the latest submission.
BackendStatus statusOf(const BackendJob& job, std::span<const ListedJob* const> rows) {
  const auto rank = [&](const ListedJob* row) {
    return std::tuple(row->state == BackendState::Active, isLive(row),
                      row->backendId == job.backendId);
  };
  const auto best = std::ranges::max_element(rows, {}, rank);
  if (best == rows.end() ||
      (!isLive(*best) && !job.backendId.empty() && (*best)->backendId != job.backendId)) {
    return {.key = job.key, .state = BackendState::Absent, .backendId = job.backendId};
  }
  const ListedJob& row = **best;
  return {job.key,       row.state, row.backendId,    row.reason,   "",
          row.suspended, row.start, row.workerFailed, row.cancelled};
}

void clearFreeSlots(std::vector<HostClass>& hosts) {
  for (HostClass& alike : hosts) alike.freeSlots = 0;
}

}  // namespace

QueueingAdapter::QueueingAdapter(EventLoop& loop, std::unique_ptr<BatchSystem> system,
                                 Listener listener)
    : loop_(loop), system_(std::move(system)), listener_(std::move(listener)) {
  firstReport_.start(kFirstReportWait,
                     [this] { reportCapacity({.problem = "it has not answered yet"}); });
}

void QueueingAdapter::configure(const DriverSettings& settings) {
  system_->configure(settings);
  longestGap_ = settings.pollInterval;
  booksReservations_ = settings.adapter.booksReservations;
  if (!news_ && !settings.spoolDir.empty()) {
    news_.emplace(loop_, settings.spoolDir, [this](const std::string& tag) {
      const auto found = jobs_.find(tag);
      if (found != jobs_.end() && !found->second.unwanted) listener_.changed(found->second.job.key);
    });
  }
  pollSoon();
}

void QueueingAdapter::submit(std::vector<BackendJob> jobs, Answer answer) {
  gather(loop_, jobs, std::bind_front(&QueueingAdapter::start, this), std::move(answer));
}

void QueueingAdapter::query(std::vector<BackendJob> jobs, Answer answer) {
  gather(loop_, jobs, std::bind_front(&QueueingAdapter::find, this), std::move(answer));
}

void QueueingAdapter::notify(std::vector<BackendJob> jobs, Answer answer) {
  const auto wake = [this](const BackendJob& job, StatusReport report) {
    track(job).killed |= job.killed;
    if (job.killed && sparing_ == nullptr) pollSoon();
    find(job, [this, job = job, report = std::move(report)](BackendStatus status) mutable {
      job.backendId = status.backendId;
      if (sparing_ != nullptr && job.killed && status.suspended)
        remove(attemptName(job.key), track(job), job.backendId);
      // The runner has its claim, so a job that was last seen pending has started since.
      if (status.state == BackendState::Active || status.state == BackendState::Pending)
        system_->wake(job);
      report(std::move(status));
    });
  };
  gather(loop_, jobs, wake, std::move(answer));
}

// The gateway's claim already keeps these jobs from running, so the answer does not wait for the
// scheduler. A later poll finds those that are left unwanted, and withdraw() cancels them.
void QueueingAdapter::cancel(std::vector<BackendJob> jobs, Answer answer) {
  const auto drop = [this](const BackendJob& job, const StatusReport& report) {
    Tracked& tracked = track(job);
    const std::optional<BackendStatus>& status = tracked.status;
    if (sparing_ != nullptr && status && status->state == BackendState::Pending &&
        !status->backendId.empty())
      remove(attemptName(job.key), tracked, status->backendId);
    forget(job.key);
    report({.key = job.key, .backendId = job.backendId});
  };
  gather(loop_, jobs, drop, std::move(answer));
}

void QueueingAdapter::extend(std::vector<BackendJob> jobs, Answer answer) {
  const auto raise = [this](const BackendJob& job, StatusReport report) {
    find(job, [this, job = job, report = std::move(report)](BackendStatus status) mutable {
      // The runner has its claim, so a job that was last seen pending has started since.
      const bool wasPending = status.state == BackendState::Pending && !status.backendId.empty();
      if (status.state != BackendState::Active && !wasPending) {
        status.problem = "the back end does not show the job as running";
        return report(std::move(status));
      }
      job.backendId = status.backendId;
      system_->extend(job, [status, report](const BackendStatus& outcome) mutable {
        status.problem = outcome.problem;
        report(std::move(status));
      });
    });
  };
  gather(loop_, jobs, raise, std::move(answer));
}

void QueueingAdapter::book(const Booking& booking, Booked done) {
  system_->book(booking, [this, done = std::move(done)](std::string problem) {
    pollSoon();
    loop_.post([done, problem = std::move(problem)] { done(problem); });
  });
}

void QueueingAdapter::forget(const AttemptKey& key) {
  const auto found = jobs_.find(attemptName(key));
  if (found == jobs_.end()) return;
  found->second.unwanted = true;
  if (std::erase_if(
          unsent_, [&](const PendingLaunch& one) { return !one.report && one.job.key == key; }) > 0)
    found->second.pollsCountFrom = steadyNow();
  if (sparing_ == nullptr) return pollSoon();
  if (sparing_->release(found->first)) reportEstimateSoon();
  // The scheduler may now have room for a job that it has turned away.
  if (!unsent_.empty()) listSoon();
}

QueueingAdapter::Tracked& QueueingAdapter::track(const BackendJob& job) {
  const auto [entry, added] = jobs_.try_emplace(attemptName(job.key));
  if (added) entry->second = {.job = job, .pollsCountFrom = steadyNow()};
  entry->second.job.demand.reset();
  entry->second.unwanted = false;
  return entry->second;
}

void QueueingAdapter::start(const BackendJob& job, StatusReport report) {
  Tracked& tracked = track(job);
  tracked.status.reset();
  tracked.pollsCountFrom = SteadyTime::max();
  std::erase_if(unsent_,
                [&](const PendingLaunch& one) { return !one.report && one.job.key == job.key; });
  unsent_.push_back({job, std::move(report)});
  sendSubmissions();
}

std::string QueueingAdapter::whyHeld() const {
  if (holdAfterLoss_.running()) return "it lost jobs in a restart and is given time to settle";
  return lastPollSucceeded_ ? "" : "it does not answer";
}

void QueueingAdapter::sendSubmissions() {
  if (const std::string why = whyHeld(); !why.empty()) {
    for (PendingLaunch& held : unsent_) {
      if (!held.report) continue;
      const BackendStatus status{
          .key = held.job.key, .state = BackendState::Pending, .reason = why};
      jobs_.at(attemptName(held.job.key)).status = status;
      std::exchange(held.report, nullptr)(status);
    }
    return;
  }
  const SteadyTime now = steadyNow();
  for (auto next = unsent_.begin();
       !inDoubt_ && next != unsent_.end() && sending_ < kMostSending;) {
    if (next->notBefore > now) {
      ++next;
      continue;
    }
    send(std::move(*next));
    next = unsent_.erase(next);
  }
}

void QueueingAdapter::send(PendingLaunch submission) {
  ++sending_;
  ++jobs_.at(attemptName(submission.job.key)).sending;
  system_->submit(
      submission.job, [this, submission, highestBefore = highestId_](BackendStatus status) mutable {
        --sending_;
        const bool unclear = status.state == BackendState::Unknown;
        const bool full = status.state == BackendState::Pending && status.backendId.empty();
        Tracked& tracked = jobs_.at(attemptName(submission.job.key));
        --tracked.sending;
        status.key = submission.job.key;
        tracked.job.backendId = status.backendId;
        tracked.pollsCountFrom = steadyNow() + (unclear ? kSettlingTime : Millis(1));
        inDoubt_ |= unclear;
        const auto id = leadingNumber<std::uint64_t>(status.backendId);
        if (id > 0 && id <= highestBefore) holdSubmissions();
        highestId_ = holdAfterLoss_.running() ? 0 : std::max(highestId_, id);
        const StatusReport report = std::exchange(submission.report, nullptr);
        if (id > 0 && submission.delay > Millis(0)) hastenNextOf(tracked.job.account.uid);
        if (full && !tracked.unwanted) {
          tracked.pollsCountFrom = SteadyTime::max();
          defer(std::move(submission));
        }
        if (!unclear) update(tracked, status);
        if (report) report(std::move(status));
        if (!full) sparing_ == nullptr || unclear ? pollSoon() : listSoon();
        sendSubmissions();
      });
}

// Queues a submission that was turned away for another try, which a poll makes once it is due.
// Such submissions are kept in the order of their keys, so the oldest job goes first.
void QueueingAdapter::defer(PendingLaunch submission) {
  submission.delay = std::min(std::max(2 * submission.delay, longestGap_), kLongestDeferral);
  submission.notBefore = steadyNow() + submission.delay;
  const auto place = std::ranges::find_if(unsent_, [&](const PendingLaunch& other) {
    return other.delay == Millis(0) || submission.job.key < other.job.key;
  });
  unsent_.insert(place, std::move(submission));
}

// Makes the user's next deferred submission due, since the scheduler may have room for it again.
void QueueingAdapter::hastenNextOf(Uid user) {
  const auto next = std::ranges::find_if(unsent_, [&, now = steadyNow()](const PendingLaunch& one) {
    return one.notBefore > now && one.job.account.uid == user;
  });
  if (next != unsent_.end()) next->notBefore = {};
}

void QueueingAdapter::holdSubmissions() {
  highestId_ = 0;
  holdAfterLoss_.start(system_->restAfterLoss(), [this] { sendSubmissions(); });
}

void QueueingAdapter::find(const BackendJob& job, StatusReport report) {
  Tracked& tracked = track(job);
  if (tracked.status) return report(*tracked.status);
  // While the scheduler is down, answer Unknown at once. The spool can still give the job's state,
  // and a kill must not wait for a poll.
  if (!lastPollSucceeded_) {
    tracked.status = {.key = job.key, .backendId = tracked.job.backendId};
    return report(*tracked.status);
  }
  tracked.waiting.push_back(std::move(report));
  inDoubt_ |= !tracked.job.backendId.empty();
  pollSoon();
}

void QueueingAdapter::pollSoon() {
  gap_ = kQuickestGap;
  schedulePoll();
}

void QueueingAdapter::listSoon() {
  if (!std::exchange(listingWanted_, true)) schedulePoll();
}

// The listing comes halfway between two polls at the earliest, so that a stream of jobs is seen at
// even intervals.
void QueueingAdapter::schedulePoll() {
  if (polling_) return;
  const Millis gap = std::max(gap_, shortestGap_);
  const Millis left = std::max(lastPollEnded_ + gap - steadyNow(), Millis(0));
  const Millis untilListing = std::max(left - gap / 2, kQuickestGap);
  if (listingWanted_ && !listedSincePoll_ && lastPollSucceeded_ && untilListing < left)
    return nextPoll_.start(untilListing, [this] { listJobs(); });
  nextPoll_.start(left, [this] { poll(); });
}

// Without SparingPolls, the gap doubles for as long as nothing is submitted, asked for or ended.
void QueueingAdapter::poll() {
  polling_ = true;
  listingWanted_ = listedSincePoll_ = false;
  gap_ = sparing_ == nullptr ? std::min(2 * gap_, longestGap_) : longestGap_;
  KnownJobs known;
  for (const auto& [tag, tracked] : jobs_) {
    if (!tracked.job.backendId.empty()) known[tracked.job.backendId] = {tag, tracked.job.account};
  }
  system_->poll(std::move(known), [this, began = steadyNow()](Poll found) {
    lastPollEnded_ = steadyNow();
    shortestGap_ = found.problem.empty() ? kIdleTimePerPoll * (lastPollEnded_ - began) : Millis(0);
    nextEstimate_.cancel();
    applyRows(found, began);
    if (!lastPollSucceeded_) found.capacity.problem = std::move(found.problem);
    reportCapacity(std::move(found.capacity));
    polling_ = false;
    schedulePoll();
  });
}

void QueueingAdapter::listJobs() {
  polling_ = listedSincePoll_ = true;
  listingWanted_ = false;
  sparing_->listJobs([this, began = steadyNow()](Poll found) {
    applyRows(found, began);
    if (!lastPollSucceeded_) reportCapacity({.problem = std::move(found.problem)});
    polling_ = false;
    schedulePoll();
  });
}

void QueueingAdapter::applyRows(const Poll& found, SteadyTime began) {
  lastPollSucceeded_ = found.problem.empty();
  std::map<std::string_view, Rows> rows;
  for (const ListedJob& row : found.jobs) {
    const auto tracked = jobs_.find(row.tag);
    if (tracked != jobs_.end() && belongsTo(row, tracked->second.job.account))
      rows[row.tag].push_back(&row);
  }
  for (auto entry = jobs_.begin(); entry != jobs_.end();) {
    auto& [tag, tracked] = *entry;
    const Rows& own = rows[tag];
    const bool counts = tracked.sending == 0 && began >= tracked.pollsCountFrom;
    if (!counts && !tracked.waiting.empty()) gap_ = kQuickestGap;
    if (counts) applyPoll(tag, tracked, own);
    const bool gone = counts && lastPollSucceeded_ && std::ranges::none_of(own, isLive);
    if (!gone || !tracked.unwanted) {
      ++entry;
      continue;
    }
    rows.erase(tag);
    if (!tracked.job.backendId.empty()) hastenNextOf(tracked.job.account.uid);
    entry = jobs_.erase(entry);
  }
  inDoubt_ =
      std::ranges::any_of(jobs_, [](const auto& entry) { return !entry.second.waiting.empty(); });
  sweep(found.jobs);
  sendSubmissions();
}

void QueueingAdapter::applyPoll(const std::string& tag, Tracked& tracked, const Rows& rows) {
  if (!lastPollSucceeded_)
    return update(tracked, {.key = tracked.job.key, .backendId = tracked.job.backendId});
  // A job that is missing after an outage was lost in a restart. Otherwise it was only purged.
  const bool wasUnknown = !tracked.status || tracked.status->state == BackendState::Unknown;
  if (wasUnknown && rows.empty() && !tracked.job.backendId.empty()) holdSubmissions();
  update(tracked, statusOf(tracked.job, rows));
  withdraw(tag, tracked, rows);
}

void QueueingAdapter::update(Tracked& tracked, BackendStatus status) const {
  const std::optional<BackendStatus>& before = tracked.status;
  // A refused job is never listed, so later polls must not erase the reason for the refusal.
  if (before && before->state == BackendState::Absent && status.state == BackendState::Absent &&
      status.reason.empty()) {
    status.reason = before->reason;
  }
  const bool changed =
      before && (before->state != status.state || before->reason != status.reason ||
                 before->suspended != status.suspended || before->start != status.start ||
                 before->cancelled != status.cancelled);
  tracked.job.backendId = status.backendId;
  tracked.status = status;
  for (const StatusReport& report : std::exchange(tracked.waiting, {})) report(status);
  if (changed && !tracked.unwanted) listener_.changed(status.key);
}

// Cancels an unwanted job that is pending, or a killed one that is suspended. In every other case
// the runner ends the job itself. If the cancellation fails, the next poll tries again.
void QueueingAdapter::withdraw(const std::string& tag, Tracked& tracked, const Rows& rows) {
  const auto row = std::ranges::find_if(rows, [&](const ListedJob* one) {
    return one->suspended ? tracked.killed
                          : tracked.unwanted && one->state == BackendState::Pending;
  });
  if (row != rows.end()) remove(tag, tracked, (*row)->backendId);
}

void QueueingAdapter::remove(const std::string& tag, Tracked& tracked, const std::string& id) {
  if (std::exchange(tracked.cancelling, true)) return;
  BackendJob copy = tracked.job;
  copy.backendId = id;
  system_->cancel(copy, [this, tag](const BackendStatus&) {
    if (const auto found = jobs_.find(tag); found != jobs_.end()) found->second.cancelling = false;
  });
}

// A scheduler that has gone back to a saved state believes that jobs run which have long ended, and
// keeps their hosts idle. One that stopped while it sent jobs to their hosts does the same for
// those.
void QueueingAdapter::sweep(const std::vector<ListedJob>& rows) {
  const std::map<std::string, SteadyTime> before = std::exchange(leftovers_, {});
  for (const ListedJob& row : rows) {
    const auto tracked = jobs_.find(row.tag);
    const bool isTracked = tracked != jobs_.end();
    if (!isLive(&row) || (isTracked && !tracked->second.unwanted)) continue;
    const bool isStuck = isTracked && row.inTransit && belongsTo(row, tracked->second.job.account);
    if (!isStuck && !row.owner) continue;
    const auto known = before.find(row.backendId);
    const bool due = known != before.end() && known->second <= steadyNow();
    if (due) isStuck ? remove(row.tag, tracked->second, row.backendId) : system_->sweep(row);
    leftovers_[row.backendId] =
        due || known == before.end() ? steadyNow() + 2 * longestGap_ : known->second;
  }
}

void QueueingAdapter::reportEstimateSoon() {
  if (nextEstimate_.running()) return;
  nextEstimate_.start(std::max(noEstimateBefore_ - steadyNow(), Millis(0)), [this] {
    if (!capacity_.problem.empty()) return;
    const SteadyTime began = steadyNow();
    BackendCapacity estimate = sparing_->capacity();
    estimate.estimated = true;
    reportCapacity(std::move(estimate));
    const SteadyTime ended = steadyNow();
    noEstimateBefore_ = ended + std::max(kIdleTimePerEstimate * (ended - began), kQuickestGap);
  });
}

void QueueingAdapter::reportCapacity(BackendCapacity capacity) {
  firstReport_.cancel();
  if (!booksReservations_) std::erase(capacity.abilities, ability::kReservation);
  if (capacity.hosts.empty() && !capacity.problem.empty()) {
    capacity_.problem = std::move(capacity.problem);
    capacity_.tooLarge = capacity.tooLarge;
    capacity_.estimated = false;
    clearFreeSlots(capacity_.hosts);
    for (BackendQueue& queue : capacity_.queues) clearFreeSlots(queue.hosts);
  } else {
    capacity_ = std::move(capacity);
  }
  listener_.capacity(capacity_);
}

}  // namespace ferry
