// The attempts that this cluster runs, its own and its peers', until their origins release them.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "gateway/core/peers/message_router.h"
#include "gateway/core/state/life_cycle.h"

namespace ferry {

class Executor {
 public:
  // What is known of an attempt's runner. None of it is stored: after a restart it is found out.
  struct Drive {
    OrderKind inFlight = OrderKind::Unset;  // One order at a time, so answers cannot be confused.
    SpoolState spool = SpoolState::Unknown;
    bool unsure = false;    // The next order is an Inspect.
    bool active = false;    // The back end says that a runner is alive.
    bool launched = false;  // The back end has it, as far as is known.
    bool fromDisk = false;  // If the store was rewound, the attempt may have gone on since.
    bool fetching = false;
    bool staging = false;
    bool queued = false;  // It waits in the back end's queue, and its origin has been told so.
    std::string backendReason;
    WallTime backendStart;
    Seconds extendTo{};  // Not 0: the runner is to be given this limit.
    bool outlivedReservation = false;
    std::shared_ptr<const Demand>
        demand;  // As worked out when it was placed, until its first launch.
    bool awaitingTrust = false;
    std::uint8_t tries = 0;     // Of Prepare, then of Launch.
    std::uint8_t problems = 0;  // In a row.
    std::string lastProblem;
    std::optional<SteadyTime> launchedAt;
    std::optional<Intent> told = Intent::Run;
    std::vector<std::int32_t> signals;
    std::optional<SteadyTime> goneSince;  // Since when a runner with no result has been missing.
    std::optional<SteadyTime> killedAt;   // When such a runner was told to end, in case it lives.
    bool sawOutage = false;               // The back end has not always answered for it.
    std::optional<SteadyTime> idleSince;  // Since when it has been active there without a claim.
    std::optional<SteadyTime> wakeAt;     // No order is given before.
    // Once the gateway holds the claim, the attempt is given back with this, or ends with that.
    std::optional<Verdict> refusal;
    std::optional<RunResult> cancellation;
  };

  struct Entry {
    Attempt attempt;
    std::shared_ptr<const JobClass> jobClass;  // With the local account and the receiving queue.
    QueuePosition position;
    bool inBacklog = false;
    std::optional<std::string> countedIn;  // The BACKEND_QUEUE whose hosts it is taken from.
    std::optional<Hold> hold;
    Drive drive;

    [[nodiscard]] bool isStaging() const {
      return drive.staging && attempt.execution.phase == Phase::Starting;
    }
    // Its command may have begun, and the news of that is on its way.
    [[nodiscard]] bool isAboutToRun() const {
      return attempt.execution.phase == Phase::Starting &&
             (drive.inFlight == OrderKind::Launch || drive.active);
    }
  };

  // By job before epoch, which is the order of a listing.
  struct ListingOrder {
    bool operator()(const AttemptKey& a, const AttemptKey& b) const {
      return std::tie(a.origin, a.id, a.index, a.epoch, a.attempt) <
             std::tie(b.origin, b.id, b.index, b.epoch, b.attempt);
    }
  };
  using Entries = std::map<AttemptKey, Entry, ListingOrder>;

  Executor(Context& context, MessageRouter& router) : context_(context), router_(router) {}

  void restore(Attempt attempt);
  // Before start(): one of this cluster's own attempts that only the spool knew of.
  void takeStray(const JobManifest& manifest);
  // After the last restore(): takes up the work that was under way.
  void start();

  // One of this cluster's own jobs, for which the scheduler has found room, or a place to wait.
  void startOwn(Forward forward, bool toWait);
  // The same for a received job from the backlog. Returns its job class, with the tasks it was
  // given.
  std::shared_ptr<const JobClass> startReceived(QueuePosition position, const Route& route);
  // After scheduling: tells the origins which new jobs wait, and gives back those that may not.
  void answerNewcomers();

  void apply(const std::string& origin, Forward forward, std::vector<Content> contents);
  void apply(const std::string& origin, const Control& control);
  void apply(const std::string& origin, const Release& release);
  void apply(const std::string& origin, const Inquiry& inquiry);
  ControlOutcome control(const AttemptKey& key, const Command& command);
  // Gives back a silent origin's waiting jobs, and counts them, and releases its ended ones.
  std::uint64_t abandon(const std::string& origin);

  // `exists` is false if the name service knows no such account, and unset if it failed.
  void accountLookedUp(const std::string& name, std::optional<bool> exists);
  void contentFetched(const Fetch& fetch, std::optional<std::string> bytes);
  void staged(const AttemptKey& key, std::optional<StagingFault> fault);
  void observe(const Observation& observation);
  // The back end's latest figures count the jobs that have started. Returns whether there were any.
  bool noteCapacity();
  // Gives back the waiting jobs that the rules no longer admit.
  void rulesChanged();
  // Suspends the jobs whose RUN_WINDOW has closed, and resumes those whose has opened.
  void followRunWindows();
  // Ends or gives back the jobs whose reservation is not on.
  void followReservations();
  // After scheduling, so that the plans are fresh: decides on the run limits that are nearly up.
  void extendRunLimits();

  // An origin's attempts start only once it has confirmed that neither store was rewound.
  void trust(const std::string& origin);
  void beginReconciling(const std::string& origin);
  // Goes on with the attempts that waited for trust.
  void resume(const std::string& origin);

  // Adds every attempt to the limits and the shares, which have been cleared.
  void recountLimits();
  // Acts on the delays that are over.
  void wake();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;
  // Ends the turn: stores the attempts that changed.
  void flush();

