#include "tests/simulation/random_run.h"

#include <numeric>

#include "cluster_adapter/registry/backends.h"
#include "gateway/syntax/dependency.h"
#include "gateway/syntax/resources/requirement.h"
#include "schema/bounds.h"
#include "schema/logic/verdict_words.h"
#include "tests/simulation/gpu_judge.h"
#include "tests/simulation/random_config.h"
#include "tests/simulation/words.h"
#include "tests/simulation/world.h"

namespace ferry::sim {
namespace {

constexpr std::uint32_t kStormMillis = 12'000;
constexpr Millis kLongestCalm = std::chrono::minutes(30);
// How long a rewound gateway needs its links, to find out for itself.
constexpr Seconds kNoticePeriod{3};
// The next heartbeat shows that a frame was lost.
constexpr Millis kLossNoticedAfter{1200};
// Long after a gateway that could still claim them would have.
constexpr Seconds kOrphansNoticedAfter{60};
constexpr std::array kJobGroups{"/g", "/g/a", "/g/a/deep", "/g/b", "/gh"};

class RandomRun {
 public:
  explicit RandomRun(World& world) : world_(world), timeline_(world.timeline) {}

  void run() {
    buildFederation();
    const std::uint32_t jobs = timeline_.between(kLeastJobs, 70);
    for (std::uint32_t left = jobs; left > 0;) {
      const std::uint32_t burst = std::min(left, timeline_.between(1, 12));
      left -= burst;
      sometime([this, burst] { submit(burst); });
    }
    for (std::uint32_t i = timeline_.between(0, 20); i > 0; --i) sometime([this] { control(); });
    for (std::uint32_t i = timeline_.between(8, 24); i > 0; --i)
      sometime([this] { injectFault(); });
    for (std::uint32_t i = timeline_.between(0, 6); i > 0; --i)
      sometime([this] { limitJobGroup(); });
    if (timeline_.percent(35)) planRewind();
    for (int i = 0; i < 4; ++i) sometime([this] { traceReasons(busyGateway()); });
    timeline_.runFor(Millis(kStormMillis));
    while (faultCount() < kLeastFaults || world_.judge.acknowledgedJobs() < kLeastJobs) {
      submit(1);
      injectFault();
      timeline_.runFor(Millis(200));
    }
    calmDown();
    world_.checkEnd();
  }

 private:
  void sometime(std::function<void()> event) {
    timeline_.after(timeline_.millis(0, kStormMillis), std::move(event));
  }
  Gateway& anyGateway() { return *timeline_.oneOf(world_.gateways).second; }
  // Most jobs go to a few gateways, so that those overflow.
  Gateway& busyGateway() {
    return timeline_.percent(70) ? world_.gateway(timeline_.percent(60) ? "a" : "b") : anyGateway();
  }
  const std::string& anyPeer(const Gateway& gateway) {
    return timeline_.oneOf(peers_.at(gateway.name()));
  }

  [[nodiscard]] std::uint64_t faultCount() const {
    return std::accumulate(timeline_.faults.begin(), timeline_.faults.end(), std::uint64_t{0},
                           [](std::uint64_t sum, const auto& kind) { return sum + kind.second; });
  }

  void buildFederation() {
    const std::uint32_t size =
        timeline_.percent(70) ? timeline_.between(2, 4) : timeline_.between(5, 8);
    const auto nameOf = [](std::uint32_t i) { return std::string(1, static_cast<char>('a' + i)); };
    const auto join = [&](std::uint32_t i, std::uint32_t j) {
      peers_[nameOf(i)].insert(nameOf(j));
      peers_[nameOf(j)].insert(nameOf(i));
    };
    for (std::uint32_t i = 1; i < size; ++i) {
      join(i, timeline_.between(0, std::min(i - 1, 1U)));
      if (timeline_.percent(40)) join(i, timeline_.between(0, i - 1));
    }
    for (const auto& [name, peers] : peers_) {
      adapters_[name] = *findBackend(timeline_.percent(30) ? "slurm" : "local");
      Gateway& gateway = world_.add(randomConfig(timeline_, name, peers, adapters_[name]));
      if (timeline_.percent(30)) gateway.room.longestQueueing = timeline_.millis(20, 600);
      if (adapters_[name].queuesJobs) gateway.room.givesReasons = timeline_.percent(60);
      if (adapters_[name].queuesJobs && timeline_.percent(35)) addUnlikeNodes(gateway.room);
      if (name > "b" && timeline_.percent(30)) gateway.missingAccounts = {"cat"};
      if (timeline_.percent(25)) gateway.room.fileServer = 2;
      gateway.jumpClock(std::chrono::minutes(timeline_.between(0, 120)));
    }
    for (const auto& [name, gateway] : world_.gateways) gateway->boot();
  }

