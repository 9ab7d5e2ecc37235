// Gives the orders that start an attempt's runner once and keep it to the attempt's intent.
//
// drive() looks only at the attempt's present state, so it can be called at any time and as often
// as one likes. Whoever changes an attempt calls it afterwards. No order is assumed to have worked:
// AttemptObserver records what the spool and the back end were seen to say.
#pragma once

#include <set>

#include "gateway/core/executor/account_admission.h"
#include "gateway/core/executor/attempt_lifecycle.h"
#include "gateway/core/executor/input_stager.h"

namespace ferry {

// How often a Prepare or a Launch is tried before the attempt is given back.
inline constexpr std::uint8_t kMaxTries = 3;
// How long a result may take to show in the spool after its runner has gone.
inline constexpr Seconds kResultGrace{2};

class AttemptDriver {
 public:
  AttemptDriver(const Context& context, Turn& turn, Ledger& ledger, const SchedulingTables& tables,
                AttemptTable& attempts, AttemptLifecycle& lifecycle, AccountAdmission& admission,
                InputStager& stager)
      : context_(context),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        attempts_(attempts),
        lifecycle_(lifecycle),
        admission_(admission),
        stager_(stager) {}

  // Takes the attempt's next step, if it has one now.
  void drive(AttemptEntry& entry);
  // The same, without waiting for the end of a delay.
  void driveNow(AttemptEntry& entry);
  void giveOrder(AttemptEntry& entry, Order order);
  // Tells the origin that the attempt never started, and never will. `declined` is a runner's
  // reason.
  void giveBack(AttemptEntry& entry, std::optional<Verdict> refusal,
                FolderVisibility declined = FolderVisibility::Untested);

  // The outcomes of what drive() asked the daemon for. `exists` is absent if the name service
  // failed.
  void accountLookedUp(const std::string& name, std::optional<bool> exists);
  void contentFetched(const Fetch& fetch, std::optional<std::string> bytes);
  void staged(const AttemptKey& key, Staged outcome);

  // Replaces any delay that the attempt has.
  void delay(AttemptEntry& entry, Millis duration, Delay::Purpose purpose = Delay::Purpose::Retry);
  // For an attempt that the back end shows as pending, and gives no reason for.
  void expectStart(AttemptEntry& entry);
  // Drives the attempts whose delays are over, or whose start is overdue.
  void wake();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  void admit(AttemptEntry& entry, const Account& account);
  void driveUnprepared(AttemptEntry& entry);
  void driveUnclaimed(AttemptEntry& entry);
  void driveClaimed(AttemptEntry& entry);
  void launch(AttemptEntry& entry);
  // Returns whether the attempt has to wait.
  bool awaitTrust(AttemptEntry& entry);
  void noteOverdueStart(AttemptEntry& entry);

  const Context& context_;
  Turn& turn_;
  Ledger& ledger_;
  const SchedulingTables& tables_;
  AttemptTable& attempts_;
  AttemptLifecycle& lifecycle_;
  AccountAdmission& admission_;
  InputStager& stager_;
  // The ends of the delays, and the times of expected starts. One that was cut short or replaced
  // stays here, and is passed over.
  std::set<std::pair<SteadyTime, AttemptKey>> wakeUps_;
};

// Whether the RUN_WINDOW of the attempt's queue is closed, here or at its origin.
inline bool isPaused(const Rules& rules, const Attempt& attempt) {
  return attempt.paused || rules.pausedQueues.contains(attempt.queue);
}

}  // namespace ferry
