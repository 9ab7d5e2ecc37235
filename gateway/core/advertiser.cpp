#include "gateway/core/advertiser.h"

#include <utility>

namespace ferry {
namespace {

// Reasons are for people to read, and finding them takes a walk over the buckets.
constexpr Millis kReasonsInterval{200};
constexpr std::size_t kMaxReasons = 500;
constexpr std::size_t kMaxJobsPerReason = 100;

std::vector<HostClass> lessSlots(const Hosts& hosts, std::uint64_t slots) {
  std::vector<HostClass> classes(hosts.classes.begin(), hosts.classes.end());
  occupySlots(classes, slots);
  return classes;
}

}  // namespace

void Advertiser::linkUp(const std::string& peer) {
  told_.erase(peer);
  context_.offerChanged = true;
}

void Advertiser::forwardArrived(const std::string& peer) {
  told_[peer].summary.reset();
  context_.offerChanged = true;
}

void Advertiser::flush() {
  if (std::exchange(context_.offerChanged, false)) {
    sendSummaries();
    reasonsStale_ = !post_.channels().empty();
  }
  if (reasonsStale_ && context_.now.steady >= nextReasons_) {
    sendWaitReasons();
    reasonsStale_ = false;
    nextReasons_ = context_.now.steady + kReasonsInterval;
  }
}

std::optional<SteadyTime> Advertiser::deadline() const {
  return reasonsStale_ ? std::optional(nextReasons_) : std::nullopt;
}

Summary Advertiser::summaryFor(const std::string& peer) const {
  const Config& config = context_.config();
  const LocalCapacity& local = context_.capacity.local;
  const std::uint64_t notOffered = executor_.promisedSlots() + local.reservedSlots(config);
  Summary summary{.host = context_.host,
                  .admin = context_.rules.gatewayUser.name,
                  .hosts = lessSlots(local.allHosts(config), notOffered),
                  .chances = context_.changes.chances,
                  .rulesVersion = context_.changes.rulesVersion,
                  .abilities = local.backend().abilities,
                  .problem = local.backend().problem,
                  .plannable = !queuesJobs(config)};
  if (summary.plannable) summary.holds = local.allHolds();
  for (const QueueConfig& queue : config.queues) {
    if (queue.remoteOnly || !listed(queue.receiveFrom, peer)) continue;
    const Room room = local.room(config, queue, Backlogged::PeersJob);
    summary.queues.push_back({.queue = queue.name,
                              .hosts = lessSlots(room.hosts, notOffered),
                              .hasBacklog = room.hasBacklog,
                              .backlogJobs = room.backlogJobs,
                              .backlogTasks = room.backlogTasks,
                              .allowsExclusive = room.allowsExclusive,
                              .ceilings = room.ceilings,
                              .waitingTasks = room.waitingTasks});
  }
  return summary;
}

void Advertiser::sendSummaries() {
  for (auto& [peer, channel] : post_.channels()) {
    if (!channel.up()) continue;
    Summary summary = summaryFor(peer);
    if (std::exchange(told_[peer].summary, summary) == summary) continue;
    summary.applied = channel.record().progress.applied;
    channel.sendSoft(std::move(summary));
  }
}

bool Advertiser::addReason(const Executor::Entry& entry, Reasons& byOrigin) const {
  std::vector<WaitReason>& reasons = byOrigin[entry.attempt.key.origin];
  const Terms& terms = *entry.attempt.spec.terms;
  if (reasons.size() >= kMaxReasons) return false;
  reasons.push_back({terms.user,
                     terms.project,
                     terms.tasks,
                     executor_.whyWaiting(entry),
                     {entry.attempt.key.id}});
  return true;
}

// A job with a plan has a reason of its own. The others share one.
void Advertiser::addReasons(const Bucket& bucket, Reasons& byOrigin) const {
  auto ticket = bucket.tickets.begin();
  for (; ticket != bucket.tickets.end() && context_.plans.find(*ticket) != nullptr; ++ticket)
    addReason(executor_.inLine(*ticket), byOrigin);
  if (ticket == bucket.tickets.end() || !addReason(executor_.inLine(*ticket), byOrigin)) return;
  std::vector<JobId>& jobs = byOrigin[bucket.cluster].back().jobs;
  while (++ticket != bucket.tickets.end() && jobs.size() < kMaxJobsPerReason)
    jobs.push_back(executor_.inLine(*ticket).attempt.key.id);
}

void Advertiser::sendWaitReasons() {
  Reasons byOrigin;
  for (const QueueConfig& queue : context_.config().queues) {
    const QueueLoad load = context_.capacity.local.load(queue.name);
    if (load.held.jobs + load.forReservations.jobs == 0) continue;
    for (const Bucket* bucket : context_.backlog.firsts(queue.name)) {
      for (; bucket != nullptr;
           bucket = context_.backlog.after(queue.name, bucket->line, bucket->head())) {
        if (!bucket->cluster.empty()) addReasons(*bucket, byOrigin);
      }
    }
  }
  for (const AttemptKey& key : executor_.queued()) {
    if (key.origin != context_.cluster()) addReason(*executor_.find(key), byOrigin);
  }
  for (auto& [peer, channel] : post_.channels()) {
    std::vector<WaitReason>& reasons = byOrigin[peer];
    if (channel.up() && std::exchange(told_[peer].reasons, reasons) != reasons) {
      channel.sendSoft(WaitReasons{std::move(reasons)});
    }
  }
}

}  // namespace ferry