  void addUnlikeNodes(MachineRoom& room) {
    room.nodes.emplace(timeline_);
    for (std::uint32_t i = timeline_.between(3, 12); i > 0; --i) {
      sometime([this, &room] {
        ++timeline_.transitions["nodes: other people's jobs come and go"];
        room.nodes->crowd(timeline_);
        room.loadChanged();
      });
    }
    timeline_.after(Millis(kStormMillis), [&room] {
      room.nodes->vacate();
      room.loadChanged();
    });
  }

  Submit plainJob(bool away) {
    Submit job{.queues = {away ? "away" : "normal"},
               .tasks = timeline_.percent(80) ? 1 : kMostTasks,
               .hold = timeline_.percent(3),
               .details = {.output = {timeline_.percent(60) ? "out" : ""}},
               .environment = fmt::format("N={}", timeline_.between(1, 4)),
               .rerun = timeline_.percent(20) ? Rerun::Yes : Rerun::No};
    if (timeline_.percent(30)) {
      const std::uint32_t mebibytes = std::min(timeline_.between(100, 4500), 4096U);
      job.resources.requirements = {
          syntax::parseRequirement(fmt::format("rusage[mem={}M]", mebibytes), {})};
    }
    if (timeline_.percent(50)) job.runLimit = Seconds(timeline_.between(20, 120));
    job.resources.exclusive = timeline_.percent(3);
    if (job.tasks == 1 && timeline_.percent(5)) job.resources.slotsPerTask = kMostTasks;
    if (job.resources.exclusive && timeline_.percent(30)) job.resources.wholeHosts = 1;
    // Though it has -f, such a job must not run without its folders unless its user sent it away.
    if (timeline_.percent(4)) job.details.copies = {{"~/log", "~/log", false, true, true}};
    if (job.details.copies.empty() && timeline_.percent(12)) job.details.workspace.root = "/home";
    if (timeline_.percent(40)) job.jobGroup = timeline_.oneOf(kJobGroups);
    if (timeline_.percent(6) && job.resources.wholeHosts == 0)
      job.resources.maxTasks = 2 * kMostTasks;
    if (timeline_.percent(4))
      job.script.assign(33 * bounds::kKiB, timeline_.percent(50) ? 'x' : 'y');
    return job;
  }

  StatedGpu someGpus() {
    StatedGpu gpu{.asked = true, .count = timeline_.between(1, 2)};
    if (timeline_.percent(30)) gpu.model = simulatedGpus().back().model;
    if (timeline_.percent(30))
      gpu.memory = Figure{1, static_cast<double>(simulatedGpus().back().memoryBytes)};
    return gpu;
  }

  void makeArray(JobDetails& details) {
    details.indexes = {{2, timeline_.between(2, 14), 2}};
    details.arrayLimit = timeline_.between(0, 3);
    if (timeline_.percent(50)) details.slurm = SlurmRequest();
  }

