// Gets an attempt's runner started once, keeps it to its intent, and learns how it ended. Nothing
// is taken on trust: each step follows from what the spool and the back end were seen to say.
#include <algorithm>
#include <cassert>
#include <utility>

#include "gateway/core/executor/executor.h"
#include "gateway/core/scheduling/reservation_manager.h"
#include "gateway/policy/placement/demand.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/job_paths.h"
#include "schema/logic/start_failure.h"

namespace ferry {
namespace {

constexpr std::uint8_t kMaxTries = 3;
constexpr Millis kFirstRetry{100};
constexpr unsigned kMaxDoublings = 8;
// How long a result may take to show in the spool after its runner has gone.
constexpr Seconds kResultGrace{2};
constexpr int kPollsOfGrace = 3;  // The same, for a runner on another machine.
// How long an attempt keeps its slots for an origin that has not been heard since the start.
constexpr Seconds kTrustWait{10};

Millis backOff(unsigned failures) {
  return kFirstRetry * (1U << std::min(failures, kMaxDoublings));
}

bool isClaimed(SpoolState spool) {
  return spool == SpoolState::Claimed || spool == SpoolState::Running ||
         spool == SpoolState::Suspended;
}

bool takesFiles(const Attempt& attempt) {
  return !attempt.sharedFiles &&
         !inputsOf(attempt.key, attempt.spec, attempt.details, attempt.mobility).empty();
}

// That needs only the spool, so it does not wait for a back end that is away.
bool takesBack(const Executor::Entry& entry) {
  return entry.attempt.prepared && entry.attempt.intent != Intent::Run &&
         entry.drive.spool == SpoolState::Unclaimed && entry.drive.problems == 0;
}

Verdict launchFailed(std::string problem) {
  return {.obstacle = Obstacle::LaunchFailed,
          .reason = "The cluster could not launch the job",
          .detail = std::move(problem),
          .remedy = "mend its spool folder or its back end; the job is tried again"};
}

}  // namespace

void Executor::drive(Entry& entry) {
  const Attempt& attempt = entry.attempt;
  const Drive& state = entry.drive;
  if (isOver(attempt.execution.phase) || state.inFlight != OrderKind::Unset || state.wakeAt) return;
  if (attempt.execution.phase == Phase::Unset &&
      (attempt.mayHaveRun || attempt.intent == Intent::Run)) {
    findAccount(entry);
  } else if (attempt.mayHaveRun || (state.unsure && !takesBack(entry))) {
    give(entry, {.kind = OrderKind::Inspect});
  } else if (!attempt.prepared) {
    driveUnprepared(entry);
  } else if (state.spool == SpoolState::Unclaimed) {
    driveUnclaimed(entry);
  } else if (isClaimed(state.spool)) {
    driveClaimed(entry);
  }
}

void Executor::driveUnprepared(Entry& entry) {
  const Attempt& attempt = entry.attempt;
  if (attempt.intent != Intent::Run) return giveBack(entry, std::nullopt);
  if (entry.drive.refusal) return giveBack(entry, entry.drive.refusal);
  if (attempt.execution.phase != Phase::Starting || awaitTrust(entry)) return;
  for (const auto& [part, content] : {std::pair(Part::Script, attempt.spec.script),
                                      std::pair(Part::Environment, attempt.spec.environment)}) {
    if (context_.ledger.hasContent(content)) continue;
    if (!std::exchange(entry.drive.fetching, true))
      context_.turn.fetches.push_back({attempt.key, part, content});
    return;
  }
  give(entry, {.kind = OrderKind::Prepare, .manifest = manifestFor(entry)});
}

void Executor::driveUnclaimed(Entry& entry) {
  Drive& state = entry.drive;
  if (entry.attempt.intent != Intent::Run || state.refusal || state.cancellation) {
    give(entry, {.kind = OrderKind::Revoke});
  } else if (state.launched || awaitTrust(entry)) {
    return;
  } else if (const Attempt& attempt = entry.attempt; takesFiles(attempt) && !attempt.staged) {
    if (!std::exchange(state.staging, true))
      context_.turn.stagings.push_back(
          {attempt.key, *attempt.account, attempt.spec, attempt.details, attempt.mobility});
  } else {
    launch(entry);
  }
}

std::shared_ptr<const Demand> Executor::demandOf(JobClass jobClass,
                                                 const std::optional<Extension>& extension,
                                                 bool lessOthers) const {
  if (!queuesJobs(context_.config())) return nullptr;
  if (extension) jobClass.limits.runTime = extension->limit();
  const LocalCapacity& local = context_.capacity.local;
  const HostPool& pool = local.pool(context_.backendQueueOf(jobClass.queue));
  Hosts hosts = lessOthers ? pool.left() : pool.described();
  const Reservations::Entry* reservation = local.reservations.find(reservationId(jobClass));
  std::vector<HostClass> reserved;
  if (reservation != nullptr)
    hosts.classes = reserved = reservedHosts(reservation->record, hosts.classes);
  std::optional<Demand> demand =
      demandFor(context_.config(), jobClass, hosts, local.backend().hosts);
  if (demand && reservation != nullptr)
    demand->reservation = bookingName(context_, reservation->record);
  return demand ? std::make_shared<const Demand>(std::move(*demand)) : nullptr;
}

void Executor::launch(Entry& entry) {
  Drive& state = entry.drive;
  std::shared_ptr<const Demand> demand = std::exchange(state.demand, nullptr);
  // Hosts that were free before its files came may not be now.
  if (!demand || entry.attempt.staged)
    demand = demandOf(*entry.jobClass, entry.attempt.execution.extension, false);
  if (demand || !queuesJobs(context_.config())) {
    state.launched = true;
    state.launchedAt = state.launchedAt.value_or(context_.now.steady);
    ++state.tries;
    give(entry, {.kind = OrderKind::Launch, .demand = std::move(demand)});
  } else if (!context_.capacity.local.backend().problem.empty()) {
    delay(entry, kResultGrace);
  } else {
    state.refusal = launchFailed("no host there fits it any more");
    give(entry, {.kind = OrderKind::Revoke});
  }
}

void Executor::staged(const AttemptKey& key, std::optional<StagingFault> fault) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || !found->second.isStaging()) return;
  Entry& entry = found->second;
  entry.drive.staging = false;
  if (fault) {
    // With the exit code that a runner gives for the same cause, so that placement changes nothing.
    entry.drive.cancellation = {.time = context_.now.wall,
                                .hasExitCode = true,
                                .exitCode = exitCodeBeforeStart(fault->reason),
                                .reason = fault->reason,
                                .message = std::move(fault->message)};
  } else {
    update(entry, [&] { entry.attempt.staged = true; });
  }
  drive(entry);
}

