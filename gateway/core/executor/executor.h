// The parts that run attempts on this cluster, for itself and for its peers. Each uses only those
// above it.
#pragma once

#include "gateway/core/executor/attempt_controller.h"
#include "gateway/core/executor/attempt_observer.h"
#include "gateway/core/executor/executor_reconciler.h"
#include "gateway/core/executor/input_stager.h"

namespace ferry {

struct Executor {
  Executor(const Context& context, Turn& turn, Ledger& ledger, SchedulingTables& tables,
           MessageRouter& router, const Quarantine& quarantine)
      : attempts(context, turn, ledger, tables, quarantine),
        lifecycle(context, turn, ledger, tables, router, attempts),
        admission(context, turn, attempts),
        stager(context, turn, tables, router, attempts, lifecycle, admission),
        driver(context, turn, ledger, tables, attempts, lifecycle, admission, stager),
        extender(context, turn, tables, attempts, lifecycle, driver),
        observer(context, tables, attempts, lifecycle, admission, driver, extender),
        intake(context, ledger, tables, router, attempts, lifecycle, admission, driver),
        controller(context, tables, attempts, lifecycle, driver, intake),
        reconciler(ledger, router, attempts, lifecycle, driver) {}

  // After the last restore: takes up the work that was under way.
  void start() {
    for (AttemptEntry* entry : attempts.sentBy()) {
      extender.watch(*entry);
      driver.drive(*entry);
    }
  }

  [[nodiscard]] std::optional<SteadyTime> deadline() const {
    return earliestDeadline(stager, driver, extender);
  }

  AttemptTable attempts;
  AttemptLifecycle lifecycle;
  AccountAdmission admission;
  InputStager stager;
  AttemptDriver driver;
  RunLimitExtender extender;
  AttemptObserver observer;
  AttemptIntake intake;
  AttemptController controller;
  ExecutorReconciler reconciler;
};

}  // namespace ferry