  void submit(std::uint32_t count) {
    const Gateway& origin = busyGateway();
    for (; count > 0; --count) {
      const bool away = timeline_.percent(20);
      Submit job = plainJob(away);
      const std::array users{"ann", "bob",
                             away || origin.missingAccounts.contains("cat") ? "ann" : "cat"};
      Behaviour behaviour{timeline_.millis(0, timeline_.percent(70) ? 300 : 4000),
                          timeline_.percent(80) ? 0 : 7};
      behaviour.writesFiles = timeline_.percent(30);
      if (!away && hasGpus(origin.config()) && timeline_.percent(25))
        job.resources.gpu = someGpus();
      if (timeline_.percent(10)) job.environment += '\0' + std::string(kCredential) + origin.name();
      if (timeline_.percent(4)) makeArray(job.details);
      if (job.rerun == Rerun::Yes && timeline_.percent(50)) job.details.slurm = SlurmRequest();
      if (!origin.disk.submissions.empty() && timeline_.percent(10)) {
        behaviour.after = timeline_.oneOf(origin.disk.submissions).first;
        job.details.dependency =
            fmt::format("{}({})", timeline_.percent(50) ? "done" : "ended", behaviour.after->value);
        job.dependency = syntax::parseDependency(job.details.dependency);
        job.details.killsOrphan = true;
      }
      world_.submit(origin.name(), timeline_.oneOf(users), std::move(job), behaviour, {},
                    timeline_.percent(90));
    }
  }

  // No limit is 0, so that every job can end.
  void limitJobGroup() {
    constexpr std::array kActions{JobGroupAction::Add, JobGroupAction::Add, JobGroupAction::Modify,
                                  JobGroupAction::Delete};
    ChangeJobGroup request{.action = timeline_.oneOf(kActions),
                           .path = timeline_.oneOf(kJobGroups)};
    if (timeline_.percent(85)) request.limit = timeline_.between(1, 4);
    world_.changeJobGroup(busyGateway().name(), "root", std::move(request));
  }

  void control() {
    constexpr std::array kActions{
        Action::Kill,   Action::Kill,   Action::Stop,    Action::Stop,    Action::Resume,
        Action::Signal, Action::Remove, Action::Requeue, Action::Requeue, Action::RequeueHeld};
    const Gateway& gateway = busyGateway();
    const Disk& disk = gateway.disk;
    JobRef job;
    if (!disk.attempts.empty() && timeline_.percent(15) && !rewound_) {
      const AttemptKey& key = timeline_.oneOf(disk.attempts).first;
      job = {key.origin == gateway.name() ? "" : key.origin, key.id, key.index};
    } else if (!disk.history.empty() && timeline_.percent(15)) {
      job = timeline_.oneOf(disk.history).first;
    } else if (!disk.jobs.empty()) {
      const Job& own = timeline_.oneOf(disk.jobs).second;
      job = own.key().ref();
      if (own.elements && own.elements->inside > 0 && timeline_.percent(50))
        job.index = own.elements->indexes.back().last;
    }
    for (std::uint32_t i = timeline_.percent(85) ? 1 : 7; i > 0; --i)
      world_.control(gateway.name(), job, timeline_.oneOf(kActions));
  }

  // So that two traces of a seed differ if the reasons or the limits' counters do.
  void traceReasons(Gateway& gateway) {
    const auto trace = [this, &gateway](const std::string& line) {
      timeline_.trace(gateway.name(), [&] { return line; });
    };
    gateway.ask("root", ListJobs{.filter = {.users = {"all"}}, .withVerdicts = true},
                [trace](const std::optional<ReplyBody>& reply) {
                  if (!reply) return;
                  for (const JobView& job : std::get<JobPage>(*reply).jobs) {
                    for (const Verdict& verdict : job.verdicts)
                      trace(fmt::format("job {}: {}", job.ref.id.value, wordsOf(verdict).reason));
                  }
                });
    gateway.ask("root", Describe{Topic::Limits}, [trace](const std::optional<ReplyBody>& reply) {
      if (!reply) return;
      for (const LimitRow& row : std::get<LimitList>(*reply).rows)
        trace(fmt::format("{} is at {}", row.keyword, row.used));
    });
  }

