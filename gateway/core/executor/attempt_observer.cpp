#include "gateway/core/executor/attempt_observer.h"

#include <algorithm>
#include <utility>

#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

constexpr unsigned kMaxDoublings = 8;

Millis retryDelay(unsigned failures) {
  return Millis(100) * (1U << std::min(failures, kMaxDoublings));
}

// How long the spool may lag behind the back end. That is longer where runners are on other
// machines.
Seconds graceOf(const Config& config) {
  constexpr int kPolls = 3;
  return queuesJobs(config) ? kPolls * config.backend.pollInterval : kResultGrace;
}

}  // namespace

void AttemptObserver::observe(const Observation& observation) {
  AttemptEntry* found = attempts_.find(observation.key);
  if (found == nullptr) return;
  AttemptEntry& entry = *found;
  DriveProgress& drive = entry.drive;
  const bool isAwaitedAnswer =
      observation.answers != OrderKind::Unset && observation.answers == drive.inFlight;
  if (isAwaitedAnswer) drive.inFlight = OrderKind::Unset;
  if (isOver(entry.phase())) return;
  if (!observation.problem.empty()) drive.lastProblem = observation.problem;
  drive.backend = observation.backend;
  drive.sawOutage |=
      observation.backend == BackendState::Unknown && observation.answers != OrderKind::Prepare;
  if (observation.answers == OrderKind::Prepare) {
    if (isAwaitedAnswer) observePrepare(entry, observation);
  } else if (entry.attempt.prepared || (isAwaitedAnswer && entry.attempt.mayHaveRun)) {
    if (isAwaitedAnswer && observation.answers == OrderKind::Extend)
      extender_.extended(entry, observation.problem);
    countProblems(entry, observation, isAwaitedAnswer);
    observeSpool(entry, observation);
  }
  driver_.drive(entry);
}

void AttemptObserver::countProblems(AttemptEntry& entry, const Observation& observation,
                                    bool isAwaitedAnswer) {
  DriveProgress& drive = entry.drive;
  const OrderKind order = observation.answers;
  if (!observation.problem.empty() || observation.spool == SpoolState::Unknown) {
    drive.needsInspection = true;
    if (order == OrderKind::Control) {
      drive.runner.told.reset();
      drive.loss.killedAt.reset();
    }
    driver_.delay(entry, retryDelay(drive.problemsInARow));
    if (drive.problemsInARow < kMaxDoublings) ++drive.problemsInARow;
  } else if (isAwaitedAnswer) {
    if (order == OrderKind::Inspect) drive.needsInspection = false;
    if (order == OrderKind::Control && drive.loss.killedAt)
      drive.loss.killedAt = context_.now().steady;
    // An Inspect that works between two Controls that fail must not shorten the delay.
    if (order != OrderKind::Inspect || drive.runner.told) drive.problemsInARow = 0;
  }
}

void AttemptObserver::observePrepare(AttemptEntry& entry, const Observation& observation) {
  std::uint8_t& tries = entry.drive.launch.tries;
  if (observation.problem.empty()) {
    // This is stored before the launch leaves, so the folder is never made again for a second
    // runner.
    attempts_.update(entry, [&](Attempt& record) {
      record.prepared = true;
      record.staged = entry.hasInputs;
    });
    entry.drive.spool = SpoolState::Unclaimed;
    tries = 0;
  } else if (++tries < kMaxTries) {
    driver_.delay(entry, retryDelay(tries));
  } else {
    driver_.giveBack(entry, because(Cause::LaunchFailed, observation.problem));
  }
}

void AttemptObserver::observeSpool(AttemptEntry& entry, const Observation& observation) {
  if (observation.spool == SpoolState::Unknown) return;
  if (entry.attempt.mayHaveRun) {
    if (observation.spool == SpoolState::Missing) return treatAsNew(entry);
    treatAsPrepared(entry);
  }
  if (!observation.backendId.empty() && observation.backendId != entry.attempt.backendId) {
    entry.attempt.backendId = observation.backendId;
    attempts_.markChanged(entry);
  }
  if (observation.spool == SpoolState::Finished && observation.result) {
    if (observation.start)
      attempts_.update(entry, [&](Attempt& record) { record.execution.start = observation.start; });
    lifecycle_.end(entry, *observation.result);
  } else if (observation.spool == SpoolState::Revoked && !isAlive(entry.phase())) {
    observeRevoked(entry, observation);
  } else if (observation.spool == SpoolState::Unclaimed && !isAlive(entry.phase())) {
    // A claim is never given up, so once one has been seen this observation is out of date.
    if (!isClaimed(entry.drive.spool)) observeUnclaimed(entry, observation);
  } else {
    if (isClaimed(observation.spool)) observeClaimed(entry, observation);
    watchForLoss(entry, observation);
  }
}

