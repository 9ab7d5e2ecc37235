#include "gateway/core/requests/overview.h"

#include <algorithm>
#include <array>
#include <bitset>
#include <map>
#include <set>

#include "gateway/core/requests/descriptions.h"
#include "gateway/policy/placement/placement.h"
#include "schema/wait_reasons.h"

namespace ferry {
namespace {

struct WaitKind {
  std::string_view name;
  std::string_view words;
  std::array<Obstacle, 4> obstacles;  // Unused entries are None.
};

// RemoteOnly and NotChosen are left out on purpose, since the job was never meant for those
// clusters.
constexpr auto kWaitKinds = std::to_array<WaitKind>({
    {"no_slots", "No free slots", {Obstacle::NoSlots}},
    {"limit", "A limit is reached", {Obstacle::Limit}},
    {"too_big", "No host fits", {Obstacle::TooBig}},
    {"link_down", "A link or a back end is down", {Obstacle::LinkDown, Obstacle::NoPeer}},
    {"access",
     "The user may not run there",
     {Obstacle::FwdUsers, Obstacle::GroupUnknown, Obstacle::AccountRefused}},
    {"not_receiving", "The peer takes no such job", {Obstacle::NotReceiving, Obstacle::DiskLow}},
    {"launch_failed", "Launches there have failed", {Obstacle::LaunchFailed}},
    {"stopped", "Inactive or drained", {Obstacle::QueueInactive}},
    {kWaitForFiles, "A peer does not see the job's files", {Obstacle::Files}},
    {kWaitForCredentials, "The job's credentials stay here", {Obstacle::Credentials}},
});

// Finds what holds back some buckets of each queue. It stops after a fixed amount of
// work, however long the backlog is.
class WaitSurvey {
 public:
  WaitSurvey(const Context& context, const SchedulingTables& tables, const JobTable& jobs)
      : tables_(tables), table_(jobs) {
    const std::vector<QueueConfig>& queues = context.config().queues;
    const auto isBusy = [&](const QueueConfig& one) { return !tables.backlog.isEmpty(one.name); };
    const std::ptrdiff_t busy = std::ranges::count_if(queues, isBusy);
    for (const QueueConfig& queue : queues) {
      if (isBusy(queue)) lookAt(queue, kRoutesJudged / busy + 1);
    }
  }

  [[nodiscard]] std::vector<WaitCount> counts() const {
    std::vector<WaitCount> counts;
    for (std::size_t kind = 0; kind < kWaitKinds.size(); ++kind) {
      counts.push_back({std::string(kWaitKinds.at(kind).name),
                        std::string(kWaitKinds.at(kind).words), own_.jobs.at(kind),
                        received_.jobs.at(kind)});
    }
    return counts;
  }

  [[nodiscard]] std::uint64_t ownJudged() const { return own_.judged; }
  [[nodiscard]] std::uint64_t receivedJudged() const { return received_.judged; }
  // How many jobs each counter of a limit holds back.
  [[nodiscard]] const std::map<CounterKey, std::uint64_t>& blocked() const { return blocked_; }

 private:
  struct Counts {
    std::array<std::uint64_t, kWaitKinds.size()> jobs{};
    std::uint64_t judged = 0;
  };

  static constexpr std::ptrdiff_t kRoutesJudged = 1000;
  static constexpr std::size_t kPositionsLookedUp = 8;

  void lookAt(const QueueConfig& queue, std::ptrdiff_t budget) {
    const auto most = static_cast<std::size_t>(budget) / (1 + queue.targets.size()) + 1;
    const PlacementInputs inputs = tables_.placementInputs();
    for (const Bucket* bucket : tables_.backlog.sample(queue.name, most)) {
      if (bucket->cluster.empty()) {
        count(routesFor(inputs, *bucket->jobClass), countJobs(*bucket), own_);
      } else {
        count({routeHere(inputs, *bucket->jobClass)}, bucket->positions.size(), received_);
      }
    }
  }

  void count(const std::vector<Route>& routes, std::uint64_t jobs, Counts& counts) {
    std::bitset<kWaitKinds.size()> applies;
    std::set<CounterKey> counters;
    for (const Route& route : routes) {
      for (std::size_t kind = 0; route.obstacle != Obstacle::None && kind < applies.size(); ++kind)
        if (std::ranges::count(kWaitKinds.at(kind).obstacles, route.obstacle) > 0)
          applies.set(kind);
      if (route.obstacle == Obstacle::Limit && route.limit) counters.insert(route.limit->counter);
    }
    if (applies.any()) counts.judged += jobs;
    for (std::size_t kind = 0; kind < applies.size(); ++kind)
      counts.jobs.at(kind) += applies[kind] ? jobs : 0;
    for (const CounterKey& counter : counters) blocked_[counter] += jobs;
  }

