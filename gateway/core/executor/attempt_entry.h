// One attempt at its executor: its stored record, and what is kept of it only in memory.
#pragma once

#include <optional>
#include <vector>

#include "gateway/core/state/life_cycle.h"
#include "gateway/policy/order/backlog.h"
#include "schema/orders.h"

namespace ferry {

// What AttemptDriver must do next for an attempt. A new attempt passes through these in order, and
// after a restart or a failed order it goes back to NeedsInspection.
enum class DriveState : std::uint8_t {
  NeedsAccount,     // Its account has yet to be looked up and admitted.
  NeedsInspection,  // What the spool and the back end hold is not known, so they must be asked.
  Unprepared,       // It has no folder in the spool yet.
  Unclaimed,        // Its folder is there, and no runner has taken the claim.
  Claimed,          // A runner has the claim.
  Idle,             // It is over, or waits for an answer or for the end of a delay.
};

// The way from a placed attempt to a job in the back end.
enum class LaunchStep : std::uint8_t {
  Ready,            // Nothing is under way.
  FetchingContent,  // Its script or environment is on the way from its origin.
  Submitted,        // The back end has it, as far as is known.
};

struct LaunchProgress {
  LaunchStep step = LaunchStep::Ready;
  std::uint8_t tries = 0;  // First of Prepare, and then of Launch.
  std::shared_ptr<const Demand>
      demand;  // As worked out when it was placed, until its first launch.
  std::optional<SteadyTime> firstSubmitted;
  // Why the back end has not started it, and when it expects to.
  std::string backendReason;
  WallTime backendStart;
  // If the back end has still not started it by then, it counts as waiting there without a reason.
  std::optional<SteadyTime> startExpectedBy;
  // Since when the back end has shown it as running, though no runner has the claim.
  std::optional<SteadyTime> activeWithoutClaimSince;
  // If either is set, the launch is called off. Once the gateway holds the claim, the attempt is
  // given back with the refusal, or ends with the result.
  std::optional<Verdict> refusal;
  std::optional<RunResult> cancellation;
};

enum class InputStep : std::uint8_t {
  NotAsked,
  Copying,
  Cached,  // They have arrived, and some must still be made from the cache.
  Complete,
};

// See input_stager.h. Change it only through AttemptTable::recount().
struct InputProgress {
  InputStep step = InputStep::NotAsked;
  bool isPromised = false;  // Its slots are offered to no peer.
  bool isExpected = false;  // There were free slots for it when the copying began.
  Copied copied;
};

// What a runner has been asked, and has yet to be asked.
struct RunnerRequests {
  std::optional<Intent> told =
      Intent::Run;  // Absent: it is not known, so the runner is told again.
  std::vector<std::int32_t> signals;
  Seconds extendTo{};  // If not zero, the runner is to be given this run limit.
};

// The evidence that a runner has gone without leaving a result.
struct LossEvidence {
  std::optional<SteadyTime> goneSince;
  std::optional<SteadyTime>
      killedAt;  // When it was told to end its job, in case it is alive after all.
};

// See usage/use_reporter.h.
struct UseProgress {
  WallTime stamp;  // The time that the runner gave its latest figures.
  bool isUnsent = false;
};

// No order is given for the attempt until then.
struct Delay {
  enum class Purpose : std::uint8_t {
    Retry,
    AwaitTrust,  // If its origin is still not trusted at the end, the attempt is given back.
  };

  SteadyTime until;
  Purpose purpose = Purpose::Retry;
};

// None of this is stored. After a restart it is found out again.
struct DriveProgress {
  OrderKind inFlight =
      OrderKind::Unset;  // One order at a time, so that answers cannot be confused.
  std::optional<Delay> delay;

  // What was last observed.
  SpoolState spool = SpoolState::Unknown;
  BackendState backend = BackendState::Unknown;
  bool needsInspection = false;
  std::uint8_t problemsInARow = 0;
  std::string lastProblem;

  bool restored =
      false;  // It was read from the store. If that was rewound, it may have gone on since.
  bool sawOutage = false;  // The back end has not always answered for it.
  bool outlivedReservation = false;

  InputProgress inputs;
  LaunchProgress launch;
  RunnerRequests runner;
  LossEvidence loss;
  UseProgress use;
};

struct AttemptEntry {
  Attempt attempt;                           // Change it only through AttemptTable::update().
  std::shared_ptr<const JobClass> jobClass;  // With the local account and the receiving queue.
  bool hasInputs = false;                    // They must be copied from its origin.
  DriveProgress drive;

  // Where AttemptTable has counted it.
  QueuePosition position;
  bool inBacklog = false;
  std::optional<std::string> countedIn;  // The BACKEND_QUEUE from whose hosts its room is taken.
  std::optional<ResourceHold> hold;

  [[nodiscard]] Phase phase() const { return attempt.execution.phase; }
  [[nodiscard]] bool lacksInputs() const {
    return hasInputs && !attempt.prepared && drive.inputs.step != InputStep::Complete;
  }
  // Whether some of its inputs have yet to cross the link.
  [[nodiscard]] bool awaitsInputs() const {
    return lacksInputs() && drive.inputs.step != InputStep::Cached;
  }
  [[nodiscard]] bool isStaging() const {
    return drive.inputs.step == InputStep::Copying && !attempt.prepared && !attempt.mayHaveRun &&
           (phase() == Phase::Waiting || phase() == Phase::Starting);
  }
  // Its command may have begun, and the news of that is on its way.
  [[nodiscard]] bool isAboutToRun() const {
    return phase() == Phase::Starting &&
           (drive.inFlight == OrderKind::Launch || drive.backend == BackendState::Active);
  }
};

inline bool isClaimed(SpoolState spool) {
  return spool == SpoolState::Claimed || spool == SpoolState::Running ||
         spool == SpoolState::Suspended;
}

}  // namespace ferry
