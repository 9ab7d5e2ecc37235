// Changes what is wanted of an attempt, as its origin, a user of this cluster or the clock asks.
#pragma once

#include "gateway/core/executor/attempt_intake.h"

namespace ferry {

class AttemptController {
 public:
  AttemptController(const Context& context, const SchedulingTables& tables, AttemptTable& attempts,
                    AttemptLifecycle& lifecycle, AttemptDriver& driver, AttemptIntake& intake)
      : context_(context),
        tables_(tables),
        attempts_(attempts),
        lifecycle_(lifecycle),
        driver_(driver),
        intake_(intake) {}

  void apply(const std::string& origin, const Control& control);
  void apply(const std::string& origin, const Release& release);
  // For a command of one of this cluster's users. The attempt must exist.
  ControlOutcome control(const AttemptKey& key, const Command& command);
  // For `ferry abandon`: gives back the origin's waiting jobs and releases its ended ones. Returns
  // how many were given back.
  std::uint64_t abandon(const std::string& origin);

  // Suspends the jobs whose RUN_WINDOW has closed, and resumes those whose has opened.
  void followRunWindows();
  // Ends or gives back the jobs whose reservation is not active.
  void followReservations();

 private:
  enum class Requester : std::uint8_t { Origin, ThisCluster };

  void follow(AttemptEntry& entry, const Control& control, Requester requester);

  const Context& context_;
  const SchedulingTables& tables_;
  AttemptTable& attempts_;
  AttemptLifecycle& lifecycle_;
  AttemptDriver& driver_;
  AttemptIntake& intake_;
};

}  // namespace ferry
