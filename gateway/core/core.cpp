#include "gateway/core/core.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "gateway/core/peers/advertiser.h"
#include "gateway/core/peers/chunk_sources.h"
#include "gateway/core/peers/peer_bounds.h"
#include "gateway/core/requests/request_handler.h"
#include "gateway/core/scheduling/queue_windows.h"
#include "gateway/core/scheduling/scheduler.h"
#include "gateway/core/state/queue_control.h"

namespace ferry {

struct Core::Parts {
  Parts(CoreSettings settings, const Archive& archive, Now now)
      : context{.rules = {.config = std::move(settings.config),
                          .gatewayUser = std::move(settings.gatewayUser)},
                .ledger = Ledger(archive, now),
                .random = std::move(settings.random),
                .host = std::move(settings.host),
                .release = std::move(settings.release),
                .now = now} {}

  void deliver(const std::string& sender, MessageBody body, std::vector<Content> contents) {
    std::visit(
        Overloaded{
            [&](Forward& forward) {
              advertiser.forwardArrived(sender);
              executor.apply(sender, std::move(forward), std::move(contents));
            },
            [&](const Control& control) { executor.apply(sender, control); },
            [&](const Release& release) { executor.apply(sender, release); },
            [&](Report& report) { origin.apply(sender, std::move(report)); },
            [&](Holding& holding) {
              if (router.find(sender)->record().reconciling)
                origin.apply(sender, std::move(holding));
            },
            [&](const HoldingsEnd&) {
              if (router.find(sender)->record().reconciling) origin.endReconciling(sender);
            },
            [&](const Inquiry& inquiry) { executor.apply(sender, inquiry); },
            [&](const Reconciled&) { router.find(sender)->noteReconciled(); },
            [&](const UnknownKind&) {
              context.warn(
                  fmt::format(
                      "passed over a message from {} of a kind that this release does not know",
                      sender),
                  {.peer = sender});
            }},
        body);
  }

  void hear(const std::string& peer, Channel& channel, FrameBody body) {
    if (auto* delivery = std::get_if<Delivery>(&body)) {
      deliver(peer, std::move(delivery->message.body), std::move(delivery->contents));
    } else if (auto* summary = std::get_if<Summary>(&body)) {
      truncateToBounds(*summary);
      channel.noteSummary(std::move(*summary));
    } else if (auto* reasons = std::get_if<WaitReasons>(&body)) {
      truncateToBounds(*reasons);
      requests.noteWaitReasons(peer, std::move(*reasons));
    }
  }

  void openChannels() {
    for (const auto& [name, peer] : context.config().peers) router.open({.cluster = name});
  }

  // Membership decides which limits count a job, so the counters start again from the jobs.
  void rulesChanged() {
    context.limits.clear();
    context.shares.clear();
    context.dispatches.recountLimits();
    origin.recountLimits();
    context.recalls.recountLimits();
    executor.recountLimits();
    executor.rulesChanged();
    ++context.changes.capacityGeneration;
    ++context.changes.rulesVersion;
    context.roomChanged = context.offerChanged = true;
  }

  void remember(const Account& account) {
    const Directory::Update update = context.rules.directory.remember(account);
    if (update == Directory::Update::Same) return;
    context.ledger.write(account);
    context.turn.lookUpGroups |= context.rules.directory.wantsGroupLookup();
    if (update == Directory::Update::Replaced || context.jobCounts.users.contains(account.name) ||
        context.config().systemNames.contains(account.name)) {
      rulesChanged();
    }
  }

  void takeStray(const JobManifest& manifest) {
    const Account& owner = manifest.account;
    if (executor.find(manifest.key) != nullptr || manifest.spec.jobClass->user != owner.name ||
        !context.rules.whyNotServed(owner).empty())
      return;
    remember(owner);
    if (!origin.takeStray({manifest.key, manifest.spec, manifest.details, manifest.queue})) return;
    executor.takeStray(manifest);
    quarantine.noteRewind();
  }

