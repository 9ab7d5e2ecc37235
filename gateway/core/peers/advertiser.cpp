#include "gateway/core/peers/advertiser.h"

#include <utility>

namespace ferry {
namespace {

// A peer that is sent no message hears of changes once in this time for each other peer, so what
// those summaries cost a gateway has one bound, whatever its load and however many peers it has.
constexpr Millis kSummaryGapPerPeer{2};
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
  told_[peer] = {};
  context_.offerChanged = true;
}

void Advertiser::forwardArrived(const std::string& peer) {
  Told& told = told_[peer];
  told.summary.reset();
  told.nextSummary = {};
  context_.offerChanged = true;
}

void Advertiser::flush() {
  if (std::exchange(context_.offerChanged, false)) {
    for (const auto& [peer, channel] : router_.channels()) {
      if (channel.up()) stale_.insert(peer);
    }
    reasonsStale_ = !router_.channels().empty();
  }
  if (!stale_.empty()) sendSummaries();
  if (reasonsStale_ && context_.now.steady >= nextReasons_) {
    sendWaitReasons();
    reasonsStale_ = false;
    nextReasons_ = context_.now.steady + kReasonsInterval;
  }
}

std::optional<SteadyTime> Advertiser::deadline() const {
  std::optional<SteadyTime> first = reasonsStale_ ? std::optional(nextReasons_) : std::nullopt;
  for (const std::string_view peer : stale_)
    first = earlier(first, told_.find(peer)->second.nextSummary);
  return first;
}

Summary Advertiser::summaryFor(const std::string& peer) const {
  const Config& config = context_.config();
  const LocalCapacity& local = context_.capacity.local;
  const std::uint64_t notOffered = executor_.promisedSlots() + local.reservedSlots(config);
  Summary summary{.host = context_.host,
                  .admin = context_.rules.gatewayUser.name,
                  .hosts = lessSlots(local.allHosts(config), notOffered),
                  .capacityGeneration = context_.changes.capacityGeneration,
                  .rulesVersion = context_.changes.rulesVersion,
                  .abilities = local.backend().abilities,
                  .problem = local.backend().problem,
                  .plannable = !queuesJobs(config),
                  .revision = kRevision};
  if (const PeerConfig* configured = config.findPeer(peer))
    summary.sharedFiles = configured->sharedFiles;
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
  const SteadyTime now = context_.now.steady;
  // A peer acts on a report at once, so it must know of the room that goes with it.
  for (const auto& [peer, frame] : context_.turn.frames) {
    if (std::holds_alternative<Delivery>(frame.body)) told_[peer].nextSummary = {};
  }
  std::erase_if(stale_, [&](std::string_view name) {
    auto& [peer, channel] = *router_.channels().find(name);
    if (!channel.up()) return true;
    Told& told = told_[peer];
    if (now < told.nextSummary) return false;
    Summary summary = summaryFor(peer);
    if (told.summary == summary) return true;
    told.summary = summary;
    told.nextSummary = now + kSummaryGapPerPeer * (std::ssize(router_.channels()) - 1);
    summary.applied = channel.record().progress.applied;
    channel.sendSoft(std::move(summary));
    return true;
  });
}

bool Advertiser::addReason(const Executor::Entry& entry, Reasons& byOrigin) const {
  std::vector<WaitReason>& reasons = byOrigin[entry.attempt.key.origin];
  const JobClass& jobClass = *entry.attempt.spec.jobClass;
  if (reasons.size() >= kMaxReasons) return false;
  reasons.push_back({jobClass.user,
                     jobClass.project,
                     jobClass.tasks,
                     executor_.whyWaiting(entry),
                     {entry.attempt.key.id}});
  return true;
}

// A job with a plan has a reason of its own. The others share one.
void Advertiser::addReasons(const Bucket& bucket, Reasons& byOrigin) const {
  std::optional<QueuePosition> position = bucket.head();
  for (; position && context_.plans.find(*position) != nullptr;
       position = bucket.positions.after(*position))
    addReason(executor_.entryAt(*position), byOrigin);
  if (!position || !addReason(executor_.entryAt(*position), byOrigin)) return;
  std::vector<JobId>& jobs = byOrigin[bucket.cluster].back().jobs;
  for (position = bucket.positions.after(*position); position && jobs.size() < kMaxJobsPerReason;
       position = bucket.positions.after(*position))
    jobs.push_back(executor_.entryAt(*position).attempt.key.id);
}

void Advertiser::sendWaitReasons() {
  Reasons byOrigin;
  for (const QueueConfig& queue : context_.config().queues) {
    const QueueLoad load = context_.capacity.local.load(queue.name);
    if (load.held.jobs + load.forReservations.jobs == 0) continue;
    for (const Bucket* bucket : context_.backlog.firsts(queue.name)) {
      for (; bucket != nullptr;
           bucket = context_.backlog.after(queue.name, bucket->priorityClass, bucket->head())) {
        if (!bucket->cluster.empty()) addReasons(*bucket, byOrigin);
      }
    }
  }
  for (const AttemptKey& key : executor_.queued()) {
    if (key.origin != context_.cluster()) addReason(*executor_.find(key), byOrigin);
  }
  for (auto& [peer, channel] : router_.channels()) {
    std::vector<WaitReason>& reasons = byOrigin[peer];
    if (channel.up() && std::exchange(told_[peer].reasons, reasons) != reasons) {
      channel.sendSoft(WaitReasons{std::move(reasons)});
    }
  }
}

}  // namespace ferry
