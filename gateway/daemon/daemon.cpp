// The event loop that joins the core to the store, the links, the cluster and the clients.
#include "gateway/daemon/daemon.h"

#include <fmt/core.h>
#include <sys/epoll.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include <csignal>
#include <functional>

#include "gateway/daemon/clients/clients.h"
#include "gateway/daemon/clients/listing.h"
#include "gateway/daemon/clients/remote_clients.h"
#include "gateway/daemon/clients/web_service.h"
#include "gateway/daemon/mail/mailer.h"
#include "gateway/daemon/maintenance/backups.h"
#include "gateway/daemon/maintenance/cleanup_runner.h"
#include "gateway/daemon/maintenance/command_watch.h"
#include "gateway/daemon/maintenance/free_space_watch.h"
#include "gateway/daemon/maintenance/reloader.h"
#include "gateway/daemon/maintenance/strays.h"
#include "gateway/daemon/service_manager.h"
#include "gateway/daemon/state_dir.h"
#include "gateway/daemon/transfers/content_fetcher.h"
#include "gateway/daemon/transfers/order_queue.h"
#include "gateway/daemon/transfers/transfers.h"
#include "platform/version.h"
#include "schema/wire/codec.h"

namespace ferry {
namespace {

Fd catchSignals() {
  sigset_t signals;
  ::sigemptyset(&signals);
  // SIGPIPE and SIGXFSZ are blocked too, so that a closed log pipe or a limit on file size gives a
  // failed write and does not kill the gateway.
  for (const int signal : {SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ})
    ::sigaddset(&signals, signal);
  ::pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  return Fd(checked(::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), "signalfd"));
}

CoreSettings coreSettings(const std::shared_ptr<const Config>& config) {
  return {config, {.uid = {::geteuid()}}, shortHostName(), randomNumber, std::string(release())};
}

DriverSettings driverSettings(const Config& config) {
  std::vector<HostClass> profiles;
  for (const Profile& profile : config.elastic.profiles) profiles.push_back(profile.workers);
  return {.spoolDir = config.spoolDir,
          .helperProgram = programDir() + "/ferry-runner",
          .runner = config.runner,
          .adapter = config.adapter,
          .stateDir = config.stateDir,
          .minFreeBytes = config.minFreeBytes,
          .workspaces = config.workspaces,
          .runtimes = config.runtimes,
          .slots = config.slots,
          .features = config.features,
          .gpus = config.gpus,
          .environment = ownEnvironment(),
          .binDir = config.backend.binDir,
          .envDir = config.backend.envDir,
          .user = config.backend.user,
          .abilities = config.backend.abilities,
          .commandTimeout = config.backend.timeout,
          .pollInterval = config.backend.pollInterval,
          .profiles = std::move(profiles),
          .resourceMappings = config.resourceMappings};
}

class Daemon {
 public:
  Daemon(const std::shared_ptr<const Config>& config, Log& log, rocksdb::Env* storeEnv)
      : log_(log),
        stateDirLock_(occupyStateDir(config->stateDir)),
        reserve_(config->stateDir),
        store_(storeIn(config->stateDir), storeEnv),
        core_(coreSettings(config), store_),
        driver_(loop_, driverSettings(*config),
                {.observed = std::bind_front(&Daemon::observe, this),
                 .capacity = std::bind_front(&Daemon::setCapacity, this)}),
        freeSpace_(loop_, core_, store_, reserve_, *config),
        mailer_(log_, store_, driver_, driverSettings(*config), *config),
        cleanupRunner_(loop_, log_, core_, store_, driver_, config->cluster) {
    store_.load([this](LiveRecord&& record) { core_->restore(std::move(record)); });
    accounts_.restore(core_->knownAccounts());
    lookUpOwnAccount();
    const std::vector<JobManifest> strays =
        findStrays(config->cluster, driverSettings(*config), core_, store_, accounts_, log_);
    reloader_.emplace(loop_, log_, core_, accounts_, config,
                      [this](const Config& changed) { reconfigure(changed); });
    // Until the back end has reported its hosts, every job would seem too big for the cluster.
    while (!hostsKnown_) loop_.runOnce();
    links_.emplace(loop_, *config, linkHandlers());
    cache_.emplace(loop_, core_, driver_, *config);
    chunkServer_.emplace(loop_, core_, store_, driver_, *links_, *cache_);
    chunks_.emplace(loop_, core_, *chunkServer_, *links_);
    contents_.emplace(core_, *chunks_);
    transfers_.emplace(loop_, core_, store_, driver_, *chunks_, *cache_);
    clients_.emplace(loop_, log_, accounts_, config->stateDir, clientHandlers());
    if (Guests* guests = links_->guests())
      remoteClients_.emplace(loop_, log_, *guests, *clients_, *config);
    loop_.watch(signals_.get(), EPOLLIN, [this] { takeSignal(); });
    core_->start(strays);
    watch(*config);
  }

