// Takes attempts in, from peers and from this cluster's own scheduler, and gives back those that
// may not wait here.
#pragma once

#include "gateway/core/executor/attempt_driver.h"

namespace ferry {

class AttemptIntake {
 public:
  AttemptIntake(const Context& context, Ledger& ledger, const SchedulingTables& tables,
                MessageRouter& router, AttemptTable& attempts, AttemptLifecycle& lifecycle,
                AccountAdmission& admission, AttemptDriver& driver)
      : context_(context),
        ledger_(ledger),
        tables_(tables),
        router_(router),
        attempts_(attempts),
        lifecycle_(lifecycle),
        admission_(admission),
        driver_(driver) {}

  // Stores a peer's attempt or a refusal, and never waits. The Forward is untrusted, and may be a
  // repeat.
  void receive(const std::string& origin, Forward forward, std::vector<Content> contents);
  // One of this cluster's own attempts that was found in the spool and not in the store.
  void takeStray(const JobManifest& manifest);

  // The scheduler has found room here for one of this cluster's own jobs, or with `toWait` a place
  // in the back end's queue.
  void startOwn(Forward forward, bool toWait);
  // The same for a received job in the backlog. Returns its job class, with the tasks that it was
  // given.
  std::shared_ptr<const JobClass> startReceived(QueuePosition position, const Route& route);

  // After scheduling: tells origins which new jobs wait here, and gives back those that may not.
  void answerNewcomers();
  // Gives back the attempts that have not started, and that the rules or the hosts no longer allow.
  void recheckWaiting();
  // The part of that which a change of accounts or groups can affect.
  void recheckAccounts();

 private:
  // For an attempt that waits at this gateway. It leaves any other alone.
  void recheckHeld(AttemptEntry& entry);
  void store(Forward forward, std::string account, bool inDoubt, std::vector<Content> contents);
  [[nodiscard]] Verdict whyNoSlots(const AttemptEntry& entry) const;
  [[nodiscard]] bool isOverBacklog(const JobClass& jobClass) const;

  const Context& context_;
  Ledger& ledger_;
  const SchedulingTables& tables_;
  MessageRouter& router_;
  AttemptTable& attempts_;
  AttemptLifecycle& lifecycle_;
  AccountAdmission& admission_;
  AttemptDriver& driver_;
};

// An attempt that has been released, from the history.
std::optional<Holding> findReleased(const Ledger& ledger, const JobRef& job);

}  // namespace ferry
