#include "tests/simulation/gateway.h"
#include <algorithm>
#include <utility>

#include "gateway/policy/hosts/host_pool.h"
#include "schema/logic/file_copies.h"
#include "schema/wire/codec.h"
#include "tests/simulation/gpu_judge.h"
#include "tests/simulation/random_config.h"
#include "tests/simulation/words.h"
#include "tests/simulation/world.h"

namespace ferry::sim {
namespace {

constexpr Millis kRetry{200};

}  // namespace

Account accountOf(const std::string& user) {
  const std::uint32_t id = user == "root" ? 0 : 1000U + static_cast<unsigned char>(user.front());
  return {.name = user, .uid = {id}, .gid = {id}, .groups = {{id}}, .home = "/home/" + user};
}

Gateway::Gateway(World& world, std::shared_ptr<const Config> config)
    : room(world.timeline, world.judge, config->cluster),
      world_(world),
      timeline_(world.timeline),
      config_(std::move(config)) {}

Now Gateway::now() const {
  return {kFirstMorning + timeline_.now() + clockOffset_,
          SteadyTime(timeline_.now() + skipped_ + std::chrono::hours(life_ + 1))};
}

void Gateway::boot() {
  if (isUp()) return;
  timeline_.trace(name(), [] { return "BOOTS"; });
  core_ = std::make_unique<Core>(
      CoreSettings{config_, accountOf("root"), name(), [this] { return timeline_.number(); }, "",
                   world_.judgesEveryJob},
      archive_, now());
  disk.load([this](LiveRecord&& record) { core_->restore(std::move(record)); });
  core_->reconfigure(config_,
                     {.users = {config_->systemNames.begin(), config_->systemNames.end()}});
  setHosts();
  std::vector<JobManifest> strays = room.manifests();
  std::erase_if(strays, [&](const JobManifest& manifest) {
    return manifest.key.origin != name() || core_->hasAttempt(manifest.key);
  });
  core_->start(strays);
  world_.network.announceBoot(name());
  takeTurn();
}

void Gateway::crash() {
  if (!isUp()) return;
  core_.reset();
  ++life_;
  turnAt_.reset();
  plannedCrash_.reset();
  frozenUntil_ = {};
  whileFrozen_.clear();
  world_.network.announceCrash(name());
  for (const auto& [request, client] : std::exchange(clients_, {})) client(std::nullopt);
}

void Gateway::crashAtNextWrite(CrashPoint point, Millis downFor) {
  plannedCrash_ = {point, downFor};
}

void Gateway::freeze(Millis duration) {
  frozenUntil_ = std::max(frozenUntil_, timeline_.now() + duration);
  timeline_.after(duration, [this] {
    if (timeline_.now() >= frozenUntil_) thaw();
  });
}

void Gateway::thaw() {
  frozenUntil_ = {};
  for (auto& event : std::exchange(whileFrozen_, {})) tell(std::move(event));
  tell([](Core&) {});
}

void Gateway::jumpClock(Millis by) {
  clockOffset_ += by;
  tell([](Core&) {});
}

void Gateway::skipTime(Millis time) {
  skipped_ += time;
  jumpClock(time);
}

void Gateway::reconfigure(std::shared_ptr<const Config> config) {
  // The judge goes by config_, so it changes when the core's does.
  if (!isUp()) config_ = config;
  tell([this, config = std::move(config)](Core& core) {
    config_ = config;
    core.reconfigure(config_,
                     {.users = {config_->systemNames.begin(), config_->systemNames.end()}});
    setHosts();
  });
}

void Gateway::setHosts() {
  HostClass host{.hosts = 1,
                 .slots = config_->slots,
                 .freeSlots = config_->slots,
                 .memoryBytes = kHostMemory,
                 .freeMemoryBytes = kHostMemory,
                 .names = name()};
  if (config_->adapter.queuesJobs) {
    room.slots = config_->slots;
    host.freeSlots = room.freeSlots();
    room.loadChanged = [this] { later(timeline_.millis(1, 200), [this](Core&) { setHosts(); }); };
    timeline_.after(Millis(1), [this] { room.startWaiting(); });
  }
  std::vector hosts = room.nodes ? room.nodes->beside(room.tasksOnNodes()) : std::vector{host};
  room.mostSlotsEver =
      std::max(room.mostSlotsEver, static_cast<std::uint32_t>(totalsOf(hosts).slots));
  BackendCapacity capacity{
      .hosts = std::move(hosts),
      .abilities = {"rusage[mem]", "rusage[mem/job]", "-x", "several slots for each task",
                    "span[block]", "arrays", "-U", "-f", "workspaces", "sbatch"}};
  if (hasGpus(*config_)) {
    capacity.gpuDevices = simulatedGpus();
    capacity.abilities.insert(capacity.abilities.end(),
                              {"-gpu", "-gpu gmodel", "-gpu gmem", "chosen GPUs"});
  }
  core_->setCapacity(std::move(capacity));
}

void Gateway::tell(std::function<void(Core&)> event) {
  if (!isUp()) return;
  if (timeline_.now() < frozenUntil_ ||
      (timeline_.now() == frozenUntil_ && !whileFrozen_.empty())) {
    whileFrozen_.push_back(std::move(event));
    return;
  }
  core_->setTime(now());
  event(*core_);
  scheduleTurn(timeline_.millis(0, 1));
}

void Gateway::ask(const std::string& user, RequestBody body, Client client) {
  if (!isUp()) return client(std::nullopt);
  const RequestId request = lastRequest_ = lastRequest_.next();
  clients_[request] = std::move(client);
  tell([request, user, bytes = encode(Request{.body = std::move(body)})](Core& core) {
    core.request(request, accountOf(user), decode<Request>(bytes).body);
  });
}

void Gateway::later(Millis delay, std::function<void(Core&)> step) {
  timeline_.after(delay, [this, life = life_, step = std::move(step)]() mutable {
    if (life == life_) tell(std::move(step));
  });
}

void Gateway::scheduleTurn(Millis delay) {
  const Millis at = timeline_.now() + delay;
  if (turnAt_ && *turnAt_ <= at) return;
  turnAt_ = at;
  timeline_.after(delay, [this] {
    if (turnAt_ == timeline_.now()) takeTurn();
  });
}

void Gateway::takeTurn() {
  turnAt_.reset();
  if (timeline_.now() < frozenUntil_) return;
  core_->setTime(now());
  doCleanups();
  for (const auto& [peer, config] : config_->peers)
    core_->setLinkState(peer, world_.network.state(name(), peer, now().steady));
  Turn turn = core_->endTurn();
  auto planned = plannedCrash_;
  if (turn.changes.empty()) planned.reset();
  if (!planned || planned->first != CrashPoint::BeforeWrite)
    world_.judge.commit(*config_, disk, turn.changes);
  if (!planned || planned->first == CrashPoint::WhileSpeaking) speak(turn, planned.has_value());
  if (planned) {
    constexpr std::array kKinds{"crash before a write, which is lost", "crash after a write",
                                "crash while speaking"};
    timeline_.fault(kKinds.at(static_cast<std::size_t>(planned->first)), name());
    crash();
    timeline_.after(planned->second, [this] { boot(); });
  } else if (const std::optional<SteadyTime> deadline = core_->deadline()) {
    if (*deadline <= now().steady)
      throw Violation("", name() + " asks for a turn in the past, so it would spin");
    scheduleTurn(*deadline - now().steady);
  }
}

void Gateway::doCleanups() {
  for (const auto& [order, cleanup] : disk.cleanups) {
    if (cleanup.due > core_->retentionTime()) break;
    if (cleanup.kind == CleanupKind::RemoveAttemptFolder && !core_->hasAttempt(cleanup.key))
      room.remove(cleanup.key);
    core_->cleanupDone(cleanup);
  }
}

void Gateway::speak(Turn& turn, bool cutShort) {
  const auto leaves = [&] { return !cutShort || timeline_.percent(50); };
  for (const LogLine& line : turn.log) timeline_.trace(name(), [&] { return "log: " + line.text; });
  for (const OutgoingFrame& outgoing : turn.frames) {
    if (const auto* delivery = std::get_if<Delivery>(&outgoing.frame.body)) {
      timeline_.trace(name(), [&] {
        return fmt::format("to {}: {}", outgoing.peer, describe(delivery->message, name()));
      });
    }
    if (leaves()) world_.network.send(name(), outgoing.peer, outgoing.frame);
  }
  for (const Order& order : turn.orders) {
    if (leaves()) execute(order);
  }
  if (!leaves()) return;
  for (Answer& given : turn.answers) answer(given.request, std::move(given.body));
  for (PageDraft& draft : turn.drafts) answer(draft.request, std::move(draft.page));
  for (const std::string& user : turn.accountLookups) lookUpAccount(user);
  for (const Fetch& wanted : turn.fetches) fetch(wanted);
  for (const SurveyTask& plan : turn.surveys) {
    later(timeline_.millis(0, 3),
          [this, job = plan.key.id](Core& core) { core.surveyed(job, room.survey()); });
  }
  for (const Booking& booking : turn.bookings)
    later(timeline_.millis(0, 3), [name = booking.name](Core& core) { core.booked(name, ""); });
  for (const UseRead& read : turn.useReads) {
    later(timeline_.millis(0, 3), [this, read](Core& core) {
      core.usesRead(read.account.uid, room.usesOf(read.keys, now().wall));
    });
  }
  for (const Staging& staging : turn.stagings) stage(staging);
  for (const Collection& collection : turn.collections) collect(collection);
}

void Gateway::answer(RequestId request, ReplyBody body) {
  clients_.extract(request).mapped()(decode<Reply>(encode(Reply{std::move(body)})).body);
}

void Gateway::execute(const Order& order) {
  if (order.manifest) {
    for (const ContentRef& content :
         {*order.manifest->spec.script, *order.manifest->spec.environment}) {
      if (content.bytes != 0 && !archive_.hasContent(content.hash)) {
        throw Violation(label(order.key.origin, order.key.id),
                        label(order.key) + " is prepared without its script");
      }
    }
  }
  room.execute(order, [this, life = life_](const Observation& observation) {
    if (life == life_) tell([observation](Core& core) { core.observe(observation); });
  });
}

void Gateway::lookUpAccount(const std::string& user) {
  later(timeline_.millis(0, 3), [this, user](Core& core) {
    AccountAnswer found{
        .name = user,
        .failed = timeline_.strikes(nameServiceDownUntil, "name service fails", name())};
    if (!found.failed && !missingAccounts.contains(user)) found.account = accountOf(user);
    core.accountLookedUp(found);
  });
}

std::optional<ChunkSource> Gateway::readFrom(const std::string& peer, const AttemptKey& key,
                                             Piece piece) {
  const Gateway& other = world_.gateway(peer);
  if (!core_->isLinkUp(peer) || !other.isUp() || !other.core_->isLinkUp(name()) ||
      !world_.network.carries(name(), peer))
    return std::nullopt;
  return other.core_->authorise(name(), {.key = key, .part = piece.part, .copy = piece.copy});
}

void Gateway::fetch(const Fetch& wanted) {
  later(timeline_.millis(1, 30), [this, wanted](Core& core) {
    const std::optional<ChunkSource> source =
        readFrom(wanted.key.origin, wanted.key, {wanted.part});
    const ContentRef* content = source ? std::get_if<ContentRef>(&*source) : nullptr;
    core.contentFetched(
        wanted, content == nullptr
                    ? std::nullopt
                    : world_.gateway(wanted.key.origin).archive_.findContent(content->hash));
  });
}

void Gateway::stage(const Staging& staging) {
  const bool isSlow = !staging.wasCached && timeline_.percent(20);
  ++timeline_.transitions[staging.wasCached ? "inputs: made from the cache"
                          : isSlow          ? "inputs: slow"
                                            : "inputs: prompt"];
  later(
      isSlow ? timeline_.millis(500, 4000) : timeline_.millis(1, 30), [this, staging](Core& core) {
        const AttemptKey& key = staging.key;
        if (!core.isStaging(key)) return;
        const Piece first = inputsOf(key, staging.spec, staging.details, staging.mobility).front();
        const std::optional<ChunkSource> source =
            staging.wasCached ? InputSource() : readFrom(key.origin, key, first);
        if (!source) return later(kRetry, [this, staging](Core&) { stage(staging); });
        if (!std::holds_alternative<InputSource>(*source))
          return core.staged(key, {.fault = StagingFault{.message = "it is not served"}});
        if (timeline_.strikes(room.fullUntil, "spool is full", name()))
          return core.staged(key, {.lackOfRoom = "it is full"});
        if (!staging.onlyCaches) room.noteStaged(staging);
        for (const Dataset& dataset : staging.spec.jobClass->folders->datasets) {
          std::vector<CachedDataset>& held = cached_[key.origin].datasets;
          const CachedDataset one{staging.spec.jobClass->user, dataset.id, dataset.bytes};
          if (std::ranges::count(held, one) == 0) held.push_back(one);
        }
        core.setCacheContents(cached_);
        core.staged(key, {.isComplete = !staging.onlyCaches});
      });
}

void Gateway::collect(const Collection& collection) {
  later(timeline_.millis(1, 10), [this, collection](Core& core) {
    const OutputSource& source = collection.source;
    if (!core.isCollecting(source.key)) return;
    const std::optional<ChunkSource> readable =
        source.peer.empty() ? ChunkSource(source)
                            : readFrom(source.peer, source.key, {Part::Output});
    if (!readable) return later(kRetry, [this, collection](Core&) { collect(collection); });
    const MachineRoom& there = source.peer.empty() ? room : world_.gateway(source.peer).room;
    if (std::holds_alternative<OutputSource>(*readable) && there.hasFolder(source.key)) {
      world_.judge.outputWritten({collection.run.spec.token, source.key.index});
      if (collection.withLeftovers || collection.withChanges ||
          namesResults(collection.run.details))
        world_.judge.resultsCameHome({collection.run.spec.token, source.key.index});
      core.collected(
          source.key,
          {.kept = {.folder = "kept", .leftoversFolder = collection.withLeftovers ? "files" : ""},
           .filesSkipped = collection.skipsFiles});
    } else {
      core.collected(source.key,
                     {.kept = {.problem = "(it could not be read)"}, .leftAtExecutor = true});
    }
  });
}

}  // namespace ferry::sim