  void updateQuarantine() {
    const JobId upTo = quarantine.update();
    if (upTo == context.quarantinedUpTo) return;
    origin.quarantine(upTo);
    executor.resume(context.cluster());
  }

  // A restart goes on from the stored reading, so an old one only delays clean-up. It rides on
  // other changes, and seldom costs a commit of its own.
  void storeRetentionTime() {
    const Seconds gap = context.ledger.hasChanges() ? Seconds(1) : std::chrono::minutes(10);
    const WallTime time = context.ledger.clock().time();
    if (time < context.identity.retentionTime + gap) return;
    context.identity.retentionTime = time;
    context.ledger.write(context.identity);
  }

  // Placing a job can end another's wait within the turn, so this goes on until nothing moves.
  void settle() {
    for (bool moved = true; moved;) {
      while (std::optional<MessageBody> body = router.takeLocal())
        deliver(context.cluster(), std::move(*body), {});
      requests.settleChanges();
      do {
        origin.settleArrays();
        dependencies.settle();
      } while (origin.hasTouched());
      scheduler.run();
      executor.answerNewcomers();
      executor.extendRunLimits();
      // This cluster's own answers can shorten a delay to nothing.
      context.roomChanged |= context.refusals.expire(context.now.steady);
      moved = router.hasLocal() || context.roomChanged || origin.hasTouched();
    }
  }

