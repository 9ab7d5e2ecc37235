// The executor's side of reconciling; see origin/origin_reconciler.h. It lists what it holds of an
// origin's jobs, and starts none of them until the origin has answered.
#pragma once

#include "gateway/core/executor/attempt_intake.h"

namespace ferry {

class ExecutorReconciler {
 public:
  ExecutorReconciler(const Ledger& ledger, MessageRouter& router, AttemptTable& attempts,
                     AttemptLifecycle& lifecycle, AttemptDriver& driver)
      : ledger_(ledger),
        router_(router),
        attempts_(attempts),
        lifecycle_(lifecycle),
        driver_(driver) {}

  void begin(const std::string& origin);
  // Lists those of the jobs that have run here and been released.
  void apply(const std::string& origin, const Inquiry& inquiry);

  // The link has settled, with or without reconciling, so the origin's attempts may start.
  void trust(const std::string& origin);
  // Goes on with the origin's attempts that could not start. For this cluster's own, that is after
  // a quarantine.
  void resume(const std::string& origin);

 private:
  const Ledger& ledger_;
  MessageRouter& router_;
  AttemptTable& attempts_;
  AttemptLifecycle& lifecycle_;
  AttemptDriver& driver_;
};

}  // namespace ferry