  // Notes that gateways or links are in trouble until then.
  Millis trouble(Millis duration) {
    troubleUntil_ = std::max(troubleUntil_, timeline_.now() + duration);
    if (timeline_.now() < noticeBy_) world_.judge.forgive(*rewound_);
    return duration;
  }
  Millis outage() { return trouble(timeline_.millis(1, timeline_.percent(90) ? 1500 : 14'000)); }

  void injectFault() {
    Gateway& gateway = timeline_.percent(50) ? busyGateway() : anyGateway();
    const std::uint32_t kind = timeline_.between(1, 10);
    if (kind <= 3) {
      breakGateway(gateway);
    } else if (kind <= 6) {
      breakLink(gateway.name(), anyPeer(gateway));
    } else if (kind <= 8) {
      breakBackEnd(gateway);
    } else {
      changeSurroundings(gateway);
    }
  }

  void breakGateway(Gateway& gateway) {
    if (!gateway.isUp()) return;
    const std::uint32_t kind = timeline_.between(0, 5);
    const Millis duration = outage();
    if (kind <= 2) {
      // It falls at the next write, if one comes soon.
      trouble(duration + Seconds(1));
      timeline_.after(Seconds(1), [&gateway] { gateway.callOffCrash(); });
      gateway.crashAtNextWrite(static_cast<Gateway::CrashPoint>(kind), duration);
    } else if (kind == 3) {
      timeline_.fault("gateway freezes", gateway.name());
      gateway.freeze(duration);
    } else {
      timeline_.fault(kind == 4 ? "crash between turns" : "machine reboots", gateway.name());
      gateway.crash();
      if (kind == 5) gateway.room.reboot();
      timeline_.after(duration, [&gateway] { gateway.boot(); });
    }
  }

  void breakLink(const std::string& a, const std::string& b) {
    constexpr std::array kKinds{"link is cut",     "link is one-way", "link is slow",
                                "link reconnects", "link is narrow",  "connection goes silent"};
    const std::uint32_t kind = timeline_.between(0, 5);
    const Millis duration = outage();
    timeline_.fault(kKinds.at(kind), a + "-" + b);
    if (kind <= 1) world_.network.block(a, b, duration);
    if (kind == 0) world_.network.block(b, a, duration);
    if (kind == 2)
      world_.network.slow(a, b, trouble(duration + timeline_.millis(20, 2500)) - duration,
                          duration);
    if (kind == 3) world_.network.reconnect(a, b);
    if (kind == 4) world_.network.narrow(a, b, bounds::kKiB << timeline_.between(2, 8), duration);
    if (kind == 5) {
      trouble(Seconds(20));
      world_.network.silence(a, b);
    }
    if (kind == 0 && timeline_.percent(25)) {
      world_.network.reconnect(a, b);
      timeline_.after(duration / 2, [this, a, b] { world_.abandon(a, b); });
    }
  }

  void breakBackEnd(Gateway& gateway) {
    MachineRoom& room = gateway.room;
    const Millis until = timeline_.now() + timeline_.millis(100, 5000);
    switch (timeline_.between(0, 8)) {
      case 0:
        room.hangsUntil = until;
        break;
      case 1:
        room.brokenUntil = until;
        break;
      case 2:
        room.fullUntil = until;
        break;
      case 3:
        room.toForget += timeline_.between(1, 4);
        break;
      case 4:
        room.toDuplicate += timeline_.between(1, 4);
        break;
      case 5:
        ++room.toCancel;
        break;
      case 6:
        timeline_.fault("back end renumbers its jobs", gateway.name());
        room.renumber();
        break;
      case 7:
        room.unmountedUntil = until;
        break;
      default:
        timeline_.fault("compute node reboots", gateway.name());
        room.reboot();
    }
  }

  void changeSurroundings(Gateway& gateway) {
    const std::uint32_t kind = timeline_.between(0, 5);
    if (kind <= 1) {
      timeline_.fault("reconfiguration", gateway.name());
      gateway.reconfigure(randomConfig(timeline_, gateway.name(), peers_.at(gateway.name()),
                                       adapters_.at(gateway.name())));
    } else if (kind <= 3) {
      timeline_.fault(kind == 2 ? "clock jumps forward" : "clock jumps back", gateway.name());
      gateway.jumpClock(timeline_.millis(1, 7'200'000) * (kind == 2 ? 1 : -1));
    } else if (kind == 4) {
      gateway.nameServiceDownUntil = timeline_.now() + timeline_.millis(100, 5000);
    } else {
      timeline_.fault("disk is below its floor", gateway.name());
      gateway.tell([](Core& core) { core.setDiskProblem("The disk is nearly full"); });
      timeline_.after(timeline_.millis(100, 2000),
                      [&gateway] { gateway.tell([](Core& core) { core.setDiskProblem(""); }); });
    }
  }

  // One for each run: what two together lose, nobody may record.
  void planRewind() {
    Gateway& gateway = timeline_.percent(60) ? busyGateway() : anyGateway();
    const Millis backedUp = timeline_.millis(0, kStormMillis - 1);
    const Millis rewound =
        backedUp + timeline_.millis(1, kStormMillis - static_cast<std::uint32_t>(backedUp.count()));
    const auto backup = std::make_shared<Disk>();
    timeline_.after(backedUp, [&gateway, backup] { *backup = gateway.disk; });
    timeline_.after(rewound, [this, &gateway, backup] {
      constexpr std::array kKinds{"store is wiped", "store is restored from a backup",
                                  "store is rolled back unannounced"};
      const std::uint32_t kind = timeline_.between(0, 2);
      timeline_.fault(kKinds.at(kind), gateway.name());
      rewound_ = gateway.name();
      world_.rewind(gateway.name(), kind == 0 ? Disk{} : *backup, kind == 1);
      if (kind == 2) {
        noticeBy_ = timeline_.now() + kNoticePeriod;
        if (timeline_.now() < troubleUntil_ + Seconds(1)) world_.judge.forgive(gateway.name());
      }
      timeline_.after(timeline_.millis(0, 500), [&gateway] { gateway.boot(); });
    });
  }

  // Faults that are under way run their course. People only see to suspended jobs.
  void calmDown() {
    const Millis deadline = timeline_.now() + kLongestCalm;
    while (timeline_.now() <= troubleUntil_ + kLossNoticedAfter || !world_.isQuiet()) {
      for (const auto& [name, gateway] : world_.gateways) {
        world_.resumeStoppedJobs(*gateway);
        if (timeline_.now() > troubleUntil_ + kOrphansNoticedAfter)
          gateway->room.killOrphans(gateway->disk);
      }
      timeline_.runFor(Millis(700));
      if (timeline_.now() > deadline) throw stuck();
    }
    // For the last look at each back end's hosts, and the summary that follows it.
    timeline_.runFor(Millis(700));
  }

  [[nodiscard]] Violation stuck() const {
    for (const auto& [name, gateway] : world_.gateways) {
      for (const auto& [id, job] : gateway->disk.jobs)
        return {label(name, id.id), label(name, id) + "never ends; it is " + stageOf(job, name)};
    }
    for (const auto& [name, gateway] : world_.gateways) {
      for (const auto& [key, attempt] : gateway->disk.attempts) {
        return {label(key.origin, key.id), fmt::format("{} is never released at {}; it is {}",
                                                       label(key), name, stageOf(attempt))};
      }
    }
    return {"", "a link, an outbox, a client or a job's process never comes to rest"};
  }

  World& world_;
  Timeline& timeline_;
  std::map<std::string, std::set<std::string>> peers_;
  std::map<std::string, BackendTraits> adapters_;
  Millis troubleUntil_{};

  std::optional<std::string> rewound_;
  Millis noticeBy_{};
};

}  // namespace

RunOutcome runSeed(std::uint64_t seed, bool tracing, bool judgesEveryJob) {
  World world(seed, tracing);
  world.judgesEveryJob = judgesEveryJob;
  RunOutcome outcome;
  try {
    RandomRun(world).run();
  } catch (const Violation& violation) {
    outcome.violation = violation;
  } catch (const std::exception& error) {
    outcome.violation = {"", std::string("an exception escaped: ") + error.what()};
  }
  outcome.gateways = world.gateways.size();
  outcome.jobs = world.judge.acknowledgedJobs();
  outcome.faults = std::move(world.timeline.faults);
  outcome.transitions = std::move(world.timeline.transitions);
  outcome.trace = world.timeline.lines();
  return outcome;
}

}  // namespace ferry::sim