  Context context;
  MessageRouter router{context};
  Origin origin{context, router};
  Executor executor{context, router};
  Advertiser advertiser{context, router, executor};
  Quarantine quarantine{context, router};
  Surveyor surveyor{context, origin};
  Scheduler scheduler{context, router, origin, executor, surveyor};
  DependencyTracker dependencies{context, origin};
  QueueWindows windows{context, origin, executor};
  ReservationManager reservations{context, executor};
  RequestHandler requests{context,    router,       origin,      executor,
                          quarantine, dependencies, reservations};
};

Core::Core(CoreSettings settings, const Archive& archive, Now now)
    : parts_(std::make_unique<Parts>(std::move(settings), archive, now)) {}

Core::~Core() = default;

void Core::restore(LiveRecord&& record) {
  Context& context = parts_->context;
  std::visit(Overloaded{[&](Identity& identity) {
                          if (identity.cluster != context.cluster()) {
                            throw std::runtime_error(fmt::format(
                                "the store in {} is that of cluster <{}>, but CLUSTER is <{}>",
                                context.config().stateDir, identity.cluster, context.cluster()));
                          }
                          context.identity = std::move(identity);
                          context.ledger.clock().resume(context.identity.retentionTime);
                          // All jobs start out quarantined, so start() adds each to the backlog
                          // once at most.
                          context.quarantinedUpTo = context.identity.lastJobId;
                          restoreQueueStates(context);
                        },
                        [&](const Account& account) { context.rules.directory.remember(account); },
                        [&](const Group& group) { context.rules.directory.remember(group); },
                        [&](PeerRecord& peer) { parts_->router.open(std::move(peer)); },
                        [&](OutboxEntry& entry) {
                          parts_->router.channels().at(entry.peer).restore(std::move(entry));
                        },
                        [&](const Retention& retention) { context.ledger.restore(retention); },
                        [&](PastUse& use) { context.shares.restore(std::move(use)); },
                        [&](ConfigEdit& edit) { context.edits.push_back(std::move(edit)); },
                        [&](Reservation& reservation) {
                          context.capacity.local.reservations.put(std::move(reservation),
                                                                  context.now);
                        },
                        [&](Job& job) { parts_->origin.restore(std::move(job)); },
                        [&](Attempt& attempt) { parts_->executor.restore(std::move(attempt)); }},
             record);
}

void Core::start(const std::vector<JobManifest>& strays) {
  Context& context = parts_->context;
  if (!context.identity.epoch) {
    context.identity = {.cluster = context.cluster(), .epoch = {context.random() | 1U}};
    context.ledger.write(context.identity);
  }
  // Peers compare these with what they were last told, so they start above any earlier run's.
  const auto base = static_cast<std::uint64_t>(context.now.wall.time_since_epoch().count()) * 1000;
  context.changes = {base, base};
  parts_->openChannels();
  parts_->quarantine.start();
  for (const JobManifest& manifest : strays) parts_->takeStray(manifest);
  parts_->origin.quarantine(parts_->quarantine.update());
  parts_->windows.follow();
  parts_->origin.start();
  parts_->executor.start();
  context.roomChanged = true;
}

void Core::setTime(Now now) {
  parts_->context.now = now;
  parts_->context.ledger.clock().advance(now);
}

void Core::request(RequestId request, const Account& caller, RequestBody body) {
  parts_->remember(caller);
  parts_->requests.take(request, caller, std::move(body));
}

void Core::inquire(RequestId request, RequestBody question) {
  parts_->requests.inquire(request, std::move(question));
}

void Core::forgetRequest(RequestId request) { parts_->requests.forget(request); }

void Core::receive(const std::string& peer, Frame frame) {
  Channel* channel = parts_->router.find(peer);
  if (channel == nullptr || parts_->context.config().findPeer(peer) == nullptr) return;
  const Channel::Arrival arrival = channel->receive(frame);
  if (arrival == Channel::Arrival::News) {
    parts_->hear(peer, *channel, std::move(frame.body));
  } else if (arrival == Channel::Arrival::LinkUpAnew) {
    if (channel->mayBeBehind() && !parts_->quarantine.hasHeard(peer))
      parts_->quarantine.noteRewind();
    parts_->origin.beginReconciling(peer, std::get<Hello>(frame.body).highestIdSeen);
    parts_->executor.beginReconciling(peer);
  }
  if (arrival == Channel::Arrival::LinkUp || arrival == Channel::Arrival::LinkUpAnew) {
    parts_->advertiser.linkUp(peer);
    parts_->context.refusals.retry(peer);
    parts_->context.capacity.sight.retry(peer);
  }
  // The summary follows the messages that waited in the outbox, so kills are heard before this.
  if (!channel->settled()) return;
  parts_->executor.trust(peer);
  parts_->quarantine.noteHeard(peer);
}

void Core::connected(const std::string& peer) {
  if (Channel* channel = parts_->router.find(peer)) channel->connected();
}

void Core::broken(const std::string& peer, const std::string& problem) {
  if (Channel* channel = parts_->router.find(peer)) channel->broken(problem);
}

void Core::setCapacity(BackendCapacity capacity) {
  Context& context = parts_->context;
  LocalCapacity& local = context.capacity.local;
  if (!parts_->executor.noteCapacity() && capacity == local.backend()) return;
  if (capacity.problem.empty() != local.backend().problem.empty()) {
    capacity.problem.empty() ? context.inform("the back end answers")
                             : context.warn("the back end does not answer: " + capacity.problem);
  }
  const bool shrank = roomOf({capacity.hosts}).slots < roomOf({local.backend().hosts}).slots;
  local.update(std::move(capacity), context.cluster());
  if (shrank || !queuesJobs(context.config())) parts_->executor.rulesChanged();
  ++context.changes.capacityGeneration;
  context.roomChanged = context.offerChanged = true;
}

void Core::setDiskProblem(std::string problem) {
  Context& context = parts_->context;
  if (problem.empty() != context.diskProblem.empty()) {
    problem.empty() ? context.inform("there is enough free disk again") : context.warn(problem);
    ++context.changes.rulesVersion;
    context.offerChanged = true;
  }
  context.diskProblem = std::move(problem);
}

void Core::observe(const Observation& observation) { parts_->executor.observe(observation); }

void Core::accountLookedUp(const AccountAnswer& answer) {
  if (answer.account) parts_->remember(*answer.account);
  parts_->executor.accountLookedUp(
      answer.name, answer.failed ? std::nullopt : std::optional(answer.account.has_value()));
  parts_->origin.accountLookedUp(answer.name);
}

void Core::contentFetched(const Fetch& fetch, std::optional<std::string> bytes) {
  parts_->executor.contentFetched(fetch, std::move(bytes));
}

bool Core::hasContent(const ContentRef& content) const {
  return parts_->context.ledger.hasContent(content);
}

void Core::staged(const AttemptKey& key, std::optional<StagingFault> fault) {
  parts_->executor.staged(key, std::move(fault));
}

void Core::surveyed(JobId job, FolderSurvey survey) {
  parts_->surveyor.surveyed(job, std::move(survey));
}

void Core::collected(const AttemptKey& key, const Collected& outcome) {
  parts_->origin.collected(key, outcome);
}

void Core::cleanupDone(CleanupTask cleanup) {
  Context& context = parts_->context;
  if (cleanup.kind == CleanupKind::Forget && cleanup.key.origin.empty() &&
      parts_->dependencies.needs(cleanup.key.id)) {
    return cleanupFailed(std::move(cleanup), context.now.wall + std::chrono::days(1));
  }
  context.ledger.write(FinishCleanup{std::move(cleanup)});
}

void Core::cleanupFailed(CleanupTask cleanup, WallTime retryAt) {
  parts_->context.ledger.write(FinishCleanup{.cleanup = cleanup, .putOff = true});
  cleanup.due = retryAt;
  parts_->context.ledger.write(std::move(cleanup));
}

void Core::reconfigure(std::shared_ptr<const Config> config, const GroupAnswers& groups) {
  Context& context = parts_->context;
  Directory& directory = context.rules.directory;
  const std::shared_ptr<const Config> former = std::exchange(context.rules.config, config);
  bool changed = former != config;
  if (changed) {
    context.plans.clear();
    context.backlog.regroup();
    context.parked.regroup();
    for (const auto& [name, peer] : config->peers) context.capacity.sight.retry(name);
  }
  changed |= directory.wantsGroupLookup();
  directory.groupsLookedUp();
  const auto learn = [&](const std::string& name, Directory::NameKind kind) {
    changed |= directory.remember(name, kind) != Directory::Update::Same;
  };
  for (const Group& group : groups.groups) {
    if (directory.remember(group) != Directory::Update::Same) {
      context.ledger.write(group);
      changed = true;
    }
    if (!group.external && std::ranges::find(groups.users, group.name) == groups.users.end()) {
      learn(group.name, Directory::NameKind::Group);
    }
  }
  for (const std::string& name : groups.users) learn(name, Directory::NameKind::User);
  for (const std::string& name : groups.missing) learn(name, Directory::NameKind::Missing);
  parts_->openChannels();
  if (changed) parts_->rulesChanged();
}

void Core::booked(const std::string& name, const std::string& problem) {
  parts_->reservations.booked(name, problem);
}

const std::vector<ConfigEdit>& Core::edits() const { return parts_->context.edits; }

void Core::setEdits(std::vector<ConfigEdit> edits) {
  Context& context = parts_->context;
  std::map<std::uint64_t, const ConfigEdit*> before;
  for (const ConfigEdit& edit : context.edits) before[edit.number] = &edit;
  for (const ConfigEdit& edit : edits) {
    const auto known = before.extract(edit.number);
    if (!known ||
        !std::ranges::equal(known.mapped()->keys, edit.keys, {}, &KeyEdit::fate, &KeyEdit::fate))
      context.ledger.write(edit);
  }
  for (const auto& [number, edit] : before) context.ledger.write(DropEdit{number});
  context.edits = std::move(edits);
}

void Core::answer(RequestId request, ReplyBody body) {
  parts_->context.turn.answers.push_back({request, std::move(body)});
}

Turn Core::endTurn() {
  Context& context = parts_->context;
  context.roomChanged |= context.refusals.expire(context.now.steady);
  context.roomChanged |= context.capacity.sight.expire(context.now.steady);
  if (context.recalls.expire(context.now.steady)) context.roomChanged = context.offerChanged = true;
  context.ledger.expireRetentions();
  parts_->updateQuarantine();
  if (context.dispatches.expire(context.now.steady))
    context.roomChanged = context.offerChanged = true;
  parts_->windows.follow();
  parts_->reservations.follow();
  parts_->executor.wake();
  for (auto& [peer, channel] : parts_->router.channels()) channel.checkSilence();
  parts_->settle();
  // A new capacity generation makes peers retry their refused jobs. So it is counted only here,
  // after scheduling, when it is known that waiting jobs have not used the room up.
  if (context.dispatches.takeOpening()) ++context.changes.capacityGeneration;
  parts_->requests.answerQuestions();
  parts_->dependencies.flush();
  parts_->origin.flush();
  parts_->executor.flush();
  for (auto& [peer, channel] : parts_->router.channels()) channel.flush();
  parts_->advertiser.flush();
  parts_->storeRetentionTime();
  context.turn.changes = context.ledger.take();
  return std::exchange(context.turn, {});
}

std::optional<SteadyTime> Core::deadline() const {
  const Parts& parts = *parts_;
  const Context& context = parts.context;
  std::optional<SteadyTime> first;
  if (const std::optional<Millis> left = context.ledger.untilNextExpiry())
    first = context.now.steady + *left;
  if (parts.origin.hasLeftOvers()) first = earlier(first, context.now.steady + Millis(1));
  for (const auto& due :
       {context.refusals.deadline(), context.capacity.sight.deadline(), context.recalls.deadline(),
        parts.executor.deadline(), parts.advertiser.deadline(), parts.scheduler.deadline(),
        parts.quarantine.deadline(), parts.requests.deadline(), parts.dependencies.deadline(),
        context.dispatches.deadline(), parts.windows.deadline(), parts.reservations.deadline()}) {
    first = earlier(first, due);
  }
  for (const auto& [peer, channel] : parts.router.channels())
    first = earlier(first, channel.deadline());
  return first;
}

bool Core::hasAttempt(const AttemptKey& key) const { return parts_->executor.find(key) != nullptr; }

bool Core::isAdmin(const Account& user) {
  parts_->remember(user);
  return parts_->context.rules.isAdmin(user.name);
}

bool Core::isLinkUp(const std::string& peer) const {
  const Channel* channel = parts_->router.find(peer);
  return channel != nullptr && channel->up() && !channel->record().reconciling;
}

bool Core::isStaging(const AttemptKey& key) const {
  const Executor::Entry* entry = parts_->executor.find(key);
  return entry != nullptr && entry->isStaging();
}

bool Core::isCollecting(const AttemptKey& key) const { return parts_->origin.isCollecting(key); }

std::vector<std::string> Core::usersWithJobs() const {
  std::vector<std::string> users;
  for (const auto& [user, tally] : parts_->context.jobCounts.users) {
    if (tally.pending + tally.held + tally.running + tally.suspended > 0) users.push_back(user);
  }
  return users;
}

std::map<std::string, std::uint64_t> Core::waitingByQueue() const {
  std::map<std::string, std::uint64_t> waiting;
  for (const auto& [queue, byCluster] : parts_->context.jobCounts.ownJobs) {
    for (const auto& [cluster, jobs] : byCluster) {
      if (jobs.pending + jobs.held > 0) waiting[queue] += jobs.pending + jobs.held;
    }
  }
  return waiting;
}

WallTime Core::retentionTime() const { return parts_->context.ledger.clock().time(); }

ChunkSource Core::authorise(const std::string& peer, const ReadChunk& read) const {
  return chunkSource(parts_->context, parts_->origin, parts_->executor, peer, read);
}

}  // namespace ferry
