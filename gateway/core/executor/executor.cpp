// An attempt's life cycle.
#include "gateway/core/executor/executor.h"

#include <fmt/core.h>

#include <utility>

#include "gateway/core/peers/quarantine.h"
#include "gateway/policy/placement/demand.h"
#include "gateway/policy/placement/explanation.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/run_use.h"

namespace ferry {
namespace {

// The history has one entry for a received job, which its next attempt here replaces.
std::vector<RunUse> runsBefore(const Ledger& ledger, const AttemptKey& key) {
  if (key.attempt.value <= 1) return {};
  std::optional<JobView> former = ledger.findEnded(key.job());
  if (!former || former->lastAttempt.epoch != key.epoch) return {};
  if (former->lastAttempt.attempt != key.attempt && former->placement && former->result)
    addRun(former->earlierRuns, *former->spec.jobClass, *former->placement, *former->result);
  return std::move(former->earlierRuns);
}

// Without its figures, which programs would read as job ids.
Verdict inBackendQueue(std::string_view name, const std::string& reason) {
  const std::string words = reason.substr(0, reason.find_first_of(",0123456789"));
  return {.obstacle = Obstacle::NoSlots,
          .reason = fmt::format("The job waits in {}'s queue{}", name,
                                words.empty() ? "" : " (" + words + ")"),
          .detail = words == reason ? "" : reason,
          .remedy = fmt::format("wait for {} to start it", name)};
}

}  // namespace

void Executor::restore(Attempt attempt) {
  Entry& entry = add(std::move(attempt));
  entry.drive.unsure = entry.attempt.prepared;
  entry.drive.fromDisk = true;
  if (entry.attempt.intent != Intent::Run || entry.attempt.execution.phase == Phase::Suspended) {
    entry.drive.told.reset();
  }
}

void Executor::start() {
  for (auto& [key, entry] : entries_) {
    watchRunLimit(entry);
    drive(entry);
  }
}

void Executor::startOwn(Forward forward, bool toWait) {
  const std::string& user = forward.spec.jobClass->user;
  const Account* account = context_.rules.directory.findAccount(user);
  const std::string problem =
      account == nullptr ? "Its account is not known" : context_.rules.whyNotServed(*account);
  if (!problem.empty()) {
    refuse(forward.key, Verdict{.obstacle = Obstacle::AccountRefused, .reason = problem});
    return;
  }
  const std::uint32_t tasks = forward.spec.jobClass->maxTasks;
  const std::optional<Extension> extension =
      firstExtension(context_.config(), *forward.spec.jobClass);
  std::shared_ptr<const Demand> demand =
      demandOf(*withTasks(forward.spec.jobClass, tasks), extension, true);
  Entry& entry =
      add({.key = forward.key,
           .spec = forward.spec,
           .details = std::move(forward.details),
           .queue = std::move(forward.queue),
           .sharedFiles = true,
           .received = context_.now.wall,
           .account = *account,
           .execution = {.phase = Phase::Starting, .account = user, .extension = extension},
           .tasks = tasks});
  entry.drive.demand = std::move(demand);
  changed_.insert(forward.key);
  if (toWait) noteQueued(entry, "");
  drive(entry);
}

void Executor::takeStray(const JobManifest& manifest) {
  Entry& entry =
      add({.key = manifest.key,
           .spec = manifest.spec,
           .details = manifest.details,
           .queue = manifest.queue,
           .received = context_.now.wall,
           .account = manifest.account,
           .execution = {.phase = Phase::Starting, .account = manifest.account.name},
           // A user can forge a folder, so one that no runner has claimed is never launched.
           .intent = Intent::Recall,
           .prepared = true,
           .tasks = manifest.tasks});
  entry.drive.unsure = true;
  changed_.insert(manifest.key);
}

std::shared_ptr<const JobClass> Executor::startReceived(QueuePosition position,
                                                        const Route& route) {
  Entry& entry = *byArrival_.at(position.arrival);
  const std::uint32_t tasks = grown(context_.placementInputs(), *entry.jobClass, route).tasks;
  const bool toWait = route.mayWait;
  const std::optional<Extension> extension = firstExtension(context_.config(), *entry.jobClass);
  entry.drive.demand = demandOf(*withTasks(entry.jobClass, tasks), extension, true);
  update(entry, [&] {
    entry.attempt.execution.extension = extension;
    entry.attempt.execution.phase = Phase::Starting;
    if (tasks > entry.jobClass->tasks) entry.attempt.tasks = tasks;
    entry.jobClass = withTasks(entry.jobClass, tasks);
  });
  if (toWait) noteQueued(entry, "");
  drive(entry);
  return entry.jobClass;
}

// Its origin may then recall it, like any job that waits. It goes back if no hosts could ever run
// it.
void Executor::noteQueued(Entry& entry, std::string reason) {
  const Route here = routeHere(context_.placementInputs(), *entry.jobClass,
                               isOwn(entry.attempt) ? Backlogged::OwnJob : Backlogged::HeldJob);
  if (here.obstacle == Obstacle::TooBig)
    entry.drive.refusal = explain(context_.config(), *entry.jobClass, here);
  if (!entry.drive.refusal && !isOwn(entry.attempt))
    entry.drive.refusal =
        context_.rules.refuseIfStopped(entry.attempt.key.origin, entry.attempt.queue);
  context_.offerChanged |= std::exchange(entry.drive.backendReason, reason) != reason;
  if (entry.attempt.execution.phase != Phase::Starting || std::exchange(entry.drive.queued, true))
    return;
  queued_.insert(entry.attempt.key);
  report(entry);
}

bool Executor::noteCapacity() {
  const std::set<AttemptKey> started = std::exchange(justStarted_, {});
  for (const AttemptKey& key : started) {
    if (const auto entry = entries_.find(key); entry != entries_.end()) countRoom(entry->second);
  }
  return !started.empty();
}

void Executor::apply(const std::string& origin, const Control& control) {
  if (Entry* entry = findFrom(origin, control.key)) follow(*entry, control, false);
}

ControlOutcome Executor::control(const AttemptKey& key, const Command& command) {
  Entry& entry = entries_.at(key);
  Attempt& attempt = entry.attempt;
  const ControlDecision decision = decideControl(command, *entry.jobClass, attempt.execution.phase,
                                                 attempt.intent, attempt.events, context_.now.wall);
  if (decision.control) {
    addEvent(attempt.events, decision.event);
    follow(entry, *decision.control, true);
  }
  return decision.outcome;
}

void Executor::follow(Entry& entry, const Control& control, bool askedHere) {
  Attempt& attempt = entry.attempt;
  if (isOver(attempt.execution.phase)) return;
  const bool started = isAlive(attempt.execution.phase);
  const bool overruled =
      attempt.intent == Intent::Kill ||
      (control.intent == Intent::Recall && (started || attempt.intent == Intent::Stop));
  update(entry, [&] {
    if (!askedHere) attempt.paused = control.paused;
    if (overruled) return;
    attempt.intent = control.intent;
    attempt.askedHere = askedHere;
    if (control.intent == Intent::Kill) {
      attempt.killedBy = asKillReason(control.reason);
    }
  });
  if (control.intent == Intent::Kill && control.signal == kSignalKill) {
    attempt.killAtOnce = true;
    entry.drive.told.reset();
  } else if (started && control.signal > 0 && entry.drive.signals.size() < kMaxQueuedSignals) {
    entry.drive.signals.push_back(control.signal);
  }
  // Someone else may have stopped the job, and the answer tells on whose word it now is.
  if (control.intent != Intent::Recall && attempt.execution.phase == Phase::Suspended)
    entry.drive.told.reset();
  delay(entry, std::nullopt);
  drive(entry);
}

void Executor::apply(const std::string& origin, const Release& release) {
  Entry* entry = findFrom(origin, release.key);
  if (entry == nullptr) return;
  const Attempt& attempt = entry->attempt;
  if (!isOver(attempt.execution.phase)) {
    follow(*entry, {.intent = Intent::Kill}, false);
    return;
  }
  const std::optional<RunResult>& result = attempt.execution.result;
  if (result && !isOwn(attempt)) {
    JobView ended = view(*entry);
    if (release.keepOutput && !result->delivered)
      ended.kept.problem = "the job's own cluster has not taken its output";
    ended.earlierRuns = runsBefore(context_.ledger, attempt.key);
    context_.addHistory(std::move(ended));
  }
  const auto owe = [&](CleanupKind kind, Seconds period) {
    if (attempt.account)
      context_.ledger.write(
          CleanupTask{context_.now.wall + period, kind, attempt.key, *attempt.account});
  };
  owe(CleanupKind::RemoveAttemptFolder,
      release.keepOutput ? context_.config().keepFilesPeriod : kLinger);
  if (result && (result->scratchKept || result->keptUntil != WallTime()))
    owe(CleanupKind::RemoveScratch,
        release.tookLeftovers ? kLinger : context_.config().keepFilesPeriod);
  count(*entry, Sign::Remove);
  context_.ledger.releaseContents(attempt.spec);
  changed_.insert(release.key);
  entries_.erase(release.key);
}

std::uint64_t Executor::abandon(const std::string& origin) {
  std::uint64_t givenBack = 0;
  std::vector<AttemptKey> over;
  forEachFrom(origin, [&](Entry& entry) {
    const Attempt& attempt = entry.attempt;
    if (attempt.execution.phase == Phase::Waiting && !attempt.mayHaveRun) {
      giveBack(entry, std::nullopt);
      ++givenBack;
    }
    if (isOver(attempt.execution.phase)) over.push_back(attempt.key);
  });
  // Their reports stay in the outbox and their output in the spool, in case it does come back.
  for (const AttemptKey& key : over) apply(origin, Release{key, true});
  return givenBack;
}

void Executor::enter(Entry& entry, Execution execution) {
  Attempt& attempt = entry.attempt;
  const Phase before = attempt.execution.phase;
  if (before == Phase::Starting && queuesJobs(context_.config())) {
    justStarted_.insert(attempt.key);
    context_.roomChanged = true;
  }
  update(entry, [&] {
    addPhaseEvent(attempt.events, before, execution, context_.now.wall);
    attempt.execution = std::move(execution);
  });
  if (isOver(attempt.execution.phase)) delay(entry, std::nullopt);
  watchRunLimit(entry);
  // What it holds now ends at another time.
  if (isAlive(before)) context_.roomChanged |= context_.config().policy.planner;
  if (holdsSlots(before) && !holdsSlots(attempt.execution.phase)) {
    context_.roomChanged = true;
    // An attempt that failed to launch is no sign that the next one will do better.
    if (attempt.execution.phase == Phase::Ended || !attempt.execution.refusal)
      ++context_.changes.capacityGeneration;
  }
  if (const auto launched = std::exchange(entry.drive.launchedAt, std::nullopt);
      launched && attempt.execution.start)
    context_.turn.times.push_back({StepTime::Step::Launch, context_.now.steady - *launched});
  if (!isOwn(attempt)) {
    context_.advanced.push_back(attempt.key.job());
    logOutcome(attempt.key, attempt.execution);
  }
  report(entry);
}

// "It never started" is said only of what this process has seen for itself.
void Executor::giveBack(Entry& entry, std::optional<Verdict> refusal, Sight declined) {
  Attempt& attempt = entry.attempt;
  if (entry.drive.fromDisk && !attempt.prepared && !attempt.mayHaveRun) {
    doubt(entry);
    if (attempt.intent == Intent::Run) update(entry, [&] { attempt.intent = Intent::Recall; });
    drive(entry);
    return;
  }
  enter(entry, {.phase = Phase::Returned,
                .account = entry.attempt.execution.account,
                .refusal = std::move(refusal),
                .declined = declined});
}

// Nothing is done with the attempt until the spool has been asked about it.
void Executor::doubt(Entry& entry) {
  Attempt& attempt = entry.attempt;
  update(entry, [&] {
    attempt.mayHaveRun = true;
    if (attempt.execution.phase == Phase::Returned && attempt.intent == Intent::Run)
      attempt.intent = Intent::Recall;
    attempt.execution = {.phase = attempt.account ? Phase::Waiting : Phase::Unset,
                         .account = attempt.execution.account};
  });
  context_.roomChanged = true;
}

void Executor::end(Entry& entry, RunResult result) {
  // Without a result from the runner, nobody knows what the private folder holds.
  const std::optional<RunStart>& start = entry.attempt.execution.start;
  const bool keepsFolder = result.scratchKept || (start && start->scratch && !result.hasExitCode);
  result.keptUntil =
      keepsFolder ? context_.now.wall + context_.config().keepFilesPeriod : WallTime();
  if (entry.drive.outlivedReservation && result.reason == EndReason::Admin)
    result.message = "its reservation has ended";
  Execution execution = entry.attempt.execution;
  if (!isOwn(entry.attempt))
    context_.charge({entry.jobClass.get(), false, startTimeOf(execution)}, result);
  execution.phase = Phase::Ended;
  execution.result = std::move(result);
  enter(entry, std::move(execution));
}

// Not for want of room, which is routine.
void Executor::logOutcome(const AttemptKey& key, const Execution& execution) {
  const Obstacle obstacle = execution.refusal ? execution.refusal->obstacle : Obstacle::None;
  if (obstacle == Obstacle::AccountRefused || obstacle == Obstacle::NotReceiving) {
    context_.warn(fmt::format("refused job {}: {}", toString(key.job()), execution.refusal->reason),
                  attemptSubject(key, context_.cluster(), execution.account));
  } else if (execution.result) {
    context_.inform(fmt::format("job {} of {} ended as {}", toString(key.job()), execution.account,
                                stateName(finalState(*execution.result))),
                    attemptSubject(key, context_.cluster(), execution.account));
  }
}

void Executor::report(const Entry& entry) {
  const Attempt& attempt = entry.attempt;
  Execution execution = attempt.execution;
  if (queued_.contains(attempt.key)) execution.phase = Phase::Waiting;
  router_.send(attempt.key.origin,
               Report{.key = attempt.key,
                      .execution = std::move(execution),
                      .askedThere = attempt.askedHere ? attempt.intent : Intent::Run,
                      .killedBy = attempt.killedBy,
                      .capacityGeneration = context_.changes.capacityGeneration});
}

Executor::Entry& Executor::add(Attempt attempt) {
  const AttemptKey key = attempt.key;
  Entry& entry = entries_[key];
  attempt.spec.jobClass = context_.jobClasses.share(std::move(attempt.spec.jobClass));
  entry.jobClass = withTasks(isOwn(attempt) ? attempt.spec.jobClass
                                            : std::make_shared<const JobClass>(receivedJobClass(
                                                  context_.config(), attempt.spec,
                                                  attempt.execution.account, attempt.queue)),
                             attempt.tasks);
  entry.position = {attempt.arrivedAfter, ++arrivals_};
  entry.attempt = std::move(attempt);
  context_.ledger.holdContents(entry.attempt.spec);
  count(entry, Sign::Add);
  return entry;
}

void Executor::flush() {
  for (const AttemptKey& key : std::exchange(changed_, {})) {
    const Entry* entry = find(key);
    context_.ledger.write(entry == nullptr ? Change(DropAttempt{key}) : Change(entry->attempt));
  }
}

Executor::Entry* Executor::findFrom(const std::string& origin, const AttemptKey& key) {
  if (key.origin != origin) {
    context_.warn(fmt::format("{} spoke of a job that it did not send", origin), {.peer = origin});
    return nullptr;
  }
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

const Executor::Entry* Executor::find(const AttemptKey& key) const {
  const auto found = entries_.find(key);
  return found == entries_.end() ? nullptr : &found->second;
}

const Executor::Entry* Executor::find(const JobRef& job) const {
  const Entry* latest = nullptr;
  for (auto entry = entries_.lower_bound({.origin = job.origin, .id = job.id, .index = job.index});
       entry != entries_.end() && entry->first.job() == job; ++entry) {
    const Attempt& attempt = entry->second.attempt;
    if (attempt.execution.phase == Phase::Returned) continue;
    if (latest == nullptr || attempt.received >= latest->attempt.received) latest = &entry->second;
  }
  return latest;
}

std::vector<const Executor::Entry*> Executor::elementsOf(const JobRef& array) const {
  std::vector<const Entry*> elements;
  if (array.index != 0) return elements;
  for (auto entry = entries_.lower_bound({.origin = array.origin, .id = array.id, .index = 1});
       entry != entries_.end() && entry->first.origin == array.origin &&
       entry->first.id == array.id;
       ++entry) {
    if (entry->second.attempt.execution.phase != Phase::Returned)
      elements.push_back(&entry->second);
  }
  return elements;
}

JobView Executor::view(const Entry& entry) const {
  const Attempt& attempt = entry.attempt;
  const std::optional<RunResult>& result = attempt.execution.result;
  JobView job{
      .ref = attempt.key.job(),
      .spec = attempt.spec,
      .details = attempt.details,
      .state = result ? finalState(*result) : unfinishedState(attempt.execution, attempt.intent),
      .placement = Placement{attempt.key, context_.cluster(), attempt.queue, attempt.received,
                             attempt.execution},
      .forwarded = true,
      .events = attempt.events,
      .result = result,
      .lastAttempt = attempt.key};
  job.spec.jobClass = entry.jobClass;
  return job;
}

Verdict Executor::whyWaiting(const Entry& entry) const {
  const Attempt& attempt = entry.attempt;
  if (entry.inBacklog) {
    Verdict verdict = explain(context_.config(), *entry.jobClass,
                              routeHere(context_.placementInputs(), *entry.jobClass));
    if (const Plans::Plan* plan = context_.plans.find(entry.position))
      verdict.plannedStart = plan->hold.from;
    return verdict;
  }
  Verdict verdict{.cluster = context_.cluster(), .queue = attempt.queue};
  const std::string& problem = context_.capacity.local.backend().problem;
  if (trusts(attempt) && !problem.empty()) {
    verdict = explain(context_.config(), *entry.jobClass,
                      {.cluster = context_.cluster(),
                       .queue = attempt.queue,
                       .obstacle = Obstacle::LinkDown,
                       .room = {.problem = problem}});
  } else if (queued_.contains(attempt.key) && !entry.isStaging()) {
    verdict = inBackendQueue(backendTitle(context_.config()), entry.drive.backendReason);
    verdict.plannedStart = entry.drive.backendStart;
    verdict.cluster = context_.cluster();
    verdict.queue = attempt.queue;
  } else if (trusts(attempt)) {
    verdict.obstacle = Obstacle::InTransit;
    verdict.reason =
        entry.isStaging() ? "The job's input files are being copied" : "The job is being started";
    verdict.detail = entry.drive.lastProblem;
  } else if (isOwn(attempt)) {
    verdict = whyQuarantined(context_, router_, *entry.jobClass);
  } else {
    verdict.obstacle = Obstacle::LinkDown;
    verdict.reason = "The job's own cluster has not been heard since this gateway started";
    verdict.remedy = "bring the link up; `ferry status` says what is known of it";
  }
  return verdict;
}

}  // namespace ferry