  // Commits the turn's changes, and only then sends its messages, orders and replies. This is the
  // only place where the core's decisions leave the process.
  void finishTurn() {
    freeSpace_.endTurn();
    links_->visitStates([this](const std::string& peer, const LinkState& state) {
      core_->setLinkState(peer, state);
    });
    Turn turn = core_.endTurn();
    if (!turn.changes.empty()) {
      const auto began = std::chrono::steady_clock::now();
      store_.commit(turn.changes);
      web_.histograms().observe(web::Timed::Commit, std::chrono::steady_clock::now() - began);
      web_.committed(turn.changes);
    }
    carryOut(turn);
  }

  void run() {
    const ServiceManager manager(loop_);
    while (!stopping_) {
      loop_.runOnce(core_.turnDue());
      if (stopping_ || !core_.isTurnPutOff()) finishTurn();
    }
  }

 private:
  // It waits for the name service only if the store does not have the name.
  void lookUpOwnAccount() {
    const auto answered = std::make_shared<bool>();
    accounts_.lookUp(Uid{::geteuid()}, [this, answered](const AccountAnswer& answer) {
      *answered = true;
      if (answer.account) core_->setGatewayUser(*answer.account);
    });
    while (core_->gatewayUser().name.empty()) {
      if (*answered)
        throw std::runtime_error(fmt::format(
            "this host has no account with uid {}; run ferryd as a user who has one", ::geteuid()));
      loop_.runOnce();
    }
  }

  void carryOut(Turn& turn) {
    for (const OutgoingFrame& outgoing : turn.frames) {
      links_->send(outgoing.peer, encode(outgoing.frame), outgoing.frame.lane);
      if (std::holds_alternative<Hello>(outgoing.frame.body)) chunks_->interrupt(outgoing.peer);
    }
    orders_.execute(std::move(turn.orders));
    for (const Booking& booking : turn.bookings)
      driver_.book(booking, [this, name = booking.name](const std::string& problem) {
        core_->booked(name, problem);
      });
    // The log is written before the replies, so that a user who has had an answer can already find
    // the change there.
    for (const LogLine& line : turn.log)
      line.warning ? log_.warn(line.text, line.subject) : log_.inform(line.text, line.subject);
    for (const auto& [step, time] : turn.times) {
      web_.histograms().observe(
          step == StepTime::Step::Forward ? web::Timed::Forward : web::Timed::Backend, time);
    }
    for (Answer& answer : turn.answers) pass(std::move(answer));
    for (DaemonRequest& asked : turn.daemonRequests) serve(std::move(asked));
    for (PageDraft& draft : turn.drafts) list(std::move(draft));
    for (const PeekTask& task : turn.peeks) transfers_->peek(task, replyTo(task.request));
    for (const InputTask& task : turn.feeds) transfers_->feed(task, replyTo(task.request));
    for (const std::string& name : turn.outdatedAccounts) accounts_.forget(name);
    for (const std::string& name : turn.accountLookups) {
      accounts_.lookUp(name,
                       [this](const AccountAnswer& answer) { core_->accountLookedUp(answer); });
    }
    if (turn.lookUpGroups) reloader_->recheckMissing();
    for (const Fetch& fetch : turn.fetches) contents_->fetch(fetch);
    for (const SurveyTask& plan : turn.surveys) transfers_->survey(plan);
    for (const SpentInputs& spent : turn.spentInputs) transfers_->release(spent);
    for (Staging& staging : turn.stagings) transfers_->stage(std::move(staging));
    for (Collection& collection : turn.collections) transfers_->collect(std::move(collection));
    for (UseRead& read : turn.useReads) readUses(std::move(read));
    for (const JobMail& mail : turn.mails) mailer_.send(mail);
    cleanupRunner_.committed(turn.changes);
  }

