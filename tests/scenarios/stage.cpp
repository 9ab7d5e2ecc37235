#include "tests/scenarios/stage.h"

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "cluster_adapter/registry/backends.h"
#include "gateway/config/loader.h"
#include "gateway/syntax/arrays.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/values.h"
#include "schema/bounds.h"
#include "schema/logic/lsf_words.h"
#include "schema/logic/verdict_words.h"

namespace ferry::sim {
namespace {

constexpr Millis kBetweenSteps{100};
constexpr Millis kForEver = std::chrono::days(1);

void require(bool holds, const std::string& otherwise) {
  if (!holds) throw std::runtime_error(otherwise);
}

std::string asLines(std::string text) {
  std::ranges::replace(text, ';', '\n');
  return text + "\n";
}

// The simulator has no encryption, but the loader wants a key for each cluster.
std::string keyOf(const std::string& cluster) {
  return fmt::format("{:064x}", std::hash<std::string>()(cluster));
}

}  // namespace

template <class Value>
Value Stage::next() {
  Value value{};
  require(static_cast<bool>(words_ >> value), "the step lacks a word or a number");
  return value;
}

std::string Stage::rest() {
  std::string text;
  std::getline(words_ >> std::ws, text);
  return text;
}

Stage::NamedJob Stage::nextJob() {
  std::string origin;
  std::getline(words_ >> std::ws, origin, '/');
  NamedJob job{origin, {next<std::uint64_t>()}};
  if (words_.peek() == '[') {
    words_.ignore();
    job.index = next<std::uint32_t>();
    words_.ignore();
  }
  return job;
}

void Stage::perform(std::string step) {
  world_.timeline.trace("STEP", [&] { return step; });
  const bool atOnce = step.ends_with('&');
  if (atOnce) step.pop_back();
  words_ = std::istringstream(step);
  const std::string verb = next();
  if (verb == "expect") {
    expect();
  } else if (verb == "wait") {
    world_.timeline.runFor(
        std::chrono::round<Millis>(std::chrono::duration<double>(next<double>())));
  } else {
    require(setUp(verb) || actAsUser(verb) || disturbLink(verb) || disturbGateway(verb),
            "no such step");
    if (!atOnce) world_.timeline.runFor(kBetweenSteps);
  }
  require(rest().empty(), "the step has words left over");
}

bool Stage::setUp(const std::string& verb) {
  if (verb == "cluster") {
    const std::string name = next();
    files_[name]["ferry.conf"] = fmt::format(
        "Begin Gateway\nCLUSTER={}\nLISTEN=127.0.0.1:1\nSLOTS={}\nEnd Gateway\n", name, next());
    files_[name]["lsb.queues"] = fmt::format(
        "Begin Queue\nQUEUE_NAME=normal\nRCVJOBS_FROM=allclusters\n{}End Queue\n", asLines(rest()));
    files_[name]["ferry.pub"] = keyOf(name);
  } else if (verb == "file") {
    auto& files = files_.at(next());
    std::string& file = files[next()];
    file += asLines(rest());
  } else if (verb == "scheduler") {
    schedulers_.insert(next());
  } else if (verb == "start") {
    start();
  } else {
    return false;
  }
  return true;
}

void Stage::start() {
  for (auto [cluster, files] : files_) {
    for (const auto& [peer, peersFiles] : files_) {
      if (peer != cluster)
        files["ferry.conf"] +=
            fmt::format("Begin Peer\nCLUSTER={}\nKEY={}\nEnd Peer\n", peer, keyOf(peer));
    }
    std::filesystem::create_directory(dir_ / cluster);
    for (const auto& [name, text] : files) std::ofstream(dir_ / (cluster + "/" + name)) << text;
    const LoadedConfig loaded = loadConfig(dir_ / cluster, KeyUse::PublicOnly);
    for (const Problem& problem : loaded.problems) require(false, toString(problem));
    Config config = *loaded.config;
    if (schedulers_.contains(cluster)) config.adapter = *findBackend("lsf");
    world_.add(std::make_shared<const Config>(std::move(config))).room.givesReasons = false;
  }
  for (const auto& [name, gateway] : world_.gateways) gateway->boot();
}

bool Stage::actAsUser(const std::string& verb) {
  const std::map<std::string, Action> controls{{"bkill", Action::Kill},
                                               {"bkill-r", Action::Remove},
                                               {"bstop", Action::Stop},
                                               {"bresume", Action::Resume},
                                               {"brequeue", Action::Requeue}};
  if (verb == "bsub") {
    submit();
  } else if (verb == "finish") {
    const NamedJob job = nextJob();
    require(std::ranges::any_of(world_.gateways,
                                [&](const auto& entry) {
                                  return entry.second->room.finish({job.origin, job.id, job.index});
                                }),
            "the job is not running");
  } else if (verb == "brsvadd" || verb == "brsvdel") {
    reserve(verb == "brsvadd");
  } else if (verb == "bgadd" || verb == "bgmod") {
    limitJobGroup(verb == "bgadd" ? JobGroupAction::Add : JobGroupAction::Modify);
  } else if (verb == "abandon") {
    const std::string cluster = next();
    world_.abandon(cluster, next());
  } else if (controls.contains(verb)) {
    const NamedJob job = nextJob();
    world_.control(job.origin, {"", job.id, job.index}, controls.at(verb));
  } else {
    return false;
  }
  return true;
}

void Stage::submit() {
  const std::string cluster = next();
  std::string user = "ann";
  int count = 1;
  Submit job{.details = {.output = {"out"}}, .environment = "A=1"};
  for (std::string word; words_ >> word;) {
    if (word == "-r") {
      job.rerun = Rerun::Yes;
    } else if (word == "-n") {
      job.tasks = next<std::uint32_t>();
    } else if (word == "-J") {
      syntax::ArrayName array = syntax::parseArrayName(next());
      job.name = std::move(array.name);
      job.details.indexes = std::move(array.indexes);
      job.details.arrayLimit = array.limit;
    } else if (word == "-w") {
      job.details.dependency = next();
      job.dependency = syntax::parseDependency(job.details.dependency);
    } else if (word == "-b") {
      job.details.begin = world_.gateway(cluster).now().wall + Seconds(next<int>());
    } else if (word == "-W") {
      job.runLimit = Seconds(next<int>());
    } else if (word == "-q") {
      job.queues = {next()};
    } else if (word == "-g") {
      job.jobGroup = next();
    } else if (word == "-sp") {
      job.priority = next<std::uint32_t>();
    } else if (word == "-U") {
      job.reservation = syntax::parseReservationName(next());
    } else if (word == "-ti") {
      job.details.killsOrphan = true;
    } else if (word == "-sbatch") {
      job.details.slurm = SlurmRequest();
    } else if (word == "-workspace") {
      job.details.workspace.root = "/home";
    } else if (word == "-u") {
      user = next();
    } else {
      count = std::stoi(word);
    }
  }
  for (; count > 0; --count) {
    world_.submit(cluster, user, job, {}, [](const ReplyBody& reply) {
      if (const auto* failure = std::get_if<Failure>(&reply)) require(false, failure->message);
    });
  }
}

void Stage::limitJobGroup(JobGroupAction action) {
  const std::string cluster = next();
  ChangeJobGroup request{.action = action, .path = next()};
  if (const std::string limit = next(); limit != "none")
    request.limit = static_cast<std::uint32_t>(std::stoul(limit));
  world_.changeJobGroup(cluster, "ann", std::move(request), [](const ReplyBody& reply) {
    if (const auto* failure = std::get_if<Failure>(&reply)) require(false, failure->message);
  });
}

void Stage::reserve(bool adds) {
  Gateway& gateway = world_.gateway(next());
  Reserve request{.token = {++reservations_},
                  .action = adds ? ReserveAction::Add : ReserveAction::Delete,
                  .id = next()};
  if (adds) {
    request.spec = {.users = "ann", .count = next<std::uint32_t>()};
    const std::string when = next();
    if (when.find('-') == std::string::npos) {
      request.spec.begin = gateway.now().wall + Seconds(std::stoi(when));
      request.spec.end = gateway.now().wall + Seconds(next<int>());
    } else {
      request.spec.window = when;
    }
    request.spec.open = rest() == "-o";
  }
  gateway.ask("root", request, [](const std::optional<ReplyBody>& reply) {
    if (const auto* failure = reply ? std::get_if<Failure>(&*reply) : nullptr)
      require(false, failure->message);
  });
}

bool Stage::disturbLink(const std::string& verb) {
  if (verb != "cut" && verb != "mute" && verb != "heal" && verb != "slow" && verb != "narrow" &&
      verb != "silence")
    return false;
  const std::string a = next();
  const std::string b = next();
  if (verb == "cut" || verb == "mute") world_.network.block(a, b, kForEver);
  if (verb == "cut") world_.network.block(b, a, kForEver);
  if (verb == "slow") world_.network.slow(a, b, Millis(next<int>()), kForEver);
  if (verb == "narrow") world_.network.narrow(a, b, next<std::size_t>() * bounds::kKiB, kForEver);
  if (verb == "silence") world_.network.silence(a, b);
  if (verb == "heal") {
    world_.network.heal(a, b);
    world_.network.reconnect(a, b);
  }
  return true;
}

bool Stage::disturbGateway(const std::string& verb) {
  const std::string name = next();
  Gateway& gateway = world_.gateway(name);
  if (verb == "crash") {
    gateway.crash();
  } else if (verb == "boot") {
    gateway.boot();
  } else if (verb == "reboot") {
    gateway.crash();
    gateway.room.reboot();
    gateway.boot();
  } else if (verb == "freeze" || verb == "thaw") {
    verb == "freeze" ? gateway.freeze(kForEver) : gateway.thaw();
  } else if (verb == "break" || verb == "mend") {
    gateway.room.brokenUntil = verb == "break" ? kForEver : Millis(0);
  } else if (verb == "unmount" || verb == "mount") {
    gateway.room.unmountedUntil = verb == "unmount" ? kForEver : Millis(0);
  } else if (verb == "occupy") {
    gateway.room.slots = 0;
  } else if (verb == "backup") {
    backups_[name] = gateway.disk;
  } else if (verb == "restore" || verb == "rollback" || verb == "wipe") {
    world_.rewind(name, verb == "wipe" ? Disk{} : backups_.at(name), verb == "restore");
  } else if (verb == "clock") {
    gateway.jumpClock(Seconds(next<int>()));
  } else {
    return false;
  }
  return true;
}

JobView Stage::view(const NamedJob& job) {
  Gateway& origin = world_.gateway(job.origin);
  std::optional<ReplyBody> reply;
  bool answered = false;
  origin.ask("root", ListJobs{.jobs = {{"", job.id, job.index}}, .withVerdicts = true},
             [&](std::optional<ReplyBody> given) {
               reply = std::move(given);
               answered = true;
             });
  while (!answered) world_.timeline.runFor(Millis(1));
  require(reply.has_value(), "the job's gateway is down");
  const JobPage& page = std::get<JobPage>(*reply);
  if (!page.jobs.empty()) return page.jobs.front();
  const JobView* ended = lookUp(origin.disk.history, {"", job.id, job.index});
  require(ended != nullptr, "there is no such job");
  return *ended;
}

void Stage::expect() {
  ++expectationsMet_;
  if (words_.str().starts_with("expect outbox")) {
    next();
    const Disk& disk = world_.gateway(next()).disk;
    const std::string peer = next();
    const auto depth = std::ranges::count_if(
        disk.outbox, [&](const auto& entry) { return entry.first.first == peer; });
    return require(depth <= next<int>(), fmt::format("{} messages wait", depth));
  }
  if (words_.str().starts_with("expect nothing") || words_.str().starts_with("expect use"))
    return expectOverTime();
  const NamedJob job = nextJob();
  const std::string what = next();
  if (what == "use") return expectUse(job);
  if (what != "started" && what != "attempts") return expectState(job, what);
  const JobView seen = view(job);
  const std::uint32_t count =
      what == "attempts"
          ? seen.lastAttempt.attempt.value
          : world_.judge.startsOf(
                {world_.gateway(job.origin).disk.submissions.at(job.id).token, job.index});
  const std::string wanted = next();
  require(wanted == "under" ? count < next<std::uint32_t>() : wanted == std::to_string(count),
          fmt::format("it is {}", count));
}

void Stage::expectUse(const NamedJob& job) {
  const JobView seen = view(job);
  const std::string wanted = next();
  if (!seen.use) return require(wanted == "none", "it has none");
  require(seen.use->latest.memoryBytes == MachineRoom::memoryOf(seen.placement.value().key),
          "it is another attempt's");
  const Millis age = world_.gateway(job.origin).now().wall - seen.use->latest.measured;
  const bool holds = wanted == "newer" ? next() == "than" && age < Seconds(next<int>())
                                       : wanted == (seen.use->stale ? "stale" : "fresh");
  require(holds, fmt::format("it is {} ms old", age.count()));
}

void Stage::expectOverTime() {
  const bool ofCommits = next() == "nothing";
  next();
  const std::uint64_t perSecond = ofCommits ? 0 : next<std::uint64_t>() * bounds::kKiB;
  if (!ofCommits) next();
  next();
  const auto seconds = next<std::uint32_t>();
  const auto count = [&] {
    std::uint64_t commits = 0;
    for (const auto& [name, gateway] : world_.gateways) commits += gateway->disk.commits;
    return ofCommits ? commits : world_.network.traffic().useBytes;
  };
  const std::uint64_t before = count();
  world_.timeline.runFor(Seconds(seconds));
  require(count() - before <= perSecond * seconds, fmt::format("there were {}", count() - before));
}

void Stage::expectState(const NamedJob& job, const std::string& state) {
  const JobView seen = view(job);
  const std::string cluster = seen.placement ? seen.placement->cluster : "none";
  std::string reasons = seen.result ? endReasonText(*seen.result) : "";
  for (const Verdict& verdict : seen.verdicts)
    reasons += fmt::format("{}: {}; {}. ", verdict.cluster, wordsOf(verdict).reason,
                           wordsOf(verdict).detail);
  for (const Verdict& verdict : seen.verdicts) {
    if (verdict.plannedStart == WallTime()) continue;
    reasons +=
        fmt::format("planned at {} for {} s. ", verdict.cluster,
                    std::chrono::floor<Seconds>(verdict.plannedStart - kFirstMorning).count());
  }
  const std::string found =
      fmt::format("it is {} at {}: {}", stateName(seen.state), cluster, reasons);
  require(stateName(seen.state) == state, found);
  for (std::string word; words_ >> word;) {
    require(word == "at" || word == "because", "expected `at` or `because`");
    require(word == "at" ? cluster == next() : reasons.find(rest()) != std::string::npos, found);
  }
}

void Stage::close() {
  for (const auto& [name, gateway] : world_.gateways) {
    for (const auto& [peer, config] : gateway->config().peers) world_.network.heal(name, peer);
    gateway->room.brokenUntil = {};
    gateway->room.unmountedUntil = {};
    gateway->thaw();
    gateway->boot();
  }
  for (int seconds = 0; seconds < 2 || !world_.isQuiet(); ++seconds) {
    require(seconds < 1000, "the federation never comes to rest");
    for (const auto& [name, gateway] : world_.gateways) {
      world_.resumeStoppedJobs(*gateway);
      for (const JobManifest& manifest : gateway->room.manifests())
        gateway->room.finish(manifest.key.job());
    }
    world_.timeline.runFor(Seconds(1));
  }
  world_.checkEnd();
}

std::string Stage::trace() const {
  std::string text;
  for (const std::string& line : world_.timeline.lines()) text += line + "\n";
  return text;
}

}  // namespace ferry::sim