void Executor::driveClaimed(Entry& entry) {
  const Attempt& attempt = entry.attempt;
  Drive& state = entry.drive;
  Intent wanted = attempt.intent == Intent::Recall ? Intent::Run : attempt.intent;
  if (wanted == Intent::Run && isPaused(attempt)) wanted = Intent::Stop;
  if (state.told == wanted && state.signals.empty()) {
    if (state.extendTo > Seconds(0) && wanted != Intent::Kill)
      give(entry, {.kind = OrderKind::Extend, .intent = wanted, .runLimit = state.extendTo});
    return;
  }
  Order order{.kind = OrderKind::Control, .intent = wanted, .killedBy = attempt.killedBy};
  if (wanted == Intent::Kill && attempt.killAtOnce) {
    order.signal = kSignalKill;
    state.signals.clear();
  } else if (!state.signals.empty()) {
    order.signal = state.signals.front();
    state.signals.erase(state.signals.begin());
  }
  state.told = wanted;
  give(entry, std::move(order));
}

bool Executor::awaitTrust(Entry& entry) {
  if (trusts(entry.attempt)) return false;
  delay(entry, kTrustWait);
  entry.drive.awaitingTrust = true;
  return true;
}

void Executor::give(Entry& entry, Order order) {
  const Attempt& attempt = entry.attempt;
  entry.drive.inFlight = order.kind;
  order.key = attempt.key;
  order.account = attempt.account.value_or(Account{});
  order.backendId = attempt.backendId;
  context_.turn.orders.push_back(std::move(order));
}