  void readUses(UseRead read) {
    const AttemptKey first = read.keys.front();
    driver_.transfer(read.account, first, ReadUses{std::move(read.keys)},
                     [this, uid = read.account.uid](const FileOutcome& outcome) {
                       core_.batched().usesRead(uid, outcome.uses);
                     });
  }

  std::function<void(ReplyBody)> replyTo(RequestId request) {
    return [this, request](ReplyBody body) { clients_->reply(request, std::move(body)); };
  }

  void pass(Answer answer) {
    if (auto* overview = std::get_if<Overview>(&answer.body)) complete(*overview);
    if (WebService::made(answer.request))
      return web_.answer(answer.request, std::move(answer.body));
    clients_->reply(answer.request, std::move(answer.body));
  }

  void complete(Overview& overview) const {
    // Links reports a refused key once a minute for as long as its owner keeps dialling, so an
    // older report is out of date.
    constexpr Seconds kRefusedKeyShownFor{90};
    overview.transfers = transfers_->largest();
    overview.missingCommands = commands_.missing();
    overview.httpProblem = web_.problem();
    if (steadyNow() < keyRefusedAt_ + kRefusedKeyShownFor) overview.refusedKey = refusedKey_;
  }

  void observe(const Observation& seen) {
    orders_.observe(seen);
    core_.batched(canWait(seen)).observe(seen);
  }

  void list(PageDraft draft) {
    listers_.run([this, draft = std::move(draft)]() mutable {
      const RequestId request = draft.request;
      Reply reply;
      try {
        reply.body = completePage(std::move(draft), store_);
      } catch (const StoreError& error) {
        log_.error(error.what());
        reply.body =
            Failure{FailureKind::Refused,
                    fmt::format("The gateway cannot read its store: {}; tell an administrator",
                                error.what())};
      }
      if (WebService::made(request)) return web_.answer(request, std::move(reply.body));
      loop_.post(
          [this, request, bytes = encode(reply)] { clients_->replyEncoded(request, bytes); });
    });
  }

  Links::Handlers linkHandlers() {
    return {.received = std::bind_front(&Daemon::receive, this),
            .connected = [this](const std::string& peer) { core_->connected(peer); },
            .broken = [this](const std::string& peer,
                             const ClusterProblem& problem) { core_->broken(peer, problem); },
            .refused =
                [this](RefusedFor cause, const std::string& what) {
                  log_.warn(what);
                  if (cause != RefusedFor::Key) return;
                  refusedKey_ = what;
                  keyRefusedAt_ = steadyNow();
                },
            .hasSession = [this](const std::string& peer) { return core_.view().isLinkUp(peer); }};
  }

  void receive(const std::string& peer, std::string_view bytes) {
    Frame frame;
    try {
      frame = decode<Frame>(bytes);
    } catch (const DecodeError& error) {
      return core_->broken(peer, {ClusterFault::BadFrames,
                                  fmt::format("it sent a malformed frame: {}", error.what())});
    }
    if (const auto* read = std::get_if<ReadChunk>(&frame.body))
      return chunkServer_->serve(peer, *read);
    if (auto* chunk = std::get_if<Chunk>(&frame.body))
      return chunks_->receive(peer, std::move(*chunk));
    Core& core = core_.batched(canWait(frame));
    core.receive(peer, std::move(frame));
  }

  Clients::Handlers clientHandlers() {
    return {.asked = std::bind_front(&Daemon::ask, this),
            .left = [this](RequestId request) { core_->forgetRequest(request); }};
  }

