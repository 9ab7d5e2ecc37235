#include "tests/simulation/world.h"

#include <algorithm>
#include <array>

namespace ferry::sim {
namespace {

constexpr Millis kAskAgainAfter{300};

void require(bool holds, const Gateway& gateway, std::string_view what) {
  if (!holds) throw Violation("", fmt::format("all is quiet, yet at {} {}", gateway.name(), what));
}

const JobSpec* specOf(const Disk& disk, const JobRef& job) {
  if (const Job* own = job.origin.empty() ? lookUp(disk.jobs, {job.id}) : nullptr)
    return &own->spec;
  for (const auto& [key, attempt] : disk.attempts) {
    if (key.origin == job.origin && key.id == job.id) return &attempt.spec;
  }
  const JobView* ended = lookUp(disk.history, job);
  return ended == nullptr ? nullptr : &ended->spec;
}

}  // namespace

Gateway& World::add(std::shared_ptr<const Config> config) {
  const std::string cluster = config->cluster;
  return *(gateways[cluster] = std::make_unique<Gateway>(*this, std::move(config)));
}

Token World::newToken() {
  Token token{};
  for (std::uint8_t& byte : token) byte = static_cast<std::uint8_t>(timeline.number());
  return token;
}

void World::persist(const std::string& cluster, const std::string& user, RequestBody body,
                    Heard heard) {
  ++asking_;
  gateway(cluster).ask(user, body, [=, this, rewinds = rewinds_](std::optional<ReplyBody> reply) {
    if (reply) {
      --asking_;
      if (heard) heard(*reply);
      return;
    }
    timeline.after(kAskAgainAfter, [=, this] {
      --asking_;
      // After a rewind the id may be another job's, which the judge was not told of.
      if (rewinds == rewinds_ || std::holds_alternative<Submit>(body))
        persist(cluster, user, body, heard);
    });
  });
}

void World::submit(const std::string& origin, const std::string& user, Submit job,
                   Behaviour behaviour, Heard heard, bool surveyed) {
  const Token token = job.token = newToken();
  job.details.command = "simulated";
  job.details.submitDir = "/home/" + user;
  if (surveyed) {
    job.details.survey = gateway(origin).room.survey();
    job.details.survey.home = accountOf(user).home;
    if (!job.details.workspace.root.empty())
      job.details.survey.identities.datasets = {{1, 1024 * bounds::kMiB}};
  }
  judge.submitting(origin, job, behaviour);
  persist(origin, user, std::move(job), [=, this](const ReplyBody& reply) {
    if (const auto* submitted = std::get_if<Submitted>(&reply))
      judge.acknowledged(token, submitted->id, gateway(origin).disk);
    if (heard) heard(reply);
  });
}

void World::control(const std::string& cluster, const JobRef& job, Action action, Heard heard) {
  const JobSpec* spec = specOf(gateway(cluster).disk, job);
  if (spec == nullptr) return;
  constexpr std::array kNames{"",         "bkill",    "bstop",    "bresume",
                              "bkill -s", "bkill -r", "brequeue", "brequeue -H"};
  timeline.trace(cluster, [&] {
    return fmt::format("{} {}", kNames.at(static_cast<std::size_t>(action)),
                       label(job.origin.empty() ? cluster : job.origin, JobKey{job.id, job.index}));
  });
  judge.controlling({spec->token, job.index}, action);
  constexpr std::int32_t kUserSignal = 10;
  persist(cluster, spec->jobClass->user,
          ControlJobs{newToken(), {job}, action, action == Action::Signal ? kUserSignal : 0},
          std::move(heard));
}

void World::resumeStoppedJobs(const Gateway& gateway) {
  std::vector<JobKey> stopped;
  for (const auto& [id, job] : gateway.disk.jobs) {
    if (job.intent == Intent::Stop ||
        (job.placement && job.placement->execution.phase == Phase::Suspended))
      stopped.push_back(id);
  }
  if (!gateway.isUp()) return;
  for (const JobKey job : stopped) control(gateway.name(), job.ref(), Action::Resume);
}

void World::abandon(const std::string& cluster, const std::string& peer, Heard heard) {
  // Not repeated, since a person would look again before giving up.
  judge.abandoning(cluster, peer, gateway(cluster).disk);
  gateway(cluster).ask("root", Abandon{peer},
                       [this, cluster, heard = std::move(heard)](std::optional<ReplyBody> reply) {
                         if (reply && std::holds_alternative<Abandoned>(*reply))
                           timeline.fault("a person abandons a peer", cluster);
                         if (reply && heard) heard(*reply);
                       });
}

void World::rewind(const std::string& cluster, Disk disk, bool restored) {
  Gateway& rewound = gateway(cluster);
  rewound.crash();
  ++rewinds_;
  rewound.disk = std::move(disk);
  if (rewound.disk.identity) rewound.disk.identity->restored = restored;
  std::set<AttemptKey> spool;
  for (const JobManifest& manifest : rewound.room.manifests()) spool.insert(manifest.key);
  std::set<Unit> atPeers;
  std::map<std::string, JobId> idsSeen;
  for (const auto& [name, peer] : gateways) {
    for (const auto& [key, attempt] : peer->disk.attempts) {
      if (name != cluster && attempt.execution.phase == Phase::Waiting)
        atPeers.insert({attempt.spec.token, key.index});
    }
    if (const PeerRecord* record = lookUp(peer->disk.peers, cluster))
      idsSeen[name] = record->highestIdSeen;
  }
  judge.rewound(cluster, rewound.disk, spool, atPeers, std::move(idsSeen));
}

bool World::isQuiet() const {
  return asking_ == 0 && std::ranges::all_of(gateways, [](const auto& entry) {
           const Gateway& gateway = *entry.second;
           const Disk& disk = gateway.disk;
           const auto linked = [](const auto& peer) {
             return peer.second.progress.era && peer.second.silentSince == WallTime{} &&
                    !peer.second.reconciling;
           };
           return gateway.isUp() && gateway.room.idle() && disk.jobs.empty() &&
                  disk.attempts.empty() && disk.outbox.empty() &&
                  std::ranges::all_of(disk.peers, linked);
         });
}

void World::checkEnd() {
  // A dispatch counts for one cycle.
  Seconds cycle{};
  for (const auto& [name, gateway] : gateways) {
    const Config& config = gateway->config();
    if (std::ranges::count(config.limits, Resource::Dispatches, &LimitConfig::resource) > 0)
      cycle = std::max(cycle, config.policy.cycle);
  }
  timeline.runFor(cycle);
  // Past every period but the history's, whatever the clocks have done.
  for (const auto& [name, gateway] : gateways) gateway->skipTime(std::chrono::days(10));
  timeline.runFor(Millis(50));
  for (const auto& [name, gateway] : gateways) {
    judge.checkEndings(name, gateway->disk);
    checkCounters(*gateway);
    require(gateway->disk.contents.empty() && gateway->disk.retentions.empty(), *gateway,
            "a script is still stored");
    // The clean-up tasks that a rewind lost are never done.
    require(judge.wasRewound(name) || gateway->room.manifests().empty(), *gateway,
            "the spool still has a folder");
  }
}

void World::checkCounters(Gateway& gateway) {
  std::size_t answered = 0;
  const Overloaded check{
      [&](const LimitList& list) {
        for (const LimitRow& row : list.rows)
          require(row.used == 0, gateway, "a limit still counts something: " + row.keyword);
      },
      [&](const JobGroupList& list) {
        for (const JobGroupStatus& group : list.groups)
          require(group.placed + group.jobs.total() == 0, gateway, "a job group still has a job");
      },
      [&](const HostList& list) {
        for (const GpuStatus& gpu : list.clusters.front().gpus)
          require(gpu.running + gpu.suspended == 0, gateway, "a GPU still seems taken");
      },
      [&](const QueueList& list) {
        for (const QueueStatus& queue : list.queues) {
          require(queue.tally.total() == 0, gateway, "a queue still counts a job");
        }
      },
      [&](const ClusterList& list) {
        for (const ClusterStatus& cluster : list.clusters) {
          require(cluster.jobsWaiting + cluster.jobsRunning + cluster.jobsReceived +
                          cluster.jobsUncollected + cluster.outboxDepth ==
                      0,
                  gateway, "a job or message still counts for " + cluster.name);
          require(!cluster.up || cluster.freeSlots == cluster.slots, gateway,
                  "slots seem taken at " + cluster.name);
        }
      },
      [&](const auto&) { require(false, gateway, "a question is refused"); }};
  constexpr std::array kTopics{Topic::Limits, Topic::Queues, Topic::Clusters, Topic::JobGroups,
                               Topic::Hosts};
  for (const Topic topic : kTopics) {
    gateway.ask("root", Describe{topic}, [&](const std::optional<ReplyBody>& reply) {
      std::visit(check, reply.value_or(Failure{}));
      ++answered;
    });
  }
  timeline.runFor(Millis(2));
  require(answered == kTopics.size(), gateway, "a question has no answer");
}

}  // namespace ferry::sim