std::shared_ptr<const JobManifest> Executor::manifestFor(const Entry& entry) const {
  const Attempt& attempt = entry.attempt;
  RunLimits limits = entry.jobClass->limits;
  if (attempt.execution.extension) limits.runTime = attempt.execution.extension->limit();
  const Config& config = context_.config();
  const JobDetails& details = attempt.details;
  const bool discarded = details.output.path == kNullDevice &&
                         (details.error.path.empty() || details.error.path == kNullDevice);
  return std::make_shared<const JobManifest>(JobManifest{
      .key = attempt.key,
      .spec = attempt.spec,
      .details = details,
      .account = attempt.account.value_or(Account{}),
      .cluster = config.cluster,
      .queue = attempt.queue,
      .deliverOutput = discarded || (attempt.sharedFiles && !details.output.path.empty()),
      .exitIfNoWorkDir = config.exitIfNoWorkDir,
      .terminateInterval = config.terminateInterval,
      .siteEnvironment = config.siteEnvironment,
      .adapter = config.adapter.id,
      .memoryControl = config.memoryControl,
      .tasks = entry.jobClass->tasks,
      .limits = limits,
      .filesTravel = !attempt.sharedFiles,
      .mobility = attempt.mobility,
      .sight = attempt.sharedFiles ? Sight::Same : Sight::Untested});
}

void Executor::delay(Entry& entry, std::optional<Millis> duration) {
  std::optional<SteadyTime>& wakeAt = entry.drive.wakeAt;
  entry.drive.awaitingTrust = false;
  if (wakeAt) wakeUps_.erase({*wakeAt, entry.attempt.key});
  wakeAt.reset();
  if (!duration) return;
  wakeAt = context_.now.steady + *duration;
  wakeUps_.emplace(*wakeAt, entry.attempt.key);
}

void Executor::wake() {
  while (!wakeUps_.empty() && wakeUps_.begin()->first <= context_.now.steady) {
    Entry& entry = entries_.at(wakeUps_.begin()->second);
    assert(entry.drive.wakeAt == wakeUps_.begin()->first);
    if (entry.drive.awaitingTrust) entry.drive.refusal = whyWaiting(entry);
    delay(entry, std::nullopt);
    drive(entry);
  }
}

std::optional<SteadyTime> Executor::deadline() const {
  std::optional<SteadyTime> first;
  for (const auto* due : {&wakeUps_, &limitsDue_}) {
    if (!due->empty()) first = earlier(first, due->begin()->first);
  }
  return first;
}

void Executor::observe(const Observation& observation) {
  const auto found = entries_.find(observation.key);
  if (found == entries_.end()) return;
  Entry& entry = found->second;
  Drive& state = entry.drive;
  const bool answers =
      observation.answers != OrderKind::Unset && observation.answers == state.inFlight;
  if (answers) state.inFlight = OrderKind::Unset;
  if (isOver(entry.attempt.execution.phase)) return;
  if (!observation.problem.empty()) state.lastProblem = observation.problem;
  state.active = observation.backend == BackendState::Active;
  state.sawOutage |=
      observation.backend == BackendState::Unknown && observation.answers != OrderKind::Prepare;
  if (observation.answers == OrderKind::Prepare) {
    if (answers) observePrepare(entry, observation);
  } else if (entry.attempt.prepared || (answers && entry.attempt.mayHaveRun)) {
    if (answers && observation.answers == OrderKind::Extend) observeExtension(entry, observation);
    countProblems(entry, observation, answers);
    observeSpool(entry, observation);
  }
  drive(entry);
}

void Executor::countProblems(Entry& entry, const Observation& observation, bool answers) {
  Drive& state = entry.drive;
  if (!observation.problem.empty() || observation.spool == SpoolState::Unknown) {
    state.unsure = true;
    if (observation.answers == OrderKind::Control) {
      state.told.reset();
      state.killedAt.reset();
    }
    delay(entry, backOff(state.problems));
    if (state.problems < kMaxDoublings) ++state.problems;
  } else if (answers) {
    if (observation.answers == OrderKind::Inspect) state.unsure = false;
    if (observation.answers == OrderKind::Control && state.killedAt)
      state.killedAt = context_.now.steady;
    if (observation.answers != OrderKind::Inspect || state.told) state.problems = 0;
  }
}

