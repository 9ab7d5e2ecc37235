#include "gateway/core/core.h"

#include <fmt/core.h>

#include <algorithm>
#include <cassert>
#include <stdexcept>
#include <utility>

#include "gateway/core/executor/executor.h"
#include "gateway/core/origin/change_log.h"
#include "gateway/core/origin/origin.h"
#include "gateway/core/peers/advertiser.h"
#include "gateway/core/peers/chunk_sources.h"
#include "gateway/core/peers/host_list_exchange.h"
#include "gateway/core/peers/peer_bounds.h"
#include "gateway/core/requests/request_handler.h"
#include "gateway/core/scheduling/scheduler.h"
#include "gateway/core/state/directory_updater.h"
#include "gateway/core/usage/use_reporter.h"

namespace ferry {
namespace {

enum class RuleChange : std::uint8_t { Names, Configuration };

}  // namespace

// The parts of the core, and the steps that take several of them. Each part uses only those above
// it.
struct Core::Parts {
  Parts(CoreSettings settings, const Archive& archive, Now now)
      : rules{.config = std::move(settings.config), .gatewayUser = std::move(settings.gatewayUser)},
        context(rules, std::move(settings.host), std::move(settings.release),
                std::move(settings.random), now),
        ledger(archive, now) {
    if (!settings.judgesEveryJob) return;
    tables.backlogWaits.ignoreConditions();
    tables.recallableWaits.ignoreConditions();
  }

  Rules rules;
  Context context;
  Turn turn;
  Ledger ledger;
  SchedulingTables tables{context};
  LiveEdits edits{ledger};
  DirectoryUpdater directory{rules, turn, ledger, tables.jobCounts};
  MessageRouter router{context, turn, ledger, tables};
  Quarantine quarantine{context, turn, ledger, router};
  Executor executor{context, turn, ledger, tables, router, quarantine};
  ReceivedJobs received{ledger, executor.attempts};
  Origin origin{context, turn, ledger, tables, router, quarantine, received};
  Advertiser advertiser{context, turn, tables, router, executor.attempts};
  UseTable uses{context, router, origin.jobs, executor.attempts};
  UseReporter useReporter{context, turn, router, executor.attempts, uses};
  ChangeLog changeLog{context, ledger};
  TokenTable tokens{context, turn, ledger};
  JobGroupTable jobGroups{context, ledger, tables, origin.jobs, origin.dispatcher};
  HostListExchange hostLists{context, tables, router};
  DependencyTracker dependencies{context,  turn,        ledger,       tables,         origin.jobs,
                                 received, origin.sets, origin.gates, origin.finisher};
  Surveyor surveyor{context, turn, ledger, tables, origin.jobs};
  Scheduler scheduler{
      context,         turn,    tables, router, origin.jobs, origin.dispatcher, executor.attempts,
      executor.intake, surveyor};
  QueueControl queues{context,
                      rules,
                      turn,
                      ledger,
                      tables,
                      origin.dispatcher,
                      executor.intake,
                      executor.controller};
  ReservationManager reservations{context, turn, ledger, tables, executor.controller};
  WaitExplainer explainer{context,           tables,      router,
                          quarantine,        origin.jobs, origin.dispatcher,
                          executor.attempts, dependencies};
  JobLister lister{context,           turn,      tables, router, origin.jobs, origin.collector,
                   executor.attempts, explainer, uses};
  JobWaiters waiters{context, turn, ledger, lister};
  JobStreams streams{context, turn, ledger, router, origin.jobs, lister};
  JobCommands commands{context,
                       turn,
                       ledger,
                       router,
                       quarantine,
                       origin.jobs,
                       origin.controller,
                       executor.attempts,
                       executor.controller};
  JobChanger changer{context,    turn,        ledger,       tables,           router,
                     quarantine, origin.jobs, origin.gates, origin.dispatcher};
  RequestHandler requests{{context, turn, tables, router, edits, origin.jobs, executor.attempts,
                           origin.intake, commands, changer, lister, waiters, streams, dependencies,
                           queues, reservations, tokens, jobGroups, requests}};