void AttemptObserver::treatAsPrepared(AttemptEntry& entry) {
  attempts_.update(entry, [](Attempt& record) {
    record.mayHaveRun = false;
    record.prepared = true;
    record.execution.phase = Phase::Starting;
    // Its slots may have gone to other jobs, so if it has not been launched, it is not launched
    // now.
    if (record.intent == Intent::Run) record.intent = Intent::Recall;
  });
}

void AttemptObserver::treatAsNew(AttemptEntry& entry) {
  attempts_.update(entry, [&](Attempt& record) {
    record.mayHaveRun = record.prepared = record.staged = false;
    entry.drive = {};
  });
  admission_.addNewcomer(entry.attempt.key);
  if (auto refusal = admission_.recheck(entry.attempt)) driver_.giveBack(entry, std::move(refusal));
}

void AttemptObserver::observeRevoked(AttemptEntry& entry, const Observation& observation) {
  const LaunchProgress& launch = entry.drive.launch;
  if (launch.cancellation) return lifecycle_.end(entry, *launch.cancellation);
  if (observation.declinedFor != Cause::Unlisted)
    return driver_.giveBack(entry, because(observation.declinedFor));
  if (observation.declined == FolderVisibility::Untested)
    return driver_.giveBack(entry, launch.refusal);
  driver_.giveBack(entry, because(Cause::NodeDoesNotSeeFolders), observation.declined);
}

void AttemptObserver::observeUnclaimed(AttemptEntry& entry, const Observation& observation) {
  DriveProgress& drive = entry.drive;
  LaunchProgress& launch = drive.launch;
  drive.spool = SpoolState::Unclaimed;
  if (observation.backend != BackendState::Active) launch.activeWithoutClaimSince.reset();
  switch (observation.backend) {
    case BackendState::Cancelled:
      launch.cancellation = {.time = context_.now().wall,
                             .reason = EndReason::Backend,
                             .message = observation.backendReason};
      return;
    case BackendState::Absent:
      if (!observation.backendReason.empty()) drive.lastProblem = observation.backendReason;
      // A worker that did not boot is not waited for again, since another cluster may have one that
      // is awake.
      if (launch.tries >= kMaxTries || observation.workerFailed)
        launch.refusal = because(Cause::LaunchFailed, drive.lastProblem);
      if (launch.step != LaunchStep::Submitted) return;
      launch.step = LaunchStep::Ready;
      if (!launch.refusal) driver_.delay(entry, retryDelay(launch.tries));
      return;
    case BackendState::Pending:
    case BackendState::Active:
      launch.step = LaunchStep::Submitted;
      if (std::exchange(launch.backendStart, observation.backendStart) != observation.backendStart)
        tables_.changes.readvertise();
      if (observation.backend == BackendState::Active) return watchForStartThatNeverComes(entry);
      if (observation.backendReason.empty() &&
          !attempts_.inBackendQueue().contains(observation.key))
        return driver_.expectStart(entry);
      return lifecycle_.noteQueued(entry, observation.backendReason);
    case BackendState::Unknown:
      if (observation.answers != OrderKind::Inspect || drive.needsInspection) return;
      drive.needsInspection = true;
      return driver_.delay(entry, kResultGrace);
  }
}

// A scheduler that dies between choosing a job's hosts and telling them comes back sure that the
// job runs. Without an outage the cause is a slow prolog, which is waited for.
void AttemptObserver::watchForStartThatNeverComes(AttemptEntry& entry) {
  const Config& config = context_.config();
  LaunchProgress& launch = entry.drive.launch;
  if (!queuesJobs(config) || !(entry.drive.sawOutage || entry.drive.restored) || launch.refusal)
    return;
  const SteadyTime now = context_.now().steady;
  if (!launch.activeWithoutClaimSince) launch.activeWithoutClaimSince = now;
  if (now < *launch.activeWithoutClaimSince + graceOf(config)) return inspectLater(entry);
  launch.refusal = because(Cause::NeverStartedByBackend);
}