void Executor::observePrepare(Entry& entry, const Observation& observation) {
  Drive& state = entry.drive;
  if (observation.problem.empty()) {
    // Stored before the launch leaves, so the folder is never made again for a second runner.
    update(entry, [&] { entry.attempt.prepared = true; });
    state.spool = SpoolState::Unclaimed;
    state.tries = 0;
  } else if (++state.tries < kMaxTries) {
    delay(entry, backOff(state.tries));
  } else {
    giveBack(entry, launchFailed(observation.problem));
  }
}

void Executor::observeSpool(Entry& entry, const Observation& observation) {
  Attempt& attempt = entry.attempt;
  if (observation.spool == SpoolState::Unknown) return;
  if (attempt.mayHaveRun) {
    if (observation.spool == SpoolState::Missing) return treatAsNew(entry);
    treatAsPrepared(entry);
  }
  if (!observation.backendId.empty() && observation.backendId != attempt.backendId) {
    attempt.backendId = observation.backendId;
    changed_.insert(attempt.key);
  }
  if (observation.spool == SpoolState::Finished && observation.result) {
    if (observation.start) update(entry, [&] { attempt.execution.start = observation.start; });
    end(entry, *observation.result);
  } else if (observation.spool == SpoolState::Revoked && !isAlive(attempt.execution.phase)) {
    if (entry.drive.cancellation) return end(entry, *entry.drive.cancellation);
    if (observation.declined == Sight::Untested) return giveBack(entry, entry.drive.refusal);
    giveBack(
        entry,
        Verdict{.obstacle = Obstacle::Files, .reason = "The node does not see the job's folders"},
        observation.declined);
  } else if (observation.spool == SpoolState::Unclaimed && !isAlive(attempt.execution.phase)) {
    // A claim is never given up, so after one this is old news.
    if (!isClaimed(entry.drive.spool)) observeUnclaimed(entry, observation);
  } else {
    if (isClaimed(observation.spool)) observeClaimed(entry, observation);
    watchForLoss(entry, observation);
  }
}

void Executor::treatAsPrepared(Entry& entry) {
  Attempt& attempt = entry.attempt;
  update(entry, [&] {
    attempt.mayHaveRun = false;
    attempt.prepared = true;
    attempt.execution.phase = Phase::Starting;
    // Its slots may have gone to others, so it is not launched now if it has not been.
    if (attempt.intent == Intent::Run) attempt.intent = Intent::Recall;
  });
}

void Executor::treatAsNew(Entry& entry) {
  update(entry, [&] { entry.attempt.mayHaveRun = entry.attempt.prepared = false; });
  delay(entry, std::nullopt);
  entry.drive = {};
  newcomers_.push_back(entry.attempt.key);
  if (auto refusal = refusalOf(entry.attempt)) giveBack(entry, std::move(refusal));
}

void Executor::observeUnclaimed(Entry& entry, const Observation& observation) {
  Drive& state = entry.drive;
  state.spool = SpoolState::Unclaimed;
  if (!state.active) state.idleSince.reset();
  if (observation.backend == BackendState::Cancelled) {
    state.cancellation = {.time = context_.now.wall,
                          .reason = EndReason::Backend,
                          .message = observation.backendReason};
  } else if (observation.backend == BackendState::Absent) {
    if (!observation.backendReason.empty()) state.lastProblem = observation.backendReason;
    // Another cluster may have a worker that is awake.
    if (state.tries >= kMaxTries || observation.workerFailed)
      state.refusal = launchFailed(state.lastProblem);
    if (std::exchange(state.launched, false) && !state.refusal) delay(entry, backOff(state.tries));
  } else if (observation.backend != BackendState::Unknown) {
    state.launched = true;
    context_.offerChanged |=
        std::exchange(state.backendStart, observation.backendStart) != observation.backendStart;
    if (observation.backend == BackendState::Pending && !observation.backendReason.empty())
      noteQueued(entry, observation.backendReason);
    if (state.active) watchForPhantom(entry);
  } else if (observation.answers == OrderKind::Inspect && !state.unsure) {
    state.unsure = true;
    delay(entry, kResultGrace);
  }
}

