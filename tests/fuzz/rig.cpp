#include "tests/fuzz/rig.h"

#include <utility>

#include "gateway/syntax/dependency.h"
#include "schema/logic/run_bounds.h"
#include "tests/fuzz/targets.h"

namespace ferry::fuzz {
namespace {

using test::arbitrary;

constexpr std::array<const char*, 2> kPeers{"west", "north"};
constexpr std::array<const char*, 4> kUsers{"ann", "bob", "ops", "low"};
constexpr std::array kDependencies{"1", "exit(2) || started(3)", "done(3[*])", "numrun(3, >1)"};

std::optional<Account> accountOf(const std::string& user) {
  static const std::map<std::string, std::uint32_t> uids{
      {"root", 0}, {"low", 900}, {"ann", 1001}, {"bob", 1002}, {"ops", 1003}};
  const auto found = uids.find(user);
  if (found == uids.end()) return std::nullopt;
  return Account{.name = user, .uid = {found->second}, .home = "/home/" + user};
}

std::shared_ptr<const Config> makeConfig() {
  Config config{.cluster = "east", .admins = {.included = {"ops"}}, .defaultQueues = {"normal"}};
  for (const char* peer : kPeers) config.peers[peer].cluster = peer;
  const std::vector<ferry::Target> targets{{"normal", "west"}, {"normal", "north"}};
  config.queues = {
      {.name = "normal", .targets = targets, .receiveFrom = {.all = true}, .jobBacklog = 2},
      {.name = "away", .remoteOnly = true, .targets = targets}};
  config.userGroups["team"] = {.name = "team", .members = {.included = {"ann", "bob"}}};
  for (const Resource resource : {Resource::Slots, Resource::ForwardedJobs, Resource::PendingJobs})
    config.limits.push_back({.resource = resource, .max = 4, .users = {.each = true}});
  return std::make_shared<const Config>(std::move(config));
}

Forward plainJob(const AttemptKey& key, const std::string& user) {
  const JobClass jobClass{.user = user, .queue = "normal", .tasks = 1};
  return {.key = key,
          .spec = {.jobClass = std::make_shared<JobClass>(jobClass)},
          .details = JobDetails{.command = "true", .submitDir = "/", .output = {"/chosen-by-peer"}},
          .queue = "normal"};
}

void requireBounded(const std::string& bytes) {
  std::size_t run = 0;
  for (const char byte : bytes) {
    run = byte == '!' ? run + 1 : 0;
    require(run < Tape::kOverlongBytes, "an overlong text is kept or passed on");
  }
}

template <class Message>
void requireReadable(const Message& message) {
  const std::string bytes = encode(message);
  decode<Message>(bytes);
  if (bytes.size() >= Tape::kOverlongBytes) requireBounded(bytes);
}

}  // namespace

Rig::Rig(Tape& tape) : tape_(tape) {
  restart();
  // The same start for every input, so it takes nothing from the tape.
  Tape saved = std::exchange(tape_, Tape(""));
  for (const char* peer : kPeers) {
    greet(peer, true);
    deliver(peer, HoldingsEnd{});
    deliver(peer, Reconciled{});
    offerRoom(peer);
    submit("ann", "away");
    // The job waits until its folder has been surveyed.
    for (const auto& task : std::exchange(tasks_, {})) task();
    takeTurn();
  }
  deliver("west", plainJob(keys_.emplace_back(AttemptKey{"west", {1}, {1}, 0, {1}}), "bob"));
  require(core_->isLinkUp("west") && core_->isLinkUp("north") && keys_.size() == 3,
          "the rig did not get past the handshake");
  tape_ = saved;
}

void Rig::restart() {
  static const std::shared_ptr<const Config> config = makeConfig();
  orders_.clear();
  tasks_.clear();
  core_ = std::make_unique<Core>(
      CoreSettings{config, *accountOf("root"), "gate", [this] { return drawn_ += 2; }}, archive_,
      now_);
  disk_.load([this](LiveRecord&& record) { core_->restore(std::move(record)); });
  core_->reconfigure(config, {.users = {kUsers.begin(), kUsers.end()}});
  core_->setCapacity(
      {.hosts = {{.hosts = 1, .slots = 2, .freeSlots = 2}}, .abilities = {"arrays"}});
  core_->start({});
  takeTurn();
}

void Rig::greet(const std::string& peer, bool anew) {
  Session& session = sessions_[peer] = {.mine = {drawn_ += 2}};
  const Progress theirs = disk_.peers[peer].progress;
  Hello hello{.cluster = peer, .epoch = {1}, .receiverBehind = tape_.oneIn(4)};
  if (!anew) hello.progress = {theirs.era, theirs.applied, theirs.applied, theirs.acknowledged};
  for (int round = 0; round < 2; ++round) send(peer, hello);
  session.frames = 0;
}

void Rig::send(const std::string& peer, FrameBody body) {
  Session& session = sessions_[peer];
  const std::optional<Frame> frame = tape_.carry(Frame{.senderSession = session.mine,
                                                       .receiverSession = session.theirs,
                                                       .count = ++session.frames,
                                                       .body = std::move(body)});
  if (!frame) return core_->broken(peer, {ClusterFault::NoContact, "it sent a malformed frame"});
  core_->receive(peer, *frame);
  if (!tape_.oneIn(8)) takeTurn();
}

void Rig::deliver(const std::string& peer, MessageBody body) {
  takeTurn();
  const Sequence next = disk_.peers[peer].progress.applied.next();
  send(peer, Delivery{next, {std::move(body)}, arbitrary<std::vector<Content>>(tape_)});
}

void Rig::offerRoom(const std::string& peer) {
  const std::vector<HostClass> hosts{
      {.hosts = 1, .slots = 4, .freeSlots = static_cast<std::uint32_t>((1 + tape_.below(4)) % 4)}};
  const Sequence applied = disk_.peers[peer].progress.transmitted;
  send(peer, Acknowledge{applied});
  send(peer, Summary{.hosts = hosts,
                     .queues = {{"normal", hosts, true, tape_.below(3), 9}},
                     .applied = applied,
                     .abilities = {"arrays"},
                     .revision = tape_.oneIn(8) ? std::uint16_t{0} : kRevision});
}

AttemptKey Rig::someKey(const std::string& peer) {
  AttemptKey key = tape_.among(keys_);
  if (tape_.oneIn(4)) key.id = arbitrary<JobId>(tape_);
  if (tape_.oneIn(4)) key.attempt = arbitrary<AttemptNumber>(tape_);
  if (tape_.oneIn(4)) key.origin = peer;
  return key;
}

// Mostly about a job that exists, or a new one that is well formed.
MessageBody Rig::someMessage(const std::string& peer) {
  const auto mend = [&](auto& message) {
    if constexpr (requires { message.key; }) {
      if (!tape_.oneIn(8)) message.key = someKey(peer);
    }
    if constexpr (requires { message.spec; }) {
      const Forward plain = plainJob(message.key, tape_.oneIn(4) ? "root" : tape_.among(kUsers));
      if (!tape_.oneIn(8)) message.spec.jobClass = plain.spec.jobClass;
      if (!tape_.oneIn(8)) message.details = plain.details;
      if (!tape_.oneIn(8)) message.queue = plain.queue;
      if (keys_.size() < 16) keys_.push_back(message.key);
    }
  };
  auto body = arbitrary<MessageBody>(tape_);
  std::visit(mend, body);
  return body;
}

void Rig::stepAsPeer() {
  const std::string peer = tape_.among(kPeers);
  const bool down = disk_.peers[peer].silentSince != WallTime{};
  switch (down && !tape_.oneIn(4) ? 1 : tape_.below(12)) {
    case 0:
      return offerRoom(peer);
    case 1:
      greet(peer, tape_.oneIn(4));
      return offerRoom(peer);
    case 2:
      return send(peer, arbitrary<FrameBody>(tape_));
    case 3: {
      WaitReason reason{"ann", "default", 1, arbitrary<Verdict>(tape_)};
      reason.verdict.queue = "normal";
      return send(peer, WaitReasons{{reason}});
    }
    case 4: {
      const AttemptKey key = someKey(peer);
      const ChunkSource source = core_->authorise(peer, {{}, key, arbitrary<Part>(tape_)});
      return require(!std::holds_alternative<OutputSource>(source) || key.origin == peer,
                     "a peer may read the output of another's job");
    }
    case 5:
      return submit(tape_.among(kUsers), tape_.oneIn(2) ? "normal" : "away");
    case 6:
      ask("ops", Describe{Topic::Clusters});
      return ask("ops", ListJobs{.filter = {.users = {"all"}}, .withVerdicts = true});
    default:
      return deliver(peer, someMessage(peer));
  }
}

void Rig::ask(const std::string& user, RequestBody body) {
  const std::optional<Request> request = tape_.carry(Request{.body = std::move(body)});
  if (!request) return;
  if (const auto* job = std::get_if<Submit>(&request->body))
    pathsOfUsers_.insert({job->details.output.path, job->details.error.path});
  if (const auto* batch = std::get_if<SubmitMany>(&request->body)) {
    for (const Submit& job : batch->jobs)
      pathsOfUsers_.insert({job.details.output.path, job.details.error.path});
  }
  core_->request(lastRequest_ = lastRequest_.next(), *accountOf(user), request->body);
  if (tape_.oneIn(8)) core_->forgetRequest(lastRequest_);
  takeTurn();
}

void Rig::submit(const std::string& user, const std::string& queue) {
  Submit job{.queues = {queue},
             .details = JobDetails{.command = "true", .submitDir = "/", .output = {"out"}},
             .script = "true\n",
             .rerun = arbitrary<Rerun>(tape_)};
  if (tape_.oneIn(4)) {
    job.details.indexes = {{1, 3}};
    job.details.arrayLimit = static_cast<std::uint32_t>(tape_.below(3));
  }
  if (tape_.oneIn(4)) {
    job.details.dependency = tape_.among(kDependencies);
    job.dependency = syntax::parseDependency(job.details.dependency);
    job.details.killsOrphan = tape_.oneIn(2);
  }
  // The peers are not known to see the job's folder, so only a portable job goes to them.
  job.portable = !tape_.oneIn(8);
  job.token.front() = job.token.back() = ++tokens_;
  ask(user, std::move(job));
}

void Rig::stepAsClient() {
  const std::string user = tape_.oneIn(16) ? "root" : tape_.among(kUsers);
  const auto someJob = [&] {
    const AttemptKey key = someKey("west");
    return key.job();
  };
  const auto mend = [&](auto& request) {
    if constexpr (requires { request.job.id; }) request.job = someJob();
    if constexpr (requires { request.job.value; }) request.job = someJob().id;
    if constexpr (requires { request.jobs.front().id; })
      std::ranges::generate(request.jobs, someJob);
    if constexpr (requires { request.jobs.front().details; }) {
      for (Submit& job : request.jobs) job.details.submitDir = "/";
    }
    if constexpr (requires { request.details; }) request.details.submitDir = "/";
  };
  if (tape_.oneIn(4)) return submit(user, tape_.oneIn(2) ? "normal" : "away");
  if (tape_.oneIn(3)) return ask(user, ControlJobs{{}, {someJob()}, arbitrary<Action>(tape_)});
  auto body = arbitrary<RequestBody>(tape_);
  if (!tape_.oneIn(4)) std::visit(mend, body);
  ask(user, std::move(body));
}

// A user can make a helper say anything, though it is cut to size on the way.
void Rig::observe() {
  if (orders_.empty()) return;
  const Order order = orders_.front();
  // Once an order is answered, more news may follow unasked.
  orders_.pop_front();
  if (order.kind != OrderKind::Unset) orders_.push_back({.key = order.key});
  Observation seen{.key = order.key,
                   .answers = order.kind,
                   .problem = tape_.oneIn(8) ? "no room" : "",
                   .spool = arbitrary<SpoolState>(tape_),
                   .backend = arbitrary<BackendState>(tape_)};
  if (!tape_.oneIn(4)) seen.start = {.host = "node", .time = arbitrary<WallTime>(tape_)};
  if (!tape_.oneIn(4)) {
    seen.result = arbitrary<RunResult>(tape_);
    seen.result->message.resize(1);
    boundReturnedFiles(*seen.result);
  }
  core_->observe(seen);
}

void Rig::stepAsSite() {
  const std::size_t step = tape_.below(16);
  if (step == 15) return restart();
  if (step >= 12) {
    const Millis pause = tape_.among(std::array<Millis, 3>{Millis(300), Seconds(3), Seconds(4000)});
    core_->setTime(now_ = {now_.wall + pause, now_.steady + pause});
  } else if (step >= 6) {
    observe();
  } else {
    for (const auto& task : std::exchange(tasks_, {})) task();
  }
  takeTurn();
}

void Rig::takeTurn() {
  const Turn turn = core_->endTurn();
  check(turn);
  disk_.commit(turn.changes);
  for (const auto& [peer, frame] : turn.frames) {
    sessions_[peer].theirs = frame.senderSession;
    const auto* delivery = std::get_if<Delivery>(&frame.body);
    const auto* sent =
        delivery == nullptr ? nullptr : std::get_if<Forward>(&delivery->message.body);
    if (sent != nullptr) keys_.push_back(sent->key);
  }
  orders_.insert(orders_.end(), turn.orders.begin(), turn.orders.end());
  for (const std::string& user : turn.accountLookups) {
    tasks_.emplace_back([this, user] {
      const bool fails = tape_.oneIn(8);
      core_->accountLookedUp({user, fails ? std::nullopt : accountOf(user), fails});
    });
  }
  for (const SurveyTask& plan : turn.surveys)
    tasks_.emplace_back([this, job = plan.key.id] { core_->surveyed(job, {}); });
  for (const Fetch& fetch : turn.fetches)
    tasks_.emplace_back([this, fetch] { core_->contentFetched(fetch, tape_.text()); });
  for (const Collection& collection : turn.collections) {
    tasks_.emplace_back([this, key = collection.source.key] {
      core_->collected(key, {.kept = {.folder = "kept"}, .leftAtExecutor = tape_.oneIn(4)});
    });
  }
}

void Rig::check(const Turn& turn) const {
  const auto checkRecord = Overloaded{[](const Job& job) { requireReadable(job); },
                                      [](const Attempt& attempt) { requireReadable(attempt); },
                                      [](const StoredSubmission& made) { requireReadable(made); },
                                      [](const OutboxEntry& entry) { requireReadable(entry); },
                                      [](const AddHistory& ended) { requireReadable(ended.job); },
                                      [](const CleanupTask& cleanup) { requireReadable(cleanup); },
                                      [](const auto&) {}};
  for (const Change& change : turn.changes) std::visit(checkRecord, change);
  for (const PageDraft& draft : turn.drafts) requireReadable(Reply{draft.page});
  for (const Answer& answer : turn.answers) {
    // Other answers may quote what their own client sent.
    if (std::holds_alternative<ClusterList>(answer.body)) requireReadable(Reply{answer.body});
  }
  for (const LogLine& line : turn.log) requireBounded(line.text);
  for (const Order& order : turn.orders) {
    require(static_cast<bool>(order.account.uid), "the spool is touched as root");
    require(order.kind != OrderKind::Prepare || order.key.origin == "east" ||
                order.account.name == "ann" || order.account.name == "bob",
            "a peer's job gets an account that MIN_UID or ADMINS keeps from it");
  }
  for (const Collection& collection : turn.collections) {
    const JobDetails& details = collection.run.details;
    require(collection.owner.uid && pathsOfUsers_.contains(details.output.path) &&
                pathsOfUsers_.contains(details.error.path),
            "output is written as root, or where a peer chose");
  }
  const std::optional<SteadyTime> deadline = core_->deadline();
  require(!deadline || *deadline > now_.steady, "the core would spin");
}

namespace {

using Step = void (Rig::*)();

void play(std::string_view input, Step mostly, Step sometimes) {
  Tape tape(input);
  Rig rig(tape);
  const std::array steps{mostly, mostly, mostly, &Rig::stepAsSite, &Rig::stepAsSite, sometimes};
  while (!tape.ended()) (rig.*tape.among(steps))();
  rig.restart();
}

}  // namespace

void peer(std::string_view input) { play(input, &Rig::stepAsPeer, &Rig::stepAsClient); }

void client(std::string_view input) { play(input, &Rig::stepAsClient, &Rig::stepAsPeer); }

}  // namespace ferry::fuzz