void AttemptObserver::observeClaimed(AttemptEntry& entry, const Observation& observation) {
  Attempt& attempt = entry.attempt;
  entry.drive.spool = observation.spool;
  if (observation.spool == SpoolState::Claimed) return;
  Execution execution = attempt.execution;
  const bool stopped = observation.spool == SpoolState::Suspended;
  const bool byWindow = stopped && attempt.intent != Intent::Stop &&
                        (isPaused(context_.rules(), attempt) || execution.byRunWindow);
  const bool byUser = stopped && !byWindow;
  // While the back end does not answer, what it last said holds.
  const bool byBackend = observation.backend == BackendState::Unknown
                             ? execution.suspendedBySystem && !execution.byRunWindow
                             : observation.backendSuspended;
  const bool bySystem = byWindow || (!byUser && byBackend);
  const Phase phase = byUser || bySystem ? Phase::Suspended : Phase::Running;
  if (execution.phase == phase && execution.suspendedBySystem == bySystem &&
      execution.byRunWindow == byWindow)
    return;
  execution.phase = phase;
  execution.suspendedBySystem = bySystem;
  execution.byRunWindow = byWindow;
  if (observation.start) execution.start = observation.start;
  // The runner took the claim before the recall could.
  if (attempt.intent == Intent::Recall)
    attempts_.update(entry, [](Attempt& record) { record.intent = Intent::Run; });
  if (byUser && attempt.intent == Intent::Run) entry.drive.runner.told.reset();
  lifecycle_.enter(entry, std::move(execution));
}

// The attempt may have started, and shows no result. It counts as lost only once the back end has
// said for a whole grace period that its runner is gone. Silence proves nothing.
void AttemptObserver::watchForLoss(AttemptEntry& entry, const Observation& observation) {
  std::optional<SteadyTime>& goneSince = entry.drive.loss.goneSince;
  const Config& config = context_.config();
  const bool cancelled = observation.backend == BackendState::Cancelled;
  const bool gone = cancelled || observation.backend == BackendState::Absent;
  if (!gone && observation.backend != BackendState::Unknown) goneSince.reset();
  if (!gone && !goneSince && isClaimed(observation.spool)) return;
  if (gone && !goneSince) goneSince = context_.now().steady;
  const bool graceIsOver =
      gone && goneSince && context_.now().steady >= *goneSince + graceOf(config);
  const bool isFreshLook = observation.answers == OrderKind::Inspect && observation.problem.empty();
  if (!graceIsOver || !isFreshLook || !hasEndedForSure(entry, observation))
    return inspectLater(entry);

  RunResult result{.time = context_.now().wall,
                   .reason = cancelled ? EndReason::Backend : EndReason::Lost,
                   .message = observation.backendReason};
  if (result.message.empty())
    result.message = isClaimed(observation.spool) ? "its runner ended without a result"
                                                  : "its spool folder is gone or damaged";
  // A back end ends a job that it has suspended by killing the runner too, which then writes no
  // result.
  if (queuesJobs(config) && entry.attempt.intent == Intent::Kill)
    result.reason = entry.attempt.killedBy;
  // If the store was rewound, the user's files may already hold this very run's output, so they are
  // left alone.
  result.delivered = observation.spool == SpoolState::Missing;
  lifecycle_.end(entry, std::move(result));
}

// A back end may give up on a node that still runs the job and still reads the spool. So before a
// job can run again, its runner is told to kill it, and is given the time to read that.
bool AttemptObserver::hasEndedForSure(AttemptEntry& entry, const Observation& observation) {
  if (!queuesJobs(context_.config()) || !entry.attempt.spec.rerunnable ||
      !isClaimed(observation.spool))
    return true;
  std::optional<SteadyTime>& killedAt = entry.drive.loss.killedAt;
  if (killedAt) return context_.now().steady >= *killedAt + kResultGrace;
  killedAt = context_.now().steady;
  driver_.giveOrder(entry, {.kind = OrderKind::Control,
                            .intent = Intent::Kill,
                            .killedBy = EndReason::Lost,
                            .signal = kSignalKill});
  return false;
}

void AttemptObserver::inspectLater(AttemptEntry& entry) {
  entry.drive.needsInspection = true;
  if (!entry.drive.delay) driver_.delay(entry, kResultGrace);
}

}  // namespace ferry