  void ask(RequestId request, const Account& caller, RequestBody body) {
    if (const auto* submit = std::get_if<Submit>(&body)) freeSpace_.expect(*submit);
    if (const auto* batch = std::get_if<SubmitMany>(&body)) freeSpace_.expect(*batch);
    core_->request(request, caller, std::move(body));
  }

  void serve(DaemonRequest asked) {
    const std::string& caller = asked.caller;
    // The answer passes through the core, so that it leaves only after what it reports is stored.
    const auto answer = [this, request = asked.request](ReplyBody reply) {
      core_->answer(request, std::move(reply));
    };
    std::visit(
        Overloaded{
            [&](const Reconfigure&) {
              log_.inform(fmt::format("{} asks for the configuration to be read again", caller),
                          {.user = caller});
              reloader_->reload(answer);
            },
            [&](EditConfig& edit) { reloader_->edit(caller, std::move(edit), answer); },
            [&](Backup& backup) {
              backups_.take(caller, {std::move(backup.folder), backup.token, freeSpace_.bytes()},
                            answer);
            }},
        asked.body);
  }

  void reconfigure(const Config& config) {
    accounts_.expire();
    freeSpace_.reconfigure(config);
    mailer_.reconfigure(config);
    // An `#if time()` condition can change the configuration while the gateway is still starting,
    // before these parts exist.
    if (links_) links_->setPeers(config);
    if (cache_) cache_->reconfigure(config);
    if (clients_) watch(config);
    if (remoteClients_) remoteClients_->reconfigure(config);
    driver_.reconfigure(driverSettings(config));
  }

  void watch(const Config& config) {
    log_.useJson(config.logsJson);
    web_.configure(config);
    commands_.follow(driverSettings(config));
  }

  void setCapacity(BackendCapacity capacity) {
    hostsKnown_ = true;
    core_->setCapacity(std::move(capacity));
  }

  void takeSignal() {
    signalfd_siginfo signal{};
    if (::read(signals_.get(), &signal, sizeof signal) != sizeof signal) return;
    if (signal.ssi_signo == SIGHUP) reloader_->reload([](const Reconfigured&) {});
    stopping_ |= signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT;
  }

  Log& log_;
  Fd signals_ = catchSignals();
  EventLoop loop_;
  Fd stateDirLock_;
  StoreReserve reserve_;
  Store store_;
  ClockedCore core_;
  bool hostsKnown_ = false;
  bool stopping_ = false;
  CommandWatch commands_{loop_};
  std::string refusedKey_;
  SteadyTime keyRefusedAt_;
  ClusterDriver driver_;
  OrderQueue orders_{store_, driver_};
  FreeSpaceWatch freeSpace_;
  Mailer mailer_;
  Backups backups_{loop_, log_, store_};
  Accounts accounts_{loop_};
  CleanupRunner cleanupRunner_;
  // These start once the store is loaded.
  std::optional<Reloader> reloader_;
  std::optional<Links> links_;
  std::optional<CacheKeeper> cache_;
  std::optional<ChunkServer> chunkServer_;
  std::optional<Chunks> chunks_;
  std::optional<ContentFetcher> contents_;
  std::optional<Transfers> transfers_;
  std::optional<Clients> clients_;
  std::optional<RemoteClients> remoteClients_;
  WebService web_{loop_, log_, core_, store_, accounts_};
  WorkerPool listers_{2};
};

}  // namespace

void runDaemon(const std::shared_ptr<const Config>& config, Log& log, rocksdb::Env* storeEnv) try {
  Daemon daemon(config, log, storeEnv);
  daemon.finishTurn();
  log.inform(fmt::format("cluster {} is ready{}{}", config->cluster,
                         config->listen.empty() ? "" : ", listening on ", config->listen));
  daemon.run();
  log.inform("stopping; jobs run on");
} catch (const StoreDamaged& damage) {
  throw StoreDamaged(
      fmt::format("{}; `ferry store salvage` keeps what can be read, and `ferry restore DIR` goes "
                  "back to a backup",
                  damage.what()));
}

}  // namespace ferry
