#include "tests/simulation/random_config.h"
#include "tests/simulation/judge.h"

namespace ferry::sim {
namespace {

QueuePolicy randomPolicy(Timeline& timeline) {
  QueuePolicy policy;
  if (timeline.percent(30))
    policy.shares = {{Share::For::Name, "bob", 3}, {Share::For::EachOther, "default", 1}};
  if (timeline.percent(20)) {
    ApsFormula& formula = policy.aps.emplace();
    formula[Factor::Resources].weight = formula[Factor::FairShare].weight = 1;
    formula[Factor::Processors] = {.weight = 2, .grace = Seconds(1)};
  }
  if (timeline.percent(70)) policy.plan = {.on = true};
  if (timeline.percent(15)) policy.extendable = {Seconds(2), Seconds(1), Seconds(30)};
  return policy;
}

QueueConfig randomQueue(Timeline& timeline, const std::string& name,
                        const std::set<std::string>& peers) {
  QueueConfig queue{.name = name,
                    .priority = static_cast<std::int32_t>(timeline.between(1, 2)),
                    .remoteOnly = name == "away"};
  for (const std::string& peer : peers) {
    if (queue.remoteOnly || timeline.percent(85))
      queue.targets.push_back({"normal", peer, timeline.between(0, 1)});
    if (timeline.percent(15)) queue.targets.push_back({"extra", peer});
  }
  queue.receiveFrom.all = name == "normal" || timeline.percent(50);
  if (timeline.percent(55))
    queue.jobBacklog = timeline.percent(20) ? kUnlimited : timeline.between(1, 6);
  if (timeline.percent(15)) queue.taskBacklog = timeline.between(1, 6);
  if (timeline.percent(50)) queue.rescheduleTurns = timeline.between(1, 4);
  if (!queue.remoteOnly && timeline.percent(35)) queue.forwardUsers.excluded = {"bob"};
  queue.allowsExclusive = true;
  queue.policy = randomPolicy(timeline);
  return queue;
}

void addRandomLimit(Timeline& timeline, Config& config, const std::string& keyword,
                    Resource resource) {
  if (!timeline.percent(35)) return;
  config.limits.push_back(
      {.name = keyword,
       .keyword = keyword,
       .resource = resource,
       .max = timeline.between(kMostTasks, 8),
       .users = {.each = timeline.percent(50)},
       .clusters = {.each = keyword.starts_with("FWD") && timeline.percent(50)}});
}

}  // namespace

std::shared_ptr<const Config> randomConfig(Timeline& timeline, const std::string& cluster,
                                           const std::set<std::string>& peers,
                                           const BackendTraits& adapter) {
  Config config{.cluster = cluster,
                .adapter = adapter,
                .slots = timeline.between(kMostTasks, 5),
                .defaultQueues = {"normal"},
                .systemNames = {"bob"}};
  config.launchRetries = timeline.between(0, 3);
  config.backend.pollInterval = Seconds(1);
  config.turnLength = Seconds(1);
  config.policy.planner = timeline.percent(40);
  config.policy.cycle = Seconds(1);
  config.cleanPeriod = Seconds(timeline.between(1, 30));
  for (const std::string& peer : peers)
    config.peers[peer] = {.cluster = peer,
                          .sharedFiles = timeline.percent(40),
                          .sendsSecrets = peer == kTrustedCluster};
  for (const char* name : {"normal", "away", "extra"})
    config.queues.push_back(randomQueue(timeline, name, peers));
  addRandomLimit(timeline, config, "FWD_JOBS", Resource::ForwardedJobs);
  addRandomLimit(timeline, config, "FWD_TASKS", Resource::ForwardedTasks);
  addRandomLimit(timeline, config, "SLOTS", Resource::Slots);
  if (timeline.percent(25))
    addRandomLimit(timeline, config, "JOBS_PER_SCHED_CYCLE", Resource::Dispatches);
  config.limits.push_back({.name = cluster,
                           .keyword = "MAX_PEND_JOBS",
                           .resource = Resource::PendingJobs,
                           .max = 1000});
  return std::make_shared<const Config>(std::move(config));
}

}  // namespace ferry::sim