// A scheduler that dies between choosing a job's hosts and telling them comes back sure that the
// job runs. Without an outage the cause is a slow prolog, which is waited for.
void Executor::watchForPhantom(Entry& entry) {
  Drive& state = entry.drive;
  const Config& config = context_.config();
  if (!queuesJobs(config) || !(state.sawOutage || state.fromDisk) || state.refusal) return;
  if (!state.idleSince) state.idleSince = context_.now.steady;
  if (context_.now.steady >= *state.idleSince + kPollsOfGrace * config.backend.pollInterval) {
    state.refusal = launchFailed("its scheduler took it for running, but it never started");
  } else {
    state.unsure = true;
    if (!state.wakeAt) delay(entry, kResultGrace);
  }
}

void Executor::observeClaimed(Entry& entry, const Observation& observation) {
  entry.drive.spool = observation.spool;
  if (observation.spool == SpoolState::Claimed) return;
  Execution execution = entry.attempt.execution;
  const bool stopped = observation.spool == SpoolState::Suspended;
  const bool byWindow = stopped && entry.attempt.intent != Intent::Stop &&
                        (isPaused(entry.attempt) || execution.byRunWindow);
  const bool byUser = stopped && !byWindow;
  // While the back end does not answer, its last word stands.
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
  // The start won its race with the recall.
  if (entry.attempt.intent == Intent::Recall) entry.attempt.intent = Intent::Run;
  if (byUser && entry.attempt.intent == Intent::Run) entry.drive.told.reset();
  enter(entry, std::move(execution));
}

// A back end may give up on a node that still runs the job and still reads the spool. So before a
// job can run again, its runner is told to kill it, and is given the time to read that.
bool Executor::hasEndedForSure(Entry& entry, const Observation& observation) {
  Drive& state = entry.drive;
  if (!queuesJobs(context_.config()) || !entry.attempt.spec.rerunnable ||
      !isClaimed(observation.spool))
    return true;
  if (state.killedAt) return context_.now.steady >= *state.killedAt + kResultGrace;
  state.killedAt = context_.now.steady;
  give(entry, {.kind = OrderKind::Control,
               .intent = Intent::Kill,
               .killedBy = EndReason::Lost,
               .signal = kSignalKill});
  return false;
}

// The attempt may have started and shows no result. It is lost once its runner has been gone for
// a while, and not before: silence means unknown.
void Executor::watchForLoss(Entry& entry, const Observation& observation) {
  Drive& state = entry.drive;
  const bool cancelled = observation.backend == BackendState::Cancelled;
  const bool gone = cancelled || observation.backend == BackendState::Absent;
  if (!gone && observation.backend != BackendState::Unknown) state.goneSince.reset();
  if (!gone && !state.goneSince && isClaimed(observation.spool)) return;
  if (gone && !state.goneSince) state.goneSince = context_.now.steady;
  const Config& config = context_.config();
  const Seconds grace =
      queuesJobs(config) ? kPollsOfGrace * config.backend.pollInterval : kResultGrace;
  const bool graceOver = state.goneSince && context_.now.steady >= *state.goneSince + grace;
  if (gone && graceOver && observation.answers == OrderKind::Inspect &&
      observation.problem.empty() && hasEndedForSure(entry, observation)) {
    const std::string_view cause = isClaimed(observation.spool)
                                       ? "its runner ended without a result"
                                       : "its spool folder is gone or damaged";
    EndReason reason = cancelled ? EndReason::Backend : EndReason::Lost;
    // A back end ends a job that it has suspended by killing the runner too.
    if (queuesJobs(config) && entry.attempt.intent == Intent::Kill) reason = entry.attempt.killedBy;
    end(entry, {.time = context_.now.wall,
                .reason = reason,
                .message = observation.backendReason.empty() ? std::string(cause)
                                                             : observation.backendReason,
                // If the store was rewound, the files may hold the output of this very run.
                .delivered = observation.spool == SpoolState::Missing});
  } else {
    state.unsure = true;
    if (!state.wakeAt) delay(entry, kResultGrace);
  }
}

}  // namespace ferry
