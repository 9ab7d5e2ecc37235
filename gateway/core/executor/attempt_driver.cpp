#include "gateway/core/executor/attempt_driver.h"

#include <utility>

#include "gateway/core/executor/launch_inputs.h"
#include "schema/logic/content.h"
#include "schema/logic/file_copies.h"
#include "schema/logic/start_failure.h"
#include "schema/logic/verdict_words.h"

namespace ferry {
namespace {

// How long an attempt keeps its slots for an origin that has not been heard since this gateway
// started.
constexpr Seconds kTrustWait{10};

DriveState driveStateOf(const AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  const DriveProgress& drive = entry.drive;
  if (isOver(entry.phase()) || drive.inFlight != OrderKind::Unset || drive.delay)
    return DriveState::Idle;
  if (entry.phase() == Phase::Unset && (attempt.mayHaveRun || attempt.intent == Intent::Run))
    return DriveState::NeedsAccount;
  // Taking the claim back needs only the spool, so it does not wait for a back end that is away.
  const bool canRevokeNow = attempt.prepared && attempt.intent != Intent::Run &&
                            drive.spool == SpoolState::Unclaimed && drive.problemsInARow == 0;
  if (attempt.mayHaveRun || (drive.needsInspection && !canRevokeNow))
    return DriveState::NeedsInspection;
  if (!attempt.prepared) return DriveState::Unprepared;
  if (drive.spool == SpoolState::Unclaimed) return DriveState::Unclaimed;
  return isClaimed(drive.spool) ? DriveState::Claimed : DriveState::Idle;
}

}  // namespace

void AttemptDriver::drive(AttemptEntry& entry) {
  switch (driveStateOf(entry)) {
    case DriveState::NeedsAccount:
      if (const Account* account = admission_.findAccount(entry)) admit(entry, *account);
      return;
    case DriveState::NeedsInspection:
      return giveOrder(entry, {.kind = OrderKind::Inspect});
    case DriveState::Unprepared:
      return driveUnprepared(entry);
    case DriveState::Unclaimed:
      return driveUnclaimed(entry);
    case DriveState::Claimed:
      return driveClaimed(entry);
    case DriveState::Idle:
      return;
  }
}

void AttemptDriver::driveNow(AttemptEntry& entry) {
  entry.drive.delay.reset();
  drive(entry);
}

void AttemptDriver::admit(AttemptEntry& entry, const Account& account) {
  if (std::optional<Verdict> refusal = admission_.admit(entry, account))
    return giveBack(entry, std::move(refusal));
  drive(entry);
}

void AttemptDriver::driveUnprepared(AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  LaunchProgress& progress = entry.drive.launch;
  if (attempt.intent != Intent::Run) return giveBack(entry, std::nullopt);
  if (progress.refusal) return giveBack(entry, progress.refusal);
  // Until the scheduler has found room for it, the attempt is only Waiting.
  const bool hasSlots = entry.phase() == Phase::Starting;
  if (hasSlots ? awaitTrust(entry) : !attempts_.mayStart(attempt)) return;
  stager_.stage(entry);
  if (!hasSlots || entry.lacksInputs()) return;
  for (const auto& [part, content] : {std::pair(Part::Script, *attempt.spec.script),
                                      std::pair(Part::Environment, *attempt.spec.environment)}) {
    if (ledger_.hasContent(content)) continue;
    if (std::exchange(progress.step, LaunchStep::FetchingContent) != LaunchStep::FetchingContent)
      turn_.fetches.push_back({attempt.key, part, content});
    return;
  }
  giveOrder(entry, {.kind = OrderKind::Prepare, .manifest = manifestOf(context_.config(), entry)});
}

void AttemptDriver::driveUnclaimed(AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  LaunchProgress& progress = entry.drive.launch;
  if (attempt.intent != Intent::Run || progress.refusal || progress.cancellation)
    return giveOrder(entry, {.kind = OrderKind::Revoke});
  if (progress.step == LaunchStep::Submitted || awaitTrust(entry)) return;
  // The release before this one copied the inputs only after it had made the folder.
  if (entry.hasInputs && !attempt.staged) return giveOrder(entry, {.kind = OrderKind::Revoke});
  launch(entry);
}

void AttemptDriver::launch(AttemptEntry& entry) {
  LaunchProgress& progress = entry.drive.launch;
  std::shared_ptr<const Demand> demand = std::exchange(progress.demand, nullptr);
  // Hosts that were free before its files came may be taken by now.
  if (!demand || entry.attempt.staged)
    demand = demandOf(context_, tables_, ledger_, *entry.jobClass,
                      entry.attempt.execution.extension, DemandHosts::AsDescribed);
  if (demand || !queuesJobs(context_.config())) {
    progress.step = LaunchStep::Submitted;
    progress.firstSubmitted = progress.firstSubmitted.value_or(context_.now().steady);
    ++progress.tries;
    giveOrder(entry, {.kind = OrderKind::Launch, .demand = std::move(demand)});
  } else if (!tables_.capacity.local.backend().problem.empty()) {
    // While the back end does not answer, its hosts are not known.
    delay(entry, kResultGrace);
  } else {
    progress.refusal = because(Cause::NoHostFitsAnyMore);
    giveOrder(entry, {.kind = OrderKind::Revoke});
  }
}

void AttemptDriver::driveClaimed(AttemptEntry& entry) {
  const Attempt& attempt = entry.attempt;
  RunnerRequests& runner = entry.drive.runner;
  // It is too late for a recall.
  Intent wanted = attempt.intent == Intent::Recall ? Intent::Run : attempt.intent;
  if (wanted == Intent::Run && isPaused(context_.rules(), attempt)) wanted = Intent::Stop;
  if (runner.told == wanted && runner.signals.empty()) {
    if (runner.extendTo > Seconds(0) && wanted != Intent::Kill)
      giveOrder(entry, {.kind = OrderKind::Extend, .intent = wanted, .runLimit = runner.extendTo});
    return;
  }
  Order order{.kind = OrderKind::Control, .intent = wanted, .killedBy = attempt.killedBy};
  if (wanted == Intent::Kill && attempt.killAtOnce) {
    order.signal = kSignalKill;
    runner.signals.clear();
  } else if (!runner.signals.empty()) {
    order.signal = runner.signals.front();
    runner.signals.erase(runner.signals.begin());
  }
  runner.told = wanted;
  giveOrder(entry, std::move(order));
}

bool AttemptDriver::awaitTrust(AttemptEntry& entry) {
  if (attempts_.mayStart(entry.attempt)) return false;
  delay(entry, kTrustWait, Delay::Purpose::AwaitTrust);
  return true;
}

void AttemptDriver::giveOrder(AttemptEntry& entry, Order order) {
  const Attempt& attempt = entry.attempt;
  entry.drive.inFlight = order.kind;
  order.key = attempt.key;
  order.account = attempt.account.value_or(Account{});
  order.backendId = attempt.backendId;
  turn_.orders.push_back(std::move(order));
}

void AttemptDriver::giveBack(AttemptEntry& entry, std::optional<Verdict> refusal,
                             FolderVisibility declined) {
  const Attempt& attempt = entry.attempt;
  // The store may have been rewound, so its word that the attempt was never prepared is checked in
  // the spool first.
  if (entry.drive.restored && !attempt.prepared && !attempt.mayHaveRun) {
    lifecycle_.doubt(entry);
    if (attempt.intent == Intent::Run)
      attempts_.update(entry, [](Attempt& record) { record.intent = Intent::Recall; });
    return drive(entry);
  }
  lifecycle_.enter(entry, {.phase = Phase::Returned,
                           .account = attempt.execution.account,
                           .refusal = std::move(refusal),
                           .declined = declined});
}

void AttemptDriver::accountLookedUp(const std::string& name, std::optional<bool> exists) {
  // While the name service fails, its last good answer holds.
  const Account* account =
      exists.value_or(true) ? context_.rules().directory.findAccount(name) : nullptr;
  for (AttemptEntry* entry : admission_.lookedUp(name, account != nullptr)) {
    if (entry->phase() != Phase::Unset) continue;
    if (account != nullptr) {
      admit(*entry, *account);
    } else if (entry->attempt.mayHaveRun && !exists) {
      // Without the account the spool cannot be read, and "never started" would be a guess.
      delay(*entry, AccountAdmission::kFreshFor);
    } else {
      giveBack(*entry, because(exists ? Cause::NoAccount : Cause::AccountLookupFailed, name));
    }
  }
}

void AttemptDriver::contentFetched(const Fetch& fetch, std::optional<std::string> bytes) {
  AttemptEntry* entry = attempts_.find(fetch.key);
  if (entry == nullptr) return;
  LaunchStep& step = entry->drive.launch.step;
  if (step == LaunchStep::FetchingContent) step = LaunchStep::Ready;
  if (entry->phase() != Phase::Starting || entry->attempt.prepared) return;
  if (bytes && contentRefOf(*bytes) == fetch.content)
    ledger_.offerContent({fetch.content.hash, std::move(*bytes)});
  if (ledger_.hasContent(fetch.content)) {
    drive(*entry);
  } else if (entry->drive.inFlight == OrderKind::Unset) {
    giveBack(*entry, because(Cause::ContentNotFetched));
  }
}

void AttemptDriver::staged(const AttemptKey& key, Staged outcome) {
  AttemptEntry* entry = attempts_.find(key);
  if (entry == nullptr || !entry->isStaging()) return;
  if (outcome.lackOfRoom)
    return giveBack(*entry, because(Cause::SpoolLacksRoom, *outcome.lackOfRoom));
  if (!outcome.fault) {
    stager_.staged(*entry, outcome.isComplete);
    return drive(*entry);
  }
  // Only giveBack() makes sure that a restored attempt has never started. The job then comes again.
  if (entry->drive.restored) return giveBack(*entry, std::nullopt);
  // The exit code is the one that a runner gives for the same cause, so that placement does not
  // change it.
  lifecycle_.end(*entry, {.time = context_.now().wall,
                          .hasExitCode = true,
                          .exitCode = exitCodeBeforeStart(outcome.fault->reason),
                          .reason = outcome.fault->reason,
                          .message = std::move(outcome.fault->message)});
}

void AttemptDriver::delay(AttemptEntry& entry, Millis duration, Delay::Purpose purpose) {
  const SteadyTime until = context_.now().steady + duration;
  entry.drive.delay = {until, purpose};
  wakeUps_.emplace(until, entry.attempt.key);
}

// Every job is pending for a moment before an idle scheduler starts it, and is not worth recalling
// then.
void AttemptDriver::expectStart(AttemptEntry& entry) {
  std::optional<SteadyTime>& due = entry.drive.launch.startExpectedBy;
  if (due || !queuesJobs(context_.config())) return;
  due = context_.now().steady + context_.config().backend.pollInterval;
  wakeUps_.emplace(*due, entry.attempt.key);
}

void AttemptDriver::noteOverdueStart(AttemptEntry& entry) {
  DriveProgress& progress = entry.drive;
  progress.launch.startExpectedBy.reset();
  const bool waits =
      progress.backend == BackendState::Pending || progress.backend == BackendState::Unknown;
  if (!waits || entry.phase() != Phase::Starting || progress.spool != SpoolState::Unclaimed ||
      progress.launch.step != LaunchStep::Submitted ||
      attempts_.inBackendQueue().contains(entry.attempt.key))
    return;
  lifecycle_.noteQueued(entry, "");
  drive(entry);
}

void AttemptDriver::wake() {
  while (!wakeUps_.empty() && wakeUps_.begin()->first <= context_.now().steady) {
    const auto [time, key] = wakeUps_.extract(wakeUps_.begin()).value();
    AttemptEntry* entry = attempts_.find(key);
    if (entry == nullptr) continue;
    if (entry->drive.launch.startExpectedBy == time) noteOverdueStart(*entry);
    if (!entry->drive.delay || entry->drive.delay->until != time) continue;
    if (entry->drive.delay->purpose == Delay::Purpose::AwaitTrust)
      entry->drive.launch.refusal = attempts_.whyUntrusted(*entry);
    driveNow(*entry);
  }
}

std::optional<SteadyTime> AttemptDriver::deadline() const {
  if (wakeUps_.empty()) return std::nullopt;
  return wakeUps_.begin()->first;
}

}  // namespace ferry
