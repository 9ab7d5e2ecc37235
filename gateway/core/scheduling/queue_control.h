// Decides which queues take and start jobs: by `badmin qclose` and its like, by `ferry drain`, and
// by DISPATCH_WINDOW and RUN_WINDOW. It is the only part that changes those states in the Rules.
#pragma once

#include "gateway/core/executor/attempt_controller.h"
#include "gateway/core/origin/dispatcher.h"

namespace ferry {

class QueueControl {
 public:
  QueueControl(const Context& context, Rules& rules, Turn& turn, Ledger& ledger,
               SchedulingTables& tables, Dispatcher& dispatcher, AttemptIntake& intake,
               AttemptController& attemptController)
      : context_(context),
        rules_(rules),
        turn_(turn),
        ledger_(ledger),
        tables_(tables),
        dispatcher_(dispatcher),
        intake_(intake),
        attemptController_(attemptController) {}

  // Puts the states of the stored Identity in force.
  void restore();

  // The caller of either must have been found to be an administrator. drain() returns the refusal,
  // if there is one.
  ReplyBody control(const std::string& admin, const ControlQueues& request);
  std::optional<Failure> drain(const std::string& admin, const Drain& request);

  // Opens and closes the queues' time windows. Call it before scheduling.
  void followWindows();
  [[nodiscard]] std::optional<SteadyTime> deadline() const;

 private:
  void store();
  // Acts on a change in which queues take or start jobs. It recalls or gives back the waiting jobs
  // that a stop affects.
  void followStates();

  const Context& context_;
  Rules& rules_;
  Turn& turn_;
  Ledger& ledger_;
  SchedulingTables& tables_;
  Dispatcher& dispatcher_;
  AttemptIntake& intake_;
  AttemptController& attemptController_;
  // The configuration and the minute of the week at which the windows were last evaluated.
  std::shared_ptr<const Config> config_;
  std::chrono::minutes minute_{};
  bool hasWindows_ = false;
};

}  // namespace ferry