  // A message from a peer, or from this cluster to itself.
  void deliver(const std::string& sender, MessageBody body, std::vector<Content> contents) {
    const auto isReconciling = [&] { return router.find(sender)->record().reconciling; };
    std::visit(
        Overloaded{
            [&](Forward& forward) {
              advertiser.forwardArrived(sender);
              executor.intake.receive(sender, std::move(forward), std::move(contents));
            },
            [&](const Control& control) { executor.controller.apply(sender, control); },
            [&](const Release& release) { executor.controller.apply(sender, release); },
            [&](Report& report) { origin.reports.apply(sender, std::move(report)); },
            [&](const Inquiry& inquiry) { executor.reconciler.apply(sender, inquiry); },
            [&](Holding& holding) {
              if (isReconciling()) origin.reconciler.apply(sender, std::move(holding));
            },
            [&](const HoldingsEnd&) {
              if (isReconciling()) origin.reconciler.end(sender);
            },
            [&](const Reconciled&) { router.find(sender)->noteReconciled(); },
            [&](const UnknownKind&) {
              turn.warn(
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
      explainer.noteWaitReasons(peer, std::move(*reasons));
    } else if (auto* contents = std::get_if<CacheContents>(&body)) {
      tables.capacity.peers[peer].cache.update(std::move(*contents));
      tables.changes.reschedule();
    } else if (const auto* used = std::get_if<UseReport>(&body)) {
      uses.receive(peer, *used);
    } else if (const auto* read = std::get_if<ReadHosts>(&body)) {
      hostLists.serve(peer, *read);
    } else if (auto* page = std::get_if<HostPage>(&body)) {
      hostLists.take(peer, std::move(*page));
    } else if (const auto* early = std::get_if<EarlyKills>(&body)) {
      for (const Control& kill : early->kills) {
        if (kill.intent != Intent::Kill || kill.key.origin != peer) continue;
        if (executor.attempts.find(kill.key) == nullptr) channel.noteKillAhead(kill.key);
        executor.controller.apply(peer, kill);
      }
    }
  }

  void openChannels() {
    for (const auto& [name, peer] : context.config().peers) router.open({.cluster = name});
  }

  void restoreIdentity(Identity identity) {
    if (identity.cluster != context.cluster()) {
      throw std::runtime_error(
          fmt::format("the store in {} is that of cluster <{}>, but CLUSTER is <{}>",
                      context.config().stateDir, identity.cluster, context.cluster()));
    }
    // All jobs start out in quarantine, so that each enters the backlog once at most, in start().
    quarantine.holdUpTo(identity.lastJobId);
    if (rules.gatewayUser.name.empty() && rules.gatewayUser.uid == identity.gatewayUid)
      rules.gatewayUser.name = identity.gatewayUser;
    ledger.restore(std::move(identity));
    queues.restore();
  }

  // Group membership decides which limits count a job, so the counters are built again.
  void followNewRules(RuleChange change) {
    tables.restartCounting();
    origin.jobs.recount();
    executor.attempts.recount();
    change == RuleChange::Configuration ? executor.intake.recheckWaiting()
                                        : executor.intake.recheckAccounts();
    tables.changes.raiseCapacityGeneration();
    tables.changes.noteRulesChange();
  }

  void remember(const Account& account) {
    if (directory.remember(account)) followNewRules(RuleChange::Names);
  }

  // Lets the jobs go on that waited for this answer, which the directory must have already.
  void passOn(const AccountAnswer& answer) {
    executor.driver.accountLookedUp(
        answer.name, answer.failed ? std::nullopt : std::optional(answer.account.has_value()));
    origin.collector.accountLookedUp(answer.name);
  }

  void takeStray(const JobManifest& manifest) {
    const Account& owner = manifest.account;
    if (executor.attempts.find(manifest.key) != nullptr ||
        manifest.spec.jobClass->user != owner.name || rules.whyNotServed(owner))
      return;
    remember(owner);
    if (!origin.reconciler.takeStray(
            {manifest.key, manifest.spec, manifest.details, manifest.queue}))
      return;
    executor.intake.takeStray(manifest);
    quarantine.noteRewind();
  }

  // Returns whether other jobs are held back now than before.
  bool updateQuarantine() {
    const JobId upTo = quarantine.update();
    if (upTo == quarantine.heldUpTo()) return false;
    origin.jobs.requalify({}, {std::max(upTo, quarantine.heldUpTo()).next()},
                          [&] { quarantine.holdUpTo(upTo); });
    return true;
  }

  // Acts on all that the time alone has brought about.
  void followTime() {
    tables.expire();
    ledger.expireRetentions();
    uses.expire();
    if (updateQuarantine()) executor.reconciler.resume(context.cluster());
    queues.followWindows();
    reservations.follow();
    executor.driver.wake();
    executor.stager.wake();
    for (auto& [peer, channel] : router.channels()) channel.checkSilence();
  }

  // Placing one job can end another's wait within the same turn, so this repeats until nothing
  // moves.
  void schedule() {
    for (bool moved = true; moved;) {
      while (std::optional<MessageBody> body = router.takeLocal())
        deliver(context.cluster(), std::move(*body), {});
      // A job that was called back for a change must get it before it can leave again.
      changer.settle();
      do {
        origin.finisher.settleArrays();
        dependencies.settle();
      } while (origin.jobs.hasTouched());
      scheduler.run();
      executor.intake.answerNewcomers();
      executor.stager.reportArrivals();
      executor.extender.decideDue();
      // This cluster's own answers can shorten the delay after a refusal to nothing.
      if (tables.refusals.expire(context.now().steady)) tables.changes.reschedule();
      moved = router.hasLocal() || tables.changes.needsRescheduling() || origin.jobs.hasTouched() ||
              tables.changes.hasReceivedChanges();
    }
    // A new capacity generation makes peers retry their refused jobs. So it is counted only now,
    // when it is known that waiting jobs have not used the room up.
    if (tables.dispatches.takeReopened()) tables.changes.raiseCapacityGeneration();
  }

  Turn finishTurn() {
    for (const JobRef& job : tables.changes.takeProgressed()) waiters.noteProgress(job);
    requests.answerQuestions();
    scheduler.endTurn();
    dependencies.endTurn();
    origin.finisher.endTurn();
    changeLog.flush(origin.jobs.flush());
    executor.attempts.flush();
    for (auto& [peer, channel] : router.channels()) channel.flush();
    advertiser.flush();
    hostLists.flush();
    useReporter.flush();
    turn.changes = ledger.take();
    return std::exchange(turn, {});
  }

  [[nodiscard]] std::optional<SteadyTime> deadline() const {
    return earliestDeadline(ledger, tables, router, quarantine, origin.finisher, executor,
                            advertiser, hostLists, dependencies, scheduler, queues, reservations,
                            changer, requests, uses, useReporter);
  }
};

Core::Core(CoreSettings settings, const Archive& archive, Now now)
    : parts_(std::make_unique<Parts>(std::move(settings), archive, now)) {}

Core::~Core() = default;

void Core::restore(LiveRecord&& record) {
  Parts& parts = *parts_;
  std::visit(
      Overloaded{
          [&](Identity& identity) { parts.restoreIdentity(std::move(identity)); },
          [&](const Account& account) { parts.rules.directory.remember(account); },
          [&](const Group& group) { parts.rules.directory.remember(group); },
          [&](const KnownName& known) { parts.rules.directory.remember(known.name, known.kind); },
          [&](PeerRecord& peer) { parts.router.open(std::move(peer)); },
          [&](OutboxEntry& entry) {
            parts.router.channels().at(entry.peer).restore(std::move(entry));
          },
          [&](const Retention& retention) { parts.ledger.restore(retention); },
          [&](PastUse& use) { parts.tables.shares.restore(std::move(use)); },
          [&](ConfigEdit& edit) { parts.edits.restore(std::move(edit)); },
          [&](Reservation& reservation) {
            parts.tables.capacity.local.reservations.put(std::move(reservation),
                                                         parts.context.now());
          },
          [&](const JobSetVersion& version) { parts.origin.sets.restore(version); },
          [&](AccessToken& token) { parts.tokens.restore(std::move(token)); },
          [&](JobGroup& group) { parts.jobGroups.restore(std::move(group)); },
          [&](const StateChanges& latest) { parts.changeLog.restore(latest); },
          [&](Job& job) { parts.origin.jobs.restore(std::move(job)); },
          [&](Attempt& attempt) { parts.executor.attempts.restore(std::move(attempt)); }},
      record);
}

void Core::start(const std::vector<JobManifest>& strays) {
  Parts& parts = *parts_;
  if (!parts.ledger.identity().epoch)
    parts.ledger.changeIdentity() = {.cluster = parts.context.cluster(),
                                     .epoch = {parts.context.random()}};
  setGatewayUser(parts.rules.gatewayUser);
  parts.tables.changes.start(parts.context.now().wall);
  parts.openChannels();
  if (parts.ledger.identity().restored) parts.tokens.revokeAllAfterRestore();
  parts.quarantine.start();
  for (const JobManifest& manifest : strays) parts.takeStray(manifest);
  parts.updateQuarantine();
  parts.queues.followWindows();
  parts.origin.collector.start();
  parts.executor.start();
}

void Core::setTime(Now now) {
  parts_->context.setTime(now);
  parts_->ledger.setTime(now);
}

void Core::request(RequestId request, const Account& caller, RequestBody body) {
  parts_->remember(caller);
  parts_->requests.take({request, caller}, std::move(body));
}

void Core::inquire(RequestId request, RequestBody question) {
  assert(roleFor(question) == Role::User && kindOf(question).timing == Timing::AfterScheduling);
  parts_->requests.defer({request}, std::move(question));
}

void Core::forgetRequest(RequestId request) { parts_->requests.forget(request); }

void Core::receive(const std::string& peer, Frame frame) {
  Parts& parts = *parts_;
  Channel* channel = parts.router.find(peer);
  if (channel == nullptr || parts.context.config().findPeer(peer) == nullptr) return;
  const Channel::Arrival arrival = channel->receive(frame);
  if (arrival == Channel::Arrival::News) {
    parts.hear(peer, *channel, std::move(frame.body));
  } else if (arrival == Channel::Arrival::LinkUpAnew) {
    if (channel->mayBeBehind() && !parts.quarantine.hasHeard(peer)) parts.quarantine.noteRewind();
    parts.origin.reconciler.begin(peer, std::get<Hello>(frame.body).highestIdSeen);
    parts.executor.reconciler.begin(peer);
  }
  if (arrival == Channel::Arrival::LinkUp || arrival == Channel::Arrival::LinkUpAnew) {
    parts.advertiser.linkUp(peer);
    parts.hostLists.linkUp(peer);
    parts.tables.refusals.retry(peer);
    parts.tables.capacity.sight.retry(peer);
  }
  // A link settles with the peer's summary, which follows all that waited in its outbox. So any
  // kill has been heard by the time that the peer's jobs may start.
  if (!channel->settled()) return;
  parts.executor.reconciler.trust(peer);
  parts.quarantine.stopAwaiting(peer);
}

void Core::connected(const std::string& peer) {
  if (Channel* channel = parts_->router.find(peer)) channel->connected();
}

void Core::broken(const std::string& peer, const ClusterProblem& problem) {
  if (Channel* channel = parts_->router.find(peer)) channel->broken(problem);
}

void Core::setLinkState(const std::string& peer, const LinkState& state) {
  if (Channel* channel = parts_->router.find(peer)) channel->setLinkState(state);
}

void Core::setGatewayUser(const Account& account) {
  parts_->rules.gatewayUser = account;
  const Identity& stored = parts_->ledger.identity();
  // A new store gets its identity in start().
  if (!stored.epoch || (stored.gatewayUid == account.uid && stored.gatewayUser == account.name))
    return;
  Identity& identity = parts_->ledger.changeIdentity();
  identity.gatewayUid = account.uid;
  identity.gatewayUser = account.name;
}

const Account& Core::gatewayUser() const { return parts_->rules.gatewayUser; }

void Core::setCapacity(BackendCapacity capacity) {
  Parts& parts = *parts_;
  LocalCapacity& local = parts.tables.capacity.local;
  local.hostLoads = std::exchange(capacity.loads, {});
  const bool hasNewJobs = !capacity.estimated && parts.executor.attempts.noteBackendFigures();
  if (!hasNewJobs && capacity == local.backend()) return;
  if (capacity.problem.empty() != local.backend().problem.empty()) {
    capacity.problem.empty()
        ? parts.turn.inform("the back end answers")
        : parts.turn.warn(capacity.tooLarge ? capacity.problem
                                            : "the back end does not answer: " + capacity.problem);
  }
  if (!capacity.gpuProblem.empty() && capacity.gpuProblem != local.backend().gpuProblem)
    parts.turn.warn("the search for GPUs failed: " + capacity.gpuProblem);
  const bool shrank = totalsOf(capacity.hosts).slots < local.wholePool().describedTotals().slots;
  local.update(std::move(capacity), parts.context.cluster());
  if (shrank || !queuesJobs(parts.context.config())) parts.executor.intake.recheckWaiting();
  parts.tables.changes.raiseCapacityGeneration();
  parts.tables.changes.noteRoomChange();
}

void Core::setDiskProblem(std::string problem) {
  if (problem.empty() != parts_->rules.diskProblem.empty()) {
    problem.empty() ? parts_->turn.inform("there is enough free disk again")
                    : parts_->turn.warn(problem);
    parts_->tables.changes.noteRulesChange();
  }
  parts_->rules.diskProblem = std::move(problem);
}

void Core::observe(const Observation& observation) {
  parts_->executor.observer.observe(observation);
}

void Core::accountLookedUp(const AccountAnswer& answer) {
  if (parts_->directory.remember(answer)) parts_->followNewRules(RuleChange::Names);
  parts_->passOn(answer);
}

void Core::contentFetched(const Fetch& fetch, std::optional<std::string> bytes) {
  parts_->executor.driver.contentFetched(fetch, std::move(bytes));
}

bool Core::hasContent(const ContentRef& content) const {
  return parts_->ledger.hasContent(content);
}

void Core::staged(const AttemptKey& key, Staged outcome) {
  parts_->executor.driver.staged(key, std::move(outcome));
}

void Core::noteStaging(const AttemptKey& key, Copied copied) {
  parts_->executor.stager.noteProgress(key, copied);
}

void Core::noteCollecting(const AttemptKey& key, Copied copied) {
  parts_->origin.collector.noteProgress(key, copied);
}

void Core::setCacheContents(std::map<std::string, CacheContents> byOrigin) {
  parts_->advertiser.setCacheContents(std::move(byOrigin));
}

void Core::usesRead(Uid account, const std::vector<AttemptUse>& uses) {
  parts_->useReporter.take(account, uses);
}

void Core::surveyed(JobId job, FolderSurvey survey) {
  parts_->surveyor.surveyed(job, std::move(survey));
}

void Core::collected(const AttemptKey& key, const Collected& outcome) {
  parts_->origin.collector.collected(key, outcome);
}

void Core::cleanupDone(CleanupTask cleanup) {
  // The history keeps a job for as long as a dependency names it.
  if (cleanup.kind == CleanupKind::Forget) return parts_->dependencies.expire(std::move(cleanup));
  parts_->ledger.write(FinishCleanup{std::move(cleanup)});
}

void Core::cleanupFailed(CleanupTask cleanup, WallTime retryAt) {
  parts_->ledger.putOff(std::move(cleanup), retryAt);
}

void Core::booked(const std::string& name, const std::string& problem) {
  parts_->reservations.booked(name, problem);
}

void Core::reconfigure(std::shared_ptr<const Config> config, const NameAnswers& names) {
  Parts& parts = *parts_;
  // The tables may point into the former configuration, so it is kept until they are built again.
  const std::shared_ptr<const Config> former = std::exchange(parts.rules.config, std::move(config));
  const bool isNewConfig = former != parts.rules.config;
  if (isNewConfig) {
    parts.tables.plans.clear();
    for (const auto& [name, peer] : parts.context.config().peers)
      parts.tables.capacity.sight.retry(name);
  }
  const bool hasNewNames = parts.directory.remember(names);
  parts.openChannels();
  if (isNewConfig || hasNewNames)
    parts.followNewRules(isNewConfig ? RuleChange::Configuration : RuleChange::Names);
  for (const AccountAnswer& answer : names.accounts) parts.passOn(answer);
}

const std::vector<ConfigEdit>& Core::edits() const { return parts_->edits.all(); }

void Core::setEdits(std::vector<ConfigEdit> edits) { parts_->edits.replace(std::move(edits)); }

void Core::answer(RequestId request, ReplyBody body) {
  parts_->turn.answer(request, std::move(body));
}

Turn Core::endTurn() {
  parts_->followTime();
  parts_->schedule();
  return parts_->finishTurn();
}

std::optional<SteadyTime> Core::deadline() const { return parts_->deadline(); }

bool Core::hasAttempt(const AttemptKey& key) const {
  return parts_->executor.attempts.find(key) != nullptr;
}

bool Core::isLinkUp(const std::string& peer) const {
  const Channel* channel = parts_->router.find(peer);
  return channel != nullptr && channel->up() && !channel->record().reconciling;
}

bool Core::isStaging(const AttemptKey& key) const {
  const AttemptEntry* entry = parts_->executor.attempts.find(key);
  return entry != nullptr && entry->isStaging();
}

bool Core::isCollecting(const AttemptKey& key) const {
  return parts_->origin.collector.isCollecting(key);
}

std::vector<std::string> Core::usersWithJobs() const {
  std::vector<std::string> users;
  for (const auto& [user, tally] : parts_->tables.jobCounts.users) {
    if (tally.total() > 0) users.push_back(user);
  }
  return users;
}

std::vector<Account> Core::knownAccounts() const {
  const Directory& directory = parts_->rules.directory;
  std::vector<Account> accounts;
  for (const std::string& name : directory.accountNames())
    accounts.push_back(*directory.findAccount(name));
  return accounts;
}

std::vector<AccessToken> Core::accessTokens() const { return parts_->tokens.all(); }

std::optional<NameKind> Core::kindOfName(const std::string& name, bool external) const {
  return parts_->rules.directory.kindOf(name, external);
}

std::map<std::string, std::uint64_t> Core::waitingByQueue() const {
  std::map<std::string, std::uint64_t> waiting;
  for (const auto& [queue, byCluster] : parts_->tables.jobCounts.ownJobs) {
    for (const auto& [cluster, jobs] : byCluster) {
      if (jobs.pending + jobs.held > 0) waiting[queue] += jobs.pending + jobs.held;
    }
  }
  return waiting;
}

std::uint64_t Core::jobsVisited() const { return parts_->origin.jobs.visits(); }

std::uint64_t Core::judgements() const { return parts_->scheduler.judgements(); }

WallTime Core::retentionTime() const { return parts_->ledger.retentionTime(); }

ChunkSource Core::authorise(const std::string& peer, const ReadChunk& read) const {
  return chunkSource(parts_->context, parts_->ledger, parts_->origin.jobs,
                     parts_->executor.attempts, peer, read);
}

}  // namespace ferry
