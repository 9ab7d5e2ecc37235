// Works out what has become of an attempt from what the spool and the back end were seen to say.
#pragma once

#include "gateway/core/executor/run_limit_extender.h"

namespace ferry {

class AttemptObserver {
 public:
  AttemptObserver(const Context& context, SchedulingTables& tables, AttemptTable& attempts,
                  AttemptLifecycle& lifecycle, AccountAdmission& admission, AttemptDriver& driver,
                  RunLimitExtender& extender)
      : context_(context),
        tables_(tables),
        attempts_(attempts),
        lifecycle_(lifecycle),
        admission_(admission),
        driver_(driver),
        extender_(extender) {}

  // Observations may come out of order, twice, or for an attempt that is gone.
  void observe(const Observation& observation);

 private:
  void countProblems(AttemptEntry& entry, const Observation& observation, bool isAwaitedAnswer);
  void observePrepare(AttemptEntry& entry, const Observation& observation);
  void observeSpool(AttemptEntry& entry, const Observation& observation);
  void observeRevoked(AttemptEntry& entry, const Observation& observation);
  void observeUnclaimed(AttemptEntry& entry, const Observation& observation);
  void observeClaimed(AttemptEntry& entry, const Observation& observation);

  // These settle the doubt about an attempt that may have run.
  void treatAsPrepared(AttemptEntry& entry);
  void treatAsNew(AttemptEntry& entry);

  void watchForStartThatNeverComes(AttemptEntry& entry);
  void watchForLoss(AttemptEntry& entry, const Observation& observation);
  bool hasEndedForSure(AttemptEntry& entry, const Observation& observation);
  void inspectLater(AttemptEntry& entry);

  const Context& context_;
  SchedulingTables& tables_;
  AttemptTable& attempts_;
  AttemptLifecycle& lifecycle_;
  AccountAdmission& admission_;
  AttemptDriver& driver_;
  RunLimitExtender& extender_;
};

}  // namespace ferry