  // How many jobs the bucket stands for. An array has one queue position for all its elements. To
  // bound the work, only the first few positions are checked for arrays, so the count may be too
  // low.
  [[nodiscard]] std::uint64_t countJobs(const Bucket& bucket) const {
    std::uint64_t jobs = bucket.positions.size();
    std::optional<QueuePosition> position = bucket.head();
    for (std::size_t seen = 0; position && seen < kPositionsLookedUp; ++seen) {
      const Job* job = table_.find(position->job);
      if (job == nullptr) job = table_.find({position->job.id});
      if (job != nullptr && jobsIn(*job) > 1) jobs += jobsIn(*job) - 1;
      position = bucket.positions.after(*position);
    }
    return jobs;
  }

  const SchedulingTables& tables_;
  const JobTable& table_;
  Counts own_;
  Counts received_;
  std::map<CounterKey, std::uint64_t> blocked_;
};

std::vector<JobCount> countOwnJobs(const Context& context, const SchedulingTables& tables) {
  auto byQueue = tables.jobCounts.ownJobs;
  for (const QueueConfig& queue : context.config().queues) byQueue[queue.name].try_emplace("");
  std::vector<JobCount> counts;
  for (const auto& [queue, byCluster] : byQueue) {
    for (const auto& [cluster, jobs] : byCluster) {
      const bool configured = context.config().findQueue(queue) != nullptr;
      if (configured || jobs.total() > 0) counts.push_back({queue, cluster, jobs});
    }
  }
  return counts;
}

std::vector<WaitCount> countWaits(const SchedulingTables& tables, const WaitSurvey& survey,
                                  std::span<const JobCount> counts) {
  std::uint64_t unplaced = 0;
  std::uint64_t placed = 0;
  std::uint64_t held = 0;
  for (const JobCount& count : counts) {
    (count.cluster.empty() ? unplaced : placed) += count.jobs.pending;
    held += count.jobs.held;
  }
  const Tally& received = tables.jobCounts.received;
  const std::uint64_t gated = tables.jobCounts.gatedJobs;
  std::vector<WaitCount> waits = survey.counts();
  waits.push_back({"dependency", "A dependency, a start time or a retry", gated});
  waits.push_back({"held", "Held", held, received.held});
  waits.push_back({"placed", "On its way, or in a peer's or a back end's queue", placed,
                   received.pending - std::min(received.pending, survey.receivedJudged())});
  waits.push_back({"other", "Not among the jobs looked at, or behind an array's limit",
                   unplaced - std::min(unplaced, gated + survey.ownJudged())});
  return waits;
}

std::vector<LimitRow> fullestCounters(std::vector<LimitRow> rows) {
  std::map<std::pair<std::string, std::string>, std::size_t> best;
  for (std::size_t i = 0; i < rows.size(); ++i) {
    std::size_t& known = best.try_emplace({rows[i].name, rows[i].keyword}, i).first->second;
    if (rows[i].fullness() > rows[known].fullness()) known = i;
  }
  std::set<std::size_t> kept;
  for (const auto& [limit, row] : best) kept.insert(row);
  std::vector<LimitRow> fullest;
  fullest.reserve(kept.size());
  for (const std::size_t row : kept) fullest.push_back(std::move(rows[row]));
  std::ranges::stable_sort(fullest, std::greater(), &LimitRow::fullness);
  return fullest;
}

std::vector<LimitRow> pressingCounters(const LimitTable& limits, const WaitSurvey& survey,
                                       const std::vector<LimitRow>& all) {
  constexpr std::size_t kMostShown = 100;
  constexpr double kNearlyFull = 0.75;
  const auto keyOf = [](const LimitRow& row) {
    return std::array{row.name,          row.keyword,         row.users.member,
                      row.queues.member, row.projects.member, row.clusters.member};
  };
  std::vector<LimitRow> rows;
  std::set<std::invoke_result_t<decltype(keyOf), LimitRow>> blocking;
  for (const auto& [counter, jobs] : survey.blocked()) {
    rows.push_back(limits.rowOf(counter));
    rows.back().waitingJobs = jobs;
    blocking.insert(keyOf(rows.back()));
  }
  std::ranges::copy_if(all, std::back_inserter(rows), [&](const LimitRow& row) {
    return row.fullness() >= kNearlyFull && !blocking.contains(keyOf(row));
  });
  std::ranges::stable_sort(rows, std::greater(), [](const LimitRow& row) {
    return std::pair(row.waitingJobs, row.fullness());
  });
  rows.resize(std::min(rows.size(), kMostShown));
  return rows;
}

}  // namespace

Overview overviewOf(const Context& context, const SchedulingTables& tables,
                    const MessageRouter& router, const JobTable& jobs) {
  const WaitSurvey survey(context, tables, jobs);
  std::vector<LimitRow> counters = tables.limits.rows();
  Overview overview{.federation = describeClusters(context, tables, router),
                    .jobs = countOwnJobs(context, tables),
                    .pressingLimits = pressingCounters(tables.limits, survey, counters)};
  overview.limits = fullestCounters(std::move(counters));
  overview.waits = countWaits(tables, survey, overview.jobs);
  return overview;
}

}  // namespace ferry
