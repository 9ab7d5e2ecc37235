// From a Forward's arrival to its place in the backlog, or its refusal.
#include <fmt/core.h>

#include <algorithm>
#include <span>
#include <utility>

#include "gateway/core/executor/executor.h"
#include "gateway/policy/admission/admission.h"
#include "schema/bounds.h"
#include "schema/logic/content.h"

namespace ferry {
namespace {

// How long one lookup of an account serves the jobs that follow it.
constexpr Seconds kAccountFreshFor{5};

Verdict noAccount(const std::string& name, bool lookupFailed) {
  return {.obstacle = Obstacle::AccountRefused,
          .reason =
              lookupFailed
                  ? fmt::format("Account <{}> cannot be looked up at the remote cluster", name)
                  : fmt::format("Permission denied: the remote cluster has no account <{}>", name),
          .remedy = lookupFailed ? "mend the name service there"
                                 : "make the account there, or map the user with UserMap"};
}

std::optional<Verdict> malformed(const Forward& forward) {
  std::string fault = findFault(forward.spec, forward.details);
  if (forward.queue.size() > bounds::kNameBytes) fault = "The queue's name is too long";
  for (const std::string& account : forward.runAs) {
    if (account.size() > bounds::kNameBytes) fault = "An account's name is too long";
  }
  if (fault.empty()) return std::nullopt;
  return Verdict{.obstacle = Obstacle::LaunchFailed,
                 .reason = "The remote cluster could not read the job",
                 .detail = std::move(fault)};
}

std::optional<Holding> findReleased(const Ledger& ledger, const JobRef& job) {
  std::optional<JobView> ended = ledger.findEnded(job);
  if (!ended || !ended->placement) return std::nullopt;
  Placement& placement = *ended->placement;
  if (placement.execution.result)
    placement.execution.result->delivered = ended->kept.problem.empty();
  return Holding{placement.key, std::move(ended->spec), ended->details.value_or(JobDetails{}),
                 placement.queue, std::move(placement.execution)};
}

// Waiting here would not help.
bool isFinal(const Verdict& verdict) {
  return verdict.obstacle == Obstacle::TooBig || verdict.obstacle == Obstacle::NotReceiving ||
         verdict.obstacle == Obstacle::AccountRefused;
}

}  // namespace

void Executor::apply(const std::string& origin, Forward forward, std::vector<Content> contents) {
  const Entry* known = findFrom(origin, forward.key);
  if (forward.key.origin != origin) return;
  router_.find(origin)->noteJobId(forward.key.id);
  if (known != nullptr) {
    if (known->attempt.execution.phase != Phase::Unset) report(*known);
    return;
  }
  if (answerFromHistory(forward)) return;
  // If this store was rewound, it may have had the first copy of a message that is sent again.
  const bool inDoubt = forward.mayHaveRun || router_.find(origin)->isResending();
  if (forward.withdrawn && !inDoubt) return refuse(forward.key, std::nullopt);
  std::optional<Verdict> refusal = malformed(forward);
  // The rules are for what has not started, so in doubt they wait until that is known.
  if (!refusal && !inDoubt) refusal = context_.rules.refuseSender(origin, forward.queue);
  if (!refusal && !inDoubt) refusal = context_.rules.refuseIfClosed(forward.queue);
  if (!refusal && !inDoubt && !context_.diskProblem.empty()) {
    refusal = {.obstacle = Obstacle::DiskLow,
               .reason = "The remote gateway is short of disk space",
               .remedy = "free some there"};
  }
  if (refusal) return refuse(forward.key, std::move(refusal));
  std::variant<std::string, Verdict> account = context_.rules.accountFor(forward);
  if (auto* unmapped = std::get_if<Verdict>(&account))
    return refuse(forward.key, std::move(*unmapped));

  const PeerConfig* peer = context_.config().findPeer(origin);
  Entry& entry =
      add({.key = forward.key,
           .spec = std::move(forward.spec),
           .details = std::move(forward.details),
           .queue = std::move(forward.queue),
           .sharedFiles = forward.sharedFiles && peer != nullptr && peer->sharedFiles,
           .received = context_.now.wall,
           .arrivedAfter = context_.identity.lastJobId,
           .execution = {.account = std::get<std::string>(std::move(account))},
           .intent = forward.mayHaveRun || forward.withdrawn ? Intent::Recall : Intent::Run,
           .mayHaveRun = inDoubt,
           .mobility = forward.mobility});
  changed_.insert(forward.key);
  for (Content& content : contents) {
    const ContentRef named = contentRefOf(content.bytes);
    context_.ledger.offerContent({named.hash, std::move(content.bytes)});
  }
  findAccount(entry);
}

// An origin that was rewound may send a job that has already run here.
bool Executor::answerFromHistory(const Forward& forward) {
  const AttemptKey& key = forward.key;
  std::optional<Holding> ended = findReleased(context_.ledger, key.job());
  if (!ended || ended->key.epoch != key.epoch || ended->key.attempt < key.attempt) return false;
  router_.send(key.origin, Report{key, std::move(ended->execution)});
  return true;
}

void Executor::apply(const std::string& origin, const Inquiry& inquiry) {
  const JobId highest = router_.find(origin)->record().highestIdSeen;
  for (const JobId id :
       std::span(inquiry.jobs).first(std::min(inquiry.jobs.size(), bounds::kJobsPerRequest))) {
    if (id > highest) continue;
    const auto answerFor = [&](std::uint32_t index) {
      if (std::optional<Holding> ended = findReleased(context_.ledger, {origin, id, index}))
        router_.send(origin, std::move(*ended));
    };
    std::ranges::for_each(context_.ledger.endedIndexes({origin, id}), answerFor);
  }
}

// The refusal in the outbox is all that is stored.
void Executor::refuse(const AttemptKey& key, std::optional<Verdict> refusal) {
  Execution execution{.phase = Phase::Returned, .refusal = std::move(refusal)};
  logOutcome(key, execution);
  router_.send(key.origin, Report{.key = key,
                                  .execution = std::move(execution),
                                  .capacityGeneration = context_.changes.capacityGeneration});
}

void Executor::findAccount(Entry& entry) {
  const std::string& name = entry.attempt.execution.account;
  const auto fresh = accountsFreshUntil_.find(name);
  if (fresh != accountsFreshUntil_.end() && context_.now.steady < fresh->second) {
    admit(entry, *context_.rules.directory.findAccount(name));
    return;
  }
  std::vector<AttemptKey>& waiting = awaitingAccount_[name];
  if (waiting.empty()) context_.turn.accountLookups.push_back(name);
  waiting.push_back(entry.attempt.key);
}

void Executor::accountLookedUp(const std::string& name, std::optional<bool> exists) {
  // While the name service fails, the last good answer holds.
  const Account* account =
      exists.value_or(true) ? context_.rules.directory.findAccount(name) : nullptr;
  if (account != nullptr) {
    accountsFreshUntil_[name] = context_.now.steady + kAccountFreshFor;
  } else {
    accountsFreshUntil_.erase(name);
  }
  const auto waiting = awaitingAccount_.extract(name);
  if (!waiting) return;
  for (const AttemptKey& key : waiting.mapped()) {
    const auto entry = entries_.find(key);
    if (entry == entries_.end() || entry->second.attempt.execution.phase != Phase::Unset) continue;
    if (account != nullptr) {
      admit(entry->second, *account);
    } else if (entry->second.attempt.mayHaveRun && !exists) {
      // Without the account the spool cannot be read, and "never started" would be a guess.
      delay(entry->second, kAccountFreshFor);
    } else {
      giveBack(entry->second, noAccount(name, !exists));
    }
  }
}

void Executor::admit(Entry& entry, const Account& account) {
  Attempt& attempt = entry.attempt;
  std::optional<Verdict> refusal;
  if (!attempt.mayHaveRun || !context_.rules.whyNotServed(account).empty()) {
    refusal = context_.rules.refuseSender(attempt.key.origin, attempt.queue);
    if (!refusal)
      refusal = context_.rules.refuseAccount(attempt.key.origin, attempt.queue, account);
  }
  if (refusal) return giveBack(entry, std::move(refusal));
  update(entry, [&] {
    attempt.account = account;
    attempt.execution.phase = Phase::Waiting;
  });
  newcomers_.push_back(attempt.key);
  drive(entry);
}

std::optional<Verdict> Executor::refusalOf(const Attempt& attempt) const {
  if (auto refusal = context_.rules.refuseSender(attempt.key.origin, attempt.queue)) return refusal;
  return attempt.account
             ? context_.rules.refuseAccount(attempt.key.origin, attempt.queue, *attempt.account)
             : std::nullopt;
}

void Executor::rulesChanged() {
  for (auto& [key, entry] : entries_) {
    Attempt& attempt = entry.attempt;
    if (queued_.contains(key)) {
      noteQueued(entry, entry.drive.backendReason);
      drive(entry);
    } else if (attempt.execution.phase == Phase::Starting && !isOwn(attempt) &&
               !entry.drive.launched && !entry.drive.refusal && context_.rules.drains(key.origin)) {
      // Its files may be on their way for a long time yet.
      entry.drive.refusal = context_.rules.refuseIfStopped(key.origin, attempt.queue);
      drive(entry);
    }
    if (attempt.execution.phase != Phase::Waiting || attempt.mayHaveRun) continue;
    std::optional<Verdict> refusal = refusalOf(attempt);
    if (!refusal && entry.inBacklog) {
      if (Verdict verdict = whyWaiting(entry); isFinal(verdict)) refusal = std::move(verdict);
    }
    if (refusal) giveBack(entry, std::move(refusal));
  }
}

bool Executor::isOverBacklog(const JobClass& jobClass) const {
  const std::string& queue = jobClass.queue;
  const QueueConfig* config = context_.config().findQueue(queue);
  const std::optional<Load> cap =
      config == nullptr ? std::nullopt : backlogCap(context_.config(), *config);
  const QueueLoad load = context_.capacity.local.load(queue);
  // A job may wait for its reservation even where the queue has no backlog.
  if (!jobClass.reservation.empty()) return load.forReservations.jobs > kDefaultBacklog;
  return !cap || load.held.jobs + load.receivedInBackend.jobs > cap->jobs ||
         load.held.tasks + load.receivedInBackend.tasks > cap->tasks;
}

void Executor::answerNewcomers() {
  std::vector<AttemptKey> newcomers = std::exchange(newcomers_, {});
  // The last to come is the first to go.
  std::ranges::reverse(newcomers);
  for (const AttemptKey& key : newcomers) {
    const auto found = entries_.find(key);
    if (found == entries_.end()) continue;
    Entry& entry = found->second;
    if (entry.attempt.execution.phase != Phase::Waiting || entry.attempt.mayHaveRun) continue;
    Verdict verdict = whyWaiting(entry);
    if (isFinal(verdict) || isOverBacklog(*entry.jobClass)) {
      giveBack(entry, std::move(verdict));
    } else {
      report(entry);
    }
  }
}

void Executor::contentFetched(const Fetch& fetch, std::optional<std::string> bytes) {
  Entry* entry = findFrom(fetch.key.origin, fetch.key);
  if (entry == nullptr) return;
  entry->drive.fetching = false;
  if (entry->attempt.execution.phase != Phase::Starting || entry->attempt.prepared) return;
  if (bytes && contentRefOf(*bytes) == fetch.content)
    context_.ledger.offerContent({fetch.content.hash, std::move(*bytes)});
  if (context_.ledger.hasContent(fetch.content)) {
    drive(*entry);
  } else if (entry->drive.inFlight == OrderKind::Unset) {
    giveBack(*entry,
             Verdict{.obstacle = Obstacle::LaunchFailed,
                     .reason = "The job's script or environment did not reach the remote cluster",
                     .remedy = "wait; it is tried again"});
  }
}

void Executor::trust(const std::string& origin) {
  if (trusted_.insert(origin).second) resume(origin);
}

void Executor::resume(const std::string& origin) {
  forEachFrom(origin, [&](Entry& entry) {
    if (entry.attempt.execution.phase == Phase::Waiting) countInBacklog(entry, Sign::Add);
    if (entry.attempt.execution.phase != Phase::Starting) return;
    delay(entry, std::nullopt);
    drive(entry);
  });
}

void Executor::beginReconciling(const std::string& origin) {
  trusted_.erase(origin);
  forEachFrom(origin, [&](Entry& entry) {
    Attempt& attempt = entry.attempt;
    // If this store is the rewound one, only the spool knows whether the attempt went on to start.
    const bool doubtful =
        !attempt.prepared && !attempt.execution.result && entry.drive.inFlight == OrderKind::Unset;
    if (doubtful) doubt(entry);
    router_.send(origin, Holding{attempt.key, attempt.spec, attempt.details, attempt.queue,
                                 attempt.execution});
    if (attempt.execution.phase == Phase::Returned) report(entry);
    drive(entry);
  });
  router_.send(origin, HoldingsEnd{});
}

}  // namespace ferry