  [[nodiscard]] const Entries& entries() const { return entries_; }
  [[nodiscard]] const Entry* find(const AttemptKey& key) const;
  // The received job's attempt that has not been given back, or null.
  [[nodiscard]] const Entry* find(const JobRef& job) const;
  // The same for the elements of a received array.
  [[nodiscard]] std::vector<const Entry*> elementsOf(const JobRef& array) const;
  [[nodiscard]] const Entry& entryAt(QueuePosition position) const {
    return *byArrival_.at(position.arrival);
  }
  // Those that wait in the back end's queue.
  [[nodiscard]] const std::set<AttemptKey>& queued() const { return queued_; }
  // The slots that jobs will take as soon as their accounts have been looked up.
  [[nodiscard]] std::uint64_t promisedSlots() const { return promisedSlots_; }
  // A received job, without its verdicts.
  [[nodiscard]] JobView view(const Entry& entry) const;
  [[nodiscard]] Verdict whyWaiting(const Entry& entry) const;

 private:
  // Every change to an attempt goes through here, so that no counter can miss one.
  template <class Mutate>
  void update(Entry& entry, Mutate mutate) {
    count(entry, Sign::Remove);
    mutate();
    count(entry, Sign::Add);
    changed_.insert(entry.attempt.key);
  }
  void count(Entry& entry, Sign sign);
  void countRoom(Entry& entry);
  void countUse(const Entry& entry, Sign sign);
  void countHold(Entry& entry, Sign sign);
  void countInBacklog(Entry& entry, Sign sign);
  Entry& add(Attempt attempt);
  Entry* findFrom(const std::string& origin, const AttemptKey& key);
  template <class Visit>
  void forEachFrom(const std::string& origin, Visit visit) {
    for (auto entry = entries_.lower_bound({.origin = origin});
         entry != entries_.end() && entry->first.origin == origin; ++entry) {
      visit(entry->second);
    }
  }
  [[nodiscard]] bool isOwn(const Attempt& attempt) const {
    return attempt.key.origin == context_.cluster();
  }
  [[nodiscard]] bool trusts(const Attempt& attempt) const {
    return isOwn(attempt) ? attempt.key.id > context_.quarantinedUpTo
                          : trusted_.contains(attempt.key.origin);
  }

  // Intake.
  bool answerFromHistory(const Forward& forward);
  void refuse(const AttemptKey& key, std::optional<Verdict> refusal);
  void findAccount(Entry& entry);
  void admit(Entry& entry, const Account& account);
  [[nodiscard]] std::optional<Verdict> refusalOf(const Attempt& attempt) const;
  [[nodiscard]] bool isOverBacklog(const JobClass& jobClass) const;

  // Life cycle.
  void follow(Entry& entry, const Control& control, bool askedHere);
  void enter(Entry& entry, Execution execution);
  void giveBack(Entry& entry, std::optional<Verdict> refusal, Sight declined = Sight::Untested);
  void doubt(Entry& entry);
  void end(Entry& entry, RunResult result);
  void noteQueued(Entry& entry, std::string reason);
  void report(const Entry& entry);
  void logOutcome(const AttemptKey& key, const Execution& execution);

  // Time: run limits, windows and reservations.
  [[nodiscard]] Millis timeRun(const Attempt& attempt) const;
  [[nodiscard]] std::optional<Millis> timeToDecide(const Entry& entry) const;
  void watchRunLimit(const Entry& entry, Millis atLeast = {});
  void decideRunLimit(Entry& entry);
  [[nodiscard]] bool isInTheWay(const Entry& entry, const QueueConfig& queue, Seconds more) const;
  void observeExtension(Entry& entry, const Observation& observation);
  [[nodiscard]] bool isPaused(const Attempt& attempt) const;

  // Driving the runner.
  void drive(Entry& entry);
  void driveUnprepared(Entry& entry);
  void driveUnclaimed(Entry& entry);
  void driveClaimed(Entry& entry);
  bool awaitTrust(Entry& entry);
  void give(Entry& entry, Order order);
  void delay(Entry& entry, std::optional<Millis> duration);
  [[nodiscard]] std::shared_ptr<const Demand> demandOf(JobClass jobClass,
                                                       const std::optional<Extension>& extension,
                                                       bool lessOthers) const;
  void launch(Entry& entry);
  [[nodiscard]] std::shared_ptr<const JobManifest> manifestFor(const Entry& entry) const;
  void countProblems(Entry& entry, const Observation& observation, bool answers);
  void observePrepare(Entry& entry, const Observation& observation);
  void observeSpool(Entry& entry, const Observation& observation);
  void treatAsPrepared(Entry& entry);
  void treatAsNew(Entry& entry);
  void observeUnclaimed(Entry& entry, const Observation& observation);
  void watchForPhantom(Entry& entry);
  void observeClaimed(Entry& entry, const Observation& observation);
  void watchForLoss(Entry& entry, const Observation& observation);
  bool hasEndedForSure(Entry& entry, const Observation& observation);

  Context& context_;
  MessageRouter& router_;
  Entries entries_;
  std::set<AttemptKey> changed_;
  std::set<std::string, std::less<>> trusted_;

  std::uint64_t arrivals_ = 0;
  std::map<std::uint64_t, Entry*> byArrival_;  // Those in the backlog, by arrival.
  std::vector<AttemptKey> newcomers_;
  std::set<AttemptKey> queued_;
  std::set<AttemptKey> justStarted_;
  std::uint64_t promisedSlots_ = 0;

  std::map<std::string, std::vector<AttemptKey>> awaitingAccount_;
  std::map<std::string, SteadyTime> accountsFreshUntil_;
  std::set<std::pair<SteadyTime, AttemptKey>> wakeUps_;
  std::set<std::pair<SteadyTime, AttemptKey>> limitsDue_;  // Some may be out of date.
};

}  // namespace ferry
