#include "cluster_adapter/attempt_tracker.h"

#include <algorithm>

#include "cluster_adapter/spool_layout.h"

namespace ferry {
namespace {

constexpr Millis kRetryTime = Seconds(2);
constexpr Millis kFirstLook{500};
// The delay doubles up to this, so the polls span more than the minute for which NFS caches a
// folder.
constexpr Millis kLastLook = Seconds(32);

bool isSettled(SpoolState state) {
  return state == SpoolState::Missing || state == SpoolState::Revoked ||
         state == SpoolState::Finished;
}

RunRequest requestOf(const Order& order) {
  RunRequest request{
      .intent = order.intent, .killedBy = order.killedBy, .runLimit = order.runLimit};
  if (order.signal != 0) request.signals.push_back(order.signal);
  return request;
}

}  // namespace

AttemptTracker::AttemptTracker(Parts parts, std::string spoolDir,
                               std::function<void(Observation)> observed)
    : parts_(parts), spoolDir_(std::move(spoolDir)), observed_(std::move(observed)) {}

void AttemptTracker::execute(OrderWithContent order) {
  const AttemptKey key = order.order.key;
  enqueue(key, [this, order = std::move(order)](Entry& entry) mutable {
    begin(entry, std::move(order));
  });
}

void AttemptTracker::request(const Account& account, HelperRequest request,
                             HelperPool::Answer answer) {
  const AttemptKey key = request.key;
  enqueue(key, [this, account, request = std::move(request), answer](Entry& entry) {
    const auto* removal = std::get_if<RemoveFolder>(&request.body);
    if (removal != nullptr && removal->kind == CleanupKind::RemoveAttemptFolder)
      stopFollowing(entry);
    parts_.helpers.call(
        account, request,
        [this, key = request.key, answer](HelperReply reply, HelperPool::HelperOutcome fate) {
          answer(std::move(reply), fate);
          next(key);
        });
  });
}

void AttemptTracker::refresh(const AttemptKey& key) {
  const auto found = entries_.find(key);
  if (found == entries_.end() || std::exchange(found->second.refreshWaits, true)) return;
  enqueue(key, [this, key](Entry& entry) {
    entry.refreshWaits = false;
    entry.answering = OrderKind::Unset;
    if (entry.followed) {
      askBackend(entry, &Adapter::query);
    } else {
      parts_.loop.post([this, key] { next(key); });
    }
  });
}

// Each operation must call next() when it is done, from a later callback and not from its own call.
void AttemptTracker::enqueue(const AttemptKey& key, std::function<void(Entry&)> piece) {
  Entry& entry = entries_.try_emplace(key, parts_.loop).first->second;
  entry.work.emplace_back([&entry, piece = std::move(piece)] { piece(entry); });
  if (entry.work.size() == 1) entry.work.front()();
}

void AttemptTracker::next(const AttemptKey& key) {
  const auto found = entries_.find(key);
  Entry& entry = found->second;
  entry.work.pop_front();
  if (!entry.work.empty()) {
    entry.work.front()();
  } else if (!entry.followed) {
    entries_.erase(found);
  }
}

void AttemptTracker::begin(Entry& entry, OrderWithContent order) {
  const Order& what = order.order;
  entry.answering = what.kind;
  entry.followed = entry.followed || what.kind != OrderKind::Prepare;
  entry.job = {.key = what.key,
               .account = what.account,
               .backendId = what.backendId.empty() ? entry.job.backendId : what.backendId,
               .folder = UserSpool::of(spoolDir_, what.account.uid).attempt(what.key),
               .demand = what.demand,
               .killed = what.kind == OrderKind::Control && what.intent == Intent::Kill,
               .runLimit = what.runLimit};
  if (what.kind == OrderKind::Prepare && what.manifest) {
    const HelperPool::Settings& settings = parts_.helpers.settings();
    askHelper(entry,
              Assignment{*what.manifest, std::move(order.script), std::move(order.environment),
                         settings.patience, settings.spoolFloorBytes, settings.gatewayPath},
              [this, &entry](HelperReply spool) { report(entry, {}, std::move(spool)); });
  } else if (what.kind == OrderKind::Prepare) {
    parts_.loop.post([this, &entry] {
      report(entry, {}, {.problem = "its script or environment is gone from the store"});
    });
  } else if (what.kind == OrderKind::Launch) {
    askBackend(entry, &Adapter::submit);
  } else if (what.kind == OrderKind::Revoke) {
    askHelper(entry, TakeClaim{}, [this, &entry](const HelperReply& spool) {
      askBackend(entry, spool.spool == SpoolState::Revoked ? &Adapter::cancel : &Adapter::query);
    });
  } else if (what.kind == OrderKind::Control) {
    askHelper(entry, requestOf(what),
              [this, &entry](const HelperReply&) { askBackend(entry, &Adapter::notify); });
  } else if (what.kind == OrderKind::Extend) {
    extend(entry, requestOf(what));
  } else {
    askBackend(entry, &Adapter::query);
  }
}

// The back end's limit is raised first, so that the runner never allows more time than the back
// end.
void AttemptTracker::extend(Entry& entry, RunRequest request) {
  parts_.adapter.extend({entry.job}, [this, &entry, request = std::move(request)](
                                         const std::vector<BackendStatus>& statuses) {
    if (!statuses.at(0).problem.empty()) return readSpool(entry, statuses.at(0));
    askHelper(entry, request,
              [this, &entry](const HelperReply&) { askBackend(entry, &Adapter::notify); });
  });
}

// If the helper fails, its problem is reported and the operation ends without calling `then`.
void AttemptTracker::askHelper(Entry& entry, decltype(HelperRequest::body) body,
                               std::function<void(HelperReply)> then) {
  parts_.helpers.call(
      entry.job.account, {entry.job.key, std::move(body)},
      [this, &entry, then = std::move(then)](HelperReply reply, HelperPool::HelperOutcome) {
        if (reply.problem.empty()) {
          then(std::move(reply));
        } else {
          report(entry, {}, std::move(reply));
        }
      });
}

// Calls of one kind that are made in one turn of the loop go to the adapter together.
void AttemptTracker::askBackend(Entry& entry, AdapterCall call) {
  auto batch = std::ranges::find_if(batches_, [&](const auto& one) { return one.first == call; });
  if (batch == batches_.end()) batch = batches_.insert(batch, {call, {}});
  batch->second.push_back(&entry);
  if (batch->second.size() == 1) {
    parts_.loop.post([this, batch] { sendBatch(batch->first, batch->second); });
  }
}

void AttemptTracker::sendBatch(AdapterCall call, std::vector<Entry*>& batch) {
  const std::vector<Entry*> entries = std::exchange(batch, {});
  std::vector<BackendJob> jobs;
  for (const Entry* entry : entries) jobs.push_back(entry->job);
  (parts_.adapter.*call)(std::move(jobs), [this, entries](std::vector<BackendStatus> statuses) {
    for (std::size_t i = 0; i < entries.size(); ++i) readSpool(*entries[i], statuses.at(i));
  });
}

void AttemptTracker::readSpool(Entry& entry, const BackendStatus& backend) {
  if (!backend.backendId.empty()) entry.job.backendId = backend.backendId;
  askHelper(entry, ReadSpool{.watch = true}, [this, &entry, backend](HelperReply spool) {
    entry.watch = spool.watch;
    if (entry.watch > 0) parts_.watch.adopt(entry.watch, entry.job.key);
    const bool runnerGone =
        backend.state == BackendState::Absent || backend.state == BackendState::Cancelled;
    const bool diedEarly = spool.spool != SpoolState::Finished &&
                           spool.spool != SpoolState::Unclaimed &&
                           spool.spool != SpoolState::Revoked;
    // The core must not hear that a runner is gone while its job's processes run on.
    if (runnerGone && diedEarly) {
      const std::string& runner = spool.process.empty() ? backend.backendId : spool.process;
      askHelper(entry, Conclude{runner}, [this, &entry, backend](HelperReply concluded) {
        report(entry, backend, std::move(concluded));
      });
    } else {
      report(entry, backend, std::move(spool));
    }
  });
}

void AttemptTracker::report(Entry& entry, const BackendStatus& backend, HelperReply spool) {
  const AttemptKey key = entry.job.key;
  Observation seen{.key = key,
                   .answers = entry.answering,
                   .problem = backend.problem.empty() ? spool.problem : backend.problem,
                   .spool = spool.spool,
                   .backend = backend.state,
                   .backendId = entry.job.backendId,
                   .backendReason = backend.reason,
                   .backendSuspended = backend.suspended,
                   .backendStart = backend.start,
                   .workerFailed = backend.workerFailed,
                   .declined = spool.declined,
                   .declinedFor = spool.declinedFor};
  if (backend.cancelled && seen.spool != SpoolState::Unclaimed)
    seen.backend = BackendState::Cancelled;
  if (spool.status) {
    seen.start = std::move(spool.status->start);
    seen.result = std::move(spool.status->result);
  }
  if (isSettled(seen.spool)) {
    stopFollowing(entry);
  } else if (entry.followed) {
    planNextLook(entry, seen);
  }
  const std::tuple state(seen.spool, seen.backend, seen.backendReason, seen.backendSuspended,
                         seen.backendStart);
  const bool changed = std::exchange(entry.reported, state) != state;
  if (changed || seen.answers != OrderKind::Unset) observed_(std::move(seen));
  next(key);
}

// Schedules another read of the spool if neither inotify nor the adapter is sure to report the
// attempt's next change.
void AttemptTracker::planNextLook(Entry& entry, const Observation& seen) {
  const auto lookAfter = [&](Millis delay) {
    entry.retry.start(delay, [this, key = seen.key] { refresh(key); });
  };
  if (!seen.problem.empty() || entry.watch <= 0) return lookAfter(kRetryTime);
  if (!parts_.adapter.runsElsewhere()) return;
  if (seen.answers == OrderKind::Control || seen.backend != std::get<BackendState>(entry.reported))
    entry.nextLook = kFirstLook;
  const bool mayBeStarting =
      seen.spool == SpoolState::Unclaimed || seen.spool == SpoolState::Claimed;
  const bool unwatched = seen.backend == BackendState::Unknown ||
                         (seen.backend == BackendState::Active && mayBeStarting);
  if (seen.backend == BackendState::Pending || (entry.nextLook > kLastLook && !unwatched)) return;
  lookAfter(std::clamp(entry.nextLook, kFirstLook, kLastLook));
  entry.nextLook = 2 * std::clamp(entry.nextLook, kFirstLook, kLastLook);
}

void AttemptTracker::stopFollowing(Entry& entry) {
  if (std::exchange(entry.followed, false)) parts_.adapter.forget(entry.job.key);
  entry.retry.cancel();
  parts_.watch.drop(std::exchange(entry.watch, 0));
}

}  // namespace ferry
