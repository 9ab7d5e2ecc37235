#include "tests/unit/gateway/core/lone_gateway.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <stdexcept>
#include <utility>

#include "gateway/syntax/dependency.h"
#include "schema/bounds.h"
#include "schema/wire/codec.h"

namespace ferry::test {
namespace {

constexpr std::uint32_t kLoneSlots = 100'000;

Account loneAccount(const std::string& user) {
  const auto uid = static_cast<std::uint32_t>(1000 + std::hash<std::string>()(user) % 50'000);
  return {.name = user, .uid = {user == "root" ? 0 : uid}, .home = "/home/" + user};
}

}  // namespace

Config LoneGateway::plainConfig() {
  Config config{.cluster = "east", .admins = {.included = {"ops"}}, .defaultQueues = {"normal"}};
  config.slots = kLoneSlots;
  config.queues = {{.name = "normal"}, {.name = "other"}};
  return config;
}

Submit LoneGateway::job(std::string name, const std::string& condition, bool hold) {
  Submit job{.name = std::move(name), .hold = hold};
  job.details.command = "true";
  job.details.submitDir = "/";
  job.details.dependency = condition;
  if (!condition.empty()) job.dependency = syntax::parseDependency(condition);
  return job;
}

LoneGateway::LoneGateway(Config config, const std::string& storeToCopy)
    : config_(std::make_shared<const Config>(std::move(config))) {
  if (!storeToCopy.empty()) std::filesystem::copy(storeToCopy, dir_ / "store");
  store_ = std::make_unique<Store>(dir_ / "store");
  restart();
}

void LoneGateway::restart() {
  core_ = std::make_unique<Core>(
      CoreSettings{config_, loneAccount("root"), "gate", [this] { return drawn_ += 2; }}, *store_,
      now_);
  store_->load([this](LiveRecord&& record) {
    if (const auto* stored = std::get_if<Job>(&record)) jobs[stored->key()] = *stored;
    core_->restore(std::move(record));
  });
  core_->reconfigure(config_, {.users = {"ops"}});
  core_->setCapacity({.hosts = {{.hosts = 1, .slots = kLoneSlots, .freeSlots = kLoneSlots}},
                      .abilities = {"arrays", "sbatch"}});
  core_->start({});
  settle();
}

void LoneGateway::passTime(Millis time) {
  now_ = {now_.wall + time, now_.steady + time};
  core_->setTime(now_);
  settle();
}

void LoneGateway::settle() {
  while (takeTurn()) {
    now_ = {now_.wall + Millis(1), now_.steady + Millis(1)};
    core_->setTime(now_);
  }
}

bool LoneGateway::takeTurn() {
  Turn turn = core_->endTurn();
  store_->commit(turn.changes);
  note(turn);
  for (Answer& answer : turn.answers) replies_[answer.request] = std::move(answer.body);
  for (PageDraft& draft : turn.drafts) replies_[draft.request] = std::move(draft.page);
  for (const std::string& user : turn.accountLookups)
    core_->accountLookedUp({user, loneAccount(user)});
  for (const Order& order : turn.orders) execute(order);
  for (const Collection& collection : turn.collections) core_->collected(collection.source.key, {});
  const std::optional<SteadyTime> deadline = core_->deadline();
  return !turn.accountLookups.empty() || !turn.orders.empty() || !turn.collections.empty() ||
         (deadline && *deadline <= now_.steady + Millis(1));
}

void LoneGateway::note(const Turn& turn) {
  std::size_t written = 0;
  for (const Change& change : turn.changes) {
    if (const auto* stored = std::get_if<Job>(&change)) {
      jobs[stored->key()] = *stored;
      storedBytes += encode(*stored).size();
      ++written;
    } else if (const auto* dropped = std::get_if<DropJob>(&change)) {
      jobs.erase({dropped->id, dropped->index});
      ++written;
    } else if (const auto* version = std::get_if<JobSetVersion>(&change)) {
      storedBytes += encode(*version).size();
    }
  }
  mostJobsInATurn = std::max(mostJobsInATurn, written);
}

void LoneGateway::execute(const Order& order) {
  Observation seen{.key = order.key, .answers = order.kind, .spool = SpoolState::Unclaimed};
  if (order.kind != OrderKind::Prepare) {
    running_[{order.key.id, order.key.index}] = order.key;
    seen.spool = SpoolState::Running;
    seen.backend = BackendState::Active;
    seen.start = RunStart{.time = now_.wall};
  }
  core_->observe(seen);
}

ReplyBody LoneGateway::ask(const std::string& user, RequestBody body) {
  lastRequest_ = lastRequest_.next();
  core_->request(lastRequest_, loneAccount(user), std::move(body));
  settle();
  auto reply = replies_.extract(lastRequest_);
  return reply ? std::move(reply.mapped()) : Failure{FailureKind::Busy, "no answer yet"};
}

JobId LoneGateway::submit(const std::string& user, Submit job) {
  job.token = newToken();
  const ReplyBody reply = ask(user, std::move(job));
  if (const auto* failure = std::get_if<Failure>(&reply))
    throw std::runtime_error(failure->message);
  return std::get<Submitted>(reply).id;
}

void LoneGateway::submitMany(const std::string& user, const Submit& job, std::size_t count) {
  while (count > 0) {
    SubmitMany batch{std::vector(std::min(count, bounds::kJobsPerRequest), job)};
    for (Submit& each : batch.jobs) each.token = newToken();
    const std::size_t taken = std::get<SubmittedMany>(ask(user, std::move(batch))).jobs.size();
    if (taken == 0) throw std::runtime_error("no job was taken");
    count -= taken;
  }
}

std::vector<ControlOutcome> LoneGateway::control(std::vector<JobRef> refs, Action action) {
  return std::get<Controlled>(ask("ops", ControlJobs{newToken(), std::move(refs), action}))
      .outcomes;
}

void LoneGateway::end(JobKey job, std::int32_t exitCode) {
  core_->observe(
      {.key = running_.at(job),
       .spool = SpoolState::Finished,
       .backend = BackendState::Absent,
       .start = RunStart{.time = now_.wall},
       .result = RunResult{.time = now_.wall, .hasExitCode = true, .exitCode = exitCode}});
  running_.erase(job);
  settle();
}

void LoneGateway::expire(JobId job, CleanupKind kind) {
  store_->scanCleanups({}, [&](CleanupTask&& cleanup) {
    if (cleanup.kind == kind && cleanup.key.id == job) core_->cleanupDone(std::move(cleanup));
    return true;
  });
  settle();
}

Token LoneGateway::newToken() {
  Token token{};
  drawn_ += 2;
  std::memcpy(token.data(), &drawn_, sizeof drawn_);
  return token;
}

}  // namespace ferry::test
