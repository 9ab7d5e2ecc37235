#include "tests/simulation/workload.h"

#include <algorithm>
#include <array>

#include "tests/simulation/world.h"

namespace ferry::sim {
namespace {

// For the links to come up.
constexpr Seconds kWarmUp{5};

std::shared_ptr<const Config> configOf(const Workload& workload, const std::string& cluster,
                                       Setup setup) {
  Config config{
      .cluster = cluster, .slots = workload.slots.at(cluster), .defaultQueues = {"normal"}};
  QueueConfig queue{.name = "normal", .receiveFrom = {.all = true}};
  for (const auto& [peer, slots] : workload.slots) {
    if (peer == cluster || !setup.forwards) continue;
    config.peers[peer] = {.cluster = peer};
    queue.targets.push_back({"normal", peer});
  }
  config.queues = {queue};
  config.cleanPeriod = Seconds(1);
  config.policy.planner = setup.plans;
  config.policy.plan = {.on = true};
  return std::make_shared<const Config>(std::move(config));
}

Millis sinceBeginning(WallTime time) { return time - kFirstMorning - kWarmUp; }

void askForPlan(Gateway& gateway, JobId id, const std::function<void(WallTime)>& tell) {
  gateway.ask(
      "ann", ListJobs{.jobs = {{"", id}}, .withVerdicts = true},
      [tell](std::optional<ReplyBody> reply) {
        for (const Verdict& verdict : std::get<JobPage>(reply.value()).jobs.at(0).verdicts) {
          if (verdict.plannedStart != WallTime()) tell(verdict.plannedStart);
        }
      });
}

}  // namespace

Workload unevenWorkload(std::uint64_t seed) {
  constexpr std::array kOrigins{"east",  "east",  "east", "east", "east",
                                "north", "north", "west", "west", "west"};
  constexpr std::array<std::uint32_t, 10> kWidths{1, 1, 1, 1, 1, 2, 2, 4, 4, 12};
  Workload workload{.slots = {{"east", 16}, {"north", 16}, {"west", 32}}};
  Timeline chance(seed, false);
  for (Seconds at{}; at < std::chrono::hours(8); at += Seconds(chance.between(1, 70))) {
    const std::uint32_t runs = chance.between(60, 1200);
    workload.jobs.push_back({at, chance.oneOf(kOrigins), chance.oneOf(kWidths), Seconds(runs),
                             Seconds(runs + chance.between(10, runs))});
  }
  return workload;
}

Workload wideWorkload(std::uint32_t clusters, Seconds span, std::uint32_t perSecond) {
  constexpr std::uint32_t kClustersPerOrigin = 8;
  const auto nameOf = [](std::uint32_t cluster) { return "c" + std::to_string(cluster); };
  Workload workload;
  for (std::uint32_t cluster = 0; cluster < clusters; ++cluster)
    workload.slots[nameOf(cluster)] = 4;
  for (Millis at{}; at < span; at += Millis(Seconds(1)) / perSecond) {
    for (std::uint32_t origin = 0; origin < clusters; origin += kClustersPerOrigin)
      workload.jobs.push_back({at, nameOf(origin), 1, Seconds(1), Seconds(60)});
  }
  return workload;
}

Played playOnFerry(const Workload& workload, Setup setup, const std::vector<std::size_t>& watched) {
  World world(1, false);
  for (const auto& [cluster, slots] : workload.slots) world.add(configOf(workload, cluster, setup));
  for (const auto& [cluster, gateway] : world.gateways) gateway->boot();
  world.timeline.runFor(kWarmUp);
  Played played;
  std::vector<JobId> ids(workload.jobs.size());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const Arrival& job = workload.jobs[i];
    world.timeline.after(job.at, [&, i] {
      world.submit(job.origin, "ann",
                   {.tasks = job.tasks, .runLimit = job.limit, .details = {.output = {"out"}}},
                   {job.runs},
                   [&, i](const ReplyBody& reply) { ids[i] = std::get<Submitted>(reply).id; });
    });
  }
  for (const std::size_t i : watched) {
    world.timeline.after(workload.jobs.at(i).at + Seconds(1), [&, i] {
      askForPlan(world.gateway(workload.jobs[i].origin), ids[i],
                 [&, i](WallTime time) { played.firstPlans[i] = sinceBeginning(time); });
    });
  }
  const Traffic before = world.network.traffic();
  const auto began = std::chrono::steady_clock::now();
  world.timeline.runFor(workload.jobs.back().at);
  played.computing = std::chrono::steady_clock::now() - began;
  const Traffic& after = world.network.traffic();
  played.traffic = {after.frames - before.frames, after.summaries - before.summaries,
                    after.summaryBytes - before.summaryBytes};
  do {
    world.timeline.runFor(Seconds(2));
  } while (!world.isQuiet());
  for (std::size_t i = 0; i < ids.size(); ++i) {
    const JobView& ended = world.gateway(workload.jobs[i].origin).disk.history.at({"", ids[i]});
    played.starts.push_back(sinceBeginning(ended.placement.value().execution.start.value().time));
  }
  world.checkEnd();
  return played;
}

Figures figuresOf(const Workload& workload, const Starts& starts) {
  Millis waited{};
  Millis worst{};
  Millis end{};
  Millis busy{};
  for (std::size_t i = 0; i < starts.size(); ++i) {
    const Arrival& job = workload.jobs[i];
    waited += starts[i] - job.at;
    worst = std::max<Millis>(worst, starts[i] - job.at);
    end = std::max<Millis>(end, starts[i] + job.runs);
    busy += job.runs * job.tasks;
  }
  std::uint32_t slots = 0;
  for (const auto& [cluster, count] : workload.slots) slots += count;
  return {std::chrono::round<Seconds>(waited / std::ssize(starts)),
          std::chrono::round<Seconds>(worst),
          static_cast<double>(busy.count()) / static_cast<double>(end.count() * slots)};
}

}  // namespace ferry::sim
